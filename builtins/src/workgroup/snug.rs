//! `snug`: a small workgroup that turns out to be one linear subgroup needs no barrier.
//!
//! If one subgroup holds every invocation then all see that, and if none does then none sees it. So
//! the workgroup agrees on the way to take without a word between its subgroups.

use super::single_subgroup::Twice;
use crate::{
    build::{Body, PrologueValue, Value},
    monoid::Folder,
    plan::{Fold, FoldPlan, Planner, Resources, Task},
};
use std::rc::Rc;

/// Few devices have wider subgroups.
const LARGEST: u32 = 64;

#[derive(Debug)]
pub struct Snug(FoldPlan);

impl Snug {
    pub fn plan(planner: &Planner, task: &Task) -> Option<FoldPlan> {
        let config = planner.config;
        let suits = config.can_test_layout()
            && task.is_whole()
            && config.invocations()? <= config.layout.width().unwrap_or(LARGEST);
        let within =
            Twice::plan(task, |task| planner.lanes(task).ok_or(())).ok().filter(|_| suits)?;
        Some(Rc::new(Self(within)))
    }
}

impl Fold for Snug {
    fn resources(&self) -> Resources {
        Resources::new("snug").part("within", self.0.resources()).prologue(PrologueValue::Placed)
    }

    fn is_guarded(&self) -> bool {
        true
    }

    fn holds(&self, b: &Body, _: &Folder) -> Value {
        b.both(
            b.at_least(b.width(), b.invocations()),
            b.equal(b.prologue(PrologueValue::Placed), b.width()),
        )
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        self.0.emit(b, folder, value)
    }
}
