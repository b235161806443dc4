//! The prologue's test of the layout. It is linear if each subgroup is exactly one aligned segment
//! of `width` invocations, or the workgroup's last few, in order.
//!
//! Each subgroup counts its lanes that are in place, and an invocation of each segment writes that
//! count to the segment's slot. Slots go by index, so every one is written on any layout. A full
//! count in every slot leaves no lane over, and so proves the layout linear.

use crate::{
    build::{Body, Region, Slots, Value},
    catalogue::{Operation, Type},
    target::{Config, SubgroupOps},
};
use rspirv::spirv::Op;

/// Narrower subgroups have too many segments to test, and so count as out of place.
const NARROWEST: u32 = 4;
/// Where the size is open. They take 1,024 invocations of width 8.
const DEFAULT_SLOTS: u32 = 128;

pub fn slots(config: &Config, budget: u32) -> Slots {
    let width = config.layout.width().unwrap_or(NARROWEST);
    let wanted = config.max_invocations.map_or(DEFAULT_SLOTS, |size| size.div_ceil(width));
    Slots::words(config, Region::Prefixes, wanted.min(budget / 2).clamp(1, 2 * DEFAULT_SLOTS))
}

/// One subgroup's findings. They take no barrier.
pub struct Placed {
    /// Whether the caller is where one segment, the same for all its lanes, would have it.
    is_own: Value,
    count: Value,
}

impl Placed {
    pub fn new(b: &Body) -> Self {
        let (index, lane, width) = (b.index(), b.lane(), b.width());
        let has_ballot = b.config.has(SubgroupOps::BALLOT) && b.config.knows_lane();
        let own = b.div(index, width);
        // Drivers repeat ids, but a wrong one can only fail the test.
        let segment = match has_ballot {
            _ if b.config.features.subgroup_ids => b.subgroup_id(),
            true => b.subgroup(Op::GroupNonUniformBroadcastFirst, Type::WORD, &[own]),
            false => b.native_fold(Op::GroupNonUniformUMin, Operation::Reduce, own),
        };
        let is_own = b.both(b.equal(own, segment), b.equal(b.rem(index, width), lane));
        let count = match has_ballot {
            true => b.count_votes(is_own),
            false => {
                b.native_fold(Op::GroupNonUniformIAdd, Operation::Reduce, b.select(is_own, 1, 0))
            }
        };
        Self { is_own, count }
    }

    /// Whether the workgroup is one linear subgroup. If it is then all see that, and if not then none.
    pub fn is_alone(&self, b: &Body) -> Value {
        b.both(b.at_least(b.width(), b.invocations()), b.equal(self.count, b.invocations()))
    }

    /// Whether the whole workgroup's layout is linear. It has one barrier.
    pub fn is_linear(&self, b: &Body, slots: &Slots) -> Value {
        let (invocations, width) = (b.invocations(), b.width());
        let (segments, is_even) = (b.div_ceil(invocations, width), b.divides(width, invocations));
        let fits = b.at_least(slots.len, segments);
        let slot = b.div(b.index(), width);
        let missing = b.select(
            is_even,
            0,
            b.sub(width, b.min(width, b.sub(invocations, b.mul(slot, width)))),
        );
        let own = b.select(self.is_own, b.add(self.count, missing), 0);
        match b.config.features.cheap_atomic_stores {
            true => b.when(fits, || b.write_racing(slots, slot, &[own])),
            false => b.when(b.both(fits, ends_segment(b, width)), || b.write(slots, slot, &[own])),
        }
        b.barrier();
        b.update(fits, &[false.into()], || {
            // No count is above the width, so this equals one only if both are full.
            let due = b.sub(b.add(width, width), own);
            let shortest = b.select(is_even, width, b.rem(invocations, width));
            let differs = b.fold_range((segments, shortest), &[false.into()], |first, found| {
                let slot = b.min(b.add(first, b.lane()), b.sub(segments, 1));
                vec![b.either(found[0], b.differs(b.read(slots, slot)[0], due))]
            });
            vec![b.not(b.any(differs[0]))]
        })[0]
    }
}

/// Whether the caller is the last of its segment of `length` invocations.
pub fn ends_segment(b: &Body, length: Value) -> Value {
    let (index, invocations) = (b.index(), b.invocations());
    let ends_short =
        b.both(b.not(b.divides(length, invocations)), b.equal(index, b.sub(invocations, 1)));
    b.either(b.equal(b.rem(index, length), b.sub(length, 1)), ends_short)
}
