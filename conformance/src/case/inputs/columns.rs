//! One scalar's value in each invocation. Float sums and products are exact in any order, except
//! under `Inexact`.

use crate::case::{
    number::{self, from_float, wrap},
    trial::Pattern,
};
use fastrand::Rng;
use spirv_group_builtins::{Class, Operator, Scalar};

/// A scalar's type, and its value in each invocation.
pub type Column = (Scalar, Vec<u64>);

/// One component's value in each invocation.
pub fn column(
    operator: Option<Operator>,
    scalar: Scalar,
    pattern: Pattern,
    count: usize,
    rng: &mut Rng,
) -> Vec<u64> {
    match (operator, scalar.class()) {
        (Some(operator), Class::Float) => floats(operator, scalar, pattern, count, rng)
            .into_iter()
            .map(|x| from_float(scalar, x))
            .collect(),
        (Some(operator), _) => (0..count)
            .map(|at| wrap(scalar, integer(operator, scalar, pattern, at, count, rng)))
            .collect(),
        // What only moves must keep every bit, a signalling NaN's included.
        (None, Class::Float) if pattern == Pattern::Nan => {
            (0..count).map(|_| from_float(scalar, f64::INFINITY) | rng.u64(1..512)).collect()
        }
        (None, _) => (0..count).map(|_| wrap(scalar, rng.i128(..))).collect(),
    }
}

fn integer(
    operator: Operator,
    scalar: Scalar,
    pattern: Pattern,
    at: usize,
    count: usize,
    rng: &mut Rng,
) -> i128 {
    use Operator::*;
    let (half, is_and) =
        (1i128 << (scalar.bits() - 1), matches!(operator, BitwiseAnd | LogicalAnd));
    match pattern {
        Pattern::Extremes => [0, 1, -1, half, half - 1, half + 1][rng.usize(..6)],
        Pattern::Ones => 1,
        Pattern::Negative => -rng.i128(1..100),
        Pattern::Worst if operator == SMin => half - 1,
        Pattern::Worst if operator == SMax => half,
        Pattern::Worst => -i128::from(is_and || operator == UMin),
        Pattern::Single(position) => i128::from(at == position) ^ -i128::from(is_and),
        // Random bits would soon saturate these, and even factors would reach 0.
        _ if is_and || matches!(operator, BitwiseOr | LogicalOr) => {
            let is_rare = rng.usize(..count) < scalar.bits().div_ceil(2) as usize;
            i128::from(is_rare) << rng.u32(..scalar.bits()) ^ -i128::from(is_and)
        }
        _ => rng.i128(..) | i128::from(operator == IMul),
    }
}

fn floats(
    operator: Operator,
    scalar: Scalar,
    pattern: Pattern,
    count: usize,
    rng: &mut Rng,
) -> Vec<f64> {
    let (largest, _) = number::limits(scalar);
    let sign = |rng: &mut Rng| if pattern == Pattern::Negative || rng.bool() { -1.0 } else { 1.0 };
    // Halves count exactly only to 2,048.
    let density = if scalar == Scalar::F16 { 600 } else { count };
    let usual = |at: usize, rng: &mut Rng| match (operator, pattern) {
        (Operator::FMul, Pattern::Ones | Pattern::Single(_)) => 1.0,
        (Operator::FMul, Pattern::Inexact) if scalar != Scalar::F16 => {
            1.0 + (rng.f64() - 0.5) / 64.0
        }
        (Operator::FMul, _) => sign(rng),
        (_, Pattern::Single(_)) => 0.0,
        (_, Pattern::Ones) => f64::from(at < density),
        (_, Pattern::SignedZeros) => 0.0 * sign(rng),
        (Operator::FAdd, Pattern::Worst) => -0.0,
        (Operator::FAdd, Pattern::Inexact) => {
            sign(rng) * (1.0 + rng.f64()) * 2f64.powi(rng.i32(-2..3))
        }
        (Operator::FAdd, _) if rng.usize(..count) >= density => 0.0,
        (Operator::FAdd, _) => sign(rng) * f64::from(rng.u8(1..4)),
        (Operator::FMin, Pattern::Worst) => f64::INFINITY,
        (_, Pattern::Worst) => f64::NEG_INFINITY,
        (_, Pattern::Extremes) => sign(rng) * [largest, f64::INFINITY, 1.0, 2.0][rng.usize(..4)],
        (_, Pattern::Nan) if rng.bool() => f64::NAN,
        _ => sign(rng) * (1.0 + rng.f64() * 1000.0),
    };
    let mut values: Vec<f64> = (0..count).map(|at| usual(at, rng)).collect();
    let special: &[f64] = match (operator, pattern) {
        (Operator::FMul, Pattern::SignedZeros) => &[-0.0],
        (Operator::FMul, Pattern::Random | Pattern::Negative) => {
            &[2.0, 0.5, -2.0, 0.5, 4.0, 0.25, 3.0, 5.0]
        }
        (Operator::FAdd | Operator::FMul, Pattern::Extremes) => &[f64::INFINITY, f64::NEG_INFINITY],
        (_, Pattern::Nan) => &[f64::NAN],
        _ => &[],
    };
    special.iter().for_each(|value| values[rng.usize(..count)] = *value);
    if let Pattern::Single(position) = pattern {
        values[position] += 1.0;
    }
    values
}

/// Powers of i, and a few Gaussian integers.
pub fn complex_columns(scalar: Scalar, count: usize, rng: &mut Rng) -> Vec<Vec<u64>> {
    let units = [[1.0, 0.0], [0.0, 1.0], [-1.0, 0.0], [0.0, -1.0]];
    let mut values: Vec<[f64; 2]> = (0..count).map(|_| units[rng.usize(..4)]).collect();
    for factor in [[1.0, 1.0], [2.0, -1.0], [1.0, 3.0], [0.5, 0.0]] {
        values[rng.usize(..count)] = factor;
    }
    (0..2)
        .map(|part| values.iter().map(|value| from_float(scalar, value[part])).collect())
        .collect()
}
