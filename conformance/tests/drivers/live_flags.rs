//! Calls with a live flag, in which the invocations that have returned count as absent.

use crate::{consumers::*, support::*};
use spirv_group_builtins::{Choice, Family, Keys, Kind, MAGIC, Marker, Operation, Operator, Scope};
use std::fs;

const SIZE: u32 = 40;
const BINS: u32 = 7;

const MAIN: &str = "
@group(0) @binding(0) var<storage, read_write> a: array<u32>;
@group(0) @binding(1) var<storage, read_write> o: array<u32>;
@compute @workgroup_size(40)
fn main(@builtin(local_invocation_index) i: u32) {
    let x = a[i];
    let live = i % 3u != 0u;
    var best: u32;
    var kept: u32;
    let before = exclusiveAdd(x, live);
    let greatest = floatMax(-f32(x), live);
    let winner = argMin(x, i, &best, live);
    let segment = segmentedAdd(x, i % 5u == 0u, live);
    let place = compact(x % 2u == 0u, &kept, live);
    let count = histogram(x % 7u, live);
    let agreed = allOf(live, live);
    if live {
        var row = array(before, u32(-greatest), winner, best, segment, place, kept, count, u32(agreed));
        for (var k = 0u; k < 9u; k++) { o[9u * i + k] = row[k]; }
    }
}";

/// A stub with this head, whose body returns `result`.
fn stub(head: &str, result: &str, kind: Kind, operation: Operation) -> String {
    let marker = Marker::of(kind, Scope::Workgroup, operation).unwrap().0;
    format!("fn {head} {{ var marker = vec2u({MAGIC:#x}u, {marker:#x}u); return {result}; }}\n")
}

fn source() -> String {
    use Operation::*;
    let of_family = |family, operator| Kind::of_family(family, Choice::Operator(operator));
    let add = Kind::Fold(Operator::IAdd);
    let max = Kind::Fold(Operator::FMax);
    let arg = of_family(Family::Arg, Operator::UMin);
    let segmented = of_family(Family::Segmented, Operator::IAdd);
    let compact = Kind::of_family(Family::Compact, Choice::None);
    let histogram = Kind::of_family(Family::Histogram, Choice::Keys(Keys::PLAIN));
    let pointer = "out: ptr<function, u32>";
    [
        stub("exclusiveAdd(x: u32, live: bool) -> u32", "x", add, ExclusiveScan),
        stub("floatMax(x: f32, live: bool) -> f32", "x", max, Reduce),
        stub(&format!("argMin(x: u32, i: u32, {pointer}, live: bool) -> u32"), "x", arg, Reduce),
        stub("segmentedAdd(x: u32, head: bool, live: bool) -> u32", "x", segmented, InclusiveScan),
        stub(&format!("compact(x: bool, {pointer}, live: bool) -> u32"), "0u", compact, Reduce),
        stub("histogram(x: u32, live: bool) -> u32", "x", histogram, Reduce),
        stub("allOf(x: bool, live: bool) -> bool", "x", Kind::All, Reduce),
        MAIN.to_owned(),
    ]
    .concat()
}

fn is_live(invocation: &u32) -> bool {
    !invocation.is_multiple_of(3)
}

/// The invocations that have returned hold the smallest value, so they would win every extremum.
fn value(invocation: u32) -> u32 {
    if is_live(&invocation) { 10 + (invocation * 17 + 5) % 23 } else { 2 }
}

fn expected_row(invocation: u32) -> [u32; 9] {
    let live_below = |end: u32| (0..end).filter(is_live);
    let is_even = |other: &u32| value(*other).is_multiple_of(2);
    let winner = live_below(SIZE).min_by_key(|other| value(*other)).unwrap();
    let head = live_below(invocation + 1).rfind(|other| other.is_multiple_of(5)).unwrap_or(0);
    [
        live_below(invocation).map(value).sum(),
        value(winner),
        winner,
        value(winner),
        (head..=invocation).filter(is_live).map(value).sum(),
        live_below(invocation).filter(is_even).count() as u32,
        live_below(SIZE).filter(is_even).count() as u32,
        live_below(SIZE).filter(|other| value(*other) % BINS == invocation).count() as u32,
        1,
    ]
}

#[test]
fn invocations_whose_flag_is_false_count_as_absent() {
    let shop = Workshop::new();
    fs::write(shop.path("a.wgsl"), source()).unwrap();
    let input: Vec<u32> = (0..SIZE).map(value).collect();
    let row = |invocation| if is_live(&invocation) { expected_row(invocation) } else { [0; 9] };
    let expected: Vec<u32> = (0..SIZE).flat_map(row).collect();
    let dispatch = Dispatch::row(SIZE, &input, expected.len());
    for consumer in [Consumer::of(Driver::lavapipe(8)), Consumer::wgpu()].into_iter().flatten() {
        consumer.check(&shop.path("a.wgsl"), BOTH_WAYS, &dispatch, &expected);
    }
}
