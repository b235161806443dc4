//! Runs the pass's steps, each on a fresh reading of the text that the one before it made.

use super::{
    effects::Effects,
    exchanges,
    guards::{Guarded, guard},
    hoist::hoist,
    knowledge::Knowledge,
    last_branch,
    reshape::reshape,
    shader::Shader,
    spine::{Branches, Spine},
};
use crate::{
    analysis::TailCalls,
    error::Result,
    languages::wgsl::{
        clashes,
        model::{Model, View, model},
        pointers,
        syntax::{Origin, Tree, parse},
    },
    module::Module,
    options::Options,
    plan::{EarlyReturns, Survey},
};

/// Each level of nesting takes at most a few rounds, and WGSL allows 127 levels. An ordinary shader
/// needs two or three rounds in all.
const MAX_ROUNDS: usize = 400;

/// A source in which every invocation makes each workgroup call.
pub struct Rewritten {
    pub source: String,
    /// For the report, a line about each early return.
    pub notes: Vec<String>,
}

enum Round {
    /// The source has no early return before a call, or it has divergent calls of some other kind.
    NotApplicable,
    /// The source was edited, and needs another round.
    Again(String),
    Finished(String),
}

struct Pass<'a> {
    origin: Origin<'a>,
    options: &'a Options,
    /// The options with which a skeleton is searched for collectives.
    search: &'a Options,
    /// These come from the first round, whose branches are those that the user wrote.
    notes: Vec<String>,
    has_split_exchanges: bool,
}

/// `None` if the source needs no rewriting, or if rewriting would not make its calls uniform.
pub fn rewrite(
    source: &str,
    origin: Origin,
    options: &Options,
    search: &Options,
) -> Result<Option<Rewritten>> {
    let as_written = run_rounds(source, origin, options, search);
    if matches!(as_written, Ok(Some(_))) {
        return as_written;
    }
    // If the implied returns do not help either, the error is about what the user wrote.
    let with_implied_returns = || {
        let tree = parse(source, origin).ok()?;
        let model = model(&tree, options, View::Linker).ok()?;
        let edited = last_branch::add_returns(&Shader::new(&tree, &model)?)?;
        run_rounds(&edited, origin, options, search).ok()?
    };
    with_implied_returns().map_or(as_written, |rewritten| Ok(Some(rewritten)))
}

fn run_rounds(
    source: &str,
    origin: Origin,
    options: &Options,
    search: &Options,
) -> Result<Option<Rewritten>> {
    let mut pass = Pass { origin, options, search, notes: Vec::new(), has_split_exchanges: false };
    let mut source = source.to_owned();
    for number in 0..MAX_ROUNDS {
        match pass.round(&source)? {
            Round::Again(edited) => source = edited,
            Round::NotApplicable if number == 0 => break,
            // An edit of shape alone may be enough, and otherwise linking says what is still wrong.
            Round::NotApplicable => return Ok(Some(Rewritten { source, notes: pass.notes })),
            Round::Finished(source) => return Ok(Some(Rewritten { source, notes: pass.notes })),
        }
    }
    Ok(None)
}

impl Pass<'_> {
    fn round(&mut self, source: &str) -> Result<Round> {
        let tree = parse(source, self.origin)?;
        let model = model(&tree, self.options, View::Linker)?;
        let Some(branches) = self.analyse(&model)? else { return Ok(Round::NotApplicable) };
        if let Some(spelled_out) = pointers::spell_out(&tree, &model) {
            return Ok(Round::Again(spelled_out));
        }
        let Some(shader) = Shader::new(&tree, &model) else { return Ok(Round::NotApplicable) };
        let effects = Effects::new(&shader);
        let spine = Spine::new(&shader, &branches);
        if !std::mem::replace(&mut self.has_split_exchanges, true)
            && let Some(edited) = exchanges::split(&shader, &spine)
        {
            return Ok(Round::Again(edited));
        }
        let reshaped = reshape(&shader, &effects, &spine);
        if let Some(edited) = reshaped.or_else(|| hoist(&shader, &effects, &spine)) {
            return Ok(Round::Again(edited));
        }
        let Some(knowledge) = Knowledge::new(&shader, &effects, &spine)? else {
            return Ok(Round::NotApplicable);
        };
        Ok(match guard(&shader, &effects, &spine, &knowledge)? {
            Guarded::Done(guarded) if self.needs_subgroup_directive(&tree, &model) => {
                Round::Finished(format!("diagnostic(off, subgroup_uniformity); {guarded}"))
            }
            Guarded::Done(guarded) => Round::Finished(guarded),
            Guarded::Clashes(names) => Round::Again(clashes::rename(&tree, &shader.scopes, &names)),
        })
    }

    /// `None` unless the source's workgroup calls are divergent only because of early returns.
    fn analyse(&mut self, model: &Model) -> Result<Option<Branches>> {
        let skeleton = Module::read(&model.words)?;
        let survey = Survey::new(&skeleton, self.search)?;
        if !survey.has_divergent_calls(self.options) {
            return Ok(None);
        }
        let Some(returns) = EarlyReturns::find(&skeleton, &survey.found, TailCalls::Ignored)?
        else {
            return Ok(None);
        };
        if self.notes.is_empty() {
            self.notes = returns.notes(&skeleton);
        }

        // The second operand of a branch is the first label that it names.
        let labels = returns.list.iter().map(|early_return| early_return.branch.instruction.id(2));
        let returning = labels.filter_map(|label| model.conditions.get(&label));
        let conditions = model.conditions.iter();
        let uniform = conditions.filter(|(label, _)| !returns.divergent_branches.contains(label));
        Ok(Some(Branches {
            returning: returning.map(|condition| condition.start).collect(),
            uniform: uniform.map(|(_, condition)| condition.clone()).collect(),
        }))
    }

    /// A browser refuses a subgroup call under a guard, unless it is told that this is meant.
    fn needs_subgroup_directive(&self, tree: &Tree, model: &Model) -> bool {
        let mut directive_tokens = tree.directives.iter().cloned().flatten();
        model.uses_subgroups
            && self.options.is_standard_wgsl()
            && !directive_tokens.any(|token| tree.text.word(token) == "subgroup_uniformity")
    }
}
