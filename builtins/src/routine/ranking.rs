//! Ranks keys by whichever strategy is cheapest.
//!
//! That depends on the workgroup's size, the number of items and the number of bits. If any of them
//! is a specialisation constant, the body compares the strategies' estimated costs itself. The driver
//! folds that comparison, and keeps one strategy.

use super::items::Arrangement;
use crate::{
    build::{Body, Carrier, ItemCount, PerItem, Slots, Value},
    catalogue::Type,
    plan::Resources,
    workgroup::{
        bitwise_rank::BitwiseRank,
        exchange::Exchange,
        merge::Merge,
        radix_rank::{DigitCount, RadixRank},
        rank_job::{BitCount, RankJob, RankKeys, Sizes},
    },
};

/// A merge needs blocked items, so striped keys are rearranged first, and their ranks afterwards.
#[derive(Debug)]
pub struct Restriping {
    pub keys: Exchange,
    pub ranks: Exchange,
}

#[derive(Debug)]
pub enum Method {
    Radix(RadixRank),
    Bitwise(BitwiseRank),
    Merge(Merge, Option<Box<Restriping>>),
}

impl Method {
    fn resources(&self) -> Resources {
        match self {
            Self::Radix(radix) => radix.resources(),
            Self::Bitwise(bitwise) => bitwise.resources(),
            Self::Merge(merge, None) => merge.resources(),
            Self::Merge(merge, Some(restriping)) => merge
                .resources()
                .with_step(restriping.keys.resources())
                .with_step(restriping.ranks.resources()),
        }
    }

    pub fn cost(&self, b: &Body, sizes: Sizes) -> Value {
        match self {
            Self::Radix(radix) => radix.cost(b, sizes),
            Self::Bitwise(bitwise) => bitwise.cost(b, sizes),
            Self::Merge(merge, _) => merge.cost(b, sizes.invocations),
        }
    }
}

fn rank_by_merge(
    b: &Body,
    merge: &Merge,
    restriping: Option<&Restriping>,
    count: ItemCount,
    keys: &RankKeys,
) -> PerItem {
    let rank_blocked = |words: &[PerItem]| {
        let scalars = PerItem::to_items(words);
        let keys: Vec<Vec<Value>> = scalars.chunks(words.len()).map(<[Value]>::to_vec).collect();
        PerItem::Values(merge.rank(b, &keys))
    };
    let Some(restriping) = restriping else { return rank_blocked(&keys.words) };
    let blocked = Arrangement::Blocked.place_of_each(b, count);
    let ranks = rank_blocked(&restriping.keys.move_items(b, &keys.words, &keys.places, &blocked));
    restriping.ranks.move_items(b, &[ranks], &blocked, &keys.places).remove(0)
}

#[derive(Debug)]
pub struct Ranking {
    pub job: RankJob,
    /// The strategies that may be cheapest. The last can rank whatever the others cannot.
    pub methods: Vec<Method>,
    /// In WGSL, a varying number of bits goes through this slot, to make the loops provably uniform.
    pub uniform_bits: Option<Slots>,
}

pub struct Ranked {
    pub ranks: PerItem,
    pub digit: DigitCount,
    /// Whether `digit` is right.
    pub has_counted: Value,
}

impl Ranking {
    pub fn resources(&self) -> Resources {
        let each = self.methods.iter().map(Method::resources);
        let resources = each.rev().reduce(|later, first| first.with_fallback(later));
        let resources = resources.unwrap_or_default();
        self.uniform_bits.iter().fold(resources, Resources::with_slots)
    }

    /// The keys to rank, of which `bit_count` bits count, from `first_bit` up.
    pub fn keys(
        &self,
        b: &Body,
        words: Vec<PerItem>,
        places: PerItem,
        first_bit: Value,
        bit_count: Value,
    ) -> RankKeys {
        let bit_count = match &self.uniform_bits {
            Some(slot) => b.prove_uniform(slot, &[bit_count])[0],
            None => bit_count,
        };
        let bits = match self.job.bits {
            BitCount::Settled => b.max(bit_count, 1),
            BitCount::Known | BitCount::Varying => self.job.max_bits.into(),
        };
        let items = b.item_count(self.job.count);
        let sizes = Sizes { invocations: b.invocations(), items, bits };
        RankKeys { sizes, words, places, first_bit, bit_count }
    }

    /// Whether the first of these strategies is cheaper than all the others.
    fn is_first_cheapest(b: &Body, methods: &[Method], sizes: Sizes) -> Value {
        let [first, others @ ..] = methods else { return false.into() };
        let mut is_cheapest = Value::from(true);
        for other in others {
            is_cheapest = b.both(is_cheapest, b.less(first.cost(b, sizes), other.cost(b, sizes)));
        }
        is_cheapest
    }

    /// Whether ranking also gives each digit's count, which one round of `radix` does.
    pub fn counts_digits(&self, b: &Body, sizes: Sizes) -> Value {
        let Some(Method::Radix(radix)) = self.methods.first() else { return false.into() };
        b.both(Self::is_first_cheapest(b, &self.methods, sizes), radix.is_one_round(b, sizes))
    }

    /// Each key's place in a stable sort, and the digits' counts if they are wanted and come free.
    pub fn rank(&self, b: &Body, keys: &RankKeys, wants_counts: bool) -> Ranked {
        let has_counted =
            if wants_counts { self.counts_digits(b, keys.sizes) } else { false.into() };
        let ranks = Carrier::new(b, self.job.count, [Type::WORD]);
        // Each strategy gives a digit's count and offset, and then the ranks.
        let run = |method: &Method| {
            let no_count = DigitCount { count: 0.into(), offset: 0.into() };
            let (found, digit) = match method {
                Method::Radix(radix) => radix.rank(b, keys, has_counted),
                Method::Bitwise(bitwise) => (bitwise.rank(b, keys), no_count),
                Method::Merge(merge, restriping) => {
                    (rank_by_merge(b, merge, restriping.as_deref(), self.job.count, keys), no_count)
                }
            };
            [vec![digit.count, digit.offset], ranks.put(b, &[found])].concat()
        };
        let results = Self::run_cheapest(b, &self.methods, keys.sizes, &run);
        Ranked {
            ranks: ranks.get(&results[2..]).remove(0),
            digit: DigitCount { count: results[0], offset: results[1] },
            has_counted,
        }
    }

    fn run_cheapest(
        b: &Body,
        methods: &[Method],
        sizes: Sizes,
        run: &dyn Fn(&Method) -> Vec<Value>,
    ) -> Vec<Value> {
        b.branch(
            Self::is_first_cheapest(b, methods, sizes),
            || run(&methods[0]),
            || Self::run_cheapest(b, &methods[1..], sizes, run),
        )
    }
}
