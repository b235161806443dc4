//! What the call graph says: who reaches each site, and whether they may.

use crate::{
    analysis::Graph,
    error::{Error, Result},
    find::Found,
    module::{Module, SharedMemory, SharedUse},
};
use spirv_group_builtins::{Id, Model, Scope, spirv::Op};
use std::collections::{BTreeSet, HashSet};

/// The number of each entry point's function.
pub fn entry_functions(module: &Module) -> Vec<usize> {
    module
        .entry_points
        .iter()
        .filter_map(|entry| module.function_number(entry.function()))
        .collect()
}

/// The functions that other modules may call. Compilers also export each kernel's body, under
/// the kernel's name or a private one; those run only as that kernel.
pub fn exports(module: &Module) -> Vec<usize> {
    let kernels: HashSet<&str> = module.entry_points.iter().map(|entry| &*entry.name).collect();
    let is_public = |id| {
        module.linkage(id).is_some_and(|(name, is_import)| {
            !is_import && !kernels.contains(name.trim_start_matches("__clang_ocl_kern_imp_"))
        })
    };
    (0..module.functions.len()).filter(|number| is_public(module.functions[*number].id)).collect()
}

/// Whether each function can run. A Kernel may also reach one through a pointer.
pub fn running(module: &Module, graph: &Graph) -> Vec<bool> {
    let roots = entry_functions(module).into_iter().chain(exports(module));
    let is_open = module.entry_points.is_empty() || module.model() == Model::Kernel;
    graph
        .reached_from(roots.map(|root| (root, ())))
        .iter()
        .map(|own| is_open || own.is_some())
        .collect()
}

pub fn refuse_recursion(module: &Module, found: &Found, graph: &Graph) -> Result<()> {
    let relevant = match module.model() {
        Model::Shader => vec![true; module.functions.len()],
        Model::Kernel => graph.reaching(found.sites.iter().map(|site| site.at.function)),
    };
    let Some(function) = graph.recursive_function(&relevant) else { return Ok(()) };
    let name = module.function_name(module.functions[function].id);
    Err(Error::input(format!("the input's call graph is recursive: `{name}` can call itself"))
        .with_help("turn the recursion into a loop"))
}

/// Refuses workgroup scope in stages that have no workgroup. Where only such stages reach a site
/// whose scope is decided at run time, that scope can only be the subgroup.
pub fn settle_scopes(module: &Module, found: &mut Found, graph: &Graph) -> Result<()> {
    let entries = || entry_functions(module).into_iter().zip(&module.entry_points);
    let outsiders = graph.reached_from(entries().filter(|(_, entry)| !entry.has_workgroup()));
    let workgroups = graph.reached_from(entries().filter(|(_, entry)| entry.has_workgroup()));
    for site in &mut found.sites {
        let function = site.at.function;
        let Some(entry) = outsiders[function] else { continue };
        if site.call.scopes.len() > 1 && workgroups[function].is_none() {
            site.call.scopes = vec![Scope::Subgroup];
            site.drop_settled_selectors();
        }
        if site.call.scopes.contains(&Scope::Workgroup) {
            let (action, stage) = (site.action(Scope::Workgroup), entry.stage());
            let cause =
                format!("{action}, but is reached from the {stage} entry point `{}`", entry.name);
            return Err(site.at.error(module, &cause).with_help(
                "only compute, task and mesh shaders have workgroups; use subgroup scope here",
            ));
        }
    }
    Ok(())
}

/// Each entry point's own shared memory.
pub fn shared_uses(module: &Module, shared: &SharedMemory, graph: &Graph) -> Vec<SharedUse> {
    // From SPIR-V 1.4 the interface says. Before, any operand that may be a pointer counts.
    if module.minor >= 4 || shared.is_empty() {
        let listed =
            module.entry_points.iter().map(|entry| entry.interface.iter().copied().map(Id));
        return listed.map(|ids| shared.use_of(ids)).collect();
    }
    let mentions = |function: &crate::module::Function| {
        let operands = module.instructions(function.span.clone()).flat_map(|instruction| {
            match instruction.op() {
                Some(Op::Line | Op::CompositeExtract | Op::VectorShuffle | Op::Switch) => &[],
                Some(Op::Load) => &instruction.words[3..4],
                Some(Op::Store) => &instruction.words[1..3],
                Some(Op::ExtInst) => instruction.from(5),
                _ => instruction.from(1),
            }
        });
        operands.map(|word| Id(*word)).filter(|id| shared.contains(*id)).collect::<Vec<_>>()
    };
    let mentions: Vec<Vec<Id>> = module.functions.iter().map(mentions).collect();
    let used = |root| graph.tree(root).into_iter().flat_map(|f| mentions[f].iter().copied());
    let sets = entry_functions(module).into_iter().map(|root| used(root).collect::<BTreeSet<_>>());
    sets.map(|ids| shared.use_of(ids)).collect()
}
