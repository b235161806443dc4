//! A scan with a total, for strategies that give no total of their own: a scan and then a reduction.

use crate::{
    build::{Body, Value},
    catalogue::Operation,
    monoid::Folder,
    plan::{Fold, FoldPlan, Resources, Task},
};
use std::rc::Rc;

#[derive(Debug)]
pub struct ScanThenReduce {
    scan: FoldPlan,
    reduce: FoldPlan,
}

impl ScanThenReduce {
    /// Plans a task with `plan`, which is never asked for a total. A task that wants none gets
    /// just that plan.
    pub fn plan<E>(
        task: &Task,
        plan: impl Fn(&Task) -> Result<FoldPlan, E>,
    ) -> Result<FoldPlan, E> {
        let without_total = plan(&Task { with_total: false, ..task.clone() })?;
        if !task.with_total {
            return Ok(without_total);
        }
        let reduce = plan(&task.step(Operation::Reduce))?;
        Ok(Rc::new(Self { scan: without_total, reduce }))
    }
}

impl Fold for ScanThenReduce {
    fn resources(&self) -> Resources {
        self.scan.resources().with_part("total", self.reduce.resources())
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        [self.scan.emit(b, folder, value), self.reduce.emit(b, folder, value)].concat()
    }
}
