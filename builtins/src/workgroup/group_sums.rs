//! Adds up the bits of a small table where there is too little memory for a quick scan.
//!
//! The table's words form about as many *groups* as each group has words.
//!
//! 1. Each word's bit count is added to the sum of its group, and there is a barrier.
//! 2. An invocation adds up the sums of the groups before its first word, and the counts of the earlier
//!    words in that word's own group. There is a second barrier.
//!
//! - **Preconditions:** none. Any layout will do.
//! - **Scratch:** a word for each group, which follows the table in the same slots.

use crate::build::{Body, Slots, Value};
use rspirv::spirv::Op;

#[derive(Clone, Copy, Debug)]
pub struct GroupSums {
    table_words: u32,
    group_words: u32,
}

impl GroupSums {
    pub fn new(table_words: u32) -> Self {
        Self { table_words, group_words: table_words.isqrt().next_power_of_two() }
    }

    /// The slots that the table and the sums take together.
    pub fn slots(self) -> u32 {
        self.table_words + self.table_words.div_ceil(self.group_words)
    }

    fn sum_slot(self, b: &Body, word: Value) -> Value {
        b.add(b.div(word, self.group_words), self.table_words)
    }

    /// Clears a group's sum, if this word of the table is its first.
    pub fn clear(self, b: &Body, slots: &Slots, word: Value) {
        b.when(b.divides(self.group_words, word), || {
            b.write(slots, self.sum_slot(b, word), &[0.into()]);
        });
    }

    /// Step 1 for one word, without the barrier.
    pub fn add(self, b: &Body, slots: &Slots, word: Value, count: Value) {
        b.atomic(slots, Op::AtomicIAdd, self.sum_slot(b, word), count);
    }

    /// Step 2, between its barriers. It returns the set bits before the word `end`, and those in all
    /// of the first `used_words`.
    pub fn sum(self, b: &Body, slots: &Slots, used_words: Value, end: Value) -> (Value, Value) {
        let end = b.min(end, used_words);
        let start_of_group = b.sub(end, b.rem(end, self.group_words));
        b.barrier();
        let sums = b.fold_range(used_words, self.group_words, &[0.into(); 2], |word, sums| {
            let total = b.add(sums[1], b.read_word(slots, self.sum_slot(b, word)));
            vec![b.select(b.less(word, start_of_group), total, sums[0]), total]
        });
        let before = b.fold_range(self.group_words, 1, &sums[..1], |step, before| {
            let word = b.add(start_of_group, step);
            let is_earlier = b.less(word, end);
            let count = b.count_bits(&[b.read_word(slots, b.select(is_earlier, word, 0))]);
            vec![b.add(before[0], b.select(is_earlier, count, 0))]
        });
        b.barrier();
        (before[0], sums[1])
    }
}
