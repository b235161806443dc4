//! `snug`: a small workgroup that turns out to be one regular subgroup needs no barrier.
//!
//! If one subgroup holds every invocation then all see that, and if none does then none sees it. So
//! the workgroup agrees on the way to take without a word between its subgroups.

use super::single_subgroup::Twice;
use crate::{
    build::{Body, Fact, Value},
    monoid::Folder,
    plan::{Fold, FoldPlan, Planner, Sheet, Task},
};
use std::rc::Rc;

/// Few devices have wider subgroups.
const LARGEST: u32 = 64;

#[derive(Debug)]
pub struct Snug(FoldPlan);

impl Snug {
    pub fn plan(planner: &Planner, task: &Task) -> Option<FoldPlan> {
        let setting = planner.setting;
        let suits = setting.can_test_layout()
            && task.is_whole()
            && setting.invocations()? <= setting.layout.width().unwrap_or(LARGEST);
        let within =
            Twice::plan(task, |task| planner.lanes(task).ok_or(())).ok().filter(|_| suits)?;
        Some(Rc::new(Self(within)))
    }
}

impl Fold for Snug {
    fn sheet(&self) -> Sheet {
        Sheet::new("snug").part("within", self.0.sheet()).fact(Fact::Placed)
    }

    fn is_guarded(&self) -> bool {
        true
    }

    fn holds(&self, b: &Body, _: &Folder) -> Value {
        b.both(b.at_least(b.width(), b.invocations()), b.equal(b.fact(Fact::Placed), b.width()))
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        self.0.emit(b, folder, value)
    }
}
