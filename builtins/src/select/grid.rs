//! Chooses among the folds over rows, columns and strides.
//!
//! The order is the same for every tuning: shuffles alone, then shuffles with one barrier, and then
//! a strategy that takes any shape on any layout.

use super::guards::{has_costly_test, on_linear_layout, or_else};
use crate::{
    build::Unrolling,
    plan::{Columns, FoldPlan, Planner, Task},
    target::Workaround,
    workgroup::{
        column_partials::ColumnPartials,
        double_buffered::{self, DoubleBuffered},
        gather::Gather,
        grid::Grid,
        lane_rows,
        segmented::Segmented,
        split::Split,
    },
};

/// The wide accesses of scratch move this many words, so pieces of an element are multiples of it.
const WORDS_IN_WIDE_ACCESS: u32 = 4;
/// `gather` reduces a column of fewer invocations for less than a costly test of the layout costs.
const COSTLY_TEST_MIN_HEIGHT: u32 = 32;

pub fn grid_fold(planner: &Planner, task: &Task) -> FoldPlan {
    let config = planner.config;
    let wastes_test = has_costly_test(config) && !is_worth_costly_test(planner, task);
    if task.needs_fixed_order(config) || wastes_test {
        return on_any_layout(planner, task, Unrolling::Allowed);
    }
    // A guard would put the fallback's barriers under a condition.
    let allows_guard = !config.needs(Workaround::OneRakingPass);
    let if_linear = |plan: Option<FoldPlan>| {
        on_linear_layout(config, plan.filter(|plan| allows_guard || !plan.is_guarded())?)
    };
    let in_lanes = if_linear(lane_rows::plan(planner, task));
    let across_subgroups = if_linear(with_one_barrier(planner, task));
    // A fallback for a failed test of the layout seldom runs, but the driver must keep it. Unrolled,
    // it would take registers from the whole kernel.
    let follows_test =
        !config.is_promised_linear() && (in_lanes.is_some() || across_subgroups.is_some());
    let unrolling = if follows_test { Unrolling::Forbidden } else { Unrolling::Allowed };
    or_else(config, task, in_lanes, || {
        or_else(config, task, across_subgroups, || on_any_layout(planner, task, unrolling))
    })
}

/// Whether shuffles beat shared memory in a single call, even after a costly test of the layout.
fn is_worth_costly_test(planner: &Planner, task: &Task) -> bool {
    let height = Grid::largest(planner.config, task, |b, grid| b.div(grid.length, grid.stride));
    let is_tall = height.is_none_or(|height| height >= COSTLY_TEST_MIN_HEIGHT);
    task.is_scan() || (is_tall && task.monoid.words() == 1)
}

/// Rounds a limit on an element's words down, so that the slots of a piece need no padding.
fn without_padding(max_words: u32) -> u32 {
    if max_words < WORDS_IN_WIDE_ACCESS {
        max_words.min(2)
    } else {
        max_words - max_words % WORDS_IN_WIDE_ACCESS
    }
}

fn with_one_barrier(planner: &Planner, task: &Task) -> Option<FoldPlan> {
    let config = planner.config;
    // With rows of unknown length, `double-buffered` has to read the slots of every row.
    let has_known_rows = task.columns == Columns::WholeRow && task.has_constant_grid();
    if task.is_scan() || has_known_rows {
        let is_wide =
            double_buffered::planned_width(config) >= config.policy().double_buffered_min_width;
        return DoubleBuffered::plan(planner, task).filter(|_| is_wide);
    }
    let max_words = without_padding(ColumnPartials::affordable_words(planner, task));
    Split::plan(task, max_words, |piece| ColumnPartials::plan(planner, piece))
}

fn on_any_layout(planner: &Planner, task: &Task, unrolling: Unrolling) -> FoldPlan {
    let has_serial_loops = planner.config.needs(Workaround::SerialLoops);
    let unrolling = if has_serial_loops { Unrolling::Forbidden } else { unrolling };
    let plan = |piece: &Task| {
        if task.is_scan() {
            Segmented::plan(planner, piece)
        } else {
            Gather::plan(planner, piece, unrolling)
        }
    };
    let max_words = if task.is_scan() {
        // The scan adds a flag to the element, which makes it one factor that cannot be split later.
        Segmented::affordable_words(planner)
    } else {
        without_padding(Gather::affordable_words(planner))
    };
    Split::plan(task, max_words, |piece| Some(plan(piece))).unwrap_or_else(|| plan(task))
}
