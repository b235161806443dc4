//! A collective with every choice made, and the values that go in and come out.

use super::{
    group::{Operation, Scope},
    kind::Kind,
    operand::{Operand, Uniform},
    operator::Sign,
    types::Type,
};
use std::fmt;

/// The most items that one invocation may give, and the most scalars in a custom type.
pub const MAX_ITEMS: u32 = 64;

/// A kind of collective with its scope, operation, type and number of items. Each one that a module
/// uses gets a body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Collective {
    pub kind: Kind,
    pub scope: Scope,
    pub operation: Operation,
    pub ty: Type,
    /// How many values each invocation gives.
    pub items: u32,
}

/// One operand or result: `count` values of a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Port {
    pub operand: Operand,
    pub ty: Type,
    pub count: u32,
}

impl Port {
    /// The 32-bit words that carry it.
    pub fn words(self) -> usize {
        (self.ty.words() * self.count) as usize
    }
}

impl Collective {
    /// A collective that takes one item from each invocation.
    pub fn new(kind: Kind, scope: Scope, operation: Operation, ty: Type) -> Self {
        Self { kind, scope, operation, ty, items: 1 }
    }

    fn port(self, operand: Operand) -> Port {
        Port {
            operand,
            ty: operand.holds.ty(self.ty),
            count: if operand.is_per_item { self.items } else { 1 },
        }
    }

    pub fn inputs(self) -> Vec<Port> {
        self.kind.inputs().into_iter().map(|operand| self.port(operand)).collect()
    }

    pub fn outputs(self) -> Vec<Port> {
        self.kind.row().outputs.iter().map(|operand| self.port(*operand)).collect()
    }

    /// The position of the first output that is the same for the whole group. Those after it are too.
    pub fn uniform_outputs(self) -> Option<usize> {
        self.kind.row().outputs.iter().position(|operand| match operand.uniform {
            Uniform::Never => false,
            Uniform::InReductions => self.operation == Operation::Reduce,
            Uniform::Always => true,
        })
    }
}

impl fmt::Display for Collective {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.scope, self.kind.name())?;
        if let Kind::Broadcast(coordinates) = self.kind {
            write!(f, "/{coordinates}d")?;
        } else if let Some(keys) = self.kind.keys() {
            let sign = if keys.sign == Sign::Signed { "-signed" } else { "" };
            write!(f, "/{}{sign}", format!("{:?}", keys.range).to_lowercase())?;
        } else if self.kind.takes_operation() {
            write!(f, "/{}", self.operation)?;
        }
        write!(f, "/{}", self.ty)?;
        if self.items > 1 { write!(f, "-{}-items", self.items) } else { Ok(()) }
    }
}
