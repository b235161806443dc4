//! Argmax, ranks, histograms and sorts.

use super::{
    expected::Expected,
    group::{Member, Results},
};
use crate::case::number::{from_float, to_float, to_signed};
use spirv_group_builtins::{
    BitRange, Class, Collective, Keys, Kind, Operator, Order, Scalar, Sign, Verb,
};
use std::cmp::Ordering;

/// NaNs come last in either order.
fn compare(scalar: Scalar, sign: Sign, order: Order, [a, b]: [u64; 2]) -> Ordering {
    let [x, y] = [a, b].map(|bits| to_float(scalar, bits));
    let ascending = match (scalar.class(), sign) {
        (Class::Float, _) if x.is_nan() || y.is_nan() => return x.is_nan().cmp(&y.is_nan()),
        (Class::Float, _) => x.partial_cmp(&y).unwrap_or(Ordering::Equal),
        (_, Sign::Signed) => to_signed(scalar, a).cmp(&to_signed(scalar, b)),
        (_, Sign::Unsigned) => a.cmp(&b),
    };
    if order == Order::Descending { ascending.reverse() } else { ascending }
}

pub fn best(call: &Collective, operator: Operator, members: &[Member]) -> Results {
    let (scalar, row) = (call.ty.scalar, operator.row());
    let order = if row.verb == Verb::Max { Order::Descending } else { Order::Ascending };
    let pairs = members.iter().map(|member| (member.scalar(call, 0), member.words(call)[0]));
    let best = pairs.min_by(|a, b| {
        compare(scalar, row.sign.unwrap_or(Sign::Unsigned), order, [a.0, b.0]).then(a.1.cmp(&b.1))
    });
    let (bits, index) = best.unwrap_or_default();
    let value = match to_float(scalar, bits) {
        _ if scalar.class() != Class::Float => Expected::Bits(bits),
        0.0 => Expected::Zero,
        number => Expected::float(scalar, number),
    };
    vec![vec![Expected::Bits(index.into()), value]; members.len()]
}

/// The digit that a range of bits names: counted up from the type's lowest value, or in descending
/// order down from its highest.
fn digit(scalar: Scalar, keys: Keys, range: &[u32], bits: u64) -> u128 {
    let (first, count) =
        if keys.range == BitRange::Range { (range[0], range[1]) } else { (0, range[0]) };
    let count = count.min(scalar.bits().saturating_sub(first));
    let (number, half) = (to_float(scalar, bits), i128::from(scalar.sign_bit()));
    let place = match scalar.class() {
        Class::Float if number.is_nan() => return (1 << count) - 1,
        Class::Float => {
            let magnitude = from_float(scalar, number.abs());
            if number < 0.0 {
                half - 1 - i128::from(magnitude)
            } else {
                half + i128::from(magnitude)
            }
        }
        _ if keys.sign == Sign::Signed => to_signed(scalar, bits) + i128::from(scalar.sign_bit()),
        _ => bits.into(),
    };
    let digit = (place >> first) as u128 % (1 << count);
    if keys.order == Order::Descending { (1 << count) - 1 - digit } else { digit }
}

pub fn by_key(call: &Collective, keys: Keys, members: &[Member]) -> Results {
    let (scalar, items) = (call.ty.scalar, call.items as usize);
    let range =
        &members[0].words(call)[if matches!(call.kind, Kind::SortPairs(_)) { items } else { 0 }..];
    let all: Vec<u64> = members
        .iter()
        .flat_map(|member| (0..items).map(|item| member.scalar(call, item)))
        .collect();
    let digit = |bits: u64| {
        if keys.range == BitRange::Whole { bits.into() } else { digit(scalar, keys, range, bits) }
    };
    let mut sorted: Vec<usize> = (0..all.len()).collect();
    sorted.sort_by(|a, b| match keys.range {
        BitRange::Whole => compare(scalar, keys.sign, keys.order, [all[*a], all[*b]]),
        _ => digit(all[*a]).cmp(&digit(all[*b])),
    });
    let (mut ranks, mut counts) = (vec![0; all.len()], vec![0; members.len()]);
    sorted.iter().zip(0..).for_each(|(from, rank)| ranks[*from] = rank);
    all.iter().for_each(|bits| {
        counts.get_mut(digit(*bits) as usize).into_iter().for_each(|count| *count += 1)
    });
    let result = |index: usize| {
        let own = &sorted[index * items..][..items];
        let keys = own.iter().map(|from| all[*from]);
        let bits: Vec<u64> = match call.kind {
            Kind::Rank(_) => ranks[index * items..][..items].to_vec(),
            Kind::Histogram(_) => vec![counts[index]],
            Kind::Sort(_) => keys.collect(),
            _ => keys
                .chain(
                    own.iter().map(|from| members[from / items].words(call)[from % items].into()),
                )
                .collect(),
        };
        bits.into_iter().map(Expected::Bits).collect()
    };
    (0..members.len()).map(result).collect()
}

#[test]
fn the_digit_of_every_bit_is_in_the_order_of_plain_comparisons() {
    let mut rng = fastrand::Rng::with_seed(1);
    for scalar in Scalar::ALL.into_iter().filter(|own| own.class() != Class::Bool) {
        let mut values: Vec<u64> = (0..60).map(|_| rng.u64(..) & scalar.ones()).collect();
        values.extend([0, 1, scalar.sign_bit(), scalar.ones(), scalar.ones() >> 1]);
        for (order, sign) in Order::ALL
            .into_iter()
            .flat_map(|order| [(order, Sign::Signed), (order, Sign::Unsigned)])
        {
            let digit = |bits| {
                digit(scalar, Keys { order, sign, range: BitRange::Low }, &[scalar.bits()], bits)
            };
            for pair in values.iter().flat_map(|a| values.iter().map(|b| [*a, *b])) {
                assert_eq!(
                    digit(pair[0]).cmp(&digit(pair[1])),
                    compare(scalar, sign, order, pair),
                    "{scalar} {pair:x?}"
                );
            }
        }
    }
}
