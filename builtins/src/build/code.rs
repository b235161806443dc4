//! The statements that a body is made of. Integers have no sign, and operators are SPIR-V's.

use super::{
    scratch::{Array, Region},
    value::Value,
};
use crate::catalogue::{Operation, Scalar, Scope, Type};
use rspirv::spirv::{BuiltIn, Op};

/// Something about an invocation that never changes, which the prologue works out once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum PrologueValue {
    /// `LocalInvocationIndex`, in a form that a driver must keep.
    Index,
    /// True in one lane of each subgroup.
    Leader,
    /// One more than its subgroup's highest lane.
    LaneCount,
    /// Whether those lanes have no gaps, and fit the reported width.
    Dense,
    /// Whether the workgroup is one linear subgroup.
    Alone,
    /// Whether the workgroup's layout is linear.
    Linear,
    /// The first counter is 0. It has no value.
    CounterCleared,
    Of(Division, Part),
}

/// How a fold shares out the slots of `Region::DoubleBuffer`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Division {
    /// The lanes that share a slot, unless that is a subgroup.
    pub block: Option<u32>,
    /// The invocations that one fold spans, unless that is all of them.
    pub row: Option<u32>,
    /// The slots that a lane would like to read.
    pub stretch: u32,
    pub joins_natively: bool,
}

/// An invocation's part in a `Division`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Part {
    EndsSegment,
    OwnSlot,
    /// Its segment's slot if it ends that, and else this one.
    OwnOrSpare(u32),
    FirstRead,
    /// Whether what it reads counts.
    Reads,
    /// Whether its first slot counts, and is of a segment before its own.
    ReadsEarlier,
    /// How many of its slots that is so of.
    EarlierReads,
}

/// A variable with one instance per invocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Variable {
    /// The workgroup's extents. They start as 0.
    Shape,
    /// The promised width, where that is a specialisation constant.
    Width,
    /// Which part of the region the next call uses. It starts as 0.
    Turn(Region),
    PrologueValue(PrologueValue),
}

impl Variable {
    pub fn ty(self) -> Type {
        match self {
            Self::Shape => Type::vector(Scalar::I32, 3),
            Self::PrologueValue(
                PrologueValue::Leader
                | PrologueValue::Dense
                | PrologueValue::Linear
                | PrologueValue::Alone
                | PrologueValue::Of(_, Part::EndsSegment | Part::Reads | Part::ReadsEarlier),
            ) => Type::BOOL,
            Self::Width | Self::Turn(_) | Self::PrologueValue(_) => Type::WORD,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Address {
    pub array: Array,
    pub index: Value,
    /// In `Region::Records`, the same place as a record and one of its words.
    pub record: Option<(Value, u32)>,
}

impl Address {
    pub fn at(array: Array, index: impl Into<Value>) -> Self {
        Self { array, index: index.into(), record: None }
    }
}

#[derive(Debug, PartialEq)]
pub enum Expression {
    Apply(Op, Vec<Value>),
    Component(Value, u8),
    /// An `OpGroupNonUniform` instruction.
    Subgroup(Op, Option<Operation>, Vec<Value>),
    BuiltIn(BuiltIn),
    Load(Variable),
    Read(Address),
    /// Only Kernels have these.
    VolatileRead(Address),
    /// For a call on an array whose length is a specialisation constant: that length, and an item.
    ItemCount,
    Item(Value),
}

/// Whether the driver may unroll a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unrolling {
    Allowed,
    Forbidden,
}

#[derive(Debug, PartialEq)]
pub enum Statement {
    Let(Value, Expression),
    Store(Variable, Value),
    Write(Address, Value),
    /// A relaxed atomic whose result is not wanted. Barriers do the ordering.
    Atomic(Op, Address, Value),
    Barrier(Scope),
    /// Replaces the item at an index, where `Expression::Item` reads it.
    SetItem(Value, Value),
    /// Two barriers, and between them a read of cells that the compiler then knows to be uniform.
    ReadUniform(Array, Vec<(Value, u32)>),
    /// `results` take the values of the arm that ran.
    If {
        condition: Value,
        arms: [Block; 2],
        results: Vec<Value>,
    },
    /// `carried` start as `start`, and take the body's values for as long as `again` holds. The
    /// body runs at least once, and `results` are its last values.
    Loop {
        carried: Vec<Value>,
        start: Vec<Value>,
        body: Block,
        again: Value,
        results: Vec<Value>,
        unrolling: Unrolling,
    },
    /// A call of the user's function on two elements. It gives a third, or says which is first.
    Combine {
        operands: [Vec<Value>; 2],
        results: Vec<Value>,
    },
}

#[derive(Debug, Default, PartialEq)]
pub struct Block {
    pub statements: Vec<Statement>,
    pub values: Vec<Value>,
}
