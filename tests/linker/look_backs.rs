//! What linking says about a look-back in a user's kernel. The drivers' tests run those that are right.

use crate::support::*;
use spirv_group::{Error, ErrorKind, Linked, Options};

/// A shader with these statements on line 12, and further declarations after them.
fn source(statements: &str, declarations: &str) -> String {
    format!(
        "struct Wide {{ words: array<u32, 32> }}
        @group(0) @binding(0) var<storage, read_write> state: array<atomic<u32>>;
        @group(0) @binding(1) var<storage, read_write> states: array<array<atomic<u32>, 9>, 2>;
        @group(0) @binding(2) var<storage, read_write> data: array<u32>;
        @group(0) @binding(3) var<storage> input: array<u32>;
        fn sum(tile: u32, index: u32) -> u32 {{ return workgroupAdd(input[64 * tile + index]); }}
        fn share(tile: u32, index: u32) -> u32 {{ return input[64 * tile + index]; }}
        fn count(round: u32, tile: u32, index: u32) -> u32 {{ return share(tile, index); }}
        fn wide(tile: u32, index: u32) -> Wide {{ return Wide(); }}
        @compute @workgroup_size(64) fn main(@builtin(local_invocation_index) i: u32) {{
            let tile = workgroupTakeTile(&state); let total = sum(tile, i);
            {statements}
        }}
        {declarations}"
    )
}

fn link(source: &str, emit: &str) -> Result<Linked, Error> {
    spirv_group::link_wgsl(source, "a.wgsl", &with(&[("emit", emit)]))
}

const RIGHT: &str = "data[tile] = workgroupLookBackAdd(&state, tile, total, sum);";

#[test]
fn each_mistake_is_blamed_on_the_line_of_the_call() {
    let twice = format!("{RIGHT} {RIGHT}");
    let branching = format!("if i < 9 {{ {RIGHT} }}");
    let returning = format!("if i >= input[0] {{ return; }} {RIGHT}");
    for (statements, phrase) in [
        ("_ = workgroupLookBackAd(&state, tile, total, sum);", "mean `workgroupLookBackAdd`?"),
        ("_ = workgroupLookBackAdd(&state, tile, total);", "tile: u32, total: T, recompute) -> T"),
        ("_ = workgroupTakeTile();", "does not take 0 arguments"),
        ("_ = workgroupLookBackAdd(&data, tile, total, sum);", "array<atomic<u32>>`, and pass"),
        ("_ = workgroupTakeTile(&state[0]);", "storage atomics for `state`"),
        ("_ = workgroupLookBackAdd(&states[1], tile, total, sum);", "its state by name"),
        ("let p = &state; _ = workgroupLookBackAdd(p, tile, total, sum);", "its state by name"),
        ("_ = workgroupLookBackAdd(&state, 1.5, total, sum);", "takes u32 for `tile`"),
        ("_ = workgroupLookBackAdd(&state, tile, 1f, sum);", "(tile: u32, index: u32) -> f32"),
        ("_ = workgroupLookBackAdd(&state, tile, total, sum(0, i));", "with `sum(0, i)`"),
        ("_ = workgroupLookBackAdd(&state, tile, true, sum);", "cannot add bool"),
        ("_ = workgroupLookBackAdd(&state, tile, Wide(), wide);", "at most 31 scalars"),
        ("_ = workgroupLookBack(&state, tile, total, sum, count, 0);", "no operator for u32"),
        ("_ = workgroupLookBack(&state, tile, total, sum, max, 0f);", "u32 for `identity`"),
        (
            "_ = workgroupLookBackCounts(&state, 0, tile, i, share);",
            "(round: u32, tile: u32, index",
        ),
        ("_ = workgroupLookBackCounts(&state, 15, tile, i, count);", "a round below 15"),
        ("_ = workgroupLookBackCounts(&state, i, tile, i, count);", "`round` may differ"),
        ("_ = workgroupLookBackAdd(&state, i, total, sum);", "`tile` may differ"),
        ("_ = workgroupLookBackAdd(&state, tile, input[i], sum);", "`total` may differ"),
        ("_ = workgroupLookBack(&state, tile, total, sum, max, i);", "`identity` may differ"),
        ("_ = workgroupLookBackAdd(&state, tile, total, share);", "result of `share` may differ"),
        ("if i == 0 { _ = workgroupTakeTile(&state); }", "may reach `workgroupTakeTile`"),
        (&branching, "may reach `workgroupLookBackAdd`: the branch in `main` (a.wgsl:12)"),
        (&returning, "would otherwise return early"),
        (&twice, "already the state of the look-back on line 12"),
    ] {
        for emit in ["wgsl", "spv"] {
            let error = link(&source(statements, ""), emit).unwrap_err();
            assert_says(&error.to_string(), &["a.wgsl:12", phrase, statements]);
            assert_eq!(error.kind(), ErrorKind::Input);
        }
    }
}

#[test]
fn a_mistake_in_another_function_is_blamed_on_that_function() {
    let with_late = "_ = workgroupLookBackAdd(&state, tile, total, late);";
    for (statements, declaration, phrase) in [
        (
            with_late,
            "fn late(t: u32, i: u32) -> u32 { return workgroupTakeTile(&state); }",
            "while `late` recomputes",
        ),
        (
            with_late,
            "fn late(t: u32, i: u32) -> u32 { if i < 3 { _ = workgroupMax(i); } return 0; }",
            "only part of the workgroup",
        ),
        ("", "@fragment fn paint() { _ = workgroupTakeTile(&state); }", "no compute shader"),
        ("", "const first = workgroupTakeTile(&state);", "only in a function"),
        (RIGHT, "override atomicLoad = 1u;", "declares `atomicLoad`"),
    ] {
        let error = link(&source(statements, declaration), "wgsl").unwrap_err();
        assert_says(&error.to_string(), &["a.wgsl:14", phrase]);
    }
}

#[test]
fn an_operator_with_a_barrier_is_blamed_on_the_call() {
    let call = "_ = workgroupLookBack(&state, tile, total, sum, join, 0);";
    let operator = "fn join(a: u32, b: u32) -> u32 { workgroupBarrier(); return a; }";
    let error = link(&source(call, operator), "wgsl").unwrap_err();
    assert_says(error.message(), &["a.wgsl:12", "`join`, holds a barrier"]);
}

#[test]
fn a_divergent_call_is_listed_by_inspection_and_can_be_promised_uniform() {
    let source = source(&format!("if input[i] > 0 {{ {RIGHT} }}"), "");
    let findings = spirv_group::inspect_wgsl(&source, "a.wgsl", &Options::default()).unwrap();
    let [warning] = &findings.warnings[..] else { panic!("{:?}", findings.warnings) };
    assert_says(&warning.message, &["a.wgsl:12", "may reach `workgroupLookBackAdd`"]);
    let mut promised = with(&[("emit", "wgsl")]);
    promised.assume_uniform = true;
    spirv_group::link_wgsl(&source, "a.wgsl", &promised).unwrap();
}

#[test]
fn a_scan_in_place_gets_a_warning() {
    let right = source(RIGHT, "");
    assert_eq!(link(&right, "wgsl").unwrap().report.warnings, []);
    let warnings = link(&right.replace("input[", "data["), "wgsl").unwrap().report.warnings;
    assert_says(&warnings[0].message, &["a.wgsl:12", "from `data`, which the same kernel writes"]);
}

#[test]
fn the_source_keeps_its_lines_and_only_some_languages_mark_the_state() {
    let later_return = "if i > 9 { return; } data[i] = workgroupAdd(i);";
    let source = source(&format!("{RIGHT} {later_return}"), "// The last line has no end.");
    let text = link(&source, "wgsl").unwrap().text.unwrap();
    assert!(text.lines().nth(13).unwrap().ends_with("// The last line has no end."));
    assert!(!text.contains("coherent"));
    assert_eq!(link(&text, "wgsl").unwrap().text.unwrap(), text);
    assert_says(&link(&source, "hlsl").unwrap().text.unwrap(), &["globallycoherent"]);
    assert_says(&link(&source, "spvasm").unwrap().text.unwrap(), &["%state Coherent"]);
}

#[test]
fn a_function_of_the_users_with_a_look_backs_name_is_an_ordinary_one() {
    let source = "fn workgroupTakeTile() -> u32 { return 1; }
        @compute @workgroup_size(1) fn main() { _ = workgroupTakeTile(); }";
    assert_eq!(link(source, "wgsl").unwrap().text.unwrap(), source);
}

#[test]
fn a_total_may_have_halves_matrices_and_aliased_arrays() {
    for ty in ["vec3h", "mat2x3f", "array<vec2i, 2>", "array<f32, 31>"] {
        let source = format!(
            "enable f16; alias Total = {ty};
            @group(0) @binding(0) var<storage, read_write> state: array<atomic<u32>>;
            fn last(a: Total, b: Total) -> Total {{ return b; }}
            fn late(tile: u32, index: u32) -> Total {{ return Total(); }}
            @compute @workgroup_size(32) fn main() {{
                _ = workgroupLookBack(&state, workgroupTakeTile(&state), Total(), late, last, Total());
            }}"
        );
        let sites =
            link(&source, "spv").unwrap_or_else(|error| panic!("{ty}: {error}")).report.sites;
        assert!(sites.len() > 3, "{ty}");
    }
}
