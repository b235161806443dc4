//! `shared-memory`: a reduction or a scan that is legal everywhere, and that combines the values in
//! the same order on every device.
//!
//! 1. Each invocation writes its value to its own slot, and there is a barrier.
//! 2. One invocation for each *segment* of 16 slots folds that segment from left to right. For a
//!    scan, it leaves in each slot the fold of the slots before it. There is a second barrier.
//! 3. The segments' totals are folded from left to right. A scan's result is the fold of the
//!    earlier segments' totals, then the invocation's slot, and then its value.
//!
//! For an inclusive sum of ones over 40 invocations, the totals are `16 16 8`. Invocation 35 finds 3
//! in its slot, and gets (16 + 16) + (3 + 1) = 36.
//!
//! - **Preconditions:** none. It uses no subgroup operation.
//! - **Barriers:** three in each pass, or two with `Totals::Apart`.
//! - **Scratch:** a slot for each invocation, and for some `Totals` one for each segment. With fewer
//!   slots, the workgroup takes several passes.

use super::passes::{DEFAULT_INVOCATIONS, Passes, Tile};
use crate::{
    build::{Body, Region, Slots, Unrolling, Value},
    catalogue::{Operation, Operator},
    monoid::{Factor, Folder},
    plan::{Fold, FoldPlan, Planner, Resources, Task},
    target::Workaround,
};
use std::rc::Rc;

/// The slots in a segment. `--deterministic` documents this number, so it can never change.
pub const SEGMENT: u32 = 16;
/// With no more segments than this, `Totals::Serial` saves nothing.
const FEW_SEGMENTS: u32 = 2;

#[derive(Debug)]
pub struct SharedMemory {
    task: Task,
    passes: Passes,
    slots: Slots,
    totals: Totals,
    /// This applies to the loops that only a few invocations run.
    unrolling: Unrolling,
}

/// Where the segments' totals go, and who folds them. The order of combination is always the same.
#[derive(Debug)]
enum Totals {
    /// Each goes in its segment's first slot, and every invocation folds them. A third barrier then
    /// frees the slots.
    InPlace,
    /// They go in slots of their own, and every invocation folds them. After the second barrier an
    /// invocation reads no value's slot but its own, so no third barrier is needed.
    Apart(Slots),
    /// Each goes in its segment's first slot, and invocation 0 folds them before a third barrier.
    /// It leaves each segment's prefix in these slots, and the grand total in the last. The other
    /// invocations then need no loop. Inside a loop over passes this crashes an OpenCL compiler,
    /// so it is only for a single pass.
    Serial(Slots),
}

/// The results of step 3.
struct FoldedTotals {
    /// The fold of the earlier passes and of every segment of this one.
    all: Vec<Value>,
    /// For a scan, the same without the invocation's segment and those after it.
    earlier: Vec<Value>,
}

fn plan_totals(planner: &Planner, task: &Task, passes: &Passes) -> Totals {
    let config = planner.config;
    let segments = passes.capacity.div_ceil(SEGMENT);
    let prefers_serial =
        config.policy().folds_totals_serially || config.needs(Workaround::SerialLoops);
    if passes.is_single && config.layout.is_linear() {
        Totals::Apart(planner.slots(Region::Prefixes, segments, &task.monoid))
    } else if passes.is_single && prefers_serial && segments > FEW_SEGMENTS {
        let prefixes = if task.is_scan() { segments } else { 0 };
        Totals::Serial(planner.slots(Region::Prefixes, prefixes + 1, &task.monoid))
    } else {
        Totals::InPlace
    }
}

/// The element that every fold here starts from. It is the identity, but with -0 for a sum of floats.
/// Adding -0 never changes a float, so the result is the same whether or not a driver drops the addition.
fn exact_identity(folder: &Folder) -> Vec<Value> {
    let mut identity = folder.identity.clone();
    for (factor, span) in folder.monoid.spans() {
        if let Factor::BuiltIn(Operator::FAdd, scalar) = *factor {
            identity[span.start] = Value::constant(scalar, scalar.sign_bit());
        }
    }
    identity
}

impl SharedMemory {
    pub fn plan(planner: &Planner, task: &Task) -> FoldPlan {
        let config = planner.config;
        // This is a power of two and at least a segment, so that a pass never splits a segment.
        let slot_cost = task.monoid.words().next_power_of_two().max(2);
        let affordable = (planner.fold_budget() / slot_cost).max(SEGMENT);
        let wanted = config.max_invocations.unwrap_or(DEFAULT_INVOCATIONS);
        let passes = Passes::new(config, config.max_invocations, wanted.min(affordable));
        let totals = plan_totals(planner, task, &passes);
        let region = match totals {
            Totals::Apart(_) => Region::PerInvocation,
            Totals::InPlace | Totals::Serial(_) => Region::Partials,
        };
        let unrolling = if config.needs(Workaround::SerialLoops) {
            Unrolling::Forbidden
        } else {
            Unrolling::Allowed
        };
        let slots = planner.slots(region, passes.capacity, &task.monoid);
        Rc::new(Self { task: task.clone(), passes, slots, totals, unrolling })
    }

    /// The slots that hold the segments' totals, and the number of one segment's slot among them.
    fn total_slot(&self, b: &Body, segment: Value) -> (&Slots, Value) {
        match &self.totals {
            Totals::Apart(totals) => (totals, segment),
            Totals::InPlace | Totals::Serial(_) => (&self.slots, b.mul(segment, SEGMENT)),
        }
    }

    /// Step 2, in which invocation `i` folds segment `i`.
    fn fold_segment(&self, b: &Body, folder: &Folder, identity: &[Value], tile: Tile) {
        let segment = b.index();
        let first_slot = b.mul(segment, SEGMENT);
        let is_full = tile.len.known().is_some_and(|len| len.is_multiple_of(SEGMENT));
        let steps = SEGMENT.min(self.slots.len);
        let total = b.fold_range_with(self.unrolling, steps, 1, identity, |step, sum| {
            let slot = b.add(first_slot, step);
            let exists = if is_full { true.into() } else { b.less(slot, tile.len) };
            b.update_if(exists, sum, || {
                let next_sum = folder.combine(b, sum, &b.read_transient(&self.slots, slot));
                if self.task.is_scan() {
                    b.write(&self.slots, slot, sum);
                }
                next_sum
            })
        });
        let (totals, slot) = self.total_slot(b, segment);
        b.write(totals, slot, &total);
    }

    /// Step 3 and any third barrier, for an invocation of the segment numbered `segment`. `carry` is
    /// the fold of the earlier passes.
    fn fold_totals(
        &self,
        b: &Body,
        folder: &Folder,
        carry: &[Value],
        segments: Value,
        segment: Value,
    ) -> FoldedTotals {
        if let Totals::Serial(prefixes) = &self.totals {
            b.in_first_invocation(|| self.write_prefixes(b, folder, carry, segments, prefixes));
            b.barrier();
            let all = b.read(prefixes, prefixes.last());
            let earlier = if self.task.is_scan() { b.read(prefixes, segment) } else { Vec::new() };
            return FoldedTotals { all, earlier };
        }
        // The state is the running sum, and a copy of it from when the loop reached `segment`.
        let mut all = b.fold_range(segments, 1, &carry.repeat(2), |current, state| {
            let (sum, earlier) = state.split_at(carry.len());
            let (totals, slot) = self.total_slot(b, current);
            let next_sum = folder.combine(b, sum, &b.read(totals, slot));
            let is_reached = b.both(self.task.is_scan().into(), b.equal(current, segment));
            [next_sum, b.select_each(is_reached, sum, earlier)].concat()
        });
        if matches!(self.totals, Totals::InPlace) {
            b.barrier();
        }
        let earlier = all.split_off(carry.len());
        FoldedTotals { all, earlier }
    }

    /// What invocation 0 does for `Totals::Serial`.
    fn write_prefixes(
        &self,
        b: &Body,
        folder: &Folder,
        carry: &[Value],
        segments: Value,
        prefixes: &Slots,
    ) {
        let all = b.fold_range_with(self.unrolling, segments, 1, carry, |segment, sum| {
            if self.task.is_scan() {
                b.write(prefixes, segment, sum);
            }
            let (totals, slot) = self.total_slot(b, segment);
            folder.combine(b, sum, &b.read_transient(totals, slot))
        });
        b.write(prefixes, prefixes.last(), &all);
    }

    /// A scan's result within the invocation's own segment.
    fn scan_in_segment(
        &self,
        b: &Body,
        folder: &Folder,
        identity: &[Value],
        slot: Value,
        value: &[Value],
    ) -> Vec<Value> {
        // A segment's first slot may hold the total by now, and nothing comes before it anyway.
        let starts_segment = b.divides(SEGMENT, slot);
        let exclusive = b.select_each(starts_segment, identity, &b.read(&self.slots, slot));
        if self.task.operation == Operation::InclusiveScan {
            return folder.combine(b, &exclusive, value);
        }
        exclusive
    }
}

impl Fold for SharedMemory {
    fn resources(&self) -> Resources {
        let resources = Resources::new("shared-memory")
            .with_step(self.passes.resources())
            .with_slots(&self.slots);
        match &self.totals {
            Totals::InPlace => resources,
            Totals::Apart(totals) => resources.with_slots(totals),
            Totals::Serial(prefixes) => resources.with_slots(prefixes),
        }
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let task = &self.task;
        let index = b.index();
        let identity = exact_identity(folder);
        // The state is two elements: the fold of the passes so far, and the invocation's scan result.
        let end = self.passes.run(b, b.invocations(), &identity.repeat(2), |tile, state| {
            let (carry, scanned) = state.split_at(value.len());
            let location = tile.locate(b, index);
            let segments = b.div_ceil(tile.len, SEGMENT);
            b.when(location.is_inside, || b.write(&self.slots, location.slot, value));
            b.barrier();
            b.when(b.less(index, segments), || self.fold_segment(b, folder, &identity, tile));
            b.barrier();

            let local = task
                .is_scan()
                .then(|| self.scan_in_segment(b, folder, &identity, location.slot, value));
            let totals =
                self.fold_totals(b, folder, carry, segments, b.div(location.slot, SEGMENT));
            let scanned = match local {
                Some(local) => {
                    let result = folder.combine(b, &totals.earlier, &local);
                    b.select_each(location.is_inside, &result, scanned)
                }
                None => scanned.to_vec(),
            };
            [totals.all, scanned].concat()
        });
        let (total, scanned) = end.split_at(value.len());
        // The first result of an exclusive sum must be +0, and not the -0 that the fold started from.
        let has_negative_zero = task.is_exclusive() && identity != folder.identity;
        let keeps_result = if has_negative_zero { b.differs(index, 0) } else { true.into() };
        task.results(|| folder.or_identity(b, keeps_result, scanned), || total.to_vec())
    }
}
