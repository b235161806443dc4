//! Changes to a module that come before linking, so that the plan can take them into account.

mod chains;
mod entry_point;
mod operators;
mod regions;
mod specialise;

pub use chains::{CHAIN_SET, END, LINK};
#[cfg(feature = "naga")]
pub use entry_point::no_such_entry_point;
pub use specialise::Absent;

use crate::{
    error::Result,
    find::INSTRUCTION_SET,
    module::{HEADER_WORDS, Instruction, Module},
    options::Options,
};
use spirv_group_builtins::spirv::{MAGIC_NUMBER, Op};
use std::borrow::Cow;

/// A module that is ready to be linked.
pub struct Prepared<'a> {
    pub words: Cow<'a, [u32]>,
    /// The ids that the user gave values for, and that the module does not have.
    pub absent: Option<Absent>,
}

/// The module in this machine's byte order, with each marked call as one instruction, each operator
/// as a function, the user's specialisation constants fixed, and only the chosen entry point.
pub fn prepare<'a>(words: &'a [u32], options: &Options) -> Result<Prepared<'a>> {
    let mut words = Cow::Borrowed(words);
    if words.first() == Some(&MAGIC_NUMBER.swap_bytes()) {
        words = words.iter().map(|word| word.swap_bytes()).collect();
    }
    if imports(&words, CHAIN_SET)
        && let Some(joined) = chains::join(&Module::read(&words)?)?
    {
        words = joined.into();
    }
    if imports(&words, INSTRUCTION_SET)
        && let Some(outlined) = operators::outline(&Module::read(&words)?)?
    {
        words = outlined.into();
    }
    let mut absent = None;
    if !options.specializations.is_empty() {
        let module = Module::read(&words)?;
        absent = Absent::among(&options.specializations, &module);
        let fixed = specialise::fix(&module, &options.specializations)?;
        words = specialise::fold(&Module::read(&fixed)?).into();
    }
    if let Some(name) = &options.entry_point {
        words = entry_point::keep_only(&Module::read(&words)?, name)?.into();
    }
    Ok(Prepared { words, absent })
}

/// Whether the module imports an instruction set.
///
/// This reads only the first few instructions, so a module without the set is not indexed twice.
fn imports(words: &[u32], set: &str) -> bool {
    let mut next = HEADER_WORDS;
    while let Some(instruction) = Instruction::at(words, next) {
        match instruction.op() {
            // Every import comes before the memory model.
            Some(Op::MemoryModel) => break,
            Some(Op::ExtInstImport) if instruction.string(2).0 == set => return true,
            _ => next = instruction.span().end,
        }
    }
    false
}
