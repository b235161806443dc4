//! The values that a result is allowed to have, and checks of an output buffer against them.

use crate::case::{
    number::{self, from_float, to_float},
    program::POISON,
};
use serde::{Deserialize, Serialize};
use spirv_group_builtins::{Class, Scalar};

/// The values that one scalar of a result is allowed to have.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Expected {
    /// Exactly these bits.
    Bits(u64),
    /// The specification leaves the result undefined.
    Anything,
    /// Any NaN.
    Nan,
    /// A zero of either sign.
    Zero,
    /// Any NaN, or these bits. A minimum or maximum of only NaNs may give a NaN or its identity.
    NanOr(u64),
    /// A float that differs from `value` by at most `error`.
    Within { value: f64, error: f64 },
}

impl Expected {
    /// Whether a scalar with these bits is allowed.
    pub fn admits(self, scalar: Scalar, bits: u64) -> bool {
        let float = to_float(scalar, bits);
        match self {
            Self::Bits(wanted) => bits == wanted,
            Self::Anything => true,
            Self::Nan => float.is_nan(),
            Self::Zero => float == 0.0,
            Self::NanOr(wanted) => float.is_nan() || bits == wanted,
            Self::Within { value, error } => (float - value).abs() <= error,
        }
    }

    pub fn show(self, scalar: Scalar) -> String {
        match self {
            Self::Bits(bits) => number::show(scalar, bits),
            Self::Anything => "anything".to_owned(),
            Self::Nan => "NaN".to_owned(),
            Self::Zero => "a zero".to_owned(),
            Self::NanOr(bits) => format!("NaN or {}", number::show(scalar, bits)),
            Self::Within { value, error } => format!("{value:?} within {error:e}"),
        }
    }

    /// Relaxes an infinite result for a device that may assume there are no infinities. Such a device
    /// gets finite inputs, so this affects only the identity of a minimum or maximum.
    pub fn with_no_infinity(self, scalar: Scalar) -> Self {
        match self {
            Self::Bits(bits)
                if scalar.class() == Class::Float && to_float(scalar, bits).is_infinite() =>
            {
                Self::Anything
            }
            other => other,
        }
    }

    /// Exactly this float, or any NaN if it is a NaN.
    pub fn float(scalar: Scalar, value: f64) -> Self {
        if value.is_nan() { Self::Nan } else { Self::Bits(from_float(scalar, value)) }
    }
}

/// What one scalar of the output buffer must be. A saved case has a list of these.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Check {
    /// The offset of the scalar's first word in the buffer.
    pub word: usize,
    #[serde(rename = "type", with = "by_name")]
    pub scalar: Scalar,
    pub expected: Expected,
}

/// Stores a scalar type in JSON by its name, such as "f32".
mod by_name {
    use serde::{Deserialize, Deserializer, Serializer, de::Error};
    use spirv_group_builtins::Scalar;

    pub fn serialize<S: Serializer>(scalar: &Scalar, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(scalar)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Scalar, D::Error> {
        let name = String::deserialize(deserializer)?;
        Scalar::ALL
            .into_iter()
            .find(|scalar| scalar.to_string() == name)
            .ok_or_else(|| D::Error::custom(format!("no type is named `{name}`")))
    }
}

impl Check {
    /// A check that nothing has written to a word of the output.
    pub fn untouched(word: usize) -> Self {
        Self { word, scalar: Scalar::I32, expected: Expected::Bits(POISON.into()) }
    }

    /// Describes how an output buffer fails this check, or returns `None` if it passes.
    pub fn fault(&self, output: &[u32]) -> Option<String> {
        let words = output.get(self.word..).unwrap_or_default();
        if words.len() < number::words(self.scalar) {
            return Some("the output is too short".to_owned());
        }
        let bits = number::read(self.scalar, words, 0);
        if self.expected.admits(self.scalar, bits) {
            return None;
        }
        let expected = self.expected.show(self.scalar);
        let actual = number::show(self.scalar, bits);
        let unwritten = if words[0] == POISON { ", the poison: nothing was written" } else { "" };
        Some(format!("expected {expected}, got {actual}{unwritten}"))
    }
}
