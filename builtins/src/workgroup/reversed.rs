//! `reversed`: a scan from the last invocation down.
//!
//! A sum of integers is the total less a forward scan. Anything else is mirrored through shared
//! memory, scanned, and mirrored back.

use super::exchange::Exchange;
use crate::{
    build::{Body, Value},
    catalogue::Operation,
    monoid::Folder,
    plan::{Fold, FoldPlan, Planner, Resources, Task},
};
use rspirv::spirv::Op;
use std::rc::Rc;

#[derive(Debug)]
pub struct Reversed {
    scan: FoldPlan,
    mirror: Option<Exchange>,
}

impl Reversed {
    pub fn plan(planner: &Planner, task: &Task) -> FoldPlan {
        let other =
            if task.is_exclusive() { Operation::InclusiveScan } else { Operation::ExclusiveScan };
        Rc::new(match task.monoid.is_integer_sum() {
            true => Self {
                scan: planner.workgroup(&Task {
                    with_total: true,
                    operation: other,
                    ..task.clone()
                }),
                mirror: None,
            },
            false => Self {
                scan: planner.workgroup(task),
                mirror: Some(Exchange::new(planner, &task.monoid.parts(), 1)),
            },
        })
    }
}

impl Fold for Reversed {
    fn resources(&self) -> Resources {
        let scan = Resources::new("reversed").part("scan", self.scan.resources());
        self.mirror
            .iter()
            .fold(scan, |all, own| all.part("mirror", own.resources()).with(own.resources()))
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let Some(exchange) = &self.mirror else {
            let results = self.scan.emit(b, folder, value);
            let (others, total) = results.split_at(value.len());
            return total
                .iter()
                .zip(others)
                .map(|(all, others)| b.apply(Op::ISub, all.ty, &[*all, *others]))
                .collect();
        };
        let mirror = |element: &[Value]| {
            exchange.gather(b, element, b.sub(b.sub(b.invocations(), 1), b.index()))
        };
        mirror(&self.scan.emit(b, folder, &mirror(value)))
    }
}
