//! One function under construction.

use super::{
    code::{Block, Expression, Statement, Variable},
    scratch::Scratch,
    value::{Source, Temp, Value},
};
use crate::{catalogue::Type, target::Config};
use rspirv::spirv::Op;
use std::cell::{Cell, RefCell};

/// Methods take `&self` so that calls nest as the expressions that they build do.
pub struct Body<'a> {
    pub config: &'a Config,
    pub(super) scratch: &'a Scratch,
    statements: RefCell<Vec<Statement>>,
    temps: Cell<u32>,
}

impl<'a> Body<'a> {
    pub fn new(config: &'a Config, scratch: &'a Scratch) -> Self {
        Self { config, scratch, statements: RefCell::default(), temps: Cell::new(0) }
    }

    /// A value that some statement has yet to define.
    pub fn fresh(&self, ty: impl Into<Type>) -> Value {
        let temp = Temp(self.temps.replace(self.temps.get() + 1));
        Value { ty: ty.into(), source: Source::Result(temp) }
    }

    pub fn fresh_like(&self, values: &[Value]) -> Vec<Value> {
        values.iter().map(|value| self.fresh(value.ty)).collect()
    }

    pub fn push(&self, statement: Statement) {
        self.statements.borrow_mut().push(statement);
    }

    /// Collects the statements that `write` makes, and the values that it gives.
    pub fn block(&self, write: impl FnOnce() -> Vec<Value>) -> Block {
        let outer = self.statements.take();
        let values = write();
        Block { statements: self.statements.replace(outer), values }
    }

    pub fn evaluate(&self, ty: impl Into<Type>, expression: Expression) -> Value {
        let value = self.fresh(ty);
        self.push(Statement::Let(value, expression));
        value
    }

    pub fn apply(&self, op: Op, ty: impl Into<Type>, operands: &[Value]) -> Value {
        self.evaluate(ty, Expression::Apply(op, operands.to_vec()))
    }

    pub fn components(&self, vector: Value) -> Vec<Value> {
        let component = |at| self.evaluate(vector.ty.scalar, Expression::Component(vector, at));
        (0..vector.ty.components).map(component).collect()
    }

    pub fn vector(&self, parts: &[Value]) -> Value {
        let ty = Type::vector(parts[0].ty.scalar, parts.len() as u8);
        self.apply(Op::CompositeConstruct, ty, parts)
    }

    pub fn load(&self, variable: Variable) -> Value {
        self.evaluate(variable.ty(), Expression::Load(variable))
    }

    pub fn store(&self, variable: Variable, value: Value) {
        self.push(Statement::Store(variable, value));
    }
}
