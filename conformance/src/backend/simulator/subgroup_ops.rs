//! The `OpGroupNonUniform` instructions.

use super::{
    Counts,
    arithmetic::{self, Function, ones},
    decode::Step,
    subgroup::{Mask, Subgroup, lanes},
};
use rspirv::spirv::{GroupOperation, Op};

/// The lane that a shuffle reads, from the caller's lane and the operand.
fn source(op: Op) -> Option<fn(u64, u64) -> u64> {
    Some(match op {
        Op::GroupNonUniformShuffle | Op::GroupNonUniformBroadcast => |_, index| index,
        Op::GroupNonUniformShuffleXor => |lane, mask| lane ^ mask,
        Op::GroupNonUniformShuffleUp => u64::wrapping_sub,
        Op::GroupNonUniformShuffleDown => u64::wrapping_add,
        _ => return None,
    })
}

pub fn is_simulated(op: Op) -> bool {
    matches!(op, Op::GroupNonUniformElect | Op::GroupNonUniformBallot)
        || source(op).is_some()
        || arithmetic::fold(op, 32).is_some()
}

impl Subgroup<'_> {
    pub fn exchange(&mut self, step: &Step, counts: &mut Counts) -> Result<(), String> {
        let (to, last) = (step.result, step.places[step.places.len() - 1]);
        if let Some(source) = source(step.op) {
            counts.shuffles += 1;
            let source = |this: &Self, lane: usize| {
                let source = source(lane as u64, this.get(last.first, lane));
                (source < 128 && this.active >> source & 1 == 1).then_some(source as usize)
            };
            for (to, from) in (to.first..to.first + to.count).zip(step.places[1].first..) {
                let is_lost = |lane: &usize| {
                    source(self, *lane).is_none_or(|at| self.undefined[from] >> at & 1 == 1)
                };
                let lost: Mask = lanes(self.active).filter(is_lost).map(|lane| 1 << lane).sum();
                let value =
                    |this: &Self, lane| source(this, lane).map_or(0, |at| this.get(from, at));
                self.set(to, lost | self.undefined[last.first], value);
            }
            return Ok(());
        }
        counts.other_subgroup_operations += 1;
        for register in last.first..last.first + last.count {
            self.require_defined(register, "a subgroup operation's operand")?;
        }
        if let Some((combine, identity)) = arithmetic::fold(step.op, to.bits) {
            let operation = if step.words.len() > 2 { step.words[1] } else { 0 };
            (0..to.count).for_each(|part| self.fold(step, part, operation, combine, identity));
        } else if step.op == Op::GroupNonUniformBallot {
            let mask = self.truth(last.first) | self.padding;
            (0..4).for_each(|word| {
                self.set(to.first + word, 0, |_, _| u64::from((mask >> (32 * word)) as u32))
            });
        } else {
            let first = self.active.trailing_zeros() as usize;
            self.set(to.first, 0, |_, lane| (lane == first).into());
        }
        Ok(())
    }

    fn fold(&mut self, step: &Step, part: usize, operation: u32, combine: Function, identity: u64) {
        let (bits, from) = (step.result.bits, step.places[step.places.len() - 1].first + part);
        let next = |this: &Self, sum: Option<u64>, lane| {
            let value = this.get(from, lane);
            Some(sum.map_or(value, |sum| combine(sum, value, bits, bits) & ones(bits)))
        };
        let total = lanes(self.active).fold(None, |sum, lane| next(self, sum, lane));
        let mut sum = None;
        self.set(step.result.first + part, 0, |this, lane| {
            let before = sum;
            sum = next(this, before, lane);
            match GroupOperation::from_u32(operation) {
                Some(GroupOperation::InclusiveScan) => sum,
                Some(GroupOperation::ExclusiveScan) => before,
                _ => total,
            }
            .unwrap_or(identity)
        });
    }
}
