//! `select`: finds the k smallest keys without sorting them.
//!
//! First it finds the kth key, a digit at a time from the highest. For each digit:
//!
//! 1. The keys that match the kth key's higher digits are counted in a histogram of this digit.
//! 2. A scan of the histogram shows which bin the kth key is in, and its rank within that bin.
//!
//! If it is the last key of its bin, the whole bin is kept, and the lower digits do not matter.
//!
//! Then one more scan gives the places. The smaller keys, and as many of the equal ones as are
//! needed, go to the front. Both they and the rest keep their old order.
//!
//! In decimal, take k = 3 and the keys `31 12 35 47 30`. By tens, the bins 1, 3 and 4 have 1, 3 and
//! 1 keys, so the third smallest is the second of the thirties. By units, that is 31. The result
//! is `31 12 30 35 47`.
//!
//! - **Preconditions:** none. Any layout will do.
//! - **Barriers:** one, then two and a scan's for each digit, and then one or two scans' more.
//! - **Scratch:** a word for each bin, and two more.

use super::prefix_sum::PrefixSum;
use crate::{
    build::{Body, Carrier, ItemCount, PerItem, Region, Slots, Trip, Unrolling, Value, Visit},
    plan::{Planner, Resources},
    target::Workaround,
};
use rspirv::spirv::Op;

/// A digit has as many bits as give each invocation one bin, up to this many.
const MAX_DIGIT_BITS: u32 = 8;
/// The bits of a digit where not even the driver knows the workgroup's size.
const DEFAULT_DIGIT_BITS: u32 = 6;
/// Two counts can share a word, and so share a scan, if each fits in this many bits.
const PACKED_COUNT_BITS: u32 = 16;
const LOW_COUNT_MASK: u32 = (1 << PACKED_COUNT_BITS) - 1;
/// In place of the kth key's rank among its equals, this says that all of them are kept. It is above
/// every real rank, and adding 1 to it does not wrap.
const ALL_KEPT: u32 = u32::MAX - 1;

#[derive(Debug)]
pub struct RadixSelect {
    count: ItemCount,
    max_digit_bits: u32,
    /// The search may stop when a whole bin is kept. Its barriers then depend on the keys.
    stops_early: bool,
    /// The bins, followed by a slot for the kth key's digit and one for its rank in that bin.
    slots: Slots,
    scan: PrefixSum,
}

/// One of the bins that an invocation looks after.
#[derive(Clone, Copy)]
struct Bin {
    /// This is 0 for a bin that does not exist, so it is always in bounds.
    number: Value,
    exists: Value,
}

/// How the bins are divided among the invocations.
#[derive(Clone, Copy)]
struct Bins {
    digit_bits: Value,
    count: Value,
    /// The number of consecutive bins that each invocation looks after.
    share: Value,
    /// No invocation's share goes past the last bin.
    all_exist: Value,
}

impl Bins {
    /// Folds `step` over the bins that this invocation looks after.
    fn fold(self, b: &Body, start: Value, step: impl Fn(Bin, Value) -> Value) -> Value {
        b.fold_range(self.share, 1, &[start], |offset, state| {
            let number = b.add(b.mul(b.index(), self.share), offset);
            let exists = b.either(self.all_exist, b.less(number, self.count));
            vec![step(Bin { number: b.select(exists, number, 0), exists }, state[0])]
        })[0]
    }
}

/// The high digits of one word of the kth key, and that key's rank among the candidates that have them.
struct Found {
    digits: Value,
    /// The number of bits below those digits.
    shift: Value,
    rank: Value,
}

impl RadixSelect {
    pub fn new(planner: &Planner, count: ItemCount) -> Self {
        let config = planner.config;
        let wanted_bits = if config.has_settled_size() {
            config.max_invocations.map_or(MAX_DIGIT_BITS, u32::ilog2)
        } else {
            DEFAULT_DIGIT_BITS
        };
        let max_digit_bits = wanted_bits.min(planner.item_budget.ilog2()).clamp(1, MAX_DIGIT_BITS);
        Self {
            count,
            max_digit_bits,
            stops_early: !config.features.demands_uniformity
                && !config.needs(Workaround::OneRakingPass),
            slots: Slots::words(config, Region::Bins, (1 << max_digit_bits) + 2),
            scan: PrefixSum::new(planner),
        }
    }

    pub fn resources(&self) -> Resources {
        Resources::new("select").with_slots(&self.slots).with_part("scan", self.scan.resources())
    }

    fn digit_slot(&self) -> u32 {
        self.slots.last() - 1
    }

    fn rank_slot(&self) -> u32 {
        self.slots.last()
    }

    fn bins(&self, b: &Body) -> Bins {
        let size = b.invocations();
        let digit_bits = if b.config.has_settled_size() {
            b.max(b.floor_log2(size, self.max_digit_bits), 1)
        } else {
            self.max_digit_bits.into()
        };
        let count = b.shift_left(1, digit_bits);
        let share = b.div_ceil(count, size);
        Bins { digit_bits, count, share, all_exist: b.equal(b.mul(share, size), count) }
    }

    /// Step 2. The invocation whose bin has the key of rank `wanted` writes the last two slots. The
    /// bins are left clear for the next digit.
    fn publish_bin(&self, b: &Body, bins: Bins, wanted: Value) {
        let share_total = bins.fold(b, 0.into(), |bin, sum| {
            b.add(sum, b.select(bin.exists, b.read_word(&self.slots, bin.number), 0))
        });
        let keys_before = self.scan.scan_between_barriers(b, &[share_total]).before[0];
        // An invocation that has no bin has read bin 0, which is about to be cleared.
        self.scan.ensure_barrier(b, b.not(bins.all_exist));
        // Once the wanted key has been passed, its rank wraps round and is too large for any bin.
        bins.fold(b, b.sub(wanted, keys_before), |bin, rank| {
            b.update_if(bin.exists, &[rank], || {
                let read_count = || vec![b.read_word(&self.slots, bin.number)];
                let count = b.update_if(b.differs(bins.share, 1), &[share_total], read_count)[0];
                b.write(&self.slots, bin.number, &[0.into()]);
                b.when(b.less(rank, count), || {
                    let is_last = b.both(self.stops_early.into(), b.equal(b.add(rank, 1), count));
                    b.write(&self.slots, self.digit_slot(), &[bin.number]);
                    let rank = b.select(is_last, ALL_KEPT, rank);
                    b.write(&self.slots, self.rank_slot(), &[self.stored_form(b, rank)]);
                });
                vec![b.sub(rank, count)]
            })[0]
        });
        b.barrier();
    }

    /// Converts a rank to or from the word in its slot, where 0 stands for `ALL_KEPT`. On the driver of
    /// `unbranched-short-subgroups`, a missing lane reads 0, and must not keep the search going.
    fn stored_form(&self, b: &Body, word: Value) -> Value {
        b.xor(word, if self.stops_early { ALL_KEPT } else { 0 })
    }

    /// Whether the search must go on, given the kth key's rank among its equals so far.
    fn has_ties_to_break(&self, b: &Body, rank: Value) -> Value {
        if self.stops_early { b.differs(rank, ALL_KEPT) } else { true.into() }
    }

    /// Among the candidates' words, finds the one that has rank `wanted`.
    fn find_word(
        &self,
        b: &Body,
        bins: Bins,
        words: &PerItem,
        are_candidates: &PerItem,
        wanted: Value,
    ) -> Found {
        let are_digits_equal = b.divides(bins.digit_bits, u32::BITS);
        // The counter is the number of bits left, and the state is a `Found`.
        let start = [0.into(), u32::BITS.into(), wanted];
        let end = b.repeat(Unrolling::Allowed, u32::BITS.into(), &start, |bits_left, state| {
            let width =
                b.select(are_digits_equal, bins.digit_bits, b.min(bins.digit_bits, bits_left));
            let shift = b.sub(bits_left, width);
            let prefix = b.shift_left(state[0], width);
            let bin_count = b.shift_left(1, width);
            b.for_each_item(self.count, &[words, are_candidates], |key| {
                // A word with other higher digits lands outside the bins.
                let bin = b.sub(b.shift_right(key[0], shift), prefix);
                let is_counted = b.both(key[1], b.less(bin, bin_count));
                b.when(is_counted, || b.atomic(&self.slots, Op::AtomicIAdd, bin, 1));
            });
            b.barrier();
            self.publish_bin(b, bins, state[2]);
            let digits = b.add(prefix, b.read_word(&self.slots, self.digit_slot()));
            let rank = self.stored_form(b, b.read_word(&self.slots, self.rank_slot()));
            let repeats = b.both(b.differs(shift, 0), self.has_ties_to_break(b, rank));
            Trip { counter: shift, state: vec![digits, shift, rank], repeats }
        });
        Found {
            digits: end[0],
            shift: if self.stops_early { end[1] } else { 0.into() },
            rank: end[2],
        }
    }

    /// Compares each key with the kth, a word at a time. It returns whether each is smaller and
    /// whether each is equal, and the kth key's rank among the equal ones.
    fn compare_with_kth(
        &self,
        b: &Body,
        keys: &[PerItem],
        kth_rank: Value,
    ) -> (Vec<PerItem>, Value) {
        let bins = self.bins(b);
        bins.fold(b, 0.into(), |bin, unused| {
            b.when(bin.exists, || b.write(&self.slots, bin.number, &[0.into()]));
            unused
        });
        b.barrier();

        let undecided = b.map_items(self.count, &[], |_, _| vec![false.into(), true.into()]);
        let flags = Carrier::new(b, self.count, undecided.iter().map(PerItem::ty));
        // The state is the rank, followed by the flags.
        let mut state = [vec![kth_rank], flags.put(b, &undecided)].concat();
        for (number, words) in keys.iter().enumerate() {
            let rank = state[0];
            let is_needed = if number == 0 { true.into() } else { self.has_ties_to_break(b, rank) };
            state = b.update_if(is_needed, &state, || {
                let old = flags.get(&state[1..]);
                let found = self.find_word(b, bins, words, &old[1], rank);
                let new = b.map_items(self.count, &[words, &old[0], &old[1]], |_, key| {
                    let digits = b.shift_right(key[0], found.shift);
                    let is_smaller = b.either(key[1], b.both(key[2], b.less(digits, found.digits)));
                    vec![is_smaller, b.both(key[2], b.equal(digits, found.digits))]
                });
                [vec![found.rank], flags.put(b, &new)].concat()
            });
        }
        (flags.get(&state[1..]), state[0])
    }

    /// Whether the two counts of the keys before any place can share a word.
    fn can_pack_counts(&self, b: &Body) -> Value {
        let max_tile = 1 << PACKED_COUNT_BITS;
        match b.config.max_invocations.zip(self.count.known()) {
            Some((size, items)) if size.saturating_mul(items) <= max_tile => true.into(),
            _ if b.config.has_settled_size() => b.at_least(max_tile, b.tile_items(self.count)),
            _ => false.into(),
        }
    }

    /// For each item, how many earlier items are smaller than the kth key, and how many equal it.
    fn count_earlier(&self, b: &Body, flags: &[PerItem]) -> Vec<PerItem> {
        let flags = [&flags[0], &flags[1]];
        let (in_invocation, sum) =
            b.visit_items(self.count, &flags, &[0.into()], |_, flags, sum| {
                let packed = b.select(flags[0], 1, b.select(flags[1], 1 << PACKED_COUNT_BITS, 0));
                Visit { item: sum.to_vec(), state: vec![b.add(sum[0], packed)] }
            });
        let unpack =
            |word| [b.bit_and(word, LOW_COUNT_MASK), b.shift_right(word, PACKED_COUNT_BITS)];

        // One scan takes both counts, or else it runs once for each. The state is the last two results.
        let packs = self.can_pack_counts(b);
        let scanned = b.fold_range(b.select(packs, 1, 2), 1, &[0.into(); 2], |turn, scanned| {
            let [smaller, equal] = unpack(sum[0]);
            let word = b.select(packs, sum[0], b.select(b.equal(turn, 0), smaller, equal));
            vec![scanned[1], self.scan.scan(b, &[word]).before[0]]
        });
        let packed_before = b.select(packs, scanned[1], 0);
        let unpacked_before = b.select_each(packs, &[0.into(); 2], &scanned);
        b.map_items(self.count, &[&in_invocation[0]], |_, packed| {
            let counts = unpack(b.add(packed[0], packed_before));
            vec![b.add(counts[0], unpacked_before[0]), b.add(counts[1], unpacked_before[1])]
        })
    }

    /// Each item's new place, once the `k` smallest come first. `keys` has one or two words, and
    /// `places` are the present, blocked places. If `k` is 0 or covers every item, nothing moves.
    pub fn partition(&self, b: &Body, keys: &[PerItem], places: &PerItem, k: Value) -> PerItem {
        // For a `k` of 0 the subtraction wraps, and so every item is kept.
        let last_kept = b.min(b.sub(k, 1), b.sub(b.tile_items(self.count), 1));
        let (flags, rank_among_equal) = self.compare_with_kth(b, keys, last_kept);
        let earlier = self.count_earlier(b, &flags);

        let kept = b.add(last_kept, 1);
        let equal_kept = b.add(rank_among_equal, 1);
        let parts = [places, &flags[0], &flags[1], &earlier[0], &earlier[1]];
        b.map_to_one(self.count, &parts, |_, item| {
            let [place, is_smaller, is_equal, smaller_before, equal_before] =
                std::array::from_fn(|part| item[part]);
            let kept_before = b.add(smaller_before, b.min(equal_before, equal_kept));
            let is_kept = b.either(is_smaller, b.both(is_equal, b.less(equal_before, equal_kept)));
            // An item that is not kept moves back by the number of kept items that were after it.
            let place_if_dropped = b.sub(b.add(place, kept), kept_before);
            b.select(is_kept, kept_before, place_if_dropped)
        })
    }
}
