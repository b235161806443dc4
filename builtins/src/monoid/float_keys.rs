//! Cheap one-word keys for the min, max, argmin and argmax of floats and halves.
//!
//! The smallest key always wins, so `Order::Descending` is for a maximum. Every NaN has a larger
//! key than every number, so a number beats a NaN. These take fewer instructions than the keys of
//! `keys.rs`, and unlike those they can be turned back into floats.

use super::keys::{self, SIGN};
use crate::{
    build::{Body, Value},
    catalogue::{Order, Scalar},
};

/// A float's bits are put in order by flipping the sign bit of a positive number, and every bit of
/// a negative one. These are the results for -inf and +inf. NaNs lie beyond both.
const FLIPPED_NEGATIVE_INFINITY: u32 = 0x007f_ffff;
const FLIPPED_INFINITY: u32 = 0xff80_0000;

/// An argmin's key for both zeros. Another float's key is its magnitude away from this one. It is
/// the magnitude of infinity, so the keys of numbers run from 0 to twice this.
const ARG_ZERO: u32 = 0x7f80_0000;
const ARG_NAN: u32 = 2 * ARG_ZERO + 1;

fn bits_of(b: &Body, value: Value) -> Value {
    b.split_words(keys::widen(b, value))[0]
}

fn from_bits(b: &Body, bits: Value, scalar: Scalar) -> Value {
    b.convert(b.join_words(Scalar::F32, &[bits]), scalar)
}

/// The greatest float is the least of their negations, so a maximum flips the sign bit.
///
/// That flip is merged into the other masks. As an instruction of its own, it gave wrong results
/// after a subgroup barrier on one OpenCL driver, which `docs/drivers.md` lists.
fn negation(order: Order) -> u32 {
    if order == Order::Descending { SIGN } else { 0 }
}

/// The key for a min or a max.
pub fn extremum_key(b: &Body, value: Value, order: Order) -> Value {
    let bits = bits_of(b, value);
    let reversal = if order == Order::Descending { u32::MAX } else { 0 };
    let is_negative = b.at_least(bits, SIGN);
    let flipped = b.xor(bits, b.select(is_negative, u32::MAX ^ reversal, SIGN ^ reversal));
    // The subtraction wraps the NaNs below -inf round to the top, where the other NaNs are.
    b.sub(flipped, FLIPPED_NEGATIVE_INFINITY)
}

/// The reverse of `extremum_key`. A NaN's key gives the operator's identity, which is an infinity.
pub fn extremum_value(b: &Body, key: Value, scalar: Scalar, order: Order) -> Value {
    let key = b.min(key, FLIPPED_INFINITY - FLIPPED_NEGATIVE_INFINITY);
    let flipped = b.add(key, FLIPPED_NEGATIVE_INFINITY);
    let is_upper_half = b.at_least(flipped, SIGN);
    let mask = b.select(is_upper_half, SIGN ^ negation(order), u32::MAX ^ negation(order));
    from_bits(b, b.xor(flipped, mask), scalar)
}

/// The key for an argmin or an argmax. -0 and +0 tie, and so do all NaNs.
pub fn arg_key(b: &Body, value: Value, order: Order) -> Value {
    let bits = bits_of(b, value);
    // Numbers of the losing sign get `ARG_ZERO + magnitude`, and the others `ARG_ZERO - magnitude`.
    let losing_sign = negation(order);
    let winning_sign = losing_sign ^ SIGN;
    let above_zero = b.add(bits, ARG_ZERO.wrapping_sub(losing_sign));
    let below_zero = b.sub(ARG_ZERO.wrapping_add(winning_sign), bits);
    let is_negative = b.at_least(bits, SIGN);
    let key = match order {
        Order::Ascending => b.select(is_negative, below_zero, above_zero),
        Order::Descending => b.select(is_negative, above_zero, below_zero),
    };
    b.min(key, ARG_NAN)
}

/// The reverse of `arg_key`. The key of the zeros gives +0.
pub fn arg_value(b: &Body, key: Value, scalar: Scalar, order: Order) -> Value {
    let losing_sign = negation(order);
    let winning_sign = losing_sign ^ SIGN;
    let first_losing_key = ARG_ZERO + u32::from(order == Order::Descending);
    let has_losing_sign = b.at_least(key, first_losing_key);
    let if_losing = b.add(key, losing_sign.wrapping_sub(ARG_ZERO));
    let if_winning = b.sub(ARG_ZERO + winning_sign, key);
    from_bits(b, b.select(has_losing_sign, if_losing, if_winning), scalar)
}
