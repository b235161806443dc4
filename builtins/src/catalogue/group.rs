//! The small choices that a collective has.

use std::fmt;

/// Which invocations take part. The numbers are SPIR-V's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    Workgroup = 2,
    Subgroup = 3,
}

impl Scope {
    pub const ALL: [Self; 2] = [Self::Workgroup, Self::Subgroup];
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Workgroup => "workgroup",
            Self::Subgroup => "subgroup",
        })
    }
}

/// Which values go into an invocation's result. The numbers are SPIR-V's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Operation {
    Reduce = 0,
    InclusiveScan = 1,
    ExclusiveScan = 2,
}

impl Operation {
    pub const ALL: [Self; 3] = [Self::Reduce, Self::InclusiveScan, Self::ExclusiveScan];
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Reduce => "reduce",
            Self::InclusiveScan => "inclusive-scan",
            Self::ExclusiveScan => "exclusive-scan",
        })
    }
}

/// How a shuffle's operand names the lane to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Direction {
    Index,
    Xor,
    Up,
    Down,
}

impl Direction {
    pub const ALL: [Self; 4] = [Self::Index, Self::Xor, Self::Up, Self::Down];
}

/// Which end of the keys comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Order {
    Ascending,
    Descending,
}

impl Order {
    pub const ALL: [Self; 2] = [Self::Ascending, Self::Descending];
}

/// Which of a key's bits count. The number is how many operands the call needs to say so.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum BitRange {
    Whole = 0,
    /// The lowest `bits`.
    Low = 1,
    /// `bits` of them, from `first` up.
    Range = 2,
}

impl BitRange {
    pub const ALL: [Self; 3] = [Self::Whole, Self::Low, Self::Range];
}
