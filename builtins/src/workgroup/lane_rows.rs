//! `lane-rows`: rows that each lie within one subgroup, by shuffles alone.
//!
//! Needs a promised linear layout. No barrier and no scratch.

use crate::{
    build::{Body, Value},
    catalogue::Operation,
    monoid::Folder,
    plan::{Fold, FoldPlan, Planner, Rows, Sheet, Task},
    subgroup::{butterfly, network},
};
use std::rc::Rc;

#[derive(Debug)]
pub struct LaneRows {
    operation: Operation,
    width: u32,
    /// Every row is a whole block of a butterfly.
    has_full_blocks: bool,
    is_guarded: bool,
}

impl LaneRows {
    pub fn plan(planner: &Planner, task: &Task) -> Option<FoldPlan> {
        let setting = planner.setting;
        let width = setting.linear_width().filter(|_| setting.can_shuffle())?;
        let Rows::Each(lengths) = &task.rows else { return None };
        let is_one_subgroup = setting.max_subgroups() == Some(1);
        let fits = |length: &u32| is_one_subgroup || width.is_multiple_of(*length.max(&1));
        let is_guarded = match lengths {
            Some(lengths) if !lengths.iter().any(fits) => return None,
            Some(lengths) => !lengths.iter().all(fits),
            None => !is_one_subgroup,
        };
        let divides = |lengths: &std::collections::BTreeSet<u32>| {
            lengths.iter().all(|n| width.is_multiple_of(*n.max(&1)))
        };
        let has_full_blocks = setting.full_width().is_some_and(u32::is_power_of_two)
            && task.monoid.commutes()
            && (!is_one_subgroup || lengths.as_ref().is_some_and(divides));
        Some(Rc::new(Self { operation: task.operation, width, has_full_blocks, is_guarded }))
    }
}

impl Fold for LaneRows {
    fn sheet(&self) -> Sheet {
        Sheet::new("lane-rows")
    }

    fn is_guarded(&self) -> bool {
        self.is_guarded
    }

    fn holds(&self, b: &Body, folder: &Folder) -> Value {
        b.divides(folder.length.unwrap_or(1.into()), self.width)
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let length = b.min(folder.length.unwrap_or(1.into()), self.width);
        if self.operation == Operation::Reduce && self.has_full_blocks {
            return butterfly::reduce_blocks(b, folder, value, length, self.width);
        }
        let (index, place) = (b.index(), b.rem(b.index(), length));
        let scanned = network::scan(b, folder, value, self.operation, (place, length));
        if self.operation != Operation::Reduce {
            return scanned;
        }
        let end = b.min(b.add(b.sub(index, place), length), b.invocations());
        b.shuffle(&scanned, b.rem(b.sub(end, 1), self.width))
    }
}
