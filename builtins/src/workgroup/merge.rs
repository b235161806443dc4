//! `merge`: ranks keys by a merge sort in which each key stays in its invocation's registers.
//!
//! Each key keeps track of its place within a sorted *run* of invocations. A run starts as one
//! invocation, which ranks its own keys by comparing every pair. In each round:
//!
//! 1. Every key is written to its place in its run, and there is a barrier.
//! 2. A binary search of the neighbouring run counts the keys there that come before it. Adding
//!    that count gives its place in the two runs together. A second barrier frees the slots.
//!
//! For the runs `2 5` and `1 5`, the key 2 has place 0 and finds one smaller key, so its new place
//! is 1. An equal key counts only if it is in the earlier run. So the first 5 gets place 2 and the
//! second gets place 3, and the sort is stable.
//!
//! With too few slots for all the keys, the workgroup is sorted one *tile* of invocations at a time.
//! Once a tile is sorted, every other invocation searches it, and a key's rank is the sum of its
//! counts over all the tiles.
//!
//! - **Preconditions:** none. It uses no subgroup operation, so any layout will do.
//! - **Barriers:** two in each of log2(N) rounds.
//! - **Scratch:** a slot for each key.

use super::{
    passes::{Passes, Tile},
    tile_slots,
};
use crate::{
    build::{Body, Region, Slots, Trip, Unrolling, Value},
    catalogue::Scalar,
    plan::{Planner, Resources},
};

/// The estimate of the cost counts at most this many rounds, which 1,024 invocations take.
const MAX_COUNTED_ROUNDS: u32 = 10;

#[derive(Debug)]
pub struct Merge {
    items: u32,
    comparison: Comparison,
    /// These passes are over invocations, not keys.
    tiles: Passes,
    slots: Slots,
}

/// How two keys are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    /// As unsigned numbers, whose highest word comes first.
    Words,
    /// By the user's comparator.
    Custom,
    /// By the user's comparator, but each key ends with a boolean that says whether it is valid.
    /// Invalid keys come last, and the comparator never sees them.
    CustomWithValidity,
}

/// A sorted run of keys in scratch.
#[derive(Clone, Copy)]
struct SortedRun {
    first_slot: Value,
    /// The number of keys.
    len: Value,
    /// The number of invocations that it would have if it were full, which is a power of two.
    full_invocations: Value,
    /// It comes before the invocation that searches it, so its equal keys count as smaller.
    is_earlier: Value,
    /// It is full and has a power of two of keys, so a search needs no check of bounds.
    is_full: Value,
}

impl Merge {
    pub fn new(planner: &Planner, parts: &[Scalar], comparison: Comparison, items: u32) -> Self {
        let config = planner.config;
        let wanted = tile_slots::planned_invocations(config, parts);
        let words_per_invocation = items * tile_slots::words_of(parts);
        let affordable = wanted.min((planner.item_budget / words_per_invocation).max(1));
        let is_one_tile = config.max_invocations.is_some_and(|size| size <= affordable);
        let tile_invocations = if is_one_tile { wanted } else { 1 << affordable.ilog2() };
        let tiles = Passes::new(config, config.max_invocations, tile_invocations)
            .over_tile(config)
            .with_uniform_length(config);
        let slots = tile_slots::slots(config, Region::Items, tiles.capacity * items, parts);
        Self { items, comparison, tiles, slots }
    }

    pub fn resources(&self) -> Resources {
        Resources::new("merge")
            .with_step(self.tiles.resources())
            .with_slots_per_invocation(&self.slots, self.items)
    }

    /// An estimate of its instructions for a workgroup of this size.
    pub fn cost(&self, b: &Body, invocations: Value) -> Value {
        let tiles = b.div_ceil(invocations, self.tiles.capacity);
        let rounds = b.floor_log2(b.min(invocations, self.tiles.capacity), MAX_COUNTED_ROUNDS);
        // The rounds' searches have half as many steps as the square of their number. With several
        // tiles, every key also searches each whole tile.
        let whole_search = (self.tiles.capacity * self.items).ilog2() + 1;
        let steps = b.add(b.mul(rounds, rounds), b.select(b.less(1, tiles), 2 * whole_search, 0));
        b.mul(b.mul(tiles, steps), b.config.policy().sort_costs.merge_step * self.items)
    }

    /// Whether the key `left` comes strictly before the key `right`.
    fn precedes(&self, b: &Body, left: &[Value], right: &[Value]) -> Value {
        let call_comparator = |scalars: usize| {
            let result = vec![b.fresh(Scalar::Bool)];
            b.call_user_function(&left[..scalars], &right[..scalars], &result);
            result
        };
        match self.comparison {
            Comparison::Words => b.long_less(left, right),
            Comparison::Custom => call_comparator(left.len())[0],
            Comparison::CustomWithValidity => {
                // If either key is invalid, then `left` comes first exactly when it is valid.
                let validity = left.len() - 1;
                let are_valid = b.both(left[validity], right[validity]);
                b.update_if(are_valid, &[left[validity]], || call_comparator(validity))[0]
            }
        }
    }

    /// Whether `probe`, a key of the run, comes before `key`. `tie` is 1 if the run is earlier.
    fn probe_precedes(
        &self,
        b: &Body,
        run: SortedRun,
        tie: Value,
        probe: &[Value],
        key: &[Value],
    ) -> Value {
        if self.comparison == Comparison::Words {
            // One more low word breaks the tie.
            return b.long_less(&[probe, &[0.into()]].concat(), &[key, &[tie]].concat());
        }
        // An earlier probe comes first unless the key is strictly less, and a later one only if it
        // is strictly less itself. Swapping the operands makes that one call of the comparator.
        let left = b.select_each(run.is_earlier, key, probe);
        let right = b.select_each(run.is_earlier, probe, key);
        let is_less = self.precedes(b, &left, &right);
        b.select(run.is_earlier, b.not(is_less), is_less)
    }

    /// For each key, the number of the run's keys that come before it.
    fn search(&self, b: &Body, run: SortedRun, keys: &[Vec<Value>]) -> Vec<Value> {
        let tie = b.select(run.is_earlier, 1, 0);
        // For keys of one word, a probe comes first if it is at most `key + tie - 1`. That takes one
        // comparison. It wraps when the key and the tie are both 0, which is put right at the end.
        let is_one_word = self.comparison == Comparison::Words && keys[0].len() == 1;
        let mut largest_earlier = Vec::new();
        if is_one_word {
            largest_earlier.extend(keys.iter().map(|key| b.add(key[0], b.sub(tie, 1))));
        }
        let end = b.add(run.first_slot, run.len);

        // One step of the search moves each place on by `step`, if the last key skipped comes first.
        let advance = |step: Value, places: &[Value]| {
            let mut advanced = Vec::new();
            for (item, &place) in places.iter().enumerate() {
                let next = b.add(place, step);
                let is_in_run = b.either(run.is_full, b.at_least(end, next));
                let slot = b.select(is_in_run, b.add(place, b.sub(step, 1)), 0);
                let probe = b.read(&self.slots, slot);
                let comes_first = if is_one_word {
                    b.at_least(largest_earlier[item], probe[0])
                } else {
                    self.probe_precedes(b, run, tie, &probe, &keys[item])
                };
                advanced.push(b.select(is_in_run, b.select(comes_first, next, place), place));
            }
            advanced
        };

        // A full run of 8 keys takes the steps 4, 2, 1 and 1, which never pass its end. Any other
        // run starts from the largest power of two that it can hold, and checks its bounds.
        let start = vec![run.first_slot; keys.len()];
        let largest_step = b.mul(run.full_invocations, 1u32 << self.items.ilog2());
        let first_step = b.select(run.is_full, b.shift_right(largest_step, 1), largest_step);
        let has_steps = b.either(b.not(run.is_full), b.differs(first_step, 0));
        let places = b.update_if(has_steps, &start, || {
            b.repeat(Unrolling::Allowed, first_step, &start, |step, places| {
                let next_step = b.shift_right(step, 1);
                let state = advance(step, places);
                Trip { counter: next_step, state, repeats: b.differs(next_step, 0) }
            })
        });
        let places = b.update_if(run.is_full, &places, || advance(1.into(), &places));

        let count = |(place, key): (Value, &Vec<Value>)| {
            let has_wrapped =
                if is_one_word { b.equal(b.bit_or(key[0], tie), 0) } else { false.into() };
            b.select(has_wrapped, 0, b.sub(place, run.first_slot))
        };
        places.into_iter().zip(keys).map(count).collect()
    }

    /// One round. The invocations that are in the tile write their keys, and any that `searches`
    /// counts the keys of `run` that come before each of its own.
    fn round(
        &self,
        b: &Body,
        is_in_tile: Value,
        searches: Value,
        keys: &[Vec<Value>],
        places: &[Value],
        run: SortedRun,
    ) -> Vec<Value> {
        b.when(is_in_tile, || {
            for (key, place) in keys.iter().zip(places) {
                b.write(&self.slots, *place, key);
            }
        });
        b.barrier();
        let no_counts = vec![0.into(); keys.len()];
        let counts = b.update_if(searches, &no_counts, || self.search(b, run, keys));
        b.barrier();
        counts
    }

    /// For each key, the number of the tile's keys that come before it.
    fn rank_in_tile(
        &self,
        b: &Body,
        tile: Tile,
        keys: &[Vec<Value>],
        local_ranks: &[Value],
    ) -> Vec<Value> {
        let location = tile.locate(b, b.index());
        let member = location.slot;
        let keys_in = |invocations| b.mul(invocations, self.items);

        // A place is a slot of the tile: the first slot of the key's run, plus its rank in that run.
        let start: Vec<Value> =
            local_ranks.iter().map(|rank| b.add(keys_in(member), *rank)).collect();
        let has_full_runs = self.has_full_runs(b, tile);
        let places = for_each_run_length(b, tile.len, &start, |run_length, places| {
            let is_second_run = b.differs(b.bit_and(member, run_length), 0);
            let run_start = b.bit_and(member, b.sub(0, run_length));
            let neighbour_start = b.xor(run_start, run_length);
            let remaining = b.sub(tile.len, b.min(neighbour_start, tile.len));
            let neighbour_length = b.min(run_length, remaining);
            let neighbour = SortedRun {
                first_slot: keys_in(neighbour_start),
                len: keys_in(neighbour_length),
                full_invocations: run_length,
                is_earlier: is_second_run,
                is_full: has_full_runs,
            };
            // The merged run starts where the first of the two did.
            let shift = b.select(is_second_run, keys_in(run_length), 0);
            let is_inside = location.is_inside;
            let counts = self.round(b, is_inside, is_inside, keys, places, neighbour);
            let merged = |(place, count): (&Value, Value)| b.add(b.sub(*place, shift), count);
            places.iter().zip(counts).map(merged).collect()
        });

        b.update_if(b.not(tile.is_whole_list), &places, || {
            let whole_tile = SortedRun {
                first_slot: 0.into(),
                len: keys_in(tile.len),
                full_invocations: self.tiles.capacity.into(),
                is_earlier: b.less(tile.first, b.index()),
                is_full: has_full_runs,
            };
            let is_outside = b.not(location.is_inside);
            let counts = self.round(b, location.is_inside, is_outside, keys, &places, whole_tile);
            b.select_each(location.is_inside, &places, &counts)
        })
    }

    /// Whether every run of every tile is full, as far as the driver can know that.
    fn has_full_runs(&self, b: &Body, tile: Tile) -> Value {
        if !b.config.has_settled_size() || !self.items.is_power_of_two() {
            return false.into();
        }
        let size = b.invocations();
        let is_power_of_two = b.equal(b.bit_and(size, b.sub(size, 1)), 0);
        // Several tiles each have a power of two of invocations. One invocation has no neighbour.
        let are_tiles_full = b.divides(self.tiles.capacity, size);
        let has_neighbours = b.less(1, b.min(size, self.tiles.capacity));
        let is_one_full_tile = b.both(tile.is_whole_list, is_power_of_two);
        let are_several_full = b.both(b.not(tile.is_whole_list), are_tiles_full);
        b.both(has_neighbours, b.either(is_one_full_tile, are_several_full))
    }

    /// Each key's rank among the keys of its own invocation.
    fn local_ranks(&self, b: &Body, keys: &[Vec<Value>]) -> Vec<Value> {
        let mut ranks: Vec<Value> = (0..self.items).map(Value::from).collect();
        for later in 0..keys.len() {
            for earlier in 0..later {
                let overtakes = b.select(self.precedes(b, &keys[later], &keys[earlier]), 1, 0);
                ranks[earlier] = b.add(ranks[earlier], overtakes);
                ranks[later] = b.sub(ranks[later], overtakes);
            }
        }
        ranks
    }

    /// Each key's place in a stable sort of all the workgroup's keys, which must be blocked.
    pub fn rank(&self, b: &Body, keys: &[Vec<Value>]) -> Vec<Value> {
        let local_ranks = self.local_ranks(b, keys);
        self.tiles.run(b, b.invocations(), &vec![0.into(); keys.len()], |tile, ranks| {
            let counts = self.rank_in_tile(b, tile, keys, &local_ranks);
            ranks.iter().zip(counts).map(|(rank, count)| b.add(*rank, count)).collect()
        })
    }
}

/// Folds `step` over the lengths 1, 2, 4 and so on that are below a tile's length.
fn for_each_run_length(
    b: &Body,
    tile_len: Value,
    start: &[Value],
    step: impl Fn(Value, &[Value]) -> Vec<Value>,
) -> Vec<Value> {
    if tile_len.known().is_some() || !b.config.has_settled_size() {
        return b.fold_doubling(tile_len, start, step);
    }
    // Once this loop is unrolled, each search has a constant number of steps, and is unrolled too.
    b.repeat(Unrolling::Requested, 1.into(), start, |run_length, places| {
        let next = b.add(run_length, run_length);
        Trip { counter: next, state: step(run_length, places), repeats: b.less(next, tile_len) }
    })
}
