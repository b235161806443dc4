//! `partials`: a reduction or a scan with two barriers, in which one subgroup does the combining.
//!
//! 1. Each subgroup folds its own values, and writes its total, called a *partial*, to its slot.
//! 2. After a barrier, the first subgroup folds the partials (see `raking.rs`). For a scan it writes
//!    each slot's *prefix*, which is the fold of the partials before it.
//! 3. After a second barrier, each invocation reads the total, or combines its subgroup's prefix
//!    with its own result from step 1.
//!
//! For an inclusive sum of ones over 24 invocations at width 8, the partials are `8 8 8` and the
//! prefixes are `0 8 16`. Invocation 18 is lane 2 of subgroup 2, and gets 16 + 3 = 19.
//!
//! - **Preconditions:** the number of subgroups is known, and for a scan or an operator that does
//!   not commute, so is their order. Either promises give these, or the prologue's test of the
//!   layout does. If that test fails, each invocation acts as a subgroup of its own, which is
//!   slower and still right.
//! - **Barriers:** two in each pass.
//! - **Scratch:** a slot for each subgroup, as many again for a scan, and one for a total. With
//!   fewer slots, the partials take several passes.

use super::{
    linearity::ends_segment,
    passes::Passes,
    raking::{List, Raker, Raking},
};
use crate::{
    build::{Body, LaneCount, PrologueValue, Region, Slots, Value},
    catalogue::Operation,
    monoid::Folder,
    plan::{Fold, FoldPlan, Planner, Resources, Task},
    subgroup::native::Native,
    target::{Shape, Workaround},
};
use rspirv::spirv::BuiltIn;
use std::rc::Rc;

/// The slots where the number of subgroups is unknown. They take 1,024 invocations at width 16 in
/// one pass.
const DEFAULT_SLOTS: u32 = 64;

/// How the strategy knows the subgroups.
#[derive(Debug)]
enum Knowledge {
    /// From promises. The `LaneCount` finds a subgroup's last lane.
    Promised(LaneCount),
    /// From the prologue's test.
    Tested,
}

/// The choices that differ between the promised plan and the tested one.
struct Design {
    knowledge: Knowledge,
    within: FoldPlan,
    raking: Raking,
    max_partials: Option<u32>,
    wanted_slots: u32,
}

#[derive(Debug)]
pub struct Partials {
    task: Task,
    knowledge: Knowledge,
    within: FoldPlan,
    raking: Raking,
    passes: Passes,
    partials: Slots,
    /// For a scan, each slot's prefix. The last slot holds the total, if one is needed.
    prefixes: Slots,
}

/// What one invocation does.
struct Role {
    /// Whether the partials are those of subgroups. Otherwise they are single invocations' values.
    is_by_subgroup: Value,
    /// The number of the partial that the invocation contributes to.
    partial: Value,
    partial_count: Value,
    writes_partial: Value,
    rakes: Value,
}

/// The most slots that the budget allows. Half of it goes to the partials and half to the prefixes.
fn affordable_slots(planner: &Planner, task: &Task) -> u32 {
    planner.fold_budget() / 2 / task.monoid.words()
}

impl Partials {
    /// Plans for subgroups that promises describe, or that a Kernel's built-ins count.
    pub fn promised(planner: &Planner, task: &Task) -> Option<FoldPlan> {
        let config = planner.config;
        let is_packed = config.linear_width().is_some() || config.full_width().is_some();
        let knows_count = is_packed || config.features.counted_lanes;
        let needs_order = task.is_scan() || !task.monoid.commutes();
        if !config.knows_subgroup() || !knows_count || (needs_order && !config.layout.is_linear()) {
            return None;
        }
        let may_rake_by_subgroup = !config.needs(Workaround::UniformShuffles);
        let design = Design {
            knowledge: Knowledge::Promised(LaneCount::new(config)?),
            within: planner.lane_fold(&task.step(task.operation))?,
            raking: Raking::new(task, |step| {
                planner.lane_fold(step).filter(|_| may_rake_by_subgroup)
            }),
            max_partials: config.max_subgroups(),
            wanted_slots: config.max_subgroups().filter(|_| is_packed).unwrap_or(DEFAULT_SLOTS),
        };
        Self::plan(planner, task, design)
    }

    /// Plans for a layout that the prologue tests.
    pub fn tested(planner: &Planner, task: &Task) -> Option<FoldPlan> {
        let config = planner.config;
        if !config.can_test_layout() {
            return None;
        }
        let wanted_slots = match (config.shape, config.layout.width()) {
            // The number of passes would depend on the test, which WGSL cannot prove to be uniform.
            // So there must be a slot for every invocation.
            _ if config.features.demands_uniformity => {
                config.max_invocations.filter(|size| *size <= affordable_slots(planner, task))?
            }
            // Every known driver lays out a single row in order, so the test is very unlikely to
            // fail, and the slots are sized for the case in which it passes.
            (Shape::Fixed([size, 1, 1]), Some(width)) => size.div_ceil(width),
            _ => DEFAULT_SLOTS,
        };
        // Only a subgroup's last lane writes the partial, so an inclusive scan can do a reduction's job.
        let scan = if task.is_scan() { task.operation } else { Operation::InclusiveScan };
        let within = Native::plan(config, &task.step(task.operation))
            .or_else(|| planner.lane_fold(&task.step(scan)))?;
        let design = Design {
            knowledge: Knowledge::Tested,
            within,
            // If the test fails, the raking subgroup may have any lanes, which only `native` allows.
            raking: Raking::new(task, |step| Native::plan(config, step)),
            max_partials: config.max_invocations,
            wanted_slots,
        };
        Self::plan(planner, task, design)
    }

    fn plan(planner: &Planner, task: &Task, design: Design) -> Option<FoldPlan> {
        let slots = design.wanted_slots.min(affordable_slots(planner, task));
        let passes = Passes::new(planner.config, design.max_partials, slots);
        let may_loop = !planner.config.needs(Workaround::OneRakingPass);
        if !passes.is_single && !may_loop {
            return None;
        }
        let prefix_slots = if task.is_scan() { passes.capacity } else { 0 };
        let total_slots = u32::from(task.needs_total());
        Some(Rc::new(Self {
            task: task.clone(),
            knowledge: design.knowledge,
            within: design.within,
            raking: design.raking,
            partials: planner.slots(Region::Partials, passes.capacity, &task.monoid),
            prefixes: planner.slots(Region::Prefixes, prefix_slots + total_slots, &task.monoid),
            passes,
        }))
    }

    fn role(&self, b: &Body) -> Role {
        let invocations = b.invocations();
        let width = b.width();
        let fewest_subgroups = b.div_ceil(invocations, width);
        match &self.knowledge {
            Knowledge::Promised(lane_count) => self.promised_role(b, lane_count, fewest_subgroups),
            Knowledge::Tested => self.tested_role(b, invocations, width, fewest_subgroups),
        }
    }

    fn promised_role(&self, b: &Body, lane_count: &LaneCount, fewest_subgroups: Value) -> Role {
        let subgroup = b.subgroup_id();
        let lane = b.lane();
        // After a scan only the last lane has the total. After a reduction every lane has it.
        let writer = if self.task.is_scan() { b.sub(lane_count.count(b), 1) } else { 0.into() };
        let is_packed = b.config.layout.is_linear() || b.config.full_width().is_some();
        // Some drivers round `NumSubgroups` down, and so leave out a short last subgroup.
        let partial_count = if is_packed {
            fewest_subgroups
        } else {
            b.max(b.builtin(BuiltIn::NumSubgroups), fewest_subgroups)
        };
        let writes_partial = b.equal(lane, writer);
        let rakes = if self.raking.is_one_invocation() {
            b.equal(b.add(subgroup, lane), 0)
        } else {
            b.equal(subgroup, 0)
        };
        Role {
            is_by_subgroup: true.into(),
            partial: subgroup,
            partial_count,
            writes_partial,
            rakes,
        }
    }

    fn tested_role(&self, b: &Body, invocations: Value, width: Value, subgroups: Value) -> Role {
        let index = b.index();
        let is_linear = b.prologue_value(PrologueValue::IsLinear);
        let is_first = b.equal(index, 0);
        // The raking subgroup is the one that has invocation 0.
        let rakes = if self.raking.is_one_invocation() {
            is_first
        } else {
            b.branch(is_linear, || vec![b.less(index, width)], || vec![b.any(is_first)])[0]
        };
        Role {
            is_by_subgroup: is_linear,
            partial: b.select(is_linear, b.div(index, width), index),
            partial_count: b.select(is_linear, subgroups, invocations),
            writes_partial: b.select(is_linear, ends_segment(b, width), true),
            rakes,
        }
    }

    fn raker(&self, b: &Body) -> Raker {
        match self.knowledge {
            _ if self.raking.is_one_invocation() => Raker::alone(),
            Knowledge::Promised(_) => {
                Raker { rank: b.lane(), count: b.min(b.width(), b.invocations()) }
            }
            Knowledge::Tested => Raker::among_running_lanes(b),
        }
    }

    /// Step 2, for one pass of `len` partials. `carry` is the fold of the earlier passes, and the
    /// result includes this pass too.
    fn rake(&self, b: &Body, folder: &Folder, len: Value, carry: &[Value]) -> Vec<Value> {
        let raker = self.raker(b);
        let list = List {
            len,
            read: &|slot| b.read_transient(&self.partials, slot),
            carry: (!self.passes.is_single).then_some(carry),
        };
        let write_prefix = |slot, prefix: &[Value]| b.write(&self.prefixes, slot, prefix);
        let total = if self.task.is_scan() {
            self.raking.fold(b, folder, raker, &list, Some(&write_prefix))
        } else {
            self.raking.fold(b, folder, raker, &list, None)
        };
        if self.task.needs_total() {
            b.when(b.equal(raker.rank, 0), || {
                b.write(&self.prefixes, self.prefixes.last(), &total)
            });
        }
        total
    }
}

impl Fold for Partials {
    fn resources(&self) -> Resources {
        let resources = Resources::new("partials")
            .with_part("within", self.within.resources())
            .with_part("across", self.raking.resources())
            .with_step(self.passes.resources())
            .with_slots(&self.partials)
            .with_slots(&self.prefixes);
        match &self.knowledge {
            Knowledge::Promised(lane_count) => resources.with_lane_count(Some(lane_count)),
            Knowledge::Tested => resources.with_prologue_value(PrologueValue::IsLinear),
        }
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let task = &self.task;
        let role = self.role(b);
        let result_if_alone = if task.is_exclusive() { &folder.identity } else { value };
        let local = b
            .update_if(role.is_by_subgroup, result_if_alone, || self.within.emit(b, folder, value));
        let partial = task.inclusive_result(b, folder, &local, value);

        // The state is two elements: the rakers' carry, and the invocation's prefix.
        let start = folder.identity.repeat(2);
        let end = self.passes.run(b, role.partial_count, &start, |tile, state| {
            let (carry, prefix) = state.split_at(value.len());
            let location = tile.locate(b, role.partial);
            let writes = b.both(role.writes_partial, location.is_inside);
            b.when(writes, || b.write(&self.partials, location.slot, &partial));
            b.barrier();
            let carry = b.update_if(role.rakes, carry, || self.rake(b, folder, tile.len, carry));
            b.barrier();
            let prefix = if task.is_scan() {
                b.select_each(location.is_inside, &b.read(&self.prefixes, location.slot), prefix)
            } else {
                prefix.to_vec()
            };
            [carry, prefix].concat()
        });
        let prefix = &end[value.len()..];
        task.results(
            || folder.combine(b, prefix, &local),
            || b.read(&self.prefixes, self.prefixes.last()),
        )
    }
}
