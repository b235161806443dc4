//! `radix`: ranks keys a digit at a time, from the lowest digit up.
//!
//! Scratch holds a *row* of bits for each value that a digit can have. A row has one bit for each
//! place in the workgroup's list. In a round, each key sets the bit of its place in the row of its
//! digit. The number of set bits before that one, row after row, is the key's new place.
//! `bit_table.rs` counts them.
//!
//! For four keys whose digits are `1 0 1 0`:
//!
//! ```text
//!          places in it   keys before it
//! row 0    1 and 3        0
//! row 1    0 and 2        2                 so the new places are 2 0 3 1
//! ```
//!
//! The keys never move. Each stays in its invocation's registers and keeps track of its place, which
//! after the last round is its rank. With less scratch the digits are narrower, and there are more rounds.
//!
//! - **Preconditions:** a settled size, and scratch for two rows. Any layout will do.
//! - **Barriers:** four and a scan's in each round.
//! - **Scratch:** a bit for each key and each value of a digit.

use super::{
    bit_table::{Bit, BitTable, Counted, WORD_BITS},
    passes::DEFAULT_INVOCATIONS,
    prefix_sum::PrefixSum,
    rank_job::{BitCount, RankJob, RankKeys, Sizes, at_link_time},
    tile_slots::planned_invocations,
};
use crate::{
    build::{Body, Carrier, ItemCount, PerItem, Trip, Unrolling, Value},
    catalogue::{Scalar, Type},
    plan::{Planner, Resources},
};

const MAX_DIGIT_BITS: u32 = 8;
/// An invocation's share of the rows may be this many words, or as many as it has keys if that is more.
const MAX_SHARE: u32 = 4;
/// A larger share is worthwhile if it lets one round do everything.
const MAX_SHARE_FOR_ONE_ROUND: u32 = 8;

/// The rounds are unrolled for up to this many bits in all of an invocation's keys.
const MAX_UNROLLED_BITS: u32 = 256;

/// The memory that the rows may take.
#[derive(Clone, Copy, Debug)]
struct Limits {
    words: u32,
    share: u32,
}

/// How the bits of a key are divided into digits.
#[derive(Clone, Copy)]
struct Digits {
    /// Whether there is room for two rows. If not, the rest means nothing.
    fit: Value,
    /// The bits of the widest digit. The others may have one fewer.
    bits: Value,
    rounds: Value,
}

/// The number of the rows' words that each invocation clears and scans, for digits of this many bits.
fn share(b: &Body, sizes: Sizes, digit_bits: Value) -> Value {
    b.div_ceil(b.shift_left(sizes.words_per_row(b), digit_bits), sizes.invocations)
}

impl Limits {
    /// The bits of the widest digit whose rows fit, given the share that is worthwhile.
    fn widest_digit(self, b: &Body, sizes: Sizes, worthwhile_share: u32) -> Value {
        let share = b.min(b.max(sizes.items, worthwhile_share), self.share);
        let whole_shares = b.min(share, b.div(self.words, sizes.invocations));
        let has_whole_shares = b.differs(whole_shares, 0);
        let words = b.select(has_whole_shares, b.mul(sizes.invocations, whole_shares), self.words);
        b.floor_log2(b.div(words, sizes.words_per_row(b)), MAX_DIGIT_BITS)
    }

    /// The fewest rounds that fit, with the narrowest digit that allows so few.
    fn digits(self, b: &Body, sizes: Sizes) -> Digits {
        let widest = self.widest_digit(b, sizes, MAX_SHARE);
        let widest_alone = self.widest_digit(b, sizes, MAX_SHARE_FOR_ONE_ROUND);
        let is_one_round = b.at_least(widest_alone, sizes.bits);
        let rounds = b.select(is_one_round, 1, b.div_ceil(sizes.bits, b.max(widest, 1)));
        let fit = b.either(is_one_round, b.differs(widest, 0));
        Digits { fit, bits: b.div_ceil(sizes.bits, rounds), rounds }
    }
}

#[derive(Debug)]
pub struct RadixRank {
    job: RankJob,
    limits: Limits,
    rows: BitTable,
}

/// What an invocation learns about the digit whose value is its index.
#[derive(Clone, Copy)]
pub struct DigitCount {
    /// The number of keys that have the digit.
    pub count: Value,
    /// The number of keys that have a smaller one.
    pub offset: Value,
}

impl RadixRank {
    pub fn new(planner: &Planner, job: RankJob) -> Self {
        let config = planner.config;
        let items = job.count.planned();
        let size = planned_invocations(config, &[Scalar::I32]);
        let mut limits =
            Limits { words: planner.item_budget, share: items.max(MAX_SHARE_FOR_ONE_ROUND) };
        // Where the digits are known, the rows need no more than those take.
        if job.bits != BitCount::Settled && job.count != ItemCount::Open {
            let fixed_size = config.invocations();
            let sizes =
                Sizes::known(fixed_size.unwrap_or(DEFAULT_INVOCATIONS), items, job.max_bits);
            let usual =
                if fixed_size.is_some() { limits } else { Limits { words: u32::MAX, ..limits } };
            let needed_share =
                at_link_time(config, |b| share(b, sizes, usual.digits(b, sizes).bits));
            limits.share = limits.share.min(needed_share);
            if fixed_size.is_some() && limits.words < size {
                let words =
                    |b: &Body| b.shift_left(sizes.words_per_row(b), usual.digits(b, sizes).bits);
                limits.words = limits.words.min(at_link_time(config, words));
            }
        }
        limits.words = limits.words.min(size.saturating_mul(limits.share));
        let rows = BitTable::new(planner, limits.words, limits.share, PrefixSum::new(planner));
        Self { job, limits, rows }
    }

    pub fn resources(&self) -> Resources {
        match self.job.count {
            ItemCount::Known(_) => self.rows.resources("radix", self.limits.share),
            ItemCount::Open => self
                .rows
                .resources("radix", MAX_SHARE_FOR_ONE_ROUND)
                .with_slots_per_item(&self.rows.words, ItemCount::Open),
        }
    }

    /// An estimate of its instructions. It is the largest word if the rows do not fit.
    pub fn cost(&self, b: &Body, sizes: Sizes) -> Value {
        let digits = self.limits.digits(b, sizes);
        b.select(digits.fit, b.mul(digits.rounds, sizes.round_cost(b)), u32::MAX)
    }

    /// Whether one round does everything. Only then do the rows give each digit's count.
    pub fn is_one_round(&self, b: &Body, sizes: Sizes) -> Value {
        b.equal(self.limits.digits(b, sizes).rounds, 1)
    }

    /// Reads the count of the invocation's digit from the rows, once they have been scanned.
    fn digit_count(&self, b: &Body, sizes: Sizes, digits: Digits, rows: &Counted) -> Vec<Value> {
        let words_per_row = sizes.words_per_row(b);
        let keys_before = |digit: Value| {
            let is_first = b.equal(digit, 0);
            let earlier_rows = b.min(b.max(digit, 1), b.shift_left(1, digits.bits));
            let last_word = b.sub(b.mul(earlier_rows, words_per_row), 1);
            b.select(is_first, 0, b.read_word(&self.rows.words, last_word))
        };
        // If the invocation's share is exactly its digit's row, it has both numbers already.
        b.update_if(
            b.differs(share(b, sizes, digits.bits), words_per_row),
            &[rows.in_share, rows.before_share],
            || {
                let offset = keys_before(b.index());
                vec![b.sub(keys_before(b.add(b.index(), 1)), offset), offset]
            },
        )
    }

    /// Each key's place in a stable sort. The count is right only where the caller has said that
    /// it `wants_count`, which it may say only if there is one round.
    pub fn rank(&self, b: &Body, keys: &RankKeys, wants_count: Value) -> (PerItem, DigitCount) {
        let count = self.job.count;
        let sizes = keys.sizes;
        let digits = self.limits.digits(b, sizes);
        let words_per_row = sizes.words_per_row(b);
        let places = Carrier::new(b, count, [Type::WORD]);

        // The state is the count and the offset of the invocation's digit, and then the keys' places.
        let round = |number: Value, state: &[Value]| {
            let (bits_done, digit_bits) = self.digit_of_round(b, sizes, digits, number);
            // A range that the key's end cuts short may have rounds to spare. They sort by the highest
            // bit again, which changes nothing.
            let highest_bit = WORD_BITS * keys.words.len() as u32 - 1;
            let shift = b.min(b.add(keys.first_bit, bits_done), highest_bit);
            let digit_mask = b.sub(b.shift_left(1, digit_bits), 1);
            let share = share(b, sizes, digit_bits);
            let (digit_count, old_places) = state.split_at(2);
            let old_places = places.get(old_places).remove(0);
            let rows = self.rows.count(b, count, share, &keys.at(&old_places), |key| {
                let digit = b.bit_and(RankKeys::shifted(b, &key[1..], shift), digit_mask);
                Bit::in_row(b, b.mul(digit, words_per_row), key[0])
            });
            let digit_count =
                b.update_if(wants_count, digit_count, || self.digit_count(b, sizes, digits, &rows));
            b.barrier();
            [digit_count, places.put(b, &[rows.before])].concat()
        };
        let start = [vec![0.into(); 2], places.put(b, std::slice::from_ref(&keys.places))].concat();
        let has_varying_bits = self.job.bits == BitCount::Varying;
        let end = match digits.rounds.known() {
            Some(1) => round(0.into(), &start),
            Some(2) if !has_varying_bits => round(1.into(), &round(0.into(), &start)),
            _ => b.repeat(self.unrolling(b), 0.into(), &start, |number, state| {
                let next = b.add(number, 1);
                let repeats = if has_varying_bits {
                    b.less(b.mul(next, digits.bits), keys.bit_count)
                } else {
                    b.less(next, digits.rounds)
                };
                Trip { counter: next, state: round(number, state), repeats }
            }),
        };
        (places.get(&end[2..]).remove(0), DigitCount { count: end[0], offset: end[1] })
    }

    /// The number of bits below a round's digit, and the number in it. A narrower digit has half the
    /// rows to scan, so 32 bits take 5 5 5 5 4 4 4. That pays only if the rounds are unrolled.
    fn digit_of_round(
        &self,
        b: &Body,
        sizes: Sizes,
        digits: Digits,
        round: Value,
    ) -> (Value, Value) {
        if self.unrolling(b) != Unrolling::Requested {
            return (b.mul(round, digits.bits), digits.bits);
        }
        let narrow = b.sub(digits.bits, 1);
        let wide_rounds = b.sub(sizes.bits, b.mul(digits.rounds, narrow));
        let bits_below = b.add(b.mul(round, narrow), b.min(round, wide_rounds));
        (bits_below, b.select(b.less(round, wide_rounds), digits.bits, narrow))
    }

    /// The rounds are unrolled if the driver knows their number and takes the hint, unless that would
    /// make very much code.
    fn unrolling(&self, b: &Body) -> Unrolling {
        let items = self.job.count.known().unwrap_or(1);
        let is_small = items * self.job.max_bits <= MAX_UNROLLED_BITS;
        match self.job.bits {
            BitCount::Known if is_small && b.config.features.specialises => Unrolling::Requested,
            BitCount::Settled if b.config.features.specialises => Unrolling::Requested,
            BitCount::Known | BitCount::Settled | BitCount::Varying => Unrolling::Allowed,
        }
    }
}
