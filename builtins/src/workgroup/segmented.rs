//! `segmented`: a fold over rows of any length, as one scan of the whole workgroup.
//!
//! 1. Each value gets a flag that says whether it starts a row, and the workgroup is scanned with a
//!    monoid that starts again at every flag.
//! 2. For a reduction, each invocation then fetches the result of its row's last invocation.
//!
//! With rows of 3, an inclusive sum of `1 2 3 4 5` gives `1 3 6 4 9`, and a reduction `6 6 6 9 9`.
//!
//! - **Preconditions:** none. Any layout will do.
//! - **Barriers:** a scan's, and two more for a reduction.
//! - **Scratch:** a scan's, with a word more in each slot. A reduction needs a slot for each invocation.

use super::exchange::Exchange;
use crate::{
    build::{Body, Value},
    catalogue::Operation,
    monoid::Folder,
    plan::{Fold, FoldPlan, Planner, Resources, Task},
};
use std::rc::Rc;

#[derive(Debug)]
pub struct Segmented {
    operation: Operation,
    scan: FoldPlan,
    /// The exchange of step 2. Only a reduction has one.
    exchange: Option<Exchange>,
}

impl Segmented {
    pub fn new(planner: &Planner, task: &Task) -> Self {
        let scan = if task.is_scan() { task.operation } else { Operation::InclusiveScan };
        Self {
            operation: task.operation,
            scan: planner.workgroup_fold(&Task::new(task.monoid.segmented(), scan)),
            exchange: (!task.is_scan()).then(|| Exchange::for_fold(planner, &task.monoid.parts())),
        }
    }

    pub fn plan(planner: &Planner, task: &Task) -> Option<FoldPlan> {
        (!task.is_whole_group()).then(|| Rc::new(Self::new(planner, task)) as FoldPlan)
    }

    /// Folds segments of any lengths. `starts_segment` says whether this invocation's value starts
    /// one. A reduction returns the fold of the segment that ends at invocation `last`.
    pub fn fold_segments(
        &self,
        b: &Body,
        folder: &Folder,
        value: &[Value],
        starts_segment: Value,
        last: Value,
    ) -> Vec<Value> {
        let flagged = [&[b.select(starts_segment, 1, 0)], value].concat();
        let scanned = &self.scan.emit(b, &folder.segmented(), &flagged)[1..];
        match &self.exchange {
            Some(exchange) => exchange.gather(b, scanned, last),
            // At a segment's start, an exclusive scan holds the fold of the previous segment.
            None if self.operation == Operation::ExclusiveScan => {
                b.select_each(starts_segment, &folder.identity, scanned)
            }
            None => scanned.to_vec(),
        }
    }
}

impl Fold for Segmented {
    fn resources(&self) -> Resources {
        let resources = Resources::new("segmented").with_part("scan", self.scan.resources());
        match &self.exchange {
            Some(exchange) => resources.with_part("then", exchange.resources()),
            None => resources,
        }
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let index = b.index();
        let invocations = b.invocations();
        let length = b.min(folder.length.unwrap_or(invocations), invocations);
        let position = b.rem(index, length);
        let row_end = b.min(b.add(b.sub(index, position), length), invocations);
        self.fold_segments(b, folder, value, b.equal(position, 0), b.sub(row_end, 1))
    }
}
