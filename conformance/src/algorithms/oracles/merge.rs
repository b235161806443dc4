//! `merge`, against a stable sort of one input followed by the other.

use super::sort::{SOME_TILES, distinct_values, key_order, less_by_remainder, sorted_keys};
use crate::{
    algorithms::{
        case::{Buffers, Case, Oracle, Pattern, Run, Workload, buffers, output},
        element::Type,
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
    let first_length = case.count(given);
    let length = first_length + second_length(case, given["second_count"][0]);
    // The element at a position of the first buffer followed by the second.
    let element = |ty: Type, [first, second]: [&[u32]; 2], position: u32| match (position as usize)
        .checked_sub(first_length)
    {
        None => ty.get(first, position as usize),
        Some(in_second) => ty.get(second, in_second),
    };

    let keys = [&*given["keys"], &*given["second"]];
    let order = key_order(case, case.is("descending"), given)?;
    let mut origins: Vec<u32> = (0..length as u32).collect();
    origins.sort_by(|a, b| order(&element(key_type, keys, *a), &element(key_type, keys, *b)));

    let mut gather = |ty: Type, inputs: [&[u32]; 2], name: &str| -> Result<(), Fault> {
        let merged = output(results, name)?;
        for (place, origin) in origins.iter().enumerate() {
            ty.set(merged, place, element(ty, inputs, *origin));
        }
        Ok(())
    };
    gather(key_type, keys, "output")?;
    if let Some(ty) = case.values() {
        gather(ty, [&*given["values"], &*given["second_values"]], "output_values")?;
    }
    Ok(())
}
