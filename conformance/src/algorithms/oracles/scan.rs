//! `scan`, against a loop.

use crate::{
    algorithms::{
        case::{Buffers, Case, Oracle, Run, Workload, buffers, output},
        monoid::Monoid,
        sources,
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
        case("many-tiles", json!({"type": "vec2u", "max_count": MANY_TILES}))
            .with_source(sources::compose()),
    ]
}

fn workloads() -> Vec<Workload> {
    vec![
        Workload::new("scan", 2.0, |_| Case::new(&ORACLE, "sum", json!({"type": "u32"}))),
        Workload::new("scan-f32", 2.0, |_| Case::new(&ORACLE, "sum", json!({"type": "f32"}))),
    ]
}

fn inputs(case: &Case, run: &mut Run) -> Result<Buffers, Fault> {
    Ok(buffers([("input", Monoid::new(case, case.element()?)?.inputs(run))]))
}

fn apply(case: &Case, given: &Buffers, results: &mut Buffers) -> Result<(), Fault> {
    let ty = case.element()?;
    let monoid = Monoid::new(case, ty)?;
    let is_exclusive = case.is("exclusive");
    let prefixes = output(results, "output")?;
    let mut before = None;
    for index in 0..case.count(given) {
        let through = monoid.append(before, &case.load(ty, given, "input", index), given);
        let prefix =
            if is_exclusive { before.unwrap_or_else(|| monoid.identity()) } else { through };
        ty.set(prefixes, index, prefix);
        before = Some(through);
    }
    Ok(())
}
