//! Plans ranks, sorts and top-k.
//!
//! `merge` can sort anything. `radix` is used instead where it is legal and the policy's estimate
//! says that it takes fewer instructions.

use crate::{
    catalogue::{Class, Family, Operand, Scalar},
    monoid::keys,
    plan::{Planner, RoutinePlan},
    request::Request,
    routine::{
        by_size::BySize,
        items::Arrangement,
        sorting::{Placing, Sorting},
    },
    target::{Config, Workaround},
    workgroup::{
        exchange::Exchange,
        merge::{Comparison, Merge},
        passes::DEFAULT_INVOCATIONS,
        radix_rank::{RadixRank, RankJob},
        radix_select::RadixSelect,
    },
};
use std::rc::Rc;

/// Where the workgroup's size has no known bound, `radix` is planned for at most this many.
const MAX_RADIX_INVOCATIONS: u32 = 1024;

fn by_merge(planner: &Planner, request: &Request, arrangement: Arrangement) -> RoutinePlan {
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
    let merge = Merge::new(planner, &key_parts, comparison, collective.items);
    let placing = match arrangement {
        Arrangement::Blocked => Placing::Merge(merge),
        Arrangement::Striped => Placing::StripedMerge {
            merge,
            keys: Exchange::for_items(planner, &key_parts, collective.items),
            ranks: Exchange::for_items(planner, &[Scalar::I32], collective.items),
        },
    };
    Rc::new(Sorting::new(planner, request, arrangement, placing))
}

fn rank_job(request: &Request, max_invocations: u32) -> RankJob {
    let collective = request.collective;
    let operands = request.operands();
    let has_range = operands.has(Operand::BITS);
    let is_constant_or_absent =
        |operand| !operands.has(operand) || request.constant(operand).is_some();
    let all_bits = keys::bits(collective.ty.scalar, has_range);
    // A value can be rebuilt from its key only if it is an integer, and the key is complete.
    let keys_are_values = collective.ty.scalar.class() == Class::Integer
        && !has_range
        && !operands.has(Operand::VALID);
    RankJob {
        items: collective.items,
        max_bits: request.constant(Operand::BITS).unwrap_or(all_bits).clamp(1, all_bits),
        has_constant_bits: is_constant_or_absent(Operand::BITS)
            && is_constant_or_absent(Operand::FIRST_BIT),
        returns_keys: collective.kind.family() == Some(Family::Sort) && keys_are_values,
        max_invocations,
    }
}

/// Plans `radix` for at most `max_invocations`, if it fits the budget and is cheaper than `merge`.
fn by_radix(
    planner: &Planner,
    request: &Request,
    arrangement: Arrangement,
    max_invocations: u32,
) -> Option<RoutinePlan> {
    let config = planner.config;
    let job = rank_job(request, max_invocations);
    let digits = job.digits(planner)?;
    let likely_invocations =
        max_invocations.min(config.invocations().unwrap_or(DEFAULT_INVOCATIONS));
    if !config.policy().sort_costs.prefers_radix(digits.rounds, job.items, likely_invocations) {
        return None;
    }
    let placing = Placing::Radix(RadixRank::new(planner, job, digits));
    Some(Rc::new(Sorting::new(planner, request, arrangement, placing)))
}

/// For a size that is a specialisation constant, plans `radix` for the sizes that the budget allows
/// and `merge` for the rest.
fn by_open_size(
    planner: &Planner,
    request: &Request,
    arrangement: Arrangement,
) -> Option<RoutinePlan> {
    let config = planner.config;
    if !config.features.specialises || !config.keeps_state() {
        return None;
    }
    let items = request.collective.items;
    // An item that moves may take two words, and even a single item takes four words of rows.
    let affordable = planner.budget / items.max(2) / 2;
    let largest = config.max_invocations.unwrap_or(MAX_RADIX_INVOCATIONS);
    let max_invocations = 1 << affordable.clamp(1, largest).ilog2();

    let bounded_config = Config { max_invocations: Some(max_invocations), ..*config };
    let bounded_planner = Planner { config: &bounded_config, ..*planner };
    let bounded = by_radix(&bounded_planner, request, arrangement, max_invocations)?;
    let otherwise = by_merge(planner, request, arrangement);
    Some(Rc::new(BySize { bounded, max_invocations, items, otherwise }))
}

pub fn sorting(planner: &Planner, request: &Request, arrangement: Arrangement) -> RoutinePlan {
    let config = planner.config;
    let collective = request.collective;
    let has_one_word_keys = !collective.kind.is_custom() && keys::words(collective.ty.scalar) == 1;
    let radix = match config.invocations() {
        _ if !has_one_word_keys || config.needs(Workaround::OneRakingPass) => None,
        Some(size) => by_radix(planner, request, arrangement, size),
        None => by_open_size(planner, request, arrangement),
    };
    radix.unwrap_or_else(|| by_merge(planner, request, arrangement))
}

pub fn top_k(planner: &Planner, request: &Request) -> RoutinePlan {
    let collective = request.collective;
    let select = RadixSelect::new(planner, keys::words(collective.ty.scalar), collective.items);
    Rc::new(Sorting::new(planner, request, Arrangement::Blocked, Placing::Select(select)))
}
