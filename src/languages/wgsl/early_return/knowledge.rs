//! Decides how ghosts learn what they need: the spine's conditions, and the operands that must be the
//! same in the whole workgroup.
//!
//! A variable is *knowable* if ghosts can run every statement that sets it, because each is harmless
//! and reads only knowable variables. Those statements then get no guard. Anything else is asked of
//! the live invocations, by a vote. The test takes each variable as a whole and ignores the order of
//! statements, which can only cost a vote that was not needed.

use super::{
    effects::Effects,
    outline::{Form, Node},
    shader::{Callee, GroupCall, Named, Routine, Shader, Symbol},
    spine::{Role, Spine},
};
use crate::{
    error::{Error, Result},
    header::functions::{Function as Collective, Slot},
    languages::wgsl::{
        model::Meaning,
        syntax::{Expression, Tokens},
    },
};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv_group_builtins::Uniform;

/// One harmless statement or argument, by which some symbols get their values from others. A
/// helper's symbol stands for its result.
struct Flow {
    /// The statement, unless ghosts run it in any case.
    statement: Option<usize>,
    targets: Vec<Symbol>,
    sources: Vec<Symbol>,
}

pub struct Knowledge<'t> {
    shader: &'t Shader<'t>,
    effects: &'t Effects<'t>,
    spine: &'t Spine<'t>,
    flows: Vec<Flow>,
    unknowable: FxHashSet<Symbol>,
    /// The symbols whose values ghosts must have, and whose flows are yet to be followed back.
    wanted: Vec<Symbol>,
    /// The statements off the spine that ghosts run.
    needed: FxHashSet<usize>,
    voted: FxHashSet<Tokens>,
}

/// Whether every invocation must pass the same value for a parameter, or at least a valid one.
pub fn is_common_operand(function: &Collective, slot: Slot) -> bool {
    let inputs = function.kind.inputs();
    let operand = inputs.iter().find(|operand| operand.name == slot.name);
    slot == Slot::IDENTITY
        || !slot.is_output && operand.is_some_and(|operand| operand.uniform == Uniform::Always)
}

impl<'t> Knowledge<'t> {
    /// `None` if a branch of the spine is one on which the live invocations may not agree.
    pub fn new(
        shader: &'t Shader<'t>,
        effects: &'t Effects<'t>,
        spine: &'t Spine<'t>,
    ) -> Result<Option<Self>> {
        let mut knowledge = Self {
            shader,
            effects,
            spine,
            flows: Vec::new(),
            unknowable: FxHashSet::default(),
            wanted: Vec::new(),
            needed: FxHashSet::default(),
            voted: FxHashSet::default(),
        };
        knowledge.gather_flows();
        knowledge.spread_unknowable();
        for routine in &spine.routines {
            for node in spine.marked(&routine.body) {
                if !knowledge.meet_needs(node)? {
                    return Ok(None);
                }
            }
        }
        knowledge.follow_flows_back();
        Ok(Some(knowledge))
    }

    /// Whether ghosts run this statement, although it is not on the spine.
    pub fn is_needed(&self, node: &Node) -> bool {
        self.needed.contains(&node.id())
    }

    pub fn is_voted(&self, expression: &Expression) -> bool {
        self.voted.contains(&expression.tokens)
    }

    /// The symbols on which the value of some code depends. A collective's arguments do not count,
    /// since its result comes from the live invocations.
    fn sources(&self, tokens: &Tokens) -> Vec<Symbol> {
        let mut sources = Vec::new();
        let mut token = tokens.start;
        while token < tokens.end {
            sources.extend(self.shader.scopes.declaration_of(token));
            let call = self.shader.call_at(token);
            token = call.map_or(token + 1, |call| call.expression.tokens.end);
        }
        sources
    }

    /// The symbol that one statement sets, not counting the statements inside it.
    fn target(&self, routine: &Routine, node: &Node) -> Option<Symbol> {
        match &node.form {
            Form::Declare(variable) => Some(variable.name),
            Form::Assign(assignment) => {
                let root = self.effects.place(assignment.target?).root?;
                let is_variable = matches!(self.shader.named(root), Named::Local | Named::Private);
                self.shader.scopes.declaration_of(root).filter(|_| is_variable)
            }
            Form::Return(Some(_)) => Some(routine.symbol()),
            _ => None,
        }
    }

    fn targets(&self, routine: &Routine, node: &Node) -> Vec<Symbol> {
        node.descendants().into_iter().filter_map(|part| self.target(routine, part)).collect()
    }

    fn gather_flows(&mut self) {
        let spine = self.spine;
        let mut skipped_functions = Vec::new();
        for routine in &spine.routines {
            self.distrust_pointees(routine);
            for node in spine.marked(&routine.body) {
                let mark = spine.mark(node);
                let meets_ghosts = mark.has_ghosts || mark.makes_first_ghosts;
                if !meets_ghosts || mark.role == Role::Tail && routine.is_entry_point {
                    continue;
                }
                if mark.role == Role::Spine {
                    self.gather_from_spine(routine, node);
                    continue;
                }
                let targets = self.targets(routine, node);
                let is_harmless = self.effects.is_harmless_statement(node)
                    || node.is_return() && self.effects.has_harmless_expressions(node);
                if is_harmless && !mark.is_skippable {
                    let sources = self.sources(&node.tokens);
                    self.flows.push(Flow { statement: Some(node.id()), targets, sources });
                } else {
                    self.unknowable.extend(targets);
                    skipped_functions
                        .extend(self.shader.mentioned(node.tokens.clone(), Named::Function));
                }
            }
        }

        // Ghosts miss what the functions that they skip write to private variables.
        for routine in self.shader.with_callees(skipped_functions) {
            self.distrust_pointees(routine);
            for node in routine.body.descendants() {
                let target = self.target(routine, node);
                let private = target.filter(|symbol| self.shader.named(*symbol) == Named::Private);
                self.unknowable.extend(private);
            }
        }
    }

    fn gather_from_spine(&mut self, routine: &Routine, node: &Node<'t>) {
        let statements = match &node.form {
            Form::Loop(parts) => parts.clauses().collect(),
            _ => vec![node],
        };
        for statement in statements {
            if let Some(target) = self.target(routine, statement) {
                let sources = self.sources(&statement.tokens);
                self.flows.push(Flow { statement: None, targets: vec![target], sources });
            }
        }
        for call in self.shader.calls_of(node) {
            let Callee::Helper(symbol) = call.callee else { continue };
            let Some(helper) = self.shader.routine(symbol) else { continue };
            for (parameter, argument) in helper.function.parameters.iter().zip(call.arguments) {
                let sources = self.sources(&argument.tokens);
                self.flows.push(Flow { statement: None, targets: vec![parameter.name], sources });
            }
        }
    }

    /// Writes through pointers are not followed, so a variable whose address is taken is unknowable.
    /// A collective's output is the exception, since ghosts receive that too.
    fn distrust_pointees(&mut self, routine: &Routine) {
        let calls = self.shader.calls_in(&routine.declaration.tokens);
        let outputs: Vec<&Expression> = calls.flat_map(|call| call.outputs()).collect();
        let output_roots: FxHashSet<usize> =
            outputs.into_iter().filter_map(|output| self.effects.place(output).root).collect();
        for expression in routine.body.descendants().into_iter().flat_map(Node::subexpressions) {
            if self.effects.is_address(expression)
                && let Some(root) = self.effects.place(expression).root
                && matches!(self.shader.named(root), Named::Local | Named::Private)
                && !output_roots.contains(&root)
            {
                self.unknowable.extend(self.shader.scopes.declaration_of(root));
            }
        }
    }

    /// For each symbol, the numbers of the flows that have it on one side.
    fn index_flows(&self, side: impl Fn(&Flow) -> &Vec<Symbol>) -> FxHashMap<Symbol, Vec<usize>> {
        let mut index = FxHashMap::<Symbol, Vec<usize>>::default();
        for (number, flow) in self.flows.iter().enumerate() {
            for symbol in side(flow) {
                index.entry(*symbol).or_default().push(number);
            }
        }
        index
    }

    fn spread_unknowable(&mut self) {
        let mut readers = self.index_flows(|flow| &flow.sources);
        let mut visited = FxHashSet::default();
        let mut pending: Vec<Symbol> = self.unknowable.iter().copied().collect();
        while let Some(symbol) = pending.pop() {
            self.unknowable.insert(symbol);
            for number in readers.remove(&symbol).unwrap_or_default() {
                if visited.insert(number) {
                    pending.extend(&self.flows[number].targets);
                }
            }
        }
    }

    fn follow_flows_back(&mut self) {
        let mut writers = self.index_flows(|flow| &flow.targets);
        let mut visited = FxHashSet::default();
        while let Some(symbol) = self.wanted.pop() {
            for number in writers.remove(&symbol).unwrap_or_default() {
                if visited.insert(number) {
                    self.needed.extend(self.flows[number].statement);
                    self.wanted.extend(&self.flows[number].sources);
                }
            }
        }
    }

    /// Has ghosts compute an expression for themselves, if they can.
    fn try_to_compute(&mut self, expression: &Expression) -> bool {
        let sources = self.sources(&expression.tokens);
        let is_knowable = self.effects.is_harmless(expression)
            && !sources.iter().any(|symbol| self.unknowable.contains(symbol));
        if is_knowable {
            self.wanted.extend(sources);
        }
        is_knowable
    }

    /// Arranges for ghosts to know what one statement needs. Returns whether that is possible.
    fn meet_needs(&mut self, node: &Node<'t>) -> Result<bool> {
        let mark = self.spine.mark(node);
        if !mark.has_ghosts {
            return Ok(true);
        }
        if mark.role == Role::Aside && !mark.is_skippable {
            self.keep_uniform_return(node);
        }
        if mark.role != Role::Spine {
            return Ok(true);
        }
        let branches = self.spine.branches;
        for condition in node.conditions() {
            if branches.has_returning(&condition.tokens) {
                return Ok(false);
            }
            if !self.try_to_compute(condition) {
                if !branches.uniform.contains(&condition.tokens) {
                    return Ok(false);
                }
                self.voted.insert(condition.tokens.clone());
            }
        }
        for call in self.shader.calls_of(node) {
            self.meet_needs_of_call(call)?;
        }
        Ok(true)
    }

    /// The whole workgroup takes `if n == 0u { return; }` together, so ghosts can simply leave too.
    fn keep_uniform_return(&mut self, node: &Node) {
        if let Form::If(arms, None) = &node.form
            && let [arm] = &arms[..]
            && matches!(&arm.block.nodes[..], [only] if only.is_return())
            && self.spine.branches.uniform.contains(&arm.condition.tokens)
            && !self.spine.branches.has_returning(&node.tokens)
            && self.try_to_compute(arm.condition)
        {
            self.needed.insert(node.id());
        }
    }

    fn meet_needs_of_call(&mut self, call: GroupCall) -> Result<()> {
        let Callee::Collective(function) = call.callee else { return Ok(()) };
        for (argument, slot) in call.operands() {
            let Some(slot) = slot else {
                self.meet_needs_of_operator(argument)?;
                continue;
            };
            if !is_common_operand(function, slot) || self.try_to_compute(argument) {
                continue;
            }
            if slot == Slot::IDENTITY && !self.has_numeric_data(call) {
                let cause = "this identity is computed after an early return, by code that the \
                             invocations that have returned must not run";
                let help = "compute it before the return, or from constants and uniforms";
                return Err(self.refusal(argument.tokens.start, cause, help));
            }
            self.voted.insert(argument.tokens.clone());
        }
        Ok(())
    }

    /// Whether a call folds a scalar or a vector of numbers, which is what a vote can pass on.
    fn has_numeric_data(&self, call: GroupCall) -> bool {
        let found =
            self.shader.model.uses.iter().find(|used| used.tokens == call.expression.tokens);
        let Some(Meaning::Collective(instance)) = found.map(|used| &used.meaning) else {
            return false;
        };
        let is_number = |name: &str| matches!(name, "u32" | "i32" | "f32" | "f16");
        instance.parameters.get(1).is_some_and(|identity| match identity.split_once('<') {
            Some((shape, scalar)) => {
                shape.starts_with("vec") && is_number(scalar.trim_end_matches('>'))
            }
            None => is_number(identity),
        })
    }

    /// Ghosts apply the operator to the values of others, so they need the variables that it reads.
    fn meet_needs_of_operator(&mut self, name: &Expression) -> Result<()> {
        let shader = self.shader;
        let operator = shader.mentioned(name.tokens.clone(), Named::Function).collect();
        for routine in shader.with_callees(operator) {
            for variable in shader.mentioned(routine.declaration.tokens.clone(), Named::Private) {
                if self.unknowable.contains(&variable) {
                    let cause = format!(
                        "the operator `{}` reads `{}`, which is set after an early return, by code \
                         that the invocations that have returned must not run",
                        shader.text.word(name.tokens.start),
                        shader.text.word(variable),
                    );
                    let help = "set it before the return, or from constants and uniforms";
                    return Err(self.refusal(name.tokens.start, &cause, help));
                }
                self.wanted.push(variable);
            }
        }
        Ok(())
    }

    fn refusal(&self, token: usize, cause: &str, help: &str) -> Error {
        self.shader.text.error(token, cause).with_help(help)
    }
}
