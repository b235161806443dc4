//! One function under construction.

use super::{
    code::{Block, Expression, Statement},
    open_blocks::OpenBlocks,
    scratch::Scratch,
    state::Variable,
    value::{Source, Temp, Value},
};
use crate::{catalogue::Type, target::Config};
use rspirv::spirv::Op;
use std::cell::{Cell, RefCell};

/// The builder. Its methods take `&self`, so that calls can nest like the expressions that they
/// build, as in `b.add(b.mul(x, 2), 1)`.
pub struct Body<'a> {
    pub config: &'a Config,
    pub(super) scratch: &'a Scratch,
    statements: RefCell<OpenBlocks>,
    temps: Cell<u32>,
    /// What `index` returns inside `with_index`.
    pub(super) renumbered_index: Cell<Option<Value>>,
}

impl<'a> Body<'a> {
    pub fn new(config: &'a Config, scratch: &'a Scratch) -> Self {
        Self {
            config,
            scratch,
            statements: RefCell::default(),
            temps: Cell::new(0),
            renumbered_index: Cell::new(None),
        }
    }

    /// A new value, which a later statement must define.
    pub fn fresh(&self, ty: impl Into<Type>) -> Value {
        Value { ty: ty.into(), source: Source::Result(self.fresh_temp()) }
    }

    pub(super) fn fresh_temp(&self) -> Temp {
        Temp(self.temps.replace(self.temps.get() + 1))
    }

    /// New values of the same types as these.
    pub fn fresh_like(&self, values: &[Value]) -> Vec<Value> {
        values.iter().map(|value| self.fresh(value.ty)).collect()
    }

    pub fn push(&self, statement: Statement) {
        self.statements.borrow_mut().push(statement);
    }

    /// Collects the statements that `write` appends into a block, with the values that it returns.
    pub fn block(&self, write: impl FnOnce() -> Vec<Value>) -> Block {
        self.statements.borrow_mut().open();
        let values = write();
        Block { statements: self.statements.borrow_mut().close(), values }
    }

    /// The value of an expression. It adds a statement unless an earlier one has that value.
    pub fn evaluate(&self, ty: impl Into<Type>, expression: Expression) -> Value {
        let ty = ty.into();
        if let Some(earlier) = self.statements.borrow().earlier_value(ty, &expression) {
            return earlier;
        }
        let value = self.fresh(ty);
        self.push(Statement::Let(value, expression));
        value
    }

    pub fn apply(&self, op: Op, ty: impl Into<Type>, operands: &[Value]) -> Value {
        self.evaluate(ty, Expression::Apply(op, operands.to_vec()))
    }

    pub fn components(&self, vector: Value) -> Vec<Value> {
        let component =
            |number| self.evaluate(vector.ty.scalar, Expression::Component(vector, number));
        (0..vector.ty.components).map(component).collect()
    }

    pub fn vector(&self, parts: &[Value]) -> Value {
        let ty = Type::vector(parts[0].ty.scalar, parts.len() as u8);
        self.apply(Op::CompositeConstruct, ty, parts)
    }

    /// Calls the user's operator or comparator on two elements. `results` are fresh values of the
    /// types that it returns.
    pub fn call_user_function(&self, left: &[Value], right: &[Value], results: &[Value]) {
        let operands = [left.to_vec(), right.to_vec()];
        self.push(Statement::Combine { operands, results: results.to_vec() });
    }

    pub fn load(&self, variable: Variable) -> Value {
        self.evaluate(variable.ty(), Expression::Load(variable))
    }

    pub fn store(&self, variable: Variable, value: Value) {
        self.push(Statement::Store(variable, value));
    }
}
