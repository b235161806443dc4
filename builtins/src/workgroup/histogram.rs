//! `bins`: a histogram, with one atomic addition for each key.
//!
//! 1. Each invocation clears the bins that it will report, and there is a barrier.
//! 2. Each key adds 1, or its weight, to its bin, and there is a barrier.
//! 3. Each invocation reads its bins, and a third barrier frees them.
//!
//! If four invocations have the keys `3 1 1 0`, they get the counts `1 2 0 1`.
//!
//! - **Preconditions:** none. Any layout will do.
//! - **Barriers:** three in each pass.
//! - **Scratch:** a word for each bin. With fewer words, the bins take several passes.

use super::tile_slots::{TileSlots, region_for_atomics};
use crate::{
    build::{Body, Carrier, ItemCount, PerItem, Value},
    catalogue::Scalar,
    plan::{Planner, Resources},
};
use rspirv::spirv::Op;

#[derive(Debug)]
pub struct Histogram {
    bins: TileSlots,
}

/// What an invocation's keys add to a histogram.
pub struct Entries {
    pub count: ItemCount,
    /// Each key's bin. One that is past the last bin is not counted.
    pub bins: PerItem,
    pub weights: PerItem,
    pub are_counted: PerItem,
}

impl Histogram {
    /// Plans a histogram in which each invocation gets the counts of this many consecutive bins.
    pub fn new(planner: &Planner, bins_per_invocation: ItemCount) -> Self {
        let region = region_for_atomics(planner.config);
        Self { bins: TileSlots::new(planner, region, &[Scalar::I32], bins_per_invocation) }
    }

    pub fn resources(&self) -> Resources {
        self.bins.resources("bins")
    }

    /// The counts of the invocation's bins.
    pub fn count(&self, b: &Body, entries: &Entries) -> PerItem {
        let TileSlots { count: reported, ref passes, ref slots } = self.bins;
        let first_reported = b.mul(b.index(), b.item_count(reported));
        let no_counts = b.map_to_one(reported, &[], |_, _| Value::from(0));
        let counts = Carrier::new(b, reported, [no_counts.ty()]);
        let start = counts.put(b, &[no_counts]);
        let end = passes.run(b, b.tile_items(reported), &start, |tile, state| {
            let locate = |number: Value| tile.locate(b, b.add(first_reported, number));
            b.map_items(reported, &[], |number, _| {
                let bin = locate(number);
                b.when(bin.is_inside, || b.write(slots, bin.slot, &[0.into()]));
                Vec::new()
            });
            b.barrier();

            let keys = [&entries.bins, &entries.weights, &entries.are_counted];
            b.for_each_item(entries.count, &keys, |key| {
                let slot = b.sub(key[0], tile.first);
                // The bin of an invocation that has returned is undefined, so it must not reach an `and`.
                let is_in_pass = b.select(key[2], b.less(slot, tile.len), false);
                b.when(is_in_pass, || b.atomic(slots, Op::AtomicIAdd, slot, key[1]));
            });
            b.barrier();

            let counted = b.map_to_one(reported, &[&counts.get(state)[0]], |number, earlier| {
                let bin = locate(number);
                b.select(bin.is_inside, b.read_word(slots, bin.slot), earlier[0])
            });
            b.barrier();
            counts.put(b, &[counted])
        });
        counts.get(&end).remove(0)
    }
}
