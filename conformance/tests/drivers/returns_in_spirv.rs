//! The shapes that real compilers give an early return, and what is refused after one.

use crate::{consumers::*, support::*};
use spirv_group::{Error, Linked};
use std::{fs, path::PathBuf};

const PROMISED: &[(&str, &str)] = &[("subgroup-size", "8"), ("assume-linear-layout", "true")];
/// The invocations from this one on return at once.
const LIVE: usize = 40;

/// Compiles a shader of 64 invocations whose input is a count, and then the values.
fn compile(shop: &Workshop, declarations: &str, body: &str, level: &str) -> PathBuf {
    let source = format!(
        "#version 450
         #extension GL_KHR_shader_subgroup_arithmetic : enable
         #include \"spirv_group.glsl\"
         layout(local_size_x = 64) in;
         layout(binding = 0) readonly buffer A {{ uint n; uint a[]; }};
         layout(binding = 1) buffer O {{ uint o[]; }};
         {declarations}
         void main() {{ uint i = gl_LocalInvocationIndex; if (i >= n) return; {body} }}"
    );
    fs::write(shop.path("a.comp"), source).unwrap();
    shop.sh(&format!("glslc --target-env=vulkan1.1 {level} -Iinclude a.comp -o a.spv"));
    shop.path("a.spv")
}

fn link(path: &PathBuf, flags: &[(&str, &str)]) -> Result<Linked, Error> {
    let mut options = spirv_group::Options::default();
    for (name, value) in flags {
        options.set(name, value).unwrap();
    }
    spirv_group::link_bytes(&fs::read(path).unwrap(), "a.spv", &options)
}

fn is_rewritten(linked: &Linked) -> bool {
    linked.report.notes.iter().any(|note| note.starts_with("early return"))
}

fn values() -> Vec<u32> {
    (0..LIVE as u32).map(|index| index * 7 % 11 + 1).collect()
}

/// The results of the live invocations, and the zeros that the others leave.
fn results(of_live: impl Fn(usize) -> u32) -> Vec<u32> {
    (0..64).map(|index| if index < LIVE { of_live(index) } else { 0 }).collect()
}

#[test]
fn calls_after_a_return_cover_the_invocations_that_remain() {
    let Some(consumer) = Consumer::of(Driver::lavapipe(8)).filter(|_| has_tools(&["glslc"])) else {
        return;
    };
    let shop = Workshop::new();
    let a = values();
    let total: u32 = a.iter().sum();
    let small_total: u32 = a.iter().filter(|value| **value < 6).sum();
    let row_sum = |index: usize, length: usize| {
        a.chunks(length).nth(index / length).unwrap().iter().sum::<u32>()
    };
    let operator = "uint scale = 1u; uint plus(uint x, uint y) { return (x + y) * scale; }
                    SPIRV_GROUP_OPERATOR(Plus, uint, plus, 0u)";
    let helper = "uint rounds(uint x, uint count) { uint sum = 0u;
                  for (uint k = 0u; k < count; k++) { sum += workgroupAdd(x); if (x > 5u) continue; sum++; }
                  return sum; }";
    let cases = [
        ("", "o[i] = workgroupInclusiveAdd(a[i]);", results(|i| a[..=i].iter().sum())),
        ("", "o[i] = subgroupAdd(1u) + workgroupAdd(1u);", results(|_| 8 + LIVE as u32)),
        ("", "o[i] = workgroupRowAdd(a[i], a[1] + 4u);", results(|i| row_sum(i, 12))),
        // An optimiser makes this loop's whole body its continue block, which nothing may leave.
        (
            "",
            "for (uint k = 0u; k < a[1]; k++) o[i] += workgroupBroadcast(a[i], a[0]);",
            results(|_| a[1] * a[a[0] as usize]),
        ),
        // In each row of 8, the second and third invocations take the two highest indices.
        (
            "",
            "if (i % 8u == 0u) return; uint best; o[i] = workgroupRowTopK(i, 2u, 8u, best);",
            results(|i| [0, 7, 6].get(i % 8).copied().unwrap_or(u32::MAX)),
        ),
        (
            "",
            "if (i % 8u == 0u) return; uint best; o[i] = subgroupTopK(i, 2u, best) & workgroupOr(~0u);",
            results(|i| [0, 7, 6].get(i % 8).copied().unwrap_or(u32::MAX)),
        ),
        // A lane may have its own k or bits, so they need no proof after a return.
        (
            "",
            "uint best; o[i] = subgroupTopK(i, a[i], best) & workgroupOr(~0u);",
            results(|i| if (i as u32 % 8) < a[i] { 7 - i as u32 % 8 } else { u32::MAX }),
        ),
        (
            "",
            "o[i] = subgroupMatch(i, a[i] % 3u).x & workgroupOr(~0u);",
            results(|i| [0xff, 0x55 << (i % 2), 0x11 << (i % 4)][a[i] as usize % 3]),
        ),
        (operator, "o[i] = workgroupPlus(a[i]);", results(|_| total)),
        (helper, "o[i] = rounds(a[i], a[0] + 1u);", results(|i| 2 * (total + u32::from(a[i] <= 5)))),
        (
            "",
            "if (a[i] > 5u) { o[i] = 1u; return; } else { o[i] = workgroupAdd(a[i]); }",
            results(|i| if a[i] > 5 { 1 } else { small_total }),
        ),
        (
            "",
            "for (uint k = 0u; k < 6u; k++) { if (a[i] == 6u + k) { if (k > 0u) return; else return; } }
             o[i] = workgroupAdd(a[i]);",
            results(|i| if a[i] > 5 { 0 } else { small_total }),
        ),
        (
            "",
            "for (uint k = 0u;; k++) { if (k < a[i]) { o[i] += workgroupAdd(1u); continue; } return; }",
            results(|i| a.iter().map(|other| *other.min(&a[i])).sum()),
        ),
        (
            "",
            "for (uint k = 0u; workgroupAny(k < 11u); k++, o[i] += workgroupAdd(1u)) {
               if (k == a[i]) { return; } else { continue; }
             }",
            results(|i| a.iter().map(|other| *other.min(&a[i])).sum()),
        ),
        (
            "",
            "if (a[0] == 1u) { o[i] = workgroupAdd(a[i]); if (a[i] > 5u) return; o[i]++; return; }
             o[i] = workgroupAdd(1u);",
            results(|i| total + u32::from(a[i] <= 5)),
        ),
        (
            "",
            "if (a[i] < 6u) { o[i] = workgroupAdd(a[i]); return; } o[i] = 1u;",
            results(|i| if a[i] > 5 { 1 } else { small_total }),
        ),
        (
            "",
            "if (a[i] < 6u) { o[i] = workgroupAdd(a[i]); return; } else { o[i] = 1u; } o[i]++;",
            results(|i| if a[i] > 5 { 2 } else { small_total }),
        ),
        (
            "layout(constant_id = 9) const int K = 2;\nSPIRV_GROUP_ITEMS(uint, K)",
            "uint items[K]; for (int k = 0; k < K; k++) items[k] = a[i]; o[i] = workgroupAddItems(items);",
            results(|_| 2 * total),
        ),
        (
            "",
            "uint k = 0u;
             do {
               if (k == 0u) continue;
               for (uint j = 6u; j <= a[i]; j++) { if (j == 6u) return; }
               o[i] += k;
             } while (workgroupAdd(a[i]) > 0u && ++k < 2u);
             o[i] += workgroupAdd(a[i]);",
            results(|i| if a[i] > 5 { 0 } else { 1 + small_total }),
        ),
        // Nothing but the returns ends this loop.
        (
            "",
            "for (uint k = 0u;; k++) { if (k == a[i]) return; o[i] += workgroupAdd(1u); }",
            results(|i| a.iter().map(|other| *other.min(&a[i])).sum()),
        ),
        // With nobody left, this loop would run four billion times.
        (
            "",
            "o[i] = 1u; if (a[i] > 0u) return; for (uint k = 0u; k < n - 41u; k++) o[i] += workgroupAdd(k);",
            results(|_| 1),
        ),
    ];
    let dispatch = Dispatch::row(64, &[&[LIVE as u32], &a[..]].concat(), 64);
    for level in ["-O0", "-O"] {
        for (declarations, body, expected) in &cases {
            let module = compile(&shop, declarations, body, level);
            let linked = consumer
                .link(&module, &[])
                .unwrap_or_else(|error| panic!("{body} with {level}: {error}"));
            assert!(is_rewritten(&linked), "{body} with {level}");
            assert_eq!(consumer.run(&linked, &dispatch), *expected, "{body} with {level}");
        }
    }
}

#[test]
fn a_loop_that_only_a_return_ends_is_accepted_from_each_compiler() {
    let Some(consumer) = Consumer::of(Driver::lavapipe(8)).filter(|_| has_tools(&["glslc"])) else {
        return;
    };
    let shop = Workshop::new();
    let a = values();
    let dispatch = Dispatch::row(LIVE as u32, &a, LIVE);
    let expected: Vec<u32> = a.iter().map(|value| 11 - value).collect();
    let rounds =
        "for (uint k = 0u;; k++) { if (workgroupMax(a[i]) == a[i]) { o[i] = k; return; } }";
    let glsl = format!(
        "#version 450
         #include \"spirv_group.glsl\"
         layout(local_size_x = {LIVE}) in;
         layout(binding = 0) buffer A {{ uint a[]; }};
         layout(binding = 1) buffer O {{ uint o[]; }};
         void main() {{ uint i = gl_LocalInvocationIndex; {rounds} }}"
    );
    fs::write(shop.path("a.comp"), glsl).unwrap();
    for level in ["-O0", "-O"] {
        shop.sh(&format!("glslc --target-env=vulkan1.1 {level} -Iinclude a.comp -o a.spv"));
        consumer.check(&shop.path("a.spv"), &[&[]], &dispatch, &expected);
    }
    // With a second return, Slang keeps the flag that leaves the loop in a variable.
    let slang = format!(
        "#include \"spirv_group.slang\"
         [[vk::binding(0)]] RWStructuredBuffer<uint> a;
         [[vk::binding(1)]] RWStructuredBuffer<uint> o;
         [shader(\"compute\")] [numthreads({LIVE}, 1, 1)]
         void main(uint i : SV_GroupIndex) {{ if (a[i] == 0) return; {rounds} }}"
    );
    fs::write(shop.path("a.slang"), slang).unwrap();
    if shop.slang("python examples/compile_slang.py a.slang include a.spv").is_some() {
        consumer.check(&shop.path("a.spv"), &[&[]], &dispatch, &expected);
    }
}

#[test]
fn a_return_in_spirv_reaches_every_language() {
    if !has_tools(&["glslc"]) {
        return;
    }
    let shop = Workshop::new();
    let a = values();
    let expected = results(|i| a[..i].iter().sum::<u32>() + 11);
    let dispatch = Dispatch::row(64, &[&[LIVE as u32], &a[..]].concat(), 64);
    let module =
        compile(&shop, "", "o[i] = workgroupExclusiveAdd(a[i]) + workgroupMax(a[i]);", "-O");
    for consumer in Consumer::all() {
        consumer.check(&module, &[&[]], &dispatch, &expected);
    }
}

#[test]
fn what_needs_every_invocation_is_refused_by_name() {
    if !has_tools(&["glslc"]) {
        return;
    }
    let shop = Workshop::new();
    let loaded_identity =
        "uint plus(uint x, uint y) { return x + y; } SPIRV_GROUP_OPERATOR(Plus, uint, plus, a[n])";
    for (declarations, body, cause) in [
        ("", "barrier(); o[i] = workgroupAdd(1u);", "a barrier of its own"),
        ("", "o[i] = workgroupRank(a[i], 4u);", "a workgroup rank after"),
        (loaded_identity, "o[i] = workgroupPlus(1u);", "operator's identity"),
        ("", "if (a[i] > 0u) o[i] = workgroupAdd(1u); o[i]++;", "only part of the workgroup"),
    ] {
        for level in ["-g", "-O"] {
            let module = compile(&shop, declarations, body, level);
            let error = link(&module, &[]).expect_err(body);
            assert!(error.message().contains(cause), "{body} with {level}: {error}");
            let findings =
                spirv_group::inspect(&shop.module("a.spv"), &Default::default()).unwrap();
            assert!(findings.warnings[0].message.contains(cause), "{body} with {level}");
        }
    }
}

#[test]
fn rows_that_are_subgroups_need_no_rewriting() {
    if !has_tools(&["glslc"]) {
        return;
    }
    let shop = Workshop::new();
    shop.sh("glslc --target-env=vulkan1.1 -O -Iinclude reports/row-exit.comp -o rows.spv");
    let rows = shop.path("rows.spv");
    let promised = |width| [("subgroup-size", width), ("assume-linear-layout", "true")];
    let as_is = link(&rows, &promised("32")).unwrap();
    assert!(!is_rewritten(&as_is) && as_is.report.sites[0].barriers == 0);
    // Two rows share a subgroup of 64, and a row spans two subgroups of 16.
    for flags in [&promised("64")[..], &promised("16"), &[]] {
        assert!(is_rewritten(&link(&rows, flags).unwrap()), "{flags:?}");
    }

    let Some(consumer) = Consumer::of(Driver::lavapipe(8)) else { return };
    let source = fs::read_to_string(
        compile(&shop, "", "o[i] = workgroupRowAdd(a[i], 4u);", "-O").with_extension("comp"),
    );
    fs::write(shop.path("a.comp"), source.unwrap().replace("i >= n", "i / 8u >= n / 8u")).unwrap();
    shop.sh("glslc --target-env=vulkan1.1 -O -Iinclude a.comp -o a.spv");
    let linked = consumer.link(&shop.path("a.spv"), PROMISED).unwrap();
    assert!(!is_rewritten(&linked));
    let a = values();
    let dispatch = Dispatch::row(64, &[&[LIVE as u32], &a[..]].concat(), 64);
    assert_eq!(consumer.run(&linked, &dispatch), results(|i| a[i / 4 * 4..][..4].iter().sum()));
}

#[test]
fn a_kernel_that_stores_before_it_returns_gives_its_sums() {
    if !has_tools(&["clang-22"]) {
        return;
    }
    let shop = Workshop::new();
    let kernel = "kernel void k(global uint *a, global uint *o) {
        uint i = get_local_id(0), sum = 0;
        if (i >= a[0]) { o[i] = 7; return; }
        for (uint k = 0; k < a[1] + 1; k++) {
          if (a[1 + i] == 10 + k) return;
          sum += work_group_reduce_add(1u);
        }
        o[i] = sum + work_group_scan_exclusive_add(1u); }";
    fs::write(shop.path("a.cl"), kernel).unwrap();
    let a = values();
    let stays = |value: &&u32| **value < 10;
    let sum =
        (a.iter().filter(|value| **value != 10).count() + a.iter().filter(stays).count()) as u32;
    let result = |i: usize| match a.get(i) {
        None => 7,
        Some(10 | 11) => 0,
        Some(_) => sum + a[..i].iter().filter(stays).count() as u32,
    };
    let expected: Vec<u32> = (0..64).map(result).collect();
    let dispatch =
        Dispatch { entry_point: "k", ..Dispatch::row(64, &[&[LIVE as u32], &a[..]].concat(), 64) };
    for consumer in [Driver::intel(), Driver::pocl()].into_iter().filter_map(Consumer::of) {
        for level in ["-O0", "-O2"] {
            shop.sh(&format!("clang-22 -cl-std=CL2.0 --target=spirv64 {level} -c a.cl -o a.spv"));
            consumer.check(
                &shop.path("a.spv"),
                &[&[("deny-warnings", "false")]],
                &dispatch,
                &expected,
            );
        }
    }
}

#[test]
fn a_kernel_whose_return_splits_a_subgroup_needs_a_body_for_any_lanes() {
    if !has_tools(&["clang-22"]) {
        return;
    }
    let shop = Workshop::new();
    let kernel = "#pragma OPENCL EXTENSION cl_khr_subgroups : enable
        __attribute__((reqd_work_group_size(16, 1, 1))) kernel void k(global uint *o) {
        uint i = get_local_id(0);
        if (i % 3 == 2) return;
        o[i] = sub_group_reduce_add(i) + work_group_reduce_add(1u); }";
    fs::write(shop.path("a.cl"), kernel).unwrap();
    shop.sh("clang-22 -cl-std=CL2.0 --target=spirv64 -O2 -c a.cl -o a.spv");
    let error = link(&shop.path("a.spv"), &[("subgroup-ops", "basic")]).unwrap_err();
    assert!(error.message().contains("needs them all"), "{error}");
    assert!(is_rewritten(&link(&shop.path("a.spv"), &[("subgroup-ops", "arithmetic")]).unwrap()));
}
