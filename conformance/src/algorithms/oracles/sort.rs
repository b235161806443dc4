//! `sort`, against the standard library's stable sort.

use crate::{
    algorithms::{
        case::{Buffers, Case, Oracle, Run, Source, Workload, buffers, output},
        element::{Type, Value, value},
        segments,
    },
    backend::Fault,
};
use serde_json::json;
use std::cmp::Ordering;

pub static ORACLE: Oracle = Oracle { name: "sort", cases, workloads, inputs, apply };

/// A capacity for cases that need no second run in one workgroup.
pub const SOME_TILES: u32 = 20_001;

/// Orders structures by a remainder and then by a few bits, so that many tie.
pub fn less_by_remainder() -> Source {
    Source {
        wgsl: "struct Element { group: u32, weight: i32, tag: u32 }
               @group(1) @binding(0) var<uniform> groups: vec4u;
               fn less(a: Element, b: Element) -> bool {
                   let difference = i32(a.group % groups.y) - i32(b.group % groups.y);
                   return difference < 0 || (difference == 0 && (a.weight >> 28) < (b.weight >> 28));
               }",
        element_words: 3,
        resources: Some(|_| buffers([("groups", vec![1, 97, 1, 1])])),
        less: Some(|a, b, given| {
            let rank = |key: &Value| (key[0] % given["groups"][1], key[1].cast_signed() >> 28);
            rank(a) < rank(b)
        }),
        ..Source::default()
    }
}

/// Computes whole numbers from -500 up to 500 as `f32`, from a position and a uniform buffer.
pub fn computed_depths() -> Source {
    Source {
        wgsl: "@group(1) @binding(0) var<uniform> camera: vec4u;
               fn load(i: u32) -> f32 { return f32(i * camera.x % 1000) - 500; }",
        resources: Some(|_| buffers([("camera", vec![7919, 0, 0, 0])])),
        load: Some(|index, given| {
            let depth = (index as u32).wrapping_mul(given["camera"][0]) % 1000;
            value(&[(depth as f32 - 500.0).to_bits()])
        }),
        ..Source::default()
    }
}

fn cases() -> Vec<Case> {
    let case = |name, fields| Case::new(&ORACLE, name, fields);
    let rows = |name, length: u32, mut fields: serde_json::Value| {
        fields["row_length"] = length.into();
        case(name, fields).with_capacity(SOME_TILES)
    };
    vec![
        case("pairs", json!({"type": "f32", "values": "u32"})),
        case("pairs", json!({"type": "u32", "values": "u32"})),
        case("descending", json!({"type": "i32", "descending": true})),
        case("descending", json!({"type": "f64", "values": "u32", "descending": true})),
        case("keys", json!({"type": "i64"})),
        case("9-bits", json!({"type": "u32", "values": "vec4f", "first_bit": 23, "bits": 9})),
        case("21-bits", json!({"type": "u64", "first_bit": 27, "bits": 21})),
        case("1-bit", json!({"type": "u32", "bits": 1})),
        case("index", json!({"type": "f16", "values": "index", "descending": true})),
        case("kept", json!({"type": "u32", "values": "vec2u", "keep_input": true, "bits": 20})),
        case("loaded", json!({"type": "f32", "values": "index"})).with_source(computed_depths()),
        case("less", json!({"type": "struct", "values": "u32", "descending": true}))
            .with_source(less_by_remainder()),
        rows("short-rows", 37, json!({"type": "f32", "values": "index"})),
        rows("tile-rows", 2048, json!({"type": "u32", "first_bit": 3, "bits": 7})),
        rows("long-rows", 4101, json!({"type": "f16", "values": "index", "keep_input": true})),
        rows("paired-rows", 2500, json!({"type": "i32", "values": "u32"})),
        case("segments", json!({"type": "f32", "values": "index", "max_segments": 3000})),
        case("segments", json!({"type": "i64", "keep_input": true, "max_segments": 9}))
            .with_capacity(SOME_TILES),
        case("disordered", json!({"type": "u32", "max_segments": 3000}))
            .with_capacity(SOME_TILES)
            .with_inputs(disordered),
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
        Workload {
            elements_per_core: 1 << 15,
            ..Workload::new("sort-rows", 2.0, |_| {
                Case::new(&ORACLE, "rows", json!({"type": "u32", "row_length": 2048}))
            })
        },
    ]
}

/// Every word of the values differs, so that an unstable sort shows.
pub fn distinct_values(case: &Case, first: u32, count: usize) -> Vec<u32> {
    let words = case.values().map_or(0, |ty| ty.components * ty.bits as usize / 32);
    (first..).take(count * words).collect()
}

fn inputs(case: &Case, run: &mut Run) -> Result<Buffers, Fault> {
    let mut inputs = segments::inputs(case, run);
    inputs.insert("keys".to_owned(), run.keys(case.element()?));
    inputs.insert("values".to_owned(), distinct_values(case, 0, run.capacity));
    Ok(inputs)
}

/// Offsets in no order, over keys that are equal up to the count. Whatever the offsets are taken to
/// mean, the keys stay as they are unless something past the count is read or written.
fn disordered(case: &Case, run: &mut Run) -> Result<Buffers, Fault> {
    let mut inputs = segments::disordered(case, run);
    inputs.insert("keys".to_owned(), vec![u32::MAX; run.length()]);
    Ok(inputs)
}

/// How a request orders two keys. NaNs come last in either direction.
pub fn key_order<'a>(
    case: &'a Case,
    is_descending: bool,
    given: &'a Buffers,
) -> Result<impl Fn(&Value, &Value) -> Ordering + 'a, Fault> {
    let ty = case.element()?;
    let first_bit = case.number("first_bit").unwrap_or(0);
    let bits = case.number("bits");
    Ok(move |first: &Value, second: &Value| {
        let a = ty.component(first, 0);
        let b = ty.component(second, 0);
        let ascending = match (case.source.less, bits) {
            (Some(less), _) => less(second, first, given).cmp(&less(first, second, given)),
            (None, Some(bits)) => {
                let field = |key: u64| key >> first_bit & u64::MAX >> (64 - bits);
                field(a).cmp(&field(b))
            }
            (None, None) if ty.is_nan(a) || ty.is_nan(b) => return ty.compare(a, b),
            (None, None) => ty.compare(a, b),
        };
        if is_descending { ascending.reverse() } else { ascending }
    })
}

/// Keys in the run's pattern, of which the first `count` are in the request's order.
pub fn sorted_keys(case: &Case, run: &mut Run, count: usize) -> Result<Vec<u32>, Fault> {
    let ty = case.element()?;
    let resources = case.source.resources.map(|make| make(run)).unwrap_or_default();
    let mut words = run.keys(ty);
    // Workloads are long, and this is many times faster.
    if ty == Type::U32 && case.source.less.is_none() && !case.is("descending") {
        words[..count].sort_unstable();
        return Ok(words);
    }
    let mut keys: Vec<Value> = (0..run.capacity).map(|index| ty.get(&words, index)).collect();
    keys[..count].sort_by(key_order(case, case.is("descending"), &resources)?);
    Ok(ty.buffer(run.capacity, |index| keys[index]))
}

fn apply(case: &Case, given: &Buffers, results: &mut Buffers) -> Result<(), Fault> {
    let key_type = case.element()?;
    let order = key_order(case, case.is("descending"), given)?;
    let [sorted_keys, sorted_values] =
        if case.is("keep_input") { ["sorted_keys", "sorted_values"] } else { ["keys", "values"] };
    for range in segments::ranges(case, given) {
        let with_key = |origin| (case.load(key_type, given, "keys", origin), origin);
        let mut sorted: Vec<(Value, usize)> = range.clone().map(with_key).collect();
        sorted.sort_by(|(a, _), (b, _)| order(a, b));
        for (place, (key, origin)) in range.clone().zip(sorted) {
            key_type.set(output(results, sorted_keys)?, place, key);
            if case.text("values") == Some("index") {
                let index = (origin - range.start) as u32;
                Type::U32.set(output(results, "values")?, place, value(&[index]));
            } else if let Some(ty) = case.values() {
                ty.set(output(results, sorted_values)?, place, ty.get(&given["values"], origin));
            }
        }
    }
    Ok(())
}
