//! Runs the calls on rows, neighbours and windows through each language's header, after an early return.
//!
//! The shaders are `tests/headers/tiles.*`. They all compute the same results.

use crate::{consumers::*, support::*};
use std::{cmp::Reverse, path::Path};

const SIZE: usize = 70;
/// A value that the shaders read at run time, and use as a row length, as `k`, and as other operands.
const STRIDE: usize = 9;
/// How many invocations do not return early. The last of them is in the middle of every kind of row.
const LIVE: usize = 59;
/// The number of keys that each invocation gives a top-k. It is more than a body holds in registers
/// when the number is a specialisation constant, and more than one word of its mask covers.
const MANY: usize = 34;
const RESULTS_PER_INVOCATION: usize = 28;
/// The position that a top-k gives to the invocations past the first `k`.
const NO_POSITION: i32 = -1;

fn values() -> Vec<i32> {
    let mut rng = fastrand::Rng::with_seed(2);
    (0..SIZE).map(|_| rng.i32(1..1000)).collect()
}

/// The invocations of a row that have not returned.
fn row(index: usize, length: usize) -> std::ops::Range<usize> {
    let start = index - index % length;
    start..LIVE.min(start + length)
}

/// Results 0 to 3, from the calls before the return.
fn window_results(values: &[i32], index: usize) -> Vec<i32> {
    let run = |&value: &i32| (0..value % 4).map(move |offset| (value, offset));
    let decoded: Vec<(i32, i32)> = values.iter().flat_map(run).collect();
    // The second call splits each run after its first entry, and negates the rest. Past the end of
    // the list, the last of those runs is extended.
    let position = STRIDE + 2 * index + 1;
    let last = values[SIZE - 1];
    let (value, offset) = match decoded.get(position) {
        Some(&(value, 0)) => (value, 0),
        Some(&(value, offset)) => (-value, offset - 1),
        None => (-last, (position - decoded.len()) as i32 + (last % 4 - 1).max(0)),
    };
    // The subgroup calls depend on the width, so the shaders check those themselves.
    vec![decoded[index].0, 1, value, offset]
}

/// Results 4 to 10, from folds over rows, strides and columns.
fn fold_results(live: &[i32], index: usize) -> Vec<i32> {
    let column = || live[index % STRIDE..].iter().step_by(STRIDE);
    vec![
        *live[row(index, 8)].iter().min().unwrap(),
        *live[row(index, STRIDE)].iter().max().unwrap(),
        row(index, STRIDE).start as i32,
        live[row(index, 8)].iter().map(|value| value + 4).sum(),
        live[row(index, 16)].iter().skip(index % 2).step_by(2).max().unwrap() + 1,
        *column().min().unwrap(),
        -column().max().unwrap(),
    ]
}

/// The position and the key that the invocation at `place` receives from a top-k of these.
fn picked(mut keys: Vec<(usize, i32)>, k: usize, place: usize) -> (i32, i32) {
    keys.sort_by_key(|&(position, key)| (Reverse(key), position));
    keys.truncate(k);
    keys.get(place).map_or((NO_POSITION, 0), |&(position, key)| (position as i32, key))
}

/// Results 11 to 16, from an argmin and from top-k.
fn pick_results(live: &[i32], index: usize) -> Vec<i32> {
    let winner = row(index, STRIDE).min_by_key(|other| live[*other] % 4).unwrap();
    let negated = live[row(index, 8)].iter().map(|value| -value).enumerate().collect();
    let many = |length: usize, position: fn(usize, usize) -> usize| {
        let mut keys = Vec::new();
        for (place, value) in live[row(index, length)].iter().enumerate() {
            keys.extend(
                (0..MANY).map(|item| (position(place, item), (value + 7 * item as i32) % 23)),
            );
        }
        keys
    };
    let blocked = picked(many(16, |place, item| place * MANY + item), STRIDE, index % 16);
    let striped = picked(many(STRIDE, |place, item| item * STRIDE + place), 4, index % STRIDE);
    let bottom = picked(negated, 3, index % 8);
    vec![winner as i32, live[winner] % 4 - 2, bottom.0, blocked.0, blocked.1, striped.0]
}

/// Results 17 to 20, from reverse scans and their totals.
fn reverse_results(live: &[i32], index: usize) -> Vec<i32> {
    let first_nonzero = |values: &[i32]| {
        values.iter().map(|value| value % 3 * value).find(|product| *product != 0).unwrap_or(0)
    };
    let sum = |values: &[i32]| values.iter().sum();
    vec![first_nonzero(&live[index + 1..]), first_nonzero(live), sum(&live[index..]), sum(live)]
}

/// Results 21 to 27, from the calls that pair each item with a neighbour.
fn neighbour_results(live: &[i32], index: usize) -> Vec<i32> {
    let value = live[index];
    let previous = live[..index].last();
    let next = live.get(index + 1);
    let is_first_a_tail = value % 2 != value % 3;
    let is_second_a_tail = next.is_none_or(|next| next % 2 != value % 3);
    vec![
        previous.copied().unwrap_or(STRIDE as i32),
        value - next.copied().unwrap_or(STRIDE as i32),
        previous.is_none_or(|previous| previous % 2 != value % 2).into(),
        (next.map_or(1, |next| next % 2) != value % 2).into(),
        i32::from(is_first_a_tail) + 2 * i32::from(is_second_a_tail),
        value % 2 - previous.map_or(5, |previous| previous % 3),
        value % 3 - value % 2,
    ]
}

fn expected() -> Vec<u32> {
    let values = values();
    let mut results = Vec::new();
    for index in 0..SIZE {
        results.extend(window_results(&values, index));
        if index < LIVE {
            for after_return in [fold_results, pick_results, reverse_results, neighbour_results] {
                results.extend(after_return(&values[..LIVE], index));
            }
        }
        results.resize((index + 1) * RESULTS_PER_INVOCATION, 0);
    }
    results.into_iter().map(|result| result as u32).collect()
}

fn check(consumer: Option<Consumer>, path: &Path, entry_point: &'static str) {
    let Some(consumer) = consumer else { return };
    let values = values().into_iter().map(|value| value as u32);
    let input: Vec<u32> = values.chain([STRIDE as u32, LIVE as u32]).collect();
    let row = Dispatch::row(SIZE as u32, &input, RESULTS_PER_INVOCATION * SIZE);
    consumer.check(path, &[&[]], &Dispatch { entry_point, ..row }, &expected());
}

fn lavapipe() -> Option<Consumer> {
    Consumer::of(Driver::lavapipe(8))
}

#[test]
fn glsl() {
    if has_tools(&["glslc"]) {
        let shop = Workshop::new();
        for optimisation in ["-O0", "-O"] {
            shop.sh(&format!(
                "glslc {optimisation} --target-env=vulkan1.1 -Iinclude headers/tiles.comp -o a.spv"
            ));
            check(lavapipe(), &shop.path("a.spv"), "main");
        }
    }
}

#[test]
fn wgsl() {
    for consumer in [Consumer::wgpu(), Consumer::dawn()] {
        check(consumer, &checkout().join("tests/headers/tiles.wgsl"), "main");
    }
}

#[test]
fn slang() {
    let shop = Workshop::new();
    let script = "cat include/spirv_group.slang headers/tiles.hlsl >a.slang
                  python examples/compile_slang.py a.slang headers a.spv";
    if shop.slang(script).is_some() {
        check(lavapipe(), &shop.path("a.spv"), "main");
    }
}

#[test]
fn hlsl_through_dxc() {
    if Consumer::dxc().is_some() {
        let shop = Workshop::new();
        // The DXC filter cannot open files, so the script pastes the header and the include into the text.
        shop.sh(&format!(
            "(cat include/spirv_group.hlsl; sed -e '/#include/{{r headers/tiles.inc' -e 'd}}' headers/tiles.hlsl) |
             {}/conformance/workers/dxc --spirv-only >a.spv",
            checkout().display()
        ));
        check(lavapipe(), &shop.path("a.spv"), "main");
    }
}

#[test]
fn opencl_c() {
    if has_tools(&["clang-22"]) {
        let shop = Workshop::new();
        shop.sh(
            "clang-22 -cl-std=CL2.0 --target=spirv64 -O2 -Iinclude -c headers/tiles.cl -o a.spv",
        );
        check(Consumer::of(Driver::pocl()), &shop.path("a.spv"), "tiles");
    }
}
