//! Keys: unsigned numbers, highest word first, that are in the order of the values they stand for.
//!
//! Comparing keys involves no float, so nothing depends on how a driver treats NaN and infinity.

use crate::{
    build::{Body, Value},
    catalogue::{Class, Identity, Keys, Order, Scalar, Sign, Type},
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

/// The key that a range of bits is taken from. It has as many bits as its type.
fn own_bits(b: &Body, value: Value, sign: Sign, order: Order) -> Vec<Value> {
    let (scalar, key) = (value.ty.scalar, of(b, value, sign, order));
    match scalar {
        Scalar::I8 | Scalar::I16 => vec![b.mask(key[0], scalar.ones() as u32)],
        Scalar::F16 => {
            // A key's distance from the middle is the float's magnitude, on either side.
            let is_low = b.less(key[0], SIGN);
            let magnitude =
                half_magnitude(b, b.select(is_low, b.xor(key[0], !SIGN), b.xor(key[0], SIGN)));
            vec![b.select(
                b.equal(key[0], u32::MAX),
                0xffff,
                b.xor(magnitude, b.select(is_low, 0x7fff, 0x8000)),
            )]
        }
        _ => key,
    }
}

/// The bits of a half that is not negative, from those of the same number as a float.
fn half_magnitude(b: &Body, float: Value) -> Value {
    const LEAST_NORMAL_EXPONENT: u32 = 113;
    let exponent = b.shift_right(float, 23);
    let normal = b.min(b.shift_right(b.sub(float, (LEAST_NORMAL_EXPONENT - 1) << 23), 13), 0x7c00);
    let significand = b.or(b.mask(float, 0x7f_ffff), 0x80_0000);
    let subnormal =
        b.shift_right(significand, b.min(b.sub(LEAST_NORMAL_EXPONENT + 13, exponent), 31));
    b.select(b.less(exponent, LEAST_NORMAL_EXPONENT), subnormal, normal)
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

/// A value's key, with only the bits that a window's operands name: none, a count, or a start and a count.
pub fn within(
    b: &Body,
    value: Value,
    Keys { sign, order, .. }: Keys,
    window: &[Value],
) -> Vec<Value> {
    let clamp = |bits: Value| b.min(bits, 64);
    let (first, end) = match *window {
        [count] => (0.into(), count),
        [first, count] => (first, b.add(clamp(first), clamp(count))),
        _ => return of(b, value, sign, order),
    };
    let key = own_bits(b, value, sign, order);
    let keep = |(at, word): (u32, &Value)| {
        b.mask(*word, b.xor(b.bits_below(end, at), b.bits_below(first, at)))
    };
    (0..key.len() as u32).rev().zip(&key).map(keep).collect()
}

/// How many of a key's low bits can differ. A half's is a float's, unless a range is taken from it.
pub fn bits(scalar: Scalar, has_range: bool) -> u32 {
    if scalar == Scalar::F16 && !has_range { 32 } else { scalar.bits() }
}
