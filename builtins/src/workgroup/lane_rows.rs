//! `lane-rows`: a fold over rows that each lie within one subgroup, by shuffles alone.
//!
//! A reduction over whole rows whose length is a power of two is a butterfly. It starts at the
//! stride and stops at the length. With rows of 8 and a stride of 2, the steps are at distances 2
//! and 4, and a sum of `1 2 3 4 5 6 7 8` gives 16 in the even lanes and 20 in the odd ones. If the
//! row is the whole subgroup, the driver's own instruction may do the job.
//!
//! Any other fold over rows is a Kogge-Stone scan that does not reach back past the start of a row.
//! A reduction then reads the row's last lane.
//!
//! - **Preconditions:** a linear layout and shuffles. The rows' length divides the width, or the
//!   workgroup is one subgroup. Whatever is not known at link time is checked by a guard.
//! - **Barriers and scratch:** none.

use super::{
    fallback::Fallback,
    grid::{Grid, Holds},
};
use crate::{
    build::{Body, Value},
    catalogue::Operation,
    monoid::Folder,
    plan::{Columns, Fold, FoldPlan, Planner, Resources, Task},
    subgroup::{butterfly, kogge_stone, native::Native},
    target::{Config, Method},
};
use std::rc::Rc;

/// With no promised width, a row can be expected to fit only if its length divides this.
const LARGEST_COMMON_WIDTH: u32 = 64;

#[derive(Debug)]
struct RowButterfly {
    /// The driver's reduction of a whole subgroup.
    native: Option<FoldPlan>,
    /// The longest that a row can be, once it is past the guard.
    max_lanes: u32,
    applies: Holds,
}

#[derive(Debug)]
struct RowScan {
    operation: Operation,
    max_lanes: u32,
    applies: Holds,
}

fn widest_subgroup(config: &Config) -> u32 {
    config.layout.width().unwrap_or(LARGEST_COMMON_WIDTH)
}

/// Whether no row crosses from one subgroup to the next.
fn divides_width(b: &Body, grid: Grid) -> Value {
    let is_expected = b.divides(grid.length, widest_subgroup(b.config));
    b.both(is_expected, b.divides(grid.length, b.width()))
}

fn suits_butterfly(b: &Body, grid: Grid) -> Value {
    let is_power_of_two = b.divides(grid.length, widest_subgroup(b.config).next_power_of_two());
    // In a short last row, a butterfly would read lanes that are missing.
    let has_whole_rows = b.divides(grid.length, b.invocations());
    let has_equal_columns = b.divides(grid.stride, grid.length);
    let is_regular = b.both(has_whole_rows, has_equal_columns);
    b.both(b.both(divides_width(b, grid), is_power_of_two), is_regular)
}

fn suits_scan(b: &Body, grid: Grid) -> Value {
    let is_one_subgroup = b.config.linear_width().is_some() && b.config.max_subgroups() == Some(1);
    b.either(is_one_subgroup.into(), divides_width(b, grid))
}

/// The caller must make sure of the linear layout, as `IfLinear` does.
pub fn plan(planner: &Planner, task: &Task) -> Option<FoldPlan> {
    let config = planner.config;
    if task.is_whole_group() || !config.can_shuffle() {
        return None;
    }
    let longest_row = Grid::largest(config, task, |_, grid| grid.length).unwrap_or(u32::MAX);
    let max_lanes = longest_row.min(widest_subgroup(config));
    let butterfly = RowButterfly {
        native: Native::plan(config, &task.step(Operation::Reduce))
            .filter(|_| config.policy().whole_subgroup_rows == Method::Instruction),
        max_lanes,
        applies: if task.is_scan() {
            Holds::Never
        } else {
            Grid::check(config, task, suits_butterfly)
        },
    };
    let scan = RowScan {
        operation: task.operation,
        max_lanes,
        applies: match task.columns {
            Columns::WholeRow => Grid::check(config, task, suits_scan),
            Columns::Each(_) => Holds::Never,
        },
    };
    match (butterfly.applies, scan.applies) {
        (Holds::Never, Holds::Never) => None,
        (Holds::Never, _) => Some(Rc::new(scan)),
        // Together they need no guard, and so save a fallback that has barriers.
        (Holds::Sometimes, Holds::Always) => {
            Some(Fallback::plan(Rc::new(butterfly), Rc::new(scan)))
        }
        _ => Some(Rc::new(butterfly)),
    }
}

impl Fold for RowButterfly {
    fn resources(&self) -> Resources {
        Resources::new("lane-rows")
    }

    fn is_guarded(&self) -> bool {
        self.applies != Holds::Always
    }

    fn guard(&self, b: &Body, folder: &Folder) -> Value {
        suits_butterfly(b, Grid::of(b, folder))
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let Grid { length, stride } = Grid::of(b, folder);
        let by_shuffles = || {
            let reduced =
                butterfly::reduce_columns(b, folder, value, stride..length, self.max_lanes);
            butterfly::share_results(b, folder, &reduced, stride..length)
        };
        let Some(native) = &self.native else { return by_shuffles() };
        let is_whole_subgroup = b.both(b.equal(length, b.width()), b.equal(stride, 1));
        b.branch(is_whole_subgroup, || native.emit(b, folder, value), by_shuffles)
    }
}

impl Fold for RowScan {
    fn resources(&self) -> Resources {
        Resources::new("lane-rows")
    }

    fn is_guarded(&self) -> bool {
        self.applies != Holds::Always
    }

    fn guard(&self, b: &Body, folder: &Folder) -> Value {
        suits_scan(b, Grid::of(b, folder))
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let length = b.min(Grid::of(b, folder).length, b.width());
        let index = b.index();
        let position = b.rem(index, length);
        let run = kogge_stone::Run { position, length, max_length: Some(self.max_lanes) };
        let scanned = kogge_stone::scan(b, folder, value, self.operation, run);
        if self.operation != Operation::Reduce {
            return scanned;
        }
        let row_start = b.sub(index, position);
        let row_end = b.min(b.add(row_start, length), b.invocations());
        let last_lane = b.rem(b.sub(row_end, 1), b.width());
        b.shuffle(&scanned, last_lane)
    }
}
