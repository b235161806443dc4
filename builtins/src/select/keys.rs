//! Plans ranks, sorts, top-k and histograms.
//!
//! `merge` can sort anything. `radix` or `bitwise` is used instead where it is legal and the policy's
//! estimate says that it takes fewer instructions. If that depends on a specialisation constant, the
//! plan has each strategy that is cheapest for some usual value of it.

use crate::{
    build::{ItemCount, Region, Slots},
    catalogue::{Operand, Scalar},
    monoid::keys,
    plan::{Planner, RoutinePlan},
    request::Request,
    routine::{
        counting::{Counting, DigitRanking},
        items::Arrangement,
        ranking::{Method, Ranking, Restriping},
        sort_keys::SortKeys,
        sorting::{Placing, Sorting},
    },
    target::{Config, Workaround},
    workgroup::{
        bitwise_rank::BitwiseRank,
        exchange::Exchange,
        histogram::Histogram,
        merge::{Comparison, Merge},
        prefix_sum::PrefixSum,
        radix_rank::RadixRank,
        radix_select::RadixSelect,
        rank_job::{BitCount, RankJob, Sizes, at_link_time},
        tile_slots::LARGEST_USUAL_WORKGROUP,
    },
};
use std::{collections::BTreeSet, rc::Rc};

/// The usual values of specialisation constants. Any other value gets a right body, though perhaps
/// not the cheapest.
const USUAL_SIZES: [u32; 6] = [32, 64, 128, 256, 512, LARGEST_USUAL_WORKGROUP];
const USUAL_ITEMS: [u32; 3] = [1, 4, 16];
const USUAL_BITS: [u32; 4] = [4, 8, 16, 32];

fn by_merge(planner: &Planner, request: &Request, arrangement: Arrangement) -> Method {
    let collective = request.collective;
    let comparison = match (collective.kind.is_custom(), request.operands().has(Operand::VALID)) {
        (false, _) => Comparison::Words,
        (true, false) => Comparison::Custom,
        (true, true) => Comparison::CustomWithValidity,
    };
    let key_parts = match comparison {
        Comparison::Words => vec![Scalar::I32; keys::words(collective.ty.scalar)],
        Comparison::Custom => request.element(),
        Comparison::CustomWithValidity => [request.element(), vec![Scalar::Bool]].concat(),
    };
    let restriping = (arrangement == Arrangement::Striped).then(|| Restriping {
        keys: Exchange::for_items(planner, &key_parts, collective.items),
        ranks: Exchange::for_items(planner, &[Scalar::I32], collective.items),
    });
    let merge = Merge::new(planner, &key_parts, comparison, collective.items);
    Method::Merge(merge, restriping.map(Box::new))
}

fn rank_job(request: &Request, count: ItemCount) -> RankJob {
    let has_range = request.operands().has(Operand::BITS);
    let all_bits = keys::bits(request.collective.ty.scalar, has_range);
    let most_bits = request.constants.get(Operand::BITS.name).and_then(BTreeSet::last);
    let bits = if !has_range || request.constant(Operand::BITS).is_some() {
        BitCount::Known
    } else if request.is_settled(Operand::BITS) && request.is_settled(Operand::FIRST_BIT) {
        BitCount::Settled
    } else {
        BitCount::Varying
    };
    RankJob { count, max_bits: most_bits.map_or(all_bits, |bits| (*bits).clamp(1, all_bits)), bits }
}

/// The sizes that a job has, or that it is likely to have once it is specialised.
fn usual_sizes(config: &Config, job: RankJob) -> Vec<Sizes> {
    let up_to = |usual: &[u32], max: u32| usual.iter().map(|usual| max.min(*usual)).collect();
    let sizes: BTreeSet<u32> = match config.invocations() {
        Some(size) => [size].into(),
        None => up_to(&USUAL_SIZES, config.max_invocations.unwrap_or(u32::MAX)),
    };
    let item_counts = job.count.known().map_or(USUAL_ITEMS.to_vec(), |count| vec![count]);
    let bit_counts: BTreeSet<u32> = match job.bits {
        BitCount::Settled => up_to(&USUAL_BITS, job.max_bits),
        BitCount::Known | BitCount::Varying => [job.max_bits].into(),
    };
    let mut all = Vec::new();
    for &size in &sizes {
        for &items in &item_counts {
            all.extend(bit_counts.iter().map(|bits| Sizes::known(size, items, *bits)));
        }
    }
    all
}

/// Whether the linker knows everything that the choice of strategy depends on.
fn is_fully_known(config: &Config, job: RankJob) -> bool {
    config.invocations().is_some() && job.count != ItemCount::Open && job.bits != BitCount::Settled
}

/// Keeps the candidates that are cheapest for some usual sizes. `radix` must be the first, and the
/// others must be legal for all sizes.
fn cheapest(config: &Config, job: RankJob, candidates: Vec<Method>) -> Vec<Method> {
    let last = candidates.len() - 1;
    let mut kept = BTreeSet::new();
    for sizes in usual_sizes(config, job) {
        let cost = |number: &usize| at_link_time(config, |b| candidates[*number].cost(b, sizes));
        // In a tie the later candidate wins, as it does in the body.
        kept.extend((0..=last).rev().min_by_key(cost));
    }
    let has_only_radix = kept.last() == Some(&0);
    if has_only_radix && !is_fully_known(config, job) {
        kept.insert(last);
    }
    let numbered = candidates.into_iter().enumerate();
    numbered.filter(|(number, _)| kept.contains(number)).map(|(_, method)| method).collect()
}

fn ranking(planner: &Planner, request: &Request, keys: &SortKeys) -> Ranking {
    let config = planner.config;
    let job = rank_job(request, keys.items.count);
    let by_bits = || {
        vec![
            Method::Radix(RadixRank::new(planner, job)),
            Method::Bitwise(BitwiseRank::new(planner, job)),
        ]
    };
    let can_rank_by_bits = !request.collective.kind.is_custom()
        && config.has_settled_size()
        && !config.needs(Workaround::OneRakingPass);
    let methods = if job.count == ItemCount::Open {
        // `merge` compares every pair of an invocation's items, so it must know their number.
        cheapest(config, job, by_bits())
    } else if can_rank_by_bits {
        let mut candidates = by_bits();
        candidates.push(by_merge(planner, request, keys.arrangement));
        cheapest(config, job, candidates)
    } else {
        vec![by_merge(planner, request, keys.arrangement)]
    };

    let is_range_settled =
        request.is_settled(Operand::BITS) && request.is_settled(Operand::FIRST_BIT);
    let loops_over_bits = match &methods[..] {
        [Method::Merge(..)] => false,
        [Method::Radix(radix)] => {
            at_link_time(config, |b| radix.is_one_round(b, usual_sizes(config, job)[0])) == 0
        }
        _ => true,
    };
    let needs_proof = config.features.demands_uniformity && loops_over_bits && !is_range_settled;
    let uniform_bits = needs_proof.then(|| Slots::words(config, Region::Uniform, 1));
    Ranking { job, methods, uniform_bits }
}

pub fn sorting(planner: &Planner, request: &Request, arrangement: Arrangement) -> RoutinePlan {
    let keys = SortKeys::new(request, arrangement);
    let placing = Placing::Rank(ranking(planner, request, &keys));
    Rc::new(Sorting::new(planner, request, keys, placing))
}

pub fn digit_rank(planner: &Planner, request: &Request, arrangement: Arrangement) -> RoutinePlan {
    let config = planner.config;
    let keys = SortKeys::new(request, arrangement);
    let ranking = ranking(planner, request, &keys);
    let sizes = usual_sizes(config, ranking.job)[0];
    let always_counts = is_fully_known(config, ranking.job)
        && at_link_time(config, |b| ranking.counts_digits(b, sizes)) == 1;
    let recount = (!always_counts)
        .then(|| (Histogram::new(planner, ItemCount::Known(1)), PrefixSum::new(planner)));
    Rc::new(DigitRanking { keys, ranking, recount })
}

pub fn top_k(planner: &Planner, request: &Request) -> RoutinePlan {
    let keys = SortKeys::new(request, Arrangement::Blocked);
    let placing = Placing::Select(RadixSelect::new(planner, keys.items.count));
    Rc::new(Sorting::new(planner, request, keys, placing))
}

pub fn histogram(planner: &Planner, request: &Request) -> RoutinePlan {
    let keys = SortKeys::new(request, Arrangement::Blocked);
    let is_wide = request.collective.outputs()[0].operand.is_per_item;
    let bins_per_invocation = if is_wide { keys.items.count } else { ItemCount::Known(1) };
    Rc::new(Counting { histogram: Histogram::new(planner, bins_per_invocation), keys, is_wide })
}
