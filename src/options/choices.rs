//! The small types that options are made of.

use crate::error::Error;
use std::{path::PathBuf, str::FromStr};

/// What checks the output.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Validation {
    /// The spirv-val inside this library. Without the `spirv-tools` feature it is an error.
    #[default]
    Embedded,
    /// This `spirv-val` program.
    External(PathBuf),
    /// Nothing.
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
    /// HLSL for shader model 6. Needs what `Msl` does.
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
    /// Those at workgroup scope.
    pub workgroup: bool,
    /// Those at subgroup scope.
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
    /// Floats take it too, and booleans take 0 and 1.
    Integer(i128),
    /// A finite number.
    Float(f64),
}

impl FromStr for Constant {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let hexadecimal = || i128::from_str_radix(text.strip_prefix("0x")?, 16).ok();
        (text.to_lowercase().parse().ok().map(Self::Bool))
            .or_else(|| text.parse().ok().or_else(hexadecimal).map(Self::Integer))
            .or_else(|| {
                text.parse().ok().filter(|number: &f64| number.is_finite()).map(Self::Float)
            })
            .ok_or_else(|| Error::target(format!("`{text}` is not a number, true or false")))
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
