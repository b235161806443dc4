//! A table of bits in scratch, and a count of the set bits that come before each key's own.
//!
//! 1. The table is cleared, and each key sets its bit.
//! 2. Each key counts the set bits below its own in that word.
//! 3. A scan over the words' bit counts replaces each word with the number of set bits before it.
//!    That number and the count from step 2 add up to the key's result.
//!
//! Each invocation clears and scans a *share* of consecutive words, which it holds in registers.
//!
//! - **Preconditions:** a settled size. Any layout will do.
//! - **Barriers:** three and a scan's, and one more when the caller has finished reading.

use super::{prefix_sum::PrefixSum, tile_slots::region_for_atomics};
use crate::{
    build::{Body, ItemCount, PerItem, Slots, Value},
    plan::{Planner, Resources},
};
use rspirv::spirv::Op;

pub const WORD_BITS: u32 = u32::BITS;

#[derive(Debug)]
pub struct BitTable {
    pub words: Slots,
    max_share: u32,
    scan: PrefixSum,
}

/// One key's bit in the table.
pub struct Bit {
    pub slot: Value,
    pub mask: Value,
    /// A key that sets no bit still learns how many are set before that position.
    pub is_set: Value,
}

pub struct Counted {
    /// For each key, the number of set bits before its own.
    pub before: PerItem,
    /// The same for the first word of the invocation's share.
    pub before_share: Value,
    pub in_share: Value,
    /// The number of set bits in the whole table, if the scan was planned to give a total.
    pub total: Option<Value>,
}

impl Bit {
    /// The bit for the key at `place`, in a row that starts at the word `first_word`.
    pub fn in_row(b: &Body, first_word: Value, place: Value) -> Self {
        Self {
            slot: b.add(first_word, b.shift_right(place, WORD_BITS.ilog2())),
            mask: b.shift_left(1, b.bit_and(place, WORD_BITS - 1)),
            is_set: true.into(),
        }
    }
}

impl BitTable {
    pub fn new(planner: &Planner, len: u32, max_share: u32, scan: PrefixSum) -> Self {
        let config = planner.config;
        Self { words: Slots::words(config, region_for_atomics(config), len), max_share, scan }
    }

    /// `share` is the most words that an invocation takes, or with an open number of items, the most
    /// that it takes beyond one for each item.
    pub fn resources(&self, name: &'static str, share: u32) -> Resources {
        Resources::new(name)
            .with_slots_per_invocation(&self.words, share)
            .with_part("scan", self.scan.resources())
    }

    /// Steps 1 to 3. `locate` finds a key's bit from its values in `keys`.
    ///
    /// The invocations' shares must cover every key's bit. They must also fit the table, except that
    /// with a share of one word there may be more invocations than words.
    pub fn count(
        &self,
        b: &Body,
        count: ItemCount,
        share: Value,
        keys: &[&PerItem],
        locate: impl Fn(&[Value]) -> Bit,
    ) -> Counted {
        let has_share = match b.at_least(self.words.len, b.invocations()) {
            all_have if all_have.known() == Some(1) => all_have,
            all_have => b.either(all_have, b.less(b.index(), self.words.len)),
        };
        let first_of_share = b.mul(b.index(), share);
        // Each word of the largest share, and whether it is in this invocation's.
        let share_words: Vec<(Value, Value)> = (0..self.max_share)
            .map(|step| (b.add(first_of_share, step), b.both(has_share, b.less(step, share))))
            .collect();
        let read = |slot: Value| b.read_word(&self.words, slot);

        for &(slot, is_in_share) in &share_words {
            b.when(is_in_share, || b.write(&self.words, slot, &[0.into()]));
        }
        b.barrier();
        let bits = b.map_items(count, keys, |_, key| {
            let bit = locate(key);
            b.when(bit.is_set, || b.atomic(&self.words, Op::AtomicOr, bit.slot, bit.mask));
            vec![bit.slot, bit.mask]
        });
        b.barrier();

        let below_in_word = b.map_to_one(count, &[&bits[0], &bits[1]], |_, bit| {
            b.count_bits(&[b.bit_and(read(bit[0]), b.sub(bit[1], 1))])
        });
        let count_word = |&(slot, is_in_share): &(Value, Value)| {
            let word = read(b.select(is_in_share, slot, 0));
            b.select(is_in_share, b.count_bits(&[word]), 0)
        };
        let counts: Vec<Value> = share_words.iter().map(count_word).collect();
        let sums = self.scan.scan(b, &counts);
        // A barrier must keep the reads above apart from the writes below.
        self.scan.ensure_barrier(b, true.into());
        for (&(slot, is_in_share), &before) in share_words.iter().zip(&sums.before) {
            b.when(is_in_share, || b.write(&self.words, slot, &[before]));
        }
        b.barrier();

        Counted {
            before: b.map_to_one(count, &[&bits[0], &below_in_word], |_, bit| {
                b.add(bit[1], read(bit[0]))
            }),
            before_share: sums.before[0],
            in_share: counts.into_iter().fold(0.into(), |sum, count| b.add(sum, count)),
            total: sums.total,
        }
    }
}
