//! Which lanes a subgroup really has.
//!
//! With no promise, the reported width says nothing: drivers overstate and understate it, and a
//! short subgroup's lanes may have gaps.

use super::{body::Body, code::PrologueValue, scratch::Slots, value::Value};
use crate::{
    catalogue::Operation,
    target::{Config, MAX_WIDTH, SubgroupOps as Ops},
};
use rspirv::spirv::Op;

#[derive(Clone, Debug)]
pub enum LaneCount {
    /// The width is true, and lanes are numbered from 0.
    Trusted,
    /// By subgroup operations.
    Asked,
    /// With shuffles alone nothing tells a dead lane from a live one, so the lanes meet in memory.
    InScratch(Slots),
}

impl LaneCount {
    pub fn new(config: &Config) -> Option<Self> {
        let is_trusted = config.features.counted_lanes
            || config.full_width().or(config.linear_width()).is_some();
        Some(match config.features.can_vote() {
            _ if is_trusted => Self::Trusted,
            true => Self::Asked,
            false if !config.has_workgroup || !config.knows_subgroup() => return None,
            false => Self::InScratch(Slots::of_subgroups(config)?),
        })
    }

    /// One more than the highest lane. Without state, it is the highest that makes the call.
    pub fn count(&self, b: &Body) -> Value {
        match (self, b.config.linear_width()) {
            (Self::Trusted, _) if b.config.full_width().is_some() => b.width(),
            (Self::Trusted, Some(width)) if !b.config.features.counted_lanes => {
                b.min(width, b.sub(b.invocations(), b.mul(b.subgroup_id(), width)))
            }
            (Self::Trusted, _) => b.reported_lanes(),
            _ if b.config.keeps_state() => b.prologue(PrologueValue::LaneCount),
            _ => self.take_count(b),
        }
    }

    /// The reported width, or the next power of two that holds every lane if that does not.
    pub fn bound(&self, b: &Body) -> Value {
        if matches!(self, Self::Trusted) || b.config.layout.width().is_some() {
            return b.width();
        }
        let count = self.count(b);
        b.select(b.less(b.width(), count), b.add(b.smear(b.sub(count, 1)), 1), b.width())
    }

    /// Whether the lanes are numbered from 0 without gaps, within the reported width.
    pub fn is_dense(&self, b: &Body) -> Value {
        match self {
            Self::Trusted => true.into(),
            _ if b.config.keeps_state() => b.prologue(PrologueValue::Dense),
            _ => self.take_density(b),
        }
    }

    pub fn take_count(&self, b: &Body) -> Value {
        match self {
            Self::InScratch(slots) => {
                gather(b, &slots.only(0..1), Op::AtomicUMax, b.add(b.lane(), 1))
            }
            _ if b.config.has(Ops::ARITHMETIC) => {
                b.add(b.native_fold(Op::GroupNonUniformUMax, Operation::Reduce, b.lane()), 1)
            }
            // The highest lane's number, one bit at a time.
            _ => {
                let (lane, width) = (b.lane(), b.config.layout.width().unwrap_or(MAX_WIDTH));
                let highest =
                    (0..width.next_power_of_two().ilog2()).rev().fold(0.into(), |found, bit| {
                        let guess = b.add(found, 1u32 << bit);
                        b.select(b.any(b.at_least(lane, guess)), guess, found)
                    });
                b.add(highest, 1)
            }
        }
    }

    pub fn take_density(&self, b: &Body) -> Value {
        let (count, lane) = (self.count(b), b.lane());
        let members = match self {
            Self::InScratch(slots) => gather(b, &slots.only(1..2), Op::AtomicIAdd, 1.into()),
            _ if b.config.has(Ops::BALLOT) => b.count_votes(true.into()),
            _ if b.config.has(Ops::ARITHMETIC) => {
                b.native_fold(Op::GroupNonUniformIAdd, Operation::Reduce, 1.into())
            }
            _ => b.fold_range((count, 1), &[0.into()], |asked, found| {
                vec![b.add(found[0], b.select(b.any(b.equal(lane, asked)), 1, 0))]
            })[0],
        };
        b.both(b.equal(members, count), b.at_least(b.width(), count))
    }
}

/// Folds a word over the subgroup, with an atomic whose identity is 0.
fn gather(b: &Body, slots: &Slots, op: Op, word: Value) -> Value {
    let own = b.subgroup_id();
    b.atomic(slots, Op::AtomicStore, own, 0);
    b.subgroup_barrier();
    b.atomic(slots, op, own, word);
    b.subgroup_barrier();
    let folded = b.read_for_now(slots, own)[0];
    b.subgroup_barrier();
    folded
}
