//! Ballots, and counts of their bits.

use super::folding::Folding;
use crate::{
    build::{Body, LaneCount, Value},
    catalogue::Operation,
    plan::{Resources, Routine},
    subgroup::masks,
};

#[derive(Debug)]
pub enum Ballot {
    /// The driver's own instruction.
    Native,
    /// Each lane sets its own bit, and this reduction ors them together.
    ByReduction(Folding),
}

impl Routine for Ballot {
    fn resources(&self) -> Resources {
        match self {
            Self::Native => Resources::new("native"),
            Self::ByReduction(reduction) => reduction.resources(),
        }
    }

    fn emit(&self, b: &Body, inputs: &[Value]) -> Vec<Value> {
        let predicate = inputs[0];
        match self {
            Self::Native => b.ballot(predicate),
            Self::ByReduction(reduction) => {
                reduction.emit(b, &masks::single(b, b.lane(), predicate))
            }
        }
    }
}

#[derive(Debug)]
pub enum BitCount {
    /// Counts the bits of all the subgroup's lanes.
    All(LaneCount),
    /// Counts the bits of the lanes below the caller, and for an inclusive scan its own too.
    Scan(Operation),
}

impl Routine for BitCount {
    fn resources(&self) -> Resources {
        match self {
            Self::All(lane_count) => Resources::new("native").with_lane_count(Some(lane_count)),
            Self::Scan(_) => Resources::new("native"),
        }
    }

    fn emit(&self, b: &Body, inputs: &[Value]) -> Vec<Value> {
        let end = match self {
            Self::All(lane_count) => lane_count.bound(b),
            Self::Scan(Operation::InclusiveScan) => b.add(b.lane(), 1),
            Self::Scan(_) => b.lane(),
        };
        vec![masks::count(b, inputs, end)]
    }
}
