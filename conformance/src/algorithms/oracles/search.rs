//! `search`, against the standard library's.

use super::sort::{SOME_TILES, key_order, less_by_remainder, sorted_keys};
use crate::{
    algorithms::{
        case::{Buffers, Case, Oracle, Run, Workload, buffers, output},
        element::Value,
    },
    backend::Fault,
};
use serde_json::json;

pub static ORACLE: Oracle = Oracle { name: "search", cases, workloads, inputs, apply };

fn cases() -> Vec<Case> {
    let case = |name, fields| Case::new(&ORACLE, name, fields).with_capacity(SOME_TILES);
    vec![
        case("left", json!({"type": "f32"})),
        case("right", json!({"type": "f16", "side": "right", "max_queries": 1500})),
        case("descending", json!({"type": "u64", "descending": true, "max_queries": 700})),
        case("less", json!({"type": "struct", "side": "right", "max_queries": 700}))
            .with_source(less_by_remainder()),
    ]
}

/// Its time goes on cached reads, for which there is no least traffic to compare with.
fn workloads() -> Vec<Workload> {
    Vec::new()
}

/// Every other query is one of the keys. There is a query more than there are keys.
fn inputs(case: &Case, run: &mut Run) -> Result<Buffers, Fault> {
    let ty = case.element()?;
    let length = run.length();
    let keys = sorted_keys(case, run, length)?;
    let others = run.keys(ty);
    let queries = ty.buffer(run.capacity, |index| match index % 2 {
        0 => ty.get(&keys, run.rng.usize(..length.max(1))),
        _ => ty.get(&others, index),
    });
    let query_count = vec![run.count.saturating_add(1)];
    Ok(buffers([("keys", keys), ("queries", queries), ("query_count", query_count)]))
}

fn apply(case: &Case, given: &Buffers, results: &mut Buffers) -> Result<(), Fault> {
    let ty = case.element()?;
    let order = key_order(case, case.is("descending"), given)?;
    let keys: Vec<Value> = (0..case.count(given)).map(|at| ty.get(&given["keys"], at)).collect();
    let most = case.number("max_queries").unwrap_or(case.capacity());
    let is_right = case.text("side") == Some("right");
    let bounds = output(results, "output")?;
    for (number, bound) in (0..given["query_count"][0].min(most)).zip(bounds) {
        let query = ty.get(&given["queries"], number as usize);
        let is_passed = |key: &Value| {
            let ordering = order(key, &query);
            if is_right { ordering.is_le() } else { ordering.is_lt() }
        };
        *bound = keys.partition_point(is_passed) as u32;
    }
    Ok(())
}
