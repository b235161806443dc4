//! `scan`, against a loop.

use crate::{
    algorithms::{
        case::{Buffers, Case, Oracle, Run, Workload, buffers, output},
        monoid::Monoid,
        segments, sources,
    },
    backend::Fault,
};
use serde_json::json;

pub static ORACLE: Oracle = Oracle { name: "scan", cases, workloads, inputs, apply };

/// Enough tiles for a look-back to cross several of its windows.
const MANY_TILES: u32 = 600_000;

fn cases() -> Vec<Case> {
    let case = |name, fields| Case::new(&ORACLE, name, fields);
    vec![
        case("inclusive", json!({"type": "u32"})),
        case("exclusive", json!({"type": "f32", "exclusive": true})),
        case("mul", json!({"type": "i32", "operator": "mul", "exclusive": true})),
        case("mul", json!({"type": "vec2f", "operator": "mul"})),
        case("min", json!({"type": "vec4i", "operator": "min", "exclusive": true})),
        case("min", json!({"type": "f32", "operator": "min", "exclusive": true})),
        case("max", json!({"type": "vec2f", "operator": "max"})),
        case("and", json!({"type": "u32", "operator": "and", "exclusive": true})),
        case("or", json!({"type": "vec2u", "operator": "or"})),
        case("compose", json!({"type": "vec2u"})).with_source(sources::compose()),
        case("statistics", json!({"type": "struct"})).with_source(sources::statistics()),
        case("bound", json!({"type": "u32"})).with_source(sources::modular_sum()),
        case("total", json!({"type": "u64", "total": true, "exclusive": true})),
        case("in-place", json!({"type": "f64", "in_place": true, "total": true})),
        case("reverse", json!({"type": "vec2u", "reverse": true, "total": true}))
            .with_source(sources::compose()),
        case("rows", json!({"type": "u32", "row_length": 7, "exclusive": true}))
            .with_source(sources::steps()),
        case("long-rows", json!({"type": "f32", "row_length": 5000, "reverse": true})),
        case("segments", json!({"type": "f32", "max_segments": 9000, "exclusive": true})),
        case(
            "reverse-segments",
            json!({"type": "vec2u", "max_segments": 9000, "reverse": true, "in_place": true}),
        )
        .with_source(sources::compose()),
        case("bad-offsets", json!({"type": "u32", "max_segments": 9000, "in_place": true}))
            .with_inputs(|case, run| Ok(segments::disordered(case, run))),
        case("many-tiles", json!({"type": "vec2u", "max_count": MANY_TILES}))
            .with_source(sources::compose()),
    ]
}

fn workloads() -> Vec<Workload> {
    vec![
        Workload::new("scan", 2.0, |_| Case::new(&ORACLE, "sum", json!({"type": "u32"}))),
        Workload::new("scan-f32", 2.0, |_| Case::new(&ORACLE, "sum", json!({"type": "f32"}))),
        Workload::new("scan-rows", 2.0, |_| {
            Case::new(&ORACLE, "rows", json!({"type": "f32", "row_length": 1000}))
        }),
        Workload::new("scan-short-segments", 2.0 + 1.0 / 3.0, |count| in_segments(count / 3)),
        Workload::new("scan-one-segment", 2.0, |_| in_segments(1)),
    ]
}

fn in_segments(segments: u32) -> Case {
    Case::new(&ORACLE, "segments", json!({"type": "f32", "max_segments": segments}))
}

fn inputs(case: &Case, run: &mut Run) -> Result<Buffers, Fault> {
    let mut given = buffers([("input", Monoid::new(case, case.element()?)?.inputs(run))]);
    given.extend(segments::inputs(case, run));
    Ok(given)
}

fn apply(case: &Case, given: &Buffers, results: &mut Buffers) -> Result<(), Fault> {
    let ty = case.element()?;
    let monoid = Monoid::new(case, ty)?;
    let element = |index| case.load(ty, given, "input", index);
    let is_exclusive = case.is("exclusive");
    let is_reversed = case.is("reverse");
    let prefixes = output(results, if case.is("in_place") { "input" } else { "output" })?;
    for range in segments::ranges(case, given) {
        let mut others = None;
        for step in 0..range.len() {
            let index = if is_reversed { range.end - 1 - step } else { range.start + step };
            let with_element = match others {
                Some(later) if is_reversed => monoid.combine(&element(index), &later, given),
                _ => monoid.append(others, &element(index), given),
            };
            let without_element = others.unwrap_or_else(|| monoid.identity());
            ty.set(prefixes, index, if is_exclusive { without_element } else { with_element });
            others = Some(with_element);
        }
    }
    if case.is("total") {
        let total = monoid.fold((0..case.count(given)).map(element), given);
        ty.set(output(results, "total")?, 0, total);
    }
    Ok(())
}
