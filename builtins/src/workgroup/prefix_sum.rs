//! An exclusive sum over a few words in each invocation. Ranks, top-k and run-length decoding use
//! it to give items their places.

use crate::{
    build::{Body, Value},
    catalogue::{Operation, Operator, Scalar},
    monoid::{Folder, Monoid},
    plan::{FoldPlan, Planner, Resources, Task},
    target::MAX_WIDTH,
};

#[derive(Debug)]
pub struct PrefixSum {
    scan: FoldPlan,
}

pub struct Sums {
    /// For each word, the sum of all the words before it.
    pub before: Vec<Value>,
    /// The sum of every word, if the plan was made `with_total`.
    pub total: Option<Value>,
}

fn sum_of_words() -> Monoid {
    Monoid::built_in(Operator::IAdd, Scalar::I32)
}

impl PrefixSum {
    pub fn new(planner: &Planner) -> Self {
        Self { scan: planner.workgroup_fold(&Task::new(sum_of_words(), Operation::ExclusiveScan)) }
    }

    pub fn with_total(planner: &Planner) -> Self {
        let task = Task { with_total: true, ..Task::new(sum_of_words(), Operation::ExclusiveScan) };
        Self { scan: planner.workgroup_fold(&task) }
    }

    pub fn resources(&self) -> Resources {
        self.scan.resources()
    }

    /// Scans the words of all the invocations, in order.
    pub fn scan(&self, b: &Body, words: &[Value]) -> Sums {
        let mut local_sum = Value::from(0);
        let mut local_prefixes = Vec::new();
        for &word in words {
            local_prefixes.push(local_sum);
            local_sum = b.add(local_sum, word);
        }
        let results = self.scan.emit(b, &Folder::new(sum_of_words()), &[local_sum]);
        let before = local_prefixes.into_iter().map(|prefix| b.add(prefix, results[0])).collect();
        Sums { before, total: results.get(1).copied() }
    }

    /// `scan`, for a caller that has a barrier between it and any other fold, earlier or later.
    pub fn scan_between_barriers(&self, b: &Body, words: &[Value]) -> Sums {
        b.in_first_buffer(|| self.scan(b, words))
    }

    /// Makes sure of a barrier after a scan, where one `is_needed`. A scan has none of its own if
    /// the workgroup is one subgroup, so a workgroup that is small enough for that gets one here.
    pub fn ensure_barrier(&self, b: &Body, is_needed: Value) {
        if !b.config.has_settled_size() {
            return b.barrier();
        }
        let widest = b.config.layout.width().unwrap_or(MAX_WIDTH);
        b.when(b.both(is_needed, b.at_least(widest, b.invocations())), || b.barrier());
    }
}
