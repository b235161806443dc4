//! Guards a strategy that needs a linear layout with the result of the prologue's test.

use crate::{
    build::{Body, PrologueValue, Value},
    monoid::Folder,
    plan::{Fold, FoldPlan, Resources},
    target::Config,
};
use std::rc::Rc;

#[derive(Debug)]
pub struct IfLinear {
    inner: FoldPlan,
}

impl IfLinear {
    pub fn plan(config: &Config, inner: FoldPlan) -> Option<FoldPlan> {
        config.can_test_layout().then(|| Rc::new(Self { inner }) as FoldPlan)
    }
}

impl Fold for IfLinear {
    fn resources(&self) -> Resources {
        self.inner.resources().with_prologue_value(PrologueValue::IsLinear)
    }

    fn is_guarded(&self) -> bool {
        true
    }

    fn guard(&self, b: &Body, folder: &Folder) -> Value {
        b.both(self.inner.guard(b, folder), b.prologue_value(PrologueValue::IsLinear))
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        self.inner.emit(b, folder, value)
    }
}
