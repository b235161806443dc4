//! Finds the look-backs that have the right types, and would still give wrong results.

use super::reach::Reach;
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
use rustc_hash::{FxHashMap, FxHashSet};
use spirv_group_builtins::Id;

const MAKE_THE_CALL: &str = "\
let every invocation make the call, also one that has no element and would otherwise return early;
or, if the whole workgroup always goes the same way, pass --assume-uniform";

const MAKE_IT_UNIFORM: &str = "\
give every invocation the same value, as a reduction, a scan's total or workgroupBroadcast does;
or, if they always have the same, pass --assume-uniform";

/// Checks what leads to each call.
pub fn check_callers(tree: &Tree, model: &Model, reach: &Reach) -> Result<()> {
    let text = &tree.text;
    // By an entry point and a state, the look-back that uses them.
    let mut users: FxHashMap<(usize, &str), &LookBack> = FxHashMap::default();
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
            let state = &*call.state.spelling;
            if call.form.recompute().is_some()
                && let Some(other) = users.insert((entry.name, state), call)
            {
                let line = text.line(other.tokens.start);
                let cause = format!(
                    "`{state}` is already the state of the look-back on line {line}, and `{entry_name}` makes both"
                );
                let help = "give each its own array, or fold a vector or a struct in one look-back";
                return Err(text.error(token, cause).with_help(help));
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
/// It fails if an operator is wrong, which no promise cures.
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

/// A mention of a variable, with the members that follow it and without the indices.
struct Mention<'a> {
    token: usize,
    variable: usize,
    members: Vec<&'a str>,
}

impl<'a> Mention<'a> {
    fn new(text: &Text<'a>, token: usize, variable: usize) -> Self {
        let mut members = Vec::new();
        let mut open_brackets = 0;
        for at in token + 1..text.tokens.len() {
            match text.word(at) {
                "[" => open_brackets += 1,
                "]" if open_brackets > 0 => open_brackets -= 1,
                _ if open_brackets > 0 => {}
                "." => {}
                member if text.word(at - 1) == "." => members.push(member),
                _ => break,
            }
        }
        Self { token, variable, members }
    }

    /// A statement that starts with a variable can only be an assignment.
    fn is_assigned(&self, text: &Text) -> bool {
        matches!(text.word(self.token - 1), ";" | "{" | "}")
    }

    fn overlaps(&self, other: &Self) -> bool {
        let mut members = self.members.iter().zip(&other.members);
        self.variable == other.variable && members.all(|(ours, theirs)| ours == theirs)
    }
}

/// Each mention of a storage buffer in the functions that `start` leads to.
fn buffer_mentions<'a>(tree: &Tree<'a>, reach: &Reach, start: usize) -> Vec<Mention<'a>> {
    let text = &tree.text;
    let in_storage = tree.variables("var").filter(|variable| {
        variable.template.first().is_some_and(|space| text.word(space.tokens.start) == "storage")
    });
    let buffers: FxHashSet<usize> = in_storage.map(|variable| variable.name).collect();
    let functions = tree.functions().filter(|(function, _)| reach.leads_to(start, function.name));
    let tokens = functions.flat_map(|(function, _)| function.mentions.iter().copied());
    let mention = |token| {
        let variable = reach.scopes.declaration_of(token).filter(|it| buffers.contains(it))?;
        Some(Mention::new(text, token, variable))
    };
    tokens.filter_map(mention).collect()
}

/// Warns of each call whose late tiles are recomputed from a buffer that the same kernel writes.
///
/// That is no error, because the kernel may read one part of the buffer and write another.
pub fn overwritten_inputs(tree: &Tree, model: &Model, reach: &Reach) -> Vec<Warning> {
    let text = &tree.text;
    let judge = |call: &LookBack| {
        let recompute = recompute_of(call, reach)?;
        let reads = buffer_mentions(tree, reach, recompute);
        let entry_points = reach.entry_points(call.caller).into_iter();
        let mentions = entry_points.flat_map(|(entry, _)| buffer_mentions(tree, reach, entry.name));
        let mut writes = mentions.filter(|mention| mention.is_assigned(text));
        let write = writes.find(|write| reads.iter().any(|read| read.overlaps(write)))?;
        let cause = format!(
            "`{}` recomputes a late tile from `{}`, which the same kernel writes on line {}",
            text.word(recompute),
            text.word(write.token),
            text.line(write.token)
        );
        let help = "write the results to another buffer: a late tile's workgroup may overwrite \
            its elements while they are read";
        Some(Warning::of_refusal(&text.error(call.tokens.start, cause).with_help(help)))
    };
    model.look_backs.iter().filter_map(judge).collect()
}
