//! `top-k`, against the start of a stable sort.

use super::sort::{SOME_TILES, computed_depths, key_order};
use crate::{
    algorithms::{
        case::{Buffers, Case, Oracle, Run, Workload, buffers, output},
        element::Value,
        segments,
    },
    backend::Fault,
};
use serde_json::json;

pub static ORACLE: Oracle = Oracle { name: "top-k", cases, workloads, inputs, apply };

fn cases() -> Vec<Case> {
    let case = |name, fields| Case::new(&ORACLE, name, fields).with_capacity(SOME_TILES);
    vec![
        Case::new(&ORACLE, "whole", json!({"type": "f32", "k": 40})),
        case("rows", json!({"type": "f16", "k": 7, "row_length": 9001, "ascending": true})),
        case("two-heats", json!({"type": "i64", "k": 1000})).with_capacity(40_000),
        case("loaded", json!({"type": "f32", "k": 1, "row_length": 5000}))
            .with_source(computed_depths()),
        case("short-rows", json!({"type": "i32", "k": 9, "row_length": 50})),
        case("many", json!({"type": "u32", "k": 4096, "ascending": true})),
    ]
}

fn workloads() -> Vec<Workload> {
    vec![Workload::new("top-k", 1.0, |_| {
        Case::new(&ORACLE, "rows", json!({"type": "f32", "k": 40, "row_length": 150_000}))
    })]
}

fn inputs(case: &Case, run: &mut Run) -> Result<Buffers, Fault> {
    Ok(buffers([("keys", run.keys(case.element()?))]))
}

fn apply(case: &Case, given: &Buffers, results: &mut Buffers) -> Result<(), Fault> {
    let ty = case.element()?;
    let k = case.number("k").unwrap_or_default() as usize;
    let order = key_order(case, !case.is("ascending"), given)?;
    for (row, range) in segments::ranges(case, given).into_iter().enumerate() {
        let keys = range.map(|position| case.load(ty, given, "keys", position));
        let mut sorted: Vec<(Value, u32)> = keys.zip(0..).collect();
        sorted.sort_by(|(a, _), (b, _)| order(a, b));
        for (place, (key, index)) in (row * k..).zip(sorted).take(k) {
            ty.set(output(results, "top_keys")?, place, key);
            output(results, "top_indices")?[place] = index;
        }
    }
    Ok(())
}
