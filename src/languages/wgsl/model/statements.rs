//! Lowers statements to structured blocks and branches.

use super::{
    known::Known,
    lowering::{Jumps, Lowering, View},
    types::{Number, Space, Ty},
    value::{Held, Value},
};
use crate::{
    error::Result,
    languages::wgsl::syntax::{Expression, Statement, Tokens, Variable},
};
use spirv_group_builtins::{
    Id,
    spirv::{Op, StorageClass},
};

/// The labels of a conditional branch.
pub struct Fork {
    /// It identifies the branch, so no other branch may name it first.
    pub then: Id,
    pub otherwise: Id,
    /// Where both sides meet again. `None` if the branch is part of an outer construct.
    pub merge: Option<Id>,
}

impl Lowering<'_> {
    /// Branches on a condition, and begins the block for when it is true.
    pub fn fork(&mut self, condition: Value, tokens: Tokens, labels: Fork) -> Result<()> {
        let condition = self.convert(condition, &Ty::BOOL, tokens.start)?;
        let condition = self.out.id(&condition);
        self.mark_line(tokens.start);
        if let Some(merge) = labels.merge {
            self.out.statement(Op::SelectionMerge, &[merge.0, 0]);
        }
        self.out
            .statement(Op::BranchConditional, &[condition.0, labels.then.0, labels.otherwise.0]);
        self.model.conditions.insert(labels.then, tokens);
        self.begin(labels.then);
        Ok(())
    }

    /// Evaluates a condition, and goes on in a new block where it is true.
    fn test(&mut self, condition: &Expression, otherwise: Id, merge: Option<Id>) -> Result<()> {
        let value = self.value(condition)?;
        let then = self.out.fresh();
        self.fork(value, condition.tokens.clone(), Fork { then, otherwise, merge })
    }

    fn statements(&mut self, statements: &[Statement]) -> Result<()> {
        statements.iter().try_for_each(|statement| self.statement(statement))
    }

    pub fn block(&mut self, statements: &[Statement]) -> Result<()> {
        self.scoped(|this| this.statements(statements))
    }

    /// Lowers something in a scope of its own, in which `break` and `continue` have these targets.
    fn with_jumps(
        &mut self,
        jumps: Jumps,
        lower: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let outer = std::mem::replace(&mut self.jumps, jumps);
        self.scoped(lower)?;
        self.jumps = outer;
        Ok(())
    }

    /// Ends the block. Any statements that follow go in a block that nothing reaches.
    fn terminate(&mut self, op: Op, operands: &[u32]) {
        self.out.statement(op, operands);
        let unreached = self.out.fresh();
        self.begin(unreached);
    }

    /// A `break` or a `continue` outside any loop has no target.
    fn jump_away(&mut self, target: Option<Id>) {
        match target {
            Some(label) => self.terminate(Op::Branch, &[label.0]),
            None => self.terminate(Op::Unreachable, &[]),
        }
    }

    fn statement(&mut self, statement: &Statement) -> Result<()> {
        match statement {
            Statement::Declare(variable) => self.declare(variable)?,
            Statement::Assign { target, operator, value } => {
                self.assign(target.as_ref(), *operator, value.as_ref())?;
            }
            Statement::Call(call) => _ = self.value(call)?,
            Statement::Block(statements) => self.block(statements)?,
            Statement::If(arms, otherwise) => self.if_chain(arms, otherwise)?,
            Statement::Switch(selector, arms) => self.switch(selector, arms)?,
            Statement::Loop { condition, body, continuing } => {
                self.lower_loop(condition.as_ref(), body, continuing)?;
            }
            Statement::Break(None) => self.jump_away(self.jumps.on_break),
            Statement::Break(Some(condition)) => {
                let stays = self.out.fresh();
                self.test(condition, stays, None)?;
                self.jump(self.jumps.on_break.unwrap_or(stays), stays);
            }
            Statement::Continue => self.lower_continue(),
            Statement::Return(None) => self.terminate(Op::Return, &[]),
            Statement::Return(Some(result)) => {
                let ty = self.function.as_ref().and_then(|function| function.result.clone());
                let value = self.value(result)?;
                let value = self.convert(value, &ty.unwrap_or(Ty::Unknown), result.tokens.start)?;
                let id = self.out.id(&value);
                self.terminate(Op::ReturnValue, &[id.0]);
            }
        }
        Ok(())
    }

    /// A whole chain of `else if`s is one selection, so that its length adds no depth.
    fn if_chain(
        &mut self,
        arms: &[(Expression, Vec<Statement>)],
        otherwise: &[Statement],
    ) -> Result<()> {
        let merge = self.out.fresh();
        for (position, (condition, arm)) in arms.iter().enumerate() {
            let next_arm = self.out.fresh();
            self.test(condition, next_arm, (position == 0).then_some(merge))?;
            self.block(arm)?;
            self.jump(merge, next_arm);
        }
        self.block(otherwise)?;
        self.jump(merge, merge);
        Ok(())
    }

    fn lower_loop(
        &mut self,
        condition: Option<&Expression>,
        body: &[Statement],
        continuing: &[Statement],
    ) -> Result<()> {
        let [header, start, continue_target, merge] = std::array::from_fn(|_| self.out.fresh());
        self.jump(header, header);
        self.out.statement(Op::LoopMerge, &[merge.0, continue_target.0, 0]);
        self.jump(start, start);
        if let Some(condition) = condition {
            self.test(condition, merge, None)?;
        }
        let jumps = Jumps {
            on_break: Some(merge),
            on_continue: Some(continue_target),
            loop_end: Some(merge),
        };
        self.with_jumps(jumps, |this| {
            this.statements(body)?;
            this.jump(continue_target, continue_target);
            this.block(continuing)
        })?;
        self.jump(header, merge);
        Ok(())
    }

    fn lower_continue(&mut self) {
        match (self.view, self.jumps.on_continue.zip(self.jumps.loop_end)) {
            // To WGSL, invocations that split here stay apart until the loop ends, as after a `break`.
            (View::Language, Some((continue_target, loop_end))) => {
                let either = self.out.id(&Value::constant(Ty::BOOL, None));
                self.terminate(Op::BranchConditional, &[either.0, continue_target.0, loop_end.0]);
            }
            _ => self.jump_away(self.jumps.on_continue),
        }
    }

    /// The values of the cases do not matter, so the first arm is the default and each of the others
    /// is numbered by its place.
    fn switch(&mut self, selector: &Expression, arms: &[Vec<Statement>]) -> Result<()> {
        let value = self.value(selector)?;
        let value = self.derive(&Ty::U32, &[value], None, false);
        let merge = self.out.fresh();
        let mut labels: Vec<Id> = arms.iter().map(|_| self.out.fresh()).collect();
        labels.push(merge);

        let mut operands = vec![self.out.id(&value).0, labels[0].0];
        for (number, label) in (0..).zip(labels.iter().take(arms.len()).skip(1)) {
            operands.extend([number, label.0]);
        }
        self.mark_line(selector.tokens.start);
        self.out.statement(Op::SelectionMerge, &[merge.0, 0]);
        self.out.statement(Op::Switch, &operands);
        self.model.conditions.insert(labels[0], selector.tokens.clone());

        self.begin(labels[0]);
        for (arm, next) in arms.iter().zip(&labels[1..]) {
            self.with_jumps(Jumps { on_break: Some(merge), ..self.jumps }, |this| this.block(arm))?;
            self.jump(merge, *next);
        }
        Ok(())
    }

    /// The value that a declaration starts with, in its type.
    pub fn initial(&mut self, variable: &Variable) -> Result<Value> {
        let stated_type = variable.ty.as_ref().map(|ty| self.ty(ty)).transpose()?;
        let value = variable.value.as_ref().map(|value| self.value(value)).transpose()?;
        match (stated_type, value) {
            (Some(ty), Some(value)) => self.convert(value, &ty, variable.name),
            (Some(ty), None) => Ok(Value::constant(ty.clone(), Known::zero(&ty))),
            // Only a `const` may keep an abstract type.
            (None, Some(value)) if variable.keyword == "const" => Ok(value),
            (None, Some(value)) => Ok(value.clone().with_type(&value.ty.concrete())),
            (None, None) => Ok(Value::constant(Ty::Unknown, None)),
        }
    }

    fn declare(&mut self, variable: &Variable) -> Result<()> {
        let mut value = self.initial(variable)?;
        if variable.keyword == "var" {
            let ty = self.pointer_type(Space::Function, &value.ty);
            let initial = self.out.id(&value);
            let pointer = self.out.instruction(Op::Variable, &ty, &[StorageClass::Function as u32]);
            self.out.statement(Op::Store, &[pointer.0, initial.0]);
            value = Value::reference(value.ty, pointer, Space::Function);
        }
        self.bind(variable.name, value);
        Ok(())
    }

    /// With no `target` it is `_ = value`, and with no `value` it is `++` or `--`.
    fn assign(
        &mut self,
        target: Option<&Expression>,
        operator: Option<&str>,
        value: Option<&Expression>,
    ) -> Result<()> {
        let reference = target.map(|target| self.evaluate(target, true)).transpose()?;
        let mut value = match value {
            Some(value) => self.value(value)?,
            None => Value::constant(Number::AbstractInt.into(), Some(Known::Int(1))),
        };
        let Some((reference, target)) = reference.zip(target) else { return Ok(()) };
        let token = target.tokens.start;
        if !matches!(reference.held, Held::Reference(..)) && reference.ty != Ty::Unknown {
            return Err(self.tree.text.invalid(token, "only a variable can be assigned to"));
        }
        if let Some(operator) = operator {
            let old = self.load(reference.clone());
            value = self.binary(operator, old, value, token)?;
        }
        let value = self.convert(value, &reference.ty, token)?;
        let operands = self.ids(&[reference, value]);
        self.out.statement(Op::Store, &operands);
        Ok(())
    }
}
