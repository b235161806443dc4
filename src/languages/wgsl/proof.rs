//! WGSL refuses a barrier under a branch that its own analysis cannot prove uniform. Where the linker
//! can, or the user vouches, the branch's condition goes through a broadcast, which WGSL trusts.

use super::{
    model::{Model, View, model},
    syntax::{TextEdits, Tokens, Tree},
};
use crate::{error::Result, module::Module, options::Options, plan::Survey};
use rustc_hash::FxHashSet;
use spirv_group_builtins::WgslWriter;

/// The conditions that may part the workgroup, among those that lead to a barrier or those that do not.
fn parting(model: &Model, finding: &Options, leads_to_barrier: bool) -> Result<Vec<Tokens>> {
    let branches = Survey::parting_branches(&Module::read(&model.words)?, finding)?.into_iter();
    let wanted = branches.filter(|(_, decides)| *decides == leads_to_barrier);
    Ok(wanted.filter_map(|(label, _)| model.conditions.get(&label).cloned()).collect())
}

/// The source with those broadcasts. `None` if it needs none.
pub fn proven(
    tree: &Tree,
    ours: &Model,
    options: &Options,
    finding: &Options,
) -> Result<Option<String>> {
    let mut doubted = parting(&model(tree, options, View::Language)?, finding, true)?;
    if !doubted.is_empty() {
        // WGSL also doubts a `continue` that really does part the workgroup. No broadcast helps there.
        let parted: FxHashSet<Tokens> = parting(ours, finding, false)?.into_iter().collect();
        doubted.retain(|condition| !parted.contains(condition));
    }
    let mut edits = TextEdits::new(tree.text.source);
    for condition in doubted.iter().map(|own| tree.text.span(own)) {
        edits.insert(condition.start, format!(" {}uniform((", WgslWriter::PREFIX));
        edits.insert(condition.end, "), 0u)");
    }
    Ok((!doubted.is_empty()).then(|| edits.finish()))
}
