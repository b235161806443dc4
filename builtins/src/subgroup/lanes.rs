//! Asking about other lanes, by whichever operations the target has.

use super::{ballot, native};
use crate::{
    Operator, Scalar, Scope, Setting, Shape, SubgroupOps as Ops, Target, Type,
    build::{Body, Region, Value},
    setup::Fact,
};
use rspirv::spirv::{BuiltIn, Op};

/// The widest subgroup that SPIR-V allows.
pub const MAX_WIDTH: u32 = 128;

/// Metal and WGSL want one distance for the whole subgroup, so there only `shuffle` will do.
pub fn can_shuffle(target: &Target) -> bool {
    target.has(Ops::SHUFFLE) || target.has(Ops::SHUFFLE_RELATIVE) && !target.through_naga()
}

/// The value of lane `source`, which is undefined if that lane is not running.
pub fn shuffle(b: &Body, value: Value, source: Value) -> Value {
    if b.target.has(Ops::SHUFFLE) {
        return exchange(b, Ops::SHUFFLE, Op::GroupNonUniformShuffle, value, source);
    }
    let lane = b.lane();
    let is_below = b.less(source, lane);
    let distance = b.select(is_below, b.sub(lane, source), b.sub(source, lane));
    let [below, above] = [Op::GroupNonUniformShuffleUp, Op::GroupNonUniformShuffleDown]
        .map(|op| exchange(b, Ops::SHUFFLE_RELATIVE, op, value, distance));
    b.select(is_below, below, above)
}

/// The value `distance` lanes below, which is undefined if there is no such lane.
pub fn shuffle_up(b: &Body, value: Value, distance: Value) -> Value {
    if b.target.has(Ops::SHUFFLE_RELATIVE) {
        return exchange(b, Ops::SHUFFLE_RELATIVE, Op::GroupNonUniformShuffleUp, value, distance);
    }
    let lane = b.lane();
    shuffle(b, value, b.sub(lane, b.min(lane, distance)))
}

pub fn shuffle_xor(b: &Body, value: Value, mask: Value) -> Value {
    match b.target.has(Ops::SHUFFLE) {
        true => exchange(b, Ops::SHUFFLE, Op::GroupNonUniformShuffleXor, value, mask),
        false => shuffle(b, value, b.xor(b.lane(), mask)),
    }
}

/// Most values move as words: that keeps their bits, and needs no extended types.
fn exchange(b: &Body, class: Ops, op: Op, value: Value, operand: Value) -> Value {
    let send = |part: Value| native::instruction(b, class, op, part.ty, &[part, operand]);
    if b.target.extended_types && b.target.keeps_whole(value.ty.scalar) {
        b.module().out.uses_extended_types |= value.ty.scalar == Scalar::I64;
        return send(value);
    }
    b.each_word(value, send)
}

fn has_dynamic_broadcast(target: &Target) -> bool {
    target.has(Ops::BALLOT) && target.minor >= 5 && !target.through_naga()
}

pub fn can_broadcast(target: &Target) -> bool {
    can_shuffle(target) || has_dynamic_broadcast(target) || target.has(Ops::ARITHMETIC)
}

/// `shuffle`, where every lane names the same source.
pub fn broadcast(b: &Body, value: Value, source: Value) -> Value {
    if can_shuffle(b.target) {
        shuffle(b, value, source)
    } else if has_dynamic_broadcast(b.target) {
        exchange(b, Ops::BALLOT, Op::GroupNonUniformBroadcast, value, source)
    } else {
        let is_source = b.equal(b.lane(), source);
        let or = Operator::BitwiseOr.reduce();
        b.each_word(value, |word| native::fold(b, or, b.select(is_source, word, 0)))
    }
}

pub fn can_vote(target: &Target) -> bool {
    target.ops.intersects(Ops::VOTE | Ops::ARITHMETIC | Ops::BALLOT)
}

pub fn any(b: &Body, condition: Value) -> Value {
    if b.target.ops.intersects(Ops::VOTE | Ops::ARITHMETIC) {
        return native::fold(b, Operator::LogicalOr.reduce(), condition);
    }
    let words = b.components(ballot::by_instruction(b, condition));
    let or = |all, word| b.combine(Operator::BitwiseOr, all, word);
    b.differs(words[1..].iter().copied().fold(words[0], or), 0)
}

/// True in exactly one lane. Vulkan does not promise that lane 0 is running.
pub fn elect(b: &Body) -> Value {
    let target = b.target;
    if target.is_kernel() || target.linear || b.setting.full_width().is_some() {
        b.equal(b.lane(), 0)
    } else if target.has(Ops::ARITHMETIC) {
        b.equal(b.lane(), native::fold(b, Operator::UMin.reduce(), b.lane()))
    } else if target.through_naga() {
        // naga has no election. A target without arithmetic has agreed that lanes start at 0.
        b.equal(b.lane(), 0)
    } else {
        native::instruction(b, Ops::BASIC, Op::GroupNonUniformElect, Type::BOOL, &[])
    }
}

fn follows_from_layout(setting: &Setting) -> Option<u32> {
    let has_size = setting.has_workgroup && setting.shape != Shape::Measured;
    setting.target.width.filter(|_| setting.target.linear && has_size && setting.has_subgroup_id())
}

/// Whether `count` needs no scratch.
pub fn counts_in_registers(setting: &Setting) -> bool {
    setting.full_width().is_some()
        || setting.target.is_kernel()
        || follows_from_layout(setting).is_some()
        || can_vote(&setting.target)
}

/// One more than this subgroup's highest running lane.
pub fn count(b: &Body) -> Value {
    if let Some(width) = b.setting.full_width() {
        width.into()
    } else if b.target.is_kernel() {
        count_in_kernel(b)
    } else if let Some(width) = follows_from_layout(b.setting) {
        b.min(width, b.sub(b.invocations(), b.mul(b.subgroup_id(), width)))
    } else if b.target.has(Ops::ARITHMETIC) {
        b.add(native::fold(b, Operator::UMax.reduce(), b.lane()), 1)
    } else if can_vote(b.target) {
        count_by_votes(b)
    } else if !b.setting.has_workgroup {
        b.width()
    } else if b.setting.keeps_state() {
        b.fact(Fact::LaneCount)
    } else {
        count_in_scratch(b)
    }
}

/// PoCL leaves a short last subgroup out of `NumSubgroups`, and reports the full width as its size.
fn count_in_kernel(b: &Body) -> Value {
    let id = b.subgroup_id();
    let is_counted = b.less(id, b.subgroup_builtin(BuiltIn::NumSubgroups));
    let remainder = b.sub(b.invocations(), b.mul(id, b.width()));
    b.select(is_counted, b.subgroup_builtin(BuiltIn::SubgroupSize), remainder)
}

/// Finds the highest lane's number one bit at a time.
fn count_by_votes(b: &Body) -> Value {
    let (lane, width) = (b.lane(), b.target.width.unwrap_or(MAX_WIDTH));
    let highest = (0..width.next_power_of_two().ilog2()).rev().fold(0.into(), |found, bit| {
        let guess = b.add(found, 1u32 << bit);
        b.select(any(b, b.at_least(lane, guess)), guess, found)
    });
    b.add(highest, 1)
}

/// With shuffles alone, nothing tells a dead lane from a live one, so the lanes meet in memory.
pub fn count_in_scratch(b: &Body) -> Value {
    // Without subgroup barriers this runs only at set-up, which the whole workgroup reaches.
    let barrier = if b.target.has_subgroup_barrier() { Scope::Subgroup } else { Scope::Workgroup };
    let (slots, own) = (relay_slots(b), b.subgroup_id());
    slots.write_together(own, 0);
    b.barrier(barrier);
    slots.atomic(Op::AtomicUMax, own, b.add(b.lane(), 1));
    b.barrier(barrier);
    let count = slots.read(Type::WORD, own);
    b.barrier(barrier);
    count
}

/// One slot for each subgroup. The planner has checked that their number has a bound.
pub fn relay_slots<'b, 'a>(b: &'b Body<'a>) -> crate::build::Slots<'b, 'a> {
    b.slots(Region::Relay, b.setting.max_subgroups().unwrap_or(1))
}
