//! `partials` and `tested`: each run of invocations publishes its fold, a team combines them, and
//! each run reads its share.
//!
//! Under `partials` the runs are the subgroups, whose number and order the target promises.
//! Under `tested`, set-up has tested the layout: the runs are the subgroups if it is linear, and
//! single invocations if not, which is slower and still right.
//!
//! Two barriers, and a slot per run in the inbox and, for scans, in the outbox. More runs than
//! slots take more passes.

use super::{
    passes::Passes,
    regularity::ends_run,
    team::{List, Seat, Team},
};
use crate::{
    build::{Body, Census, Fact, Region, Slots, Value},
    catalogue::Operation,
    monoid::Folder,
    plan::{Fold, FoldPlan, Planner, Sheet, Task},
    setting::Shape,
    subgroup::native::Native,
};
use rspirv::spirv::BuiltIn;
use std::rc::Rc;

/// Slots where the number of runs is open. They take 1,024 invocations of width 16 in one pass.
const DEFAULT_SLOTS: u32 = 64;

#[derive(Debug)]
enum Runs {
    /// With the way to find a subgroup's last lane.
    Promised(Census),
    Tested,
}

#[derive(Debug)]
pub struct Partials {
    task: Task,
    runs: Runs,
    within: FoldPlan,
    team: Team,
    passes: Passes,
    inbox: Slots,
    /// For a scan, what comes before each slot of the inbox. Its last slot holds any total.
    outbox: Slots,
}

/// How the workgroup divides, as one invocation sees it.
struct Division {
    by_subgroup: Value,
    mine: Value,
    count: Value,
    /// This invocation is its run's last.
    publishes: Value,
    in_team: Value,
}

impl Partials {
    pub fn promised(planner: &Planner, task: &Task) -> Option<FoldPlan> {
        let setting = planner.setting;
        let is_packed = setting.linear_width().or(setting.full_width()).is_some();
        let is_in_order = setting.layout.is_linear() || !task.is_scan() && task.monoid.commutes();
        if !setting.knows_subgroup()
            || !is_in_order
            || !(is_packed || setting.features.counted_lanes)
        {
            return None;
        }
        let may_join = !setting.quirks.shuffles_need_every_subgroup;
        let team = Team::new(task, |step| planner.lanes(step).filter(|_| may_join));
        let slots = setting.max_subgroups().filter(|_| is_packed).unwrap_or(DEFAULT_SLOTS);
        let runs = Runs::Promised(Census::new(setting)?);
        let within = planner.lanes(&task.step(task.operation))?;
        Self::sized(planner, task, (runs, within, team), (setting.max_subgroups(), slots))
    }

    pub fn tested(planner: &Planner, task: &Task) -> Option<FoldPlan> {
        let setting = planner.setting;
        if !setting.can_test_layout() {
            return None;
        }
        let slots = match (setting.shape, setting.layout.width()) {
            // The number of passes depends on the test, which WGSL cannot know to be uniform.
            _ if setting.features.demands_uniformity => {
                let room = planner.fold_budget() / 2 / task.monoid.words();
                setting.max_invocations.filter(|size| *size <= room)?
            }
            // Every known driver lays a single row out in order, so the slow path may be very slow.
            (Shape::Fixed([x, 1, 1]), Some(width)) => x.div_ceil(width),
            _ => DEFAULT_SLOTS,
        };
        let within = Native::plan(setting, &task.step(task.operation)).or_else(|| {
            let scan = if task.is_scan() { task.operation } else { Operation::InclusiveScan };
            planner.lanes(&task.step(scan))
        })?;
        let team = Team::new(task, |step| Native::plan(setting, step));
        Self::sized(planner, task, (Runs::Tested, within, team), (setting.max_invocations, slots))
    }

    fn sized(
        planner: &Planner,
        task: &Task,
        (runs, within, team): (Runs, FoldPlan, Team),
        (most, slots): (Option<u32>, u32),
    ) -> Option<FoldPlan> {
        let affordable = planner.fold_budget() / 2 / task.monoid.words();
        let passes = Passes::new(planner.setting, most, slots.min(affordable));
        let results =
            if task.is_scan() { passes.capacity } else { 0 } + u32::from(task.needs_total());
        let inbox = planner.slots(Region::Inbox, passes.capacity, &task.monoid);
        let outbox = planner.slots(Region::Outbox, results, &task.monoid);
        let task = task.clone();
        let suits =
            task.is_whole() && (passes.is_single || !planner.setting.quirks.teams_in_passes_crash);
        suits.then(|| Rc::new(Self { task, runs, within, team, passes, inbox, outbox }) as _)
    }

    fn divide(&self, b: &Body) -> Division {
        let (invocations, width) = (b.invocations(), b.width());
        let fewest = b.div_ceil(invocations, width);
        let Runs::Promised(lanes) = &self.runs else {
            let (index, by_subgroup) = (b.index(), b.fact(Fact::Linear));
            let is_first = b.equal(index, 0);
            let in_team = match self.team.is_alone() {
                true => is_first,
                false => {
                    b.branch(by_subgroup, || vec![b.less(index, width)], || vec![b.any(is_first)])
                        [0]
                }
            };
            return Division {
                by_subgroup,
                mine: b.select(by_subgroup, b.div(index, width), index),
                count: b.select(by_subgroup, fewest, invocations),
                publishes: b.select(by_subgroup, ends_run(b, width), true),
                in_team,
            };
        };
        let (id, lane) = (b.subgroup_id(), b.lane());
        let is_packed = b.setting.layout.is_linear() || b.setting.full_width().is_some();
        let speaker = if self.task.is_scan() { b.sub(lanes.count(b), 1) } else { 0.into() };
        Division {
            by_subgroup: true.into(),
            mine: id,
            // A count that is rounded down leaves too few subgroups to hold everyone.
            count: if is_packed { fewest } else { b.max(b.builtin(BuiltIn::NumSubgroups), fewest) },
            publishes: b.equal(lane, speaker),
            in_team: b.equal(if self.team.is_alone() { b.add(id, lane) } else { id }, 0),
        }
    }

    fn seat(&self, b: &Body) -> Seat {
        match self.runs {
            _ if self.team.is_alone() => Seat::alone(),
            Runs::Promised(_) => {
                Seat { rank: b.lane(), members: b.min(b.width(), b.invocations()) }
            }
            Runs::Tested => Seat::counted(b),
        }
    }
}

impl Fold for Partials {
    fn sheet(&self) -> Sheet {
        let sheet = match &self.runs {
            Runs::Promised(lanes) => Sheet::new("partials").counting(Some(lanes)),
            Runs::Tested => Sheet::new("tested").fact(Fact::Linear),
        };
        let sheet = sheet.part("within", self.within.sheet()).part("across", self.team.sheet());
        sheet.with(self.passes.sheet()).slots(&self.inbox).slots(&self.outbox).barriers(2)
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let (task, runs) = (&self.task, self.divide(b));
        let alone = if task.is_exclusive() { &folder.identity } else { value };
        let local = b.update(runs.by_subgroup, alone, || self.within.emit(b, folder, value));
        let part = task.fold_through(b, folder, &local, value);

        let start = [&folder.identity[..], &folder.identity].concat();
        let end = self.passes.run(b, runs.count, &start, |window, state| {
            let ((carry, share), (is_mine, slot)) =
                (state.split_at(value.len()), window.place(b, runs.mine));
            b.when(b.both(runs.publishes, is_mine), || b.write(&self.inbox, slot, &part));
            b.barrier();
            let carry = b.update(runs.in_team, carry, || {
                let (seat, earlier) = (self.seat(b), (!self.passes.is_single).then_some(carry));
                let list = List {
                    len: window.len,
                    read: &|slot| b.read_for_now(&self.inbox, slot),
                    carry: earlier,
                };
                let write = |slot, before: &[Value]| b.write(&self.outbox, slot, before);
                let total =
                    self.team.fold(b, folder, seat, &list, task.is_scan().then_some(&write as _));
                if task.needs_total() {
                    b.when(b.equal(seat.rank, 0), || {
                        b.write(&self.outbox, self.outbox.len - 1, &total)
                    });
                }
                total
            });
            b.barrier();
            match task.is_scan() {
                true => [carry, b.choose(is_mine, &b.read(&self.outbox, slot), share)].concat(),
                false => [&carry, share].concat(),
            }
        });
        task.results(
            || folder.combine(b, &end[value.len()..], &local),
            || b.read(&self.outbox, self.outbox.len - 1),
        )
    }
}
