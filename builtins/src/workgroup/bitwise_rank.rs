//! `bitwise`: ranks keys one bit at a time, in as little scratch as there is.
//!
//! It is `radix` with digits of one bit, and with only the row for the digit 0. Each key learns how
//! many keys with a 0 are before its place. For a key with a 0, that is its new place. The other keys
//! before it have a 1, so a key with a 1 goes after those and after all the zeros.
//!
//! For the bits `1 0 1 0`, the zeros before each place are `0 0 1 1`, and there are 2 in all. So the
//! new places are `2 0 3 1`.
//!
//! - **Preconditions:** a settled size. Any layout will do.
//! - **Barriers:** four and a scan's for each bit, in each pass.
//! - **Scratch:** a bit for each key. With less, the row takes several passes.

use super::{
    bit_table::{Bit, BitTable, WORD_BITS},
    prefix_sum::PrefixSum,
    rank_job::{RankJob, RankKeys, Sizes},
    tile_slots::planned_invocations,
};
use crate::{
    build::{Body, Carrier, ItemCount, PerItem, Value},
    catalogue::{Scalar, Type},
    plan::{Planner, Resources},
};

#[derive(Debug)]
pub struct BitwiseRank {
    count: ItemCount,
    row: BitTable,
}

impl BitwiseRank {
    pub fn new(planner: &Planner, job: RankJob) -> Self {
        let size = planned_invocations(planner.config, &[Scalar::I32]);
        let whole_row = size.saturating_mul(job.count.planned()).div_ceil(WORD_BITS);
        let len = whole_row.min(size).min(planner.item_budget);
        Self {
            count: job.count,
            row: BitTable::new(planner, len, 1, PrefixSum::with_total(planner)),
        }
    }

    pub fn resources(&self) -> Resources {
        self.row.resources("bitwise", 1)
    }

    /// Each invocation looks after at most one word.
    fn words_per_pass(&self, b: &Body, sizes: Sizes) -> Value {
        b.min(self.row.len, sizes.invocations)
    }

    /// An estimate of its instructions. Each item costs a little more in a round than in one of `radix`.
    pub fn cost(&self, b: &Body, sizes: Sizes) -> Value {
        let passes = b.div_ceil(sizes.words_per_row(b), self.words_per_pass(b, sizes));
        b.mul(b.mul(sizes.bits, passes), b.add(sizes.round_cost(b), sizes.items))
    }

    /// For each key, the number of zeros before its place. The second result is the number of zeros.
    fn count_zeros(
        &self,
        b: &Body,
        sizes: Sizes,
        places: &PerItem,
        are_zero: &PerItem,
    ) -> (PerItem, Value) {
        let count = self.count;
        let words_per_row = sizes.words_per_row(b);
        let words_per_pass = self.words_per_pass(b, sizes);
        let is_one_pass = b.at_least(words_per_pass, words_per_row);
        let zeros_before = Carrier::new(b, count, [Type::WORD]);
        // The state is the zeros in earlier passes, and the results so far. Those start as anything.
        let start = [vec![0.into()], zeros_before.put(b, std::slice::from_ref(places))].concat();
        let end = b.fold_range(words_per_row, words_per_pass, &start, |first_word, state| {
            let locate = |place: Value| {
                let bit = Bit::in_row(b, b.sub(0, first_word), place);
                let is_in_pass = b.either(is_one_pass, b.less(bit.slot, words_per_pass));
                Bit { slot: b.select(is_in_pass, bit.slot, 0), is_in_table: is_in_pass, ..bit }
            };
            let row = self.row.count(b, count, 1.into(), &[places, are_zero], |key| Bit {
                is_set: key[1],
                ..locate(key[0])
            });
            b.barrier();
            let earlier_results = zeros_before.get(&state[1..]).remove(0);
            let results = b.map_items(count, &[places, &row.before, &earlier_results], |_, key| {
                let is_in_pass = locate(key[0]).is_in_table;
                vec![b.select(is_in_pass, b.add(state[0], key[1]), key[2])]
            });
            let zeros = b.add(state[0], row.total.unwrap_or(0.into()));
            [vec![zeros], zeros_before.put(b, &results)].concat()
        });
        (zeros_before.get(&end[1..]).remove(0), end[0])
    }

    /// Each key's place in a stable sort.
    pub fn rank(&self, b: &Body, keys: &RankKeys) -> PerItem {
        let count = self.count;
        let places = Carrier::new(b, count, [Type::WORD]);
        let start = places.put(b, std::slice::from_ref(&keys.places));
        let end = b.fold_range(keys.bit_count, 1, &start, |bits_done, state| {
            let shift = b.add(keys.first_bit, bits_done);
            let old_places = places.get(state).remove(0);
            let are_zero = b.map_to_one(count, &Vec::from_iter(&keys.words), |_, key| {
                b.equal(b.bit_and(RankKeys::shifted(b, key, shift), 1), 0)
            });
            let (zeros_before, zeros) = self.count_zeros(b, keys.sizes, &old_places, &are_zero);
            let new_places =
                b.map_items(count, &[&old_places, &are_zero, &zeros_before], |_, key| {
                    let ones_before = b.sub(key[0], key[2]);
                    vec![b.select(key[1], key[2], b.add(zeros, ones_before))]
                });
            places.put(b, &new_places)
        });
        places.get(&end).remove(0)
    }
}
