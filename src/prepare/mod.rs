//! Changes to a module that come before linking, so that the plan can take them into account.

mod entry_point;
mod operators;
mod regions;
mod specialise;

#[cfg(feature = "naga")]
pub use entry_point::no_such_entry_point;

use crate::{
    error::Result,
    find::INSTRUCTION_SET,
    module::{HEADER_WORDS, Instruction, Module},
    options::Options,
};
use spirv_group_builtins::spirv::{MAGIC_NUMBER, Op};
use std::borrow::Cow;

/// The module in this machine's byte order, with each operator as a function, the user's
/// specialisation constants fixed, and only the chosen entry point.
pub fn prepare<'a>(words: &'a [u32], options: &Options) -> Result<Cow<'a, [u32]>> {
    let mut words = Cow::Borrowed(words);
    if words.first() == Some(&MAGIC_NUMBER.swap_bytes()) {
        words = words.iter().map(|word| word.swap_bytes()).collect();
    }
    if imports_marked_calls(&words)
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

/// Whether the module imports the instruction set of our headers' marked calls.
///
/// This reads only the first few instructions, so a module without them is not indexed twice.
fn imports_marked_calls(words: &[u32]) -> bool {
    let mut next = HEADER_WORDS;
    while let Some(instruction) = Instruction::at(words, next) {
        match instruction.op() {
            // Every import comes before the memory model.
            Some(Op::MemoryModel) => break,
            Some(Op::ExtInstImport) if instruction.string(2).0 == INSTRUCTION_SET => return true,
            _ => next = instruction.span().end,
        }
    }
    false
}
