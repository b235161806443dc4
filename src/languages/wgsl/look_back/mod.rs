//! Replaces the calls that look back across workgroups, such as `workgroupLookBack`, with ordinary WGSL.
//!
//! Their code is that of the whole-buffer algorithms, which calls workgroup collectives of its own. So this
//! pass goes from text to text, and the result is then linked like any other source.
//!
//! 1. `model` reads each call, and checks the types of its arguments.
//! 2. `checks` and `states` refuse what would be wrong at run time, while errors can still quote the user's
//!    call. `reach` and `trace` tell them what each entry point does.
//! 3. `instance` writes the functions for one call. They are added after the source.
//! 4. Each entry point that reaches a call stores its invocation's index, for those functions to read.

mod checks;
mod instance;
mod reach;
mod states;
mod trace;

use super::{
    clashes::{self, Additions},
    compose::has_coherent,
    model::{Argument, LookBack, Model, View, look_back_names, model},
    rewrite::Rewriter,
    syntax::{Origin, Tree, parse},
};
use crate::{
    error::{Error, Result},
    options::Options,
    warning::Warning,
};
use instance::Instances;
use reach::Reach;

const INDEX_BUILTIN: &str = "local_invocation_index";

/// A source with no look-back left in it.
pub struct Expanded {
    pub source: String,
    /// The options, with `--scratch-in` following its array if that had to be renamed.
    pub options: Options,
    /// An error for each call that the workgroup may not agree on. The source cannot be linked if there is one.
    pub refusals: Vec<Error>,
    pub warnings: Vec<Warning>,
}

/// Checks a source's look-backs, and replaces them.
///
/// `search` has the options with which a skeleton is searched for collectives.
pub fn expand(
    source: String,
    origin: Origin,
    options: &Options,
    search: &Options,
) -> Result<Expanded> {
    let unchanged =
        |source| Expanded { source, options: options.clone(), refusals: vec![], warnings: vec![] };
    if !look_back_names().any(|name| source.contains(name)) {
        return Ok(unchanged(source));
    }
    let tree = parse(&source, origin)?;
    let model = model(&tree, options, View::Linker)?;
    if model.look_backs.is_empty() {
        return Ok(unchanged(source.clone()));
    }
    let reach = Reach::new(&tree);
    checks::check_callers(&tree, &model, &reach)?;
    states::check_lengths(&tree.text, &model, &reach)?;
    states::check_sharing(&tree, &model, &reach)?;
    let traces = trace::trace_kernels(&tree, &model, &reach)?;
    traces.iter().try_for_each(|trace| states::check_repeats(&tree.text, trace))?;

    let prefix = clashes::unused_prefix(&tree.text, "look_back");
    let index = format!("{prefix}index");
    let mut instances = Instances::new(&tree, &model, &reach, &prefix, &index);
    let mut rewriter = Rewriter::new(&tree);
    for call in &model.look_backs {
        let callee = instances.add(call)?;
        // The function names the state and the user's functions itself, so only values are passed.
        let passed = call.passed.iter().cloned().map(Some);
        let arguments: Vec<Argument> =
            passed.map(|tokens| Argument { before: "", tokens, after: "" }).collect();
        rewriter.replace_call(&call.tokens, &callee, &arguments);
    }
    store_indices(&mut rewriter, &tree, &model, &reach, &index);
    if has_coherent(options.emit) {
        mark_coherent(&mut rewriter, &tree, &model);
    }

    let rewritten = rewriter.finish();
    let additions = Additions {
        declarations: instances.our_words,
        insertions: rewritten.insertions,
        calls_collectives: true,
        ..Additions::default()
    };
    // If one of the user's names would capture a word of ours, it is renamed and the pass starts again.
    if let Some(renamed) = clashes::resolve(&tree, &additions, options)? {
        let search = Options { scratch_in: renamed.options.scratch_in.clone(), ..search.clone() };
        return expand(renamed.source, origin, &renamed.options, &search);
    }
    Ok(Expanded {
        source: format!(
            "{}\n// Added by spirv-group, for the look-backs.\nvar<private> {index}: u32;\n{}",
            rewritten.source, instances.declarations
        ),
        options: options.clone(),
        refusals: checks::divergent_calls(&tree, &model, search)?,
        warnings: checks::overwritten_inputs(&tree.text, &traces),
    })
}

/// Makes each entry point that reaches a call start by storing its invocation's index in `index`.
fn store_indices(rewriter: &mut Rewriter, tree: &Tree, model: &Model, reach: &Reach, index: &str) {
    for (entry, function) in tree.entry_points() {
        if !model.look_backs.iter().any(|call| reach.leads_to(entry.name, call.caller)) {
            continue;
        }
        // A built-in may be declared only once, so the user's parameter is used if there is one.
        let declared = model.inputs.get(&(entry.name, INDEX_BUILTIN.to_owned()));
        let input = declared.cloned().unwrap_or_else(|| format!("{index}_input"));
        if declared.is_none() {
            rewriter.add_parameters(function, &format!("@builtin({INDEX_BUILTIN}) {input}: u32"));
        }
        rewriter.insert(tree.text.tokens[function.brace].end(), &format!(" {index} = {input};"));
    }
}

/// Marks each state's buffer as coherent, so that one workgroup's stores reach the others' loads.
fn mark_coherent(rewriter: &mut Rewriter, tree: &Tree, model: &Model) {
    let text = &tree.text;
    for variable in tree.variables("var") {
        let is_state = |call: &LookBack| text.word(call.state.root) == text.word(variable.name);
        let is_marked = tree.attribute(&variable.attributes, "coherent").is_some();
        if model.look_backs.iter().any(is_state) && !is_marked {
            rewriter.insert(text.tokens[variable.tokens.start].start, "@coherent ");
        }
    }
}
