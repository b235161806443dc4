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
    let other_operator = format!(
        "if tile > 3 {{ {RIGHT} }} else {{ _ = workgroupLookBack(&state, tile, total, sum, max, 0); }}"
    );
    let other_form = format!("{RIGHT} _ = workgroupLookBackCounts(&state, 0, tile + 1, i, count);");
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
        (&twice, "may use `state` twice for one tile"),
        (&other_operator, "the look-back on line 12, which has another operator"),
        (&other_form, "the look-back on line 12, which has another `recompute`"),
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

/// Helpers that reach one look-back in several ways.
const HELPERS: &str = "
    struct Job { tile: u32, column: u32 }
    var<private> current: u32;
    var<workgroup> ticket: u32;
    fn take() -> u32 { return workgroupTakeTile(&state); }
    fn scan(t: u32) -> u32 { return workgroupLookBackAdd(&state, t, 1u, sum); }
    fn outer(t: u32) { scan(t); }
    fn scan_job(job: Job) { scan(job.tile); }
    fn scan_current() { scan(current); }
    fn scan_next() { scan(take()); }
    fn advance(t: ptr<function, u32>) { *t = take(); }
    fn mirror(t: u32) -> u32 { if input[0] > 0 { return 99 - t; } return t; }";

#[test]
fn a_state_cannot_be_used_twice_for_one_tile() {
    let in_loop = "a loop repeats the call";
    let in_helpers = "in the call of `scan` on line 12, and again in that of `outer` on line 12";
    for (statements, phrase) in [
        ("scan(tile); outer(tile);", in_helpers),
        ("_ = take(); scan(tile); _ = take(); outer(tile);", in_helpers),
        ("scan(2 * tile + 1); let same = 2u * tile + 1u; outer(same);", in_helpers),
        ("scan(mirror(tile)); outer(mirror(tile));", in_helpers),
        ("if total > 0 { scan(tile); } outer(tile);", in_helpers),
        ("var t = tile; scan(t); if total > 0 { t = take(); } outer(t);", in_helpers),
        ("switch total { case 0 { scan(tile); break; } default {} } outer(tile);", in_helpers),
        ("loop { scan(tile); break; } outer(tile);", in_helpers),
        ("_ = scan(tile) + scan(tile);", "again in that of `scan`"),
        ("scan_job(Job(tile, 0)); scan_job(Job(tile, 1));", "`scan_job`"),
        ("var j = Job(tile, 0); scan_job(j); j.column++; scan_job(j);", "`scan_job`"),
        ("current = tile; scan_current(); scan_current();", "`scan_current`"),
        ("for (var c = 0; c < 2; c++) { outer(tile); }", in_loop),
        ("for (var c = 0; c < 3; c++) { if c == 0 { continue; } scan(tile); }", in_loop),
        ("for (var c = 0; c < 2; c++) { _ = take(); let t = tile; scan(t); }", in_loop),
        ("loop { let t = take(); if t > 9 { break; } while scan(t) > 0 {} }", in_loop),
        ("for (var c = 0; c < 2; c++) { for (var k = 0u; k < 4; k++) { scan(k); } }", in_loop),
        ("var t = tile; while scan(t) > 0 { t = tile + 1; }", in_loop),
        ("var t = tile; while t < 9 { if scan(t) > 0 { continue; } t = take(); }", in_loop),
        (
            "for (var r = 0u; r < 4; r++) { _ = workgroupLookBackCounts(&rows, r, tile, i, count); }",
            in_loop,
        ),
    ] {
        let rows = "@group(0) @binding(4) var<storage, read_write> rows: array<atomic<u32>>;";
        let linked = link(&source(statements, &format!("{rows} {HELPERS}")), "wgsl");
        let error = linked.err().unwrap_or_else(|| panic!("{statements} was linked"));
        assert_says(&error.to_string(), &["twice for one tile", phrase]);
    }
}

#[test]
fn a_state_can_be_used_once_for_each_of_several_tiles() {
    for statements in [
        "scan(tile); outer(take()); scan_next(); scan_next();",
        "scan(2 * tile); scan(2 * tile + 1);",
        "if tile > 3 { scan(tile); } else { _ = workgroupLookBackAdd(&state, tile, total, sum); }",
        "if tile > 3 { scan(tile); return; } outer(tile);",
        "if total == 0 { scan(tile); } if total == 1 { outer(tile); }",
        "switch total { case 0 { scan(tile); } default { outer(tile); } }",
        "loop { let t = take(); if t > 9 { break; } outer(t); }",
        "for (var t = tile; t < 99; t += 8) { scan(t); }",
        "for (var k = 0u; k < 4; k++) { scan_job(Job(4 * tile + k, 0)); }",
        "var t = tile; while t < 9 { scan(t); advance(&t); } scan(t);",
        "var t = tile; for (var k = 0; k < 4; k++) { if t < 9 { scan(t); t = take(); } }",
        "for (current = tile; current < 9; current = take()) { scan_current(); }",
        "for (var k = 0u; k < 4; k++) { if input[k] > 0 { scan(tile); break; } }",
        "loop {
            if i == 0 { ticket = atomicAdd(&states[0][0], 1u); }
            let t = workgroupUniformLoad(&ticket);
            if t > 9 { break; }
            scan(t);
        }",
    ] {
        let mut options = with(&[("emit", "wgsl")]);
        options.assume_uniform = true;
        let linked = spirv_group::link_wgsl(&source(statements, HELPERS), "a.wgsl", &options);
        linked.unwrap_or_else(|error| panic!("{statements}: {error}"));
    }
}

#[test]
fn calls_that_would_lay_one_state_out_differently_are_refused() {
    let small = format!("{HELPERS} @compute @workgroup_size(4) fn small() {{ scan_next(); }}");
    let error = link(&source(&format!("{RIGHT} scan_next();"), &small), "wgsl").unwrap_err();
    assert_says(error.message(), &["callers with other workgroup sizes"]);
}

#[test]
fn a_kernel_that_nests_past_the_limit_is_refused() {
    let helper =
        |n: u32| format!("fn f{n}() {{ {{{{{{{{{{{{{{{{ f{}(); }}}}}}}}}}}}}}}} }}", n + 1);
    let helpers: String = (0..1000).map(helper).collect();
    let source = source(&format!("{RIGHT} f0();"), &format!("{helpers} fn f1000() {{}}"));
    assert_says(link(&source, "wgsl").unwrap_err().message(), &["`main` is too large"]);
}

#[test]
fn a_state_of_a_fixed_length_must_hold_one_tile() {
    for (call, needed) in [
        ("_ = workgroupLookBackAdd(&fixed, tile, total, sum);", 5),
        ("_ = workgroupLookBackCounts(&fixed, 0, tile, i, count);", 128),
    ] {
        let link_with = |words: u32| {
            let binding = "@group(0) @binding(4) var<storage, read_write>";
            link(&source(call, &format!("{binding} fixed: array<atomic<u32>, {words}>;")), "wgsl")
        };
        link_with(needed).unwrap();
        let error = link_with(needed - 1).unwrap_err();
        let phrase = format!("one tile needs {needed}");
        assert_says(error.message(), &["a.wgsl:12", "`fixed` is too small", &phrase]);
    }
}

#[test]
fn only_a_write_to_what_a_late_tile_reads_gets_a_warning() {
    let declarations = "struct Pair { ping: array<u32, 64>, pong: array<u32, 64>, n: atomic<u32> }
        @group(0) @binding(4) var<storage, read_write> pair: Pair;
        fn load(flip: bool, at: u32) -> u32 { if flip { return pair.pong[at]; } return pair.ping[at]; }
        fn store(flip: bool, at: u32) { if !flip { pair.ping[at] = 1; } else { pair.pong[at] = 1; } }";
    for (read, write, is_warned) in [
        ("data[t]", "let p = &data[i]; *p = 1;", true),
        ("data[t]", "let p = &data; let q = &(*p)[i]; (*q)++;", true),
        ("data[t]", "(data[i]) += 1;", true),
        ("data[t]", "for (data[i] = 0; total > 9;) { break; }", true),
        ("data[t]", "_ = workgroupInclusiveAdd(i, &data[i]);", true),
        ("atomicLoad(&pair.n)", "atomicStore(&pair.n, 1u);", true),
        ("load(true, t)", "store(true, i);", true),
        ("load(input[0] == 1, t)", "store(input[0] == 1, i);", true),
        ("load(t % 2 == 1, t)", "store(tile % 2 != 1, i);", true),
        ("data[t]", "let p = &data[i]; _ = *p;", false),
        ("arrayLength(&data)", "data[i] = 1;", false),
        ("pair.ping[t]", "let p = &pair; (*p).pong[i] = 1;", false),
        ("load(true, t)", "store(false, i);", false),
        ("load(input[0] == 1, t)", "store(input[0] != 1, i);", false),
    ] {
        let late = format!("fn late(t: u32, i: u32) -> u32 {{ return workgroupAdd({read}); }}");
        let statements = format!("_ = workgroupLookBackAdd(&state, tile, total, late); {write}");
        let linked = link(&source(&statements, &format!("{late} {declarations}")), "wgsl");
        let warnings = linked.unwrap_or_else(|error| panic!("{write}: {error}")).report.warnings;
        let is_overwrite = |message: &str| message.contains("which the same kernel writes");
        let found = warnings.iter().any(|warning| is_overwrite(&warning.message));
        assert_eq!(found, is_warned, "{read} and {write}");
    }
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
