//! `partials` and `checked`: each run of invocations publishes its fold, the first subgroup
//! (in a Kernel, its first lane) combines them, and each run reads its share.
//!
//! Under `partials` the runs are the subgroups, whose number and order the target promises.
//! Under `checked`, set-up has tested the layout: the runs are the subgroups if it is linear, and
//! single invocations if not, which is slower and still right.
//!
//! Two barriers, and a slot per run in the inbox and, for scans, in the outbox. More runs than
//! slots take more passes.

use super::{
    combine::{Combine, Team},
    in_passes,
};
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
    in_team: Value,
    /// `None` if the first subgroup must count its own lanes.
    team: Option<Team>,
}

impl Runs {
    pub fn promised(b: &Body, fold: Fold) -> Self {
        let (id, lane, max_count) = (b.subgroup_id(), b.lane(), b.setting.max_subgroups());
        let is_packed = b.target.linear || b.setting.full_width().is_some();
        let (count, members) = match b.target.width.filter(|_| is_packed) {
            Some(width) => (b.div_ceil(b.invocations(), width), b.min(width, b.invocations())),
            None if b.target.is_kernel() => {
                // PoCL rounds the count down, which leaves too few subgroups to hold everyone.
                let reported = b.subgroup_builtin(BuiltIn::NumSubgroups);
                let fewest = b.div_ceil(b.invocations(), b.width());
                (b.select(b.less(reported, fewest), fewest, reported), 1.into())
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
        // PoCL gets a shuffle wrong unless every subgroup reaches it.
        let (in_team, team) = match b.target.is_kernel() {
            true => (b.equal(b.add(id, lane), 0), Team::alone()),
            false => (b.equal(id, 0), Team { rank: lane, members }),
        };
        Self {
            are_subgroups: true.into(),
            mine: id,
            count,
            max_count,
            slots: exact.unwrap_or(DEFAULT_SLOTS),
            publishes: b.equal(lane, speaker),
            in_team,
            team: Some(team),
        }
    }

    pub fn checked(b: &Body) -> Self {
        let linear = b.fact(Fact::Linear);
        let is_last = |at: Value, end: Value| b.equal(b.add(at, 1), end);
        let ends_run = b.either(is_last(b.lane(), b.width()), is_last(b.index(), b.invocations()));
        // Every known driver lays a single row out in order, so the slow path may be very slow.
        let row = match (b.setting.shape, b.target.width) {
            (Shape::Fixed([x, 1, 1]), Some(width)) => Some(x.div_ceil(width)),
            _ => None,
        };
        Self {
            are_subgroups: linear,
            mine: b.select(linear, b.subgroup_id(), b.index()),
            count: b.select(linear, b.div_ceil(b.invocations(), b.width()), b.invocations()),
            max_count: b.setting.max_invocations,
            slots: row.unwrap_or(DEFAULT_SLOTS),
            publishes: b.select(linear, ends_run, true),
            in_team: Team::is_member(b),
            team: None,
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
        let [carry] = b.update(runs.in_team, [carry], || {
            let team = runs.team.unwrap_or_else(|| Team::counted(b));
            let combine =
                Combine { team, operator, ty, len: pass.len, read: &|slot| inbox.read(ty, slot) };
            let earlier = (!pass.is_only).then_some(carry);
            if fold.is_scan() {
                return [combine
                    .scan(b, earlier, &|slot, before| outbox.write(slot, before))
                    .unwrap_or(carry)];
            }
            let total = combine.reduce(b, earlier);
            b.when(b.equal(team.rank, 0), || outbox.write(0, total));
            [total]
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
