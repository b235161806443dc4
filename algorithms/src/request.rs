//! What to plan. The command's flags and the bindings' fields both come from `Request`.

use serde::{Deserialize, Serialize};

/// Why a request cannot be planned, or a plan cannot be recorded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub(crate) String);

/// What to do to a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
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
}

/// One algorithm, on up to some number of elements.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Request {
    /// What to do.
    pub algorithm: Algorithm,
    /// The type of the keys, or of the input.
    #[cfg_attr(feature = "clap", arg(long = "type", value_name = "TYPE"))]
    #[serde(rename = "type")]
    pub element: Element,
    /// The most elements. A larger count is taken as this.
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub max_count: u32,
    /// For a sort: the type of the value that goes with each key.
    #[cfg_attr(feature = "clap", arg(long, value_name = "TYPE"))]
    pub values: Option<Element>,
    /// For a sort: the greatest key comes first.
    #[cfg_attr(feature = "clap", arg(long))]
    #[serde(default)]
    pub descending: bool,
    /// For a sort: the lowest bit of each key that counts.
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub first_bit: Option<u32>,
    /// For a sort: how many bits count.
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub bits: Option<u32>,
    /// For a scan: each result leaves out its own element.
    #[cfg_attr(feature = "clap", arg(long))]
    #[serde(default)]
    pub exclusive: bool,
    /// For a scan or a reduction: the operator, if not `add`.
    #[cfg_attr(feature = "clap", arg(long))]
    pub operator: Option<Operator>,
    /// WGSL with your own `combine` and `identity`, or for compaction `keep`.
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE"))]
    pub source: Option<String>,
    /// The largest storage buffer that the device binds, if not 128 MiB.
    #[cfg_attr(feature = "clap", arg(long, value_name = "BYTES"))]
    pub max_buffer_bytes: Option<u64>,
    /// For tests: every third workgroup tells the others nothing, as if it never ran.
    #[doc(hidden)]
    #[cfg_attr(feature = "clap", arg(skip))]
    #[serde(skip)]
    pub stalls: bool,
}

impl Element {
    /// The 32-bit words in one.
    pub fn words(self) -> u32 {
        match self {
            Self::U32 | Self::I32 | Self::F32 => 1,
            Self::U64 | Self::I64 | Self::F64 | Self::Vec2u | Self::Vec2i | Self::Vec2f => 2,
            Self::Vec4u | Self::Vec4i | Self::Vec4f => 4,
        }
    }

    /// Whether it is made of floats.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64 | Self::Vec2f | Self::Vec4f)
    }

    /// Whether it is made of signed integers.
    pub fn is_signed(self) -> bool {
        matches!(self, Self::I32 | Self::I64 | Self::Vec2i | Self::Vec4i)
    }

    fn is_wide(self) -> bool {
        matches!(self, Self::U64 | Self::I64 | Self::F64)
    }

    /// WGSL's type for its bits.
    pub(crate) fn bits_type(self) -> String {
        if self.words() == 1 { "u32".to_owned() } else { format!("vec{}u", self.words()) }
    }

    /// WGSL has no 64-bit types, so those are their bits.
    pub(crate) fn wgsl(self) -> String {
        if self.is_wide() { self.bits_type() } else { format!("{self:?}").to_lowercase() }
    }
}

impl Request {
    /// With every other choice at its default.
    pub fn new(algorithm: Algorithm, element: Element, max_count: u32) -> Self {
        Self {
            algorithm,
            element,
            max_count,
            values: None,
            descending: false,
            first_bit: None,
            bits: None,
            exclusive: false,
            operator: None,
            source: None,
            max_buffer_bytes: None,
            stalls: false,
        }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        use Algorithm::*;
        let (ty, refuse) = (self.element, |cause: &str| Err(Error(cause.to_owned())));
        let flags: [(&str, bool, &[Algorithm]); 7] = [
            ("values", self.values.is_some(), &[Sort]),
            ("descending", self.descending, &[Sort]),
            ("first-bit", self.first_bit.is_some(), &[Sort]),
            ("bits", self.bits.is_some(), &[Sort]),
            ("exclusive", self.exclusive, &[Scan]),
            ("operator", self.operator.is_some(), &[Scan, Reduce]),
            ("source", self.source.is_some(), &[Scan, Reduce, Compact]),
        ];
        if let Some((flag, ..)) = flags
            .iter()
            .find(|(_, is_given, takers)| *is_given && !takers.contains(&self.algorithm))
        {
            return refuse(&format!("{:?} takes no --{flag}", self.algorithm).to_lowercase());
        }
        let end = u64::from(self.first_bit.unwrap_or(0)) + u64::from(self.bits.unwrap_or(1));
        match (self.algorithm, self.operator) {
            (Sort, _) if ty.words() > 1 && !ty.is_wide() => refuse("a sort's keys must be scalars"),
            (Sort, _) if self.bits == Some(0) || end > (32 * ty.words()).into() => {
                refuse(&format!(
                    "the range of bits must lie within the keys' {}, and not be empty",
                    32 * ty.words()
                ))
            }
            (Scan | Reduce, _) if ty.is_wide() => {
                refuse("WGSL has no 64-bit arithmetic: fold vec2u with your own --source")
            }
            (_, Some(_)) if self.source.is_some() => {
                refuse("give --operator or --source, and not both")
            }
            (_, Some(Operator::And | Operator::Or | Operator::Xor)) if ty.is_float() => {
                refuse("floats have no bitwise operators")
            }
            _ => Ok(()),
        }
    }
}
