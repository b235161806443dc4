//! The host's view of a buffer's elements. It shares nothing with the planner's.

use half::f16;
use serde::Serialize;
use std::cmp::Ordering;

/// The words of one element, of which only the first few are used.
pub type Value = [u32; 8];

/// A value whose first words are these.
pub fn value(words: &[u32]) -> Value {
    let mut value = Value::default();
    value[..words.len()].copy_from_slice(words);
    value
}

/// The name that a request's JSON gives to one of its enums.
pub fn name_of(choice: impl Serialize) -> String {
    let json = serde_json::to_value(choice).unwrap_or_default();
    json.as_str().unwrap_or_default().to_owned()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Unsigned,
    Signed,
    Float,
}

/// A scalar, a vector, or a structure, which is treated as a vector of words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub class: Class,
    /// The width of each component: 16, 32 or 64.
    pub bits: u32,
    pub components: usize,
}

impl Type {
    pub const U32: Self = Self::words(1);

    pub const fn words(components: usize) -> Self {
        Self { class: Class::Unsigned, bits: 32, components }
    }

    /// By the name that `--type` takes.
    pub fn named(name: &str) -> Option<Self> {
        let (class, bits, components) = match name {
            "u32" | "index" => (Class::Unsigned, 32, 1),
            "i32" => (Class::Signed, 32, 1),
            "f32" => (Class::Float, 32, 1),
            "f16" => (Class::Float, 16, 1),
            "u64" => (Class::Unsigned, 64, 1),
            "i64" => (Class::Signed, 64, 1),
            "f64" => (Class::Float, 64, 1),
            "vec2u" => (Class::Unsigned, 32, 2),
            "vec2i" => (Class::Signed, 32, 2),
            "vec2f" => (Class::Float, 32, 2),
            "vec4u" => (Class::Unsigned, 32, 4),
            "vec4i" => (Class::Signed, 32, 4),
            "vec4f" => (Class::Float, 32, 4),
            _ => return None,
        };
        Some(Self { class, bits, components })
    }

    /// The words that one element takes. A half takes none of its own.
    fn stride(self) -> usize {
        self.components * self.bits as usize / 32
    }

    pub fn get(self, buffer: &[u32], index: usize) -> Value {
        match self.stride() {
            0 => value(&[buffer[index / 2] >> (16 * (index % 2)) & 0xffff]),
            stride => value(&buffer[index * stride..][..stride]),
        }
    }

    pub fn set(self, buffer: &mut [u32], index: usize, element: Value) {
        match self.stride() {
            0 => {
                let shift = 16 * (index % 2);
                let other_half = buffer[index / 2] & !(0xffff << shift);
                buffer[index / 2] = other_half | (element[0] & 0xffff) << shift;
            }
            stride => buffer[index * stride..][..stride].copy_from_slice(&element[..stride]),
        }
    }

    /// A buffer of `count` elements, which `element` gives by index.
    pub fn buffer(self, count: usize, mut element: impl FnMut(usize) -> Value) -> Vec<u32> {
        let mut buffer = vec![0; (count * self.components * self.bits as usize).div_ceil(32)];
        for index in 0..count {
            self.set(&mut buffer, index, element(index));
        }
        buffer
    }

    /// The mask of a component's bits.
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    /// One component's bits.
    pub fn component(self, element: &Value, index: usize) -> u64 {
        match self.bits {
            64 => u64::from(element[2 * index]) | u64::from(element[2 * index + 1]) << 32,
            _ => element[index].into(),
        }
    }

    /// An element from each component's bits, which are cut to the type's width.
    pub fn compose(self, mut component: impl FnMut(usize) -> u64) -> Value {
        let mut element = Value::default();
        for index in 0..self.components {
            let bits = component(index) & self.mask();
            if self.bits == 64 {
                element[2 * index] = bits as u32;
                element[2 * index + 1] = (bits >> 32) as u32;
            } else {
                element[index] = bits as u32;
            }
        }
        element
    }

    pub fn as_signed(self, bits: u64) -> i64 {
        (bits << (64 - self.bits)).cast_signed() >> (64 - self.bits)
    }

    pub fn as_float(self, bits: u64) -> f64 {
        match self.bits {
            16 => f16::from_bits(bits as u16).to_f64(),
            32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// The bits of the nearest float of this width.
    pub fn float_bits(self, number: f64) -> u64 {
        match self.bits {
            16 => f16::from_f64(number).to_bits().into(),
            32 => (number as f32).to_bits().into(),
            _ => number.to_bits(),
        }
    }

    pub fn is_nan(self, bits: u64) -> bool {
        self.class == Class::Float && self.as_float(bits).is_nan()
    }

    /// Orders two components as numbers. The zeros are equal, and NaNs are equal and greatest.
    pub fn compare(self, a: u64, b: u64) -> Ordering {
        match self.class {
            Class::Unsigned => a.cmp(&b),
            Class::Signed => self.as_signed(a).cmp(&self.as_signed(b)),
            Class::Float => {
                let by_number = self.as_float(a).partial_cmp(&self.as_float(b));
                by_number.unwrap_or_else(|| self.is_nan(a).cmp(&self.is_nan(b)))
            }
        }
    }

    /// The bits at which mistakes gather: zeros, extremes, infinities and NaNs of both signs.
    pub fn edges(self) -> [u64; 9] {
        let sign = 1 << (self.bits - 1);
        let infinity = self.float_bits(f64::INFINITY);
        let nan = self.float_bits(f64::NAN);
        [0, 1, sign, sign - 1, self.mask(), infinity, sign | infinity, nan, sign | nan | 1]
    }
}
