//! Keys: unsigned numbers, highest word first, that are in the order of the values they stand for.
//!
//! Comparing keys involves no float, so nothing depends on how a driver treats NaN and infinity.

use crate::{
    build::{Body, Value},
    catalogue::{Class, Identity, Order, Scalar, Sign, Type},
};

pub const SIGN: u32 = 1 << 31;

pub fn words(scalar: Scalar) -> usize {
    Type::from(scalar).words() as usize
}

/// Halves become floats, which is exact.
pub fn widen(b: &Body, value: Value) -> Value {
    if value.ty.scalar == Scalar::F16 { b.convert(value, Scalar::F32) } else { value }
}

/// All ones for descending order, to xor with.
fn reversal(order: Order) -> u32 {
    if order == Order::Descending { u32::MAX } else { 0 }
}

/// The sign bit of a signed integer's highest word, to xor with.
fn bias(scalar: Scalar, sign: Sign) -> u32 {
    u32::from(sign == Sign::Signed) << (scalar.bits().min(32) - 1)
}

/// The key by which a value sorts. -0 and +0 tie, and every NaN comes last in either order.
pub fn of(b: &Body, value: Value, sign: Sign, order: Order) -> Vec<Value> {
    let value = widen(b, value);
    let (scalar, mut key) = (value.ty.scalar, b.split(value));
    key.reverse();
    if scalar.class() != Class::Float {
        key[0] = b.xor(key[0], bias(scalar, sign));
        return key.into_iter().map(|word| b.xor(word, reversal(order))).collect();
    }
    let high = key[0];
    key[0] = b.mask(high, !SIGN);
    let infinity = (Identity::Infinity.bits(scalar) >> (scalar.bits() - 32)) as u32;
    let is_nan = b.precedes(&[infinity.into(), 0.into()][..key.len()], &key);
    let is_negative =
        b.precedes(&[SIGN.into(), 0.into()][..key.len()], &[&[high], &key[1..]].concat());
    let flip = b.select(is_negative, !reversal(order), reversal(order));
    key[0] = b.or(high, SIGN);
    key.into_iter().map(|word| b.select(is_nan, u32::MAX, b.xor(word, flip))).collect()
}

/// The reverse of `of`, for any type but a double.
pub fn value(b: &Body, key: &[Value], scalar: Scalar, sign: Sign, order: Order) -> Value {
    let mut bits: Vec<Value> = key.iter().map(|word| b.xor(*word, reversal(order))).collect();
    if scalar.class() == Class::Float {
        let bits = b.xor(bits[0], b.select(b.at_least(bits[0], SIGN), SIGN, u32::MAX));
        return b.convert(b.join(Scalar::F32, &[bits]), scalar);
    }
    bits[0] = b.xor(bits[0], bias(scalar, sign));
    bits.reverse();
    b.join(scalar, &bits)
}

/// A key with only the bits that a window's operands name: none, a count, or a start and a count.
pub fn within(b: &Body, key: &[Value], window: &[Value]) -> Vec<Value> {
    let clamp = |bits: Value| b.min(bits, 64);
    let (first, end) = match *window {
        [count] => (0.into(), count),
        [first, count] => (first, b.add(clamp(first), clamp(count))),
        _ => return key.to_vec(),
    };
    let keep = |(at, word): (u32, &Value)| {
        b.mask(*word, b.xor(b.bits_below(end, at), b.bits_below(first, at)))
    };
    (0..key.len() as u32).rev().zip(key).map(keep).collect()
}
