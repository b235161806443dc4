//! Generates one scalar's value for every invocation.
//!
//! Floats for sums and products are chosen so that the result is exact in any order of combination.
//! The oracle can then compare bits. The exception is `Pattern::Inexact`.

use crate::case::{
    number::{self, from_float, wrap},
    trial::Pattern,
};
use fastrand::Rng;
use spirv_group_builtins::{Class, Operator, Scalar};

/// About how many values of an f16 sum may be non-zero. Each is at most 3, and an f16 holds integers
/// exactly only up to 2,048.
const MAX_F16_ADDENDS: usize = 600;
/// A generated NaN's payload is below this. It is the quiet bit of an f16, the narrowest float, so the
/// NaN is signalling in every type.
const NAN_PAYLOAD_LIMIT: u64 = 512;

/// One scalar of one operand, with its bits in each invocation.
pub struct Column {
    pub scalar: Scalar,
    pub values: Vec<u64>,
}

/// Picks one of the choices at random.
pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// Generates `count` values for an operator to fold. With no operator, the values are only moved.
pub fn column(
    operator: Option<Operator>,
    scalar: Scalar,
    pattern: Pattern,
    count: usize,
    rng: &mut Rng,
) -> Vec<u64> {
    match (operator, scalar.class()) {
        (Some(operator), class) => {
            let fold = FoldInput { operator, scalar, pattern, count };
            if class == Class::Float {
                fold.floats(rng).into_iter().map(|value| from_float(scalar, value)).collect()
            } else {
                (0..count).map(|position| wrap(scalar, fold.integer(position, rng))).collect()
            }
        }
        // A collective that only moves values must keep every bit, even those of a signalling NaN.
        (None, Class::Float) if pattern == Pattern::Nan => {
            let infinity = from_float(scalar, f64::INFINITY);
            (0..count).map(|_| infinity | rng.u64(1..NAN_PAYLOAD_LIMIT)).collect()
        }
        (None, _) => (0..count).map(|_| wrap(scalar, rng.i128(..))).collect(),
    }
}

/// Describes the list of values that one fold receives.
struct FoldInput {
    operator: Operator,
    scalar: Scalar,
    pattern: Pattern,
    count: usize,
}

impl FoldInput {
    /// The integer or boolean at one position, before it is wrapped to the type's width.
    fn integer(&self, position: usize, rng: &mut Rng) -> i128 {
        let bits = self.scalar.bits();
        let sign_bit = 1i128 << (bits - 1);
        let is_and = matches!(self.operator, Operator::BitwiseAnd | Operator::LogicalAnd);
        let is_or = matches!(self.operator, Operator::BitwiseOr | Operator::LogicalOr);
        // What a set bit is to an or, a clear bit is to an and.
        let invert_for_and = |value: i128| if is_and { !value } else { value };
        match self.pattern {
            Pattern::Extremes => pick(rng, &[0, 1, -1, sign_bit, sign_bit - 1, sign_bit + 1]),
            Pattern::Ones => 1,
            Pattern::Negative => -rng.i128(1..100),
            Pattern::Worst if self.operator == Operator::SMin => sign_bit - 1,
            Pattern::Worst if self.operator == Operator::SMax => sign_bit,
            Pattern::Worst if self.operator == Operator::UMin => -1,
            Pattern::Worst => invert_for_and(0),
            Pattern::Single(chosen) => invert_for_and((position == chosen).into()),
            // Random bits would soon saturate an and or an or. So only a few values have a bit that
            // matters: about half as many values as the type has bits.
            _ if is_and || is_or => {
                let has_bit = rng.usize(..self.count) < bits.div_ceil(2) as usize;
                invert_for_and(i128::from(has_bit) << rng.u32(..bits))
            }
            // Factors are odd, because a product of many even factors wraps to 0.
            _ if self.operator == Operator::IMul => rng.i128(..) | 1,
            _ => rng.i128(..),
        }
    }

    /// The whole list of floats: ordinary values, with a few special ones at random positions.
    fn floats(&self, rng: &mut Rng) -> Vec<f64> {
        let mut values: Vec<f64> =
            (0..self.count).map(|position| self.ordinary_float(position, rng)).collect();
        for special in self.special_floats() {
            values[rng.usize(..self.count)] = *special;
        }
        if let Pattern::Single(position) = self.pattern {
            values[position] += 1.0;
        }
        values
    }

    fn ordinary_float(&self, position: usize, rng: &mut Rng) -> f64 {
        if self.operator == Operator::FMul {
            return self.ordinary_factor(rng);
        }
        let addends = if self.scalar == Scalar::F16 { MAX_F16_ADDENDS } else { self.count };
        match (self.operator, self.pattern) {
            (_, Pattern::Single(_)) => 0.0,
            (_, Pattern::Ones) => f64::from(position < addends),
            (_, Pattern::SignedZeros) => 0.0 * self.sign(rng),
            (Operator::FAdd, Pattern::Worst) => -0.0,
            (Operator::FAdd, Pattern::Inexact) => {
                self.sign(rng) * (1.0 + rng.f64()) * 2f64.powi(rng.i32(-2..3))
            }
            // Otherwise a sum gets small integers, and so it is exact.
            (Operator::FAdd, _) if rng.usize(..self.count) >= addends => 0.0,
            (Operator::FAdd, _) => self.sign(rng) * f64::from(rng.u8(1..4)),
            // The remaining operators are the minimum and the maximum, which never round.
            (Operator::FMin, Pattern::Worst) => f64::INFINITY,
            (_, Pattern::Worst) => f64::NEG_INFINITY,
            (_, Pattern::Extremes) => {
                let largest = number::largest_finite(self.scalar);
                self.sign(rng) * pick(rng, &[largest, f64::INFINITY, 1.0, 2.0])
            }
            (_, Pattern::Nan) if rng.bool() => f64::NAN,
            _ => self.sign(rng) * (1.0 + rng.f64() * 1000.0),
        }
    }

    /// A factor whose magnitude is 1 or very near it, so that a long product stays finite.
    fn ordinary_factor(&self, rng: &mut Rng) -> f64 {
        match self.pattern {
            Pattern::Ones | Pattern::Single(_) => 1.0,
            Pattern::Inexact if self.scalar != Scalar::F16 => 1.0 + (rng.f64() - 0.5) / 64.0,
            _ => self.sign(rng),
        }
    }

    /// The values that appear once each.
    fn special_floats(&self) -> &'static [f64] {
        match (self.operator, self.pattern) {
            (Operator::FMul, Pattern::SignedZeros) => &[-0.0],
            // Any subset of these has a product that is exact, even in an f16.
            (Operator::FMul, Pattern::Random | Pattern::Negative) => {
                &[2.0, 0.5, -2.0, 0.5, 4.0, 0.25, 3.0, 5.0]
            }
            (Operator::FAdd | Operator::FMul, Pattern::Extremes) => {
                &[f64::INFINITY, f64::NEG_INFINITY]
            }
            (_, Pattern::Nan) => &[f64::NAN],
            _ => &[],
        }
    }

    /// Returns 1 or -1.
    fn sign(&self, rng: &mut Rng) -> f64 {
        if self.pattern == Pattern::Negative || rng.bool() { -1.0 } else { 1.0 }
    }
}

/// Generates the real parts and the imaginary parts of complex factors whose product is exact. Most
/// factors are powers of i, and a few are other small numbers.
pub fn complex_columns(scalar: Scalar, count: usize, rng: &mut Rng) -> Vec<Vec<u64>> {
    let powers_of_i = [[1.0, 0.0], [0.0, 1.0], [-1.0, 0.0], [0.0, -1.0]];
    let mut factors: Vec<[f64; 2]> = (0..count).map(|_| pick(rng, &powers_of_i)).collect();
    for special in [[1.0, 1.0], [2.0, -1.0], [1.0, 3.0], [0.5, 0.0]] {
        factors[rng.usize(..count)] = special;
    }
    let real = factors.iter().map(|[real, _]| from_float(scalar, *real)).collect();
    let imaginary = factors.iter().map(|[_, imaginary]| from_float(scalar, *imaginary)).collect();
    vec![real, imaginary]
}
