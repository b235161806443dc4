//! Gives each entry point its prologue, and lists its new variables.

use crate::{
    error::{Error, Result},
    module::{Edits, Instruction, Module, encode},
    plan::{Domains, EntryUse, Survey},
};
use spirv_group_builtins::{
    Entry, Id, Injector,
    spirv::{Op, StorageClass},
};
use std::collections::{HashMap, HashSet};

/// The minor version from which an interface lists every global variable.
const FULL_INTERFACE_MINOR: u8 = 4;

/// The most words of code that a driver is asked to compile twice.
const UNSWITCH_LIMIT: usize = 8 << 10;

/// The domain whose test of the layout is worth making once for a whole entry point: one with
/// loops, or with several calls.
fn worth_unswitching(
    module: &Module,
    survey: &Survey,
    domains: &Domains,
    uses: &EntryUse,
    reaches: &[bool],
) -> Option<usize> {
    let tests = |number: &usize| domains.list[*number].gains_from_unswitching();
    let domain = uses.domains.iter().copied().find(tests)?;
    let tree = survey.graph.tree(uses.function);
    let code = |number: &usize| module.instructions(module.functions[*number].span.clone());
    let is_small =
        tree.iter().map(|own| module.functions[*own].span.len()).sum::<usize>() <= UNSWITCH_LIMIT;
    // Debug information ties a function's body to its id.
    let is_plain = || {
        !code(&uses.function)
            .any(|own| own.is(Op::ExtInst) && module.imports_set(own.id(3), "NonSemantic.Shader"))
    };
    let has_loop =
        || tree.iter().filter(|own| reaches[**own]).flat_map(code).any(|own| own.is(Op::LoopMerge));
    let is_call = |own: &Instruction| survey.found.is_site(*own);
    let has_several =
        || tree.iter().filter(|own| reaches[**own]).flat_map(code).filter(is_call).nth(1).is_some();
    (is_small && (has_loop() || has_several()) && is_plain()).then_some(domain)
}

pub fn prepare(
    edits: &mut Edits,
    module: &Module,
    survey: &Survey,
    domains: &Domains,
    injector: &mut Injector,
) -> Result<()> {
    // Several entry points may name one function, which needs its prologue once.
    let (found, mut prepared) = (&survey.found, HashMap::new());
    let reaches = survey.graph.reaching(found.sites.iter().map(|site| site.at.function));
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
            let entry = Entry {
                shape: &uses.shape,
                width: domains.width,
                is_fragment: entry_point.is_fragment(),
                builtins,
            };
            let mut code = injector.enter(&entry, &uses.domains);
            let domain = worth_unswitching(module, survey, domains, uses, &reaches)
                .filter(|_| entry_point.stage() == "compute");
            if let Some((domain, start)) = domain.zip(module.definition(entry_point.function())) {
                // The new function takes the old one's id, and so its place as the entry point.
                let inner = injector.fresh();
                edits.replace(start, start.with_word(2, inner.0));
                injector.unswitch(domain, [entry_point.function(), inner], &mut code);
            }
            code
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
