//! `shared-memory`: no subgroup operations, and one order of combination on every device.
//!
//! 1. Each invocation writes its value to its own slot.
//! 2. One invocation per segment of 16 slots folds the segment from left to right, and leaves in each
//!    slot the fold of those before it.
//! 3. Each invocation folds the segments' totals from left to right, then its own slot, then its value.
//!
//! A segment's total goes in its first slot, and a third barrier guards the slots' reuse. `Totals` has
//! two other ways to take step 3, in the same order.

use super::passes::{Passes, Tile};
use crate::{
    build::{Body, Region, Slots, Unrolling, Value},
    catalogue::{Operation, Operator},
    monoid::{Factor, Folder},
    plan::{Fold, FoldPlan, Planner, Resources, Task},
    target::{Tuning, Workaround},
};
use std::rc::Rc;

/// `--deterministic` documents this number, so it can never change.
pub const SEGMENT: u32 = 16;
/// Slots where the workgroup's size is open.
const DEFAULT_SLOTS: u32 = 256;
/// Every invocation may as well fold so few totals itself.
const FEW_SEGMENTS: u32 = 2;

#[derive(Debug)]
pub struct SharedMemory {
    task: Task,
    passes: Passes,
    slots: Slots,
    totals: Totals,
    /// For the loops that only a few invocations run.
    unrolling: Unrolling,
}

#[derive(Debug)]
enum Totals {
    InPlace,
    /// They go to the prefixes, so that an invocation reads no slot but its own, and two barriers are
    /// enough.
    Apart(Slots),
    /// One invocation folds them before the third barrier, and leaves in the prefixes what comes
    /// before each segment, and last the whole. The others then have no loop.
    /// In a loop of passes this crashes Intel's compiler.
    Serial(Slots),
}

impl SharedMemory {
    pub fn plan(planner: &Planner, task: &Task) -> FoldPlan {
        let (config, words) = (planner.config, task.monoid.words());
        // Whole segments, unless one pass takes everything.
        let affordable = (planner.fold_budget() / words.next_power_of_two().max(2)).max(SEGMENT);
        let wanted = config.max_invocations.unwrap_or(DEFAULT_SLOTS);
        let passes = Passes::new(config, config.max_invocations, wanted.min(affordable));
        let has_prefixes = passes.is_single && config.layout.is_linear();
        let region = if has_prefixes { Region::Own } else { Region::Partials };
        let (segments, prefixes) = (passes.capacity.div_ceil(SEGMENT), |len| {
            planner.slots(Region::Prefixes, len, &task.monoid)
        });
        Rc::new(Self {
            slots: planner.slots(region, passes.capacity, &task.monoid),
            totals: if has_prefixes {
                Totals::Apart(prefixes(segments))
            } else if segments > FEW_SEGMENTS
                && passes.is_single
                && (config.needs(Workaround::SerialLoops) || config.tuning == Tuning::Cpu)
            {
                Totals::Serial(prefixes(if task.is_scan() { segments + 1 } else { 1 }))
            } else {
                Totals::InPlace
            },
            task: task.clone(),
            passes,
            unrolling: if config.needs(Workaround::SerialLoops) {
                Unrolling::Forbidden
            } else {
                Unrolling::Allowed
            },
        })
    }

    fn totals(&self) -> (&Slots, u32) {
        if let Totals::Apart(prefixes) = &self.totals {
            (prefixes, 1)
        } else {
            (&self.slots, SEGMENT)
        }
    }

    /// Step 2.
    fn fold_segment(&self, b: &Body, folder: &Folder, nothing: &[Value], tile: Tile) {
        let (index, (totals, spacing)) = (b.index(), self.totals());
        let first = b.mul(index, SEGMENT);
        let is_whole = tile.len.known().is_some_and(|len| len.is_multiple_of(SEGMENT));
        let sum = b.fold_range_with(
            self.unrolling,
            (SEGMENT.min(self.slots.len).into(), 1.into()),
            nothing,
            |step, sum| {
                let slot = b.add(first, step);
                b.update(if is_whole { true.into() } else { b.less(slot, tile.len) }, sum, || {
                    let next = folder.combine(b, sum, &b.read_for_now(&self.slots, slot));
                    if self.task.is_scan() {
                        b.write(&self.slots, slot, sum);
                    }
                    next
                })
            },
        );
        b.write(totals, b.mul(index, spacing), &sum);
    }

    /// The rest of step 3, and any last barrier. It gives the fold of the carry and every run, and
    /// for a scan, of the carry and those before `own`.
    fn fold_totals(
        &self,
        b: &Body,
        folder: &Folder,
        carry: &[Value],
        (segments, own): (Value, Value),
    ) -> (Vec<Value>, Vec<Value>) {
        let ((totals, spacing), is_scan) = (self.totals(), self.task.is_scan());
        if let Totals::Serial(prefixes) = &self.totals {
            b.in_first_invocation(|| {
                let whole = b.fold_range_with(
                    self.unrolling,
                    (segments, 1.into()),
                    carry,
                    |segment, sum| {
                        b.when(is_scan.into(), || b.write(prefixes, segment, sum));
                        folder.combine(b, sum, &b.read_for_now(totals, b.mul(segment, spacing)))
                    },
                );
                b.write(prefixes, prefixes.len - 1, &whole);
            });
            b.barrier();
            return (
                b.read(prefixes, prefixes.len - 1),
                if is_scan { b.read(prefixes, own) } else { vec![] },
            );
        }
        let mut state = b.fold_range((segments, 1), &carry.repeat(2), |segment, state| {
            let (sum, before) = state.split_at(carry.len());
            let next = folder.combine(b, sum, &b.read(totals, b.mul(segment, spacing)));
            [next, b.choose(b.both(is_scan.into(), b.equal(segment, own)), sum, before)].concat()
        });
        if matches!(self.totals, Totals::InPlace) {
            b.barrier();
        }
        let before = state.split_off(carry.len());
        (state, before)
    }
}

/// The identity, with -0 for float sums. Adding that changes nothing, so the bits agree whether or
/// not a driver drops the addition.
fn nothing(folder: &Folder) -> Vec<Value> {
    let mut nothing = folder.identity.clone();
    for (factor, parts) in folder.monoid.spans() {
        if let Factor::Row(Operator::FAdd, scalar) = *factor {
            nothing[parts.start] = Value::constant(scalar, scalar.sign_bit());
        }
    }
    nothing
}

impl Fold for SharedMemory {
    fn resources(&self) -> Resources {
        let resources =
            Resources::new("shared-memory").with(self.passes.resources()).slots(&self.slots);
        match &self.totals {
            Totals::InPlace => resources.barriers(3),
            Totals::Apart(prefixes) => resources.slots(prefixes).barriers(2),
            Totals::Serial(prefixes) => resources.slots(prefixes).barriers(3),
        }
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let (task, index, nothing) = (&self.task, b.index(), nothing(folder));
        let parts = value.len();
        let end = self.passes.run(b, b.invocations(), &nothing.repeat(2), |tile, state| {
            let (is_mine, slot) = tile.place(b, index);
            let segments = b.div_ceil(tile.len, SEGMENT);
            b.when(is_mine, || b.write(&self.slots, slot, value));
            b.barrier();
            b.when(b.less(index, segments), || self.fold_segment(b, folder, &nothing, tile));
            b.barrier();

            let mut within = Vec::new();
            if task.is_scan() {
                within = b.choose(b.divides(SEGMENT, slot), &nothing, &b.read(&self.slots, slot));
                if task.operation == Operation::InclusiveScan {
                    within = folder.combine(b, &within, value);
                }
            }
            let (carry, scanned) = state.split_at(parts);
            let (total, before) =
                self.fold_totals(b, folder, carry, (segments, b.div(slot, SEGMENT)));
            match task.is_scan() {
                true => [total, b.choose(is_mine, &folder.combine(b, &before, &within), scanned)]
                    .concat(),
                false => [&total, scanned].concat(),
            }
        });
        let (total, scanned) = end.split_at(parts);
        let has_negative_zero = task.is_exclusive() && nothing != folder.identity;
        let has_values = if has_negative_zero { b.differs(index, 0) } else { true.into() };
        task.results(|| folder.only_if(b, has_values, scanned), || total.to_vec())
    }
}
