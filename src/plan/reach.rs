//! What the call graph says: which entry points reach each site, and whether they may.

use crate::{
    analysis::Graph,
    error::{Error, Result},
    find::Found,
    module::{Function, Module, SharedMemory, SharedUse},
};
use spirv_group_builtins::{Id, Model, Scope, spirv::Op};
use std::collections::BTreeSet;

/// From this minor version of SPIR-V, an entry point lists every global variable that it uses.
const FULL_INTERFACE_MINOR: u8 = 4;

/// The number of each entry point's function.
pub fn entry_functions(module: &Module) -> Vec<usize> {
    let entries = module.entry_points.iter();
    entries.filter_map(|entry| module.function_number(entry.function())).collect()
}

/// The functions that other modules may call.
///
/// Compilers also export the body of each kernel. That runs only as the kernel, so it is left out.
pub fn exports(module: &Module) -> Vec<usize> {
    let kernel_bodies = module.kernel_bodies();
    let is_public = |number: &usize| {
        let id = module.functions[*number].id;
        module.linkage(id).is_some_and(|(_, is_import)| !is_import) && !kernel_bodies.contains(&id)
    };
    (0..module.functions.len()).filter(is_public).collect()
}

/// Whether the module may call functions that no entry point or export leads to. A library has no
/// entry points, and a Kernel can call through a pointer.
pub fn has_hidden_calls(module: &Module) -> bool {
    module.entry_points.is_empty() || module.model() == Model::Kernel
}

/// For each function, whether it can run.
pub fn running(module: &Module, graph: &Graph) -> Vec<bool> {
    if has_hidden_calls(module) {
        return vec![true; module.functions.len()];
    }
    graph.reachable(entry_functions(module).into_iter().chain(exports(module)))
}

/// A Shader may have no recursion at all, and a Kernel none on the way to a site.
pub fn refuse_recursion(module: &Module, found: &Found, graph: &Graph) -> Result<()> {
    let is_recursive = graph.recursive();
    let reaches_site = graph.reaching(found.sites.iter().map(|site| site.at.function));
    let is_forbidden = |function: &usize| {
        is_recursive[*function] && (module.model() == Model::Shader || reaches_site[*function])
    };
    let Some(function) = (0..module.functions.len()).find(is_forbidden) else { return Ok(()) };
    let name = module.function_name(module.functions[function].id);
    Err(Error::input(format!("the input's call graph is recursive: `{name}` can call itself"))
        .with_help("turn the recursion into a loop"))
}

/// Refuses workgroup scope in stages that have no workgroup.
///
/// If only such stages reach a site whose scope is chosen at run time, its scope becomes the subgroup.
pub fn settle_scopes(module: &Module, found: &mut Found, graph: &Graph) -> Result<()> {
    let entries = || entry_functions(module).into_iter().zip(&module.entry_points);
    let without_workgroup =
        graph.reached_from(entries().filter(|(_, entry)| !entry.has_workgroup()));
    let with_workgroup = graph.reached_from(entries().filter(|(_, entry)| entry.has_workgroup()));
    for site in &mut found.sites {
        let function = site.at.function;
        let Some(entry) = without_workgroup[function] else { continue };
        if site.call.scopes.len() > 1 && with_workgroup[function].is_none() {
            site.call.scopes = vec![Scope::Subgroup];
            site.drop_settled_selectors();
        }
        if site.call.scopes.contains(&Scope::Workgroup) {
            let action = site.action(Scope::Workgroup);
            let stage = entry.stage();
            let cause =
                format!("{action}, but is reached from the {stage} entry point `{}`", entry.name);
            return Err(site.at.error(module, &cause).with_help(
                "only compute, task and mesh shaders have workgroups; use subgroup scope here",
            ));
        }
    }
    Ok(())
}

/// The shared variables that a function names. Any operand that may be a pointer counts.
fn mentioned_variables(module: &Module, shared: &SharedMemory, function: &Function) -> Vec<Id> {
    // The words that are left out here are literals, which could be mistaken for ids.
    let operands =
        module.instructions(function.span.clone()).flat_map(|instruction| match instruction.op() {
            Some(Op::Line | Op::CompositeExtract | Op::VectorShuffle | Op::Switch) => &[],
            Some(Op::Load) => &instruction.words[3..4],
            Some(Op::Store) => &instruction.words[1..3],
            Some(Op::ExtInst) => instruction.from(5),
            _ => instruction.from(1),
        });
    operands.map(|word| Id(*word)).filter(|id| shared.contains(*id)).collect()
}

/// The shared memory that each entry point uses before linking.
pub fn shared_uses(module: &Module, shared: &SharedMemory, graph: &Graph) -> Vec<SharedUse> {
    if module.minor >= FULL_INTERFACE_MINOR || shared.is_empty() {
        let interfaces = module.entry_points.iter().map(|entry| entry.interface);
        return interfaces.map(|ids| shared.use_of(ids.iter().copied().map(Id))).collect();
    }
    let mentions: Vec<Vec<Id>> = (module.functions.iter())
        .map(|function| mentioned_variables(module, shared, function))
        .collect();
    let use_of_entry = |entry: usize| {
        let functions = graph.tree(entry).into_iter();
        let variables: BTreeSet<Id> =
            functions.flat_map(|function| mentions[function].iter().copied()).collect();
        shared.use_of(variables)
    };
    entry_functions(module).into_iter().map(use_of_entry).collect()
}
