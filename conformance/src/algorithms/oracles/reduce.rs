//! `reduce`, against a loop.

use crate::{
    algorithms::{
        case::{Buffers, Case, Oracle, Run, Workload, buffers, output},
        element::Value,
        monoid::{Monoid, Operator},
        segments, sources,
    },
    backend::Fault,
};
use serde_json::json;

pub static ORACLE: Oracle = Oracle { name: "reduce", cases, workloads, inputs, apply };

/// Enough pairs of doubles to meet ties, cancellation, subnormals and overflow.
const PAIRED: u32 = 8000;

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
        case("argmax", json!({"type": "f32", "operator": "argmax"})),
        case("argmax", json!({"type": "u32", "operator": "argmax"})).with_source(sources::steps()),
        case("mul", json!({"type": "i64", "operator": "mul"})),
        case("min", json!({"type": "i64", "operator": "min"})),
        case("argmax-rows", json!({"type": "i32", "operator": "argmax", "row_length": 3000})),
        case("argmin-segments", json!({"type": "f64", "operator": "argmin", "max_segments": 9000})),
        case("segments", json!({"type": "struct", "max_segments": 9000}))
            .with_source(sources::statistics()),
        case("bad-offsets", json!({"type": "u32", "max_segments": 9000}))
            .with_inputs(|case, run| Ok(segments::disordered(case, run))),
        case("add-pairs", json!({"type": "f64", "row_length": 2, "max_count": PAIRED}))
            .with_inputs(inexact_doubles),
        case(
            "mul-pairs",
            json!({"type": "f64", "operator": "mul", "row_length": 2, "max_count": PAIRED}),
        )
        .with_inputs(inexact_doubles),
    ]
}

fn workloads() -> Vec<Workload> {
    let workloads = [
        Workload::new("reduce", 1.0, |_| Case::new(&ORACLE, "sum", json!({"type": "u32"}))),
        Workload::new("reduce-rows", 1.001, |_| {
            Case::new(&ORACLE, "rows", json!({"type": "f32", "row_length": 1000}))
        }),
        Workload::new("reduce-short-segments", 1.0 + 2.0 / 3.0, |count| in_segments(count / 3)),
        Workload::new("reduce-one-segment", 1.0, |_| in_segments(1)),
        Workload::new("reduce-mixed-segments", 1.0 + 2.0 / 6.0, |count| {
            in_segments(count / 6).with_inputs(|case, run| {
                let mut given = inputs(case, run)?;
                given.extend(segments::short_then_long(case, run));
                Ok(given)
            })
        }),
    ];
    // Each moves less than a scan, so it needs twice the elements to hide its start and end.
    workloads.map(|workload| Workload { elements_per_core: 1 << 17, ..workload }).to_vec()
}

fn in_segments(segments: u32) -> Case {
    Case::new(&ORACLE, "segments", json!({"type": "f32", "max_segments": segments}))
}

fn inputs(case: &Case, run: &mut Run) -> Result<Buffers, Fault> {
    let mut given = buffers([("input", Monoid::new(case, case.element()?)?.inputs(run))]);
    given.extend(segments::inputs(case, run));
    Ok(given)
}

/// Finite doubles that are not zero. A row of two has only one order, so its rounding can be checked.
fn inexact_doubles(case: &Case, run: &mut Run) -> Result<Buffers, Fault> {
    const FRACTION_BITS: u32 = 52;
    const EXPONENTS: [std::ops::Range<u64>; 4] = [0..3, 480..540, 995..1055, 2044..2047];
    let ty = case.element()?;
    let input = ty.buffer(run.capacity, |_| {
        let range = EXPONENTS[run.rng.usize(..EXPONENTS.len())].clone();
        let exponent = run.rng.u64(range);
        // Short fractions make ties and exact cancellations common.
        let fraction = run.rng.u64(..1 << FRACTION_BITS) & u64::MAX << run.rng.u32(..FRACTION_BITS);
        let magnitude = (exponent << FRACTION_BITS | fraction).max(1);
        let sign = u64::from(run.rng.bool()) << 63;
        ty.compose(|_| sign | magnitude)
    });
    Ok(buffers([("input", input)]))
}

/// The first best element and its position. A number beats a NaN, and the zeros tie.
fn first_best(monoid: &Monoid, elements: impl Iterator<Item = Value>) -> Option<(usize, Value)> {
    let ty = monoid.ty;
    let beats = |challenger: &Value, best: &Value| {
        let challenger = ty.component(challenger, 0);
        let best = ty.component(best, 0);
        let order = ty.compare(challenger, best);
        let is_beyond =
            if monoid.operator == Operator::Min { order.is_lt() } else { order.is_gt() };
        !ty.is_nan(challenger) && (ty.is_nan(best) || is_beyond)
    };
    elements.enumerate().reduce(|best, next| if beats(&next.1, &best.1) { next } else { best })
}

fn apply(case: &Case, given: &Buffers, results: &mut Buffers) -> Result<(), Fault> {
    let ty = case.element()?;
    let monoid = Monoid::new(case, ty)?;
    let finds_position = matches!(case.text("operator"), Some("argmin" | "argmax"));
    for (number, range) in segments::ranges(case, given).into_iter().enumerate() {
        let elements = range.map(|index| case.load(ty, given, "input", index));
        let result = if finds_position {
            let best = first_best(&monoid, elements);
            output(results, "index")?[number] = best.map_or(u32::MAX, |(index, _)| index as u32);
            monoid.fold(best.map(|(_, element)| element).into_iter(), given)
        } else {
            monoid.fold(elements, given)
        };
        ty.set(output(results, "output")?, number, result);
    }
    Ok(())
}
