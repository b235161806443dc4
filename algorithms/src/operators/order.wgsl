// Keys for 32-bit scalars and for each component of their vectors. The lower key is the better one.
// Any number is better than a NaN, and a NaN is better than no element at all.
import element::{Element};
import parameters::{IS_FLOAT, IS_SIGNED, WANTS_GREATEST};

const NO_KEY = 0xffffffffu;
const NAN_KEY = 0xfffffffeu;
const SIGN = 0x80000000u;
const INFINITY = 0x7f800000u;
const QUIET_NAN = 0x7fc00000u;
const REVERSAL = select(0u, ~0u, WANTS_GREATEST);
const INTEGER_FLIP = REVERSAL ^ select(0u, SIGN, IS_SIGNED);
const WORST_FLOAT = INFINITY | select(0u, SIGN, WANTS_GREATEST);

fn key_of(bits: Element) -> Element {
    if IS_FLOAT {
        let ascending = select(bits | Element(SIGN), ~bits, bits >= Element(SIGN));
        let is_nan = (bits & Element(~SIGN)) > Element(INFINITY);
        return select(ascending ^ Element(REVERSAL), Element(NAN_KEY), is_nan);
    } else {
        return bits ^ Element(INTEGER_FLIP);
    }
}

fn element_of(key: Element) -> Element {
    if IS_FLOAT {
        let ascending = key ^ Element(REVERSAL);
        let number = select(~ascending, ascending & Element(~SIGN), ascending >= Element(SIGN));
        let special = select(Element(QUIET_NAN), Element(WORST_FLOAT), key == Element(NO_KEY));
        return select(number, special, key >= Element(NAN_KEY));
    } else {
        return key ^ Element(INTEGER_FLIP);
    }
}

fn better_key(a: Element, b: Element) -> Element {
    return min(a, b);
}

// For scalars. The keys of the two zeros are SIGN - 1 and SIGN, and here they tie.
fn is_better(a: u32, b: u32) -> bool {
    if IS_FLOAT {
        return select(a, SIGN, a == SIGN - 1u) < b;
    } else {
        return a < b;
    }
}
