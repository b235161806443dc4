//! `single-subgroup`: the promises make the workgroup one subgroup, so subgroup strategies serve.

use crate::{
    build::{Body, Value},
    catalogue::Operation,
    monoid::Folder,
    plan::{Fold, FoldPlan, Pick, PickPlan, Resources, Task},
    target::Config,
};
use std::rc::Rc;

#[derive(Debug)]
pub struct SingleSubgroup<Plan>(pub Plan);

pub fn suits(config: &Config) -> bool {
    config.layout.is_linear() && config.max_subgroups() == Some(1)
}

/// A scan and then a reduction, for strategies that give no total of their own.
#[derive(Debug)]
pub struct Twice(FoldPlan, FoldPlan);

impl Twice {
    pub fn plan<E>(
        task: &Task,
        plan: impl Fn(&Task) -> Result<FoldPlan, E>,
    ) -> Result<FoldPlan, E> {
        let once = plan(&Task { with_total: false, ..task.clone() })?;
        Ok(if task.with_total {
            Rc::new(Self(once, plan(&task.step(Operation::Reduce))?))
        } else {
            once
        })
    }
}

impl Fold for Twice {
    fn resources(&self) -> Resources {
        self.0.resources().part("total", self.1.resources())
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        [self.0.emit(b, folder, value), self.1.emit(b, folder, value)].concat()
    }
}

impl Fold for SingleSubgroup<FoldPlan> {
    fn resources(&self) -> Resources {
        Resources::new("single-subgroup").part("within", self.0.resources())
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        self.0.emit(b, folder, value)
    }
}

impl Pick for SingleSubgroup<PickPlan> {
    fn resources(&self) -> Resources {
        Resources::new("single-subgroup").part("within", self.0.resources())
    }

    fn emit(&self, b: &Body, element: &[Value], source: Value, otherwise: &[Value]) -> Vec<Value> {
        self.0.emit(b, element, source, otherwise)
    }
}
