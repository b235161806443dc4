//! `tree`: a reduction or a scan up a four-way tree in shared memory, with no subgroup operations.
//!
//! 1. Each invocation writes its value to its own slot of the lowest level.
//! 2. After a barrier, one invocation for every four slots folds them into a slot of the level above.
//!    For a scan, it leaves in each of the four the fold of those before it. This repeats until a
//!    level has one slot, which holds the total.
//! 3. For a scan, each invocation folds the slots on the path from the top down to its own.
//!
//! For an exclusive sum of ones over 64 invocations, invocation 27 is in the second group of 16, in
//! the third group of 4 there, and is the fourth of those. It reads 16, 8 and 3, which add up to 27.
//!
//! - **Preconditions:** a fold over the whole workgroup, and a bound on its size.
//! - **Barriers:** log4(N) + 1.
//! - **Scratch:** about 4N/3 slots.

use crate::{
    build::{Body, Region, Slots, Value},
    catalogue::Operation,
    monoid::Folder,
    plan::{Fold, FoldPlan, Planner, Resources, Task},
};
use std::rc::Rc;

/// The number of slots that are folded into one slot of the level above.
const RADIX: u32 = 4;

#[derive(Debug)]
pub struct Tree {
    task: Task,
    lowest: Slots,
    /// All the other levels, one after another.
    upper: Slots,
    /// Where each of those levels starts.
    upper_starts: Vec<u32>,
}

/// Where one level's slots are.
struct Level<'a> {
    slots: &'a Slots,
    start: u32,
}

impl Tree {
    pub fn plan(planner: &Planner, task: &Task) -> Option<FoldPlan> {
        let invocations = planner.config.max_invocations.filter(|size| *size > 1)?;
        let mut upper_starts = Vec::new();
        let mut upper_len = 0;
        let mut level_len = invocations;
        while level_len > 1 {
            level_len = level_len.div_ceil(RADIX);
            upper_starts.push(upper_len);
            upper_len += level_len.next_multiple_of(RADIX);
        }
        let words = invocations.saturating_add(upper_len).saturating_mul(task.monoid.words());
        if words > planner.fold_budget() {
            return None;
        }
        Some(Rc::new(Self {
            task: task.clone(),
            lowest: planner.slots(Region::PerInvocation, invocations, &task.monoid),
            upper: planner.slots(Region::Prefixes, upper_len, &task.monoid),
            upper_starts,
        }))
    }

    /// Level 0 is the lowest.
    fn level(&self, number: usize) -> Level<'_> {
        match number {
            0 => Level { slots: &self.lowest, start: 0 },
            _ => Level { slots: &self.upper, start: self.upper_starts[number - 1] },
        }
    }

    /// Step 2, for a level that has `len` slots.
    fn fold_level(&self, b: &Body, folder: &Folder, number: usize, len: Value) {
        let level = self.level(number);
        let above = self.level(number + 1);
        let first = b.mul(b.index(), RADIX);
        b.when(b.less(first, len), || {
            let exists = |child: u32| {
                let is_sure_to_exist = b.either((child == 0).into(), b.divides(RADIX, len));
                b.either(is_sure_to_exist, b.less(b.add(first, child), len))
            };
            // A read past the level's end uses the first child instead, which keeps it in bounds.
            let slot = |child| b.add(b.add(first, b.select(exists(child), child, 0)), level.start);
            let children: Vec<Vec<Value>> =
                (0..RADIX).map(|child| b.read(level.slots, slot(child))).collect();

            // `prefixes[n]` is the fold of the first `n` children.
            let mut prefixes = vec![folder.identity.clone(), children[0].clone()];
            for child in 1..RADIX {
                let prefix = &prefixes[child as usize];
                let counts = exists(child);
                let extended = folder.combine(b, prefix, &children[child as usize]);
                prefixes.push(b.select_each(counts, &extended, prefix));
            }
            if self.task.is_scan() {
                for (child, prefix) in (0..RADIX).zip(&prefixes) {
                    b.when(exists(child), || b.write(level.slots, slot(child), prefix));
                }
            }
            b.write(above.slots, b.add(b.index(), above.start), &prefixes[RADIX as usize]);
        });
    }

    /// Step 3.
    fn scan_result(&self, b: &Body, folder: &Folder, index: Value, value: &[Value]) -> Vec<Value> {
        let read_prefix = |number: usize| {
            let level = self.level(number);
            b.read(level.slots, b.add(b.div(index, RADIX.pow(number as u32)), level.start))
        };
        let prefixes = (0..self.upper_starts.len()).rev().map(read_prefix);
        let last = (self.task.operation == Operation::InclusiveScan).then(|| value.to_vec());
        prefixes.chain(last).reduce(|sum, next| folder.combine(b, &sum, &next)).unwrap_or_default()
    }
}

impl Fold for Tree {
    fn resources(&self) -> Resources {
        Resources::new("tree").with_slots(&self.lowest).with_slots(&self.upper)
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let index = b.index();
        let top = self.upper_starts.len();
        b.write(&self.lowest, index, value);
        for number in 0..top {
            b.barrier();
            let len = b.div_ceil(b.invocations(), RADIX.pow(number as u32));
            self.fold_level(b, folder, number, len);
        }
        b.barrier();
        self.task.results(
            || self.scan_result(b, folder, index, value),
            || b.read(&self.upper, self.level(top).start),
        )
    }
}
