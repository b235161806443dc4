//! `lane-rows`: a fold over rows that each lie within one subgroup, by shuffles alone.
//!
//! A reduction whose operator commutes, over rows whose length is a power of two, is a butterfly
//! that stops at that length. Anything else is a Kogge-Stone scan that does not reach back past
//! the start of a row, and a reduction then reads the row's last lane.
//!
//! With rows of 2, a sum of `1 2 3 4` takes one shuffle and gives `3 3 7 7`.
//!
//! - **Preconditions:** a linear layout and shuffles. The rows' length divides the width, or the
//!   workgroup is one subgroup. Whatever is not known at link time is checked by a guard.
//! - **Barriers and scratch:** none.

use crate::{
    build::{Body, Value},
    catalogue::Operation,
    monoid::Folder,
    plan::{Fold, FoldPlan, Planner, Resources, Rows, Task},
    subgroup::{butterfly, kogge_stone},
    target::{Config, MAX_WIDTH},
};
use std::{collections::BTreeSet, rc::Rc};

/// With no promised width, a row can be expected to fit only if its length divides this.
const LARGEST_COMMON_WIDTH: u32 = 64;

#[derive(Debug)]
pub struct LaneRows {
    operation: Operation,
    butterfly: Option<RowButterfly>,
    is_guarded: bool,
}

/// A butterfly that reduces each row.
#[derive(Clone, Copy, Debug)]
struct RowButterfly {
    /// The longest that a row can be.
    max_lanes: u32,
    /// The workgroup's last row may be short, and a butterfly would then read missing lanes.
    checks_last_row: bool,
}

fn divides_width(config: &Config, length: u32) -> bool {
    config.layout.width().unwrap_or(LARGEST_COMMON_WIDTH).is_multiple_of(length.max(1))
}

/// In a workgroup that is one subgroup, rows of any length are within it.
fn takes_any_length(config: &Config) -> bool {
    config.linear_width().is_some() && config.max_subgroups() == Some(1)
}

/// Plans a butterfly, if every row that gets past the guard has a power of two of lanes.
fn plan_butterfly(config: &Config, lengths: Option<&BTreeSet<u32>>) -> Option<RowButterfly> {
    // A length that divides a power of two is one itself, and full subgroups have no short row.
    let full_width = config.linear_width().and(config.full_width());
    let all_divide_width = !takes_any_length(config)
        || lengths.is_some_and(|all| all.iter().all(|length| divides_width(config, *length)));
    if let Some(width) = full_width.filter(|width| width.is_power_of_two() && all_divide_width) {
        return Some(RowButterfly { max_lanes: width, checks_last_row: false });
    }
    // The check of the last row needs a guard. That is free only for a plan that has one anyway.
    let has_guard_anyway = config.invocations().is_none() || config.linear_width().is_none();
    let lengths = lengths?;
    if !has_guard_anyway || !lengths.iter().all(|length| length.is_power_of_two()) {
        return None;
    }
    Some(RowButterfly { max_lanes: MAX_WIDTH.min(*lengths.last()?), checks_last_row: true })
}

impl LaneRows {
    /// The caller must make sure of the linear layout, as `IfLinear` does.
    pub fn plan(planner: &Planner, task: &Task) -> Option<FoldPlan> {
        let config = planner.config;
        let Rows::Each(lengths) = &task.rows else { return None };
        let fits = |length: &u32| takes_any_length(config) || divides_width(config, *length);
        let none_fits = lengths.as_ref().is_some_and(|all| !all.iter().any(fits));
        if !config.can_shuffle() || none_fits {
            return None;
        }
        let all_fit = match lengths {
            Some(lengths) => lengths.iter().all(fits),
            None => takes_any_length(config),
        };
        let may_use_butterfly = !task.is_scan() && task.monoid.commutes();
        let butterfly = plan_butterfly(config, lengths.as_ref()).filter(|_| may_use_butterfly);
        let checks_last_row = butterfly.is_some_and(|butterfly| butterfly.checks_last_row);
        let is_guarded = !all_fit || checks_last_row || config.layout.width().is_none();
        Some(Rc::new(Self { operation: task.operation, butterfly, is_guarded }))
    }
}

impl Fold for LaneRows {
    fn resources(&self) -> Resources {
        Resources::new("lane-rows")
    }

    fn is_guarded(&self) -> bool {
        self.is_guarded
    }

    fn guard(&self, b: &Body, folder: &Folder) -> Value {
        let length = folder.length.unwrap_or(1.into());
        let fits = b.divides(length, b.width());
        if self.butterfly.is_some_and(|butterfly| butterfly.checks_last_row) {
            return b.both(fits, b.divides(length, b.invocations()));
        }
        fits
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let length = b.min(folder.length.unwrap_or(1.into()), b.width());
        if let Some(RowButterfly { max_lanes, .. }) = self.butterfly {
            return butterfly::reduce_blocks(b, folder, value, length, max_lanes);
        }
        let index = b.index();
        let position = b.rem(b.index(), length);
        let scanned = kogge_stone::scan(b, folder, value, self.operation, position, length);
        if self.operation != Operation::Reduce {
            return scanned;
        }
        let row_start = b.sub(index, position);
        let row_end = b.min(b.add(row_start, length), b.invocations());
        let last_lane = b.rem(b.sub(row_end, 1), b.width());
        b.shuffle(&scanned, last_lane)
    }
}
