// The digits of a key, in an order in which unsigned comparison sorts the keys.
import key::{Element as Key, WORDS as KEY_WORDS};
import parameters::{BITS, DESCENDING, DIGIT_BITS, FIRST_BIT, INFINITY, IS_FLOAT, IS_SIGNED};

const SIGN = 0x80000000u;
// Items past the last key take this digit, so that they rank last.
const LAST_DIGIT = (1u << DIGIT_BITS) - 1u;

// The key's low and high words. A key of one word has only the high one.
fn as_pair(key: Key) -> vec2u {
    if KEY_WORDS == 1u {
        return vec2u(0u, key);
    } else {
        return key;
    }
}

// Bits that are in the order wanted. The two zeros tie, and NaNs come last in either direction.
fn ordered_bits(key: Key) -> vec2u {
    let pair = as_pair(key);
    let reversal = vec2u(select(0u, ~0u, DESCENDING));
    if IS_FLOAT {
        // With a bit that stands for the low word, one comparison tests the whole key.
        let summary = pair.y | min(pair.x, 1u);
        let is_negative = summary > SIGN;
        let is_nan = (summary & ~SIGN) > INFINITY;
        let flip = select(reversal, ~reversal, is_negative);
        return select(vec2u(pair.x, pair.y | SIGN) ^ flip, vec2u(~0u), is_nan);
    } else {
        return pair ^ vec2u(0u, select(0u, SIGN, IS_SIGNED)) ^ reversal;
    }
}

// Where a round's digit is in the ordered bits.
struct Digit { shift: u32, mask: u32 }

// Round 0 takes the lowest DIGIT_BITS of the bits that count. A round past them all has no bits.
fn digit_for(round_number: u32) -> Digit {
    let done = min(round_number * DIGIT_BITS, BITS);
    return Digit(FIRST_BIT + done, (1u << min(DIGIT_BITS, BITS - done)) - 1u);
}

fn digit_at(key: Key, digit: Digit) -> u32 {
    let bits = ordered_bits(key);
    let high = bits.y >> (digit.shift & 31u);
    if KEY_WORDS == 1u {
        return high & digit.mask;
    } else {
        let low = (bits.x >> (digit.shift & 31u)) | ((bits.y << 1u) << (~digit.shift & 31u));
        return select(low, high, digit.shift >= 32u) & digit.mask;
    }
}

fn digit_of(key: Key, round_number: u32) -> u32 {
    return digit_at(key, digit_for(round_number));
}
