//! `lane-rows`: rows that each lie within one subgroup, by shuffles alone.
//!
//! Needs a linear layout. No barrier and no scratch.

use crate::{
    build::{Body, Value},
    catalogue::Operation,
    monoid::Folder,
    plan::{Fold, FoldPlan, Planner, Resources, Rows, Task},
    subgroup::{butterfly, kogge_stone},
    target::MAX_WIDTH,
};
use std::rc::Rc;

/// Where the width is open, rows that do not divide this would rarely fit.
const LIKELY_WIDTH: u32 = 64;

#[derive(Debug)]
pub struct LaneRows {
    operation: Operation,
    /// It reduces each row as a whole block of a butterfly, of at most this many lanes.
    block: Option<u32>,
    /// The workgroup is not promised to be whole subgroups, so a last block may be short.
    checks_last_block: bool,
    is_guarded: bool,
}

impl LaneRows {
    pub fn plan(planner: &Planner, task: &Task) -> Option<FoldPlan> {
        let config = planner.config;
        let Rows::Each(lengths) = &task.rows else { return None };
        let promised = config.linear_width();
        let width = config.layout.width().unwrap_or(LIKELY_WIDTH);
        let is_one_subgroup = promised.is_some() && config.max_subgroups() == Some(1);
        let divides = |length: &u32| width.is_multiple_of(*length.max(&1));
        let fits = |length: &u32| is_one_subgroup || divides(length);
        let is_guarded = match lengths {
            Some(lengths) if !lengths.iter().any(fits) => return None,
            Some(lengths) => !lengths.iter().all(fits),
            None => !is_one_subgroup,
        };
        let whole_subgroups = config.full_width().filter(|width| {
            let all_divide = lengths.as_ref().is_some_and(|all| all.iter().all(divides));
            promised.is_some() && width.is_power_of_two() && (!is_one_subgroup || all_divide)
        });
        let powers = lengths.as_ref().filter(|all| all.iter().all(|own| own.is_power_of_two()));
        let longest = powers
            .and_then(|all| all.last())
            .filter(|_| config.invocations().is_none() || promised.is_none());
        let block = whole_subgroups.or(longest.map(|own| MAX_WIDTH.min(*own)));
        let block = block.filter(|_| !task.is_scan() && task.monoid.commutes());
        let checks_last_block = block.is_some() && whole_subgroups.is_none();
        let is_guarded = is_guarded || checks_last_block || config.layout.width().is_none();
        let plan = Self { operation: task.operation, block, checks_last_block, is_guarded };
        config.can_shuffle().then(|| Rc::new(plan) as _)
    }
}

impl Fold for LaneRows {
    fn resources(&self) -> Resources {
        Resources::new("lane-rows")
    }

    fn is_guarded(&self) -> bool {
        self.is_guarded
    }

    fn holds(&self, b: &Body, folder: &Folder) -> Value {
        let length = folder.length.unwrap_or(1.into());
        let fits = b.divides(length, b.width());
        if self.checks_last_block { b.both(fits, b.divides(length, b.invocations())) } else { fits }
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let length = b.min(folder.length.unwrap_or(1.into()), b.width());
        if let Some(most) = self.block {
            return butterfly::reduce_blocks(b, folder, value, length, most);
        }
        let (index, place) = (b.index(), b.rem(b.index(), length));
        let scanned = kogge_stone::scan(b, folder, value, self.operation, (place, length));
        if self.operation != Operation::Reduce {
            return scanned;
        }
        let end = b.min(b.add(b.sub(index, place), length), b.invocations());
        b.shuffle(&scanned, b.rem(b.sub(end, 1), b.width()))
    }
}
