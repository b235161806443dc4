//! A run's inputs, and what its buffers must then hold.

use crate::case::POISON;
use fastrand::Rng;
use spirv_group::{Algorithm, Element, Operator, Plan, Request};
use std::{cmp::Ordering, collections::BTreeMap};

/// Words, by the buffer's name.
pub type Buffers = BTreeMap<String, Vec<u32>>;

/// Composes maps x -> ax + b, which does not commute.
pub const COMPOSE: &str = "fn combine(a: vec2u, b: vec2u) -> vec2u { return vec2u(a.x * b.x, a.y * b.x + b.y); }\nfn identity() -> vec2u { return vec2u(1, 0); }";
pub const KEEP_ODD: &str = "fn keep(x: i32) -> bool { return (x & 1) == 1; }";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Random,
    Equal,
    Sorted,
    Reversed,
}

fn word(request: &Request, order: Order, at: u32, rng: &mut Rng) -> u32 {
    let edges =
        [0, 1 << 31, 0x7f80_0000, 0xff80_0000, 0x7fc0_0000, 0xffc0_0001, 0x7ff0_0000, u32::MAX, 1];
    let is_fold = matches!(request.algorithm, Algorithm::Scan | Algorithm::Reduce);
    match order {
        // Sums of these are exact in any order.
        _ if is_fold && request.element.is_float() => (rng.i32(-3..=3) as f32).to_bits(),
        _ if is_fold && request.source.is_some() => rng.u32(..) | 1,
        Order::Random if rng.u8(..8) == 0 => edges[rng.usize(..edges.len())],
        Order::Random => rng.u32(..),
        Order::Equal => 0x4048_f5c3,
        Order::Sorted => at.wrapping_mul(61),
        Order::Reversed => !at.wrapping_mul(61),
    }
}

/// Every buffer but those with initial words. Scratch and outputs are poisoned.
pub fn inputs(
    request: &Request,
    plan: &Plan,
    (count, order): (u32, Order),
    rng: &mut Rng,
) -> Buffers {
    let mut fill = |name: &str, len: u32| match name {
        "count" => vec![count],
        "keys" | "input" => (0..len).map(|at| word(request, order, at, rng)).collect(),
        "values" => (0..len).collect(),
        "flags" => (0..len).map(|_| if order == Order::Equal { 7 } else { rng.u32(..3) }).collect(),
        _ => vec![POISON; len as usize],
    };
    plan.buffers
        .iter()
        .filter(|own| own.initial.is_empty())
        .map(|own| (own.name.clone(), fill(&own.name, (own.bytes / 4) as u32)))
        .collect()
}

fn compare(request: &Request, keys: [&[u32]; 2]) -> Ordering {
    let [a, b] = keys.map(|key| u64::from(key[0]) | u64::from(*key.get(1).unwrap_or(&0)) << 32);
    let floats = match request.element {
        Element::F32 => Some([a, b].map(|bits| f32::from_bits(bits as u32).into())),
        Element::F64 => Some([a, b].map(f64::from_bits)),
        _ => None,
    };
    let ascending = match (floats, request.element, request.bits) {
        (Some([x, y]), ..) if x.is_nan() || y.is_nan() => return x.is_nan().cmp(&y.is_nan()),
        (Some([x, y]), ..) => x.partial_cmp(&y).unwrap_or(Ordering::Equal),
        (_, Element::I32, _) => (a as i32).cmp(&(b as i32)),
        (_, Element::I64, _) => (a as i64).cmp(&(b as i64)),
        (_, _, Some(bits)) => {
            let [a, b] = [a, b].map(|key| (key >> request.first_bit.unwrap_or(0)) % (1 << bits));
            a.cmp(&b)
        }
        _ => a.cmp(&b),
    };
    if request.descending { ascending.reverse() } else { ascending }
}

/// The fold of no elements, of the first, of the first two, and so on.
fn prefixes(request: &Request, input: &[u32]) -> Vec<u32> {
    let (element, operator, words) = (
        request.element,
        request.operator.unwrap_or(Operator::Add),
        request.element.words() as usize,
    );
    let (identity, combine): (u32, fn(u32, u32) -> u32) = match (operator, element.is_float()) {
        (Operator::Add, true) => (0, |a, b| (f32::from_bits(a) + f32::from_bits(b)).to_bits()),
        (Operator::Max, true) => {
            (f32::NEG_INFINITY.to_bits(), |a, b| f32::from_bits(a).max(f32::from_bits(b)).to_bits())
        }
        (Operator::Min, _) if element.is_signed() => {
            (i32::MAX as u32, |a, b| (a as i32).min(b as i32) as u32)
        }
        (Operator::Xor, _) => (0, |a, b| a ^ b),
        _ => (0, u32::wrapping_add),
    };
    let mut all = if request.source.is_some() { vec![1, 0] } else { vec![identity; words] };
    for (at, next) in input.iter().enumerate() {
        all.push(match (&request.source, at % 2) {
            (None, _) => combine(all[at], *next),
            (_, 0) => all[at].wrapping_mul(*next),
            _ => all[at].wrapping_mul(input[at - 1]).wrapping_add(*next),
        });
    }
    all
}

/// How the caller's buffers start after the run. The rest of each must be as it was.
fn starts(request: &Request, given: &Buffers) -> Vec<(&'static str, Vec<u32>)> {
    let (count, words) =
        (given["count"][0].min(request.max_count) as usize, request.element.words() as usize);
    let items = |name: &str, words: usize, order: &[usize]| {
        order.iter().flat_map(|at| &given[name][at * words..][..words]).copied().collect()
    };
    match request.algorithm {
        Algorithm::Sort => {
            let (mut order, key) =
                (Vec::from_iter(0..count), |at: usize| &given["keys"][at * words..][..words]);
            order.sort_by(|a, b| compare(request, [key(*a), key(*b)]));
            let values =
                request.values.map(|own| ("values", items("values", own.words() as usize, &order)));
            values.into_iter().chain([("keys", items("keys", words, &order))]).collect()
        }
        Algorithm::Compact => {
            let keeps = |at: &usize| {
                given.get("flags").map_or_else(|| given["input"][*at] % 2, |flags| flags[*at]) != 0
            };
            let kept: Vec<usize> = (0..count).filter(keeps).collect();
            vec![("output", items("input", words, &kept)), ("kept", vec![kept.len() as u32])]
        }
        algorithm => {
            let all = prefixes(request, &given["input"][..count * words]);
            let (first, len) = if algorithm == Algorithm::Reduce {
                (count, 1)
            } else {
                (usize::from(!request.exclusive), count)
            };
            vec![("output", all[first * words..][..len * words].to_vec())]
        }
    }
}

/// The first wrong word.
pub fn check(request: &Request, given: &Buffers, found: &Buffers) -> Option<String> {
    let starts = BTreeMap::from_iter(starts(request, given));
    given.iter().find_map(|(name, old)| {
        let start = starts.get(&**name).map_or(&[][..], |own| own);
        let (wanted, found) = (start.iter().chain(&old[start.len()..]), &found[name]);
        let (at, wanted) =
            wanted.enumerate().find(|(at, wanted)| found.get(*at) != Some(wanted))?;
        Some(format!(
            "word {at} of `{name}`: expected {wanted:#x}, got {:#x?}",
            found.get(at).copied().unwrap_or_default()
        ))
    })
}
