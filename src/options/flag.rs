//! What a row of the table of options says, and how its value is read from text.

#![allow(
    missing_docs,
    reason = "only the command and the tests that write the bindings' types see these"
)]

use super::choices::{Constant, Format, KeepNative};
use super::env::TargetEnv;
use crate::error::{Error, Result};
use spirv_group_builtins::Tuning;
use std::{collections::BTreeMap, fmt::Display, str::FromStr};

/// What an option's value is, which decides its type in each binding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    Switch,
    Number,
    Text,
    OneOf(&'static [&'static str]),
    /// Names with commas between them.
    List,
    /// `KEY=VALUE`, any number of times.
    Pairs {
        has_number_keys: bool,
    },
    Path,
    /// The command and Python take a file's path, and the others its text.
    File,
}

/// An option's heading in the help.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    /// It shapes only the output, so `check` does not take it.
    Output,
    Selection,
    Target,
    Promise,
}

/// One option of a struct `T`.
#[derive(Debug)]
pub struct Flag<T> {
    pub name: &'static str,
    /// As in `--subgroup-size N`.
    pub placeholder: &'static str,
    pub help: &'static str,
    pub topic: Topic,
    pub takes: Takes,
    pub set: fn(&mut T, &str) -> Result<()>,
}

/// The type of a field that an option sets.
pub trait Field {
    const TAKES: Takes;

    fn set(&mut self, text: &str) -> Result<()>;
}

pub fn parse<T: FromStr<Err: Display>>(text: &str) -> Result<T> {
    text.parse().map_err(|why| Error::target(format!("{why}")))
}

macro_rules! fields {
    ($($ty:ty: $takes:expr, $read:expr;)*) => {$(
        impl Field for $ty {
            const TAKES: Takes = $takes;

            fn set(&mut self, text: &str) -> Result<()> {
                $read(text).map(|value| *self = value)
            }
        }
    )*};
}

fields! {
    bool: Takes::Switch, parse;
    Option<u32>: Takes::Number, |text| parse(text).map(Some);
    Option<String>: Takes::Text, |text| parse(text).map(Some);
    Option<TargetEnv>: Takes::Text, |text| TargetEnv::from_str(text).map(Some);
    Format: Takes::OneOf(&["spv", "spvasm", "msl", "wgsl", "hlsl"]), Format::from_str;
    Tuning: Takes::OneOf(Tuning::NAMES), parse;
    KeepNative: Takes::List, KeepNative::from_str;
}

fn pair<K: FromStr<Err: Display>>(text: &str) -> Result<(K, Constant)> {
    let (key, value) = text.split_once('=').ok_or_else(|| Error::target("it is not KEY=VALUE"))?;
    Ok((parse(key.trim())?, value.trim().parse()?))
}

impl Field for BTreeMap<u32, Constant> {
    const TAKES: Takes = Takes::Pairs { has_number_keys: true };

    fn set(&mut self, text: &str) -> Result<()> {
        pair(text).map(|pair| self.extend([pair]))
    }
}

impl Field for BTreeMap<String, Constant> {
    const TAKES: Takes = Takes::Pairs { has_number_keys: false };

    fn set(&mut self, text: &str) -> Result<()> {
        pair(text).map(|pair| self.extend([pair]))
    }
}
