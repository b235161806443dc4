// The bin of an integer, which is exactly floor(offset * bins / width).
//
// GPUs have no wide division. So a float estimates the quotient, and a remainder corrects it.
import parameters::{IS_SHARED, LOWER, UPPER};
import tile::wide::{multiply_words, wide_add, wide_less, wide_subtract};

const WIDTH = UPPER - LOWER;
// Signed and unsigned numbers subtract alike, so only the bits of the first value matter.
const FIRST_BITS = u32(LOWER & 0xffffffff);
// The width may be 2^32, and this always fits in a word.
const LAST_OFFSET = u32(WIDTH - 1);
const WIDE_WIDTH = vec2u(u32(WIDTH & 0xffffffff), u32(WIDTH / 0x100000000));
const INVERSE_WIDTH = 1.0 / f32(WIDTH);

fn is_in_range(bits: u32) -> bool {
    return bits - FIRST_BITS <= LAST_OFFSET;
}

// With few bins the estimate is within an eighth of a bin. Raised by that much, it is right or 1 too
// high. If it is too high, its fraction is small and its remainder is a small negative number.
fn bin_among_few(offset: u32, bins: u32) -> u32 {
    let estimate = f32(offset) * (f32(bins) * INVERSE_WIDTH) + 0.125;
    let bin = u32(estimate);
    let remainder = bitcast<i32>(offset * bins - bin * WIDE_WIDTH.x);
    return bin - u32((remainder < 0) & (fract(estimate) < 0.25));
}

// The estimate is lowered by more than its error, and then raised a bin at a time.
fn bin_among_many(offset: u32, bins: u32) -> u32 {
    const JUST_UNDER_ONE = 1.0 - 0x1p-19;
    var bin = u32(f32(offset) * (f32(bins) * INVERSE_WIDTH * JUST_UNDER_ONE));
    let below = wide_add(multiply_words(bin, LAST_OFFSET), vec2u(bin, 0u));
    var remainder = wide_subtract(multiply_words(offset, bins), below);
    while !wide_less(remainder, WIDE_WIDTH) {
        remainder = wide_subtract(remainder, WIDE_WIDTH);
        bin++;
    }
    return bin;
}

fn bin_of(bits: u32, bins: u32) -> u32 {
    let offset = bits - FIRST_BITS;
    // Where each value has a bin, as in a grid's cells, there is nothing to divide.
    if bins - 1u == LAST_OFFSET {
        return offset;
    }
    if IS_SHARED {
        return bin_among_few(offset, bins);
    } else {
        return bin_among_many(offset, bins);
    }
}
