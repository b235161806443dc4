//! The blocks that are being built, and the values that they have computed so far.
//!
//! Strategies ask for such values as the workgroup's size wherever they need them. A driver would
//! merge the copies, but they would make up much of a module's size. So the builder gives back the
//! earlier value if this block, or one around it, has computed the same thing.

use super::{
    code::{Expression, Statement},
    state::Variable,
    value::Value,
};
use crate::catalogue::Type;
use rspirv::spirv::{BuiltIn, Op};
use std::collections::HashMap;

/// An expression whose value does not depend on where in a body it stands.
#[derive(PartialEq, Eq, Hash)]
enum Invariant {
    Apply(Op, Type, Vec<Value>),
    Component(Value, u8),
    BuiltIn(BuiltIn),
    /// A variable that only the prologue stores to.
    Load(Variable),
}

impl Invariant {
    fn of(ty: Type, expression: &Expression) -> Option<Self> {
        match expression {
            Expression::Apply(op, operands) => Some(Self::Apply(*op, ty, operands.clone())),
            Expression::Component(vector, index) => Some(Self::Component(*vector, *index)),
            Expression::BuiltIn(builtin) => Some(Self::BuiltIn(*builtin)),
            Expression::Load(
                variable @ (Variable::Shape | Variable::Width | Variable::Prologue(_)),
            ) => Some(Self::Load(*variable)),
            _ => None,
        }
    }
}

#[derive(Default)]
struct OpenBlock {
    statements: Vec<Statement>,
    computed: HashMap<Invariant, Value>,
}

#[derive(Default)]
pub struct OpenBlocks {
    innermost: OpenBlock,
    /// The blocks around that one, from the outside in.
    outer: Vec<OpenBlock>,
}

impl OpenBlocks {
    pub fn open(&mut self) {
        self.outer.push(std::mem::take(&mut self.innermost));
    }

    /// Ends the innermost block, and returns its statements.
    pub fn close(&mut self) -> Vec<Statement> {
        std::mem::replace(&mut self.innermost, self.outer.pop().unwrap_or_default()).statements
    }

    /// A value that is in scope, and that an earlier statement computed with this expression.
    pub fn earlier_value(&self, ty: Type, expression: &Expression) -> Option<Value> {
        let invariant = Invariant::of(ty, expression)?;
        let mut blocks = self.outer.iter().chain([&self.innermost]);
        blocks.find_map(|block| block.computed.get(&invariant)).copied()
    }

    pub fn push(&mut self, statement: Statement) {
        if let Statement::Let(value, expression) = &statement
            && let Some(invariant) = Invariant::of(value.ty, expression)
        {
            self.innermost.computed.insert(invariant, *value);
        }
        if let Statement::Store(variable, _) = statement {
            for block in self.outer.iter_mut().chain([&mut self.innermost]) {
                block.computed.remove(&Invariant::Load(variable));
            }
        }
        self.innermost.statements.push(statement);
    }
}
