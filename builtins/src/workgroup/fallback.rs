//! A strategy that works only sometimes, with another for the rest.

use crate::{
    build::{Body, Value},
    monoid::Folder,
    plan::{Fold, FoldPlan, Resources},
};

#[derive(Debug)]
pub struct Fallback {
    pub first: FoldPlan,
    pub otherwise: FoldPlan,
}

impl Fold for Fallback {
    fn resources(&self) -> Resources {
        self.first.resources().or(self.otherwise.resources())
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let [first, otherwise] =
            [&self.first, &self.otherwise].map(|plan| || plan.emit(b, folder, value));
        b.branch(self.first.holds(b, folder), first, otherwise)
    }
}
