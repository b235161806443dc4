//! The regions of scratch, which is the shared memory that bodies use.
//!
//! Each region has one rule for when it may be read and written. Two bodies that both keep the
//! rule can run back to back with no barrier between them, so a caller never has to add one.

use crate::catalogue::Scalar;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Region {
    /// Partial results. A call never reads them after its last barrier, so the next call may
    /// write them at once.
    Partials,
    /// Items on their way between invocations, under the rule of `Partials`. They have a region
    /// of their own so that they can stay there while a fold runs.
    Items,
    /// Partials that are stored as records of this many words. WGSL checks every index against
    /// its array's bounds, and a record needs only one such check.
    Records(u32),
    /// Results for invocations to collect. A call never writes them before its first barrier, so
    /// the previous call may still be reading them.
    Prefixes,
    /// One slot for each invocation. Other invocations touch it only between a call's first and
    /// last barriers.
    PerInvocation,
    /// Two buffers of slots, which calls use in turn. A buffer is not written again until after
    /// the barrier of the next call, so one barrier for each call is enough.
    DoubleBuffer,
    /// Three atomic accumulators, which calls use in turn.
    Counters,
    /// Atomic accumulators, under the rule of `Partials`.
    Bins,
    /// One slot for each subgroup, which no other subgroup touches.
    PerSubgroup,
    /// The workgroup's extents, which are measured once.
    Extents,
    /// Values that are being made provably uniform for WGSL, under the rule of `Partials`.
    Uniform,
    /// An array that the user has lent, which holds other regions.
    Lent,
}

impl Region {
    /// Its name in the output.
    pub fn name(self) -> String {
        let name = match self {
            Self::Partials => "partials",
            Self::Items => "items",
            Self::Records(words) => return format!("records{words}"),
            Self::Prefixes => "prefixes",
            Self::PerInvocation => "own",
            Self::DoubleBuffer => "doublebuffer",
            Self::Counters => "counters",
            Self::Bins => "bins",
            Self::PerSubgroup => "persubgroup",
            Self::Extents => "extents",
            Self::Uniform => "uniform",
            Self::Lent => "lent",
        };
        name.to_owned()
    }

    /// Whether atomics access it. WGSL gives such memory a type of its own.
    pub fn is_atomic(self) -> bool {
        matches!(self, Self::Counters | Self::Bins | Self::PerSubgroup | Self::Extents)
    }
}

/// One array in shared memory. A region has an array of 32-bit words, and one more array for each
/// type that `Config::keeps_whole`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Array {
    pub region: Region,
    /// The type of the array's cells.
    pub cell: Scalar,
}
