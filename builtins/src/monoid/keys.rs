//! Keys: unsigned numbers that are in the same order as the values that they stand for.
//!
//! A key has one or two words, with the highest first. Comparing keys involves no float, so no
//! result depends on how a driver treats NaN and infinity.

use crate::{
    build::{Body, Value},
    catalogue::{Class, Identity, Keys, Order, Scalar, Sign},
};

/// The sign bit of a word.
pub const SIGN: u32 = 1 << 31;
/// The bits of the longest key.
const MAX_BITS: u32 = 64;

/// The number of words in a scalar's key.
pub fn words(scalar: Scalar) -> usize {
    scalar.words() as usize
}

/// How many of a key's low bits can differ. A half has a float's key, unless a range of bits is
/// taken from it.
pub fn bits(scalar: Scalar, has_range: bool) -> u32 {
    if scalar == Scalar::F16 && !has_range { 32 } else { scalar.bits() }
}

/// Converts a half to a float, which is exact. Other values are unchanged.
pub fn widen(b: &Body, value: Value) -> Value {
    if value.ty.scalar == Scalar::F16 { b.convert(value, Scalar::F32) } else { value }
}

/// What to xor each word with. Inverting every bit reverses the order.
fn order_mask(order: Order) -> u32 {
    if order == Order::Descending { u32::MAX } else { 0 }
}

/// What to xor an integer's highest word with. Flipping the sign bit puts negative numbers first.
fn sign_mask(scalar: Scalar, sign: Sign) -> u32 {
    u32::from(sign == Sign::Signed) << (scalar.bits().min(32) - 1)
}

/// The key by which a value sorts. -0 and +0 tie, and every NaN comes last in either order.
pub fn of(b: &Body, value: Value, sign: Sign, order: Order) -> Vec<Value> {
    let value = widen(b, value);
    let scalar = value.ty.scalar;
    let mut words = b.split_words(value);
    words.reverse();
    if scalar.class() == Class::Float {
        return of_float(b, words, scalar, order);
    }
    words[0] = b.xor(words[0], sign_mask(scalar, sign));
    words.into_iter().map(|word| b.xor(word, order_mask(order))).collect()
}

/// The key of a float or a double, from its words with the highest first.
fn of_float(b: &Body, words: Vec<Value>, scalar: Scalar, order: Order) -> Vec<Value> {
    let with_high_word = |high: Value| [&[high], &words[1..]].concat();
    // A number of the same length, whose lower word, if it has one, is 0.
    let constant = |high: u32| [high.into(), 0.into()][..words.len()].to_vec();

    let magnitude = with_high_word(b.bit_and(words[0], !SIGN));
    let infinity = (Identity::Infinity.bits(scalar) >> (scalar.bits() - 32)) as u32;
    let is_nan = b.long_less(&constant(infinity), &magnitude);
    // -0 has exactly the sign bit, so it does not count as negative, and gets the key of +0.
    let is_negative = b.long_less(&constant(SIGN), &words);

    // Positive numbers get the top bit set. Negative ones are then inverted, which clears that
    // bit and puts larger magnitudes first.
    let flip = b.select(is_negative, !order_mask(order), order_mask(order));
    let key = with_high_word(b.bit_or(words[0], SIGN));
    key.into_iter().map(|word| b.select(is_nan, u32::MAX, b.xor(word, flip))).collect()
}

/// The reverse of `of`, for any type but a double.
pub fn value(b: &Body, key: &[Value], scalar: Scalar, sign: Sign, order: Order) -> Value {
    let mut words: Vec<Value> = key.iter().map(|word| b.xor(*word, order_mask(order))).collect();
    if scalar.class() == Class::Float {
        let is_positive = b.at_least(words[0], SIGN);
        let bits = b.xor(words[0], b.select(is_positive, SIGN, u32::MAX));
        return b.convert(b.join_words(Scalar::F32, &[bits]), scalar);
    }
    words[0] = b.xor(words[0], sign_mask(scalar, sign));
    words.reverse();
    b.join_words(scalar, &words)
}

/// A key with exactly as many bits as the value's type, so that a range of bits can be taken.
fn of_exact_width(b: &Body, value: Value, sign: Sign, order: Order) -> Vec<Value> {
    let scalar = value.ty.scalar;
    let key = of(b, value, sign, order);
    match scalar {
        Scalar::I8 | Scalar::I16 => vec![b.bit_and(key[0], scalar.ones() as u32)],
        Scalar::F16 => vec![narrow_to_half(b, key[0])],
        _ => key,
    }
}

/// Turns the 32-bit key of a half into a 16-bit key.
fn narrow_to_half(b: &Body, key: Value) -> Value {
    // On either side of the middle of the range, a key's distance from it is the float's magnitude.
    let is_lower_half = b.less(key, SIGN);
    let float_magnitude = b.select(is_lower_half, b.xor(key, !SIGN), b.xor(key, SIGN));
    let magnitude = half_magnitude(b, float_magnitude);
    let is_nan = b.equal(key, u32::MAX);
    let narrow = b.xor(magnitude, b.select(is_lower_half, 0x7fff, 0x8000));
    b.select(is_nan, 0xffff, narrow)
}

/// The bits of a half that is not negative, from the bits of the same number as a float.
fn half_magnitude(b: &Body, float: Value) -> Value {
    const FRACTION_BITS: u32 = 23;
    /// A half's fraction has this many bits fewer than a float's.
    const DROPPED_BITS: u32 = 13;
    /// A float's biased exponent for 2^-14, which is the smallest normal half.
    const MIN_NORMAL_EXPONENT: u32 = 113;
    const HALF_INFINITY: u32 = 0x7c00;
    const IMPLICIT_ONE: u32 = 1 << FRACTION_BITS;

    let exponent = b.shift_right(float, FRACTION_BITS);
    let rebiased = b.sub(float, (MIN_NORMAL_EXPONENT - 1) << FRACTION_BITS);
    let normal = b.min(b.shift_right(rebiased, DROPPED_BITS), HALF_INFINITY);
    let significand = b.bit_or(b.bit_and(float, IMPLICIT_ONE - 1), IMPLICIT_ONE);
    let shift = b.min(b.sub(MIN_NORMAL_EXPONENT + DROPPED_BITS, exponent), 31);
    let subnormal = b.shift_right(significand, shift);
    b.select(b.less(exponent, MIN_NORMAL_EXPONENT), subnormal, normal)
}

/// A value's key, with the bits outside a range set to 0.
///
/// `range` has the call's operands. With none, every bit counts. One is a number of low bits, and
/// two are a first bit and a number of bits.
pub fn in_range(b: &Body, value: Value, keys: Keys, range: &[Value]) -> Vec<Value> {
    let (first, end) = match *range {
        [count] => (0.into(), count),
        // Each is clamped, so that their sum cannot wrap.
        [first, count] => (first, b.add(b.min(first, MAX_BITS), b.min(count, MAX_BITS))),
        _ => return of(b, value, keys.sign, keys.order),
    };
    let key = of_exact_width(b, value, keys.sign, keys.order);
    let keep_range = |(word_number, word): (u32, &Value)| {
        let mask = b.xor(b.bits_below(end, word_number), b.bits_below(first, word_number));
        b.bit_and(*word, mask)
    };
    (0..key.len() as u32).rev().zip(&key).map(keep_range).collect()
}
