//! `partials`: each segment publishes its fold, a raking subgroup combines them, and each segment
//! reads its share.
//!
//! The segments are the subgroups, if the promises or the prologue's test give their number and
//! order. If the test fails they are single invocations, which is slower and still right.
//!
//! Two barriers, and a slot per segment among the partials and, for scans, among the prefixes. More
//! segments than slots take more passes.

use super::{
    linearity::ends_segment,
    passes::Passes,
    raking::{List, Raking, RakingLane},
};
use crate::{
    build::{Body, LaneCount, PrologueValue, Region, Slots, Value},
    catalogue::Operation,
    monoid::Folder,
    plan::{Fold, FoldPlan, Planner, Resources, Task},
    subgroup::native::Native,
    target::{Shape, Tuning, Workaround},
};
use rspirv::spirv::BuiltIn;
use std::rc::Rc;

/// Slots where the number of segments is open. They take 1,024 invocations of width 16 in one pass.
const DEFAULT_SLOTS: u32 = 64;

#[derive(Debug)]
enum Segments {
    /// With the way to find a subgroup's last lane.
    Promised(LaneCount),
    Tested,
}

#[derive(Debug)]
pub struct Partials {
    task: Task,
    segments: Segments,
    within: FoldPlan,
    raking: Raking,
    passes: Passes,
    partials: Slots,
    /// For a scan, what comes before each slot of the partials. Its last slot holds any total.
    prefixes: Slots,
}

/// How the workgroup divides, as one invocation sees it.
struct Division {
    by_subgroup: Value,
    mine: Value,
    count: Value,
    /// This invocation is its segment's last.
    publishes: Value,
    is_raking: Value,
}

impl Partials {
    pub fn plan(planner: &Planner, task: &Task) -> Option<FoldPlan> {
        Self::promised(planner, task).or_else(|| Self::tested(planner, task))
    }

    fn promised(planner: &Planner, task: &Task) -> Option<FoldPlan> {
        let config = planner.config;
        let is_packed = config.linear_width().or(config.full_width()).is_some();
        let is_in_order = config.layout.is_linear() || !task.is_scan() && task.monoid.commutes();
        if !config.knows_subgroup() || !is_in_order || !(is_packed || config.features.counted_lanes)
        {
            return None;
        }
        let may_join = !config.needs(Workaround::UniformShuffles);
        let raking = Raking::new(task, |step| planner.lanes(step).filter(|_| may_join));
        let slots = config.max_subgroups().filter(|_| is_packed).unwrap_or(DEFAULT_SLOTS);
        let segments = Segments::Promised(LaneCount::new(config)?);
        let within = planner.lanes(&task.step(task.operation))?;
        Self::sized(planner, task, (segments, within, raking), (config.max_subgroups(), slots))
    }

    fn tested(planner: &Planner, task: &Task) -> Option<FoldPlan> {
        let config = planner.config;
        // On a CPU the test costs more than the subgroups save.
        if !config.can_test_layout() || config.tuning == Tuning::Cpu {
            return None;
        }
        let slots = match (config.shape, config.layout.width()) {
            // The number of passes depends on the test, which WGSL cannot know to be uniform.
            _ if config.features.demands_uniformity => {
                let room = planner.fold_budget() / 2 / task.monoid.words();
                config.max_invocations.filter(|size| *size <= room)?
            }
            // Every known driver lays a single row out in order, so the slow path may be very slow.
            (Shape::Fixed([x, 1, 1]), Some(width)) => x.div_ceil(width),
            _ => DEFAULT_SLOTS,
        };
        let within = Native::plan(config, &task.step(task.operation)).or_else(|| {
            let scan = if task.is_scan() { task.operation } else { Operation::InclusiveScan };
            planner.lanes(&task.step(scan))
        })?;
        let raking = Raking::new(task, |step| Native::plan(config, step));
        Self::sized(
            planner,
            task,
            (Segments::Tested, within, raking),
            (config.max_invocations, slots),
        )
    }

    fn sized(
        planner: &Planner,
        task: &Task,
        (segments, within, raking): (Segments, FoldPlan, Raking),
        (most, slots): (Option<u32>, u32),
    ) -> Option<FoldPlan> {
        let affordable = planner.fold_budget() / 2 / task.monoid.words();
        let passes = Passes::new(planner.config, most, slots.min(affordable));
        let results =
            if task.is_scan() { passes.capacity } else { 0 } + u32::from(task.needs_total());
        let partials = planner.slots(Region::Partials, passes.capacity, &task.monoid);
        let prefixes = planner.slots(Region::Prefixes, results, &task.monoid);
        let task = task.clone();
        let suits = task.is_whole()
            && (passes.is_single || !planner.config.needs(Workaround::OneRakingPass));
        suits.then(|| {
            Rc::new(Self { task, segments, within, raking, passes, partials, prefixes }) as _
        })
    }

    fn divide(&self, b: &Body) -> Division {
        let (invocations, width) = (b.invocations(), b.width());
        let fewest = b.div_ceil(invocations, width);
        let Segments::Promised(lanes) = &self.segments else {
            let (index, by_subgroup) = (b.index(), b.prologue(PrologueValue::Linear));
            let is_first = b.equal(index, 0);
            let is_raking = match self.raking.is_alone() {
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
                publishes: b.select(by_subgroup, ends_segment(b, width), true),
                is_raking,
            };
        };
        let (id, lane) = (b.subgroup_id(), b.lane());
        let is_packed = b.config.layout.is_linear() || b.config.full_width().is_some();
        let speaker = if self.task.is_scan() { b.sub(lanes.count(b), 1) } else { 0.into() };
        Division {
            by_subgroup: true.into(),
            mine: id,
            // A count that is rounded down leaves too few subgroups to hold everyone.
            count: if is_packed { fewest } else { b.max(b.builtin(BuiltIn::NumSubgroups), fewest) },
            publishes: b.equal(lane, speaker),
            is_raking: b.equal(if self.raking.is_alone() { b.add(id, lane) } else { id }, 0),
        }
    }

    fn raker(&self, b: &Body) -> RakingLane {
        match self.segments {
            _ if self.raking.is_alone() => RakingLane::alone(),
            Segments::Promised(_) => {
                RakingLane { rank: b.lane(), members: b.min(b.width(), b.invocations()) }
            }
            Segments::Tested => RakingLane::counted(b),
        }
    }
}

impl Fold for Partials {
    fn resources(&self) -> Resources {
        let resources = match &self.segments {
            Segments::Promised(lanes) => Resources::new("partials").counting(Some(lanes)),
            Segments::Tested => Resources::new("partials").prologue(PrologueValue::Linear),
        };
        let resources = resources
            .part("within", self.within.resources())
            .part("across", self.raking.resources());
        resources
            .with(self.passes.resources())
            .slots(&self.partials)
            .slots(&self.prefixes)
            .barriers(2)
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let (task, segments) = (&self.task, self.divide(b));
        let alone = if task.is_exclusive() { &folder.identity } else { value };
        let local = b.update(segments.by_subgroup, alone, || self.within.emit(b, folder, value));
        let part = task.fold_through(b, folder, &local, value);

        let start = [&folder.identity[..], &folder.identity].concat();
        let end = self.passes.run(b, segments.count, &start, |tile, state| {
            let ((carry, share), (is_mine, slot)) =
                (state.split_at(value.len()), tile.place(b, segments.mine));
            b.when(b.both(segments.publishes, is_mine), || b.write(&self.partials, slot, &part));
            b.barrier();
            let carry = b.update(segments.is_raking, carry, || {
                let (raker, earlier) = (self.raker(b), (!self.passes.is_single).then_some(carry));
                let list = List {
                    len: tile.len,
                    read: &|slot| b.read_for_now(&self.partials, slot),
                    carry: earlier,
                };
                let write = |slot, before: &[Value]| b.write(&self.prefixes, slot, before);
                let total = self.raking.fold(
                    b,
                    folder,
                    raker,
                    &list,
                    task.is_scan().then_some(&write as _),
                );
                if task.needs_total() {
                    b.when(b.equal(raker.rank, 0), || {
                        b.write(&self.prefixes, self.prefixes.len - 1, &total)
                    });
                }
                total
            });
            b.barrier();
            match task.is_scan() {
                true => [carry, b.choose(is_mine, &b.read(&self.prefixes, slot), share)].concat(),
                false => [&carry, share].concat(),
            }
        });
        task.results(
            || folder.combine(b, &end[value.len()..], &local),
            || b.read(&self.prefixes, self.prefixes.len - 1),
        )
    }
}
