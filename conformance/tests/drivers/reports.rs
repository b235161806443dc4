//! The inputs of `tests/reports`, each of which stands for a kind of fault, give their right values.

use crate::{consumers::*, languages::all_without_subgroups, support::*};
use spirv_group::Format;
use std::fs;

/// The values that most of these tests run on.
pub fn input() -> Vec<u32> {
    (0..512).map(|i| i * 7 % 47).collect()
}

fn running_sums(values: impl Iterator<Item = u32>) -> Vec<u32> {
    let add = |sum: &mut u32, value| {
        *sum += value;
        Some(*sum)
    };
    values.scan(0, add).collect()
}

/// The sum over a workgroup of 64.
fn total() -> u32 {
    input()[..64].iter().sum()
}

/// Compiles one of the reports with glslang, and returns the module's path.
pub fn glsl(shop: &Workshop, name: &str) -> std::path::PathBuf {
    shop.sh(&format!(
        "glslang -V --target-env vulkan1.1 -Iinclude reports/{name}.comp -o {name}.spv"
    ));
    shop.path(&format!("{name}.spv"))
}

#[test]
fn wgsl_inputs_run_in_every_language() {
    let shop = Workshop::new();
    let a = &input()[..64];
    let halvings = (0..6).flat_map(|shift| a.iter().map(move |x| x >> shift)).sum();
    let dispatch = Dispatch::row(64, a, 64);
    for consumer in Consumer::all() {
        for (name, expected) in [
            ("scan", running_sums(a.iter().copied())),
            ("uniform-exit", vec![total(); 64]),
            ("vote-loop", vec![halvings; 64]),
            ("atomic-array", vec![64 * a.iter().skip(1).step_by(4).sum::<u32>(); 64]),
        ] {
            consumer.check(
                &shop.path(&format!("reports/{name}.wgsl")),
                BOTH_WAYS,
                &dispatch,
                &expected,
            );
        }
        let named = Dispatch { entry_point: "pass1", ..dispatch.clone() };
        consumer.check(&shop.path("reports/entry-name.wgsl"), BOTH_WAYS, &named, &[total(); 64]);

        let width = if consumer.language() == Format::Msl { 32 } else { 8 };
        let maxima: u32 =
            a.chunks(width).map(|lanes| lanes.iter().max().unwrap() * width as u32).sum();
        consumer.check(&shop.path("reports/enable.wgsl"), &[&[]], &dispatch, &[maxima; 64]);

        let path = shop.path("reports/override.wgsl");
        let thrice = [3 * total(); 64];
        consumer.check(&path, &[&[("override", "gain=3")]], &dispatch, &thrice);
        if consumer.language() == Format::Wgsl {
            let by_host =
                Dispatch { overrides: [("gain".to_owned(), 3.0)].into(), ..dispatch.clone() };
            consumer.check(&path, BOTH_WAYS, &by_host, &thrice);
        }
    }
}

#[test]
fn the_host_sets_a_workgroup_size_that_is_an_override() {
    let shop = Workshop::new();
    shop.sh(
        "(echo 'override size = 64u;'; sed 's/size(64)/size(size)/' reports/scan.wgsl) >a.wgsl",
    );
    for consumer in [Consumer::wgpu(), Consumer::dawn()].into_iter().flatten() {
        for size in [1, 100, 300] {
            let overrides = [("size".to_owned(), size.into())].into();
            let dispatch = Dispatch { overrides, ..Dispatch::row(size, &input(), size as usize) };
            let expected = running_sums(input().into_iter().take(size as usize));
            consumer.check(&shop.path("a.wgsl"), BOTH_WAYS, &dispatch, &expected);
        }
    }
}

#[test]
fn glsl_inputs_run_in_every_language() {
    if !has_tools(&["glslang"]) {
        return;
    }
    let shop = Workshop::new();
    let floats: Vec<u32> = (0..64).map(|i| (i as f32 - 100.0).to_bits()).collect();
    let [writeonly, infinity] = ["writeonly", "infinity"].map(|name| glsl(&shop, name));
    for consumer in Consumer::all() {
        consumer.check(&writeonly, BOTH_WAYS, &Dispatch::row(64, &input(), 64), &[total(); 64]);
        consumer.check(&infinity, BOTH_WAYS, &Dispatch::row(64, &floats, 64), &[floats[49]; 64]);
    }
}

#[test]
fn a_continue_from_slang_runs_in_every_language() {
    let shop = Workshop::new();
    if shop.slang("python examples/compile_slang.py reports/continue.slang include a.spv").is_none()
    {
        return;
    }
    let kept = |row: &[u32]| {
        row.iter().filter(|value| *value % 2 == 0).take_while(|value| **value <= 40).sum()
    };
    let expected = running_sums(input().chunks(8).map(kept));
    for consumer in Consumer::all() {
        consumer.check(&shop.path("a.spv"), BOTH_WAYS, &Dispatch::row(64, &input(), 64), &expected);
    }
}

/// Debian's glslc, whose glslang is old enough to declare an instruction set as an extension.
const OLD_GLSLC: &str = "/usr/bin/glslc";

#[test]
fn optimised_glslc_output_runs_in_every_language() {
    if existing("Debian's glslc", OLD_GLSLC.into()).is_none() {
        return;
    }
    let shop = Workshop::new();
    // The first value is the number of rounds that two of the shaders make.
    let mut a = input()[..64].to_vec();
    a[0] = 2;
    let sum: u32 = a.iter().sum();
    let rank = |i: usize| (0..64).filter(|j| (a[*j], *j) < (a[i], i)).count() as u32;
    let running_maximum = |i: usize| *a[..=i].iter().max().unwrap();
    let cases: [(&str, Vec<u32>); 3] = [
        ("glslc-rank", (0..64).map(rank).collect()),
        ("optimised-pointer", vec![64 * sum; 64]),
        ("operator-returns", (0..64).map(running_maximum).collect()),
    ];
    let consumers = all_without_subgroups();
    for (name, expected) in cases {
        let linked = shop.sh(&format!(
            "{OLD_GLSLC} -O --target-env=vulkan1.1 -Iinclude reports/{name}.comp -o a.spv
             spirv-group link a.spv -o - --emit spvasm"
        ));
        assert!(!linked.contains("NonSemantic") && !linked.contains("non_semantic"), "{linked}");
        for consumer in &consumers {
            consumer.check(&shop.path("a.spv"), &[&[]], &Dispatch::row(64, &a, 64), &expected);
        }
    }
}

#[test]
fn a_specialised_size_and_a_choice_of_structs_reach_every_language() {
    if !has_tools(&["glslc"]) {
        return;
    }
    let source = r#"#version 450
        #include "spirv_group.glsl"
        layout(local_size_x_id = 0) in;
        layout(binding = 0) buffer A { uint a[]; };
        layout(binding = 1) buffer O { uint o[]; };
        struct Pair { uint first; uint rest[2]; };
        void main() {
            uint i = gl_LocalInvocationIndex;
            Pair odd = Pair(a[i], uint[](1u, 2u));
            Pair even = Pair(0u, uint[](3u, i));
            Pair chosen = i % 2u == 1u ? odd : even;
            o[i] = workgroupAdd(chosen.first) + chosen.rest[a[i] % 2u];
        }"#;
    let shop = Workshop::new();
    fs::write(shop.path("a.comp"), source).unwrap();
    let a = input()[..64].to_vec();
    let sum: u32 = a.iter().skip(1).step_by(2).sum();
    let rest = |i: usize| if i % 2 == 1 { [1, 2] } else { [3, i as u32] };
    let expected: Vec<u32> = (0..64).map(|i| sum + rest(i)[a[i] as usize % 2]).collect();
    let dispatch = Dispatch::row(64, &a, 64);
    for environment in ["vulkan1.1", "vulkan1.2", "vulkan1.3"] {
        shop.sh(&format!("glslc -O --target-env={environment} -Iinclude a.comp -o a.spv"));
        for consumer in [Consumer::wgpu(), Consumer::dawn(), Consumer::metal()].iter().flatten() {
            consumer.check(&shop.path("a.spv"), &[&[("specialize", "0=64")]], &dispatch, &expected);
        }
    }
}

#[test]
fn an_optimised_operator_may_return_from_a_loop_or_a_switch() {
    if existing("Debian's glslc", OLD_GLSLC.into()).is_none() || !has_tools(&["glslc"]) {
        return;
    }
    // Each operator is another way to take the greater of two values.
    let source = r#"#version 450
        #extension GL_GOOGLE_include_directive : require
        #include "spirv_group.glsl"
        layout(local_size_x = 64) in;
        layout(binding = 0) buffer A { uint a[]; };
        layout(binding = 1) buffer O { uint o[]; };
        uint by_switch(uint x, uint y) {
            switch (uint(x > y) + uint(x >= y)) { case 0u: return y; case 1u: break; default: return x; }
            return x;
        }
        uint by_bits(uint x, uint y) {
            for (int bit = 7; ; bit--) {
                switch ((x >> bit & 1u) * 2u + (y >> bit & 1u)) { case 1u: return y; case 2u: return x; }
                if (bit == 0) return x;
            }
        }
        uint by_loops(uint x, uint y) {
            for (uint high = 8u; high-- > 0u; ) for (uint low = 8u; low-- > 0u; ) {
                if (x == 8u * high + low) return x;
                if (y == 8u * high + low) return y;
            }
            return 0u;
        }
        SPIRV_GROUP_OPERATOR(S, uint, by_switch, 0u)
        SPIRV_GROUP_OPERATOR(B, uint, by_bits, 0u)
        SPIRV_GROUP_OPERATOR(L, uint, by_loops, 0u)
        void main() {
            uint i = gl_LocalInvocationIndex, x = a[i], sum = workgroupInclusiveB(x);
            for (uint round = 0u; round < a[1]; round++) {
                sum += workgroupInclusiveS(x);
                if (round % 2u == 0u) continue;
                sum += workgroupInclusiveB(x) + workgroupInclusiveL(x);
            }
            o[i] = sum;
        }"#;
    let shop = Workshop::new();
    fs::write(shop.path("a.comp"), source).unwrap();
    let a = &input()[..64];
    let rounds = a[1];
    let scans = 1 + rounds + 2 * (rounds / 2);
    let expected: Vec<u32> = (0..64).map(|i| scans * a[..=i].iter().max().unwrap()).collect();
    let consumers = [Consumer::of(Driver::lavapipe(8)), Consumer::dawn()];
    for compiler in [format!("{OLD_GLSLC} -O"), "glslc -O -g".to_owned(), "glslc -Os".to_owned()] {
        shop.sh(&format!("{compiler} --target-env=vulkan1.1 -Iinclude a.comp -o a.spv"));
        for consumer in consumers.iter().flatten() {
            consumer.check(&shop.path("a.spv"), &[&[]], &Dispatch::row(64, a, 64), &expected);
        }
    }
}

#[test]
fn a_one_line_operator_survives_slang() {
    let shop = Workshop::new();
    let script = "python examples/compile_slang.py reports/operator-max.slang include a.spv";
    if shop.slang(script).is_none() {
        return;
    }
    let a = &input()[..64];
    let expected: Vec<u32> = (0..64).map(|i| *a[..=i].iter().max().unwrap()).collect();
    for consumer in Consumer::all() {
        consumer.check(&shop.path("a.spv"), &[&[]], &Dispatch::row(64, a, 64), &expected);
    }
}

#[test]
fn an_unused_header_leaves_nothing_for_a_driver_to_refuse() {
    let Some(old) = Consumer::of(Driver::debian_lavapipe()).filter(|_| has_tools(&["glslang"]))
    else {
        return;
    };
    let shop = Workshop::new();
    old.check(&glsl(&shop, "unused-header"), &[&[]], &Dispatch::row(64, &[9], 64), &[9; 64]);
    let text = shop.sh("spirv-group link unused-header.spv -o - --emit spvasm");
    let declared =
        text.lines().filter(|line| line.contains("OpCapability") || line.contains("OpExtension"));
    assert_eq!(declared.map(str::trim).collect::<Vec<_>>(), ["OpCapability Shader"]);
}

#[test]
fn nested_loops_give_what_they_do_without_subgroups() {
    if !has_tools(&["glslang"]) {
        return;
    }
    let shop = Workshop::new();
    let module = glsl(&shop, "nested-loops");
    const PLAIN: &[(&str, &str)] = &[("subgroup-ops", "none"), ("deny-warnings", "false")];
    for consumer in Driver::every_vulkan().filter_map(|driver| Consumer::of(Some(driver))) {
        for seed in 0..6 {
            let dispatch =
                Dispatch { shape: [4, 3, 2], ..Dispatch::row(24, &input()[seed..], 8 * 24) };
            let expected = consumer.run(&consumer.link(&module, PLAIN).unwrap(), &dispatch);
            assert!(expected.chunks(8).all(|results| results[4] != 0));
            consumer.check(&module, &[&[("assume-uniform", "true")]], &dispatch, &expected);
        }
    }
}

#[test]
fn kernels_give_what_they_do_unlinked() {
    let Some(intel) = Consumer::of(Driver::intel()).filter(|_| has_tools(&["clang-22"])) else {
        return;
    };
    let shop = Workshop::new();
    for (name, level, shape, words) in
        [("nested-helpers", 0, [16, 2, 1], 32), ("thirteen", 2, [13, 1, 1], 104)]
    {
        shop.sh(&format!(
            "clang-22 -cl-std=CL2.0 --target=spirv64 -O{level} -c reports/{name}.cl -o a.spv"
        ));
        let dispatch = Dispatch { entry_point: "k", shape, ..Dispatch::row(1, &input(), words) };
        let unlinked = intel.link(&shop.path("a.spv"), &[("keep-native", "workgroup")]).unwrap();
        let expected = intel.run(&unlinked, &dispatch);
        assert!(unlinked.report.sites.is_empty() && (level > 0 || expected == [496; 32]));
        intel.check(&shop.path("a.spv"), &[&[("assume-uniform", "true")]], &dispatch, &expected);
    }
}

/// PoCL repeats a plain read where its value is used, even after barriers.
#[test]
fn results_outlast_later_calls_on_pocl() {
    let Some(pocl) = Consumer::of(Driver::pocl()).filter(|_| has_tools(&["clang-22"])) else {
        return;
    };
    let shop = Workshop::new();
    let promised = [("subgroup-size", "8"), ("assume-linear-layout", "true")];
    for size in [8, 16, 256] {
        let kernel = format!(
            "__attribute__((reqd_work_group_size({size}, 1, 1), intel_reqd_sub_group_size(8)))
             kernel void k(global uint *in, global uint *out) {{
               uint i = get_local_id(0), x = in[i];
               uint below = work_group_reduce_max(x) - x, before = work_group_scan_exclusive_add(x);
               uint later = work_group_scan_inclusive_max(x) + work_group_reduce_add(x);
               out[i] = below * later + before; }}"
        );
        fs::write(shop.path("a.cl"), kernel).unwrap();
        shop.sh("clang-22 -cl-std=CL2.0 --target=spirv64 -O2 -c a.cl -o a.spv");
        let values = &input()[..size];
        let max = |values: &[u32]| *values.iter().max().unwrap();
        let sum = |values: &[u32]| values.iter().sum::<u32>();
        let result =
            |i| (max(values) - values[i]) * (max(&values[..=i]) + sum(values)) + sum(&values[..i]);
        let expected: Vec<u32> = (0..size).map(result).collect();
        let dispatch = Dispatch { entry_point: "k", ..Dispatch::row(size as u32, values, size) };
        pocl.check(&shop.path("a.spv"), &[&[], &promised], &dispatch, &expected);
    }
}

#[test]
fn a_mesh_shader_has_its_own_limit_and_a_newer_module_gets_a_note() {
    if existing("conda-forge's glslang", cache().join("tools/bin/glslang")).is_none() {
        return;
    }
    let shop = Workshop::new();
    let said = shop.sh(
        "glslang -V --quiet --target-env vulkan1.3 -Iinclude reports/mesh-limit.mesh -o a.spv
         spirv-group link a.spv -o a.spv --device-profile stored/profiles.json --profile-name mesh --report - 2>&1 || true",
    );
    assert!(said.contains("limit of 28672 bytes"), "{said}");
    glsl(&shop, "newer-capability");
    let said = shop.sh("spirv-group link newer-capability.spv -o a.spv --verbose 2>&1; spirv-val a.spv; spirv-group check a.spv");
    assert!(said.contains("only what the linker added was validated"), "{said}");
}
