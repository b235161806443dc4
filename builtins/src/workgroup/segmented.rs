//! `segmented`: a scan over rows of any length, as one scan of the whole workgroup.
//!
//! Each value gets a flag that says whether it starts a row, and the workgroup is scanned with a
//! monoid that starts again at every flag.
//!
//! With rows of 3, an inclusive sum of `1 2 3 4 5` gives `1 3 6 4 9`.
//!
//! - **Preconditions:** none. Any layout will do.
//! - **Barriers:** a scan's.
//! - **Scratch:** a scan's, with a word more in each slot.

use super::{grid::Grid, shared_memory::SEGMENT};
use crate::{
    build::{Body, Value},
    monoid::Folder,
    plan::{Fold, FoldPlan, Planner, Resources, Task},
};
use std::rc::Rc;

#[derive(Debug)]
pub struct Segmented {
    is_exclusive: bool,
    scan: FoldPlan,
}

impl Segmented {
    /// The most words of an element that the budget has room for, if the scan is to have at least
    /// the one segment of slots that `shared-memory` needs.
    pub fn affordable_words(planner: &Planner) -> u32 {
        planner.fold_budget() / SEGMENT
    }

    pub fn plan(planner: &Planner, task: &Task) -> FoldPlan {
        let scan = planner.workgroup_fold(&Task::new(task.monoid.segmented(), task.operation));
        Rc::new(Self { is_exclusive: task.is_exclusive(), scan })
    }
}

impl Fold for Segmented {
    fn resources(&self) -> Resources {
        Resources::new("segmented").with_part("scan", self.scan.resources())
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let starts_row = b.divides(Grid::of(b, folder).length, b.index());
        let flagged = [&[b.select(starts_row, 1, 0)], value].concat();
        let scanned = &self.scan.emit(b, &folder.segmented(), &flagged)[1..];
        // At a row's start, an exclusive scan holds the fold of the previous row.
        let needs_identity = b.both(self.is_exclusive.into(), starts_row);
        b.select_each(needs_identity, &folder.identity, scanned)
    }
}
