//! A table of bits in scratch, and a count of the set bits that come before each key's own.
//!
//! 1. The table is cleared, and each key sets its bit.
//! 2. Each key counts the set bits in that word from its own up, which takes one shift.
//! 3. A scan over the words' bit counts replaces each word with the number of set bits up to its end.
//!    That number, less the count from step 2, is the key's result.
//!
//! Each invocation clears and scans a *share* of consecutive words, which it holds in registers. Where
//! there is too little memory for a quick scan, the table is small, and `group_sums.rs` adds it up instead.
//!
//! - **Preconditions:** a settled size. Any layout will do.
//! - **Barriers:** three and a scan's, and one more when the caller has finished reading.

use super::{group_sums::GroupSums, prefix_sum::PrefixSum, tile_slots::region_for_atomics};
use crate::{
    build::{Body, ItemCount, PerItem, Slots, Value},
    plan::{Planner, Resources},
};
use rspirv::spirv::Op;

pub const WORD_BITS: u32 = u32::BITS;
/// With a budget of at most this many words, a scan would take too many of them from the table.
const MAX_BUDGET_WITHOUT_SCAN: u32 = 32;
/// With at most this budget for folds, a scan takes so many passes that sums of groups are quicker,
/// if the table has at most `MAX_WORDS_WITHOUT_SCAN`.
const STARVED_FOLD_BUDGET: u32 = 8;
const MAX_WORDS_WITHOUT_SCAN: u32 = 256;

/// What adds up the words' bit counts.
#[derive(Debug)]
enum Summing {
    Scan(PrefixSum),
    Groups(GroupSums),
}

#[derive(Debug)]
pub struct BitTable {
    /// The number of words in the table, which is at the start of the slots.
    pub len: u32,
    pub words: Slots,
    max_share: u32,
    summing: Summing,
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
        let groups = GroupSums::new(len);
        let slots = if scans { len } else { groups.slots() };
        Self {
            len,
            words: Slots::words(config, region_for_atomics(config), slots),
            max_share,
            summing: if scans { Summing::Scan(scan) } else { Summing::Groups(groups) },
        }
    }

    /// The array's length provides for a `share` of this many words in each invocation.
    pub fn resources(&self, name: &'static str, share: u32) -> Resources {
        let resources = Resources::new(name);
        match &self.summing {
            Summing::Scan(scan) => resources
                .with_slots_per_invocation(&self.words, share)
                .with_part("scan", scan.resources()),
            Summing::Groups(_) => resources.with_slots(&self.words),
        }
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
        let has_share = match b.at_least(self.len, b.invocations()) {
            all_have if all_have.known() == Some(1) => all_have,
            all_have => b.either(all_have, b.less(b.index(), self.len)),
        };
        let first_of_share = b.mul(b.index(), share);
        // Each word of the largest share, and whether it is in this invocation's.
        let share_words: Vec<(Value, Value)> = (0..self.max_share)
            .map(|step| (b.add(first_of_share, step), b.both(has_share, b.less(step, share))))
            .collect();
        let read = |slot: Value| b.read_word(&self.words, slot);

        for &(slot, is_in_share) in &share_words {
            b.when(is_in_share, || {
                b.write(&self.words, slot, &[0.into()]);
                if let Summing::Groups(groups) = self.summing {
                    groups.clear(b, &self.words, slot);
                }
            });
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
        let mut in_share = Value::from(0);
        let mut running_counts = Vec::new();
        for &(slot, is_in_share) in &share_words {
            let word = read(b.select(is_in_share, slot, 0));
            let count = b.select(is_in_share, b.count_bits(&[word]), 0);
            if let Summing::Groups(groups) = self.summing {
                b.when(is_in_share, || groups.add(b, &self.words, slot, count));
            }
            in_share = b.add(in_share, count);
            running_counts.push(in_share);
        }
        // Either way there is a barrier, which keeps the reads above apart from the writes below.
        let (before_share, total) = match &self.summing {
            Summing::Scan(scan) => {
                let sums = scan.scan_between_barriers(b, &[in_share]);
                scan.ensure_barrier(b, true.into());
                (sums.before[0], sums.total)
            }
            Summing::Groups(groups) => {
                let used_words = b.min(self.len, b.mul(b.invocations(), share));
                let (before, total) = groups.sum(b, &self.words, used_words, first_of_share);
                (before, Some(total))
            }
        };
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
