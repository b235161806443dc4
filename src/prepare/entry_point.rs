//! Chooses one entry point.

use crate::{
    error::{Error, Result},
    module::{Edits, HEADER_WORDS, Module, Section},
};
use spirv_group_builtins::spirv::Op;

pub fn no_such_entry_point<'a>(name: &str, others: impl Iterator<Item = &'a str>) -> Error {
    let error = Error::target(format!("the input has no entry point `{name}`"));
    let others: Vec<&str> = others.collect();
    if others.is_empty() {
        error
    } else {
        error.with_help(format!("name one of {}", others.join(", ")))
    }
}

/// The others' functions stay, as code that nothing calls.
pub fn keep_only(module: &Module, name: &str) -> Result<Vec<u32>> {
    let (kept, others): (Vec<_>, Vec<_>) =
        module.entry_points.iter().partition(|entry| entry.name == name);
    if kept.is_empty() {
        return Err(no_such_entry_point(name, others.iter().map(|entry| &*entry.name)));
    }
    let mut edits = Edits::new(module);
    others.iter().for_each(|entry| edits.remove(entry.instruction));
    for mode in module.instructions(HEADER_WORDS..module.end_of(Section::Names)) {
        let is_mode = mode.is(Op::ExecutionMode) || mode.is(Op::ExecutionModeId);
        if is_mode && !kept.iter().any(|entry| entry.function() == mode.id(1)) {
            edits.remove(mode);
        }
    }
    Ok(edits.finish())
}
