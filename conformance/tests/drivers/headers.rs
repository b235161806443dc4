//! Compiles, links and runs a shader that calls every kind of extension, through each language's header.
//!
//! The shaders are in `tests/headers`. They all compute the same results.

use crate::{consumers::*, support::*};
use std::{ops::Range, path::Path};

/// The shaders' workgroup size. It is not a multiple of any usual subgroup width.
const SIZE: usize = 70;
/// A value that the shaders read at run time, and use as a row length, as `k`, and as other counts.
const STRIDE: usize = 9;
/// How many results each invocation writes.
const RESULTS_PER_INVOCATION: usize = 48;
/// The first of them that a digit rank gives.
const FIRST_OF_DIGIT_RANKS: usize = 42;

/// One value for each invocation, followed by `STRIDE`.
fn input() -> Vec<u32> {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..SIZE).map(|_| rng.u32(..1000)).chain([STRIDE as u32]).collect()
}

/// The shift of the composition of maps x -> scale * x + shift, each given as (scale, shift).
fn composed_shift(maps: impl Iterator<Item = (i32, i32)>) -> i32 {
    maps.fold(0, |composed, (scale, shift)| composed.wrapping_mul(scale).wrapping_add(shift))
}

/// The positions of the items, in the order of a stable sort by a key.
fn positions_sorted_by(items: &[i32], key: impl Fn(i32) -> i32) -> Vec<usize> {
    let mut positions: Vec<usize> = (0..items.len()).collect();
    positions.sort_by_key(|position| key(items[*position]));
    positions
}

/// Results 0 to 11 of an invocation, from calls that take one value.
fn single_value_results(values: &[i32], index: usize) -> Vec<i32> {
    let best_key = values.iter().map(|value| value % 16).max().unwrap();
    let row_of_8 = values.chunks(8).nth(index / 8).unwrap();
    let row_start = index - index % STRIDE;
    let column = values[index % STRIDE..].iter().step_by(STRIDE);
    let ranks_earlier = |other: &usize| (values[*other] % 8, *other) < (values[index] % 8, index);
    let map_of = |invocation: usize| (values[invocation] | 1, invocation as i32);
    vec![
        // ExclusiveAdd, and its total.
        values[..index].iter().sum(),
        values.iter().sum(),
        // ArgMax, and its best value.
        values.iter().position(|value| value % 16 == best_key).unwrap() as i32,
        best_key - 20,
        // RowMin, RowExclusiveAdd and ColumnMax.
        row_of_8.iter().min().unwrap() - 500,
        values[row_start..index].iter().sum(),
        *column.max().unwrap(),
        // Rank and Histogram.
        (0..SIZE).filter(ranks_earlier).count() as i32,
        values.iter().filter(|value| *value % 100 == index as i32).count() as i32,
        // ExclusiveCompose with its total, and Compose.
        composed_shift((0..index).map(map_of)),
        composed_shift((0..SIZE).map(map_of)),
        composed_shift(values.iter().map(|value| (3, *value))),
    ]
}

/// Results 12 to 22 of an invocation, from folds and sorts of two items each.
fn item_results(items: &[i32], index: usize) -> Vec<i32> {
    let first = 2 * index;
    let second = first + 1;
    let last = items.len() - 1;
    let sorted = positions_sorted_by(items, |item| item);
    vec![
        // InclusiveAddItems, and its total.
        items[..=first].iter().sum(),
        items[..=second].iter().sum(),
        items.iter().sum(),
        // MaxEach.
        *items.iter().step_by(2).max().unwrap(),
        *items[1..].iter().step_by(2).max().unwrap(),
        // Sort: the keys, and then the values.
        items[sorted[first]],
        items[sorted[second]],
        sorted[first] as i32,
        sorted[second] as i32,
        // SortDescending.
        items[sorted[last - first]],
        items[sorted[last - second]],
    ]
}

/// Results 23 to 30 of an invocation, from folds over parts of the workgroup.
fn partial_fold_results(values: &[i32], index: usize) -> Vec<i32> {
    let segment_start = values[..=index].iter().rposition(|value| value % 5 == 0).unwrap_or(0);
    let kept_before =
        |end: usize| values[..end].iter().filter(|value| *value % 3 == 0).count() as i32;
    let row_of_8 = values.chunks(8).nth(index / 8).unwrap();
    let row = values.chunks(STRIDE).nth(index / STRIDE).unwrap();
    vec![
        // InclusiveMin, SegmentedInclusiveAdd and ReverseExclusiveMax.
        values[..=index].iter().min().unwrap() - 500,
        values[segment_start..=index].iter().sum(),
        values[index + 1..].iter().copied().max().unwrap_or(0),
        // Compact, and its count.
        kept_before(index),
        kept_before(SIZE),
        // StridedAdd, PartialAdd and RowCompose.
        row_of_8.iter().skip(index % 2).step_by(2).sum(),
        values[..STRIDE].iter().sum(),
        composed_shift(row.iter().map(|value| (3, *value))),
    ]
}

/// Results 31 to 41 of an invocation, mostly from calls that move items between invocations.
fn rearrangement_results(values: &[i32], items: &[i32], index: usize) -> Vec<i32> {
    let first = 2 * index;
    let second = first + 1;
    let mut top_k = positions_sorted_by(items, |item| -item);
    top_k[..STRIDE].sort();
    top_k[STRIDE..].sort();
    let by_size = positions_sorted_by(items, i32::abs);
    let second_striped = SIZE + index;
    let sorted = positions_sorted_by(items, |item| item);
    let decoded: Vec<(i32, i32)> = values
        .iter()
        .flat_map(|&value| (0..=value % 3).map(move |offset| (value, offset)))
        .collect();
    let (decoded_value, offset_in_run) = decoded[STRIDE + index];
    vec![
        // TopK's values.
        top_k[first] as i32,
        top_k[second] as i32,
        // SortBySize's values, and InclusiveComposeItems of those.
        by_size[first] as i32,
        by_size[second] as i32,
        composed_shift(by_size[..=second].iter().map(|position| (3, *position as i32))),
        // The second item of BlockedToStriped, and of RankStriped.
        items[second_striped],
        sorted.iter().position(|position| *position == second_striped).unwrap() as i32,
        // RunLengthDecode, with its offset and its total.
        decoded_value,
        offset_in_run,
        decoded.len() as i32,
        // WeightedHistogram.
        (0..SIZE).filter(|other| values[*other] % 100 == index as i32).sum::<usize>() as i32,
    ]
}

/// Results 42 to 47 of an invocation, from the digit ranks.
fn digit_rank_results(values: &[i32], items: &[i32], index: usize) -> Vec<i32> {
    // The rank of one position among these digits, and the count and the offset of the digit `index`.
    let ranked = |digits: &[i32], position: usize| {
        let sorted = positions_sorted_by(digits, |digit| digit);
        let rank = sorted.iter().position(|ranked| *ranked == position).unwrap_or(position);
        let count = digits.iter().filter(|digit| **digit == index as i32).count();
        let offset = digits.iter().filter(|digit| **digit < index as i32).count();
        [rank, count, offset].map(|result| result as i32)
    };
    let single_digits: Vec<i32> = values.iter().map(|value| value >> 2 & 15).collect();
    let striped = items.iter().step_by(2).chain(items[1..].iter().step_by(2));
    let valid_digits: Vec<i32> = striped.take(STRIDE * STRIDE).map(|item| item & 3).collect();
    [ranked(&single_digits, index), ranked(&valid_digits, SIZE + index)].concat()
}

/// What `tests/headers/extras.inc` computes.
fn expected() -> Vec<u32> {
    let values: Vec<i32> = input()[..SIZE].iter().map(|value| *value as i32).collect();
    let items: Vec<i32> = values.iter().flat_map(|value| [value - 500, value % 7 - 3]).collect();
    let mut results = Vec::new();
    for index in 0..SIZE {
        results.extend(single_value_results(&values, index));
        results.extend(item_results(&items, index));
        results.extend(partial_fold_results(&values, index));
        results.extend(rearrangement_results(&values, &items, index));
        results.extend(digit_rank_results(&values, &items, index));
    }
    results.into_iter().map(|result| result as u32).collect()
}

/// Asserts that a compiled form of the shader gives the expected results in each consumer.
fn check(consumers: impl IntoIterator<Item = Consumer>, path: &Path, entry_point: &'static str) {
    let dispatch = Dispatch {
        entry_point,
        ..Dispatch::row(SIZE as u32, &input(), RESULTS_PER_INVOCATION * SIZE)
    };
    for consumer in consumers {
        consumer.check(path, BOTH_WAYS, &dispatch, &expected());
    }
}

#[test]
fn glsl() {
    if has_tools(&["glslc", "glslang"]) {
        let shop = Workshop::new();
        shop.sh("glslc --target-env=vulkan1.1 -Iinclude headers/extras.comp -o a.spv
                 glslang -V -gVS -Iinclude headers/extras.comp -o b.spv");
        check(Consumer::all(), &shop.path("a.spv"), "main");
        check(Consumer::of(Driver::swiftshader()), &shop.path("a.spv"), "main");
        check(Consumer::of(Driver::lavapipe(4)), &shop.path("b.spv"), "main");
    }
}

#[test]
fn operators_survive_the_optimiser() {
    let Some(consumer) = Consumer::of(Driver::lavapipe(8)).filter(|_| has_tools(&["glslc"])) else {
        return;
    };
    let shop = Workshop::new();
    shop.sh("glslc -O --target-env=vulkan1.1 -Iinclude headers/extras.comp -o a.spv");
    let dispatch = Dispatch::row(SIZE as u32, &input(), RESULTS_PER_INVOCATION * SIZE);
    consumer.check(&shop.path("a.spv"), &[&[]], &dispatch, &expected());

    // This operator is addition modulo `STRIDE`. It has a loop and early returns, and it reads variables
    // that `main` has set. The shader adds up two reductions with it.
    let table = |entry: u32| entry * STRIDE as u32 % 7;
    let sum = input()[..SIZE].iter().map(|value| table(value % 4)).sum::<u32>() % STRIDE as u32;
    for flags in ["-O --target-env=vulkan1.1", "-O -g --target-env=vulkan1.3", "-Os", "-O0"] {
        shop.sh(&format!("glslc {flags} -Iinclude headers/captures.comp -o a.spv"));
        consumer.check(
            &shop.path("a.spv"),
            &[&[]],
            &Dispatch::row(SIZE as u32, &input(), SIZE),
            &[2 * sum; SIZE],
        );
    }
}

/// How many local variables a module has.
fn local_variables(shop: &Workshop, module: &str) -> usize {
    let assembly = shop.sh(&format!("spirv-dis {module}"));
    let is_local = |line: &&str| line.contains("OpVariable") && line.ends_with(" Function");
    assembly.lines().filter(is_local).count()
}

#[test]
fn the_header_does_not_stop_the_optimiser() {
    if !has_tools(&["glslc", "spirv-dis"]) {
        return;
    }
    let shop = Workshop::new();
    // Only what a call writes may stay in a variable: each result, and the two operands and the
    // flag with which the header shows a user's operator.
    let calls = [
        ("x = workgroupAdd(x)", 0),
        ("x = workgroupMul(x)", 0),
        ("x = workgroupRowAdd(x, 8u)", 1),
        ("uint items[2] = {x, x}; workgroupSort(items); x = items[0]", 1),
        ("x = workgroupMix(x)", 4),
    ];
    for (call, allowed) in calls {
        shop.sh(&format!(
            "glslc -O --target-env=vulkan1.1 -Iinclude '-DCALL={call}' headers/locals.comp -o a.spv"
        ));
        assert_eq!(local_variables(&shop, "a.spv"), allowed, "{call}");
    }
}

#[test]
fn modules_from_earlier_headers_still_link() {
    let Some(lavapipe) = Consumer::of(Driver::lavapipe(8)) else { return };
    let shift = composed_shift(input()[..SIZE].iter().map(|value| (3, *value as i32))) as u32;
    // The first has instructions of our own set, and the second has chains in their place.
    for stored in ["operator-0.1.spvasm", "operator-chains.spvasm"] {
        let module = checkout().join("tests/stored").join(stored);
        lavapipe.check(
            &module,
            &[&[]],
            &Dispatch::row(SIZE as u32, &input(), SIZE),
            &[shift; SIZE],
        );
    }
}

#[test]
fn wgsl() {
    check(Consumer::all(), &checkout().join("tests/headers/extras.wgsl"), "main");
}

#[test]
fn slang() {
    let shop = Workshop::new();
    let script = "cat include/spirv_group.slang headers/extras.hlsl >a.slang
                  python examples/compile_slang.py a.slang headers a.spv";
    if shop.slang(script).is_some() {
        check(Consumer::of(Driver::lavapipe(8)), &shop.path("a.spv"), "main");
    }
}

#[test]
fn hlsl_through_dxc() {
    if Consumer::dxc().is_some() {
        let shop = Workshop::new();
        // The DXC filter cannot open files, so the script pastes the header and the include into the text.
        shop.sh(&format!(
            "(cat include/spirv_group.hlsl; sed -e '/#include/{{r headers/extras.inc' -e 'd}}' headers/extras.hlsl) |
             {}/conformance/workers/dxc --spirv-only >a.spv",
            checkout().display()
        ));
        check(Consumer::of(Driver::lavapipe(8)), &shop.path("a.spv"), "main");
    }
}

/// Runs an OpenCL C kernel that writes only these of each invocation's results.
///
/// There are two kernels, because Intel's compiler crashes on one that has every call. That is the fault
/// of `one-raking-pass` in docs/drivers.md.
fn check_opencl(name: &str, written: Range<usize>) {
    let has_compilers = has_tools(&["clang-22", "clang-15", "llvm-spirv-15"]);
    let Some(consumer) = Consumer::of(Driver::intel()).filter(|_| has_compilers) else { return };
    let mut expected = expected();
    for (position, result) in expected.iter_mut().enumerate() {
        if !written.contains(&(position % RESULTS_PER_INVOCATION)) {
            *result = 0;
        }
    }
    let dispatch =
        Dispatch { entry_point: "extras", ..Dispatch::row(SIZE as u32, &input(), expected.len()) };
    let shop = Workshop::new();
    for compile in [
        "clang-22 -cl-std=CL2.0 --target=spirv64 -O2 -Iinclude -c a.cl -o a.spv",
        "clang-22 -cl-std=CL2.0 --target=spirv64 -O0 -Iinclude -c a.cl -o a.spv",
        "clang-15 -cl-std=CL2.0 --target=spir64 -O2 -Iinclude -c -emit-llvm a.cl; llvm-spirv-15 a.bc -o a.spv",
    ] {
        shop.sh(&format!("cp headers/{name}.cl a.cl; {compile}"));
        consumer.check(&shop.path("a.spv"), BOTH_WAYS, &dispatch, &expected);
    }
}

#[test]
fn opencl_c() {
    check_opencl("extras", 0..FIRST_OF_DIGIT_RANKS);
}

#[test]
fn digit_ranks_in_opencl_c() {
    check_opencl("digit_ranks", FIRST_OF_DIGIT_RANKS..RESULTS_PER_INVOCATION);
}
