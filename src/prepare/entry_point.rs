//! Keeps the one entry point that `--entry-point` names.

use crate::{
    error::{Error, Result},
    module::{Edits, HEADER_WORDS, Module, Section},
};
use spirv_group_builtins::spirv::Op;

/// The error for a `name` that is not among the `available` entry points.
pub fn no_such_entry_point<'a>(name: &str, available: impl Iterator<Item = &'a str>) -> Error {
    let error = Error::target(format!("the input has no entry point `{name}`"));
    let available: Vec<&str> = available.collect();
    if available.is_empty() {
        return error;
    }
    error.with_help(format!("name one of {}", available.join(", ")))
}

/// Removes the other entry points and their execution modes. Their functions stay, uncalled.
pub fn keep_only(module: &Module, name: &str) -> Result<Vec<u32>> {
    let (kept, others): (Vec<_>, Vec<_>) =
        module.entry_points.iter().partition(|entry| entry.name == name);
    if kept.is_empty() {
        return Err(no_such_entry_point(name, others.iter().map(|entry| &*entry.name)));
    }
    let mut edits = Edits::new(module);
    for entry in others {
        edits.remove(entry.instruction);
    }
    for instruction in module.instructions(HEADER_WORDS..module.end_of(Section::Names)) {
        let is_mode = instruction.is(Op::ExecutionMode) || instruction.is(Op::ExecutionModeId);
        if is_mode && !kept.iter().any(|entry| entry.function() == instruction.id(1)) {
            edits.remove(instruction);
        }
    }
    Ok(edits.finish())
}
