//! Gives each entry point its prologue, and adds the bodies' variables to its interface.

use super::{
    interface::{FULL_INTERFACE_MINOR, with_interface},
    unswitching::{Unswitching, unswitching},
};
use crate::{
    error::{Error, Result},
    module::{Edits, Module},
    plan::{Domains, Survey},
};
use spirv_group_builtins::{Entry, Id, Injector, spirv::StorageClass};
use std::collections::{HashMap, HashSet};

/// Whether a variable that the bodies read belongs in an interface before SPIR-V 1.4.
///
/// Built-ins are normally inputs, but DPC++ keeps them in global memory. A variable that the module
/// does not define is one that the linker is adding, and is an input.
fn is_input(module: &Module, variable: Id) -> bool {
    let definition = module.definition(variable);
    definition.is_none_or(|definition| definition.word(3) == StorageClass::Input as u32)
}

pub fn prepare(
    edits: &mut Edits,
    module: &Module,
    survey: &Survey,
    domains: &Domains,
    injector: &mut Injector,
) -> Result<()> {
    let found = &survey.found;
    let reaches_site = survey.graph.reaching(found.sites.iter().map(|site| site.at.function));
    // Several entry points may name one function, which must get its prologue only once.
    let mut code_by_function = HashMap::new();

    for (entry_point, uses) in module.entry_points.iter().zip(&domains.entries) {
        let mut interface: Vec<Id> = entry_point.interface.iter().copied().map(Id).collect();
        interface.retain(|id| !found.replaced_builtins.contains(id));

        let code = code_by_function.entry(uses.function).or_insert_with(|| {
            let entry = Entry {
                shape: &uses.shape,
                width: domains.width,
                is_fragment: entry_point.is_fragment(),
                builtins: interface.iter().filter_map(|id| module.builtin_variable(*id)).collect(),
            };
            let mut code = injector.enter(&entry, &uses.domains);
            if entry_point.stage() == "compute"
                && let Some(Unswitching { domain, needs_unrolling }) =
                    unswitching(module, survey, domains, uses, &reaches_site)
                && let Some(header) = module.definition(entry_point.function())
            {
                // The user's function gets a new id. A wrapper takes over the old id, and so
                // becomes the entry point.
                let new_id = injector.fresh();
                edits.replace(header, header.with_word(2, new_id.0));
                injector.unswitch(
                    domain,
                    [entry_point.function(), new_id],
                    needs_unrolling,
                    &mut code,
                );
            }
            code
        });
        if let Some(start) = module.functions[uses.function].code_start {
            edits.insert(start, std::mem::take(&mut code.prologue));
        }

        let needed: Vec<Id> = if module.minor >= FULL_INTERFACE_MINOR {
            code.inputs.iter().chain(&code.globals).copied().collect()
        } else {
            code.inputs.iter().copied().filter(|id| is_input(module, *id)).collect()
        };
        let listed: HashSet<Id> = interface.iter().copied().collect();
        interface.extend(needed.into_iter().filter(|id| !listed.contains(id)));

        let instruction = with_interface(entry_point, interface.iter().map(|id| id.0));
        if instruction.len() > u16::MAX.into() {
            return Err(Error::input("an entry point's interface would exceed 65,535 words"));
        }
        edits.replace(entry_point.instruction, instruction);
    }
    Ok(())
}
