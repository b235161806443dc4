//! Inputs that a careless link gets wrong in silence. Each is right on its driver, or refused.

use crate::{
    consumers::*,
    reports::{glsl, input},
    support::*,
};
use spirv_group::Options;

fn refusal(path: &std::path::Path, flags: &[(&str, &str)]) -> String {
    let mut options = Options::default();
    flags.iter().for_each(|(name, value)| options.set(name, value).unwrap());
    let linked = spirv_group::link_bytes(&std::fs::read(path).unwrap(), "a", &options);
    linked.expect_err("it linked").to_string()
}

#[test]
fn an_early_return_is_refused_and_nothing_is_written() {
    if has_tools(&["glslang"]) {
        let shop = Workshop::new();
        glsl(&shop, "early-return");
        let said = shop.sh("spirv-group link early-return.spv -o a.spv 2>&1 || test ! -e a.spv");
        assert!(said.starts_with("error: ") && said.contains("--assume-uniform"), "{said}");
    }
}

#[test]
fn ordinary_uniform_shaders_are_accepted_optimised_or_not() {
    if !has_tools(&["glslc"]) {
        return;
    }
    let shop = Workshop::new();
    for size in ["local_size_x = 64", "local_size_x_id = 0"] {
        for (head, is_uniform) in [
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
                void main() {{ uint i = gl_LocalInvocationIndex; {head} a[i] += workgroupAdd(i); }}"
            );
            std::fs::write(shop.path("a.comp"), source).unwrap();
            for level in ["-O0", "-O"] {
                shop.sh(&format!("glslc {level} --target-env=vulkan1.1 -Iinclude a.comp -o a.spv"));
                let linked = spirv_group::link(&shop.module("a.spv"), &Options::default());
                assert_eq!(
                    linked.is_ok(),
                    is_uniform,
                    "{size} {level}: {head}: {:?}",
                    linked.err()
                );
            }
        }
    }
}

#[test]
fn a_subgroup_scan_under_a_branch_on_the_lane_takes_the_lanes_that_run() {
    let (path, a) = (checkout().join("tests/reports/lane-branch.wgsl"), &input()[1..65]);
    let least = |i: usize| (i / 8 * 8 + 1..=i).step_by(2).map(|j| a[j]).min();
    let expected: Vec<u32> =
        (0..64).map(|i| least(i).filter(|_| i % 2 == 1).unwrap_or(0)).collect();
    for consumer in [Consumer::wgpu(), Consumer::dawn(), Consumer::glslang()].into_iter().flatten()
    {
        consumer.check(&path, BOTH_WAYS, &Dispatch::row(64, a, 64), &expected);
    }
}

#[test]
fn a_profiles_limit_is_no_promise() {
    let Some(driver) = Driver::lavapipe(8).filter(|_| has_tools(&["glslang"])) else { return };
    let shop = Workshop::new();
    shop.sh("sed -e 's/a\\[gl_GlobalInvocationID.x\\] =/o[gl_GlobalInvocationID.x] =/' \\
            -e '/buffer A/a layout(binding = 1) buffer O { uint o[]; };' reports/specialised-rank.comp >a.comp
        glslang -V --target-env vulkan1.1 -Iinclude a.comp -o a.spv
        spirv-group link a.spv -o a.spv --device-profile reports/no-limits.json");
    let keys = &input()[..256];
    let rank = |i: usize| (0..256).filter(|j| (keys[*j], *j) < (keys[i], i)).count() as u32;
    let expected: Vec<u32> = (0..256).map(rank).collect();
    assert_eq!(driver.run(shop.module("a.spv"), "main", [256, 1, 1], keys), expected);
}

#[test]
fn a_range_of_a_halfs_bits_ranks_as_the_halves_compare() {
    let (path, keys) = (checkout().join("tests/reports/half-keys.wgsl"), &input()[..64]);
    let rank = |i: usize| (0..64).filter(|j| (keys[*j], *j) < (keys[i], i)).count() as u32;
    let expected: Vec<u32> = (0..64).map(rank).collect();
    let spirv = Consumer::of(Driver::lavapipe(8));
    for consumer in
        [spirv, Consumer::wgpu(), Consumer::dawn(), Consumer::metal()].into_iter().flatten()
    {
        consumer.check(&path, BOTH_WAYS, &Dispatch::row(64, keys, 64), &expected);
    }
}

#[test]
fn polyfills_under_branches_are_right_with_a_vote_and_refused_with_basic_alone() {
    let swiftshader = Consumer::of(Driver::swiftshader()).filter(|_| has_tools(&["glslang"]));
    let (Some(swiftshader), Some(lavapipe)) = (swiftshader, Consumer::of(Driver::lavapipe(8)))
    else {
        return;
    };
    let shop = Workshop::new();
    let [two, one] = ["polyfill-two-arms", "polyfill-one-arm"].map(|name| glsl(&shop, name));
    let lesser = |ops| [("polyfill", "true"), ("subgroup-ops", ops)];
    for path in [&two, &one] {
        assert!(refusal(path, &lesser("basic")).contains("only some invocations may reach"));
    }
    let sets: &[&[_]] = &[&lesser("vote,shuffle"), &lesser("ballot,shuffle")];
    swiftshader.check(&two, sets, &Dispatch::row(4, &[1, 2, 4, 8], 4), &[1, 14, 14, 14]);
    let expected = [[5; 5].as_slice(), &[1; 11]].concat();
    lavapipe.check(&one, sets, &Dispatch::row(16, &[1; 16], 16), &expected);
}

#[test]
fn an_arb_ballot_is_of_the_emulated_lanes() {
    let Some(lavapipe) = Consumer::of(Driver::lavapipe(8)).filter(|_| has_tools(&["glslang"]))
    else {
        return;
    };
    let (shop, a) = (Workshop::new(), &input()[..64]);
    let ballot = |i: usize| (0..32).map(|lane| u32::from(a[i / 32 * 32 + lane] > 1) << lane).sum();
    let expected: Vec<u32> = (0..64).map(ballot).collect();
    let flags = [("emulate-width", "32")];
    lavapipe.check(&glsl(&shop, "arb-ballot"), &[&flags], &Dispatch::row(64, a, 64), &expected);
}

#[test]
fn subgroup_kernels_give_on_rusticl_what_they_do_unlinked() {
    let Some(rusticl) = Consumer::of(Driver::rusticl()).filter(|_| has_tools(&["clang-22"])) else {
        return;
    };
    let (shop, a) = (Workshop::new(), &input()[1..]);
    for (name, size) in [("subgroup", 64), ("short-subgroup", 30)] {
        shop.sh(&format!(
            "clang-22 -cl-std=CL2.0 --target=spirv64 -O2 -c reports/{name}.cl -o a.spv"
        ));
        let dispatch = Dispatch { entry_point: "k", ..Dispatch::row(size, a, size as usize) };
        let unlinked = rusticl.link(&shop.path("a.spv"), &[("keep-native", "subgroup")]).unwrap();
        assert!(unlinked.report.sites.is_empty());
        rusticl.check(&shop.path("a.spv"), &[&[]], &dispatch, &rusticl.run(&unlinked, &dispatch));
    }
}
