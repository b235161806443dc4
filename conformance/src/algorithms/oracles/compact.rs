//! `compact`, against a filter.

use crate::{
    algorithms::{
        case::{Buffers, Case, Oracle, Pattern, Run, Source, Workload, buffers, output},
        element::{Type, Value, value},
        sources,
    },
    backend::Fault,
};
use serde_json::json;

pub static ORACLE: Oracle = Oracle { name: "compact", cases, workloads, inputs, apply };

fn keep_odd() -> Source {
    Source {
        wgsl: "fn keep(x: i32) -> bool { return (x & 1) == 1; }",
        keep: Some(|element, _| element[0] % 2 == 1),
        ..Source::default()
    }
}

/// Keeps the structures whose tag is wanted, by a table in a storage buffer of its own.
fn keep_wanted_tags() -> Source {
    const TAGS: usize = 7;
    Source {
        wgsl: "struct Element { position: vec2u, tag: u32, age: i32 }
               @group(1) @binding(2) var<storage> wanted: array<u32, 7>;
               fn keep(x: Element) -> bool { return wanted[x.tag % 7] != 0; }",
        element_words: 4,
        resources: Some(|_| buffers([("wanted", vec![1, 0, 0, 9, 1, 0, 1])])),
        keep: Some(|element, given| given["wanted"][element[2] as usize % TAGS] != 0),
        ..Source::default()
    }
}

fn cases() -> Vec<Case> {
    let case = |name, fields| Case::new(&ORACLE, name, fields);
    vec![
        case("flags", json!({"type": "vec2f"})),
        case("odd", json!({"type": "i32"})).with_source(keep_odd()),
        case("bound", json!({"type": "struct"})).with_source(keep_wanted_tags()),
        case("indices", json!({"type": "u32", "indices": true, "partition": true})),
        case("partition", json!({"type": "i32", "partition": true})).with_source(keep_odd()),
        case("load", json!({"type": "u32"})).with_source(sources::steps()),
    ]
}

/// Each keeps half of the elements.
fn workloads() -> Vec<Workload> {
    vec![
        Workload::new("compact", 1.5, |_| {
            Case::new(&ORACLE, "odd", json!({"type": "i32"})).with_source(keep_odd())
        }),
        Workload::new("compact-flags", 2.5, |_| {
            Case::new(&ORACLE, "flags", json!({"type": "u32"}))
        }),
        Workload::new("partition", 2.0, |_| {
            Case::new(&ORACLE, "partition", json!({"type": "i32", "partition": true}))
                .with_source(keep_odd())
        }),
    ]
}

/// Any flag that is not zero keeps its element.
fn inputs(case: &Case, run: &mut Run) -> Result<Buffers, Fault> {
    let flag = |_| match run.pattern {
        Pattern::Equal => 7,
        Pattern::Reversed => 0,
        Pattern::Uniform => run.rng.u32(..2),
        Pattern::Random | Pattern::Sorted => run.rng.u32(..3),
    };
    let flags = (0..run.capacity).map(flag).collect();
    Ok(buffers([("input", run.keys(case.element()?)), ("flags", flags)]))
}

fn apply(case: &Case, given: &Buffers, results: &mut Buffers) -> Result<(), Fault> {
    let ty = case.element()?;
    let is_kept = |index: usize, element: &Value| match case.source.keep {
        Some(keep) => keep(element, given),
        None => given["flags"][index] != 0,
    };
    let writes_indices = case.is("indices");
    let mut kept = Vec::new();
    let mut dropped = Vec::new();
    for index in 0..case.count(given) {
        let is_read = !writes_indices || case.source.keep.is_some();
        let element = if is_read { case.load(ty, given, "input", index) } else { Value::default() };
        let list = if is_kept(index, &element) { &mut kept } else { &mut dropped };
        list.push(if writes_indices { value(&[index as u32]) } else { element });
    }

    output(results, "kept")?[0] = kept.len() as u32;
    let written = if writes_indices { Type::U32 } else { ty };
    let dropped = case.is("partition").then_some(("dropped", dropped));
    for (name, list) in [("output", kept)].into_iter().chain(dropped) {
        let buffer = output(results, name)?;
        for (place, element) in list.into_iter().enumerate() {
            written.set(buffer, place, element);
        }
    }
    Ok(())
}
