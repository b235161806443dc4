@group(0) @binding(1) var<storage> keys: array<u32>;
@group(0) @binding(2) var<storage, read_write> state: array<atomic<u32>>;

const SIGN = 0x80000000u;
const INFINITY = select(0x7f800000u, 0x7ff00000u, KEY_WORDS == 2u);

// Its low and high words. A key of one word has only the high one.
fn key_at(at: u32) -> vec2u {
    if KEY_WORDS == 1u { return vec2u(0u, keys[at]); }
    return vec2u(keys[2u * at], keys[2u * at + 1u]);
}

// Bits that are in the order wanted. The two zeros tie, and NaNs come last either way.
fn ordered(key: vec2u) -> vec2u {
    let reversal = vec2u(select(0u, ~0u, DESCENDING));
    if !IS_FLOAT { return key ^ vec2u(0u, select(0u, SIGN, IS_SIGNED)) ^ reversal; }
    // With this, one comparison of the high word tests the whole key.
    let low = min(key.x, 1u);
    let flip = select(reversal, ~reversal, (key.y | low) > SIGN);
    return select(vec2u(key.x, key.y | SIGN) ^ flip, vec2u(~0u), ((key.y | low) & ~SIGN) > INFINITY);
}

fn digit_of(key: vec2u, pass_number: u32) -> u32 {
    let bits = ordered(key);
    let done = min(pass_number * DIGIT_BITS, BITS);
    let mask = (1u << min(DIGIT_BITS, BITS - done)) - 1u;
    let shift = FIRST_BIT + done;
    if KEY_WORDS == 1u || shift >= 32u { return (bits.y >> (shift & 31u)) & mask; }
    return ((bits.x >> shift) | ((bits.y << 1u) << (31u - shift))) & mask;
}
