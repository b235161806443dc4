//! `sort`, against the standard library's stable sort.

use crate::{
    algorithms::{
        case::{Buffers, Case, Oracle, Run, Workload, buffers, output},
        element::Type,
    },
    backend::Fault,
};
use serde_json::json;
use std::cmp::Ordering;

pub static ORACLE: Oracle = Oracle { name: "sort", cases, workloads, inputs, apply };

fn cases() -> Vec<Case> {
    let case = |name, fields| Case::new(&ORACLE, name, fields);
    vec![
        case("pairs", json!({"type": "f32", "values": "u32"})),
        case("pairs", json!({"type": "u32", "values": "u32"})),
        case("descending", json!({"type": "i32", "descending": true})),
        case("descending", json!({"type": "f64", "values": "u32", "descending": true})),
        case("keys", json!({"type": "i64"})),
        case("9-bits", json!({"type": "u32", "values": "vec4f", "first_bit": 23, "bits": 9})),
        case("21-bits", json!({"type": "u64", "first_bit": 27, "bits": 21})),
        case("1-bit", json!({"type": "u32", "bits": 1})),
    ]
}

fn workloads() -> Vec<Workload> {
    // A radix sort of 32-bit keys reads them once to count, and moves each word in four rounds.
    let radix = |name, least_words, case| Workload {
        elements_per_core: 1 << 15,
        rounds_are_alike: true,
        ..Workload::new(name, least_words, case)
    };
    vec![
        radix("sort", 9.0, |_| Case::new(&ORACLE, "keys", json!({"type": "u32"}))),
        radix("sort-pairs", 17.0, |_| {
            Case::new(&ORACLE, "pairs", json!({"type": "u32", "values": "u32"}))
        }),
    ]
}

/// Every word of the values differs, so that an unstable sort shows.
fn inputs(case: &Case, run: &mut Run) -> Result<Buffers, Fault> {
    let value_words = case.values().map_or(0, |ty| ty.components * ty.bits as usize / 32);
    let values = (0..).take(run.capacity * value_words).collect();
    Ok(buffers([("keys", run.keys(case.element()?)), ("values", values)]))
}

/// How the request orders two keys' bits. NaNs come last in either direction.
fn key_order(case: &Case, ty: Type) -> impl Fn(u64, u64) -> Ordering {
    let first_bit = case.number("first_bit").unwrap_or(0);
    let bits = case.number("bits");
    let is_descending = case.is("descending");
    move |a, b| {
        let ascending = match bits {
            Some(bits) => {
                let field = |key: u64| key >> first_bit & u64::MAX >> (64 - bits);
                field(a).cmp(&field(b))
            }
            None if ty.is_nan(a) || ty.is_nan(b) => return ty.compare(a, b),
            None => ty.compare(a, b),
        };
        if is_descending { ascending.reverse() } else { ascending }
    }
}

fn apply(case: &Case, given: &Buffers, results: &mut Buffers) -> Result<(), Fault> {
    let key_type = case.element()?;
    let keys = &given["keys"];
    let mut sorted: Vec<(u64, usize)> = (0..case.count(given))
        .map(|index| (key_type.component(&key_type.get(keys, index), 0), index))
        .collect();
    let order = key_order(case, key_type);
    sorted.sort_by(|(a, _), (b, _)| order(*a, *b));
    for (name, ty) in [("keys", Some(key_type)), ("values", case.values())] {
        let Some(ty) = ty else { continue };
        let from = &given[name];
        let to = output(results, name)?;
        for (place, (_, origin)) in sorted.iter().enumerate() {
            ty.set(to, place, ty.get(from, *origin));
        }
    }
    Ok(())
}
