//! The statements that a body is made of.
//!
//! Operators are named by their SPIR-V opcodes. Integers have no sign: as in a SPIR-V Kernel, the
//! operator says how to read them.

use super::{
    region::Array,
    state::Variable,
    value::{Temp, Value},
};
use crate::catalogue::{Operation, Scope};
use rspirv::spirv::{BuiltIn, Op};

/// One cell of scratch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Address {
    pub array: Array,
    pub index: Value,
    /// In `Region::Records`, the same cell as a record's number and a word within that record.
    pub record: Option<(Value, u32)>,
}

impl Address {
    pub fn at(array: Array, index: impl Into<Value>) -> Self {
        Self { array, index: index.into(), record: None }
    }
}

/// An array with a value for each item, where the number of items is a specialisation constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ItemArray {
    /// One of the call's inputs, by its number among those that are such arrays.
    Input(usize),
    /// The same for an output. One that a body never sets is the input of the same number.
    Output(usize),
    Local(Temp),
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
    /// A read that the compiler may not move or repeat. Only Kernels use these.
    VolatileRead(Address),
    /// The length of the call's array of items, where that is a specialisation constant.
    ItemCount,
    /// The item at an index of an array of that length.
    Item(ItemArray, Value),
}

/// Whether the driver may unroll a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unrolling {
    Allowed,
    Forbidden,
    /// The driver knows the number of trips, and should unroll the loop however large it is.
    Requested,
}

/// A loop whose test is at the bottom, so that its body runs at least once.
#[derive(Debug, PartialEq)]
pub struct Loop {
    /// The values that the body sees. They are `start` at first, and then the body's own values.
    pub carried: Vec<Value>,
    pub start: Vec<Value>,
    pub body: Block,
    /// Whether to run the body again.
    pub repeats: Value,
    /// The body's values from its last trip.
    pub results: Vec<Value>,
    pub unrolling: Unrolling,
}

#[derive(Debug, PartialEq)]
pub enum Statement {
    Let(Value, Expression),
    Store(Variable, Value),
    Write(Address, Value),
    /// A relaxed atomic whose result is not wanted. Barriers do the ordering.
    Atomic(Op, Address, Value),
    Barrier(Scope),
    /// Replaces the item at an index, in an array that `Expression::Item` reads.
    SetItem(ItemArray, Value, Value),
    /// Reads cells between two barriers, so that a WGSL compiler knows their values to be uniform.
    /// Each pair is the value to define and the cell's index.
    ReadUniform(Array, Vec<(Value, u32)>),
    /// `results` take the values of the arm that ran. The first arm is for a true condition.
    If {
        condition: Value,
        arms: [Block; 2],
        results: Vec<Value>,
    },
    Loop(Loop),
    /// Calls the user's function on two elements. An operator returns a third element, and a
    /// comparator returns whether the first comes before the second.
    Combine {
        operands: [Vec<Value>; 2],
        results: Vec<Value>,
    },
}

/// Statements, and the values that they produce for the code around them.
#[derive(Debug, Default, PartialEq)]
pub struct Block {
    pub statements: Vec<Statement>,
    pub values: Vec<Value>,
}
