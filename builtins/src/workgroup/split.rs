//! `split`: folds an element one factor at a time, when whole ones do not fit in scratch.

use super::shared_memory::SEGMENT;
use crate::{
    build::{Body, Value},
    monoid::{Factor, Folder, Monoid},
    plan::{Fold, FoldPlan, Planner, Resources, Task},
};
use std::rc::Rc;

#[derive(Debug)]
pub struct Split(Vec<FoldPlan>);

impl Split {
    pub fn plan(planner: &Planner, task: &Task) -> Option<FoldPlan> {
        let suits =
            task.monoid.0.len() > 1 && SEGMENT * task.monoid.words() > planner.fold_budget();
        let plan = |factor: &Factor| {
            planner.workgroup(&Task { monoid: Monoid(vec![factor.clone()]), ..task.clone() })
        };
        suits.then(|| Rc::new(Self(task.monoid.0.iter().map(plan).collect())) as _)
    }
}

impl Fold for Split {
    fn resources(&self) -> Resources {
        let first = Resources::new("split").part("each", self.0[0].resources());
        self.0[1..].iter().fold(first, |resources, plan| resources.with(plan.resources()))
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let (mut results, mut totals) = (Vec::new(), Vec::new());
        for ((factor, parts), plan) in folder.monoid.spans().zip(&self.0) {
            let one = Folder {
                monoid: Monoid(vec![factor.clone()]),
                identity: folder.identity[parts.clone()].to_vec(),
                ..*folder
            };
            let mut own = plan.emit(b, &one, &value[parts.clone()]);
            totals.extend(own.split_off(parts.len()));
            results.extend(own);
        }
        [results, totals].concat()
    }
}
