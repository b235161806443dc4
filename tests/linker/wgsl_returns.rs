//! How WGSL with an early return is rewritten, and what is refused. The driver tests run the results.

use pretty_assertions::assert_eq;
use spirv_group::{Format, Linked, Options};

const GLOBALS: &str = "@group(0) @binding(0) var<storage> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> out: array<f32>;
@group(0) @binding(2) var<uniform> n: u32;
";
const ENTRY: &str = "@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  if id.x >= n { return; }
";

/// A shader whose line 7 is `body`, which follows a bounds check on line 6.
fn shader(body: &str, helpers: &str) -> String {
    format!("{GLOBALS}{ENTRY}{body}\n}}\n{helpers}")
}

fn options(format: Format) -> Options {
    let mut options = Options::default();
    options.emit = format;
    options
}

fn link(source: &str, options: &Options) -> Result<Linked, spirv_group::Error> {
    spirv_group::link_wgsl(source, "a.wgsl", options)
}

/// What becomes of the lines of `body`.
fn rewritten(body: &str, helpers: &str) -> String {
    let linked = link(&shader(body, helpers), &options(Format::Wgsl))
        .unwrap_or_else(|error| panic!("{error}"));
    let text = linked.text.unwrap();
    text.lines().skip(6).take(body.lines().count()).collect::<Vec<_>>().join("\n")
}

#[test]
fn the_rewrite_reads_like_a_flag_written_by_hand() {
    let body = "  let v = x[id.x]; // this invocation's value
  let sum = workgroupAdd(v);
  out[id.x] = v / sum;";
    let expected = "  var v: f32; if live { v = x[id.x]; } // this invocation's value
  let sum = workgroupAdd(v, live);
  if !live { return; } out[id.x] = v / sum;";
    assert_eq!(rewritten(body, ""), expected);
}

#[test]
fn a_call_in_an_expression_moves_before_its_statement() {
    let expected = "var value_1: f32; if live { value_1 = x[id.x]; } \
                    let result_2 = workgroupAdd(value_1, live); \
                    if !live { return; } out[id.x] = value_1 / result_2;";
    assert_eq!(rewritten("out[id.x] = x[id.x] / workgroupAdd(x[id.x]);", ""), expected);
}

#[test]
fn a_vote_is_added_only_where_ghosts_cannot_do_without() {
    let call = "out[id.x] += workgroupAdd(x[id.x]);";
    for (body, votes) in [
        (format!("for (var k = 0; k < 4; k++) {{ {call} }}"), 0),
        (format!("let half = n / 2u; if half > 4u {{ {call} }}"), 0),
        (format!("if n == 77u {{ return; }} {call}"), 0),
        (format!("if workgroupMax(id.x) > 9u {{ {call} }}"), 0),
        (format!("if x[n] > 0.0 {{ {call} }}"), 1),
        (format!("for (var k = 0u; k < n; k++) {{ {call} }}"), 1),
        (format!("for (var k = 0; x[k] > 0.0; k++) {{ {call} }}"), 1),
        (format!("loop {{ {call} if out[id.x] > 9.0 {{ return; }} }}"), 1),
    ] {
        let text = rewritten(&body, "");
        assert_eq!(text.matches("workgroupAny").count(), votes, "{text}");
    }
}

#[test]
fn every_output_has_a_note_and_inspecting_agrees() {
    let source = shader("if x[n] > 0.0 { out[id.x] = workgroupAdd(1.0); }", "");
    for format in [Format::Wgsl, Format::Spv, Format::Msl, Format::Hlsl] {
        let report = link(&source, &options(format)).unwrap().report;
        let is_about_return = |note: &&String| note.starts_with("early return");
        let notes: Vec<&String> = report.notes.iter().filter(is_about_return).collect();
        assert!(notes.len() == 1 && notes[0].contains("a.wgsl:6"), "{:?}", report.notes);

        let findings =
            spirv_group::inspect_bytes(source.as_bytes(), "a.wgsl", &options(format)).unwrap();
        assert!(findings.warnings.is_empty() && findings.sites.len() == 1);
    }
}

#[test]
fn a_promise_of_uniformity_leaves_the_return_alone() {
    let mut promised = options(Format::Wgsl);
    promised.assume_uniform = true;
    let text =
        link(&shader("out[id.x] = workgroupAdd(1.0);", ""), &promised).unwrap().text.unwrap();
    assert!(text.contains("{ return; }\nout[id.x] = workgroupAdd(1.0);"), "{text}");
}

#[test]
fn what_ghosts_cannot_do_is_refused_by_name() {
    let pair = "struct Pair { a: f32, b: f32 } var<private> gain: f32;
                fn join(p: Pair, q: Pair) -> Pair { return Pair(p.a + q.a, p.b + q.b); }
                fn scaled(p: f32, q: f32) -> f32 { return p + q + gain * p * q; }
                var<workgroup> lock: atomic<u32>;";
    for (body, cause) in [
        ("workgroupBarrier(); out[0] = workgroupAdd(1.0);", "barrier of its own"),
        ("out[workgroupRank(id.x)] = 1.0;", "needs every invocation"),
        ("if id.x < 9u { out[0] = workgroupAdd(1.0); } out[1] = workgroupAdd(1.0);", "only part"),
        ("out[0] = workgroupReduce(Pair(), join, Pair(x[n], 0)).a;", "this identity"),
        ("gain = x[n]; out[0] = workgroupReduce(1.0, scaled, 0.0);", "`scaled` reads `gain`"),
        (
            "let r = atomicCompareExchangeWeak(&lock, 0, 1); _ = workgroupAdd(1); let copy = r;",
            "`r` is computed after an early return",
        ),
    ] {
        let source = shader(body, pair);
        for format in [Format::Wgsl, Format::Spv] {
            let message = link(&source, &options(format)).unwrap_err().to_string();
            assert!(message.contains(cause) && message.contains("a.wgsl:7"), "{message}");
        }
        let findings = spirv_group::inspect_bytes(source.as_bytes(), "a.wgsl", &Options::default());
        assert!(findings.unwrap().warnings[0].message.contains(cause), "{body}");
    }
}

#[test]
fn many_returns_in_turn_do_not_nest_without_limit() {
    let returns: String = (0..200)
        .map(|k| format!("let v{k} = x[id.x + {k}u]; if v{k} < 0.0 {{ return; }} "))
        .collect();
    let source = shader(&format!("{returns} out[id.x] = workgroupAdd(v0 + v199);"), "");
    link(&source, &options(Format::Spv)).unwrap_or_else(|error| panic!("{error}"));
}
