//! `radix`: ranks keys of one word a digit at a time, from the lowest.
//!
//! For each digit's value there is a bit for every key of the list, 32 to a word.
//!
//! 1. Each key sets its bit under its own digit, and then counts the bits below its own in that word.
//! 2. A scan of the words' counts, in order of digit and then of place, replaces each word with how
//!    many keys come before it. The two counts add up to the key's rank.
//! 3. If there are more digits, the keys move to their ranks.
//!
//! It needs no particular layout, and no subgroup operation beyond those that the scan may use.
//! Four barriers and the scan's for each digit, and two more for each move.

use super::{counting::Counting, exchange::Exchange};
use crate::{
    build::{Body, Region, Slots, Unrolling, Value},
    catalogue::Scalar,
    plan::{Planner, Resources},
};
use rspirv::spirv::Op;

const WORD: u32 = u32::BITS;

/// The bits that count.
#[derive(Clone, Copy)]
pub struct Digits {
    pub first: Value,
    pub bits: Value,
}

/// What is to be ranked.
#[derive(Clone, Copy)]
pub struct Job {
    pub items: u32,
    /// The most bits that may count.
    pub bits: u32,
    pub has_constant_bits: bool,
    /// The keys themselves are wanted in order, and not their ranks.
    pub carries_keys: bool,
    /// The most that there are.
    pub invocations: u32,
}

#[derive(Debug)]
pub struct RadixRank {
    pub carries_keys: bool,
    scan: Counting,
    items: u32,
    digit: u32,
    rounds: u32,
    /// The words of `masks` that each invocation scans.
    share: u32,
    masks: Slots,
    /// With more than one round: it moves each key, with the place that it came from.
    exchange: Option<Exchange>,
    /// Where in the key's own word that place goes, if it fits there.
    origin_shift: Option<u32>,
    back: Option<Exchange>,
    /// A slot that the number of rounds goes through, where that must be provably uniform.
    proof: Option<Slots>,
}

impl Job {
    /// A list that ends within a word leaves the rest of that word unused.
    fn share(self, digit: u32, is_exact: bool) -> u32 {
        let words = (self.invocations * self.items).div_ceil(WORD) << digit;
        if is_exact {
            words.div_ceil(self.invocations)
        } else {
            (self.items << digit).div_ceil(WORD)
        }
    }

    /// The bits of a digit, and the rounds that they take. A single round is worth more memory.
    pub fn digits(self, planner: &Planner) -> Option<(u32, u32)> {
        let fits = |digit: u32, most: u32| {
            let share = self.share(digit, planner.config.invocations().is_some());
            share <= most && share * self.invocations <= planner.budget
        };
        if self.bits <= 8 && fits(self.bits, self.items.max(8)) {
            return Some((self.bits, 1));
        }
        let rounds =
            self.bits.div_ceil((2..=8).rev().find(|digit| fits(*digit, self.items.max(4)))?);
        Some((self.bits.div_ceil(rounds), rounds))
    }
}

impl RadixRank {
    /// Where the size is open, the list must be whole words.
    pub fn new(planner: &Planner, job: Job) -> Option<Self> {
        let (config, (digit, rounds)) = (planner.config, job.digits(planner)?);
        let share = job.share(digit, config.invocations().is_some());
        let region = if config.features.typed_atomics || config.borrows_scratch {
            Region::Bins
        } else {
            Region::Items
        };
        let place_bits = (job.invocations * job.items).next_power_of_two().ilog2();
        let origin_shift = Some(digit * rounds)
            .filter(|shift| !job.carries_keys && shift + place_bits.max(1) <= WORD);
        let words = if job.carries_keys || origin_shift.is_some() { 1 } else { 2 };
        let exchange = |words| Exchange::of_items(planner, &vec![Scalar::I32; words], job.items);
        let needs_proof =
            rounds > 1 && !job.has_constant_bits && config.features.demands_uniformity;
        Some(Self {
            carries_keys: job.carries_keys,

            scan: Counting::new(planner, false),
            items: job.items,
            digit,
            rounds,
            share,
            masks: Slots::words(config, region, share * job.invocations),
            exchange: (rounds > 1 || job.carries_keys).then(|| exchange(words)),
            origin_shift,
            back: (rounds > 1 && !job.carries_keys).then(|| exchange(1)),
            proof: needs_proof.then(|| Slots::words(config, Region::Uniform, 1)),
        })
    }

    pub fn resources(&self) -> Resources {
        let own = Resources::new("radix")
            .slots_each(&self.masks, self.share)
            .part("scan", self.scan.resources());
        let own = self.proof.iter().fold(own, |all, own| all.slots(own).barriers(2));
        let all =
            self.exchange.iter().chain(&self.back).fold(own, |all, own| all.with(own.resources()));
        let moves = 2 * (self.rounds - 1).saturating_sub(u32::from(!self.carries_keys));
        all.barriers(4 * self.rounds + (self.rounds - 1) * self.scan.resources().barriers + moves)
    }

    /// Steps 1 and 2, for the digit at the bottom of each of these words.
    fn round(&self, b: &Body, words: &[Value], places: &[Value]) -> Vec<Value> {
        let row = b.div_ceil(b.mul(b.invocations(), self.items), WORD);
        let first = b.mul(b.index(), self.share);
        let own: Vec<Value> = (0..self.share).map(|step| b.add(first, step)).collect();
        let locate = |(word, place): (&Value, &Value)| {
            let slot = b.add(
                b.mul(b.mask(*word, (1u32 << self.digit) - 1), row),
                b.shift_right(*place, WORD.ilog2()),
            );
            (slot, b.shift_left(1, b.mask(*place, WORD - 1)))
        };
        let bits: Vec<(Value, Value)> = words.iter().zip(places).map(locate).collect();
        own.iter().for_each(|slot| b.write(&self.masks, *slot, &[0.into()]));
        b.barrier();
        bits.iter().for_each(|(slot, bit)| b.atomic(&self.masks, Op::AtomicOr, *slot, *bit));
        b.barrier();
        let read = |slot: Value| b.read(&self.masks, slot)[0];
        let below: Vec<Value> = bits
            .iter()
            .map(|(slot, bit)| b.count_bits(&[b.mask(read(*slot), b.sub(*bit, 1))]))
            .collect();
        let counts: Vec<Value> = own.iter().map(|slot| b.count_bits(&[read(*slot)])).collect();
        let before = self.scan.scan_across_barrier(b, &counts);
        own.iter().zip(before).for_each(|(slot, before)| b.write(&self.masks, *slot, &[before]));
        b.barrier();
        let ranks =
            bits.iter().zip(below).map(|((slot, _), below)| b.add(below, read(*slot))).collect();
        b.barrier();
        ranks
    }

    /// Runs the rounds on items that each start with their key. It gives each item's rank in the
    /// last round, which does not move them, and the items.
    fn rounds(
        &self,
        b: &Body,
        items: &[Value],
        (own, blocked): (&[Value], &[Value]),
        bits: Value,
    ) -> (Vec<Value>, Vec<Value>) {
        let (count, words) = (self.items as usize, items.len() / self.items as usize);
        let round = |shift: Value, items: &[Value], places: &[Value]| {
            self.round(
                b,
                &items
                    .iter()
                    .step_by(words)
                    .map(|key| b.shift_right(*key, shift))
                    .collect::<Vec<_>>(),
                places,
            )
        };
        let Some(exchange) = self.exchange.as_ref().filter(|_| self.rounds > 1) else {
            return (round(0.into(), items, own), items.to_vec());
        };
        let step = |shift: Value, items: &[Value], places: &[Value]| {
            exchange.move_all(b, items, &round(shift, items, places), blocked)
        };
        if self.rounds == 2 {
            let moved = step(0.into(), items, own);
            return (round(self.digit.into(), &moved, blocked), moved);
        }
        let bits = self
            .proof
            .as_ref()
            .map_or(bits, |slot| b.announce(slot, b.equal(b.index(), 0), &[bits])[0]);
        let end =
            b.repeat(Unrolling::Allowed, (0.into(), &[own, items].concat()), |shift, state| {
                let (ranks, next) =
                    (round(shift, &state[count..], &state[..count]), b.add(shift, self.digit));
                let again = b.less(next, bits);
                let moved =
                    || [blocked, &exchange.move_all(b, &state[count..], &ranks, blocked)].concat();
                (next, b.update(again, &[&ranks, &state[count..]].concat(), moved), again)
            });
        (end[..count].to_vec(), end[count..].to_vec())
    }

    /// Each key's place in a stable sort. `layout` has its place in the list, and the blocked places.
    pub fn rank(
        &self,
        b: &Body,
        keys: &[Value],
        layout: (&[Value], &[Value]),
        Digits { first, bits }: Digits,
    ) -> Vec<Value> {
        let keep = b.bits_below(bits, 0);
        let keys = keys.iter().map(|key| b.mask(b.shift_right(*key, first), keep));
        let Some(back) = &self.back else {
            return self.rounds(b, &keys.collect::<Vec<_>>(), layout, bits).0;
        };
        let tagged = |(key, place): (Value, &Value)| match self.origin_shift {
            Some(shift) => vec![b.or(key, b.shift_left(*place, shift))],
            None => vec![key, *place],
        };
        let (ranks, items) =
            self.rounds(b, &keys.zip(layout.0).flat_map(tagged).collect::<Vec<_>>(), layout, bits);
        let origin =
            |item: &[Value]| b.shift_right(item[item.len() - 1], self.origin_shift.unwrap_or(0));
        back.move_all(
            b,
            &ranks,
            &items.chunks(items.len() / ranks.len()).map(origin).collect::<Vec<_>>(),
            layout.0,
        )
    }

    /// Blocked keys, in order.
    pub fn sort(&self, b: &Body, keys: &[Value], own: &[Value], digits: Digits) -> Vec<Value> {
        let (ranks, keys) = self.rounds(b, keys, (own, own), digits.bits);
        self.exchange
            .as_ref()
            .map_or(Vec::new(), |exchange| exchange.move_all(b, &keys, &ranks, own))
    }
}
