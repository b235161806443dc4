//! What a result may be, and where it is.

use crate::case::{
    number::{self, from_float, to_float},
    program::POISON,
};
use serde::{Deserialize, Serialize};
use spirv_group_builtins::{Class, Scalar};

/// What one component of a result may be.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Expected {
    Bits(u64),
    /// The specification leaves it undefined.
    Anything,
    Nan,
    /// A zero of either sign.
    Zero,
    /// A min or max of nothing but NaN.
    NanOr(u64),
    Within {
        value: f64,
        error: f64,
    },
}

impl Expected {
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

    /// Among finite inputs, only the identity of a min or max is infinite.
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

    pub fn float(scalar: Scalar, value: f64) -> Self {
        if value.is_nan() { Self::Nan } else { Self::Bits(from_float(scalar, value)) }
    }
}

/// One scalar of the output buffer. A saved case has a list of these.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Check {
    /// The offset of its first word.
    pub word: usize,
    #[serde(rename = "type", with = "by_name")]
    pub scalar: Scalar,
    pub expected: Expected,
}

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
            .find(|own| own.to_string() == name)
            .ok_or_else(|| D::Error::custom(format!("no type is named `{name}`")))
    }
}

impl Check {
    /// What is wrong with an output, if anything is.
    pub fn fault(&self, output: &[u32]) -> Option<String> {
        let Some(words) =
            output.get(self.word..).filter(|words| words.len() >= number::words(self.scalar))
        else {
            return Some("the output is too short".to_owned());
        };
        let actual = number::read(self.scalar, words, 0);
        let unwritten = if words[0] == POISON { ", the poison: nothing was written" } else { "" };
        let wrong = || {
            format!(
                "expected {}, got {}{unwritten}",
                self.expected.show(self.scalar),
                number::show(self.scalar, actual)
            )
        };
        (!self.expected.admits(self.scalar, actual)).then(wrong)
    }
}
