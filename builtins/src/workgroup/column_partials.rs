//! `column-partials`: a reduction with one barrier, over columns that span several subgroups.
//!
//! 1. In each subgroup, a butterfly from the stride up to the width reduces each column's lanes.
//!    One lane for each column writes that *partial* to a slot.
//! 2. There is one barrier.
//! 3. Each invocation reads and folds the partials of its column. If there are many, a few lanes of
//!    the column each take a *stretch* of them, and a second butterfly combines those lanes.
//!
//! For a sum of ones over 128 invocations at width 32, with a stride of 8, two shuffles give every
//! lane 4. The 32 slots all hold 4, and invocation 70 reads slots 6, 14, 22 and 30, and gets 16.
//!
//! Calls use two buffers of slots in turn, as `double-buffered` does.
//!
//! - **Preconditions:** a linear layout, shuffles, and private variables. The stride divides the
//!   width, which is a power of two, and every row is the same whole number of subgroups. Whatever
//!   is not known at link time is checked by a guard.
//! - **Barriers:** one.
//! - **Scratch:** two buffers, each with a slot for every column of every subgroup.

use super::grid::{Grid, Holds};
use crate::{
    build::{Body, Region, Slots, Value},
    monoid::Folder,
    plan::{Fold, FoldPlan, Planner, Resources, Task},
    subgroup::butterfly,
    target::{Config, MAX_WIDTH},
};
use std::rc::Rc;

/// A lane reads at least this many partials by itself. Up to here, a read and its step of the fold
/// cost no more than a step of a butterfly does.
const MIN_STRETCH: u32 = 4;
/// The slots where the linker cannot tell how many are needed. At width 32, they take a stride of 16
/// in 128 invocations, or of 8 in 256.
const DEFAULT_SLOTS: u32 = 64;
/// An element that is so small that the default would take fewer words than this gets more slots.
const DEFAULT_WORDS: u32 = 256;

#[derive(Debug)]
pub struct ColumnPartials {
    slots: Slots,
    applies: Holds,
}

fn has_suitable_shape(b: &Body, grid: Grid) -> Value {
    let width = b.width();
    // Each number here must divide the next one. Whatever divides `MAX_WIDTH` is a power of two.
    let mut is_suitable = b.divides(grid.stride, MAX_WIDTH);
    for (divisor, multiple) in [
        (width, MAX_WIDTH.into()),
        (grid.stride, width),
        (width, grid.length),
        (grid.length, b.invocations()),
    ] {
        is_suitable = b.both(is_suitable, b.divides(divisor, multiple));
    }
    // A row of one subgroup is left to `lane-rows`, which needs no barrier.
    b.both(is_suitable, b.less(width, grid.length))
}

fn fits(b: &Body, grid: Grid, slots: u32) -> Value {
    let needed = b.mul(b.div(b.invocations(), b.width()), grid.stride);
    b.both(has_suitable_shape(b, grid), b.at_least(slots, needed))
}

/// The slots in each buffer, for elements of this many words.
fn wanted_slots(config: &Config, task: &Task, words: u32) -> u32 {
    let width = config.layout.width().unwrap_or(config.policy().double_buffered_min_width);
    let subgroups = config.max_invocations.map(|size| size.div_ceil(width));
    let stride = Grid::largest(config, task, |_, grid| grid.stride);
    let default = DEFAULT_SLOTS.max(DEFAULT_WORDS / words);
    match (subgroups, stride) {
        (Some(subgroups), Some(stride)) => subgroups.saturating_mul(stride.min(width)),
        (Some(subgroups), None) => default.min(subgroups.saturating_mul(width)),
        (None, _) => default,
    }
}

impl ColumnPartials {
    /// The most words of an element that the budget has room for.
    pub fn affordable_words(planner: &Planner, task: &Task) -> u32 {
        planner.fold_budget() / 2 / wanted_slots(planner.config, task, task.monoid.words())
    }

    /// The caller must make sure of the linear layout, as `IfLinear` does.
    pub fn plan(planner: &Planner, task: &Task) -> Option<FoldPlan> {
        let config = planner.config;
        if task.is_scan() || !config.keeps_state() || !config.can_shuffle() {
            return None;
        }
        let len = wanted_slots(config, task, task.monoid.words());
        let slots = Slots::interleaved(config, Region::DoubleBuffer, len, &task.monoid.parts());
        let applies = Grid::check(config, task, |b, grid| fits(b, grid, len));
        if applies == Holds::Never || slots.total_words() > planner.fold_budget() / 2 {
            return None;
        }
        Some(Rc::new(Self { slots, applies }))
    }
}

/// How many lanes of a column share the reads of its partials. It is a power of two that divides
/// their number.
fn readers(b: &Body, partials: Value, lanes_in_column: Value) -> Value {
    let stretches = b.div(partials, MIN_STRETCH);
    let lowest_set_bit = b.bit_and(stretches, b.sub(0, stretches));
    b.select(b.divides(MIN_STRETCH, partials), b.min(lowest_set_bit, lanes_in_column), 1)
}

impl Fold for ColumnPartials {
    fn resources(&self) -> Resources {
        Resources::new("column-partials").with_slots(&self.slots)
    }

    fn is_guarded(&self) -> bool {
        self.applies != Holds::Always
    }

    fn guard(&self, b: &Body, folder: &Folder) -> Value {
        fits(b, Grid::of(b, folder), self.slots.len)
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let Grid { length, stride } = Grid::of(b, folder);
        let slots = b.take_buffer(&self.slots);
        let width = b.width();
        let max_lanes = b.config.layout.width().unwrap_or(MAX_WIDTH);
        let index = b.index();
        let column = b.rem(index, stride);
        let slot_of = |subgroup| b.add(b.mul(subgroup, stride), column);

        let partial = butterfly::reduce_columns(b, folder, value, stride..width, max_lanes);
        let is_last_of_column = b.at_least(b.rem(index, width), b.sub(width, stride));
        b.when(is_last_of_column, || b.write(&slots, slot_of(b.div(index, width)), &partial));
        b.barrier();

        let partials = b.div(length, width);
        let readers = readers(b, partials, b.div(width, stride));
        let stretch = b.div(partials, readers);
        let reader = b.rem(b.div(index, stride), readers);
        let row = b.select(b.equal(length, b.invocations()), 0, b.div(index, length));
        let first_slot = slot_of(b.add(b.mul(row, partials), b.mul(reader, stretch)));
        // A row has at least two subgroups, so a stretch has at least two slots.
        let first = b.read(&slots, first_slot);
        let stretch_total = b.fold_range(b.sub(stretch, 1), 1, &first, |step, sum| {
            let slot = b.add(first_slot, b.mul(b.add(step, 1), stride));
            folder.combine(b, sum, &b.read(&slots, slot))
        });
        let distances = || stride..b.mul(stride, readers);
        let total = butterfly::reduce_columns(b, folder, &stretch_total, distances(), max_lanes);
        butterfly::share_results(b, folder, &total, distances())
    }
}
