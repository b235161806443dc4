//! `lane-rows`, for a strided fold: the upper steps of a butterfly over rows within a subgroup.
//!
//! Needs a linear layout. No barrier and no scratch.

use crate::{
    build::{Body, Value},
    monoid::Folder,
    plan::{Fold, FoldPlan, Planner, Resources, Task},
    target::MAX_WIDTH,
};
use std::rc::Rc;

#[derive(Debug)]
pub struct LaneStrides;

impl LaneStrides {
    pub fn plan(planner: &Planner, task: &Task) -> Option<FoldPlan> {
        (planner.config.can_shuffle() && task.monoid.commutes()).then(|| Rc::new(Self) as _)
    }
}

fn sizes(folder: &Folder) -> [Value; 2] {
    [folder.length, folder.stride].map(|own| own.unwrap_or(1.into()))
}

impl Fold for LaneStrides {
    fn resources(&self) -> Resources {
        Resources::new("lane-rows")
    }

    fn is_guarded(&self) -> bool {
        true
    }

    fn holds(&self, b: &Body, folder: &Folder) -> Value {
        let [length, stride] = sizes(folder);
        let steps = [
            (stride, length),
            (length, MAX_WIDTH.into()),
            (length, b.width()),
            (length, b.invocations()),
        ];
        steps
            .into_iter()
            .fold(true.into(), |all, (part, whole)| b.both(all, b.divides(part, whole)))
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let [length, stride] = sizes(folder);
        b.fold_doubling(MAX_WIDTH.into(), value, |distance, value| {
            let is_due = b.both(b.at_least(distance, stride), b.less(distance, length));
            b.update(is_due, value, || folder.combine(b, &b.shuffle_xor(value, distance), value))
        })
    }
}
