//! `merge`, against a stable sort of one input followed by the other.

use super::sort::{SOME_TILES, distinct_values, key_order, less_by_remainder, sorted_keys};
use crate::{
    algorithms::{
        case::{Buffers, Case, Oracle, Pattern, Run, Workload, buffers, output},
        element::Value,
    },
    backend::Fault,
};
use serde_json::json;

pub static ORACLE: Oracle = Oracle { name: "merge", cases, workloads, inputs, apply };

fn cases() -> Vec<Case> {
    let case = |name, fields| Case::new(&ORACLE, name, fields).with_capacity(SOME_TILES);
    vec![
        case("pairs", json!({"type": "f32", "values": "u32"})),
        case("descending", json!({"type": "f16", "descending": true, "max_second": 1001})),
        case("less", json!({"type": "struct", "values": "vec2u", "max_second": 2000}))
            .with_source(less_by_remainder()),
    ]
}

/// The second input is as long as the first, so the output is twice as long.
fn workloads() -> Vec<Workload> {
    let merge = |name| Workload {
        elements_per_core: 1 << 15,
        ..Workload::new(name, 4.0, |_| Case::new(&ORACLE, "keys", json!({"type": "u32"})))
    };
    vec![merge("merge"), Workload { pattern: Pattern::Equal, ..merge("merge-equal") }]
}

fn second_length(case: &Case, second_count: u32) -> usize {
    second_count.min(case.number("max_second").unwrap_or(case.capacity())) as usize
}

/// Among random runs the second input is sometimes empty, and is never empty when the first is.
fn inputs(case: &Case, run: &mut Run) -> Result<Buffers, Fault> {
    let second_count = match run.count {
        0 => 300,
        _ if run.pattern == Pattern::Random && run.rng.u8(..4) == 0 => 0,
        count => count,
    };
    let length = run.length();
    Ok(buffers([
        ("keys", sorted_keys(case, run, length)?),
        ("second", sorted_keys(case, run, second_length(case, second_count))?),
        ("second_count", vec![second_count]),
        ("values", distinct_values(case, 0, run.capacity)),
        ("second_values", distinct_values(case, 1 << 31, run.capacity)),
    ]))
}

fn apply(case: &Case, given: &Buffers, results: &mut Buffers) -> Result<(), Fault> {
    let key_type = case.element()?;
    let inputs = [
        ("keys", "values", case.count(given)),
        ("second", "second_values", second_length(case, given["second_count"][0])),
    ];
    let mut merged: Vec<(Value, &str, usize)> = Vec::new();
    for (keys, values, length) in inputs {
        merged.extend((0..length).map(|at| (key_type.get(&given[keys], at), values, at)));
    }
    let order = key_order(case, case.is("descending"), given)?;
    merged.sort_by(|(a, ..), (b, ..)| order(a, b));
    for (place, (key, values, origin)) in merged.into_iter().enumerate() {
        key_type.set(output(results, "output")?, place, key);
        if let Some(ty) = case.values() {
            ty.set(output(results, "output_values")?, place, ty.get(&given[values], origin));
        }
    }
    Ok(())
}
