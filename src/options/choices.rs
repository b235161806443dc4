//! The types of individual options' values.

use crate::error::Error;
use std::{path::PathBuf, str::FromStr};

/// Which validator checks the output.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Validation {
    /// The copy of spirv-val that is built into this library. Without the `spirv-tools` feature,
    /// linking with this choice is an error.
    #[default]
    Embedded,
    /// The `spirv-val` program at this path.
    External(PathBuf),
    /// The output is not validated.
    Skip,
}

/// An output language.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Binary SPIR-V.
    #[default]
    Spv,
    /// SPIR-V assembly. Needs the `spirv-tools` feature.
    Spvasm,
    /// The Metal Shading Language. Needs the `naga` feature, or for SPIR-V input `spirv-cross`.
    Msl,
    /// WGSL. Needs the `naga` feature.
    Wgsl,
    /// HLSL for shader model 6. Needs the same features as `Msl`.
    Hlsl,
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Ok(match &*name.to_lowercase() {
            "spv" => Self::Spv,
            "spvasm" => Self::Spvasm,
            "msl" | "metal" => Self::Msl,
            "wgsl" => Self::Wgsl,
            "hlsl" => Self::Hlsl,
            _ => {
                return Err(Error::target(format!(
                    "`{name}` is not one of spv, spvasm, msl, wgsl, hlsl"
                )));
            }
        })
    }
}

/// The scopes whose bare `OpGroup*` instructions are left to the driver.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct KeepNative {
    /// Whether instructions at workgroup scope are left to the driver.
    pub workgroup: bool,
    /// Whether instructions at subgroup scope are left to the driver.
    pub subgroup: bool,
}

impl FromStr for KeepNative {
    type Err = Error;

    /// Reads `workgroup`, `subgroup`, or both with a comma between.
    fn from_str(list: &str) -> Result<Self, Error> {
        list.split(',').try_fold(Self::default(), |kept, name| match name.trim() {
            "workgroup" => Ok(Self { workgroup: true, ..kept }),
            "subgroup" => Ok(Self { subgroup: true, ..kept }),
            _ => Err(Error::target(format!("`{name}` is not workgroup or subgroup"))),
        })
    }
}

/// A value for a specialisation constant or an `override`. It must fit that constant's type.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Constant {
    /// `true` or `false`.
    Bool(bool),
    /// An integer. It is also accepted for a float, and 0 and 1 are accepted for a Boolean.
    Integer(i128),
    /// A finite number.
    Float(f64),
}

impl FromStr for Constant {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if let Ok(truth) = text.to_lowercase().parse() {
            return Ok(Self::Bool(truth));
        }
        if let Ok(integer) = text.parse() {
            return Ok(Self::Integer(integer));
        }
        if let Some(digits) = text.strip_prefix("0x")
            && let Ok(integer) = i128::from_str_radix(digits, 16)
        {
            return Ok(Self::Integer(integer));
        }
        match text.parse::<f64>() {
            Ok(float) if float.is_finite() => Ok(Self::Float(float)),
            _ => Err(Error::target(format!("`{text}` is not a number, true or false"))),
        }
    }
}

impl Constant {
    pub(crate) fn as_bool(self) -> Option<bool> {
        match self {
            Self::Bool(truth) => Some(truth),
            Self::Integer(number @ 0..=1) => Some(number == 1),
            _ => None,
        }
    }

    pub(crate) fn as_float(self) -> Option<f64> {
        match self {
            Self::Bool(_) => None,
            Self::Integer(number) => Some(number as f64),
            Self::Float(number) => Some(number),
        }
    }
}
