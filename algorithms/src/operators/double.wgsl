// IEEE 754 addition and multiplication of doubles, rounded to nearest even, on pairs of words. WGSL has
// no f64 and neither has Metal, and this way needs no feature of any device.
import tile::wide::{
    multiply_words, wide_add, wide_is_zero, wide_leading_zeros, wide_less, wide_shift_left,
    wide_shift_right, wide_subtract,
};

const DOUBLE_ONE = vec2u(0u, 0x3ff00000u);
const DOUBLE_INFINITY = vec2u(0u, 0x7ff00000u);
const DOUBLE_NAN = vec2u(0u, 0x7ff80000u);
// These are all in the high word.
const DOUBLE_SIGN = 0x80000000u;
const EXPONENT_SHIFT = 20u;
const HIDDEN_BIT = 1u << EXPONENT_SHIFT;
// The biased exponent of infinities and NaNs, and that of 1.
const SPECIAL_EXPONENT = 0x7ffu;
const BIAS = 1023i;
// A result is rounded with its leading bit at bit 62, which leaves this many below its last place.
const GUARD_BITS = 10u;

fn magnitude_of(a: vec2u) -> vec2u {
    return vec2u(a.x, a.y & ~DOUBLE_SIGN);
}

// A subnormal has the scale of the least normal number.
fn exponent_of(magnitude: vec2u) -> u32 {
    return max(magnitude.y >> EXPONENT_SHIFT, 1u);
}

// A normal number's leading bit is bit 52.
fn significand_of(magnitude: vec2u) -> vec2u {
    let hidden = select(0u, HIDDEN_BIT, magnitude.y >= HIDDEN_BIT);
    return vec2u(magnitude.x, (magnitude.y & (HIDDEN_BIT - 1u)) | hidden);
}

// Shifts a value below 2^63, and sets the lowest bit if any that was set is lost.
fn shift_right_sticky(a: vec2u, bits: u32) -> vec2u {
    let shift = min(bits, 63u);
    let kept = wide_shift_right(a, shift);
    return vec2u(kept.x | u32(any(wide_shift_left(kept, shift) != a)), kept.y);
}

// The double nearest to a significand that is not 0 and is below 2^63. `exponent` is the biased
// exponent that the result has if the leading bit is bit 62.
fn round_to_double(sign_bit: u32, exponent: i32, significand: vec2u) -> vec2u {
    let slack = wide_leading_zeros(significand) - 1u;
    var scale = exponent - i32(slack);
    var bits = wide_shift_left(significand, slack);
    if scale < 1i {
        bits = shift_right_sticky(bits, u32(1i - scale));
        scale = 1i;
    }
    const HALF = 1u << (GUARD_BITS - 1u);
    let is_tie = (bits.x & (2u * HALF - 1u)) == HALF;
    let nearest = wide_shift_right(wide_add(bits, vec2u(HALF, 0u)), GUARD_BITS);
    // The leading bit adds 1 to the exponent, and a carry out of the rounding adds another.
    let finite = vec2u(nearest.x & ~u32(is_tie), nearest.y + (u32(scale - 1i) << EXPONENT_SHIFT));
    return select(finite, DOUBLE_INFINITY, u32(scale) >= SPECIAL_EXPONENT) | vec2u(0u, sign_bit);
}

fn double_add(a: vec2u, b: vec2u) -> vec2u {
    let is_b_larger = wide_less(magnitude_of(a), magnitude_of(b));
    let larger = select(a, b, is_b_larger);
    let large = magnitude_of(larger);
    let small = magnitude_of(select(b, a, is_b_larger));
    let subtracts = (a.y ^ b.y) >= DOUBLE_SIGN;
    let exponent = exponent_of(large);

    // The larger operand's leading bit goes to bit 61, which leaves room for a carry.
    let upper = wide_shift_left(significand_of(large), GUARD_BITS - 1u);
    let unaligned = wide_shift_left(significand_of(small), GUARD_BITS - 1u);
    let aligned = shift_right_sticky(unaligned, exponent - exponent_of(small));
    let sum = select(wide_add(upper, aligned), wide_subtract(upper, aligned), subtracts);

    var result = vec2u(0u, a.y & b.y & DOUBLE_SIGN);
    if exponent == SPECIAL_EXPONENT {
        let cancels = subtracts && exponent_of(small) == SPECIAL_EXPONENT;
        result = select(larger, DOUBLE_NAN, cancels || wide_less(DOUBLE_INFINITY, large));
    } else if !wide_is_zero(sum) {
        result = round_to_double(larger.y & DOUBLE_SIGN, i32(exponent) + 1i, sum);
    }
    return result;
}

// The high 64 bits of a product, with the lowest set if any of the low 64 is.
fn multiply_high_sticky(a: vec2u, b: vec2u) -> vec2u {
    let lowest = multiply_words(a.x, b.x);
    let first_middle = wide_add(multiply_words(a.y, b.x), vec2u(lowest.y, 0u));
    let second_middle = wide_add(multiply_words(a.x, b.y), vec2u(first_middle.x, 0u));
    let carries = wide_add(vec2u(first_middle.y, 0u), vec2u(second_middle.y, 0u));
    return wide_add(multiply_words(a.y, b.y), carries) | vec2u(min(lowest.x | second_middle.x, 1u), 0u);
}

fn double_multiply(a: vec2u, b: vec2u) -> vec2u {
    let is_b_larger = wide_less(magnitude_of(a), magnitude_of(b));
    let large = magnitude_of(select(a, b, is_b_larger));
    let small = magnitude_of(select(b, a, is_b_larger));
    let sign_bit = (a.y ^ b.y) & DOUBLE_SIGN;

    var result = vec2u(0u, sign_bit);
    if exponent_of(large) == SPECIAL_EXPONENT {
        let is_nan = wide_is_zero(small) || wide_less(DOUBLE_INFINITY, large);
        result = select(DOUBLE_INFINITY | result, DOUBLE_NAN, is_nan);
    } else if !wide_is_zero(small) {
        // The leading bits go to bits 63 and 62, so that the product's is bit 61 or 62 of its high half.
        const NORMAL_ZEROS = 11i;
        let large_zeros = wide_leading_zeros(significand_of(large));
        let small_zeros = wide_leading_zeros(significand_of(small));
        let product = multiply_high_sticky(
            wide_shift_left(significand_of(large), large_zeros),
            wide_shift_left(significand_of(small), small_zeros - 1u),
        );
        let subnormal_zeros = i32(large_zeros + small_zeros) - 2i * NORMAL_ZEROS;
        let exponent = i32(exponent_of(large) + exponent_of(small)) - BIAS - subnormal_zeros;
        result = round_to_double(sign_bit, exponent + 1i, product);
    }
    return result;
}
