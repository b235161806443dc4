//! `select`: finds the k least keys without sorting them.
//!
//! From the highest digit down, a histogram of the keys that still tie with the kth says which bin
//! that is in. Then the keys below it, and the earliest of those equal to it, go to the front.
//!
//! On any layout. Three barriers and a scan's for each digit, and a word for each bin.

use super::counting::Counting;
use crate::{
    build::{Body, Region, Slots, Unrolling, Value},
    plan::{Planner, Resources},
};
use rspirv::spirv::Op;

/// A digit's bits where the size is open.
const DEFAULT_DIGIT: u32 = 6;

#[derive(Debug)]
pub struct RadixSelect {
    digit: u32,
    /// The workgroup may have fewer invocations than there are bins.
    is_open: bool,
    rounds: u32,
    /// The counts of lesser and of equal keys fit half a word each.
    packs_counts: bool,
    /// The bins, and then the kth key's digit and its rank in that bin.
    slots: Slots,
    scan: Counting,
}

impl RadixSelect {
    pub fn new(planner: &Planner, words: usize, items: u32) -> Self {
        let config = planner.config;
        let digit = config
            .invocations()
            .map_or(DEFAULT_DIGIT, u32::ilog2)
            .min(planner.budget.ilog2())
            .clamp(1, 8);
        Self {
            digit,
            is_open: config.invocations().is_none_or(|size| size < 1 << digit),
            rounds: words as u32 * u32::BITS.div_ceil(digit),
            packs_counts: config
                .max_invocations
                .is_some_and(|size| size.saturating_mul(items) < 1 << 16),
            slots: Slots::words(config, Region::Bins, (1 << digit) + 2),
            scan: Counting::new(planner, false),
        }
    }

    pub fn resources(&self) -> Resources {
        let scans = self.rounds * (3 + self.scan.resources().barriers)
            + u32::from(!self.packs_counts) * self.scan.resources().barriers;
        Resources::new("select")
            .slots(&self.slots)
            .barriers(scans)
            .part("scan", self.scan.resources())
    }

    /// Folds `step` over this invocation's share of the bins, and tells it whether each exists.
    fn each_bin(
        &self,
        b: &Body,
        start: Value,
        step: impl Fn(Value, Value, Value) -> Value,
    ) -> Value {
        let bins = 1u32 << self.digit;
        let share = if self.is_open { b.div_ceil(bins, b.invocations()) } else { 1.into() };
        let is_even = b.equal(b.mul(share, b.invocations()), bins);
        b.fold_range((share, 1), &[start], |at, state| {
            let bin = b.add(b.mul(b.index(), share), at);
            let exists = b.either(is_even, b.less(bin, bins));
            vec![step(b.select(exists, bin, 0), exists, state[0])]
        })[0]
    }

    /// Among the words that `tie`: the one of rank `wanted`, and its rank among those equal to it.
    fn find(&self, b: &Body, words: &[Value], tie: &[Value], wanted: Value) -> Vec<Value> {
        let (bins, read) = (1u32 << self.digit, |slot: Value| b.read(&self.slots, slot)[0]);
        let top = (u32::BITS - 1) / self.digit * self.digit;
        b.repeat(Unrolling::Allowed, (top.into(), &[0.into(), wanted]), |shift, state| {
            let (first, wanted) = (b.shift_left(state[0], self.digit), state[1]);
            self.each_bin(b, 0.into(), |bin, exists, nothing| {
                b.when(exists, || b.write(&self.slots, bin, &[0.into()]));
                nothing
            });
            b.barrier();
            for (word, ties) in words.iter().zip(tie) {
                let bin = b.sub(b.shift_right(*word, shift), first);
                b.when(b.both(*ties, b.less(bin, bins)), || {
                    b.atomic(&self.slots, Op::AtomicIAdd, bin, 1)
                });
            }
            b.barrier();
            let count = |bin, exists| b.select(exists, read(bin), 0);
            let (before, _) = self.scan.scan(
                b,
                &[self.each_bin(b, 0.into(), |bin, exists, sum| b.add(sum, count(bin, exists)))],
            );
            self.each_bin(b, b.sub(wanted, before[0]), |bin, exists, rank| {
                let count = count(bin, exists);
                b.when(b.less(rank, count), || {
                    [bin, rank]
                        .into_iter()
                        .zip(bins..)
                        .for_each(|(word, slot)| b.write(&self.slots, slot, &[word]))
                });
                b.sub(rank, count)
            });
            b.barrier();
            let found = vec![b.add(first, read(bins.into())), read((bins + 1).into())];
            (b.sub(shift, self.digit), found, b.differs(shift, 0))
        })
    }

    /// Each item's place, once the `k` least come first. With none or all of them, nothing moves.
    pub fn partition(&self, b: &Body, keys: &[Vec<Value>], own: &[Value], k: Value) -> Vec<Value> {
        let last = b.min(b.sub(k, 1), b.sub(b.mul(b.invocations(), keys.len() as u32), 1));
        let (mut less, mut tie, mut rank) =
            (vec![Value::from(false); keys.len()], vec![true.into(); keys.len()], last);
        for at in 0..keys[0].len() {
            let words: Vec<Value> = keys.iter().map(|key| key[at]).collect();
            let found = self.find(b, &words, &tie, rank);
            for ((word, less), tie) in words.into_iter().zip(&mut less).zip(&mut tie) {
                *less = b.either(*less, b.both(*tie, b.less(word, found[0])));
                *tie = b.both(*tie, b.equal(word, found[0]));
            }
            rank = found[1];
        }
        let count = |word: &dyn Fn(usize) -> Value| {
            self.scan.scan(b, &(0..keys.len()).map(word).collect::<Vec<_>>()).0
        };
        let (lesser, equal): (Vec<Value>, Vec<Value>) = match self.packs_counts {
            true => {
                let both = count(&|at| b.select(less[at], 1, b.select(tie[at], 1 << 16, 0)));
                both.into_iter().map(|both| (b.mask(both, 0xffff), b.shift_right(both, 16))).unzip()
            }
            false => (count(&|at| b.select(less[at], 1, 0)), count(&|at| b.select(tie[at], 1, 0))),
        };
        let place = |at: usize| {
            let before = b.add(lesser[at], b.min(equal[at], b.add(rank, 1)));
            let is_kept = b.either(less[at], b.both(tie[at], b.at_least(rank, equal[at])));
            b.select(is_kept, before, b.sub(b.add(own[at], b.add(last, 1)), before))
        };
        (0..keys.len()).map(place).collect()
    }
}
