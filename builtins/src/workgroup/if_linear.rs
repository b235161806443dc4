//! Gives a strategy the linear layout that it needs: by a promise, or for rows, by the prologue's test.
//!
//! Rows are worth the test's two barriers, since on any other layout they take a scan of the whole
//! workgroup. Other folds check the layout more cheaply as they go.

use crate::{
    build::{Body, PrologueValue, Value},
    monoid::Folder,
    plan::{Fold, FoldPlan, Planner, Resources, Task},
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
        let config = planner.config;
        if config.linear_width().is_some() {
            return inner(planner, task);
        }
        if task.is_whole() || !config.can_test_layout() {
            return None;
        }
        Some(Rc::new(Self(inner(planner, task)?)))
    }
}

impl Fold for IfLinear {
    fn resources(&self) -> Resources {
        self.0.resources().prologue(PrologueValue::Linear)
    }

    fn is_guarded(&self) -> bool {
        true
    }

    fn holds(&self, b: &Body, folder: &Folder) -> Value {
        b.both(b.prologue(PrologueValue::Linear), self.0.holds(b, folder))
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        self.0.emit(b, folder, value)
    }
}
