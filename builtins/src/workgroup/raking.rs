//! `raking`: the step of `partials` in which the first subgroup folds all the slots by itself.
//!
//! 1. Each lane folds a stretch of consecutive slots.
//! 2. One subgroup operation combines the lanes' results.
//! 3. For a scan, each lane goes over its stretch again, starting from the fold of the earlier
//!    lanes, and so finds each slot's prefix.
//!
//! With two lanes and the slots `1 2 3 4`, the lanes' results are 3 and 7. They start step 3 from
//! 0 and 3, and find the prefixes `0 1 3 6`.
//!
//! If the target has no suitable subgroup operation, invocation 0 goes over all the slots once.
//! A report calls that `one-invocation`.
//!
//! - **Barriers and scratch:** none of its own. It runs between the caller's two barriers.

use crate::{
    build::{Body, Unrolling, Value},
    catalogue::Operation,
    monoid::Folder,
    plan::{FoldPlan, Resources, Task},
};
use rspirv::spirv::Op;

#[derive(Debug)]
pub enum Raking {
    OneInvocation,
    Subgroup {
        reduce: FoldPlan,
        /// An exclusive scan, if the task is a scan.
        scan: Option<FoldPlan>,
    },
}

/// An invocation's position among those that rake.
#[derive(Clone, Copy)]
pub struct Raker {
    pub rank: Value,
    pub count: Value,
}

impl Raker {
    pub fn alone() -> Self {
        Self { rank: 0.into(), count: 1.into() }
    }

    /// The caller's position among whichever lanes of its subgroup are running.
    pub fn among_running_lanes(b: &Body) -> Self {
        let sum_ones = |operation| b.native_fold(Op::GroupNonUniformIAdd, operation, 1.into());
        Self { rank: sum_ones(Operation::ExclusiveScan), count: sum_ones(Operation::Reduce) }
    }
}

/// The slots that are to be folded.
pub struct List<'a> {
    pub len: Value,
    pub read: &'a dyn Fn(Value) -> Vec<Value>,
    /// The fold of any earlier passes.
    pub carry: Option<&'a [Value]>,
}

/// Receives a slot's number, and the fold of everything before that slot.
pub type WritePrefix<'a> = &'a dyn Fn(Value, &[Value]);

impl Raking {
    /// Rakes with a subgroup if `plan` can plan the subgroup folds, and otherwise with one invocation.
    pub fn new(task: &Task, plan: impl Fn(&Task) -> Option<FoldPlan>) -> Self {
        let Some(reduce) = plan(&task.step(Operation::Reduce)) else { return Self::OneInvocation };
        if !task.is_scan() {
            return Self::Subgroup { reduce, scan: None };
        }
        match plan(&task.step(Operation::ExclusiveScan)) {
            Some(scan) => Self::Subgroup { reduce, scan: Some(scan) },
            None => Self::OneInvocation,
        }
    }

    pub fn is_one_invocation(&self) -> bool {
        matches!(self, Self::OneInvocation)
    }

    pub fn resources(&self) -> Resources {
        match self {
            Self::OneInvocation => Resources::new("one-invocation"),
            Self::Subgroup { reduce, scan: None } => {
                Resources::new("raking").with_part("join", reduce.resources())
            }
            Self::Subgroup { reduce, scan: Some(scan) } => Resources::new("raking")
                .with_part("join", scan.resources())
                .with_step(reduce.resources()),
        }
    }

    /// Returns the fold of the carry and the whole list.
    ///
    /// `write_prefix` is called inside a branch, so the lanes may have diverged when this returns.
    pub fn fold(
        &self,
        b: &Body,
        folder: &Folder,
        raker: Raker,
        list: &List,
        write_prefix: Option<WritePrefix>,
    ) -> Vec<Value> {
        let fold_stretch = |unrolling, start: &[Value], write_prefix: Option<WritePrefix>| {
            let stretch = b.div_ceil(list.len, raker.count);
            let all_exist =
                self.is_one_invocation() || b.divides(raker.count, list.len).known() == Some(1);
            b.fold_range_with(unrolling, stretch, 1, start, |step, sum| {
                let slot = b.add(b.mul(raker.rank, stretch), step);
                let exists = if all_exist { true.into() } else { b.less(slot, list.len) };
                let partial = (list.read)(b.select(exists, slot, 0));
                if let Some(write_prefix) = write_prefix {
                    b.when(exists, || write_prefix(slot, sum));
                }
                b.select_each(exists, &folder.combine(b, sum, &partial), sum)
            })
        };
        let Self::Subgroup { reduce, scan } = self else {
            let start = list.carry.unwrap_or(&folder.identity);
            return fold_stretch(Unrolling::Allowed, start, write_prefix);
        };

        let stretch_total = fold_stretch(Unrolling::Allowed, &folder.identity, None);
        let across_lanes = |plan: &FoldPlan| {
            let folded = plan.emit(b, folder, &stretch_total);
            match list.carry {
                Some(carry) => folder.combine(b, carry, &folded),
                None => folded,
            }
        };
        let total = across_lanes(reduce);
        if let Some(scan) = scan {
            // This loop must stay a loop. If none is left in the body, drivers unroll the user's
            // loop around the call instead, and copy its barriers many times.
            fold_stretch(Unrolling::Forbidden, &across_lanes(scan), write_prefix);
        }
        total
    }
}
