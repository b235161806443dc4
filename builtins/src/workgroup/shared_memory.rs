//! `shared-memory`: no subgroup operations, and one order of combination on every device.
//!
//! 1. Each invocation writes its value to its own slot.
//! 2. One invocation per run of 16 slots folds the run from left to right, and leaves in each
//!    slot the fold of those before it.
//! 3. Each invocation folds the runs' totals from left to right, then its own slot, then its value.
//!
//! A run's total goes in its first slot, and a third barrier guards the slots' reuse. `Totals` has
//! two other ways to take step 3, in the same order.

use super::passes::{Passes, Window};
use crate::{
    build::{Body, Region, Slots, Unrolling, Value},
    catalogue::{Operation, Operator},
    monoid::{Factor, Folder},
    plan::{Fold, FoldPlan, Planner, Sheet, Task},
};
use std::rc::Rc;

/// `--deterministic` documents this number, so it can never change.
pub const RUN: u32 = 16;
/// Slots where the workgroup's size is open.
const DEFAULT_SLOTS: u32 = 256;
/// Every invocation may as well fold so few totals itself.
const FEW_RUNS: u32 = 2;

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
    /// They go to the outbox, so that an invocation reads no slot but its own, and two barriers are
    /// enough.
    Apart(Slots),
    /// One invocation folds them before the third barrier, and leaves in the outbox what comes
    /// before each run, and last the whole. The others then have no loop.
    /// In a loop of passes this crashes Intel's compiler.
    Relayed(Slots),
}

impl SharedMemory {
    pub fn plan(planner: &Planner, task: &Task) -> FoldPlan {
        let (setting, words) = (planner.setting, task.monoid.words());
        // Whole runs, unless one pass takes everything.
        let affordable = (planner.fold_budget() / words.next_power_of_two().max(2)).max(RUN);
        let wanted = setting.max_invocations.unwrap_or(DEFAULT_SLOTS);
        let passes = Passes::new(setting, setting.max_invocations, wanted.min(affordable));
        let has_outbox = passes.is_single && setting.layout.is_linear();
        let region = if has_outbox { Region::Own } else { Region::Inbox };
        let (runs, outbox) =
            (passes.capacity.div_ceil(RUN), |len| planner.slots(Region::Outbox, len, &task.monoid));
        Rc::new(Self {
            slots: planner.slots(region, passes.capacity, &task.monoid),
            totals: if has_outbox {
                Totals::Apart(outbox(runs))
            } else if runs > FEW_RUNS && passes.is_single && setting.quirks.masks_straight_code {
                Totals::Relayed(outbox(if task.is_scan() { runs + 1 } else { 1 }))
            } else {
                Totals::InPlace
            },
            task: task.clone(),
            passes,
            unrolling: if setting.quirks.masks_straight_code {
                Unrolling::Forbidden
            } else {
                Unrolling::Allowed
            },
        })
    }

    fn totals(&self) -> (&Slots, u32) {
        if let Totals::Apart(outbox) = &self.totals { (outbox, 1) } else { (&self.slots, RUN) }
    }

    /// Step 2.
    fn fold_run(&self, b: &Body, folder: &Folder, nothing: &[Value], window: Window) {
        let (index, (totals, spacing)) = (b.index(), self.totals());
        let first = b.mul(index, RUN);
        let is_whole = window.len.known().is_some_and(|len| len.is_multiple_of(RUN));
        let sum = b.fold_range_with(
            self.unrolling,
            (RUN.min(self.slots.len).into(), 1.into()),
            nothing,
            |step, sum| {
                let slot = b.add(first, step);
                b.update(if is_whole { true.into() } else { b.less(slot, window.len) }, sum, || {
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
        (runs, own): (Value, Value),
    ) -> (Vec<Value>, Vec<Value>) {
        let ((totals, spacing), is_scan) = (self.totals(), self.task.is_scan());
        if let Totals::Relayed(outbox) = &self.totals {
            b.in_first_invocation(|| {
                let whole =
                    b.fold_range_with(self.unrolling, (runs, 1.into()), carry, |run, sum| {
                        b.when(is_scan.into(), || b.write(outbox, run, sum));
                        folder.combine(b, sum, &b.read_for_now(totals, b.mul(run, spacing)))
                    });
                b.write(outbox, outbox.len - 1, &whole);
            });
            b.barrier();
            return (
                b.read(outbox, outbox.len - 1),
                if is_scan { b.read(outbox, own) } else { vec![] },
            );
        }
        let mut state = b.fold_range((runs, 1), &carry.repeat(2), |run, state| {
            let (sum, before) = state.split_at(carry.len());
            let next = folder.combine(b, sum, &b.read(totals, b.mul(run, spacing)));
            [next, b.choose(b.both(is_scan.into(), b.equal(run, own)), sum, before)].concat()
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
    fn sheet(&self) -> Sheet {
        let sheet = Sheet::new("shared-memory").with(self.passes.sheet()).slots(&self.slots);
        match &self.totals {
            Totals::InPlace => sheet.barriers(3),
            Totals::Apart(outbox) => sheet.slots(outbox).barriers(2),
            Totals::Relayed(outbox) => sheet.slots(outbox).barriers(3),
        }
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let (task, index, nothing) = (&self.task, b.index(), nothing(folder));
        let parts = value.len();
        let end = self.passes.run(b, b.invocations(), &nothing.repeat(2), |window, state| {
            let (is_mine, slot) = window.place(b, index);
            let runs = b.div_ceil(window.len, RUN);
            b.when(is_mine, || b.write(&self.slots, slot, value));
            b.barrier();
            b.when(b.less(index, runs), || self.fold_run(b, folder, &nothing, window));
            b.barrier();

            let mut within = Vec::new();
            if task.is_scan() {
                within = b.choose(b.divides(RUN, slot), &nothing, &b.read(&self.slots, slot));
                if task.operation == Operation::InclusiveScan {
                    within = folder.combine(b, &within, value);
                }
            }
            let (carry, scanned) = state.split_at(parts);
            let (total, before) = self.fold_totals(b, folder, carry, (runs, b.div(slot, RUN)));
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
