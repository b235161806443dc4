//! Kernels as engines have them: with specialised sizes and item counts, and with their memory full.

use crate::{consumers::*, reports::input, support::*};

fn glsl(shop: &Workshop, size: &str, rest: &str) -> std::path::PathBuf {
    let head = "#version 450\n#extension GL_GOOGLE_include_directive : require\n#include \"spirv_group.glsl\"\n\
                layout(binding = 0) readonly buffer In { uint src[]; };\nlayout(binding = 1) writeonly buffer Out { uint dst[]; };";
    std::fs::write(shop.path("a.comp"), format!("{head}\nlayout({size}) in;\n{rest}")).unwrap();
    shop.sh("glslang -V --target-env vulkan1.1 -Iinclude a.comp -o a.spv");
    shop.path("a.spv")
}

#[test]
fn a_full_shader_lends_its_array() {
    let shop = Workshop::new();
    let said = shop.sh("spirv-group link reports/full-memory.wgsl -o a.wgsl 2>&1 || true");
    assert!(said.contains("--scratch-in"), "{said}");
    let source = |ty: &str, [store, load]: [&str; 2]| {
        format!(
            "@group(0) @binding(0) var<storage> src: array<u32>;
         @group(0) @binding(1) var<storage, read_write> dst: array<u32>;
         var<workgroup> mine: {ty};
         @compute @workgroup_size(256) fn main(@builtin(local_invocation_index) i: u32) {{
             let x = workgroupInclusiveAdd(src[i]);
             {store};
             workgroupBarrier();
             dst[i] = workgroupMax({load} + i);
         }}"
        )
    };
    let sums = |i: usize| input()[..256 - i].iter().sum::<u32>() + i as u32;
    let expected = [(0..256).map(sums).max().unwrap(); 256];
    // With 16 KiB, lavapipe takes a minute to compile naga's zeroing of each.
    for (ty, uses) in [
        ("array<u32, 1024>", ["mine[i] = x", "mine[255 - i]"]),
        ("array<array<i32, 256>, 4>", ["mine[0][i] = i32(x)", "u32(mine[0][255 - i])"]),
        ("array<atomic<u32>, 1024>", ["atomicStore(&mine[i], x)", "atomicLoad(&mine[255 - i])"]),
    ] {
        std::fs::write(shop.path("a.wgsl"), source(ty, uses)).unwrap();
        for consumer in Consumer::all() {
            let flags = [("scratch-in", "mine"), ("max-shared-memory", "4096")];
            let entry =
                consumer.link(&shop.path("a.wgsl"), &flags).unwrap().report.entry_points.remove(0);
            assert_eq!((entry.shared_bytes, entry.scratch_bytes), (4096, 0), "{ty}");
            consumer.check(
                &shop.path("a.wgsl"),
                &[&flags, &[&flags, BOTH_WAYS[1]].concat()],
                &Dispatch::row(256, &input(), 256),
                &expected,
            );
        }
    }
}

/// The runner gives constants 0 to 2 the job's shape, so constant 1 can be a count of items.
#[test]
fn one_module_serves_any_number_of_items() {
    let Some(consumer) = Consumer::of(Driver::lavapipe(8)).filter(|_| has_tools(&["glslang"]))
    else {
        return;
    };
    let shop = Workshop::new();
    shop.sh("glslang -V --target-env vulkan1.1 -Iinclude reports/specialised-items.comp -o a.spv; spirv-group link a.spv -o a.spv");
    let module = glsl(
        &shop,
        "local_size_x_id = 0",
        "
        layout(constant_id = 1) const uint K = 2;
        SPIRV_GROUP_ITEMS(uint, K)
        void main() {
          uint first = gl_LocalInvocationIndex * K, sums[K], each[K], total;
          for (uint k = 0; k < K; k++) sums[k] = each[k] = src[first + k];
          workgroupExclusiveAddItems(sums, total);
          workgroupMaxEach(each);
          for (uint k = 0; k < K; k++) dst[first + k] = sums[k] + 1000 * each[k] + total;
        }",
    );
    for (size, items) in [(40, 1), (64, 4), (33, 7)] {
        let a = &input()[..size * items];
        let result = |at: usize| {
            a[..at].iter().chain(a).sum::<u32>()
                + 1000 * a[at % items..].iter().step_by(items).max().unwrap()
        };
        let dispatch =
            Dispatch { shape: [size as u32, items as u32, 1], ..Dispatch::row(1, a, a.len()) };
        consumer.check(&module, &[&[]], &dispatch, &(0..a.len()).map(result).collect::<Vec<_>>());
    }
}

#[test]
fn lanes_match_their_equals() {
    if !has_tools(&["glslang"]) {
        return;
    }
    let shop = Workshop::new();
    let module = glsl(
        &shop,
        "local_size_x = 8",
        "void main() { uint i = gl_LocalInvocationIndex; dst[i] = subgroupMatch(src[i] % 3u).x | subgroupMatch(src[i], 1u).x << 8; }",
    );
    let wgsl = "@group(0) @binding(0) var<storage> src: array<u32>; @group(0) @binding(1) var<storage, read_write> dst: array<u32>;
        @compute @workgroup_size(8) fn main(@builtin(local_invocation_index) i: u32) { dst[i] = subgroupMatch(src[i] % 3).x | (subgroupMatch(src[i], 1).x << 8); }";
    std::fs::write(shop.path("a.wgsl"), wgsl).unwrap();
    let (a, dispatch) = (input(), Dispatch::row(8, &input(), 8));
    let alike =
        |i: usize, by: u32| (0..8).filter(|j| a[*j] % by == a[i] % by).map(|j| 1 << j).sum::<u32>();
    let expected: Vec<u32> = (0..8).map(|i| alike(i, 3) | alike(i, 2) << 8).collect();
    for consumer in Consumer::all() {
        [&module, &shop.path("a.wgsl")]
            .into_iter()
            .for_each(|path| consumer.check(path, &[&[]], &dispatch, &expected));
    }
}

#[test]
fn a_constant_operand_out_of_range_is_refused() {
    for (call, said) in [
        ("workgroupTopK(&keys, &values, 0)", "k is 0"),
        ("workgroupBottomK(&keys, &values, 129)", "1 to 128"),
        ("workgroupPartialSort(&keys, 0)", "valid items is 0"),
        ("_ = workgroupStridedAdd(1u, 8, 0)", "stride is 0"),
    ] {
        let source = format!(
            "@compute @workgroup_size(64) fn main() {{ var keys: array<f32, 2>; var values: array<u32, 2>; {call}; }}"
        );
        let error = spirv_group::link_wgsl(&source, "a.wgsl", &Default::default()).unwrap_err();
        assert!(error.to_string().contains(said), "{error}");
    }
}
