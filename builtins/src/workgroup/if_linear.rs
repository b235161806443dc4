//! Gives a strategy the linear layout that it needs: by a promise, or for rows, by set-up's test.
//!
//! Rows are worth the test's two barriers, since on any other layout they take a scan of the whole
//! workgroup. Other folds check the layout more cheaply as they go.

use crate::{
    build::{Body, Fact, Value},
    monoid::Folder,
    plan::{Fold, FoldPlan, Planner, Sheet, Task},
};
use std::rc::Rc;

#[derive(Debug)]
pub struct IfLinear(FoldPlan);

impl IfLinear {
    pub fn plan(
        planner: &Planner,
        task: &Task,
        inner: fn(&Planner, &Task) -> Option<FoldPlan>,
    ) -> Option<FoldPlan> {
        let setting = planner.setting;
        if setting.linear_width().is_some() {
            return inner(planner, task);
        }
        if task.is_whole() || !setting.can_test_layout() {
            return None;
        }
        Some(Rc::new(Self(inner(planner, task)?)))
    }
}

impl Fold for IfLinear {
    fn sheet(&self) -> Sheet {
        self.0.sheet().fact(Fact::Linear)
    }

    fn is_guarded(&self) -> bool {
        true
    }

    fn holds(&self, b: &Body, folder: &Folder) -> Value {
        b.both(b.fact(Fact::Linear), self.0.holds(b, folder))
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        self.0.emit(b, folder, value)
    }
}
