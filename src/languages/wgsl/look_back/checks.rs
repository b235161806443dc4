//! Finds the look-backs that have the right types, and would still give wrong results.

use super::{reach::Reach, trace::Trace};
use crate::{
    error::{Error, Place, Result},
    languages::wgsl::{
        model::{LookBack, Model},
        syntax::{Text, Tree},
    },
    module::Module,
    options::Options,
    plan::Survey,
    warning::Warning,
};
use rustc_hash::FxHashSet;
use spirv_group_builtins::Id;

const MAKE_THE_CALL: &str = "\
let every invocation make the call, also one that has no element and would otherwise return early;
or, if the whole workgroup always goes the same way, pass --assume-uniform";

const MAKE_IT_UNIFORM: &str = "\
give every invocation the same value, as a reduction, a scan's total or workgroupBroadcast does;
or, if they always have the same, pass --assume-uniform";

/// Refuses a call that is reached from outside a compute shader, or from a `recompute`.
pub fn check_callers(tree: &Tree, model: &Model, reach: &Reach) -> Result<()> {
    let text = &tree.text;
    for call in &model.look_backs {
        let token = call.tokens.start;
        let name = text.word(token);
        for (entry, function) in reach.entry_points(call.caller) {
            let entry_name = text.word(entry.name);
            if tree.attribute(&function.attributes, "compute").is_none() {
                let cause =
                    format!("`{name}` is reached from `{entry_name}`, which is no compute shader");
                return Err(text.error(token, cause));
            }
        }

        let Some(recompute) = recompute_of(call, reach) else { continue };
        let mut calls = model.look_backs.iter();
        if let Some(inner) = calls.find(|inner| reach.leads_to(recompute, inner.caller)) {
            let cause = format!(
                "`{}` cannot be called while `{}` recomputes a late tile",
                text.word(inner.tokens.start),
                text.word(recompute)
            );
            let help = "work the tile out from the kernel's inputs alone, or use two dispatches";
            return Err(text.error(inner.tokens.start, cause).with_help(help));
        }
    }
    Ok(())
}

/// The declaration of the function that recomputes a late tile for a call.
fn recompute_of(call: &LookBack, reach: &Reach) -> Option<usize> {
    reach.scopes.declaration_of(call.form.recompute()?)
}

/// An error for each call that only part of a workgroup may make, or whose invocations may disagree.
///
/// `--assume-uniform` silences those. It cannot excuse a wrong operator, so that fails at once.
pub fn divergent_calls(tree: &Tree, model: &Model, search: &Options) -> Result<Vec<Error>> {
    let skeleton = Module::read(&model.words)?;
    let survey = Survey::new(&skeleton, search)?;
    survey.check_operators(&skeleton)?;
    if search.assume_uniform {
        return Ok(Vec::new());
    }
    let refusal_of = |id: Id| {
        let site = survey.found.site(skeleton.definition(id)?)?;
        survey.refusal_of(&skeleton, site)
    };

    let text = &tree.text;
    let judge = |call: &LookBack| {
        let token = call.tokens.start;
        let name = text.word(token);
        if let Some(Warning { branch, value, .. }) = refusal_of(call.reach) {
            let decider = if branch == Place::default() {
                "it".to_owned()
            } else {
                format!("the branch in {branch}")
            };
            let cause = format!(
                "only part of the workgroup may reach `{name}`: {decider} depends on {value}"
            );
            return Some(text.error(token, cause).with_help(MAKE_THE_CALL));
        }
        call.probes.iter().find_map(|probe| {
            let value = refusal_of(probe.id)?.value;
            let cause = format!(
                "in this call of `{name}`, {} may differ between invocations: it depends on {value}",
                probe.subject
            );
            Some(text.error(token, cause).with_help(MAKE_IT_UNIFORM))
        })
    };
    Ok(model.look_backs.iter().filter_map(judge).collect())
}

/// Warns of each call whose late tiles are recomputed from a buffer that the same kernel writes.
///
/// That is no error, because the kernel may read one part of the buffer and write another.
pub fn overwritten_inputs(text: &Text, traces: &[Trace]) -> Vec<Warning> {
    let mut warnings = Vec::new();
    // The calls that have a warning. Several entry points may reach one.
    let mut warned = FxHashSet::default();
    for trace in traces {
        for (&call, late) in &trace.late_tiles {
            let mut writes = trace.writes.iter();
            let overwrite =
                writes.find(|(write, _)| late.reads.iter().any(|read| read.may_overlap(write)));
            let Some((write, token)) = overwrite else { continue };
            if !warned.insert(call) {
                continue;
            }
            let cause = format!(
                "`{}` recomputes a late tile from `{}`, which the same kernel writes on line {}",
                text.word(late.recompute),
                text.word(write.buffer),
                text.line(*token)
            );
            let help = "write the results to another buffer: a late tile's workgroup may overwrite \
                its elements while they are read";
            warnings.push(Warning::of_refusal(&text.error(call, cause).with_help(help)));
        }
    }
    warnings
}
