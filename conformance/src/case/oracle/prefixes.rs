//! Folds of lists of numbers.

use super::expected::Expected;
use crate::case::number::{self, from_float, to_float, to_signed, wrap};
use spirv_group_builtins::{Class, Operator, Scalar};

/// How float sums and products that round are judged.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    /// The inputs are such that they do not.
    Exact,
    /// OpenCL's bound for any order.
    Bounded,
    /// The order that `--deterministic` documents, bit for bit.
    Ordered,
}

/// The fold of the first 0, 1, ... n values.
pub fn prefixes(
    operator: Operator,
    scalar: Scalar,
    rounding: Rounding,
    values: &[u64],
) -> Vec<Expected> {
    if scalar.class() != Class::Float {
        return integer_prefixes(operator, scalar, values);
    }
    let floats = values.iter().map(|bits| to_float(scalar, *bits));
    match operator {
        Operator::FAdd | Operator::FMul => rounded_prefixes(operator, scalar, rounding, floats),
        _ => extreme_prefixes(operator == Operator::FMin, scalar, floats),
    }
}

fn integer_prefixes(operator: Operator, scalar: Scalar, values: &[u64]) -> Vec<Expected> {
    use Operator::*;
    let half = 1i128 << (scalar.bits() - 1);
    let (mut sum, combine): (i128, fn(i128, i128) -> i128) = match operator {
        IAdd => (0, i128::wrapping_add),
        IMul => (1, i128::wrapping_mul),
        SMin => (half - 1, i128::min),
        SMax => (-half, i128::max),
        UMin => (2 * half - 1, i128::min),
        UMax => (0, i128::max),
        BitwiseAnd | LogicalAnd => (-1, |a, b| a & b),
        BitwiseOr | LogicalOr => (0, |a, b| a | b),
        _ => (0, |a, b| a ^ b),
    };
    let first = sum;
    let sums = values.iter().map(|&bits| {
        sum = combine(
            sum,
            if matches!(operator, SMin | SMax) { to_signed(scalar, bits) } else { bits.into() },
        );
        sum
    });
    [first].into_iter().chain(sums).map(|sum| Expected::Bits(wrap(scalar, sum))).collect()
}

fn extreme_prefixes(
    is_min: bool,
    scalar: Scalar,
    values: impl Iterator<Item = f64>,
) -> Vec<Expected> {
    let identity = if is_min { f64::INFINITY } else { f64::NEG_INFINITY };
    let (mut best, mut zeros) = (f64::NAN, [false; 2]);
    let results = values.map(|value| {
        best = if is_min { best.min(value) } else { best.max(value) };
        zeros[usize::from(value.is_sign_negative())] |= value == 0.0;
        match best {
            _ if best.is_nan() => Expected::NanOr(from_float(scalar, identity)),
            0.0 if zeros == [true; 2] => Expected::Zero,
            _ => Expected::float(scalar, best),
        }
    });
    [Expected::float(scalar, identity)].into_iter().chain(results).collect()
}

fn rounded_prefixes(
    operator: Operator,
    scalar: Scalar,
    rounding: Rounding,
    values: impl Iterator<Item = f64>,
) -> Vec<Expected> {
    let is_sum = operator == Operator::FAdd;
    let join = |sum: Option<f64>, value: f64| {
        let exact = sum.map_or(value, |sum| if is_sum { sum + value } else { sum * value });
        if rounding == Rounding::Ordered {
            to_float(scalar, from_float(scalar, exact))
        } else {
            exact
        }
    };
    let (mut runs, mut run, mut magnitude) = (None, None, 0.0);
    let results = values.enumerate().map(|(index, value)| {
        let within = join(run, value);
        let sum = join(runs, within);
        (runs, run) = if index % 16 == 15 { (Some(sum), None) } else { (runs, Some(within)) };
        magnitude = if is_sum { magnitude + value.abs() } else { sum.abs() };
        match rounding {
            Rounding::Bounded => Expected::Within {
                value: sum,
                error: index as f64 * number::limits(scalar).1 * magnitude,
            },
            // Drivers may start a sum from +0.
            Rounding::Exact if is_sum && sum == 0.0 && sum.is_sign_negative() => Expected::Zero,
            _ => Expected::float(scalar, sum),
        }
    });
    [Expected::float(scalar, f64::from(!is_sum))].into_iter().chain(results).collect()
}

/// For each part, real then imaginary, the product of the first 0, 1, ... n values.
pub fn complex_prefixes(scalar: Scalar, columns: &[Vec<u64>]) -> Vec<Vec<Expected>> {
    let mut products = vec![[1.0, 0.0]];
    for (real, imaginary) in columns[0].iter().zip(&columns[1]) {
        let ([a, b], c, d) =
            (products[products.len() - 1], to_float(scalar, *real), to_float(scalar, *imaginary));
        products.push([a * c - b * d, a * d + b * c]);
    }
    let expect =
        |value: f64| if value == 0.0 { Expected::Zero } else { Expected::float(scalar, value) };
    (0..2).map(|part| products.iter().map(|product| expect(product[part])).collect()).collect()
}
