//! The words that a request chooses among.

use serde::{Deserialize, Serialize};

/// What to do to a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Algorithm {
    /// Sorts `keys`, and any `values` with them, stably and in place.
    Sort,
    /// Writes each prefix of `input` to `output`.
    Scan,
    /// Writes the fold of `input` to `output`.
    Reduce,
    /// Copies some of `input` to `output`, in order, and writes how many to `kept`.
    Compact,
    /// Finds the runs of equal `keys`, and may fold `values` for each.
    Runs,
    /// Writes the greatest `keys` of each row to `top_keys`, and their positions to `top_indices`.
    TopK,
    /// Counts the elements of `input` in each of some equal bins.
    Histogram,
    /// Gives each length in `input` that many slots of `output`, which get its position.
    Expand,
    /// Writes where each of `queries` belongs among the sorted `keys`.
    Search,
    /// Merges the sorted `keys` and `second` into `output`, stably.
    Merge,
}

impl Algorithm {
    /// Its name in the command and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sort => "sort",
            Self::Scan => "scan",
            Self::Reduce => "reduce",
            Self::Compact => "compact",
            Self::Runs => "runs",
            Self::TopK => "top-k",
            Self::Histogram => "histogram",
            Self::Expand => "expand",
            Self::Search => "search",
            Self::Merge => "merge",
        }
    }
}

/// The type of a buffer's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names are WGSL's")]
pub enum Element {
    U32,
    I32,
    F32,
    U64,
    I64,
    F64,
    Vec2u,
    Vec2i,
    Vec2f,
    Vec4u,
    Vec4i,
    Vec4f,
    /// The source's type `Element`, or for values its type `Value`.
    Struct,
    /// Keys of 16 bits, two to a word.
    F16,
    /// For a sort's values: each key's original position, as a `u32`.
    Index,
}

impl Element {
    /// The 32-bit words that a shader holds one in. It is 0 for `Struct`, whose size only the source knows.
    pub fn words(self) -> u32 {
        match self {
            Self::U32 | Self::I32 | Self::F32 | Self::F16 | Self::Index => 1,
            Self::U64 | Self::I64 | Self::F64 | Self::Vec2u | Self::Vec2i | Self::Vec2f => 2,
            Self::Vec4u | Self::Vec4i | Self::Vec4f => 4,
            Self::Struct => 0,
        }
    }

    /// Whether it is made of floats.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64 | Self::Vec2f | Self::Vec4f)
    }

    /// Whether it is made of signed integers.
    pub fn is_signed(self) -> bool {
        matches!(self, Self::I32 | Self::I64 | Self::Vec2i | Self::Vec4i)
    }

    /// Whether it is a 64-bit scalar, which shaders hold as two words with the low one first.
    pub(crate) fn is_wide(self) -> bool {
        matches!(self, Self::U64 | Self::I64 | Self::F64)
    }

    pub(crate) fn is_scalar(self) -> bool {
        self.words() == 1 || self.is_wide()
    }
}

/// A built-in operator. On vectors it acts on each component.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names say it")]
pub enum Operator {
    Add,
    Mul,
    Min,
    Max,
    And,
    Or,
    Xor,
    /// The least scalar, and its first position.
    Argmin,
    /// The greatest scalar, and its first position.
    Argmax,
}

/// Where a search puts a query among the keys that equal it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Side {
    /// Before them, which is the lower bound.
    Left,
    /// After them, which is the upper bound.
    Right,
}
