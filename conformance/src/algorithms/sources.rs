//! Sources that several algorithms' cases use, each in WGSL and for the host.

use super::{
    case::{Source, buffers},
    element::value,
};

/// Composes maps `x -> a * x + b`, held as `vec2u(a, b)`. Composition does not commute.
pub fn compose() -> Source {
    Source {
        wgsl:
            "fn combine(a: vec2u, b: vec2u) -> vec2u { return vec2u(a.x * b.x, a.y * b.x + b.y); }
               fn identity() -> vec2u { return vec2u(1, 0); }",
        // Odd factors keep every earlier element in the result.
        element: Some(|rng| value(&[rng.u32(..) | 1, rng.u32(..)])),
        identity: value(&[1, 0]),
        combine: Some(|a, b, _| {
            value(&[a[0].wrapping_mul(b[0]), a[1].wrapping_mul(b[0]).wrapping_add(b[1])])
        }),
        ..Source::default()
    }
}

/// A structure of three types, which does not commute. It declares `max`, `TILE` and `Sum`, which
/// must not disturb the algorithm's own code.
pub fn statistics() -> Source {
    Source {
        wgsl: "struct Element { sum: f32, greatest: i32, last: u32 }
               alias Sum = f32;
               const TILE = 0u;
               fn max(a: i32, b: i32) -> i32 { return select(a, b, a < b); }
               fn combine(a: Element, b: Element) -> Element {
                   let last = select(b.last, a.last, b.last == TILE);
                   return Element(Sum(a.sum + b.sum), max(a.greatest, b.greatest), last);
               }
               fn identity() -> Element { return Element(0, -2147483647 - 1, TILE); }",
        element_words: 3,
        element: Some(|rng| {
            let last = if rng.u8(..) == 0 { rng.u32(..) } else { 0 };
            value(&[(rng.i32(-3..=3) as f32).to_bits(), rng.u32(..), last])
        }),
        identity: value(&[0, i32::MIN.cast_unsigned(), 0]),
        combine: Some(|a, b, _| {
            let sum = f32::from_bits(a[0]) + f32::from_bits(b[0]);
            let greatest = a[1].cast_signed().max(b[1].cast_signed());
            value(&[sum.to_bits(), greatest.cast_unsigned(), if b[2] == 0 { a[2] } else { b[2] }])
        }),
        ..Source::default()
    }
}

/// Adds `u32`s modulo a number that it reads from a uniform buffer of its own.
pub fn modular_sum() -> Source {
    const MODULUS: u32 = 1_000_003;
    Source {
        wgsl: "@group(1) @binding(0) var<uniform> modulus: vec4u;
               fn combine(a: u32, b: u32) -> u32 { return (a + b) % modulus.z; }
               fn identity() -> u32 { return 0; }",
        element: Some(|rng| value(&[rng.u32(..MODULUS)])),
        resources: Some(|_| buffers([("modulus", vec![2, 3, MODULUS, 5])])),
        combine: Some(|a, b, given| value(&[(a[0] + b[0]) % given["modulus"][2]])),
        ..Source::default()
    }
}

/// Computes `u32`s that stay the same for a few positions, from a table in a buffer of its own.
pub fn steps() -> Source {
    Source {
        wgsl: "@group(1) @binding(1) var<storage> heights: array<u32, 5>;
               fn load(i: u32) -> u32 { return heights[i / 3 % 5] + i / 1000; }",
        resources: Some(|_| buffers([("heights", vec![9, 9, 2, 70, 4])])),
        load: Some(|index, given| value(&[given["heights"][index / 3 % 5] + index as u32 / 1000])),
        ..Source::default()
    }
}
