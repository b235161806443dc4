//! Ranks, sorts and top-k.

use crate::{
    catalogue::{Class, Collective, Family, Operand, Scalar},
    monoid::keys,
    plan::{Planner, Routine},
    request::Request,
    routine::{
        items::Arrangement,
        sorting::{BySize, Placing, Sorting},
    },
    target::{Config, Workaround},
    workgroup::{
        exchange::{DEFAULT_INVOCATIONS, Exchange},
        merge::{Merge, Order},
        radix_rank::{Job, RadixRank},
        radix_select::RadixSelect,
    },
};
use std::rc::Rc;

/// The largest workgroup that `radix` is planned for, where the size is open.
const LARGEST: u32 = 1024;

fn by_merging(planner: &Planner, request: &Request, arrangement: Arrangement) -> Rc<dyn Routine> {
    let Collective { kind, ty, items, .. } = request.collective;
    let (parts, order) = match (kind.is_custom(), request.operands().has(Operand::VALID)) {
        (false, _) => (vec![Scalar::I32; keys::words(ty.scalar)], Order::Words),
        (true, false) => (request.element(), Order::Custom),
        (true, true) => ([request.element(), vec![Scalar::Bool]].concat(), Order::CustomOrInvalid),
    };
    let exchanges =
        || [&parts[..], &[Scalar::I32]].map(|parts| Exchange::of_items(planner, parts, items));
    let placing = Placing::Merge(
        Merge::new(planner, &parts, order, items),
        (arrangement == Arrangement::Striped).then(exchanges),
    );
    Rc::new(Sorting::new(planner, request, arrangement, placing))
}

/// For at most this many invocations, if it takes fewer instructions than merging.
fn by_digits(
    planner: &Planner,
    request: &Request,
    arrangement: Arrangement,
    invocations: u32,
) -> Option<Rc<dyn Routine>> {
    let (Collective { kind, ty, items, .. }, operands) = (request.collective, request.operands());
    let (has_range, bits) = (operands.has(Operand::BITS), request.constant(Operand::BITS));
    let is_plain_sort =
        kind.family() == Some(Family::Sort) && !has_range && !operands.has(Operand::VALID);
    let job = Job {
        items,
        bits: bits.unwrap_or(u32::MAX).clamp(1, keys::bits(ty.scalar, has_range)),
        has_constant_bits: !has_range
            || bits.is_some()
                && (request.constant(Operand::FIRST_BIT).is_some()
                    || !operands.has(Operand::FIRST_BIT)),
        // A float cannot be had back from its key.
        carries_keys: is_plain_sort && ty.scalar.class() == Class::Integer,
        invocations,
    };
    let ((_, rounds), steps) = (
        job.digits(planner)?,
        invocations.min(planner.config.invocations().unwrap_or(DEFAULT_INVOCATIONS)).ilog2(),
    );
    let is_cheaper = rounds * (50 + 14 * items) < 7 * items * steps * steps;
    let radix = RadixRank::new(planner, job).filter(|_| is_cheaper)?;
    Some(Rc::new(Sorting::new(planner, request, arrangement, Placing::Radix(radix))))
}

pub fn sorting(planner: &Planner, request: &Request, arrangement: Arrangement) -> Rc<dyn Routine> {
    let (config, Collective { kind, ty, items, .. }) = (planner.config, request.collective);
    let merging = || by_merging(planner, request, arrangement);
    if kind.is_custom() || keys::words(ty.scalar) > 1 || config.needs(Workaround::OneRakingPass) {
        return merging();
    }
    if let Some(size) = config.invocations() {
        return by_digits(planner, request, arrangement, size).unwrap_or_else(merging);
    }
    let invocations = 1
        << (planner.budget / items.max(2) / 2)
            .clamp(1, config.max_invocations.unwrap_or(LARGEST))
            .ilog2();
    let bounded = Config { max_invocations: Some(invocations), ..*config };
    let within =
        by_digits(&Planner { config: &bounded, ..*planner }, request, arrangement, invocations);
    match within.filter(|_| config.features.specialises && config.keeps_state()) {
        Some(within) => Rc::new(BySize { invocations, items, within, above: merging() }),
        None => merging(),
    }
}

pub fn top_k(planner: &Planner, request: &Request) -> Rc<dyn Routine> {
    let select = RadixSelect::new(
        planner,
        keys::words(request.collective.ty.scalar),
        request.collective.items,
    );
    Rc::new(Sorting::new(planner, request, Arrangement::Blocked, Placing::Select(select)))
}
