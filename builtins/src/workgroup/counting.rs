//! An exclusive sum over a few words in each invocation, for the strategies that place items.

use crate::{
    build::{Body, Value},
    catalogue::{Operation, Operator, Scalar},
    monoid::{Folder, Monoid},
    plan::{FoldPlan, Planner, Resources, Task},
    target::MAX_WIDTH,
};

#[derive(Debug)]
pub struct Counting(FoldPlan);

fn sum() -> Monoid {
    Monoid::of(Operator::IAdd, Scalar::I32)
}

impl Counting {
    pub fn new(planner: &Planner, with_total: bool) -> Self {
        Self(planner.workgroup(&Task { with_total, ..Task::new(sum(), Operation::ExclusiveScan) }))
    }

    pub fn resources(&self) -> Resources {
        self.0.resources()
    }

    /// The sum before each word, and any total.
    pub fn scan(&self, b: &Body, words: &[Value]) -> (Vec<Value>, Vec<Value>) {
        let mut sums: Vec<Value> = vec![0.into()];
        words.iter().for_each(|word| sums.push(b.add(sums[sums.len() - 1], *word)));
        let results = self.0.emit(b, &Folder::new(sum()), &sums.split_off(words.len()));
        (sums.into_iter().map(|sum| b.add(sum, results[0])).collect(), results[1..].to_vec())
    }

    /// `scan`, with a barrier in it even if the workgroup is one subgroup.
    pub fn scan_across_barrier(&self, b: &Body, words: &[Value]) -> Vec<Value> {
        let (before, _) = self.scan(b, words);
        b.when(b.config.invocations().is_none_or(|size| size <= MAX_WIDTH).into(), || b.barrier());
        before
    }
}
