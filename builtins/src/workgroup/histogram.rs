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

use super::passes::{Location, Passes, Tile};
use crate::{
    build::{Body, Region, Slots, Value},
    catalogue::{Keys, Operand},
    monoid::keys,
    plan::{Planner, Resources, Routine, RoutinePlan},
    request::{Operands, Request},
};
use rspirv::spirv::Op;
use std::rc::Rc;

/// A number beyond every bin, for the keys of an invocation that has returned.
const NO_BIN: u32 = u32::MAX;

#[derive(Debug)]
pub struct Histogram {
    keys: Keys,
    operands: Operands,
    /// The number of consecutive bins whose counts each invocation gets.
    bins_per_invocation: u32,
    passes: Passes,
    bins: Slots,
}

impl Histogram {
    pub fn plan(planner: &Planner, request: &Request, keys: Keys) -> RoutinePlan {
        let bins_per_invocation = request.outputs().len() as u32;
        let passes = Passes::for_items(planner, 1, bins_per_invocation);
        let bins = Slots::words(planner.config, Region::Bins, passes.capacity);
        Rc::new(Self { keys, operands: request.operands(), bins_per_invocation, passes, bins })
    }

    /// The number of a key's bin. With no range of bits that is the key itself, and so a negative
    /// key is in no bin.
    fn bin_of(&self, b: &Body, key: Value, range: &[Value]) -> Value {
        if range.is_empty() {
            return key;
        }
        let bits = keys::in_range(b, key, self.keys, range)[0];
        match *range {
            [first_bit, _] => b.shift_right(bits, b.bit_and(first_bit, 31)),
            _ => bits,
        }
    }

    /// Step 2, for the bins of one pass.
    fn count_keys(&self, b: &Body, inputs: &[Value], bins: &[Value], tile: Tile) {
        let weights = self.operands.get(inputs, Operand::WEIGHTS);
        let valid_items = self.operands.word(inputs, Operand::VALID);
        for (item, bin) in bins.iter().enumerate() {
            let slot = b.sub(*bin, tile.first);
            let weight = weights.get(item).copied().unwrap_or(1.into());
            let is_valid = valid_items.map_or(true.into(), |valid_items| {
                let place = b.add(b.mul(b.index(), bins.len() as u32), item as u32);
                b.less(place, valid_items)
            });
            let counts = b.both(is_valid, b.less(slot, tile.len));
            b.when(counts, || b.atomic(&self.bins, Op::AtomicIAdd, slot, weight));
        }
    }
}

impl Routine for Histogram {
    fn resources(&self) -> Resources {
        Resources::new("bins")
            .with_step(self.passes.resources())
            .with_slots_per_invocation(&self.bins, self.bins_per_invocation)
            .with_barriers(3)
    }

    fn emit(&self, b: &Body, inputs: &[Value]) -> Vec<Value> {
        let range = self.operands.bit_range(inputs);
        let keys = self.operands.get(inputs, Operand::KEYS);
        let is_live = self.operands.is_live(inputs);
        let bin_of = |key: &Value| b.select(is_live, self.bin_of(b, *key, &range), NO_BIN);
        let bins: Vec<Value> = keys.iter().map(bin_of).collect();
        let bin_count = b.mul(b.invocations(), self.bins_per_invocation);
        let no_counts = vec![0.into(); self.bins_per_invocation as usize];
        self.passes.run(b, bin_count, &no_counts, |tile, counts| {
            let locate = |number: u32| {
                tile.locate(b, b.add(b.mul(b.index(), self.bins_per_invocation), number))
            };
            let reported: Vec<Location> = (0..self.bins_per_invocation).map(locate).collect();
            for bin in &reported {
                b.when(bin.is_inside, || b.write(&self.bins, bin.slot, &[0.into()]));
            }
            b.barrier();
            self.count_keys(b, inputs, &bins, tile);
            b.barrier();
            let read = |(bin, count): (&Location, &Value)| {
                b.select(bin.is_inside, b.read_word(&self.bins, bin.slot), *count)
            };
            let counts = reported.iter().zip(counts).map(read).collect();
            b.barrier();
            counts
        })
    }
}
