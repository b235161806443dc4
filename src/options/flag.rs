//! The description of one option, and how each type of value is parsed from text.

#![allow(
    missing_docs,
    reason = "only the command and the tests that write the bindings' types see these"
)]

use super::choices::{Constant, Format, KeepNative};
use super::env::TargetEnv;
use crate::error::{Error, Result};
use spirv_group_builtins::Tuning;
use std::{collections::BTreeMap, fmt::Display, str::FromStr};

/// The kind of value that an option takes, which decides its type in each binding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    Switch,
    Number,
    Text,
    OneOf(&'static [&'static str]),
    /// A comma-separated list of names.
    List,
    /// `KEY=VALUE`, any number of times.
    Pairs {
        has_number_keys: bool,
    },
    Path,
    /// A file. The command and Python take its path, and the other bindings take its contents.
    File,
}

/// An option's heading in the help.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    /// The option affects only the output, so the `check` command does not take it.
    Output,
    Selection,
    Target,
    Promise,
}

/// One option of a struct `T`.
#[derive(Debug)]
pub struct Flag<T> {
    pub name: &'static str,
    /// What stands for the value in the help, such as the `N` of `--subgroup-size N`.
    pub placeholder: &'static str,
    pub help: &'static str,
    pub topic: Topic,
    pub takes: Takes,
    /// Parses a value, and stores it in the struct.
    pub set: fn(&mut T, &str) -> Result<()>,
}

/// The type of a field that an option sets.
pub trait Field {
    const TAKES: Takes;

    /// Parses a value into the field. A map adds an entry, and other types are overwritten.
    fn set(&mut self, text: &str) -> Result<()>;
}

pub fn parse<T: FromStr<Err: Display>>(text: &str) -> Result<T> {
    text.parse().map_err(|why| Error::target(format!("{why}")))
}

/// Implements `Field` for each type, from the kind of value that it takes and its parser.
macro_rules! fields {
    ($($ty:ty: $takes:expr, $read:expr;)*) => {$(
        impl Field for $ty {
            const TAKES: Takes = $takes;

            fn set(&mut self, text: &str) -> Result<()> {
                *self = $read(text)?;
                Ok(())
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

/// Parses `KEY=VALUE`, and adds it to a map.
fn insert_pair<K: Ord + FromStr<Err: Display>>(
    map: &mut BTreeMap<K, Constant>,
    text: &str,
) -> Result<()> {
    let (key, value) = text.split_once('=').ok_or_else(|| Error::target("it is not KEY=VALUE"))?;
    map.insert(parse(key.trim())?, value.trim().parse()?);
    Ok(())
}

impl Field for BTreeMap<u32, Constant> {
    const TAKES: Takes = Takes::Pairs { has_number_keys: true };

    fn set(&mut self, text: &str) -> Result<()> {
        insert_pair(self, text)
    }
}

impl Field for BTreeMap<String, Constant> {
    const TAKES: Takes = Takes::Pairs { has_number_keys: false };

    fn set(&mut self, text: &str) -> Result<()> {
        insert_pair(self, text)
    }
}
