//! `select`: finds the k smallest keys without sorting them.
//!
//! First it finds the kth key, a digit at a time from the highest. For each digit:
//!
//! 1. The keys that match the kth key's higher digits are counted in a histogram of this digit.
//! 2. A scan of the histogram shows which bin the kth key is in, and its rank within that bin.
//!
//! Then one more scan gives the places. The smaller keys, and as many of the equal ones as are
//! needed, go to the front. Both they and the rest keep their old order.
//!
//! In decimal, take k = 3 and the keys `31 12 35 47 30`. By tens, the bins 1, 3 and 4 have 1, 3 and
//! 1 keys, so the third smallest is the second of the thirties. By units, that is 31. The result
//! is `31 12 30 35 47`.
//!
//! - **Preconditions:** none. Any layout will do.
//! - **Barriers:** three and a scan's for each digit, and then one or two scans' more.
//! - **Scratch:** a word for each bin, and two more.

use super::prefix_sum::PrefixSum;
use crate::{
    build::{Body, Region, Slots, Trip, Unrolling, Value},
    plan::{Planner, Resources},
};
use rspirv::spirv::Op;

/// A digit has as many bits as give each invocation one bin, up to this many.
const MAX_DIGIT_BITS: u32 = 8;
/// The bits of a digit where the workgroup's size is open.
const DEFAULT_DIGIT_BITS: u32 = 6;
/// Two counts can share a word, and so share a scan, if each fits in this many bits.
const PACKED_COUNT_BITS: u32 = 16;

#[derive(Debug)]
pub struct RadixSelect {
    digit_bits: u32,
    /// The workgroup may have fewer invocations than there are bins.
    may_share_bins: bool,
    /// The number of digits in a whole key.
    rounds: u32,
    packs_counts: bool,
    /// The bins, followed by a slot for the kth key's digit and one for its rank in that bin.
    slots: Slots,
    scan: PrefixSum,
}

/// One of the bins that an invocation looks after.
#[derive(Clone, Copy)]
struct Bin {
    /// This is 0 for a bin that does not exist, so it is always safe to read.
    number: Value,
    exists: Value,
}

/// One word of the kth key, and that key's rank among the candidates that have the same word.
struct Found {
    word: Value,
    rank: Value,
}

/// For each item, how many earlier items are smaller than the kth key, and how many equal it.
struct EarlierCounts {
    smaller: Vec<Value>,
    equal: Vec<Value>,
}

impl RadixSelect {
    pub fn new(planner: &Planner, key_words: usize, items: u32) -> Self {
        let config = planner.config;
        let wanted_bits = config.invocations().map_or(DEFAULT_DIGIT_BITS, u32::ilog2);
        let digit_bits = wanted_bits.min(planner.budget.ilog2()).clamp(1, MAX_DIGIT_BITS);
        let bins = 1 << digit_bits;
        let max_keys = config.max_invocations.map(|size| size.saturating_mul(items));
        Self {
            digit_bits,
            may_share_bins: config.invocations().is_none_or(|size| size < bins),
            rounds: key_words as u32 * u32::BITS.div_ceil(digit_bits),
            packs_counts: max_keys.is_some_and(|keys| keys < 1 << PACKED_COUNT_BITS),
            slots: Slots::words(config, Region::Bins, bins + 2),
            scan: PrefixSum::new(planner),
        }
    }

    pub fn resources(&self) -> Resources {
        let scan = self.scan.resources();
        // One of the last scans is counted when it is added as a part.
        let extra_scans = self.rounds + u32::from(!self.packs_counts);
        Resources::new("select")
            .with_slots(&self.slots)
            .with_barriers(3 * self.rounds + extra_scans * scan.barriers)
            .with_part("scan", scan)
    }

    fn bins(&self) -> u32 {
        1 << self.digit_bits
    }

    /// Folds `step` over the consecutive bins that this invocation looks after.
    fn fold_bins(&self, b: &Body, start: Value, step: impl Fn(Bin, Value) -> Value) -> Value {
        let share =
            if self.may_share_bins { b.div_ceil(self.bins(), b.invocations()) } else { 1.into() };
        let all_exist = b.equal(b.mul(share, b.invocations()), self.bins());
        b.fold_range(share, 1, &[start], |offset, state| {
            let number = b.add(b.mul(b.index(), share), offset);
            let exists = b.either(all_exist, b.less(number, self.bins()));
            vec![step(Bin { number: b.select(exists, number, 0), exists }, state[0])]
        })[0]
    }

    /// Step 1. `prefix` has the kth key's higher digits, and a zero digit below them.
    fn count_digits(
        &self,
        b: &Body,
        words: &[Value],
        are_candidates: &[Value],
        shift: Value,
        prefix: Value,
    ) {
        self.fold_bins(b, 0.into(), |bin, unused| {
            b.when(bin.exists, || b.write(&self.slots, bin.number, &[0.into()]));
            unused
        });
        b.barrier();
        for (word, is_candidate) in words.iter().zip(are_candidates) {
            // A word with other higher digits lands outside the bins.
            let bin = b.sub(b.shift_right(*word, shift), prefix);
            let counts = b.both(*is_candidate, b.less(bin, self.bins()));
            b.when(counts, || b.atomic(&self.slots, Op::AtomicIAdd, bin, 1));
        }
        b.barrier();
    }

    /// Step 2. The invocation whose bin has the key of rank `wanted` writes the last two slots.
    fn publish_bin(&self, b: &Body, wanted: Value) {
        let count_in = |bin: Bin| b.select(bin.exists, b.read_word(&self.slots, bin.number), 0);
        let share_total = self.fold_bins(b, 0.into(), |bin, sum| b.add(sum, count_in(bin)));
        let keys_before = self.scan.scan(b, &[share_total]).before[0];
        // Once the wanted key has been passed, its rank wraps round and is too large for any bin.
        self.fold_bins(b, b.sub(wanted, keys_before), |bin, rank| {
            let count = count_in(bin);
            b.when(b.less(rank, count), || {
                b.write(&self.slots, self.bins(), &[bin.number]);
                b.write(&self.slots, self.bins() + 1, &[rank]);
            });
            b.sub(rank, count)
        });
        b.barrier();
    }

    /// Among the candidates' words, finds the one that has rank `wanted`.
    fn find_word(
        &self,
        b: &Body,
        words: &[Value],
        are_candidates: &[Value],
        wanted: Value,
    ) -> Found {
        let highest_shift = (u32::BITS - 1) / self.digit_bits * self.digit_bits;
        // The state is the digits found so far, and the wanted rank among the words that have them.
        let start = [0.into(), wanted];
        let end = b.repeat(Unrolling::Allowed, highest_shift.into(), &start, |shift, state| {
            let prefix = b.shift_left(state[0], self.digit_bits);
            self.count_digits(b, words, are_candidates, shift, prefix);
            self.publish_bin(b, state[1]);
            let digits = b.add(prefix, b.read_word(&self.slots, self.bins()));
            let rank = b.read_word(&self.slots, self.bins() + 1);
            Trip {
                counter: b.sub(shift, self.digit_bits),
                state: vec![digits, rank],
                repeats: b.differs(shift, 0),
            }
        });
        Found { word: end[0], rank: end[1] }
    }

    fn count_earlier(&self, b: &Body, are_smaller: &[Value], are_equal: &[Value]) -> EarlierCounts {
        if !self.packs_counts {
            let count = |flags: &[Value]| {
                let ones: Vec<Value> = flags.iter().map(|flag| b.select(*flag, 1, 0)).collect();
                self.scan.scan(b, &ones).before
            };
            return EarlierCounts { smaller: count(are_smaller), equal: count(are_equal) };
        }
        const ONE_EQUAL: u32 = 1 << PACKED_COUNT_BITS;
        let pack = |(is_smaller, is_equal): (&Value, &Value)| {
            b.select(*is_smaller, 1, b.select(*is_equal, ONE_EQUAL, 0))
        };
        let packed: Vec<Value> = are_smaller.iter().zip(are_equal).map(pack).collect();
        let mut counts = EarlierCounts { smaller: Vec::new(), equal: Vec::new() };
        for both in self.scan.scan(b, &packed).before {
            counts.smaller.push(b.bit_and(both, ONE_EQUAL - 1));
            counts.equal.push(b.shift_right(both, PACKED_COUNT_BITS));
        }
        counts
    }

    /// Each item's new place, once the `k` smallest come first. `places` are the present, blocked
    /// places. If `k` is 0 or covers every item, nothing moves.
    pub fn partition(
        &self,
        b: &Body,
        keys: &[Vec<Value>],
        places: &[Value],
        k: Value,
    ) -> Vec<Value> {
        // For a `k` of 0 the subtraction wraps, and so every item is kept.
        let kth_rank = b.sub(k, 1);
        let last_place = b.sub(b.mul(b.invocations(), keys.len() as u32), 1);
        let last_kept = b.min(kth_rank, last_place);

        // Find the kth key a word at a time, and compare each key with it along the way.
        let mut are_smaller = vec![Value::from(false); keys.len()];
        let mut are_equal = vec![Value::from(true); keys.len()];
        let mut rank_among_equal = last_kept;
        for word_number in 0..keys[0].len() {
            let words: Vec<Value> = keys.iter().map(|key| key[word_number]).collect();
            let found = self.find_word(b, &words, &are_equal, rank_among_equal);
            for (item, word) in words.into_iter().enumerate() {
                let becomes_smaller = b.both(are_equal[item], b.less(word, found.word));
                are_smaller[item] = b.either(are_smaller[item], becomes_smaller);
                are_equal[item] = b.both(are_equal[item], b.equal(word, found.word));
            }
            rank_among_equal = found.rank;
        }

        let earlier = self.count_earlier(b, &are_smaller, &are_equal);
        let new_place = |item: usize| {
            let equal_kept_before = b.min(earlier.equal[item], b.add(rank_among_equal, 1));
            let kept_before = b.add(earlier.smaller[item], equal_kept_before);
            let is_kept_tie =
                b.both(are_equal[item], b.at_least(rank_among_equal, earlier.equal[item]));
            let is_kept = b.either(are_smaller[item], is_kept_tie);
            // An item that is not kept moves back by the number of kept items that were after it.
            let place_if_dropped = b.sub(b.add(places[item], b.add(last_kept, 1)), kept_before);
            b.select(is_kept, kept_before, place_if_dropped)
        };
        (0..keys.len()).map(new_place).collect()
    }
}
