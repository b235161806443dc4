//! Collectives that only part of the group may reach, or whose operands may differ.

use crate::support::*;
use pretty_assertions::assert_eq;
use spirv_group::{Options, Warning};

/// A statement follows the body, so that a branch at its end is not an early return.
fn source(body: &str) -> String {
    format!(
        "@group(0) @binding(0) var<storage, read_write> data: array<u32>;
@group(0) @binding(1) var<uniform> count: u32;
var<private> kept: u32;
fn sum_if(wanted: bool) {{ if wanted {{ data[0] = workgroupAdd(1u); }} }}
fn sum() {{ data[0] = workgroupAdd(1u); }}
fn twice(x: u32) -> u32 {{ return 2 * x; }}
@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) i: u32, @builtin(workgroup_id) group: vec3u, \
         @builtin(global_invocation_id) global: vec3u, @builtin(local_invocation_id) local: vec3u) {{
{body} kept = 0;
}}"
    )
}

fn warnings(body: &str) -> Vec<Warning> {
    spirv_group::inspect_wgsl(&source(body), "a.wgsl", &Options::default()).unwrap().warnings
}

fn refused(body: &str, options: &Options) -> String {
    spirv_group::link_wgsl(&source(body), "a.wgsl", options).expect_err(body).to_string()
}

#[test]
fn each_error_names_the_call_the_branch_and_the_value() {
    let bodies = [
        "if i < count {\ndata[i] = workgroupMax(i); }",
        "if i < 5 {\nsum();\n}",
        "sum_if(twice(i) < 5);",
        "kept = i;\nif kept > 2 { data[i] = workgroupMin(i); }",
        "for (var k = i; k < count; k += 64) {\ndata[k] = workgroupAdd(k);\n}",
        "var n = 1u;\nif i == 0 { n = 2; }\nif n == 2 { sum(); }",
        "if workgroupExclusiveAdd(1u) == 0 { sum(); }",
        "switch atomicAdd(&counter, 1) { case 0: { sum(); } default: {} }\n}\nvar<workgroup> counter: atomic<u32>;\nfn rest() {",
    ];
    let said = bodies.map(|body| {
        let [warning] = &warnings(body)[..] else { panic!("{body}: {:?}", warnings(body)) };
        for emit in ["spv", "wgsl"] {
            assert_eq!(refused(body, &with(&[("emit", emit)])), warning.to_string());
        }
        format!("{body}\n=> {}\n", warning.message)
    });
    insta::assert_snapshot!(said.join("\n"));
}

#[test]
fn uniform_branches_and_closed_ones_raise_none() {
    for body in [
        "if group.x > 0 { return; } sum();",
        "for (var k = 0u; k < count; k++) { sum(); }",
        "while workgroupAny(data[i] > 0) { data[i] /= 2; sum(); }",
        "if workgroupAdd(i) > 5 { sum(); }",
        "var total: u32; data[i] = workgroupExclusiveAdd(i, &total); if total > 5 { sum(); }",
        "if i < 5 { data[i] = 0; } sum();",
        "for (var k = 0u; k < i; k++) { data[i]++; } sum();",
        "data[i] = twice(i); sum_if(twice(count) > 5);",
        "kept = i; kept = count; if kept > 0 { sum(); }",
        "if i < 5 { data[i] = subgroupInclusiveMax(i); }",
        "if global.x / 64 < count { sum(); }",
        "if global.x >> 6 < count { sum(); }",
        "if global.x / 128 < count { sum(); }",
        "if (global.x & ~63u) < count { sum(); }",
        "if global.x - local.x < count { sum(); }",
        "if (global - local).x < count { sum(); }",
        "if global.y < count { sum(); }",
        "for (var k = i; k < 256; k += 64) { sum(); }",
        "for (var k = global.x; k < count * 64; k += 128) { sum(); }",
        "let both = vec2u(i, count); if both.yx.x > 0 { sum(); }",
        "var both = array(i, count); if both[1] > 0 { sum(); }",
        "data[i] = workgroupRowAdd(i, count) + workgroupRank(i, group.x);",
        "data[i] = workgroupBroadcast(i, workgroupMin(data[i]));",
        "for (var k = group.x + i; k < count + i; k += data[0]) { sum(); }",
        "var k = 0u; loop { if k == count { sum(); break; } k++; }",
        "if i + 0x80000000 > 64 { sum(); }",
        "if i32(global.x) / 64 < i32(count) { sum(); }",
        "tile(i, true); tile(i, false); }
         fn tile(i: u32, full: bool) { if !full && i >= count { return; } if full || false { sum(); }",
    ] {
        assert_eq!(warnings(body), [], "{body}");
    }
}

#[test]
fn near_misses_of_the_uniform_forms_are_refused() {
    for body in [
        "if global.x / 32 < count { sum(); }",
        "if global.x / 96 < count { sum(); }",
        "if (global.x + 1) / 64 < count { sum(); }",
        "if global.x >> 5 < count { sum(); }",
        "if global.x + local.x < count { sum(); }",
        "if global.x - 2 * local.x < count { sum(); }",
        "for (var k = i; k < 250; k += 64) { sum(); }",
        "for (var k = i; k <= 256; k += 64) { sum(); }",
        "for (var k = i; k < 256; k += 32) { sum(); }",
        "var k = 0u; loop { if k == i { sum(); break; } k++; }",
        "for (var k = 0u; ; k++) { if k < i { continue; } sum(); break; }",
        "if i * 1103515245 + 12345 < 0x80000000 { sum(); }",
        "if i + 0x7ffffff0 < 0x80000000 { sum(); }",
        "if i32(i + 0x7ffffff0) < 0 { sum(); }",
        "if i - 5 < i + 1 { sum(); }",
        "if i - count < i { sum(); }",
        "if u32(i32(i) + -i32(count)) < i { sum(); }",
        "if i + ~count < i { sum(); }",
        "if i * 0x4000000 < i * 0x4000000 + count { sum(); }",
        "if (count * 100 + i) / 100 > 0 { sum(); }",
        "tile(i, true); }
         fn tile(i: u32, full: bool) { if full && i >= count { return; } sum();",
        "let both = vec2u(i, count); if both.yx.y > 0 { sum(); }",
        "var both = array(i, count); if both[count] > 0 { sum(); }",
        "var both = array(count, count); both[i % 2] = 0; if both[1] > 0 { sum(); }",
        "if atomicLoad(&counter) > 0 { sum(); } kept = 0; } var<workgroup> counter: atomic<u32>; fn rest() {",
    ] {
        assert_says(&refused(body, &Options::default()), &["only part of the workgroup"]);
    }
}

#[test]
fn operands_that_must_agree_and_may_not_are_refused() {
    for (call, operand) in [
        ("workgroupRowAdd(1u, i + 1)", "row length"),
        ("workgroupColumnMax(1u, data[i])", "row length"),
        ("workgroupRank(i, i)", "range of bits"),
        ("workgroupHistogram(i, i, 4u)", "range of bits"),
        ("workgroupBroadcast(i, i / 2)", "id"),
    ] {
        let body = format!("data[i] = {call};");
        assert_says(
            &refused(&body, &Options::default()),
            &[&format!("whose {operand} may differ")],
        );
        spirv_group::link_wgsl(&source(&body), "a", &with(&[("assume-uniform", "true")])).unwrap();
    }
}

#[test]
fn an_operator_that_needs_other_invocations_is_refused() {
    for (statement, what) in [
        ("workgroupBarrier();", "a barrier"),
        ("storageBarrier();", "a barrier"),
        ("textureBarrier();", "a barrier"),
        ("subgroupBarrier();", "a barrier"),
        ("_ = workgroupUniformLoad(&cell);", "a barrier"),
        ("sum();", "a collective"),
        ("_ = subgroupAdd(a);", "a collective"),
    ] {
        let body = format!(
            "data[i] = workgroupReduce(i, join, 0u); }}
             var<workgroup> cell: u32;
             fn join(a: u32, b: u32) -> u32 {{ {statement} return a + b; }}
             fn rest() {{"
        );
        for emit in ["spv", "wgsl", "msl", "hlsl"] {
            let options = with(&[("assume-uniform", "true"), ("emit", emit)]);
            assert_says(&refused(&body, &options), &[&format!("`join`, holds {what}")]);
        }
    }
}

#[test]
fn the_reported_sources_are_refused() {
    for (name, cause) in [
        ("override-extents", "only part of the workgroup"),
        ("hashed-id", "only part of the workgroup"),
        ("operator-barrier", "`f`, holds a barrier"),
    ] {
        let text = std::fs::read_to_string(format!("tests/reports/{name}.wgsl")).unwrap();
        let error =
            spirv_group::link_wgsl(&text, name, &with(&[("emit", "wgsl")])).expect_err(name);
        assert_says(error.message(), &[cause]);
    }
}

#[test]
fn a_size_that_is_an_override_or_no_power_of_two_still_cancels_out() {
    let is_uniform = |size: &str, statement: &str| {
        let text = source(&format!("{statement} {{ sum(); }}")).replace(
            "@compute @workgroup_size(64)",
            &format!("{size} @compute @workgroup_size(X)"),
        );
        let findings = spirv_group::inspect_wgsl(&text, "a.wgsl", &with(&[("emit", "wgsl")]));
        findings.unwrap().warnings.is_empty()
    };
    for size in ["override X = 64u;", "const X = 96u;"] {
        for statement in [
            "if global.x / X < count",
            "if global.x - global.x % X < count",
            "if local.x < X",
            "for (var k = i; k < 3 * X; k += X)",
            "for (var k = i; k < ((count - 1) / X + 1) * X; k += X)",
        ] {
            assert!(is_uniform(size, statement), "{size} {statement}");
        }
        for statement in ["if local.x < 64", "if (global.x - X) / X > 0", "if global.x / 64 > 0"] {
            assert!(!is_uniform(size, statement), "{size} {statement}");
        }
    }
}

/// Following each of these variables through each call would take their product in memory.
fn tangled(last_statements: &str) -> String {
    let variables: String = (0..500).map(|n| format!("var<private> p{n}: u32;\n")).collect();
    let updates: String = (0..500).map(|n| format!("p{n} += p{};\n", (n + 1) % 500)).collect();
    let calls = "update();\n".repeat(500);
    source(&format!("{calls}{last_statements}\n}}\n{variables}fn update() {{\n{updates}"))
}

#[test]
fn past_its_budget_the_analysis_is_coarser_and_still_sound() {
    let link = |last_statements| {
        spirv_group::link_wgsl(&tangled(last_statements), "a.wgsl", &with(&[("emit", "wgsl")]))
    };
    link("for (var k = i; k < 256; k += 64) { if p7 > count { sum(); } }").unwrap();
    let error = link("p9 = i; update(); sum_if(twice(p7) > 0);").unwrap_err();
    assert_says(error.message(), &["too many variables and calls", "only part of the workgroup"]);
}

#[test]
fn a_subgroup_broadcast_whose_id_varies_is_not_refused() {
    let text = shader("%r = OpGroupBroadcast %uint %subgroup %x %x");
    assert_eq!(link(&text, &vulkan()).0.report.warnings, []);
}

#[test]
fn a_row_call_that_stands_in_for_a_barrier_is_warned_of() {
    let text = source(
        "tile[i] = i;\nlet row = workgroupRowAdd(i, 8u);\ndata[i] = row + tile[63 - i];
         }\nvar<workgroup> tile: array<u32, 64>;\nfn rest() {",
    );
    for emit in ["spv", "wgsl"] {
        let options = with(&[("emit", emit)]);
        let warnings = spirv_group::link_wgsl(&text, "a.wgsl", &options).unwrap().report.warnings;
        let [warning] = &warnings[..] else { panic!("{warnings:?}") };
        assert_says(&warning.message, &["a.wgsl:10", "`tile`"]);
        let mended = text.replace("data[i] = row", "workgroupBarrier(); data[i] = row");
        assert_eq!(
            spirv_group::link_wgsl(&mended, "a.wgsl", &options).unwrap().report.warnings,
            []
        );
    }
}

#[test]
fn a_push_constant_is_uniform() {
    let text = shader(&format!(
        "%at = OpAccessChain %word_ptr %pushed %zero\n%n = OpLoad %uint %at\n%go = OpIEqual %bool %n %one
         OpSelectionMerge %end None\nOpBranchConditional %go %then %end\n%then = OpLabel\n{SUM}\nOpBranch %end\n%end = OpLabel"
    ))
    .replace(";annotations", "OpDecorate %block Block\nOpMemberDecorate %block 0 Offset 0")
    .replace(
        ";globals",
        "%zero = OpConstant %uint 0\n%block = OpTypeStruct %uint\n%block_ptr = OpTypePointer PushConstant %block
         %word_ptr = OpTypePointer PushConstant %uint\n%pushed = OpVariable %block_ptr PushConstant",
    );
    assert_eq!(link(&text, &Options::default()).0.report.sites.len(), 1);
}

#[test]
fn the_corpus_and_the_examples_raise_none() {
    for (path, words) in corpus() {
        assert_eq!(
            spirv_group::inspect(&words, &Options::default()).unwrap().warnings,
            [],
            "{path:?}"
        );
    }
    let files = std::fs::read_dir("examples/gallery").unwrap().map(|entry| entry.unwrap().path());
    for path in files.filter(|path| path.extension().unwrap() == "wgsl") {
        let found = spirv_group::inspect_wgsl(
            &std::fs::read_to_string(&path).unwrap(),
            "a",
            &Options::default(),
        )
        .unwrap();
        assert!(!found.sites.is_empty() && found.warnings.is_empty(), "{path:?}");
    }
}

#[test]
fn the_command_refuses_them_unless_told_to_assume() {
    let text = source("if i < 5 {\nsum();\n}");
    let link = ["link", "-", "--wgsl", "-o", "/dev/null", "--report", "-"];
    let refused = run(&link, &text);
    assert_eq!((refused.code, refused.stdout.len()), (Some(1), 0));
    assert_says(&refused.stderr, &[":10)", ":9)", "if (i < n) { x = a[i]; }", "--assume-uniform"]);
    let assumed = run(&[&link[..], &["--assume-uniform", "--deny-warnings"]].concat(), &text);
    let report: spirv_group::Report = serde_json::from_slice(&assumed.stdout).unwrap();
    assert_says(&report.notes[0], &["assumed uniform"]);
}
