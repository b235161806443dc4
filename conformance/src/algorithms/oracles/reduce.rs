//! `reduce`, against a loop.

use crate::{
    algorithms::{
        case::{Buffers, Case, Oracle, Run, Workload, buffers, output},
        monoid::Monoid,
        sources,
    },
    backend::Fault,
};
use serde_json::json;

pub static ORACLE: Oracle = Oracle { name: "reduce", cases, workloads, inputs, apply };

fn cases() -> Vec<Case> {
    let case = |name, fields| Case::new(&ORACLE, name, fields);
    vec![
        case("add", json!({"type": "vec4f"})),
        case("mul", json!({"type": "u32", "operator": "mul"})),
        case("min", json!({"type": "f32", "operator": "min"})),
        case("max", json!({"type": "f32", "operator": "max"})),
        case("max", json!({"type": "u32", "operator": "max"})),
        case("and", json!({"type": "i32", "operator": "and"})),
        case("or", json!({"type": "u32", "operator": "or"})),
        case("xor", json!({"type": "vec2i", "operator": "xor"})),
        case("compose", json!({"type": "vec2u"})).with_source(sources::compose()),
        case("statistics", json!({"type": "struct"})).with_source(sources::statistics()),
        case("bound", json!({"type": "u32"})).with_source(sources::modular_sum()),
    ]
}

fn workloads() -> Vec<Workload> {
    let sum = Workload::new("reduce", 1.0, |_| Case::new(&ORACLE, "sum", json!({"type": "u32"})));
    // It moves half as much as a scan, so it needs twice the elements to hide its start and end.
    vec![Workload { elements_per_core: 1 << 17, ..sum }]
}

fn inputs(case: &Case, run: &mut Run) -> Result<Buffers, Fault> {
    Ok(buffers([("input", Monoid::new(case, case.element()?)?.inputs(run))]))
}

fn apply(case: &Case, given: &Buffers, results: &mut Buffers) -> Result<(), Fault> {
    let ty = case.element()?;
    let monoid = Monoid::new(case, ty)?;
    let mut fold = None;
    for index in 0..case.count(given) {
        fold = Some(monoid.append(fold, &case.load(ty, given, "input", index), given));
    }
    ty.set(output(results, "output")?, 0, fold.unwrap_or_else(|| monoid.identity()));
    Ok(())
}
