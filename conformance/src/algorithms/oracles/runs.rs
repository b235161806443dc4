//! `runs`, against a loop that compares neighbours.

use crate::{
    algorithms::{
        case::{Buffers, Case, Oracle, Pattern, Run, Workload, buffers, output},
        element::{Type, Value},
        monoid::Monoid,
        sources,
    },
    backend::Fault,
};
use serde_json::json;

pub static ORACLE: Oracle = Oracle { name: "runs", cases, workloads, inputs, apply };

/// The mean length of a run in a workload.
const MEAN_RUN: u32 = 4;

fn cases() -> Vec<Case> {
    let case = |name, fields| Case::new(&ORACLE, name, fields);
    vec![
        case("keys", json!({"type": "f64"})),
        case("max", json!({"type": "f32", "values": "i32", "operator": "max"})),
        case("compose", json!({"type": "vec2u", "values": "vec2u"}))
            .with_source(sources::compose()),
        case("load", json!({"type": "u32"})).with_source(sources::steps()),
    ]
}

fn workloads() -> Vec<Workload> {
    let keys = |_| Case::new(&ORACLE, "keys", json!({"type": "u32"}));
    let sums = |_| Case::new(&ORACLE, "sum", json!({"type": "u32", "values": "f32"}));
    let runs_each = 1.0 / f64::from(MEAN_RUN);
    vec![
        Workload::new("runs", 1.0 + 2.0 * runs_each, keys),
        Workload { pattern: Pattern::Equal, ..Workload::new("runs-equal", 1.0, keys) },
        Workload::new("runs-sum", 2.0 + 3.0 * runs_each, sums),
    ]
}

/// `Random` has runs of every length, and among them zeros and NaNs whose bits differ.
fn inputs(case: &Case, run: &mut Run) -> Result<Buffers, Fault> {
    let ty = case.element()?;
    let [zero, _, negative_zero, .., nan, negative_nan] = ty.edges();
    let mut keys = run.keys(ty);
    let mut repeats_left = 0;
    for index in 1..run.capacity {
        if repeats_left > 0 {
            repeats_left -= 1;
            let previous = ty.get(&keys, index - 1);
            ty.set(&mut keys, index, previous);
        } else if run.pattern == Pattern::Uniform {
            repeats_left = run.rng.usize(..2 * MEAN_RUN as usize - 1);
        } else if run.pattern == Pattern::Random {
            let is_long = run.rng.u16(..1024) == 0;
            repeats_left = run.rng.usize(..if is_long { 3 * run.tile } else { 4 });
            if run.rng.bool() {
                let twin = [zero, negative_zero, nan, negative_nan][run.rng.usize(..4)];
                ty.set(&mut keys, index, ty.compose(|_| twin));
            }
        }
    }
    let mut given = buffers([("keys", keys)]);
    if let Some(value) = case.values() {
        given.insert("values".to_owned(), Monoid::new(case, value)?.inputs(run));
    }
    Ok(given)
}

fn are_equal(ty: Type, a: &Value, b: &Value) -> bool {
    (0..ty.components)
        .all(|index| ty.compare(ty.component(a, index), ty.component(b, index)).is_eq())
}

fn apply(case: &Case, given: &Buffers, results: &mut Buffers) -> Result<(), Fault> {
    let ty = case.element()?;
    let count = case.count(given);
    let key = |index| case.load(ty, given, "keys", index);
    let is_head = |index: &usize| *index == 0 || !are_equal(ty, &key(index - 1), &key(*index));
    let offsets: Vec<usize> = (0..count).filter(is_head).chain([count]).collect();
    let runs = offsets.len() - 1;

    output(results, "segment_count")?[0] = runs as u32;
    for (number, offset) in offsets.iter().enumerate() {
        output(results, "offsets")?[number] = *offset as u32;
    }
    for (number, offset) in offsets[..runs].iter().enumerate() {
        ty.set(output(results, "unique")?, number, key(*offset));
    }
    let Some(value) = case.values() else { return Ok(()) };
    let monoid = Monoid::new(case, value)?;
    for (number, ends) in offsets.windows(2).enumerate() {
        let values = (ends[0]..ends[1]).map(|index| value.get(&given["values"], index));
        value.set(output(results, "output")?, number, monoid.fold(values, given));
    }
    Ok(())
}
