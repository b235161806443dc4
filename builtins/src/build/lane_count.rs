//! Finds out which lanes a subgroup really has.
//!
//! Without a promise, the reported width proves nothing. Drivers both overstate and understate it,
//! and a short subgroup's lanes may have gaps between them.

use super::{body::Body, slots::Slots, state::PrologueValue, value::Value};
use crate::{
    catalogue::Operation,
    target::{Config, MAX_WIDTH, SubgroupOps},
};
use rspirv::spirv::Op;

/// A way to count a subgroup's lanes.
#[derive(Clone, Debug)]
pub enum LaneCount {
    /// The width is known to be true, and lanes are numbered from 0 without gaps.
    Trusted,
    /// Votes or reductions count them.
    BySubgroupOps,
    /// The lanes count themselves in shared memory. This is for a target with only shuffles,
    /// since a shuffle cannot tell a missing lane from a running one.
    InScratch(Slots),
}

impl LaneCount {
    /// The cheapest way that the target has, if it has any.
    pub fn new(config: &Config) -> Option<Self> {
        let has_promise = config.full_width().is_some() || config.linear_width().is_some();
        if config.features.counted_lanes || has_promise {
            Some(Self::Trusted)
        } else if config.features.can_vote() {
            Some(Self::BySubgroupOps)
        } else if config.has_workgroup && config.knows_subgroup() {
            Slots::per_subgroup(config).map(Self::InScratch)
        } else {
            None
        }
    }

    pub fn is_trusted(&self) -> bool {
        matches!(self, Self::Trusted)
    }

    /// One more than the subgroup's highest lane. Where there is no prologue to count in, only the
    /// lanes that make the call are seen.
    pub fn count(&self, b: &Body) -> Value {
        if self.is_trusted() {
            trusted_count(b)
        } else if b.config.keeps_state() {
            b.prologue_value(PrologueValue::LaneCount)
        } else {
            self.measure_count(b)
        }
    }

    /// A width that every lane is below. It is the reported width if that is large enough, and
    /// otherwise the next power of two that is.
    pub fn bound(&self, b: &Body) -> Value {
        if self.is_trusted() || b.config.layout.width().is_some() {
            return b.width();
        }
        let count = self.count(b);
        let is_understated = b.less(b.width(), count);
        let next_power_of_two = b.add(b.fill_below_highest_bit(b.sub(count, 1)), 1);
        b.select(is_understated, next_power_of_two, b.width())
    }

    /// Whether the lanes are numbered from 0 without gaps, and are all below the reported width.
    pub fn is_dense(&self, b: &Body) -> Value {
        if self.is_trusted() {
            true.into()
        } else if b.config.keeps_state() {
            b.prologue_value(PrologueValue::IsDense)
        } else {
            self.measure_density(b)
        }
    }

    /// Computes `count` now, instead of loading it from the prologue.
    pub fn measure_count(&self, b: &Body) -> Value {
        if let Self::InScratch(slots) = self {
            return fold_in_scratch(b, &slots.only(0..1), Op::AtomicUMax, b.add(b.lane(), 1));
        }
        let lane = b.lane();
        let highest = if b.config.has(SubgroupOps::ARITHMETIC) {
            b.native_fold(Op::GroupNonUniformUMax, Operation::Reduce, lane)
        } else {
            highest_lane_by_votes(b, lane)
        };
        b.add(highest, 1)
    }

    /// Computes `is_dense` now. There are no gaps if the number of lanes equals `count`.
    pub fn measure_density(&self, b: &Body) -> Value {
        let count = self.count(b);
        let lane = b.lane();
        let members = if let Self::InScratch(slots) = self {
            fold_in_scratch(b, &slots.only(1..2), Op::AtomicIAdd, 1.into())
        } else if b.config.has(SubgroupOps::BALLOT) {
            b.count_votes(true.into())
        } else if b.config.has(SubgroupOps::ARITHMETIC) {
            b.native_fold(Op::GroupNonUniformIAdd, Operation::Reduce, 1.into())
        } else {
            b.fold_range(count, 1, &[0.into()], |candidate, found| {
                let is_running = b.any(b.equal(lane, candidate));
                vec![b.add(found[0], b.select(is_running, 1, 0))]
            })[0]
        };
        b.both(b.equal(members, count), b.at_least(b.width(), count))
    }
}

fn trusted_count(b: &Body) -> Value {
    if b.config.full_width().is_some() {
        return b.width();
    }
    match b.config.linear_width() {
        Some(width) if !b.config.features.counted_lanes => {
            let remaining = b.sub(b.invocations(), b.mul(b.subgroup_id(), width));
            b.min(width, remaining)
        }
        _ => b.reported_lanes(),
    }
}

/// A binary search for the highest running lane, with one vote for each bit of its number.
fn highest_lane_by_votes(b: &Body, lane: Value) -> Value {
    let width = b.config.layout.width().unwrap_or(MAX_WIDTH);
    let mut highest = Value::from(0);
    for bit in (0..width.next_power_of_two().ilog2()).rev() {
        let guess = b.add(highest, 1u32 << bit);
        highest = b.select(b.any(b.at_least(lane, guess)), guess, highest);
    }
    highest
}

/// Folds a word over the subgroup, in the subgroup's slot. The atomic's identity must be 0.
fn fold_in_scratch(b: &Body, slots: &Slots, atomic: Op, word: Value) -> Value {
    let slot = b.subgroup_id();
    b.atomic(slots, Op::AtomicStore, slot, 0);
    b.subgroup_barrier();
    b.atomic(slots, atomic, slot, word);
    b.subgroup_barrier();
    let folded = b.read_transient(slots, slot)[0];
    b.subgroup_barrier();
    folded
}
