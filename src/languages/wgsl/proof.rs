//! Satisfies WGSL's own uniformity analysis, which is stricter than the linker's.
//!
//! WGSL refuses a barrier under a branch that it cannot prove uniform. Where the linker can prove
//! it, or the user promises it, the branch's condition is passed through a broadcast, whose result
//! WGSL trusts.

use super::{
    model::{Model, View, model},
    syntax::{TextEdits, Tokens, Tree},
};
use crate::{error::Result, module::Module, options::Options, plan::Survey};
use rustc_hash::FxHashSet;
use spirv_group_builtins::WgslWriter;

/// The conditions that may split the workgroup, among those that decide whether a barrier is
/// reached or else among those that do not.
fn divergent_conditions(
    model: &Model,
    finding: &Options,
    decides_barrier: bool,
) -> Result<FxHashSet<Tokens>> {
    let branches = Survey::divergent_branches(&Module::read(&model.words)?, finding)?;
    let wanted = branches.into_iter().filter(|(_, decides)| *decides == decides_barrier);
    Ok(wanted.filter_map(|(label, _)| model.conditions.get(&label).cloned()).collect())
}

/// The source with those broadcasts. `None` if it needs none.
pub fn proven(
    tree: &Tree,
    linkers_model: &Model,
    options: &Options,
    finding: &Options,
) -> Result<Option<String>> {
    let languages_model = model(tree, options, View::Language)?;
    let mut doubted = divergent_conditions(&languages_model, finding, true)?;
    if !doubted.is_empty() {
        // WGSL also doubts a `continue` that really does split the workgroup. A broadcast there
        // would change the result.
        let really_divergent = divergent_conditions(linkers_model, finding, false)?;
        doubted.retain(|condition| !really_divergent.contains(condition));
    }
    if doubted.is_empty() {
        return Ok(None);
    }
    let mut edits = TextEdits::new(tree.text.source);
    for condition in &doubted {
        let span = tree.text.span(condition);
        edits.insert(span.start, format!(" {}uniform((", WgslWriter::PREFIX));
        edits.insert(span.end, "), 0u)");
    }
    Ok(Some(edits.finish()))
}
