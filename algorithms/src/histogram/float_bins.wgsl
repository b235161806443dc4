// The bin of a float.
//
// An estimate finds the nearest edge between bins, and one comparison says on which side of it the
// number is. That comparison has no division, so it is exact whenever its products are.
import parameters::{IS_HALF, LOWER, UPPER};

const LOW = f32(LOWER);
const HIGH = f32(UPPER);
const INVERSE_WIDTH = 1.0 / (HIGH - LOW);
const SIGN = 0x80000000u;
const HALF_INFINITY = 0x7c000000u;
const NAN = 0x7fc00000u;

// A driver may convert a half that is no finite number to anything, so that is done by its bits.
fn single_bits(bits: u32) -> u32 {
    if IS_HALF {
        return select(bitcast<u32>(unpack2x16float(bits).y), NAN, (bits & ~SIGN) >= HALF_INFINITY);
    } else {
        return bits;
    }
}

// An integer in the same order as the float. The zeros are equal, and NaNs are beyond the infinities.
fn ordered(bits: u32) -> i32 {
    let magnitude = i32(bits & ~SIGN);
    return select(magnitude, -magnitude, bits >= SIGN);
}

fn is_in_range(bits: u32) -> bool {
    let number = ordered(single_bits(bits));
    return (number >= ordered(bitcast<u32>(LOW))) & (number < ordered(bitcast<u32>(HIGH)));
}

fn bin_of(bits: u32, bins: u32) -> u32 {
    let number = bitcast<f32>(single_bits(bits));
    let all_bins = f32(bins);
    let edge = round((number - LOW) * INVERSE_WIDTH * all_bins);
    let is_below = number * all_bins < LOW * (all_bins - edge) + HIGH * edge;
    return u32(clamp(edge - f32(is_below), 0.0, all_bins - 1.0));
}
