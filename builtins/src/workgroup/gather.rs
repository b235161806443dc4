//! `gather`: a reduction over rows or columns of any size, through shared memory.
//!
//! Each invocation holds the fold of a *block* of its column. At first that block is just its own
//! value. In each step:
//!
//! 1. Every invocation writes its block's fold to its slot, and there is a barrier.
//! 2. It reads and folds up to eight neighbouring blocks, its own among them, and there is a second
//!    barrier. Its block is now eight times as tall.
//!
//! For a sum of ones over rows of 20, invocation 17 holds 1, then 4, and then 8 + 8 + 4 = 20.
//!
//! The order in which values are combined depends only on the row's length and the stride, so it
//! is the same on every device.
//!
//! - **Preconditions:** none. It uses no subgroup operation.
//! - **Barriers:** two in each pass of each step. A column of H invocations takes log8(H) steps.
//! - **Scratch:** a slot for each invocation. With fewer slots, each step takes several passes.

use super::{
    grid::Grid,
    passes::{DEFAULT_INVOCATIONS, Passes, Tile},
};
use crate::{
    build::{Body, Region, Slots, Trip, Unrolling, Value},
    monoid::Folder,
    plan::{Columns, Fold, FoldPlan, Planner, Resources, Task},
    target::{Shape, WIDEST_CPU_SUBGROUP, Workaround},
};
use std::rc::Rc;

/// The number of blocks that each step combines.
const RADIX: u32 = 8;

#[derive(Debug)]
pub struct Gather {
    passes: Passes,
    slots: Slots,
    unrolling: Unrolling,
    /// The slot through which the columns' height passes, where it cannot bound a loop with barriers
    /// as it is.
    uniform_height: Option<Slots>,
}

/// An invocation's column.
struct Column {
    stride: Value,
    /// The number of invocations in the tallest column of the workgroup.
    height: Value,
    /// The number of invocations that come before this one in its column.
    rank: Value,
    /// The index of the first invocation that is past this one's row.
    row_end: Value,
    /// Whether all the workgroup's columns are equally tall.
    is_regular: Value,
}

fn height(b: &Body, grid: Grid) -> Value {
    let length = b.min(grid.length, b.invocations());
    b.div_ceil(length, b.min(grid.stride, length))
}

impl Column {
    fn new(b: &Body, grid: Grid) -> Self {
        let index = b.index();
        let invocations = b.invocations();
        let length = b.min(grid.length, invocations);
        let stride = b.min(grid.stride, length);
        let position = b.select(b.equal(length, invocations), index, b.rem(index, length));
        Self {
            stride,
            height: height(b, grid),
            rank: b.div(position, stride),
            row_end: b.min(b.add(b.sub(index, position), length), invocations),
            is_regular: b.both(b.divides(length, invocations), b.divides(stride, length)),
        }
    }
}

fn wanted_slots(planner: &Planner) -> u32 {
    planner.config.max_invocations.unwrap_or(DEFAULT_INVOCATIONS)
}

impl Gather {
    /// The most words of an element that the budget has room for, in one pass.
    pub fn affordable_words(planner: &Planner) -> u32 {
        planner.fold_budget() / wanted_slots(planner)
    }

    /// `unrolling` is for the reads of a step, and for the steps if their number is not a constant.
    pub fn plan(planner: &Planner, task: &Task, unrolling: Unrolling) -> FoldPlan {
        let config = planner.config;
        let parts = task.monoid.parts();
        let slot_words = Slots::interleaved(config, Region::Partials, 1, &parts).total_words();
        let max_slots = wanted_slots(planner).min(planner.fold_budget() / slot_words);
        let passes = Passes::new(config, config.max_invocations, max_slots);

        let heights = Grid::measure_each(config, task, height);
        let is_height_constant = matches!(heights[..], [Some(_)]);
        let needs_proof = config.features.demands_uniformity && !is_height_constant;
        // On that driver a missing lane loads a stride of 0, and would take more steps than the rest.
        let may_meet_bug = config.needs(Workaround::UnbranchedShortSubgroups)
            && task.columns == Columns::Each(None)
            && !matches!(config.shape, Shape::Fixed([x, ..]) if x.is_multiple_of(WIDEST_CPU_SUBGROUP));
        Rc::new(Self {
            slots: Slots::interleaved(config, Region::Partials, passes.capacity, &parts),
            passes,
            unrolling,
            uniform_height: (needs_proof || may_meet_bug)
                .then(|| Slots::words(config, Region::Uniform, 1)),
        })
    }

    /// One step, which starts from blocks that are `block_height` invocations tall.
    fn step(
        &self,
        b: &Body,
        folder: &Folder,
        column: &Column,
        block_height: Value,
        value: &[Value],
    ) -> Vec<Value> {
        let index = b.index();
        let blocks_in_column = b.div_ceil(column.height, block_height);
        // The first block is read before the loop, which then needs a second one to read.
        let blocks_to_fold = b.max(b.min(blocks_in_column, RADIX), 2);
        let new_height = b.mul(block_height, blocks_to_fold);
        let is_last_step = b.at_least(RADIX, blocks_in_column);
        let rank_in_new_block = b.select(is_last_step, column.rank, b.rem(column.rank, new_height));
        let are_all_present = b.both(column.is_regular, b.divides(new_height, column.height));
        // Each block is read from its first invocation. These two are in units of the index.
        let first = b.sub(index, b.mul(rank_in_new_block, column.stride));
        let spacing = b.mul(block_height, column.stride);

        self.passes.run(b, b.invocations(), value, |tile: Tile, sum| {
            let target = tile.locate(b, index);
            b.when(target.is_inside, || b.write(&self.slots, target.slot, value));
            b.barrier();
            let source = tile.locate(b, first);
            let sum = b.select_each(source.is_inside, &b.read(&self.slots, source.slot), sum);
            let sum = b.fold_range_with(
                self.unrolling,
                b.sub(blocks_to_fold, 1),
                1,
                &sum,
                |step, sum| {
                    let place = b.add(first, b.mul(b.add(step, 1), spacing));
                    let is_present = b.either(are_all_present, b.less(place, column.row_end));
                    // A read past the row's end uses the first block instead, which keeps it in bounds.
                    let source = tile.locate(b, b.select(is_present, place, first));
                    let extended = folder.combine(b, sum, &b.read(&self.slots, source.slot));
                    b.select_each(b.both(is_present, source.is_inside), &extended, sum)
                },
            );
            b.barrier();
            sum
        })
    }
}

impl Fold for Gather {
    fn resources(&self) -> Resources {
        let mut resources = Resources::new("gather").with_slots_per_invocation(&self.slots, 1);
        if let Some(slot) = &self.uniform_height {
            resources = resources.with_slots(slot);
        }
        resources.with_step(self.passes.resources())
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let column = Column::new(b, Grid::of(b, folder));
        if let Some(height) = column.height.known() {
            let blocks = std::iter::successors(Some(1u32), |block| block.checked_mul(RADIX));
            return blocks
                .take_while(|block| *block < height)
                .fold(value.to_vec(), |sum, block| {
                    self.step(b, folder, &column, block.into(), &sum)
                });
        }
        let height = match &self.uniform_height {
            Some(slot) => {
                let has_short_subgroup = b.not(b.divides(WIDEST_CPU_SUBGROUP, b.shape()[0]));
                let is_needed =
                    b.either(b.config.features.demands_uniformity.into(), has_short_subgroup);
                let height = [column.height];
                b.update_if(is_needed, &height, || b.prove_uniform(slot, &height))[0]
            }
            None => column.height,
        };
        b.repeat(self.unrolling, 1.into(), value, |block, sum| {
            let state = self.step(b, folder, &column, block, sum);
            let next = b.mul(block, RADIX);
            Trip { counter: next, state, repeats: b.less(next, height) }
        })
    }
}
