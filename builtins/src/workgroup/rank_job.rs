//! What the strategies that rank keys by their bits are given.

use super::bit_table::WORD_BITS;
use crate::{
    build::{Body, ItemCount, PerItem, Scratch, Value},
    target::Config,
};

/// What is known at link time about the keys to be ranked.
#[derive(Clone, Copy, Debug)]
pub struct RankJob {
    pub count: ItemCount,
    /// The most bits of a key that may count.
    pub max_bits: u32,
    pub bits: BitCount,
}

/// When it becomes known how many bits of a key count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BitCount {
    /// It is always `max_bits`.
    Known,
    /// The driver knows it.
    Settled,
    /// It is known only at run time.
    Varying,
}

/// The three numbers that decide how keys are best ranked. The driver knows them all, so it folds
/// whatever is computed from them. Where the linker knows them too, the builder does.
#[derive(Clone, Copy)]
pub struct Sizes {
    pub invocations: Value,
    pub items: Value,
    /// The bits to plan for, which are at least one.
    pub bits: Value,
}

impl Sizes {
    pub fn known(invocations: u32, items: u32, bits: u32) -> Self {
        Self { invocations: invocations.into(), items: items.into(), bits: bits.into() }
    }

    /// The words in a row that has one bit for each key.
    pub fn words_per_row(self, b: &Body) -> Value {
        b.div_ceil(b.mul(self.invocations, self.items), WORD_BITS)
    }

    /// An estimate of the instructions in one round over a table of bits.
    pub fn round_cost(self, b: &Body) -> Value {
        let costs = b.config.policy().sort_costs;
        b.add(b.mul(self.items, costs.radix_item), costs.radix_round)
    }
}

/// Computes a number from known sizes at link time, with the code that a body uses for open ones.
pub fn at_link_time(config: &Config, compute: impl FnOnce(&Body) -> Value) -> u32 {
    compute(&Body::new(config, &Scratch::default())).known().unwrap_or(u32::MAX)
}

/// An invocation's keys.
pub struct RankKeys {
    pub sizes: Sizes,
    /// One or two words, with the highest first. Bits outside the range that counts are 0, except
    /// in a key that has every bit set.
    pub words: Vec<PerItem>,
    /// The keys' places in the workgroup's list, which break ties.
    pub places: PerItem,
    pub first_bit: Value,
    pub bit_count: Value,
}

impl RankKeys {
    /// Each key's place, followed by its words.
    pub fn at<'a>(&'a self, places: &'a PerItem) -> Vec<&'a PerItem> {
        [places].into_iter().chain(&self.words).collect()
    }

    /// The low 32 bits of a key that has been shifted right, by less than its length.
    pub fn shifted(b: &Body, key: &[Value], shift: Value) -> Value {
        let &[high, low] = key else { return b.shift_right(key[0], shift) };
        let within_word = b.bit_and(shift, WORD_BITS - 1);
        // Two shifts avoid one by 32, which would be undefined.
        let from_high = b.shift_left(b.shift_left(high, 1), b.sub(WORD_BITS - 1, within_word));
        let from_both = b.bit_or(b.shift_right(low, within_word), from_high);
        b.select(b.less(shift, WORD_BITS), from_both, b.shift_right(high, within_word))
    }
}
