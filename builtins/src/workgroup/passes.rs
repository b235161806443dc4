//! Takes a list through fewer slots than it has items, a tile at a time.

use crate::{
    build::{Body, Region, Slots, Value},
    plan::Resources,
    target::{Config, Shape},
};

#[derive(Clone, Debug)]
pub struct Passes {
    pub capacity: u32,
    /// The list is sure to fit, so there is no loop.
    pub is_single: bool,
    /// A slot that the list's length goes through, where barriers need it to be provably uniform.
    proof: Option<Slots>,
}

/// The part of the list that one pass takes.
#[derive(Clone, Copy)]
pub struct Tile {
    pub first: Value,
    pub len: Value,
    is_whole: bool,
}

impl Tile {
    /// Whether an item of the list is in it, and the item's slot, which is in range even if not.
    pub fn place(self, b: &Body, item: Value) -> (Value, Value) {
        if self.is_whole {
            return (true.into(), item);
        }
        let slot = b.sub(item, self.first);
        let is_inside = b.less(slot, self.len);
        (is_inside, b.select(is_inside, slot, 0))
    }
}

impl Passes {
    /// For a list of at most `most` items, through at most `capacity` slots.
    pub fn new(config: &Config, most: Option<u32>, capacity: u32) -> Self {
        let is_single = most.is_some_and(|most| most <= capacity);
        let passes = Self {
            capacity: capacity.min(most.unwrap_or(capacity)).max(1),
            is_single,
            proof: None,
        };
        if is_single { passes } else { passes.with_uniform_length(config) }
    }

    /// For a strategy that has barriers in a loop over a tile's length.
    pub fn with_uniform_length(self, config: &Config) -> Self {
        let needs_proof =
            config.features.demands_uniformity && !matches!(config.shape, Shape::Fixed(_));
        Self { proof: needs_proof.then(|| Slots::words(config, Region::Uniform, 1)), ..self }
    }

    pub fn resources(&self) -> Resources {
        self.proof
            .iter()
            .fold(Resources::default(), |resources, slots| resources.slots(slots).barriers(2))
    }

    pub fn run(
        &self,
        b: &Body,
        mut count: Value,
        start: &[Value],
        pass: impl FnOnce(Tile, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        if let Some(slots) = &self.proof {
            count = b.announce(slots, b.equal(b.index(), 0), &[count])[0];
        }
        if self.is_single {
            return pass(Tile { first: 0.into(), len: count, is_whole: true }, start);
        }
        b.fold_range((count, self.capacity), start, |first, state| {
            let len = b.min(self.capacity, b.sub(count, first));
            pass(Tile { first, len, is_whole: false }, state)
        })
    }
}
