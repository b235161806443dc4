//! `doubling`: a scan with no subgroup operations, in which every invocation takes every step.
//!
//! In each step an invocation writes the fold of the run that ends with it, and joins the three runs
//! before that one to it. So the runs grow fourfold. Spare slots at the start hold the identity, for
//! runs that would start before the workgroup does.
//!
//! Two barriers for each step, and a slot for each invocation. With elements of one word, `tree` is cheaper.

use crate::{
    build::{Body, Slots, Value},
    monoid::Folder,
    plan::{Fold, FoldPlan, Planner, Resources, Task},
    subgroup::native::Native,
    target::{Tuning, Workaround},
};
use std::rc::Rc;

const RADIX: u32 = 4;
/// Enough for three steps to read at fixed offsets.
const SPARE: u32 = 48;

#[derive(Debug)]
pub struct Doubling {
    task: Task,
    size: u32,
    spare: u32,
    slots: Slots,
}

impl Doubling {
    pub fn plan(planner: &Planner, task: &Task) -> Option<FoldPlan> {
        let config = planner.config;
        let size = config.invocations().filter(|size| *size > RADIX * RADIX)?;
        let spare = SPARE.min(size);
        let slots = Slots::records(config, size.saturating_add(spare), &task.monoid.parts());
        let is_for_cpu = config.tuning == Tuning::Cpu || config.needs(Workaround::SerialLoops);
        let suits = task.is_scan()
            && task.is_whole()
            && task.monoid.words() > 1
            && !is_for_cpu
            && slots.words_taken() <= planner.fold_budget();
        suits.then(|| Rc::new(Self { task: task.clone(), size, spare, slots }) as _)
    }

    /// Whether it also beats shuffles. Those cost more for each word, and most across 64 lanes.
    pub fn beats_shuffles(planner: &Planner, task: &Task) -> bool {
        let config = planner.config;
        let fewest = if config.layout.width() > Some(32) { 2 } else { 4 };
        let is_counted = matches!(config.tuning, Tuning::Balanced | Tuning::Amd | Tuning::Nvidia);
        is_counted
            && task.monoid.words() >= fewest
            && Native::plan(config, &task.step(task.operation)).is_none()
    }

    fn distances(&self) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(1u32), |own| own.checked_mul(RADIX))
            .take_while(|own| *own < self.size)
    }

    /// The fold of the runs that end at each multiple of `distance` before `end`.
    fn before(&self, b: &Body, folder: &Folder, end: Value, distance: u32) -> Vec<Value> {
        let backs = (1..RADIX).rev().map(|step| step * distance).filter(|back| *back < self.size);
        let slot = |back: u32| match back.checked_sub(self.spare) {
            Some(past @ 1..) => b.sub(b.max(end, past), past),
            _ => b.add(end, self.spare - back),
        };
        let runs = backs.map(|back| b.read(&self.slots, slot(back)));
        runs.reduce(|sum, next| folder.combine(b, &sum, &next)).unwrap_or_default()
    }
}

impl Fold for Doubling {
    fn resources(&self) -> Resources {
        Resources::new("doubling").slots(&self.slots).barriers(2 * self.distances().count() as u32)
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let (index, last) = (b.index(), Value::from(self.size - 1));
        let (mut run, mut earlier, mut total) = (value.to_vec(), None::<Vec<Value>>, Vec::new());
        b.when(b.less(index, self.spare), || b.write(&self.slots, index, &folder.identity));
        for distance in self.distances() {
            b.write(&self.slots, b.add(index, self.spare), &run);
            b.barrier();
            let before = self.before(b, folder, index, distance);
            if self.task.with_total && distance.saturating_mul(RADIX) >= self.size {
                total = folder.combine(
                    b,
                    &self.before(b, folder, last, distance),
                    &b.read(&self.slots, b.add(last, self.spare)),
                );
            }
            b.barrier();
            run = folder.combine(b, &before, &run);
            earlier = self
                .task
                .is_exclusive()
                .then(|| earlier.map_or(before.clone(), |own| folder.combine(b, &before, &own)));
        }
        self.task.results(|| earlier.unwrap_or(run), || total)
    }
}
