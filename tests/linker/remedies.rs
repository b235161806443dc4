//! When an error's `help:` line names a flag, following that advice makes the link succeed.

use crate::support::*;

type Flags = &'static [(&'static str, &'static str)];

#[test]
fn following_the_help_works() {
    let native_sum_in_fragment = fragment("%r = OpGroupNonUniformIAdd %uint %subgroup Reduce %x")
        .replace("Capability Groups", "Capability GroupNonUniformArithmetic");
    let wgsl = |size: &str, body: &str| {
        format!(
            "override n: u32;\n@compute @workgroup_size({size}) fn main(@builtin(local_invocation_index) i: u32) {{ {body} }}"
        )
    };
    let without_override = |size, body| wgsl(size, body).replace("override n: u32;", "");
    let two_entry_points = shader(SUM).replacen(
        "OpExecutionMode",
        "OpEntryPoint GLCompute %main \"other\"\nOpExecutionMode",
        1,
    );
    let none: Flags = &[("subgroup-ops", "none")];
    let basic: Flags = &[("subgroup-ops", "basic")];
    // Each case has the input, the flags that fail, a phrase of the help, and the flags it advises.
    let cases: Vec<(String, Flags, &str, Flags)> = vec![
        (shader(SUBGROUP_SUM), none, "--polyfill", &[("polyfill", "true")]),
        (shader(SUBGROUP_SUM), none, "--subgroup-ops basic", basic),
        (
            shader(SUBGROUP_SUM).replace("1.3", "1.0"),
            &[("target-env", "vulkan1.0")],
            "vulkan1.1",
            &[("target-env", "vulkan1.1")],
        ),
        (specialised(SUBGROUP_SUM), basic, "--max-workgroup-size", &[("max-workgroup-size", "64")]),
        (specialised(SUBGROUP_SUM), basic, "add arithmetic", &[("subgroup-ops", "arithmetic")]),
        (fragment(SUBGROUP_SUM), basic, "add arithmetic", &[("subgroup-ops", "arithmetic")]),
        (
            native_sum_in_fragment,
            &[("subgroup-ops", "basic"), ("polyfill", "true")],
            "cheapest class that would do is `vote`",
            &[("subgroup-ops", "vote")],
        ),
        (
            shader(SUBGROUP_SUM),
            &[("subgroup-ops", "basic"), ("emit", "hlsl")],
            "add arithmetic",
            &[("subgroup-ops", "arithmetic")],
        ),
        (
            shader(SUM),
            &[("max-workgroup-size", "64")],
            "raise --max-workgroup-size",
            &[("max-workgroup-size", "256")],
        ),
        (
            sharing(64, SCAN),
            &[("max-shared-memory", "256")],
            "raise --max-shared-memory",
            &[("max-shared-memory", "512")],
        ),
        (shader(SUM), &[("target-env", "webgpu")], "--emit wgsl", &[("emit", "wgsl")]),
        (specialised(SUM), &[("emit", "wgsl")], "--specialize", &[("specialize", "7=64")]),
        (
            two_entry_points,
            &[("entry-point", "absent")],
            "name one of main, other",
            &[("entry-point", "other")],
        ),
        (wgsl("n", "_ = workgroupAdd(i);"), &[], "--override", &[("override", "n=64")]),
        (wgsl("n", "_ = workgroupAdd(i);"), &[], "emit WGSL", &[("emit", "wgsl")]),
        (
            without_override("8, 8", "_ = subgroupShuffleXor(i, 1u);"),
            &[("emit", "wgsl"), ("polyfill", "true"), ("subgroup-ops", "arithmetic")],
            "--assume-linear-layout",
            &[("subgroup-size", "8"), ("assume-linear-layout", "true")],
        ),
    ];
    for (text, flags, advice, remedy) in cases {
        let link =
            |flags: &[(&str, &str)]| spirv_group::link_bytes(text.as_bytes(), "a", &with(flags));
        let Err(error) = link(flags) else { panic!("{flags:?} gave no error to advise {advice}") };
        assert_says(&error.to_string(), &[advice]);
        link(&[flags, remedy].concat()).unwrap_or_else(|error| panic!("{advice}: {error}"));
    }
}
