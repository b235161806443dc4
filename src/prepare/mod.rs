//! Changes to a module that come before linking, so that the plan can use them.

mod entry_point;
mod operators;
mod specialise;

use crate::{
    error::Result,
    find::INSTRUCTION_SET,
    module::{HEADER_WORDS, Instruction, Module},
    options::Options,
};
use spirv_group_builtins::spirv::{MAGIC_NUMBER, Op};
use std::borrow::Cow;

/// It saves indexing a module twice.
fn has_marked_calls(words: &[u32]) -> bool {
    let all = std::iter::successors(Instruction::at(words, HEADER_WORDS), |last| {
        Instruction::at(words, last.span().end)
    });
    all.take_while(|own| !own.is(Op::MemoryModel))
        .any(|own| own.is(Op::ExtInstImport) && own.string(2).0 == INSTRUCTION_SET)
}

/// The module in this machine's byte order, with its operators as functions, its constants fixed and
/// its entry point chosen.
pub fn prepare<'a>(words: &'a [u32], options: &Options) -> Result<Cow<'a, [u32]>> {
    let mut words: Cow<[u32]> = match words.first() == Some(&MAGIC_NUMBER.swap_bytes()) {
        true => words.iter().map(|word| word.swap_bytes()).collect(),
        false => words.into(),
    };

    if has_marked_calls(&words)
        && let Some(outlined) = operators::outline(&Module::read(&words)?)?
    {
        words = outlined.into();
    }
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
