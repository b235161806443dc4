//! Shaders for which a careless linker would silently give wrong results. Each of them must either give
//! the right results on a real driver, or be refused.

use crate::{
    consumers::*,
    reports::{glsl, input},
    support::*,
};
use spirv_group::Options;

/// Links a file that must be refused, and returns the error message.
fn refusal(path: &std::path::Path, flags: &[(&str, &str)]) -> String {
    let mut options = Options::default();
    for (name, value) in flags {
        options.set(name, value).unwrap();
    }
    let linked = spirv_group::link_bytes(&std::fs::read(path).unwrap(), "a", &options);
    linked.expect_err("it linked").to_string()
}

/// The position that each key has after a stable sort.
fn stable_ranks(keys: &[u32]) -> Vec<u32> {
    let rank = |index: usize| {
        let comes_earlier = |other: &usize| (keys[*other], *other) < (keys[index], index);
        (0..keys.len()).filter(comes_earlier).count() as u32
    };
    (0..keys.len()).map(rank).collect()
}

#[test]
fn a_divergent_call_is_refused_and_nothing_is_written() {
    if has_tools(&["glslang"]) {
        let shop = Workshop::new();
        glsl(&shop, "exit-block");
        let output = shop.sh("spirv-group link exit-block.spv -o a.spv 2>&1 || test ! -e a.spv");
        assert!(output.starts_with("error: ") && output.contains("--assume-uniform"), "{output}");
    }
}

#[test]
fn common_uniform_idioms_link_and_divergent_ones_do_not_with_or_without_optimisation() {
    if !has_tools(&["glslc"]) {
        return;
    }
    let shop = Workshop::new();
    for size in ["local_size_x = 64", "local_size_x_id = 0"] {
        for (control_flow, is_uniform) in [
            ("if (gl_GlobalInvocationID.x / SIZE < n)", true),
            ("if (gl_GlobalInvocationID.x - gl_LocalInvocationID.x < n)", true),
            ("if (gl_GlobalInvocationID.x - i < n)", true),
            ("for (uint k = i; k < n * SIZE; k += SIZE)", true),
            ("for (int k = int(i); k < int(4 * SIZE); k += int(SIZE))", true),
            ("uvec2 both = uvec2(i, n); if (both.yx.x > 0)", true),
            ("uint both[2] = uint[2](i, n); if (both[1] > 0)", true),
            ("if (gl_GlobalInvocationID.x >> 6 < n)", !size.contains("id")),
            ("for (uint k = i; k < n; k += SIZE)", false),
            ("if (atomicAdd(a[0], 0u) > 0)", false),
        ] {
            let source = format!(
                "#version 450\n#include \"spirv_group.glsl\"\n#define SIZE gl_WorkGroupSize.x
                layout({size}) in; layout(push_constant) uniform P {{ uint n; }};
                layout(binding = 0) buffer A {{ uint a[]; }};
                void main() {{ uint i = gl_LocalInvocationIndex; {control_flow} a[i] += workgroupAdd(i); }}"
            );
            std::fs::write(shop.path("a.comp"), source).unwrap();
            for level in ["-O0", "-O"] {
                shop.sh(&format!("glslc {level} --target-env=vulkan1.1 -Iinclude a.comp -o a.spv"));
                let linked = spirv_group::link(&shop.module("a.spv"), &Options::default());
                assert_eq!(
                    linked.is_ok(),
                    is_uniform,
                    "{size} {level}: {control_flow}: {:?}",
                    linked.err()
                );
            }
        }
    }
}

#[test]
fn a_subgroup_scan_in_a_divergent_branch_combines_only_the_active_lanes() {
    let path = checkout().join("tests/reports/lane-branch.wgsl");
    let values = &input()[1..65];
    // Only the odd lanes of each subgroup of 8 take the branch, in which they scan for the minimum.
    let result = |index: usize| {
        if index.is_multiple_of(2) {
            return 0;
        }
        let first_odd_lane = index / 8 * 8 + 1;
        *values[first_odd_lane..=index].iter().step_by(2).min().unwrap()
    };
    let expected: Vec<u32> = (0..64).map(result).collect();
    for consumer in [Consumer::wgpu(), Consumer::dawn(), Consumer::glslang()].into_iter().flatten()
    {
        consumer.check(&path, BOTH_WAYS, &Dispatch::row(64, values, 64), &expected);
    }
}

/// The profile lists no limits, so it implies Vulkan's minimum of 128 invocations. A real device may allow
/// more, and so the module must still work with 256.
#[test]
fn a_profiles_workgroup_limit_is_not_taken_as_a_promise() {
    let Some(driver) = Driver::lavapipe(8).filter(|_| has_tools(&["glslang"])) else { return };
    let shop = Workshop::new();
    // The shader works in place, and the runner reads a second buffer, so sed redirects its store.
    shop.sh("sed -e 's/a\\[gl_GlobalInvocationID.x\\] =/o[gl_GlobalInvocationID.x] =/' \\
            -e '/buffer A/a layout(binding = 1) buffer O { uint o[]; };' reports/specialised-rank.comp >a.comp
        glslang -V --target-env vulkan1.1 -Iinclude a.comp -o a.spv
        spirv-group link a.spv -o a.spv --device-profile reports/no-limits.json");
    let keys = &input()[..256];
    let expected = stable_ranks(keys);
    assert_eq!(driver.run(shop.module("a.spv"), "main", [256, 1, 1], keys), expected);
}

#[test]
fn ranking_f16_keys_by_a_range_of_bits_follows_their_numeric_order() {
    let path = checkout().join("tests/reports/half-keys.wgsl");
    let keys = &input()[..64];
    let expected = stable_ranks(keys);
    let spirv = Consumer::of(Driver::lavapipe(8));
    for consumer in
        [spirv, Consumer::wgpu(), Consumer::dawn(), Consumer::metal()].into_iter().flatten()
    {
        consumer.check(&path, BOTH_WAYS, &Dispatch::row(64, keys, 64), &expected);
    }
}

#[test]
fn polyfills_under_branches_are_right_with_a_vote_and_refused_with_basic_alone() {
    let Some(swiftshader) = Consumer::of(Driver::swiftshader()) else { return };
    let Some(lavapipe) = Consumer::of(Driver::lavapipe(8)) else { return };
    if !has_tools(&["glslang"]) {
        return;
    }
    let shop = Workshop::new();
    let two_arms = glsl(&shop, "polyfill-two-arms");
    let one_arm = glsl(&shop, "polyfill-one-arm");
    let polyfill_for = |classes| [("polyfill", "true"), ("subgroup-ops", classes)];
    for path in [&two_arms, &one_arm] {
        assert!(refusal(path, &polyfill_for("basic")).contains("only some invocations may reach"));
    }

    let flag_sets: &[&[_]] = &[&polyfill_for("vote,shuffle"), &polyfill_for("ballot,shuffle")];
    // The even values are summed in one arm, and the odd one is alone in the other.
    swiftshader.check(&two_arms, flag_sets, &Dispatch::row(4, &[1, 2, 4, 8], 4), &[1, 14, 14, 14]);
    // The first five invocations sum their ones, and the other eleven keep theirs.
    let expected = [[5; 5].as_slice(), &[1; 11]].concat();
    lavapipe.check(&one_arm, flag_sets, &Dispatch::row(16, &[1; 16], 16), &expected);
}

#[test]
fn an_arb_ballot_covers_the_emulated_subgroup_and_not_the_real_one() {
    let Some(lavapipe) = Consumer::of(Driver::lavapipe(8)).filter(|_| has_tools(&["glslang"]))
    else {
        return;
    };
    let shop = Workshop::new();
    let values = &input()[..64];
    let mut expected = Vec::new();
    for subgroup in values.chunks(32) {
        let ballot: u32 = (0..32).map(|lane| u32::from(subgroup[lane] > 1) << lane).sum();
        expected.extend([ballot; 32]);
    }
    let flags = [("emulate-width", "32")];
    lavapipe.check(
        &glsl(&shop, "arb-ballot"),
        &[&flags],
        &Dispatch::row(64, values, 64),
        &expected,
    );
}

#[test]
fn linked_subgroup_kernels_give_the_same_results_as_rusticls_own_collectives() {
    let Some(rusticl) = Consumer::of(Driver::rusticl()).filter(|_| has_tools(&["clang-22"])) else {
        return;
    };
    let shop = Workshop::new();
    let values = &input()[1..];
    for (name, size) in [("subgroup", 64), ("short-subgroup", 30)] {
        shop.sh(&format!(
            "clang-22 -cl-std=CL2.0 --target=spirv64 -O2 -c reports/{name}.cl -o a.spv"
        ));
        let dispatch = Dispatch { entry_point: "k", ..Dispatch::row(size, values, size as usize) };
        let unlinked = rusticl.link(&shop.path("a.spv"), &[("keep-native", "subgroup")]).unwrap();
        assert!(unlinked.report.sites.is_empty());
        let expected = rusticl.run(&unlinked, &dispatch);
        rusticl.check(&shop.path("a.spv"), &[&[]], &dispatch, &expected);
    }
}
