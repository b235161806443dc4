//! Changes to a module that come before linking, so that the plan can use them.

mod entry_point;
mod specialise;

use crate::{error::Result, module::Module, options::Options};
use spirv_group_builtins::spirv::MAGIC_NUMBER;
use std::borrow::Cow;

/// The module in this machine's byte order, with its constants fixed and its entry point chosen.
pub fn prepare<'a>(words: &'a [u32], options: &Options) -> Result<Cow<'a, [u32]>> {
    let mut words: Cow<[u32]> = match words.first() == Some(&MAGIC_NUMBER.swap_bytes()) {
        true => words.iter().map(|word| word.swap_bytes()).collect(),
        false => words.into(),
    };
    if !options.specializations.is_empty() {
        words = specialise::fix(&Module::read(&words)?, &options.specializations)?.into();
        words = specialise::fold(&Module::read(&words)?).into();
    }
    if let Some(name) = &options.entry_point {
        words = entry_point::keep_only(&Module::read(&words)?, name)?.into();
    }
    Ok(words)
}

#[cfg(feature = "naga")]
pub use entry_point::no_such_entry_point;
