//! `histogram`, against exact arithmetic.

use super::sort::{SOME_TILES, computed_depths};
use crate::{
    algorithms::{
        case::{Buffers, Case, Oracle, Pattern, Run, Workload, buffers, output},
        element::{Class, Type},
    },
    backend::Fault,
};
use serde_json::json;

pub static ORACLE: Oracle = Oracle { name: "histogram", cases, workloads, inputs, apply };

/// Float inputs and bounds are multiples of one over this, so that the oracle can use whole numbers.
const STEPS_IN_ONE: f64 = 64.0;

fn case(name: &'static str, ty: &str, bins: u32, lower: f64, upper: f64) -> Case {
    Case::new(&ORACLE, name, json!({"type": ty, "bins": bins, "lower": lower, "upper": upper}))
}

fn cases() -> Vec<Case> {
    let cases = [
        case("all", "u32", 1999, 0.0, 4_294_967_296.0),
        case("signed", "i32", 7, -1000.0, 2001.0),
        case("many-bins", "u32", 300_007, 5.0, 4e9),
        case("grid", "f32", 41, -20.5, 20.5),
        case("many-bins", "f16", 3000, 0.0, 30.0),
        case("loaded", "f32", 10, -100.0, 400.0).with_source(computed_depths()),
    ];
    cases.map(|case| case.with_capacity(SOME_TILES)).into()
}

fn workloads() -> Vec<Workload> {
    let histogram = |name| Workload::new(name, 1.0, |_| case("bytes", "u32", 256, 0.0, 256.0));
    let equal = Workload { pattern: Pattern::Equal, ..histogram("histogram-equal") };
    vec![histogram("histogram"), equal]
}

/// The bins, and the bounds in the smallest steps that the inputs take.
struct Bins {
    count: i128,
    lower: i128,
    upper: i128,
}

impl Bins {
    fn of(case: &Case, ty: Type) -> Self {
        let scale = if ty.class == Class::Float { STEPS_IN_ONE } else { 1.0 };
        let bound = |name| (case.float(name).unwrap_or_default() * scale) as i128;
        let count = case.number("bins").unwrap_or_default().into();
        Self { count, lower: bound("lower"), upper: bound("upper") }
    }

    fn width(&self) -> i128 {
        self.upper - self.lower
    }
}

/// Most random inputs are at an edge of a bin or beside one, where rounding would show.
fn inputs(case: &Case, run: &mut Run) -> Result<Buffers, Fault> {
    let ty = case.element()?;
    let bins = Bins::of(case, ty);
    let special = ty.edges();
    let element = |index: usize| {
        let steps = match run.pattern {
            Pattern::Random if run.rng.u8(..16) == 0 => {
                return ty.compose(|_| special[index % special.len()]);
            }
            Pattern::Random => {
                run.rng.i128(0..=bins.count) * bins.width() / bins.count + run.rng.i128(-1..=1)
            }
            Pattern::Equal => bins.width() / 3,
            Pattern::Sorted => index as i128 * bins.width() / run.capacity as i128,
            Pattern::Reversed | Pattern::Uniform => run.rng.i128(0..bins.width()),
        };
        ty.compose(|_| match ty.class {
            Class::Float => ty.float_bits((bins.lower + steps) as f64 / STEPS_IN_ONE),
            _ => (bins.lower + steps) as u64,
        })
    };
    Ok(buffers([("input", ty.buffer(case.capacity() as usize, element))]))
}

fn apply(case: &Case, given: &Buffers, results: &mut Buffers) -> Result<(), Fault> {
    let ty = case.element()?;
    let bins = Bins::of(case, ty);
    let counts = output(results, "output")?;
    counts.fill(0);
    for index in 0..case.count(given) {
        let bits = ty.component(&case.load(ty, given, "input", index), 0);
        let steps = match ty.class {
            Class::Float if ty.is_nan(bits) => continue,
            Class::Float => (ty.as_float(bits) * STEPS_IN_ONE).floor() as i128,
            Class::Signed => ty.as_signed(bits).into(),
            Class::Unsigned => bits.into(),
        };
        if (bins.lower..bins.upper).contains(&steps) {
            counts[((steps - bins.lower) * bins.count / bins.width()) as usize] += 1;
        }
    }
    Ok(())
}
