//! Shaders like those of real engines: their sizes and item counts are specialisation constants, or their
//! own arrays already fill shared memory.

use crate::{consumers::*, reports::input, support::*};

/// Compiles GLSL that reads the buffer `src` and writes `dst`, and returns the path of the module.
pub fn glsl(shop: &Workshop, size_qualifier: &str, code: &str) -> std::path::PathBuf {
    let source = format!(
        "#version 450
        #extension GL_GOOGLE_include_directive : require
        #include \"spirv_group.glsl\"
        layout(binding = 0) readonly buffer In {{ uint src[]; }};
        layout(binding = 1) writeonly buffer Out {{ uint dst[]; }};
        layout({size_qualifier}) in;
        {code}"
    );
    std::fs::write(shop.path("a.comp"), source).unwrap();
    shop.sh("glslang -V --target-env vulkan1.1 -Iinclude a.comp -o a.spv");
    shop.path("a.spv")
}

/// WGSL that uses its own shared array, `mine`, between two collectives. It reverses the results of a scan.
fn shader_with_array(array_type: &str, store: &str, load: &str) -> String {
    format!(
        "@group(0) @binding(0) var<storage> src: array<u32>;
         @group(0) @binding(1) var<storage, read_write> dst: array<u32>;
         var<workgroup> mine: {array_type};
         @compute @workgroup_size(256) fn main(@builtin(local_invocation_index) i: u32) {{
             let x = workgroupInclusiveAdd(src[i]);
             {store};
             workgroupBarrier();
             dst[i] = workgroupMax({load} + i);
         }}"
    )
}

#[test]
fn a_shader_whose_shared_memory_is_full_can_lend_its_array_for_scratch() {
    let shop = Workshop::new();
    let error = shop.sh("spirv-group link reports/full-memory.wgsl -o a.wgsl 2>&1 || true");
    assert!(error.contains("--scratch-in"), "{error}");

    let values = input();
    let operand_of_max = |index: usize| values[..256 - index].iter().sum::<u32>() + index as u32;
    let expected = [(0..256).map(operand_of_max).max().unwrap(); 256];
    let dispatch = Dispatch::row(256, &values, 256);
    // The arrays have 4 KiB. With 16 KiB, lavapipe takes a minute to compile naga's code that zeroes them.
    let flags = [("scratch-in", "mine"), ("max-shared-memory", "4096")];
    let flags_with_subgroups = [&flags, BOTH_WAYS[1]].concat();
    let path = shop.path("a.wgsl");
    for (array_type, store, load) in [
        ("array<u32, 1024>", "mine[i] = x", "mine[255 - i]"),
        ("array<array<i32, 256>, 4>", "mine[0][i] = i32(x)", "u32(mine[0][255 - i])"),
        ("array<atomic<u32>, 1024>", "atomicStore(&mine[i], x)", "atomicLoad(&mine[255 - i])"),
    ] {
        std::fs::write(&path, shader_with_array(array_type, store, load)).unwrap();
        for consumer in Consumer::all() {
            let report = consumer.link(&path, &flags).unwrap().report;
            assert_eq!(report.entry_points[0].shared_bytes, 4096, "{array_type}");
            assert_eq!(report.entry_points[0].scratch_bytes, 0, "{array_type}");
            consumer.check(&path, &[&flags, &flags_with_subgroups], &dispatch, &expected);
        }
    }
}

#[test]
fn one_module_serves_any_number_of_items() {
    let Some(consumer) = Consumer::of(Driver::lavapipe(8)).filter(|_| has_tools(&["glslang"]))
    else {
        return;
    };
    let shop = Workshop::new();
    shop.sh("glslang -V --target-env vulkan1.1 -Iinclude reports/specialised-items.comp -o a.spv
             spirv-group link a.spv -o a.spv");
    let module = glsl(
        &shop,
        "local_size_x_id = 0",
        "layout(constant_id = 1) const uint K = 2;
        SPIRV_GROUP_ITEMS(uint, K)
        void main() {
          uint first = gl_LocalInvocationIndex * K, sums[K], each[K], total;
          for (uint k = 0; k < K; k++) sums[k] = each[k] = src[first + k];
          workgroupExclusiveAddItems(sums, total);
          workgroupMaxEach(each);
          for (uint k = 0; k < K; k++) dst[first + k] = sums[k] + 1000 * each[k] + total;
        }",
    );
    for (invocations, items) in [(40, 1), (64, 4), (33, 7)] {
        let tile = &input()[..invocations * items];
        let total: u32 = tile.iter().sum();
        let result = |position: usize| {
            let sum_before: u32 = tile[..position].iter().sum();
            let max_of_item = tile[position % items..].iter().step_by(items).max().unwrap();
            sum_before + 1000 * max_of_item + total
        };
        let expected: Vec<u32> = (0..tile.len()).map(result).collect();
        // The runner passes the shape as specialisation constants 0 to 2, so its Y extent sets `K`.
        let shape = [invocations as u32, items as u32, 1];
        let dispatch = Dispatch { shape, ..Dispatch::row(1, tile, tile.len()) };
        consumer.check(&module, &[&[]], &dispatch, &expected);
    }
}

#[test]
fn subgroup_match_finds_the_lanes_that_have_an_equal_value() {
    if !has_tools(&["glslang"]) {
        return;
    }
    let shop = Workshop::new();
    let from_glsl = glsl(
        &shop,
        "local_size_x = 8",
        "void main() {
          uint i = gl_LocalInvocationIndex;
          dst[i] = subgroupMatch(src[i] % 3u).x | subgroupMatch(src[i], 1u).x << 8;
        }",
    );
    let wgsl = "@group(0) @binding(0) var<storage> src: array<u32>;
        @group(0) @binding(1) var<storage, read_write> dst: array<u32>;
        @compute @workgroup_size(8) fn main(@builtin(local_invocation_index) i: u32) {
            dst[i] = subgroupMatch(src[i] % 3).x | (subgroupMatch(src[i], 1).x << 8);
        }";
    let from_wgsl = shop.path("a.wgsl");
    std::fs::write(&from_wgsl, wgsl).unwrap();

    let values = input();
    let equal_modulo = |lane: usize, modulus: u32| -> u32 {
        let is_equal = |other: &usize| values[*other] % modulus == values[lane] % modulus;
        (0..8).filter(is_equal).map(|other| 1 << other).sum()
    };
    let expected: Vec<u32> =
        (0..8).map(|lane| equal_modulo(lane, 3) | (equal_modulo(lane, 2) << 8)).collect();
    let dispatch = Dispatch::row(8, &values, 8);
    for consumer in Consumer::all() {
        for path in [&from_glsl, &from_wgsl] {
            consumer.check(path, &[&[]], &dispatch, &expected);
        }
    }
}

#[test]
fn a_constant_operand_out_of_range_is_refused() {
    for (call, message) in [
        ("workgroupTopK(&keys, &values, 0)", "k is 0"),
        ("workgroupBottomK(&keys, &values, 129)", "1 to 128"),
        ("workgroupPartialSort(&keys, 0)", "valid items is 0"),
        ("_ = workgroupStridedAdd(1u, 8, 0)", "stride is 0"),
    ] {
        let source = format!(
            "@compute @workgroup_size(64) fn main() {{ var keys: array<f32, 2>; var values: array<u32, 2>; {call}; }}"
        );
        let error = spirv_group::link_wgsl(&source, "a.wgsl", &Default::default()).unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
    }
}
