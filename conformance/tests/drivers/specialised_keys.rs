//! Ranks, sorts, top-k and histograms whose sizes are left for the driver to specialise.

use crate::{consumers::*, real_shapes::glsl, support::*};

/// The results for each item, in the order in which the shaders write them.
const RESULTS_PER_ITEM: usize = 8;
/// The shaders' `k`.
const KEPT: usize = 5;

fn random_keys(count: usize) -> Vec<u32> {
    let mut rng = fastrand::Rng::with_seed(count as u64);
    (0..count).map(|_| rng.u32(..) >> rng.u32(..30)).collect()
}

/// The positions of the keys, in the order of a stable sort.
fn sorted_by<K: Ord>(keys: &[u32], order: impl Fn(u32) -> K) -> Vec<usize> {
    let mut positions: Vec<usize> = (0..keys.len()).collect();
    positions.sort_by_key(|position| order(keys[*position]));
    positions
}

fn expected(keys: &[u32], items: usize, bits: u32) -> Vec<u32> {
    let digit = |key: u32| (key % (1 << bits)) as usize;
    let count =
        |wanted: &dyn Fn(usize) -> bool| keys.iter().filter(|key| wanted(digit(**key))).count();
    let by_digit = sorted_by(keys, digit);
    let by_signed_key = sorted_by(keys, |key| key as i32);
    let mut top_k = sorted_by(keys, std::cmp::Reverse);
    top_k[..KEPT].sort();
    top_k[KEPT..].sort();

    let mut results = Vec::new();
    for position in 0..keys.len() {
        let invocation = position / items;
        let striped = invocation + position % items * (keys.len() / items);
        let of_item: [usize; RESULTS_PER_ITEM] = [
            by_digit.iter().position(|ranked| *ranked == position).unwrap(),
            count(&|digit| digit == invocation),
            count(&|digit| digit < invocation),
            keys[by_signed_key[position]] as usize,
            by_signed_key[position],
            top_k[position],
            count(&|digit| digit == position),
            keys[striped] as usize,
        ];
        results.extend(of_item.map(|result| result as u32));
    }
    results
}

#[test]
fn one_module_serves_any_size_number_of_items_and_number_of_bits() {
    let Some(consumer) = Consumer::of(Driver::lavapipe(8)).filter(|_| has_tools(&["glslang"]))
    else {
        return;
    };
    let shop = Workshop::new();
    let module = glsl(
        &shop,
        "local_size_x_id = 0",
        "layout(constant_id = 1) const uint K = 2;
        layout(constant_id = 2) const uint BITS = 2;
        SPIRV_GROUP_ITEMS(uint, K)
        SPIRV_GROUP_ITEMS(int, K)
        void main() {
          uint first = gl_LocalInvocationIndex * K, count, offset;
          uint keys[K], ranks[K], values[K], top[K], topValues[K], ones[K], bins[K], striped[K];
          int sorted[K];
          for (uint k = 0; k < K; k++) {
            keys[k] = top[k] = striped[k] = src[first + k], sorted[k] = int(keys[k]);
            values[k] = topValues[k] = first + k, ones[k] = 1;
          }
          workgroupDigitRankItems(keys, ranks, count, offset, BITS);
          workgroupSort(sorted, values);
          workgroupTopK(top, topValues, 5u);
          workgroupWideHistogram(keys, ones, bins, BITS);
          workgroupBlockedToStriped(striped);
          for (uint k = 0; k < K; k++) {
            uint results[8] = {ranks[k], count, offset, uint(sorted[k]), values[k], topValues[k],
                               bins[k], striped[k]};
            for (uint r = 0; r < 8; r++) dst[8 * (first + k) + r] = results[r];
          }
        }",
    );
    let tight: &[(&str, &str)] = &[("max-shared-memory", "256")];
    for (invocations, items, bits, flags) in
        [(64, 1, 6, &[][..]), (40, 3, 2, &[]), (32, 2, 5, tight)]
    {
        let keys = random_keys(invocations * items);
        // The runner passes the shape as specialisation constants 0 to 2.
        let shape = [invocations as u32, items as u32, bits];
        let dispatch = Dispatch { shape, ..Dispatch::row(1, &keys, RESULTS_PER_ITEM * keys.len()) };
        let mut options = consumer.options(flags);
        options.deny_warnings = false;
        let linked = spirv_group::link(&shop.module("a.spv"), &options).unwrap();
        let found = consumer.run(&linked, &dispatch);
        assert_eq!(found, expected(&keys, items, bits), "{} at {shape:?}", module.display());
    }
}

#[test]
fn overrides_give_the_size_and_the_bits_in_wgsl() {
    const ITEMS: usize = 2;
    let source = "@group(0) @binding(0) var<storage> src: array<u32>;
        @group(0) @binding(1) var<storage, read_write> dst: array<u32>;
        override SIZE = 64u;
        override BITS = 2u;
        @compute @workgroup_size(SIZE) fn main(@builtin(local_invocation_index) i: u32) {
            let keys = array(src[2 * i], src[2 * i + 1]);
            var ranks: array<u32, 2>;
            var count: u32;
            var offset: u32;
            workgroupDigitRankItems(keys, &ranks, &count, &offset, BITS);
            var sorted = array(bitcast<i32>(keys[0]), bitcast<i32>(keys[1]));
            var values = array(2 * i, 2 * i + 1);
            var topValues = values;
            workgroupSort(&sorted, &values);
            var top = keys;
            workgroupTopK(&top, &topValues, 5);
            var bins: array<u32, 2>;
            workgroupWideHistogram(keys, array(1u, 1u), &bins, BITS);
            var striped = keys;
            workgroupBlockedToStriped(&striped);
            for (var k = 0u; k < 2; k++) {
                var results = array(ranks[k], count, offset, bitcast<u32>(sorted[k]), values[k],
                                    topValues[k], bins[k], striped[k]);
                for (var r = 0u; r < 8; r++) { dst[8 * (2 * i + k) + r] = results[r]; }
            }
        }";
    let shop = Workshop::new();
    let path = shop.path("a.wgsl");
    std::fs::write(&path, source).unwrap();
    for consumer in [Consumer::dawn(), Consumer::wgpu()].into_iter().flatten() {
        let linked = consumer.link(&path, &[]).unwrap();
        assert_eq!(linked.report.sites[0].strategy, "radix");
        for (invocations, bits) in [(24, 3), (256, 8)] {
            let keys = random_keys(invocations as usize * ITEMS);
            let mut dispatch = Dispatch::row(invocations, &keys, RESULTS_PER_ITEM * keys.len());
            dispatch.overrides =
                [("SIZE".to_owned(), invocations.into()), ("BITS".to_owned(), bits.into())].into();
            assert_eq!(consumer.run(&linked, &dispatch), expected(&keys, ITEMS, bits));
        }
    }
}
