//! A collective with every choice made, and the values that go in and come out.

use super::{
    group::{Operation, Scope},
    kind::Kind,
    operator::Sign,
    types::Type,
};
use std::fmt;

/// The most items that one invocation may give, and the most scalars in a custom type.
pub const MAX_ITEMS: u32 = 64;

/// Each one that a module uses gets a body.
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
    pub ty: Type,
    pub count: u32,
}

impl Port {
    const WORD: Self = Self { ty: Type::WORD, count: 1 };

    /// The 32-bit words that carry it.
    pub fn words(self) -> usize {
        (self.ty.words() * self.count) as usize
    }
}

impl Collective {
    /// With one item.
    pub fn new(kind: Kind, scope: Scope, operation: Operation, ty: Type) -> Self {
        Self { kind, scope, operation, ty, items: 1 }
    }

    fn each(self, ty: Type) -> Port {
        Port { ty, count: self.items }
    }

    /// The data, a sort's values, and then the coordinates. A custom fold's second datum is its
    /// identity.
    pub fn inputs(self) -> Vec<Port> {
        let mut ports = vec![self.each(self.ty); self.kind.data_operands()];
        ports.extend(matches!(self.kind, Kind::SortPairs(_)).then(|| self.each(Type::WORD)));
        ports.extend(std::iter::repeat_n(Port::WORD, self.kind.coordinates()));
        ports
    }

    pub fn outputs(self) -> Vec<Port> {
        let (first, one) = (self.each(self.kind.result(self.ty)), Port { ty: self.ty, count: 1 });
        match self.kind {
            Kind::Scan(_) | Kind::Arg(_) => vec![first, one],
            Kind::CustomWithTotal => vec![first, first],
            Kind::SortPairs(_) => vec![first, self.each(Type::WORD)],
            Kind::Histogram(_) => vec![Port::WORD],
            _ => vec![first],
        }
    }

    /// The first of `outputs` from which on the whole group gets the same values.
    pub fn uniform_outputs(self) -> Option<usize> {
        match self.kind {
            Kind::Scan(_) | Kind::CustomWithTotal => Some(1),
            Kind::All | Kind::Any | Kind::Broadcast(_) | Kind::Each(_) | Kind::Arg(_) => Some(0),
            Kind::Fold(_) | Kind::DivergentFold(_) | Kind::Custom => {
                (self.operation == Operation::Reduce).then_some(0)
            }
            _ => None,
        }
    }
}

impl fmt::Display for Collective {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.scope, self.kind.name())?;
        match (self.kind, self.kind.keys()) {
            (Kind::Broadcast(coordinates), _) => write!(f, "/{coordinates}d")?,
            (_, Some(keys)) => {
                let sign = if keys.sign == Sign::Signed { "-signed" } else { "" };
                write!(f, "/{}{sign}", format!("{:?}", keys.range).to_lowercase())?;
            }
            (kind, _) if kind.takes_operation() => write!(f, "/{}", self.operation)?,
            _ => {}
        }
        write!(f, "/{}", self.ty)?;
        if self.items > 1 { write!(f, "-{}-items", self.items) } else { Ok(()) }
    }
}
