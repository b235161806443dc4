//! Scalars as bit patterns, and their words in a buffer.

use half::f16;
use spirv_group_builtins::{Class, Scalar};

pub fn to_float(scalar: Scalar, bits: u64) -> f64 {
    match scalar {
        Scalar::F16 => f16::from_bits(bits as u16).into(),
        Scalar::F32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

pub fn from_float(scalar: Scalar, value: f64) -> u64 {
    match scalar {
        Scalar::F16 => f16::from_f64(value).to_bits().into(),
        Scalar::F32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

/// A float type's largest finite value, and the gap above 1.
pub fn limits(scalar: Scalar) -> (f64, f64) {
    match scalar {
        Scalar::F16 => (f16::MAX.into(), f16::EPSILON.into()),
        Scalar::F32 => (f32::MAX.into(), f32::EPSILON.into()),
        _ => (f64::MAX, f64::EPSILON),
    }
}

pub fn wrap(scalar: Scalar, value: i128) -> u64 {
    value.rem_euclid(1 << scalar.bits()) as u64
}

pub fn to_signed(scalar: Scalar, bits: u64) -> i128 {
    let (value, range) = (i128::from(bits), 1i128 << scalar.bits());
    if value < range / 2 { value } else { value - range }
}

pub fn words(scalar: Scalar) -> usize {
    scalar.bits().div_ceil(32) as usize
}

/// Component `index` of the value that starts `words`.
pub fn read(scalar: Scalar, words: &[u32], index: usize) -> u64 {
    match scalar.bits() {
        64 => u64::from(words[2 * index]) | u64::from(words[2 * index + 1]) << 32,
        // A Shader stores a half twice over.
        16 if scalar == Scalar::F16 => (words[index] & 0xffff).into(),
        _ => words[index].into(),
    }
}

pub fn show(scalar: Scalar, bits: u64) -> String {
    match scalar.class() {
        Class::Float => format!("{:?} ({bits:#x})", to_float(scalar, bits)),
        _ => format!("{bits} ({bits:#x})"),
    }
}
