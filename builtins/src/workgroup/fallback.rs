//! A branch between a guarded strategy and another that serves when the guard is false.

use crate::{
    build::{Body, Value},
    monoid::Folder,
    plan::{Fold, FoldPlan, Resources},
};

#[derive(Debug)]
pub struct Fallback {
    pub guarded: FoldPlan,
    pub otherwise: FoldPlan,
}

impl Fold for Fallback {
    fn resources(&self) -> Resources {
        self.guarded.resources().with_fallback(self.otherwise.resources())
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        b.branch(
            self.guarded.guard(b, folder),
            || self.guarded.emit(b, folder, value),
            || self.otherwise.emit(b, folder, value),
        )
    }
}
