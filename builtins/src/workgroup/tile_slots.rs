//! Slots for a tile, which is all the items of a workgroup.
//!
//! Where the workgroup's size is a specialisation constant, the driver can often compute the array's
//! length from it. The plan then provides for the largest workgroups, and smaller ones pay nothing
//! for that.

use super::passes::{DEFAULT_INVOCATIONS, Passes};
use crate::{
    build::{ItemCount, Region, Slots},
    catalogue::Scalar,
    plan::{Planner, Resources},
    target::Config,
};

/// No GPU has larger workgroups.
pub const LARGEST_USUAL_WORKGROUP: u32 = 1024;
/// Drivers move up to this many adjacent words with one instruction.
const MAX_INTERLEAVED_WORDS: u32 = 4;

/// The region for words that atomics update. That is the items' own, unless atomics need an array
/// of their own.
pub fn region_for_atomics(config: &Config) -> Region {
    if config.features.typed_atomics || config.borrows_scratch {
        Region::Bins
    } else {
        Region::Items
    }
}

pub fn words_of(parts: &[Scalar]) -> u32 {
    parts.iter().map(|part| part.words()).sum()
}

/// Whether an array of these elements gets its length from the workgroup's size. A small workgroup
/// must then use only the start of the array, so the elements are interleaved, with no padding.
fn follows_size(config: &Config, parts: &[Scalar]) -> bool {
    let words = words_of(parts);
    let is_one_array = parts.len() == 1 || !parts.iter().any(|part| config.keeps_whole(*part));
    let is_packed = words.is_power_of_two() && words <= MAX_INTERLEAVED_WORDS;
    config.sizes_scratch_late() && is_one_array && is_packed
}

/// The number of invocations for which to size an array of these elements.
pub fn planned_invocations(config: &Config, parts: &[Scalar]) -> u32 {
    let if_unbounded =
        if follows_size(config, parts) { LARGEST_USUAL_WORKGROUP } else { DEFAULT_INVOCATIONS };
    config.max_invocations.unwrap_or(if_unbounded)
}

/// Room for `len` elements, laid out so that the array can follow the size where that is possible.
pub fn slots(config: &Config, region: Region, len: u32, parts: &[Scalar]) -> Slots {
    if follows_size(config, parts) {
        Slots::interleaved(config, region, len, parts)
    } else {
        Slots::new(config, region, len, parts)
    }
}

/// A slot for each item of a tile, or as many as the budget allows and the passes that they need.
#[derive(Debug)]
pub struct TileSlots {
    pub count: ItemCount,
    pub passes: Passes,
    pub slots: Slots,
}

impl TileSlots {
    pub fn new(planner: &Planner, region: Region, parts: &[Scalar], count: ItemCount) -> Self {
        let config = planner.config;
        let wanted = planned_invocations(config, parts).saturating_mul(count.planned());
        let affordable = (planner.item_budget / words_of(parts)).max(1);
        let max_len = config.max_invocations.and(count.known()).map(|_| wanted);
        let capacity = if config.invocations().and(count.known()).is_some() {
            // Passes of equal length take the least memory for their number.
            wanted.div_ceil(wanted.div_ceil(affordable))
        } else {
            wanted.min(affordable)
        };
        let passes = Passes::new(config, max_len, capacity).over_tile(config);
        Self { count, slots: slots(config, region, passes.capacity, parts), passes }
    }

    pub fn resources(&self, name: &'static str) -> Resources {
        let resources = Resources::new(name).with_step(self.passes.resources());
        resources.with_slots_per_item(&self.slots, self.count)
    }
}
