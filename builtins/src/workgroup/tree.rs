//! `tree`: no subgroup operations, and few steps on any one invocation's path.
//!
//! 1. Each invocation writes its value to its own slot of the lowest level.
//! 2. One invocation per four slots folds them into a slot of the level above, and for a scan leaves
//!    in each the fold of those before it. That repeats until a level has one slot.
//! 3. A scan folds the slots on the way down from there to the invocation's own.
//!
//! A barrier for each level, and a third more slots than invocations.

use crate::{
    build::{Body, Region, Slots, Value},
    catalogue::Operation,
    monoid::Folder,
    plan::{Fold, FoldPlan, Planner, Resources, Task},
    target::{Tuning, Workaround},
};
use std::rc::Rc;

const RADIX: u32 = 4;

#[derive(Debug)]
pub struct Tree {
    task: Task,
    lowest: Slots,
    upper: Slots,
    /// Where each level above the lowest starts.
    starts: Vec<u32>,
}

impl Tree {
    pub fn plan(planner: &Planner, task: &Task) -> Option<FoldPlan> {
        let config = planner.config;
        let size = config.max_invocations.filter(|size| *size > RADIX * RADIX)?;
        let (mut starts, mut len, mut end) = (Vec::new(), size, 0);
        while len > 1 {
            len = len.div_ceil(RADIX);
            starts.push(end);
            end += len.next_multiple_of(RADIX);
        }
        let is_for_cpu = config.tuning == Tuning::Cpu || config.needs(Workaround::SerialLoops);
        let fits =
            size.saturating_add(end).saturating_mul(task.monoid.words()) <= planner.fold_budget();
        (fits && !is_for_cpu).then(|| {
            let (lowest, upper) = (
                planner.slots(Region::Own, size, &task.monoid),
                planner.slots(Region::Prefixes, end, &task.monoid),
            );
            Rc::new(Self { task: task.clone(), lowest, upper, starts }) as _
        })
    }

    fn level(&self, number: usize) -> (&Slots, u32) {
        if number == 0 { (&self.lowest, 0) } else { (&self.upper, self.starts[number - 1]) }
    }

    /// Step 2, for a level of `len` slots.
    fn fold_level(&self, b: &Body, folder: &Folder, number: usize, len: Value) {
        let ((slots, start), (above, above_start)) = (self.level(number), self.level(number + 1));
        let first = b.mul(b.index(), RADIX);
        b.when(b.less(first, len), || {
            let exists = |step: u32| {
                b.either(
                    b.either((step == 0).into(), b.divides(RADIX, len)),
                    b.less(b.add(first, step), len),
                )
            };
            let slot = |step| b.add(b.add(first, b.select(exists(step), step, 0)), start);
            let elements: Vec<Vec<Value>> =
                (0..RADIX).map(|step| b.read(slots, slot(step))).collect();
            let mut sums = vec![folder.identity.clone(), elements[0].clone()];
            for (step, element) in (1..).zip(&elements[1..]) {
                let sum = &sums[step as usize];
                sums.push(b.choose(exists(step), &folder.combine(b, sum, element), sum));
            }
            for (step, sum) in (0..RADIX).zip(&sums).filter(|_| self.task.is_scan()) {
                b.when(exists(step), || b.write(slots, slot(step), sum));
            }
            b.write(above, b.add(b.index(), above_start), &sums[RADIX as usize]);
        });
    }
}

impl Fold for Tree {
    fn resources(&self) -> Resources {
        Resources::new("tree")
            .slots(&self.lowest)
            .slots(&self.upper)
            .barriers(self.starts.len() as u32 + 1)
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let (index, levels) = (b.index(), self.starts.len());
        b.write(&self.lowest, index, value);
        for number in 0..levels {
            b.barrier();
            self.fold_level(
                b,
                folder,
                number,
                b.div_ceil(b.invocations(), RADIX.pow(number as u32)),
            );
        }
        b.barrier();
        let before = |number: usize| {
            let (slots, start) = self.level(number);
            b.read(slots, b.add(b.div(index, RADIX.pow(number as u32)), start))
        };
        let own = (self.task.operation == Operation::InclusiveScan).then(|| value.to_vec());
        let scanned = || {
            (0..levels)
                .rev()
                .map(before)
                .chain(own)
                .reduce(|sum, next| folder.combine(b, &sum, &next))
        };
        self.task.results(
            || scanned().unwrap_or_default(),
            || b.read(&self.upper, self.starts[levels - 1]),
        )
    }
}
