//! `radix`: ranks keys of one word, a digit at a time, from the lowest digit up.
//!
//! Scratch holds a *row* of bits for each value that a digit can have. A row has one bit for each
//! key of the workgroup, packed 32 to a word. A round ranks the keys by one digit:
//!
//! 1. The rows are cleared, and each key sets its own bit in the row of its digit.
//! 2. Each key counts the set bits below its own in that word.
//! 3. A scan over the words' bit counts, row after row, replaces each word with the number of keys
//!    that come before it. That number and the count from step 2 add up to the key's rank.
//! 4. If there is another digit, the keys move to their ranks, and the next round starts.
//!
//! For four keys whose digits are `1 0 1 0`:
//!
//! ```text
//!          keys in it   keys before it
//! row 0    1 and 3      0
//! row 1    0 and 2      2                 so the ranks are 2 0 3 1
//! ```
//!
//! A rank is wanted by the invocation that first had the key. So with several rounds, each key is
//! tagged with the place that it came from, and one more exchange sends the rank back there.
//!
//! - **Preconditions:** a bound on the workgroup's size. If the size is open, the number of keys must
//!   be a multiple of 32. Any layout will do.
//! - **Barriers:** four and a scan's in each round, and two for each move.
//! - **Scratch:** a bit for each key and each value of a digit, and a slot for each key that moves.

use super::{exchange::Exchange, prefix_sum::PrefixSum};
use crate::{
    build::{Body, Region, Slots, Trip, Unrolling, Value},
    catalogue::Scalar,
    plan::{Planner, Resources},
};
use rspirv::spirv::Op;

const WORD_BITS: u32 = u32::BITS;
const MIN_DIGIT_BITS: u32 = 2;
const MAX_DIGIT_BITS: u32 = 8;
/// Each invocation clears and scans a share of the rows' words, which it holds in registers. It may
/// take this many, or as many as it has keys if that is more.
const MAX_SHARE: u32 = 4;
/// A larger share is worthwhile if it lets one round do everything, since no key then has to move.
const MAX_SHARE_FOR_ONE_ROUND: u32 = 8;

/// The bits of a key that count: `count` of them, from bit `first` up.
#[derive(Clone, Copy)]
pub struct KeyBits {
    pub first: Value,
    pub count: Value,
}

/// What is to be ranked.
#[derive(Clone, Copy)]
pub struct RankJob {
    /// The number of keys in each invocation.
    pub items: u32,
    /// The most bits of a key that may count.
    pub max_bits: u32,
    /// The range of bits is known at link time.
    pub has_constant_bits: bool,
    /// The sorted keys are wanted, instead of their ranks.
    pub returns_keys: bool,
    pub max_invocations: u32,
}

/// How the bits of a key are divided into digits.
#[derive(Clone, Copy, Debug)]
pub struct Digits {
    pub bits: u32,
    pub rounds: u32,
}

/// Where an invocation's items are in the workgroup's list.
#[derive(Clone, Copy)]
pub struct Places<'a> {
    /// Their places when the call starts.
    pub given: &'a [Value],
    /// Their places after any move, which always leaves them blocked.
    pub blocked: &'a [Value],
}

/// The state after the last round, which ranks the items and does not move them.
struct Ranked {
    ranks: Vec<Value>,
    /// The words of one item after another. Each item starts with its key.
    items: Vec<Value>,
}

/// One key's bit in the rows.
struct RowBit {
    slot: Value,
    mask: Value,
}

#[derive(Debug)]
pub struct RadixRank {
    pub returns_keys: bool,
    items: u32,
    digits: Digits,
    /// The number of the rows' words that each invocation clears and scans.
    share: u32,
    rows: Slots,
    scan: PrefixSum,
    /// Moves the items between rounds, and moves sorted keys to their places at the end.
    exchange: Option<Exchange>,
    /// If a key's tag fits in the key's own word, it starts at this bit. Otherwise it is a second word.
    tag_shift: Option<u32>,
    /// Sends each rank back to where its key came from.
    return_exchange: Option<Exchange>,
    /// In WGSL, the number of bits goes through this slot, to make the loop provably uniform.
    uniform_bits: Option<Slots>,
}

impl RankJob {
    /// The words of the rows that each invocation takes, for digits of this many bits.
    fn share(self, planner: &Planner, digit_bits: u32) -> u32 {
        if planner.config.invocations().is_none() {
            // The keys are a multiple of 32, so the share does not depend on the size.
            return (self.items << digit_bits).div_ceil(WORD_BITS);
        }
        let words_per_row = (self.max_invocations * self.items).div_ceil(WORD_BITS);
        (words_per_row << digit_bits).div_ceil(self.max_invocations)
    }

    /// The fewest rounds that fit the budget, with the narrowest digit that allows so few.
    pub fn digits(self, planner: &Planner) -> Option<Digits> {
        let fits = |digit_bits: u32, max_share: u32| {
            let share = self.share(planner, digit_bits);
            share <= max_share.max(self.items) && share * self.max_invocations <= planner.budget
        };
        if self.max_bits <= MAX_DIGIT_BITS && fits(self.max_bits, MAX_SHARE_FOR_ONE_ROUND) {
            return Some(Digits { bits: self.max_bits, rounds: 1 });
        }
        let widest = (MIN_DIGIT_BITS..=MAX_DIGIT_BITS).rev().find(|bits| fits(*bits, MAX_SHARE))?;
        let rounds = self.max_bits.div_ceil(widest);
        Some(Digits { bits: self.max_bits.div_ceil(rounds), rounds })
    }
}

impl RadixRank {
    pub fn new(planner: &Planner, job: RankJob, digits: Digits) -> Self {
        let config = planner.config;
        let share = job.share(planner, digits.bits);
        // The rows share the exchange's array, unless atomics need an array of their own.
        let needs_atomic_array = config.features.typed_atomics || config.borrows_scratch;
        let region = if needs_atomic_array { Region::Bins } else { Region::Items };

        let key_bits = digits.bits * digits.rounds;
        let tag_bits = (job.max_invocations * job.items).next_power_of_two().ilog2().max(1);
        let tag_fits_in_key = !job.returns_keys && key_bits + tag_bits <= WORD_BITS;
        let item_words = if job.returns_keys || tag_fits_in_key { 1 } else { 2 };
        let exchange = |words| Exchange::for_items(planner, &vec![Scalar::I32; words], job.items);

        let has_several_rounds = digits.rounds > 1;
        let needs_proof =
            has_several_rounds && !job.has_constant_bits && config.features.demands_uniformity;
        Self {
            returns_keys: job.returns_keys,
            items: job.items,
            digits,
            share,
            rows: Slots::words(config, region, share * job.max_invocations),
            scan: PrefixSum::new(planner),
            exchange: (has_several_rounds || job.returns_keys).then(|| exchange(item_words)),
            tag_shift: tag_fits_in_key.then_some(key_bits),
            return_exchange: (has_several_rounds && !job.returns_keys).then(|| exchange(1)),
            uniform_bits: needs_proof.then(|| Slots::words(config, Region::Uniform, 1)),
        }
    }

    pub fn resources(&self) -> Resources {
        let rounds = self.digits.rounds;
        let scan = self.scan.resources();
        // The first scan and the first use of each exchange are counted when they are added below.
        let later_scans = (rounds - 1) * scan.barriers;
        let later_moves = (rounds - 1).saturating_sub(u32::from(!self.returns_keys));
        let mut resources = Resources::new("radix")
            .with_slots_per_invocation(&self.rows, self.share)
            .with_part("scan", scan)
            .with_barriers(4 * rounds + later_scans + 2 * later_moves);
        if let Some(slot) = &self.uniform_bits {
            resources = resources.with_slots(slot).with_barriers(2);
        }
        for exchange in self.exchange.iter().chain(&self.return_exchange) {
            resources = resources.with_step(exchange.resources());
        }
        resources
    }

    /// Steps 1 to 3. It ranks the keys at `places` by the digit in the low bits of each of `words`.
    fn rank_by_digit(&self, b: &Body, words: &[Value], places: &[Value]) -> Vec<Value> {
        let words_per_row = b.div_ceil(b.mul(b.invocations(), self.items), WORD_BITS);
        let first_of_share = b.mul(b.index(), self.share);
        let share: Vec<Value> = (0..self.share).map(|step| b.add(first_of_share, step)).collect();
        let locate = |(word, place): (&Value, &Value)| {
            let digit = b.bit_and(*word, (1u32 << self.digits.bits) - 1);
            let slot = b.add(b.mul(digit, words_per_row), b.shift_right(*place, WORD_BITS.ilog2()));
            RowBit { slot, mask: b.shift_left(1, b.bit_and(*place, WORD_BITS - 1)) }
        };
        let bits: Vec<RowBit> = words.iter().zip(places).map(locate).collect();
        let read = |slot: Value| b.read_word(&self.rows, slot);

        for &slot in &share {
            b.write(&self.rows, slot, &[0.into()]);
        }
        b.barrier();
        for bit in &bits {
            b.atomic(&self.rows, Op::AtomicOr, bit.slot, bit.mask);
        }
        b.barrier();

        let count_below =
            |bit: &RowBit| b.count_bits(&[b.bit_and(read(bit.slot), b.sub(bit.mask, 1))]);
        let ranks_in_word: Vec<Value> = bits.iter().map(count_below).collect();
        let counts: Vec<Value> = share.iter().map(|slot| b.count_bits(&[read(*slot)])).collect();
        // The scan's barrier keeps the reads above apart from the writes below.
        let keys_before = self.scan.scan_across_barrier(b, &counts);
        for (slot, count) in share.iter().zip(keys_before) {
            b.write(&self.rows, *slot, &[count]);
        }
        b.barrier();
        let rank = |(bit, rank_in_word): (&RowBit, Value)| b.add(rank_in_word, read(bit.slot));
        let ranks = bits.iter().zip(ranks_in_word).map(rank).collect();
        b.barrier();
        ranks
    }

    /// One round, for the digit that starts at bit `shift` of each item's key.
    fn round(&self, b: &Body, shift: Value, items: &[Value], places: &[Value]) -> Vec<Value> {
        let keys = items.iter().step_by(items.len() / places.len());
        let shifted: Vec<Value> = keys.map(|key| b.shift_right(*key, shift)).collect();
        self.rank_by_digit(b, &shifted, places)
    }

    /// Runs every round, on keys of which the low `bit_count` bits count.
    fn all_rounds(&self, b: &Body, items: &[Value], places: Places, bit_count: Value) -> Ranked {
        let Some(exchange) = self.exchange.as_ref().filter(|_| self.digits.rounds > 1) else {
            let ranks = self.round(b, 0.into(), items, places.given);
            return Ranked { ranks, items: items.to_vec() };
        };
        if self.digits.rounds == 2 {
            let first_ranks = self.round(b, 0.into(), items, places.given);
            let items = exchange.run(b, items, &first_ranks, places.blocked);
            let ranks = self.round(b, self.digits.bits.into(), &items, places.blocked);
            return Ranked { ranks, items };
        }

        let bit_count = match &self.uniform_bits {
            Some(slot) => b.prove_uniform(slot, &[bit_count])[0],
            None => bit_count,
        };
        // The state is the items' places followed by the items. The last round leaves the items
        // where they are, and puts their ranks in place of their places.
        let start = [places.given, items].concat();
        let end = b.repeat(Unrolling::Allowed, 0.into(), &start, |shift, state| {
            let (current_places, items) = state.split_at(self.items as usize);
            let ranks = self.round(b, shift, items, current_places);
            let next_shift = b.add(shift, self.digits.bits);
            let repeats = b.less(next_shift, bit_count);
            let state = b.update_if(repeats, &[&ranks, items].concat(), || {
                [places.blocked, &exchange.run(b, items, &ranks, places.blocked)].concat()
            });
            Trip { counter: next_shift, state, repeats }
        });
        let (ranks, items) = end.split_at(self.items as usize);
        Ranked { ranks: ranks.to_vec(), items: items.to_vec() }
    }

    /// Each key's place in a stable sort.
    pub fn rank(&self, b: &Body, keys: &[Value], places: Places, bits: KeyBits) -> Vec<Value> {
        let mask = b.bits_below(bits.count, 0);
        let keys = keys.iter().map(|key| b.bit_and(b.shift_right(*key, bits.first), mask));
        let Some(return_exchange) = &self.return_exchange else {
            return self.all_rounds(b, &keys.collect::<Vec<_>>(), places, bits.count).ranks;
        };
        let tag = |(key, place): (Value, &Value)| match self.tag_shift {
            Some(shift) => vec![b.bit_or(key, b.shift_left(*place, shift))],
            None => vec![key, *place],
        };
        let tagged: Vec<Value> = keys.zip(places.given).flat_map(tag).collect();
        let ranked = self.all_rounds(b, &tagged, places, bits.count);
        let untag =
            |item: &[Value]| b.shift_right(item[item.len() - 1], self.tag_shift.unwrap_or(0));
        let item_words = ranked.items.len() / ranked.ranks.len();
        let origins: Vec<Value> = ranked.items.chunks(item_words).map(untag).collect();
        return_exchange.run(b, &ranked.ranks, &origins, places.given)
    }

    /// Sorts blocked keys, for a plan that `returns_keys`.
    pub fn sort(&self, b: &Body, keys: &[Value], blocked: &[Value], bits: KeyBits) -> Vec<Value> {
        let ranked = self.all_rounds(b, keys, Places { given: blocked, blocked }, bits.count);
        match &self.exchange {
            Some(exchange) => exchange.run(b, &ranked.items, &ranked.ranks, blocked),
            None => Vec::new(),
        }
    }
}
