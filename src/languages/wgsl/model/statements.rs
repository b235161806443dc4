//! Statements, as blocks and branches.

use super::{
    known::Known,
    lowering::{Lowering, View},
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

impl Lowering<'_> {
    /// Branches on a condition, and begins the first label's block, which no other branch may name first.
    pub fn fork(&mut self, condition: Value, tokens: Tokens, labels: [Id; 2]) -> Result<()> {
        let condition = self.convert(condition, &Ty::BOOL, tokens.start)?;
        let condition = self.out.id(&condition);
        self.mark_line(tokens.start);
        self.out.statement(Op::BranchConditional, &[condition.0, labels[0].0, labels[1].0]);
        self.model.conditions.insert(labels[0], tokens);
        self.begin(labels[0]);
        Ok(())
    }

    fn test(&mut self, condition: &Expression, otherwise: Id) -> Result<()> {
        let (value, then) = (self.value(condition)?, self.out.fresh());
        self.fork(value, condition.tokens.clone(), [then, otherwise])
    }

    pub fn block(&mut self, statements: &[Statement]) -> Result<()> {
        self.scoped(|this| statements.iter().try_for_each(|own| this.statement(own)))
    }

    fn within(
        &mut self,
        exits: [Option<Id>; 2],
        lower: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let outer = std::mem::replace(&mut self.exits, exits);
        self.scoped(lower)?;
        self.exits = outer;
        Ok(())
    }

    /// What follows is reached by nothing.
    fn leave(&mut self, op: Op, operand: Option<Id>) {
        self.out.statement(op, operand.map(|id| id.0).as_slice());
        let next = self.out.fresh();
        self.begin(next);
    }

    fn statement(&mut self, statement: &Statement) -> Result<()> {
        match statement {
            Statement::Declare(variable) => self.declare(variable)?,
            Statement::Assign { target, operator, value } => {
                self.assign(target.as_ref(), *operator, value.as_ref())?
            }
            Statement::Call(call) => _ = self.value(call)?,
            Statement::Block(statements) => self.block(statements)?,
            Statement::If(arms, otherwise) => {
                let merge = self.out.fresh();
                for (condition, arm) in arms {
                    let next = self.out.fresh();
                    self.test(condition, next)?;
                    self.block(arm)?;
                    self.jump(merge, next);
                }
                self.block(otherwise)?;
                self.jump(merge, merge);
            }
            Statement::Switch(selector, arms) => self.switch(selector, arms)?,
            Statement::Loop { condition, body, continuing } => {
                let [header, latch, merge] = [(); 3].map(|()| self.out.fresh());
                self.jump(header, header);
                condition.iter().try_for_each(|condition| self.test(condition, merge))?;
                let outer = self.loop_end.replace(merge);
                self.within([Some(merge), Some(latch)], |this| {
                    body.iter().try_for_each(|own| this.statement(own))?;
                    this.jump(latch, latch);
                    this.block(continuing)
                })?;
                self.loop_end = outer;
                self.jump(header, merge);
            }
            Statement::Break(Some(condition)) => {
                let stays = self.out.fresh();
                self.test(condition, stays)?;
                self.jump(self.exits[0].unwrap_or(stays), stays);
            }
            // To WGSL, invocations that part here stay apart until the loop ends.
            Statement::Continue if self.view == View::Language && self.loop_end.is_some() => {
                let operands = [
                    Some(self.out.id(&Value::constant(Ty::BOOL, None))),
                    self.exits[1],
                    self.loop_end,
                ];
                self.out
                    .statement(Op::BranchConditional, &operands.map(|id| id.map_or(0, |id| id.0)));
                let next = self.out.fresh();
                self.begin(next);
            }
            Statement::Break(None) | Statement::Continue => {
                let exit = self.exits[usize::from(matches!(statement, Statement::Continue))];
                self.leave(exit.map_or(Op::Unreachable, |_| Op::Branch), exit);
            }
            Statement::Return(None) => self.leave(Op::Return, None),
            Statement::Return(Some(result)) => {
                let ty = self
                    .function
                    .as_ref()
                    .and_then(|own| own.result.clone())
                    .unwrap_or(Ty::Unknown);
                let value = self.value(result)?;
                let value = self.convert(value, &ty, result.tokens.start)?;
                let id = self.out.id(&value);
                self.leave(Op::ReturnValue, Some(id));
            }
        }
        Ok(())
    }

    /// The selector's value is of no interest, so each arm has a number of its own.
    fn switch(&mut self, selector: &Expression, arms: &[Vec<Statement>]) -> Result<()> {
        let (value, merge) = (self.value(selector)?, self.out.fresh());
        let value = self.derive(&Ty::U32, &[value], None, false);
        let labels: Vec<Id> = arms.iter().map(|_| self.out.fresh()).chain([merge]).collect();
        let cases = (0..)
            .zip(labels.get(1..arms.len()).unwrap_or_default())
            .flat_map(|(number, label)| [number, label.0]);
        let operands: Vec<u32> =
            [self.out.id(&value).0, labels[0].0].into_iter().chain(cases).collect();
        self.mark_line(selector.tokens.start);
        self.out.statement(Op::Switch, &operands);
        self.model.conditions.insert(labels[0], selector.tokens.clone());
        self.begin(labels[0]);
        for (arm, next) in arms.iter().zip(&labels[1..]) {
            self.within([Some(merge), self.exits[1]], |this| this.block(arm))?;
            self.jump(merge, *next);
        }
        Ok(())
    }

    /// The value that a declaration starts with, in its type.
    pub fn initial(&mut self, variable: &Variable) -> Result<Value> {
        let stated = variable.ty.as_ref().map(|ty| self.ty(ty)).transpose()?;
        let value = variable.value.as_ref().map(|value| self.value(value)).transpose()?;
        match (stated, value) {
            (Some(ty), Some(value)) => self.convert(value, &ty, variable.name),
            (Some(ty), None) => Ok(Value::constant(ty.clone(), Known::zero(&ty))),
            (None, Some(value)) if variable.keyword == "const" => Ok(value),
            (None, Some(value)) => Ok(value.clone().with_type(&value.ty.concrete())),
            (None, None) => Ok(Value::constant(Ty::Unknown, None)),
        }
    }

    fn declare(&mut self, variable: &Variable) -> Result<()> {
        let mut value = self.initial(variable)?;
        if variable.keyword == "var" {
            let (ty, start) = (self.pointer_type(Space::Function, &value.ty), self.out.id(&value));
            let pointer = self.out.instruction(Op::Variable, &ty, &[StorageClass::Function as u32]);
            self.out.statement(Op::Store, &[pointer.0, start.0]);
            value = Value::reference(value.ty, pointer, Space::Function);
        }
        self.bind(variable.name, value);
        Ok(())
    }

    fn assign(
        &mut self,
        target: Option<&Expression>,
        operator: Option<&str>,
        value: Option<&Expression>,
    ) -> Result<()> {
        let place = target.map(|target| self.evaluate(target, true)).transpose()?;
        let one = Value::constant(Number::AbstractInt.into(), Some(Known::Int(1)));
        let mut value = value.map_or(Ok(one), |value| self.value(value))?;
        let Some((place, token)) = place.zip(target.map(|own| own.tokens.start)) else {
            return Ok(());
        };
        if !matches!(place.held, Held::Reference(..)) && place.ty != Ty::Unknown {
            return Err(self.tree.text.invalid(token, "only a variable can be assigned to"));
        }
        if let Some(operator) = operator {
            let old = self.load(place.clone());
            value = self.binary(operator, old, value, token)?;
        }
        let value = self.convert(value, &place.ty, token)?;
        let operands = self.ids(&[place, value]);
        self.out.statement(Op::Store, &operands);
        Ok(())
    }
}
