//! Gives a strategy the linear layout that it needs: by a promise, or by the prologue's test.

use crate::{
    build::{Body, PrologueValue, Value},
    monoid::Folder,
    plan::{Fold, FoldPlan, Planner, Resources},
    target::Tuning,
};
use std::rc::Rc;

#[derive(Debug)]
pub struct IfLinear(FoldPlan);

impl IfLinear {
    pub fn plan(planner: &Planner, inner: Option<FoldPlan>) -> Option<FoldPlan> {
        let config = planner.config;
        // A CPU driver pays for the second path though it never takes it.
        let may_test = config.can_test_layout() && config.tuning != Tuning::Cpu;
        if config.is_promised_linear() {
            inner
        } else {
            may_test.then(|| Some(Rc::new(Self(inner?)) as _))?
        }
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
        b.both(self.0.holds(b, folder), b.prologue(PrologueValue::Linear))
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        self.0.emit(b, folder, value)
    }
}
