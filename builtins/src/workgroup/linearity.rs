//! Tests of the layout. A subgroup is linear if it is exactly one aligned segment of `width`
//! invocations, or the workgroup's last few, in order.

use crate::{
    build::{Body, PrologueValue, Region, Slots, Value},
    catalogue::{Operation, Type},
    target::{Config, SubgroupOps},
};
use rspirv::spirv::Op;

fn has_ballot(config: &Config) -> bool {
    config.has(SubgroupOps::BALLOT) && config.knows_lane()
}

/// A count of misplaced invocations, which is 0 only if the caller's subgroup is linear.
pub fn misplaced(b: &Body) -> Value {
    b.sub(b.width(), b.prologue(PrologueValue::Placed))
}

/// The value of `PrologueValue::Placed`. It is the same in every lane, and takes no barrier.
pub fn placed(b: &Body) -> Value {
    let (index, width, invocations) = (b.index(), b.width(), b.invocations());
    let segment = b.div(index, width);

    let someones = match has_ballot(b.config) {
        true => b.subgroup(Op::GroupNonUniformBroadcastFirst, Type::WORD, &[segment]),
        false => b.native_fold(Op::GroupNonUniformUMin, Operation::Reduce, segment),
    };
    let is_placed = b.both(b.equal(segment, someones), b.equal(b.rem(index, width), b.lane()));
    let count = |condition| match has_ballot(b.config) {
        true => b.count_votes(condition),
        false => {
            b.native_fold(Op::GroupNonUniformIAdd, Operation::Reduce, b.select(condition, 1, 0))
        }
    };
    let placed = count(is_placed);
    // Only a short segment leaves room in its subgroup for an invocation of another.
    let placed = b.update(b.not(b.divides(width, invocations)), &[placed], || {
        let due = b.min(width, b.sub(invocations, b.mul(someones, width)));
        vec![b.sub(width, b.add(b.sub(due, placed), count(b.not(is_placed))))]
    })[0];
    // Where the width is understated, a subgroup can hold one segment in order and others after it.
    let is_wider = if b.config.layout.width().is_some() {
        false.into()
    } else {
        b.any(b.at_least(b.lane(), width))
    };
    b.select(is_wider, 0, placed)
}

/// Whether the caller is the last of its segment of `length` invocations.
pub fn ends_segment(b: &Body, length: Value) -> Value {
    let (index, invocations) = (b.index(), b.invocations());
    let ends_short_segment =
        b.both(b.not(b.divides(length, invocations)), b.equal(index, b.sub(invocations, 1)));
    b.either(b.equal(b.rem(index, length), b.sub(length, 1)), ends_short_segment)
}

/// The word in which the prologue gathers whether any subgroup is non-linear.
pub fn verdict(config: &Config) -> Slots {
    let region = if config.features.typed_atomics { Region::Verdict } else { Region::Prefixes };
    Slots::words(config, region, 1)
}
