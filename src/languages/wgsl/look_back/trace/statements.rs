//! Follows statements along every path.

use super::{
    flow::Flow,
    tracer::{Memory, Tracer},
    values::{Location, Term, Value},
};
use crate::{
    error::Result,
    languages::wgsl::syntax::{Declaration, Expression, Function, Statement, Variable},
};
use std::mem::{replace, take};

/// The second pass shows whether a loop changes the tile, and the third whether it goes on changing it.
const LOOP_PASSES: usize = 3;

impl<'a> Tracer<'a> {
    /// Follows a function, and gives its result. A parameter with no argument has an unknown value.
    pub fn function(
        &mut self,
        declaration: &Declaration,
        function: &Function,
        arguments: &[Value],
    ) -> Result<Value> {
        for (index, parameter) in function.parameters.iter().enumerate() {
            let value = arguments.get(index).copied().unwrap_or_else(|| self.values.unique());
            self.bindings.insert(parameter.name, value);
        }
        let caller = replace(&mut self.function, declaration.name);
        let callers_jumps = take(&mut self.jumps);
        self.branching(|tracer| {
            tracer.block(&function.body)?;
            Ok(replace(&mut tracer.jumps, callers_jumps).returns)
        })?;
        self.function = caller;

        // `return` keeps the result as if it were a variable with the function's name.
        let result = self.flow.value_of(declaration.name, &mut self.values);
        self.flow.variables.retain(|variable, _| !declaration.tokens.contains(variable));
        Ok(result)
    }

    /// Follows code that has several paths, and merges them. `follow` gives all but the current one.
    fn branching(&mut self, follow: impl FnOnce(&mut Self) -> Result<Vec<Flow>>) -> Result<()> {
        let outer_conditions = take(&mut self.conditions);
        let mut arrivals = follow(self)?;
        arrivals.push(take(&mut self.flow));
        let conditions = replace(&mut self.conditions, outer_conditions);
        let decisions = self.values.operation("decisions", &conditions);
        self.conditions.push(decisions);
        self.flow = Flow::merge(arrivals, decisions, &mut self.values);
        Ok(())
    }

    /// Goes on where a condition has this outcome, and gives the path where it has the other.
    fn split(&mut self, condition: &Expression, outcome: bool) -> Result<Flow> {
        let condition = self.value(condition)?;
        self.conditions.push(condition);
        let mut other = self.fork();
        other.assume(&self.values, condition, !outcome);
        self.flow.assume(&self.values, condition, outcome);
        Ok(other)
    }

    fn block(&mut self, statements: &[Statement]) -> Result<()> {
        for statement in statements {
            if self.flow.is_reached {
                self.nested(|tracer| tracer.statement(statement))?;
            }
        }
        Ok(())
    }

    fn statement(&mut self, statement: &Statement) -> Result<()> {
        match statement {
            Statement::Declare(variable) => self.declare(variable)?,
            Statement::Assign { target, operator, value } => {
                self.assign(target.as_ref(), *operator, value.as_ref())?;
            }
            Statement::Call(call) => _ = self.value(call)?,
            Statement::Block(statements) => self.block(statements)?,
            Statement::If(arms, otherwise) => {
                self.branching(|tracer| tracer.conditional(arms, otherwise))?;
            }
            Statement::Switch(selector, arms) => {
                self.branching(|tracer| tracer.switch(selector, arms))?;
            }
            Statement::Loop { condition, body, continuing } => {
                self.branching(|tracer| tracer.repeat(condition.as_ref(), body, continuing))?;
            }
            Statement::Break(None) => self.jumps.breaks.push(take(&mut self.flow)),
            Statement::Break(Some(condition)) => {
                let leaving = self.split(condition, false)?;
                self.jumps.breaks.push(leaving);
            }
            Statement::Continue => self.jumps.continues.push(take(&mut self.flow)),
            Statement::Return(result) => {
                if let Some(result) = result {
                    let result = self.value(result)?;
                    self.flow.variables.insert(self.function, result);
                }
                self.jumps.returns.push(take(&mut self.flow));
            }
        }
        Ok(())
    }

    fn declare(&mut self, variable: &Variable) -> Result<()> {
        let value = match &variable.value {
            Some(value) => self.value(value)?,
            None => self.values.of(Term::Literal(0)),
        };
        if variable.keyword == "var" {
            self.memories.insert(variable.name, Memory::Invocation);
            let location = Location { variable: variable.name, parts: Vec::new() };
            self.store(&location, value, variable.name);
        } else {
            self.bindings.insert(variable.name, value);
        }
        Ok(())
    }

    fn assign(
        &mut self,
        target: Option<&Expression>,
        operator: Option<&'a str>,
        value: Option<&Expression>,
    ) -> Result<()> {
        let location = target.map(|target| self.location(target)).transpose()?.flatten();
        let mut value = match value {
            Some(value) => self.value(value)?,
            // The statement is an increment or a decrement.
            None => self.values.of(Term::Literal(1)),
        };
        let Some((target, location)) = target.zip(location) else { return Ok(()) };
        if let Some(operator) = operator {
            let before = self.load(&location);
            value = self.values.operation(operator, &[before, value]);
        }
        self.store(&location, value, target.tokens.start);
        Ok(())
    }

    fn conditional(
        &mut self,
        arms: &[(Expression, Vec<Statement>)],
        otherwise: &[Statement],
    ) -> Result<Vec<Flow>> {
        let mut ends = Vec::new();
        for (condition, arm) in arms {
            let skipping = self.split(condition, true)?;
            self.block(arm)?;
            ends.push(replace(&mut self.flow, skipping));
        }
        self.block(otherwise)?;
        Ok(ends)
    }

    fn switch(&mut self, selector: &Expression, arms: &[Vec<Statement>]) -> Result<Vec<Flow>> {
        let selector = self.value(selector)?;
        self.conditions.push(selector);
        let outer_breaks = take(&mut self.jumps.breaks);
        for arm in arms {
            let start = self.fork();
            self.block(arm)?;
            self.jumps.breaks.push(replace(&mut self.flow, start));
        }
        // A switch always has a default, so no path skips all the arms.
        self.flow = Flow::default();
        Ok(replace(&mut self.jumps.breaks, outer_breaks))
    }

    /// Follows a loop once, or several times if it makes a look-back.
    fn repeat(
        &mut self,
        condition: Option<&Expression>,
        body: &[Statement],
        continuing: &[Statement],
    ) -> Result<Vec<Flow>> {
        let outer_breaks = take(&mut self.jumps.breaks);
        let outer_continues = take(&mut self.jumps.continues);
        let visits_before = self.trace.visits.len();
        for _ in 0..LOOP_PASSES {
            if let Some(condition) = condition.filter(|_| self.flow.is_reached) {
                let leaving = self.split(condition, true)?;
                self.jumps.breaks.push(leaving);
            }
            self.branching(|tracer| {
                tracer.block(body)?;
                Ok(take(&mut tracer.jumps.continues))
            })?;
            self.block(continuing)?;
            if self.trace.visits.len() == visits_before {
                break;
            }
        }
        self.jumps.continues = outer_continues;
        let breaks = replace(&mut self.jumps.breaks, outer_breaks);
        // The path that would go round again stands for the later passes, which may leave by a break.
        self.flow.is_reached &= !breaks.is_empty();
        Ok(breaks)
    }
}
