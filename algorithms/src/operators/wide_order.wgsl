// The keys of order.wgsl, for 64-bit scalars.
import parameters::{IS_FLOAT, IS_SIGNED, WANTS_GREATEST};
import tile::wide::{wide_less};

const NO_KEY = 0xffffffffu;
const NAN_KEY = vec2u(0xfffffffeu, 0xffffffffu);
const SIGN = vec2u(0u, 0x80000000u);
const INFINITY = vec2u(0u, 0x7ff00000u);
const QUIET_NAN = vec2u(0u, 0x7ff80000u);
const REVERSAL = vec2u(select(0u, ~0u, WANTS_GREATEST));
const INTEGER_FLIP = REVERSAL ^ vec2u(0u, select(0u, 0x80000000u, IS_SIGNED));
const WORST_FLOAT = vec2u(0u, select(0x7ff00000u, 0xfff00000u, WANTS_GREATEST));

fn key_of(bits: vec2u) -> vec2u {
    if IS_FLOAT {
        let ascending = select(bits | SIGN, ~bits, bits.y >= SIGN.y);
        return select(ascending ^ REVERSAL, NAN_KEY, wide_less(INFINITY, bits & ~SIGN));
    } else {
        return bits ^ INTEGER_FLIP;
    }
}

fn element_of(key: vec2u) -> vec2u {
    if IS_FLOAT {
        let ascending = key ^ REVERSAL;
        let number = select(~ascending, ascending & ~SIGN, ascending.y >= SIGN.y);
        let special = select(QUIET_NAN, WORST_FLOAT, key.x == NO_KEY);
        return select(special, number, wide_less(key, NAN_KEY));
    } else {
        return key ^ INTEGER_FLIP;
    }
}

fn better_key(a: vec2u, b: vec2u) -> vec2u {
    return select(a, b, wide_less(b, a));
}

// The keys of the two zeros are SIGN - 1 and SIGN, and here they tie.
fn is_better(a: vec2u, b: vec2u) -> bool {
    if IS_FLOAT {
        return wide_less(select(a, SIGN, all(a == ~SIGN)), b);
    } else {
        return wide_less(a, b);
    }
}
