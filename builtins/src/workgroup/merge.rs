//! `merge`: ranks keys by a merge sort in which no key leaves its registers.
//!
//! Each key tracks its place among the keys of a run of invocations. In each round the keys are
//! written to their places, and a binary search of the neighbouring run gives each its place in the
//! two together. Equal keys keep their order: those of the earlier run count as smaller.
//!
//! It uses no subgroup operation, so any layout will do. Two barriers in each of log2(invocations)
//! rounds, and a slot per key. With fewer slots the workgroup goes in tiles, and everyone outside
//! a tile searches it once it is sorted.

use super::{
    exchange::DEFAULT_INVOCATIONS,
    passes::{Passes, Tile},
};
use crate::{
    build::{Body, Region, Slots, Unrolling, Value, code::Statement},
    catalogue::Scalar,
    plan::{Planner, Resources},
};

#[derive(Debug)]
pub struct Merge {
    items: u32,
    order: Order,
    /// Over invocations.
    tiles: Passes,
    slots: Slots,
    /// Every run is full and has a power of two of keys, so searches need no bounds.
    is_even: bool,
}

/// What says which of two keys is first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Words,
    /// The user's comparator.
    Custom,
    /// That, on keys that each end in whether they are valid.
    CustomOrInvalid,
}

/// Sorted keys in scratch.
#[derive(Clone, Copy)]
struct Sorted {
    first: Value,
    len: Value,
    /// The invocations that it would have if full: a power of two.
    run: Value,
    /// It comes before the searcher, so its equal keys count.
    is_earlier: Value,
}

impl Merge {
    pub fn new(planner: &Planner, parts: &[Scalar], order: Order, items: u32) -> Self {
        let (config, words) =
            (planner.config, parts.iter().map(|part| part.bits().div_ceil(32)).sum::<u32>());
        let wanted = config.invocations().unwrap_or(DEFAULT_INVOCATIONS);
        let affordable = (planner.budget / (items * words)).max(1);
        let fits = config.max_invocations.is_some_and(|most| most <= wanted.min(affordable));
        let tile = if fits { wanted } else { 1 << wanted.min(affordable).ilog2() };
        let tiles = Passes::new(config, config.max_invocations, tile).with_uniform_length(config);
        let slots = Slots::new(config, Region::Items, tiles.capacity * items, parts);
        let is_even =
            fits && config.invocations().is_some_and(|size| (size * items).is_power_of_two());
        Self { items, order, tiles, slots, is_even }
    }

    fn precedes(&self, b: &Body, left: &[Value], right: &[Value]) -> Value {
        let compare = |len: usize| {
            let results = vec![b.fresh(Scalar::Bool)];
            b.push(Statement::Combine {
                operands: [left[..len].to_vec(), right[..len].to_vec()],
                results: results.clone(),
            });
            results
        };
        let last = left.len() - 1;
        match self.order {
            Order::Words => b.precedes(left, right),
            Order::Custom => compare(left.len())[0],
            Order::CustomOrInvalid => {
                b.update(b.both(left[last], right[last]), &left[last..], || compare(last))[0]
            }
        }
    }

    pub fn resources(&self) -> Resources {
        let rounds = self.tiles.capacity.next_power_of_two().ilog2().max(1)
            + u32::from(!self.tiles.is_single);
        Resources::new("merge")
            .with(self.tiles.resources())
            .slots_each(&self.slots, self.items)
            .barriers(2 * rounds)
    }

    /// For each key, how many of the sorted ones come before it.
    fn search(&self, b: &Body, sorted: Sorted, keys: &[Vec<Value>]) -> Vec<Value> {
        let tie = b.select(sorted.is_earlier, 1, 0);
        // For one word, "below key + tie" is "at most key + tie - 1", unless that wraps.
        let is_one_word = self.order == Order::Words && keys[0].len() == 1;
        let bounds: Vec<Value> =
            keys.iter().filter(|_| is_one_word).map(|key| b.add(key[0], b.sub(tie, 1))).collect();
        let is_before = |probe: &[Value], item: usize| match probe {
            [word] if is_one_word => b.at_least(bounds[item], *word),
            _ if self.order != Order::Words => {
                let [left, right] = [[&keys[item][..], probe], [probe, &keys[item]]]
                    .map(|[x, y]| b.choose(sorted.is_earlier, x, y));
                let is_first = self.precedes(b, &left, &right);
                b.select(sorted.is_earlier, b.not(is_first), is_first)
            }
            _ => b.precedes(&[probe, &[0.into()]].concat(), &[&keys[item][..], &[tie]].concat()),
        };
        let end = b.add(sorted.first, sorted.len);
        let advance = |step: Value, places: &[Value]| {
            let one = |(item, place): (usize, &Value)| {
                let next = b.add(*place, step);
                let fits = if self.is_even { true.into() } else { b.at_least(end, next) };
                let probe = b.read(&self.slots, b.select(fits, b.add(*place, b.sub(step, 1)), 0));
                b.select(fits, b.select(is_before(&probe, item), next, *place), *place)
            };
            places.iter().enumerate().map(one).collect::<Vec<_>>()
        };
        let mut places = vec![sorted.first; keys.len()];
        let widest = b.mul(sorted.run, 1u32 << self.items.ilog2());
        let first_step = if self.is_even { b.div(widest, 2) } else { widest };
        if first_step.known() != Some(0) {
            places = b.repeat(Unrolling::Allowed, (first_step, &places), |step, places| {
                let next = b.shift_right(step, 1);
                (next, advance(step, places), b.differs(next, 0))
            });
        }
        if self.is_even {
            places = advance(1.into(), &places);
        }
        let count = |(place, key): (Value, &Vec<Value>)| {
            let wrapped = if is_one_word { b.equal(b.or(key[0], tie), 0) } else { false.into() };
            b.select(wrapped, 0, b.sub(place, sorted.first))
        };
        places.into_iter().zip(keys).map(count).collect()
    }

    /// Writes the keys of a tile's invocations to their places, and lets everyone search.
    fn round(
        &self,
        b: &Body,
        is_inside: Value,
        keys: &[Vec<Value>],
        places: &[Value],
        sorted: Sorted,
    ) -> Vec<Value> {
        b.when(is_inside, || {
            keys.iter().zip(places).for_each(|(key, place)| b.write(&self.slots, *place, key))
        });
        b.barrier();
        let counts = self.search(b, sorted, keys);
        b.barrier();
        counts
    }

    /// For each key, how many of the tile's come before it.
    fn rank_in_tile(&self, b: &Body, tile: Tile, keys: &[Vec<Value>], own: &[Value]) -> Vec<Value> {
        let (is_inside, member) = tile.place(b, b.index());
        let keys_of = |invocations| b.mul(invocations, self.items);
        let start: Vec<Value> = own.iter().map(|rank| b.add(keys_of(member), *rank)).collect();
        let places = b.fold_doubling(tile.len, &start, |run, places| {
            let is_later = b.differs(b.mask(member, run), 0);
            let first = b.xor(b.sub(member, b.rem(member, run)), run);
            let len = b.min(run, b.sub(tile.len, b.min(first, tile.len)));
            let sorted =
                Sorted { first: keys_of(first), len: keys_of(len), run, is_earlier: is_later };
            let shift = b.select(is_later, keys_of(run), 0);
            let counts = self.round(b, is_inside, keys, places, sorted);
            places
                .iter()
                .zip(counts)
                .map(|(place, count)| b.add(b.sub(*place, shift), count))
                .collect()
        });
        if self.tiles.is_single {
            return places;
        }
        let is_earlier = b.less(tile.first, b.index());
        let sorted = Sorted {
            first: 0.into(),
            len: keys_of(tile.len),
            run: self.tiles.capacity.into(),
            is_earlier,
        };
        b.choose(is_inside, &places, &self.round(b, is_inside, keys, &places, sorted))
    }

    /// Each key's place in a stable sort of the workgroup's.
    pub fn rank(&self, b: &Body, keys: &[Vec<Value>]) -> Vec<Value> {
        let mut own: Vec<Value> = (0..self.items).map(Value::from).collect();
        for later in 0..keys.len() {
            for earlier in 0..later {
                let overtakes = b.select(self.precedes(b, &keys[later], &keys[earlier]), 1, 0);
                (own[earlier], own[later]) =
                    (b.add(own[earlier], overtakes), b.sub(own[later], overtakes));
            }
        }
        self.tiles.run(b, b.invocations(), &vec![0.into(); keys.len()], |tile, ranks| {
            let counts = self.rank_in_tile(b, tile, keys, &own);
            ranks.iter().zip(counts).map(|(rank, count)| b.add(*rank, count)).collect()
        })
    }
}
