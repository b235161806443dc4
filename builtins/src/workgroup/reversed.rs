//! `reversed`: a scan that runs from the last invocation down.
//!
//! A sum of integers is the total minus a forward scan. For `1 2 3`, the total is 6 and the
//! exclusive forward scan is `0 1 3`, so the inclusive reverse scan is `6 5 3`.
//!
//! With any other operator, the values are mirrored through shared memory, scanned forward, and
//! mirrored back.
//!
//! - **Preconditions:** none.
//! - **Barriers:** a scan's, and four more if it mirrors.
//! - **Scratch:** a scan's, and a slot for each invocation if it mirrors.

use super::exchange::Exchange;
use crate::{
    build::{Body, Value},
    catalogue::Operation,
    monoid::Folder,
    plan::{Fold, FoldPlan, Planner, Resources, Task},
};
use std::rc::Rc;

#[derive(Debug)]
pub struct Reversed {
    scan: FoldPlan,
    /// A sum of integers needs none.
    mirror: Option<Exchange>,
}

impl Reversed {
    pub fn plan(planner: &Planner, task: &Task) -> FoldPlan {
        if !task.monoid.is_integer_sum() {
            let mirror = Some(Exchange::for_fold(planner, &task.monoid.parts()));
            return Rc::new(Self { scan: planner.workgroup_fold(task), mirror });
        }
        // The forward scan must include exactly the values that the reverse scan leaves out.
        let operation =
            if task.is_exclusive() { Operation::InclusiveScan } else { Operation::ExclusiveScan };
        let forward = Task { operation, with_total: true, ..task.clone() };
        Rc::new(Self { scan: planner.workgroup_fold(&forward), mirror: None })
    }
}

impl Fold for Reversed {
    fn resources(&self) -> Resources {
        let resources = Resources::new("reversed").with_part("scan", self.scan.resources());
        match &self.mirror {
            // It mirrors twice.
            Some(mirror) => {
                resources.with_part("mirror", mirror.resources()).with_step(mirror.resources())
            }
            None => resources,
        }
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let Some(exchange) = &self.mirror else {
            let results = self.scan.emit(b, folder, value);
            let (forward, total) = results.split_at(value.len());
            return b.sub_each(total, forward);
        };
        let mirror = |element: &[Value]| {
            let opposite = b.sub(b.sub(b.invocations(), 1), b.index());
            exchange.gather(b, element, opposite)
        };
        mirror(&self.scan.emit(b, folder, &mirror(value)))
    }
}
