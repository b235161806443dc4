//! `split`: folds an element one factor at a time, when scratch is too small for whole elements.
//!
//! For example, a sum of `vec4` becomes four sums of floats, one after another.
//!
//! - **Preconditions:** the monoid has several factors.
//! - **Barriers:** those of all the factors' folds together.
//! - **Scratch:** that of the largest factor's fold.

use super::shared_memory::SEGMENT;
use crate::{
    build::{Body, Value},
    monoid::{Factor, Folder},
    plan::{Fold, FoldPlan, Planner, Resources, Task},
};
use std::rc::Rc;

#[derive(Debug)]
pub struct Split {
    /// One plan for each factor.
    folds: Vec<FoldPlan>,
}

impl Split {
    /// Whether the budget is too small even for `shared-memory`, which needs one segment of slots.
    pub fn is_needed(planner: &Planner, task: &Task) -> bool {
        SEGMENT * task.monoid.words() > planner.fold_budget()
    }

    pub fn plan(planner: &Planner, task: &Task) -> Option<FoldPlan> {
        if task.monoid.factors.len() < 2 {
            return None;
        }
        let plan_factor = |factor: &Factor| {
            planner.workgroup_fold(&Task { monoid: factor.clone().into(), ..task.clone() })
        };
        Some(Rc::new(Self { folds: task.monoid.factors.iter().map(plan_factor).collect() }))
    }
}

impl Fold for Split {
    fn resources(&self) -> Resources {
        // The outline shows only the first fold, since the others are usually the same.
        let mut resources = Resources::new("split").with_part("each", self.folds[0].resources());
        for fold in &self.folds[1..] {
            resources = resources.with_step(fold.resources());
        }
        resources
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let mut results = Vec::new();
        let mut totals = Vec::new();
        for ((factor, span), fold) in folder.monoid.spans().zip(&self.folds) {
            let factor_folder = Folder {
                monoid: factor.clone().into(),
                identity: folder.identity[span.clone()].to_vec(),
                ..*folder
            };
            let folded = fold.emit(b, &factor_folder, &value[span.clone()]);
            // If a scan gives a total, that follows its result.
            let (result, total) = folded.split_at(span.len());
            results.extend(result);
            totals.extend(total);
        }
        [results, totals].concat()
    }
}
