//! Gives each entry point its the prologue, and lists its new variables.

use crate::{
    error::{Error, Result},
    find::Found,
    module::{Edits, Module, encode},
    plan::Domains,
};
use spirv_group_builtins::{
    Entry, Id, Injector,
    spirv::{Op, StorageClass},
};
use std::collections::{HashMap, HashSet};

/// The minor version from which an interface lists every global variable.
const FULL_INTERFACE_MINOR: u8 = 4;

pub fn prepare(
    edits: &mut Edits,
    module: &Module,
    found: &Found,
    domains: &Domains,
    injector: &mut Injector,
) -> Result<()> {
    // Several entry points may name one function, which needs its prologue once.
    let mut prepared = HashMap::new();
    for (entry_point, uses) in module.entry_points.iter().zip(&domains.entries) {
        let listed = || {
            entry_point
                .interface
                .iter()
                .copied()
                .map(Id)
                .filter(|id| !found.replaced_builtins.contains(id))
        };
        let code = prepared.entry(uses.function).or_insert_with(|| {
            let builtins = listed().filter_map(|id| module.builtin_variable(id)).collect();
            injector.enter(
                &Entry { shape: &uses.shape, is_fragment: entry_point.is_fragment(), builtins },
                &uses.domains,
            )
        });
        if let Some(start) = module.functions[uses.function].code_start {
            edits.insert(start, std::mem::take(&mut code.prologue));
        }
        // DPC++ keeps built-ins in global memory.
        let is_input = |id: &&Id| {
            module.definition(**id).is_none_or(|own| own.word(3) == StorageClass::Input as u32)
        };
        let wanted: Vec<&Id> = match module.minor >= FULL_INTERFACE_MINOR {
            true => code.inputs.iter().chain(&code.globals).collect(),
            false => code.inputs.iter().filter(is_input).collect(),
        };
        let (known, old) = (listed().collect::<HashSet<Id>>(), entry_point.instruction);
        let interface =
            listed().chain(wanted.into_iter().copied().filter(|id| !known.contains(id)));
        let head = &old.words[1..old.words.len() - entry_point.interface.len()];
        let operands: Vec<u32> = head.iter().copied().chain(interface.map(|id| id.0)).collect();
        if operands.len() >= u16::MAX.into() {
            return Err(Error::input("an entry point's interface would exceed 65,535 words"));
        }
        edits.replace(old, encode(Op::EntryPoint, operands));
    }
    Ok(())
}
