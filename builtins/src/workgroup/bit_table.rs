//! A table of bits in scratch, and a count of the set bits that come before each key's own.
//!
//! 1. The table is cleared, and each key sets its bit.
//! 2. Each key counts the set bits in that word from its own up, which takes one shift.
//! 3. A scan over the words' bit counts replaces each word with the number of set bits up to its end.
//!    That number, less the count from step 2, is the key's result.
//!
//! Each invocation clears and scans a *share* of consecutive words, which it holds in registers. Where
//! there is too little memory for a quick scan, the table is tiny, and each adds up its words instead.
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
/// With a budget of at most this many words, a scan would take too many of them from the table.
const MAX_BUDGET_WITHOUT_SCAN: u32 = 32;
/// With at most this budget for folds, a scan takes so many passes that reading the table is quicker,
/// if the table has at most `MAX_WORDS_WITHOUT_SCAN`.
const STARVED_FOLD_BUDGET: u32 = 8;
const MAX_WORDS_WITHOUT_SCAN: u32 = 128;

#[derive(Debug)]
pub struct BitTable {
    pub words: Slots,
    max_share: u32,
    scan: Option<PrefixSum>,
}

/// One key's bit in the table.
pub struct Bit {
    pub slot: Value,
    /// Its position in that word.
    pub position: Value,
    /// A key whose bit stays 0 still learns how many are set before it.
    pub is_set: Value,
    /// If not, the key leaves the table alone, and its result means nothing.
    pub is_in_table: Value,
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
            position: b.bit_and(place, WORD_BITS - 1),
            is_set: true.into(),
            is_in_table: true.into(),
        }
    }
}

impl BitTable {
    pub fn new(planner: &Planner, len: u32, max_share: u32, scan: PrefixSum) -> Self {
        let config = planner.config;
        let is_scan_starved =
            planner.budget <= STARVED_FOLD_BUDGET && len <= MAX_WORDS_WITHOUT_SCAN;
        let scans = planner.item_budget > MAX_BUDGET_WITHOUT_SCAN && !is_scan_starved;
        let words = Slots::words(config, region_for_atomics(config), len);
        Self { words, max_share, scan: scans.then_some(scan) }
    }

    /// The array's length provides for a `share` of this many words in each invocation.
    pub fn resources(&self, name: &'static str, share: u32) -> Resources {
        let resources = Resources::new(name).with_slots_per_invocation(&self.words, share);
        match &self.scan {
            Some(scan) => resources.with_part("scan", scan.resources()),
            None => resources,
        }
    }

    /// The set bits before the invocation's share, and in all if the scan gives that. There is a
    /// barrier, which keeps earlier reads of the table apart from later writes.
    fn sum_shares(&self, b: &Body, share: Value, in_share: Value) -> (Value, Option<Value>) {
        if let Some(scan) = &self.scan {
            let sums = scan.scan(b, &[in_share]);
            scan.ensure_barrier(b, true.into());
            return (sums.before[0], sums.total);
        }
        let first_of_share = b.mul(b.index(), share);
        let used_words = b.min(self.words.len, b.mul(b.invocations(), share));
        let sums = b.fold_range(used_words, 1, &[0.into(); 2], |slot, sums| {
            let total = b.add(sums[1], b.count_bits(&[b.read_word(&self.words, slot)]));
            vec![b.select(b.less(slot, first_of_share), total, sums[0]), total]
        });
        b.barrier();
        (sums[0], Some(sums[1]))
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
            let mask = b.shift_left(b.select(bit.is_set, 1, 0), bit.position);
            b.when(bit.is_in_table, || b.atomic(&self.words, Op::AtomicOr, bit.slot, mask));
            vec![bit.slot, bit.position]
        });
        b.barrier();

        let rest_of_word = b.map_to_one(count, &[&bits[0], &bits[1]], |_, bit| {
            b.count_bits(&[b.shift_right(read(bit[0]), bit[1])])
        });
        let count_word = |&(slot, is_in_share): &(Value, Value)| {
            let word = read(b.select(is_in_share, slot, 0));
            b.select(is_in_share, b.count_bits(&[word]), 0)
        };
        let mut in_share = Value::from(0);
        let mut running_counts = Vec::new();
        for word in &share_words {
            in_share = b.add(in_share, count_word(word));
            running_counts.push(in_share);
        }
        let (before_share, total) = self.sum_shares(b, share, in_share);
        for (&(slot, is_in_share), running) in share_words.iter().zip(running_counts) {
            b.when(is_in_share, || b.write(&self.words, slot, &[b.add(before_share, running)]));
        }
        b.barrier();

        Counted {
            before: b.map_to_one(count, &[&bits[0], &rest_of_word], |_, bit| {
                b.sub(read(bit[0]), bit[1])
            }),
            before_share,
            in_share,
            total,
        }
    }
}
