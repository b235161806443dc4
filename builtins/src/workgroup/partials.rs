//! `partials` and `checked`: each run of invocations publishes its fold, the first subgroup
//! combines them, and each run reads its share.
//!
//! Under `partials` the runs are the subgroups, whose number and order the target promises.
//! Under `checked`, set-up has tested the layout: the runs are the subgroups if it is linear, and
//! single invocations if not, which is slower and still right.
//!
//! Two barriers, and a slot per run in the inbox and, for scans, in the outbox. More runs than
//! slots take more passes.

use super::{Pass, in_passes};
use crate::{
    Operation, Scope, Shape,
    build::{Body, Region, Value},
    catalogue::Fold,
    setup::Fact,
    subgroup::{self, lanes},
};
use rspirv::spirv::BuiltIn;

/// Slots where the number of runs is open. They take 1,024 invocations of width 16 in one pass.
const DEFAULT_SLOTS: u32 = 64;

/// How the workgroup divides, as one invocation sees it.
pub struct Runs {
    are_subgroups: Value,
    mine: Value,
    count: Value,
    max_count: Option<u32>,
    /// The slots that are worth having.
    slots: u32,
    /// This invocation publishes for its run. In a scan it is the run's last.
    publishes: Value,
    /// Within the first subgroup: this lane's place, and the number of lanes.
    rank: Value,
    members: Value,
}

impl Runs {
    pub fn promised(b: &Body, fold: Fold) -> Self {
        let (id, lane, max_count) = (b.subgroup_id(), b.lane(), b.setting.max_subgroups());
        let is_packed = b.target.linear || b.setting.full_width().is_some();
        let (count, members) = match b.target.width.filter(|_| is_packed) {
            Some(width) => (b.div_ceil(b.invocations(), width), b.min(width, b.invocations())),
            None if b.target.is_kernel() => {
                (b.subgroup_builtin(BuiltIn::NumSubgroups), lanes::count(b))
            }
            None => {
                // The reported width may be too large, but the layout gives the real one away.
                let (members, is_first) = (lanes::count(b), b.equal(id, 0));
                let stride = b.div(b.sub(b.index(), lane), b.select(is_first, 1, id));
                (b.div_ceil(b.invocations(), b.select(is_first, members, stride)), members)
            }
        };
        let speaker = if fold.is_scan() { b.sub(lanes::count(b), 1) } else { 0.into() };
        let exact = max_count.filter(|_| is_packed && b.target.width.is_some());
        Self {
            are_subgroups: true.into(),
            mine: id,
            count,
            max_count,
            slots: exact.unwrap_or(DEFAULT_SLOTS),
            publishes: b.equal(lane, speaker),
            rank: lane,
            members,
        }
    }

    pub fn checked(b: &Body) -> Self {
        let (linear, rank, members) =
            (b.fact(Fact::Linear), b.fact(Fact::Rank), b.fact(Fact::Members));
        // Every known driver lays a single row out in order, so the slow path may be very slow.
        let row = match (b.setting.shape, b.target.width) {
            (Shape::Fixed([x, 1, 1]), Some(width)) => Some(x.div_ceil(width)),
            _ => None,
        };
        Self {
            are_subgroups: linear,
            mine: b.select(linear, b.subgroup_id(), b.index()),
            count: b.div_ceil(b.invocations(), b.select(linear, b.width(), 1)),
            max_count: b.setting.max_invocations,
            slots: row.unwrap_or(DEFAULT_SLOTS),
            publishes: b.select(linear, b.equal(b.add(rank, 1), members), true),
            rank,
            members,
        }
    }
}

pub fn fold(b: &Body, runs: &Runs, fold: Fold, value: Value) -> Value {
    let (operator, ty) = (fold.operator, value.ty);
    let identity = b.identity(operator, ty);
    let affordable = (b.budget / 2 / ty.words()).max(1);
    let capacity = runs.slots.min(runs.max_count.unwrap_or(u32::MAX)).min(affordable);
    let inbox = b.slots(Region::Inbox, capacity);
    let outbox = b.slots(Region::Outbox, if fold.is_scan() { capacity } else { 1 });

    let exclusive = fold.operation == Operation::ExclusiveScan;
    let alone = if exclusive { identity } else { value };
    let local = b.select(runs.are_subgroups, subgroup::fold(b, fold, value), alone);
    let part = if exclusive { b.combine(operator, local, value) } else { local };

    let items = (runs.mine, runs.count, runs.max_count);
    let [_, share] = in_passes(b, items, capacity, [identity; 2], |pass, [carry, share]| {
        b.when(b.both(runs.publishes, pass.takes_mine), || inbox.write(pass.slot, part));
        b.barrier(Scope::Workgroup);
        let [carry] = b.update(b.equal(b.subgroup_id(), 0), [carry], || {
            let read = |slot| inbox.read(ty, slot);
            [combine(b, runs, fold, pass, carry, read, |slot, value| outbox.write(slot, value))]
        });
        b.barrier(Scope::Workgroup);
        let [share] = match fold.is_scan() {
            true => b.update(pass.takes_mine, [share], || [outbox.read(ty, pass.slot)]),
            false => [outbox.read(ty, 0)],
        };
        [carry, share]
    });
    if fold.is_scan() { b.combine(operator, share, local) } else { share }
}

/// The first subgroup's turn. Each lane folds a stretch of the slots, and one subgroup operation
/// joins the stretches. Takes and gives the fold of the passes so far.
fn combine(
    b: &Body,
    runs: &Runs,
    fold: Fold,
    pass: Pass,
    carry: Value,
    read: impl Fn(Value) -> Value,
    write: impl Fn(Value, Value),
) -> Value {
    let operator = fold.operator;
    let carried = |value| if pass.is_only { value } else { b.combine(operator, carry, value) };
    let stretch = b.div_ceil(pass.len, runs.members);
    let is_even = pass.len.known().zip(runs.members.known()).is_some_and(|(n, m)| n % m == 0);
    let walk = |start: Value, visit: &dyn Fn(Value, Value)| {
        let [end] = b.fold_range(stretch, 1, [start], |step, [sum]| {
            let slot = b.add(b.mul(runs.rank, stretch), step);
            let exists = if is_even { true.into() } else { b.less(slot, pass.len) };
            b.update(exists, [sum], || {
                visit(slot, sum);
                [b.combine(operator, sum, read(slot))]
            })
        });
        end
    };

    let mine = walk(b.identity(operator, carry.ty), &|_, _| ());
    if fold.is_scan() {
        walk(carried(subgroup::fold(b, operator.by(Operation::ExclusiveScan), mine)), &write);
        if pass.is_only {
            return carry;
        }
    }
    let total = carried(subgroup::fold(b, operator.reduce(), mine));
    if !fold.is_scan() {
        b.when(b.equal(runs.rank, 0), || write(0.into(), total));
    }
    total
}
