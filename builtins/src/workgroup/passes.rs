//! Takes a list through scratch that has fewer slots than the list has items.
//!
//! Each pass handles one *tile* of consecutive items. A list of 600 items goes through 256 slots in
//! three passes, of 256, 256 and 88. If the list is known to fit, there is one pass and no loop.

use crate::{
    build::{Body, Region, Slots, Trip, Unrolling, Value},
    plan::Resources,
    target::Config,
};

/// Where the workgroup's size has no known bound, scratch is sized for this many invocations.
pub const DEFAULT_INVOCATIONS: u32 = 256;

#[derive(Clone, Debug)]
pub struct Passes {
    /// The number of items in a full tile.
    pub capacity: u32,
    /// The list is sure to fit, so there is no loop.
    pub is_single: bool,
    /// The driver knows the list's length. If that fits, it drops the loop and its checks.
    has_settled_length: bool,
    /// WGSL allows barriers in a loop only if its bounds are provably uniform. If that needs proof,
    /// the list's length goes through this slot.
    uniform_length: Option<Slots>,
}

/// The part of the list that one pass takes.
#[derive(Clone, Copy)]
pub struct Tile {
    /// The place in the list of the tile's first item.
    pub first: Value,
    pub len: Value,
    pub is_whole_list: Value,
}

/// Where an item of the list is, relative to a tile.
#[derive(Clone, Copy)]
pub struct Location {
    pub is_inside: Value,
    /// The item's slot. For an item outside the tile this is 0, so it is always safe to read.
    pub slot: Value,
}

impl Tile {
    pub fn locate(self, b: &Body, place: Value) -> Location {
        if self.is_whole_list.known() == Some(1) {
            return Location { is_inside: true.into(), slot: place };
        }
        // For an item before the tile, the subtraction wraps round to a large number.
        let slot = b.sub(place, self.first);
        let is_inside = b.either(self.is_whole_list, b.less(slot, self.len));
        Location { is_inside, slot: b.select(is_inside, slot, 0) }
    }
}

impl Passes {
    /// Plans for a list of at most `max_len` items, if that is known, and at most `max_slots` slots.
    pub fn new(config: &Config, max_len: Option<u32>, max_slots: u32) -> Self {
        let is_single = max_len.is_some_and(|len| len <= max_slots);
        let capacity = max_slots.min(max_len.unwrap_or(max_slots)).max(1);
        let passes = Self { capacity, is_single, has_settled_length: false, uniform_length: None };
        if is_single { passes } else { passes.with_uniform_length(config) }
    }

    /// Says that the list's length depends only on the workgroup's size and its number of items.
    pub fn over_tile(self, config: &Config) -> Self {
        Self { has_settled_length: config.has_settled_size(), ..self }
    }

    /// Makes a tile's length provably uniform even with one pass. This is for a strategy that has
    /// barriers in a loop over that length.
    pub fn with_uniform_length(self, config: &Config) -> Self {
        let needs_proof = config.features.demands_uniformity && !config.has_settled_size();
        Self {
            uniform_length: needs_proof.then(|| Slots::words(config, Region::Uniform, 1)),
            ..self
        }
    }

    pub fn resources(&self) -> Resources {
        match &self.uniform_length {
            Some(slot) => Resources::default().with_slots(slot),
            None => Resources::default(),
        }
    }

    /// Runs `pass` on each tile of a list of `len` items. Each pass gets the state that the previous
    /// one returned, and the last state is the result.
    pub fn run(
        &self,
        b: &Body,
        len: Value,
        start: &[Value],
        pass: impl FnOnce(Tile, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let len = match &self.uniform_length {
            Some(slot) => b.prove_uniform(slot, &[len])[0],
            None => len,
        };
        let fits = match self.has_settled_length {
            _ if self.is_single => true.into(),
            true => b.at_least(self.capacity, len),
            false => Value::from(false),
        };
        if self.is_single || len.known().is_some_and(|len| len <= self.capacity) {
            return pass(Tile { first: 0.into(), len, is_whole_list: true.into() }, start);
        }
        b.repeat(Unrolling::Allowed, 0.into(), start, |first, state| {
            let are_all_full = len.known().is_some_and(|len| len.is_multiple_of(self.capacity));
            let tile_len = if are_all_full {
                self.capacity.into()
            } else {
                b.min(self.capacity, b.sub(len, first))
            };
            let state = pass(Tile { first, len: tile_len, is_whole_list: fits }, state);
            let next = b.add(first, self.capacity);
            Trip { counter: next, state, repeats: b.both(b.not(fits), b.less(next, len)) }
        })
    }
}
