//! Converts between numbers, their bit patterns, and their words in a buffer.
//!
//! A scalar of any type is held as its bits in the low end of a `u64`. In a buffer, a 64-bit scalar
//! takes two 32-bit words, low word first, and every other scalar takes one.

use half::f16;
use spirv_group_builtins::{Class, Scalar};

/// The value of a float with these bits.
pub fn to_float(scalar: Scalar, bits: u64) -> f64 {
    match scalar {
        Scalar::F16 => f16::from_bits(bits as u16).into(),
        Scalar::F32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

/// The bits of the float that is nearest to a value.
pub fn from_float(scalar: Scalar, value: f64) -> u64 {
    match scalar {
        Scalar::F16 => f16::from_f64(value).to_bits().into(),
        Scalar::F32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

/// A float type's largest finite value.
pub fn largest_finite(scalar: Scalar) -> f64 {
    match scalar {
        Scalar::F16 => f16::MAX.into(),
        Scalar::F32 => f32::MAX.into(),
        _ => f64::MAX,
    }
}

/// The distance from 1 to the next larger value of a float type.
pub fn epsilon(scalar: Scalar) -> f64 {
    match scalar {
        Scalar::F16 => f16::EPSILON.into(),
        Scalar::F32 => f32::EPSILON.into(),
        _ => f64::EPSILON,
    }
}

/// The bits of an integer after it has wrapped to the width of the type.
pub fn wrap(scalar: Scalar, value: i128) -> u64 {
    value.rem_euclid(1 << scalar.bits()) as u64
}

/// The value of a two's complement integer with these bits.
pub fn to_signed(scalar: Scalar, bits: u64) -> i128 {
    let unsigned = i128::from(bits);
    let modulus = 1i128 << scalar.bits();
    if unsigned < modulus / 2 { unsigned } else { unsigned - modulus }
}

/// How many buffer words a scalar takes.
pub fn words(scalar: Scalar) -> usize {
    scalar.bits().div_ceil(u32::BITS) as usize
}

/// Reads scalar number `index` from consecutive scalars of one type.
pub fn read(scalar: Scalar, words: &[u32], index: usize) -> u64 {
    match scalar.bits() {
        64 => u64::from(words[2 * index]) | u64::from(words[2 * index + 1]) << 32,
        // A Shader stores an f16 in both halves of its word.
        16 if scalar == Scalar::F16 => (words[index] & 0xffff).into(),
        _ => words[index].into(),
    }
}

/// Formats a scalar for a message, as its value followed by its bits.
pub fn show(scalar: Scalar, bits: u64) -> String {
    match scalar.class() {
        Class::Float => format!("{:?} ({bits:#x})", to_float(scalar, bits)),
        _ => format!("{bits} ({bits:#x})"),
    }
}
