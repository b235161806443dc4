// Unsigned 64-bit arithmetic on pairs of words. The low word is first.

fn wide_add(a: vec2u, b: vec2u) -> vec2u {
    let low = a.x + b.x;
    return vec2u(low, a.y + b.y + u32(low < a.x));
}

fn wide_subtract(a: vec2u, b: vec2u) -> vec2u {
    return vec2u(a.x - b.x, a.y - b.y - u32(a.x < b.x));
}

fn wide_less(a: vec2u, b: vec2u) -> bool {
    return select(a.y < b.y, a.x < b.x, a.y == b.y);
}

fn wide_is_zero(a: vec2u) -> bool {
    return (a.x | a.y) == 0u;
}

// The whole product of two words, from the products of their halves.
fn multiply_words(a: u32, b: u32) -> vec2u {
    let lowest = (a & 0xffffu) * (b & 0xffffu);
    let first_middle = (a >> 16u) * (b & 0xffffu) + (lowest >> 16u);
    let second_middle = (a & 0xffffu) * (b >> 16u) + (first_middle & 0xffffu);
    return vec2u(a * b, (a >> 16u) * (b >> 16u) + (first_middle >> 16u) + (second_middle >> 16u));
}

// The low 64 bits of the product.
fn wide_multiply(a: vec2u, b: vec2u) -> vec2u {
    return multiply_words(a.x, b.x) + vec2u(0u, a.x * b.y + a.y * b.x);
}

fn wide_leading_zeros(a: vec2u) -> u32 {
    return select(countLeadingZeros(a.y), 32u + countLeadingZeros(a.x), a.y == 0u);
}

// `bits` is below 64. A word cannot be shifted by 32, so what crosses between them takes two shifts.
fn wide_shift_left(a: vec2u, bits: u32) -> vec2u {
    let shift = bits & 31u;
    let near = vec2u(a.x << shift, (a.y << shift) | ((a.x >> 1u) >> (31u - shift)));
    return select(near, vec2u(0u, near.x), bits >= 32u);
}

// `bits` is below 64.
fn wide_shift_right(a: vec2u, bits: u32) -> vec2u {
    let shift = bits & 31u;
    let near = vec2u((a.x >> shift) | ((a.y << 1u) << (31u - shift)), a.y >> shift);
    return select(near, vec2u(near.y, 0u), bits >= 32u);
}
