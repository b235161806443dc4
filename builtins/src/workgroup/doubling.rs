//! `doubling`: a scan through shared memory, in which every invocation takes part in every step.
//!
//! Each invocation holds the fold of a run of values that ends with its own. At first that run is
//! just its own value. In each step:
//!
//! 1. Every invocation writes its run's fold to its slot, and there is a barrier.
//! 2. It reads the three runs before its own, and there is a second barrier.
//! 3. It combines the four runs, so its run becomes four times as long.
//!
//! For a sum of ones, invocation 21 holds 1, then 4, then 16, and then 22. In the last step it
//! reads the run that ends at invocation 5, which holds 6. The two earlier runs would end before
//! the workgroup starts, so it reads spare slots there, which hold the identity.
//!
//! - **Preconditions:** a scan over a whole workgroup of fixed size. It needs no subgroups.
//! - **Barriers:** two for each of the log4(N) steps.
//! - **Scratch:** a slot for each invocation, and up to 48 spare slots.

use crate::{
    build::{Body, Slots, Value},
    monoid::Folder,
    plan::{Fold, FoldPlan, Planner, Resources, Task},
};
use std::rc::Rc;

/// The number of runs that each step combines.
const RADIX: u32 = 4;
/// The third step reads up to 3 * 16 slots back. With this many spare slots, the reads of the
/// first three steps need no clamp.
const MAX_SPARE_SLOTS: u32 = 48;

#[derive(Debug)]
pub struct Doubling {
    task: Task,
    invocations: u32,
    /// The number of spare slots, which come before the invocations' slots.
    spare: u32,
    slots: Slots,
}

impl Doubling {
    pub fn plan(planner: &Planner, task: &Task) -> Option<FoldPlan> {
        let config = planner.config;
        let invocations = config.invocations().filter(|size| *size > 1)?;
        let spare = MAX_SPARE_SLOTS.min(invocations);
        let slots = Slots::records(config, invocations.saturating_add(spare), &task.monoid.parts());
        if !task.is_scan() || slots.total_words() > planner.fold_budget() {
            return None;
        }
        Some(Rc::new(Self { task: task.clone(), invocations, spare, slots }))
    }

    /// The length of a run at the start of each step: 1, 4, 16 and so on.
    fn run_lengths(&self) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(1u32), |length| length.checked_mul(RADIX))
            .take_while(|length| *length < self.invocations)
    }

    /// The slot of the invocation that is `distance` before `index`, or a spare slot if there is none.
    fn slot_before(&self, b: &Body, index: Value, distance: u32) -> Value {
        if distance <= self.spare {
            return b.add(index, self.spare - distance);
        }
        // The spare slots do not reach back this far, so the result is clamped to slot 0.
        let excess = distance - self.spare;
        b.sub(b.max(index, excess), excess)
    }

    /// The fold of the three runs that come before the run of invocation `index`.
    fn earlier_runs(&self, b: &Body, folder: &Folder, index: Value, run_length: u32) -> Vec<Value> {
        (1..RADIX)
            .rev()
            .map(|runs| runs * run_length)
            .filter(|distance| *distance < self.invocations)
            .map(|distance| b.read(&self.slots, self.slot_before(b, index, distance)))
            .reduce(|sum, run| folder.combine(b, &sum, &run))
            .unwrap_or_default()
    }

    /// In the last step, the last invocation's four runs cover the whole workgroup.
    fn total(&self, b: &Body, folder: &Folder, run_length: u32) -> Vec<Value> {
        let last = self.invocations - 1;
        let earlier = self.earlier_runs(b, folder, last.into(), run_length);
        folder.combine(b, &earlier, &b.read(&self.slots, last + self.spare))
    }
}

impl Fold for Doubling {
    fn resources(&self) -> Resources {
        Resources::new("doubling").with_slots(&self.slots)
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let index = b.index();
        b.when(b.less(index, self.spare), || b.write(&self.slots, index, &folder.identity));

        let mut inclusive = value.to_vec();
        // For an exclusive scan, this is the same run without the invocation's own value.
        let mut exclusive: Option<Vec<Value>> = None;
        let mut total = Vec::new();
        for run_length in self.run_lengths() {
            b.write(&self.slots, b.add(index, self.spare), &inclusive);
            b.barrier();
            let earlier = self.earlier_runs(b, folder, index, run_length);
            let is_last_step = run_length.saturating_mul(RADIX) >= self.invocations;
            if self.task.with_total && is_last_step {
                total = self.total(b, folder, run_length);
            }
            b.barrier();
            inclusive = folder.combine(b, &earlier, &inclusive);
            if self.task.is_exclusive() {
                exclusive = Some(match exclusive {
                    Some(run) => folder.combine(b, &earlier, &run),
                    None => earlier,
                });
            }
        }
        self.task.results(|| exclusive.unwrap_or(inclusive), || total)
    }
}
