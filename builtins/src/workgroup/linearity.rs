//! The prologue's test for a linear layout.
//!
//! The layout is linear if subgroup `s` is exactly the invocations from `s * width` on, in order.
//! Only the last subgroup may be short. Vulkan does not promise this, but it is usually so.
//!
//! 1. Each subgroup counts its lanes that are where a linear layout would put them.
//! 2. That count is written to the slot of each invocation's segment, and there is a barrier. Slots
//!    are chosen by `LocalInvocationIndex`, so every slot is written whatever the layout is.
//! 3. Every subgroup reads all the slots. If each holds a full count, then every invocation is in
//!    place, and so the layout is linear.
//!
//! With 64 invocations at width 32, a linear layout gives the counts `32 32`. A layout that deals
//! invocations to the two subgroups alternately gives counts of at most 1.
//!
//! - **Barriers:** one.
//! - **Scratch:** a word for each segment. With more segments than words, the test fails.

use crate::{
    build::{Body, Region, Slots, Value},
    catalogue::{Operation, Type},
    target::{Config, SubgroupOps},
};
use rspirv::spirv::Op;

/// With no promised width, there are enough slots for this width. Narrower subgroups fail the test.
const MIN_TESTED_WIDTH: u32 = 4;
/// The slots for a workgroup of unknown size. They are enough for 1,024 invocations at width 8.
const DEFAULT_SLOTS: u32 = 128;
/// The most slots. They are enough for 1,024 invocations at width 4.
const MAX_SLOTS: u32 = 256;

pub fn slots(config: &Config, budget: u32) -> Slots {
    let width = config.layout.width().unwrap_or(MIN_TESTED_WIDTH);
    let wanted = config.max_invocations.map_or(DEFAULT_SLOTS, |size| size.div_ceil(width));
    Slots::words(config, Region::Prefixes, wanted.min(budget / 2).clamp(1, MAX_SLOTS))
}

/// The result of step 1, which takes no barrier.
pub struct LanesInPlace {
    /// Whether this invocation is where a linear layout would put it.
    is_in_place: Value,
    /// How many lanes of its subgroup are.
    count: Value,
}

impl LanesInPlace {
    pub fn measure(b: &Body) -> Self {
        let index = b.index();
        let lane = b.lane();
        let width = b.width();
        let has_ballot = b.config.has(SubgroupOps::BALLOT) && b.config.knows_lane();
        let segment = b.div(index, width);
        // The lanes must agree on one segment that the subgroup should be. Some drivers give two
        // subgroups the same id, but a wrong id can only make the test fail.
        let expected_segment = if b.config.features.subgroup_ids {
            b.subgroup_id()
        } else if has_ballot {
            b.subgroup_op(Op::GroupNonUniformBroadcastFirst, Type::WORD, &[segment])
        } else {
            b.native_fold(Op::GroupNonUniformUMin, Operation::Reduce, segment)
        };
        let is_in_place =
            b.both(b.equal(segment, expected_segment), b.equal(b.rem(index, width), lane));
        let count = if has_ballot {
            b.count_votes(is_in_place)
        } else {
            b.native_fold(Op::GroupNonUniformIAdd, Operation::Reduce, b.select(is_in_place, 1, 0))
        };
        Self { is_in_place, count }
    }

    /// Whether the workgroup is one linear subgroup. All the invocations get the same answer, with
    /// no barrier: if one subgroup has counted them all, then there is no other subgroup.
    pub fn is_single_subgroup(&self, b: &Body) -> Value {
        b.both(b.at_least(b.width(), b.invocations()), b.equal(self.count, b.invocations()))
    }

    /// Steps 2 and 3: whether the whole workgroup's layout is linear.
    pub fn is_linear(&self, b: &Body, slots: &Slots) -> Value {
        let invocations = b.invocations();
        let width = b.width();
        let segments = b.div_ceil(invocations, width);
        let is_whole_subgroups = b.divides(width, invocations);
        let has_enough_slots = b.at_least(slots.len, segments);
        let slot = b.div(b.index(), width);

        // A short last segment counts the lanes that it lacks, so that a full count is always `width`.
        let segment_length = b.min(width, b.sub(invocations, b.mul(slot, width)));
        let missing_lanes = b.select(is_whole_subgroups, 0, b.sub(width, segment_length));
        let count = b.select(self.is_in_place, b.add(self.count, missing_lanes), 0);
        if b.config.features.cheap_atomic_stores {
            b.when(has_enough_slots, || b.write_racing(slots, slot, &[count]));
        } else {
            let writes = b.both(has_enough_slots, ends_segment(b, width));
            b.when(writes, || b.write(slots, slot, &[count]));
        }
        b.barrier();

        b.update_if(has_enough_slots, &[false.into()], || {
            // No count is above the width. So a slot equals this only if both the slot and this
            // invocation's own count are full, and one comparison checks the two.
            let expected = b.sub(b.add(width, width), count);
            // Each lane reads one slot in a trip, and even the shortest subgroup must read them all.
            let slots_per_trip = b.select(is_whole_subgroups, width, b.rem(invocations, width));
            let any_differs =
                b.fold_range(segments, slots_per_trip, &[false.into()], |first, found| {
                    let slot = b.min(b.add(first, b.lane()), b.sub(segments, 1));
                    vec![b.either(found[0], b.differs(b.read_word(slots, slot), expected))]
                });
            vec![b.not(b.any(any_differs[0]))]
        })[0]
    }
}

/// Whether the invocation is the last of its segment of `length` invocations.
pub fn ends_segment(b: &Body, length: Value) -> Value {
    let index = b.index();
    let invocations = b.invocations();
    let has_short_segment = b.not(b.divides(length, invocations));
    let ends_short_segment = b.both(has_short_segment, b.equal(index, b.sub(invocations, 1)));
    let ends_full_segment = b.equal(b.rem(index, length), b.sub(length, 1));
    b.either(ends_full_segment, ends_short_segment)
}
