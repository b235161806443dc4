//! Folds every prefix of a list of numbers.
//!
//! For a list of n values, each function here returns n + 1 results: the identity, the fold of the first
//! value, the fold of the first two, and so on.

use super::expected::Expected;
use crate::case::number::{self, from_float, to_float, to_signed, wrap};
use spirv_group_builtins::{Class, Operator, Scalar};

/// `--deterministic` folds runs of this many invocations first, and then folds the runs' totals.
const DETERMINISTIC_RUN: usize = 16;

/// How a float sum or product is judged.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    /// The inputs were chosen so that no step rounds, in any order. The result must be exact.
    Exact,
    /// The result must be within OpenCL's error bound, which allows any order.
    Bounded,
    /// The result must have exactly the bits that the documented order of `--deterministic` gives.
    Ordered,
}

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
        Operator::FAdd | Operator::FMul => {
            sum_or_product_prefixes(operator, scalar, rounding, floats)
        }
        _ => min_or_max_prefixes(operator, scalar, floats),
    }
}

fn integer_identity(operator: Operator, scalar: Scalar) -> i128 {
    let sign_bit = 1i128 << (scalar.bits() - 1);
    match operator {
        Operator::IMul => 1,
        Operator::SMin => sign_bit - 1,
        Operator::SMax => -sign_bit,
        Operator::UMin => 2 * sign_bit - 1,
        Operator::BitwiseAnd | Operator::LogicalAnd => -1,
        // The other operators are add, unsigned max, or and xor.
        _ => 0,
    }
}

fn combine_integers(operator: Operator, left: i128, right: i128) -> i128 {
    match operator {
        Operator::IAdd => left.wrapping_add(right),
        Operator::IMul => left.wrapping_mul(right),
        Operator::SMin | Operator::UMin => left.min(right),
        Operator::SMax | Operator::UMax => left.max(right),
        Operator::BitwiseAnd | Operator::LogicalAnd => left & right,
        Operator::BitwiseOr | Operator::LogicalOr => left | right,
        _ => left ^ right,
    }
}

/// Folds integers or booleans in 128 bits, and wraps each result to the width of the type.
fn integer_prefixes(operator: Operator, scalar: Scalar, values: &[u64]) -> Vec<Expected> {
    let is_signed = matches!(operator, Operator::SMin | Operator::SMax);
    let mut fold = integer_identity(operator, scalar);
    let mut results = vec![Expected::Bits(wrap(scalar, fold))];
    for &bits in values {
        let value = if is_signed { to_signed(scalar, bits) } else { bits.into() };
        fold = combine_integers(operator, fold, value);
        results.push(Expected::Bits(wrap(scalar, fold)));
    }
    results
}

fn min_or_max_prefixes(
    operator: Operator,
    scalar: Scalar,
    values: impl Iterator<Item = f64>,
) -> Vec<Expected> {
    let is_min = operator == Operator::FMin;
    let identity = if is_min { f64::INFINITY } else { f64::NEG_INFINITY };
    // Rust's `min` and `max` prefer a number to a NaN, so this stays NaN only while every value is NaN.
    let mut best = f64::NAN;
    let mut has_positive_zero = false;
    let mut has_negative_zero = false;
    let mut results = vec![Expected::float(scalar, identity)];
    for value in values {
        best = if is_min { best.min(value) } else { best.max(value) };
        has_positive_zero |= value == 0.0 && value.is_sign_positive();
        has_negative_zero |= value == 0.0 && value.is_sign_negative();
        results.push(if best.is_nan() {
            Expected::NanOr(from_float(scalar, identity))
        } else if best == 0.0 && has_positive_zero && has_negative_zero {
            Expected::Zero
        } else {
            Expected::float(scalar, best)
        });
    }
    results
}

/// Always folds in the order of `--deterministic`, since the other kinds of rounding allow any order.
fn sum_or_product_prefixes(
    operator: Operator,
    scalar: Scalar,
    rounding: Rounding,
    values: impl Iterator<Item = f64>,
) -> Vec<Expected> {
    let is_sum = operator == Operator::FAdd;
    // An empty fold is `None` and not the identity, because adding +0 would change a -0.
    let extend = |fold: Option<f64>, value: f64| {
        let unrounded = match fold {
            None => value,
            Some(fold) if is_sum => fold + value,
            Some(fold) => fold * value,
        };
        if rounding == Rounding::Ordered {
            to_float(scalar, from_float(scalar, unrounded))
        } else {
            unrounded
        }
    };

    let identity = if is_sum { 0.0 } else { 1.0 };
    let mut results = vec![Expected::float(scalar, identity)];
    let mut earlier_runs = None;
    let mut current_run = None;
    let mut sum_of_magnitudes = 0.0;
    for (index, value) in values.enumerate() {
        let within_run = extend(current_run, value);
        let fold = extend(earlier_runs, within_run);
        if (index + 1).is_multiple_of(DETERMINISTIC_RUN) {
            earlier_runs = Some(fold);
            current_run = None;
        } else {
            current_run = Some(within_run);
        }
        sum_of_magnitudes += value.abs();

        results.push(match rounding {
            // There have been `index` steps, and each may be wrong by one epsilon of this magnitude.
            Rounding::Bounded => {
                let magnitude = if is_sum { sum_of_magnitudes } else { fold.abs() };
                let error = index as f64 * number::epsilon(scalar) * magnitude;
                Expected::Within { value: fold, error }
            }
            // A driver may start a sum from +0, which turns a sum of -0 into +0.
            Rounding::Exact if is_sum && fold == 0.0 && fold.is_sign_negative() => Expected::Zero,
            _ => Expected::float(scalar, fold),
        });
    }
    results
}

/// The real parts and the imaginary parts of the products of complex numbers. `columns` holds the real
/// parts and the imaginary parts of the factors.
pub fn complex_prefixes(scalar: Scalar, columns: &[Vec<u64>]) -> Vec<Vec<Expected>> {
    // The sign of a zero depends on the order of the products, so either sign is allowed.
    let expect_part =
        |part: f64| if part == 0.0 { Expected::Zero } else { Expected::float(scalar, part) };
    let mut real = 1.0;
    let mut imaginary = 0.0;
    let mut real_parts = vec![expect_part(real)];
    let mut imaginary_parts = vec![expect_part(imaginary)];
    for (real_bits, imaginary_bits) in columns[0].iter().zip(&columns[1]) {
        let factor_real = to_float(scalar, *real_bits);
        let factor_imaginary = to_float(scalar, *imaginary_bits);
        let product_real = real * factor_real - imaginary * factor_imaginary;
        imaginary = real * factor_imaginary + imaginary * factor_real;
        real = product_real;
        real_parts.push(expect_part(real));
        imaginary_parts.push(expect_part(imaginary));
    }
    vec![real_parts, imaginary_parts]
}
