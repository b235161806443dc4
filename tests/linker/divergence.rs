//! Warnings about workgroup collectives that only part of the workgroup may reach.

use crate::support::*;
use pretty_assertions::assert_eq;
use spirv_group::{Options, Warning};

fn source(body: &str) -> String {
    format!(
        "@group(0) @binding(0) var<storage, read_write> data: array<u32>;
@group(0) @binding(1) var<uniform> count: u32;
var<private> kept: u32;
fn sum_if(wanted: bool) {{ if wanted {{ data[0] = workgroupAdd(1u); }} }}
fn sum() {{ data[0] = workgroupAdd(1u); }}
fn twice(x: u32) -> u32 {{ return 2 * x; }}
@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) i: u32, @builtin(workgroup_id) group: vec3u) {{
{body}
}}"
    )
}

fn warnings(body: &str) -> Vec<Warning> {
    spirv_group::inspect_wgsl(&source(body), "a.wgsl", &Options::default()).unwrap().warnings
}

#[test]
fn each_warning_names_the_call_the_branch_the_value_and_the_remedy() {
    let bodies = [
        "if i >= count { return; }\ndata[i] = workgroupMax(i);",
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
        format!("{body}\n=> {warning}\n")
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
    ] {
        assert_eq!(warnings(body), [], "{body}");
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
    assert_eq!(link(&text, &Options::default()).0.report.warnings, []);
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
fn the_command_prints_reports_and_may_deny_them() {
    let text = source("if i < 5 {\nsum();\n}");
    let link = ["link", "-", "--wgsl", "-o", "/dev/null", "--report", "-"];
    let ran = run(&link, &text);
    let report: spirv_group::Report = serde_json::from_slice(&ran.stdout).unwrap();
    let warning = &report.warnings[0];
    assert_eq!((ran.code, warning.place.line, warning.branch.line), (Some(0), Some(10), Some(9)));
    assert_says(&ran.stderr, &["warning: ", &warning.help]);
    let denied = run(&[&link[..], &["--deny-warnings"]].concat(), &text);
    assert_eq!((denied.code, denied.stdout.len()), (Some(1), 0));
}
