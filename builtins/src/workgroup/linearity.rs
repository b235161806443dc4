//! Tests of the layout. A subgroup is regular if it is exactly one aligned run of `width`
//! invocations, or the workgroup's last few, in order.

use crate::{
    build::{Body, Fact, Region, Slots, Value},
    catalogue::{Operation, Type},
    setting::{Setting, SubgroupOps},
};
use rspirv::spirv::Op;

fn has_ballot(setting: &Setting) -> bool {
    setting.has(SubgroupOps::BALLOT) && setting.knows_lane()
}

/// A count of misplaced invocations, which is 0 only if the caller's subgroup is regular.
pub fn strays(b: &Body) -> Value {
    b.sub(b.width(), b.fact(Fact::Placed))
}

/// The value of `Fact::Placed`. It is the same in every lane, and takes no barrier.
pub fn placed(b: &Body) -> Value {
    let (index, width, invocations) = (b.index(), b.width(), b.invocations());
    let run = b.div(index, width);

    let someones = match has_ballot(b.setting) {
        true => b.subgroup(Op::GroupNonUniformBroadcastFirst, Type::WORD, &[run]),
        false => b.native_fold(Op::GroupNonUniformUMin, Operation::Reduce, run),
    };
    let is_placed = b.both(b.equal(run, someones), b.equal(b.rem(index, width), b.lane()));
    let count = |condition| match has_ballot(b.setting) {
        true => b.count_votes(condition),
        false => {
            b.native_fold(Op::GroupNonUniformIAdd, Operation::Reduce, b.select(condition, 1, 0))
        }
    };
    let placed = count(is_placed);
    // Only a short run leaves room in its subgroup for an invocation of another.
    let placed = b.update(b.not(b.divides(width, invocations)), &[placed], || {
        let due = b.min(width, b.sub(invocations, b.mul(someones, width)));
        vec![b.sub(width, b.add(b.sub(due, placed), count(b.not(is_placed))))]
    })[0];
    // Where the width is understated, a subgroup can hold one run in order and others after it.
    let is_wider = if b.setting.layout.width().is_some() {
        false.into()
    } else {
        b.any(b.at_least(b.lane(), width))
    };
    b.select(is_wider, 0, placed)
}

/// Whether the caller is the last of its run of `length` invocations.
pub fn ends_run(b: &Body, length: Value) -> Value {
    let (index, invocations) = (b.index(), b.invocations());
    let ends_short_run =
        b.both(b.not(b.divides(length, invocations)), b.equal(index, b.sub(invocations, 1)));
    b.either(b.equal(b.rem(index, length), b.sub(length, 1)), ends_short_run)
}

/// The word in which set-up gathers whether any subgroup is irregular.
pub fn verdict(setting: &Setting) -> Slots {
    let region = if setting.features.typed_atomics { Region::Verdict } else { Region::Outbox };
    Slots::words(setting, region, 1)
}
