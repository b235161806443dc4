//! Keeps the user's names and ours from capturing each other.
//!
//! The code that we add uses two kinds of name that the user may also have declared: WGSL's
//! predeclared words, such as `select` and `u32`, and its own names, which all start with
//! `spirv_group_` or `sg_`. Where the added code mentions such a name and the user's declaration
//! would be in scope, that declaration and every reference to it get a new name. Members and the
//! arguments of attributes such as `@builtin` are different things, and keep their spelling.

use super::{
    model::{is_collective, is_predeclared},
    scopes::{Scope, Scopes},
    syntax::{Item, Text, TextEdits, Tree, tokens},
};
use crate::{
    error::Result,
    options::{Format, Options},
    report::Report,
};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv_group_builtins::WgslWriter;

/// How the parameters and local variables of added functions start.
const LOCAL_PREFIX: &str = "sg_";
/// What is put before a name to rename it, so that `select` becomes `own_select`.
const RENAME_STEM: &str = "own";

/// The text that a link adds to a source.
#[derive(Default)]
pub struct Additions<'a> {
    /// The new functions and variables. Only the user's module-scope names can clash with these.
    pub declarations: String,
    /// The text inserted into the user's own code, where local names are in scope too.
    pub insertions: String,
    /// The user's stubs that are replaced by a body of the same name.
    pub replaced_stubs: FxHashSet<&'a str>,
    /// The declarations call collectives that have yet to be linked, which the user's names must not hide.
    pub calls_collectives: bool,
}

/// A source in which some declarations have new names.
pub struct Renamed {
    pub source: String,
    /// The options, with `--scratch-in` following its array.
    pub options: Options,
}

/// Renames each declaration that clashes with the additions. `None` if none does.
pub fn resolve(tree: &Tree, additions: &Additions, options: &Options) -> Result<Option<Renamed>> {
    let text = &tree.text;
    let in_declarations = count_names(&additions.declarations);
    let in_insertions = count_names(&additions.insertions);
    let is_struct: FxHashSet<&str> = tree
        .declarations
        .iter()
        .filter(|declaration| matches!(declaration.item, Item::Struct(_)))
        .map(|declaration| text.word(declaration.name))
        .collect();

    let scopes = Scopes::new(tree);
    let mut clashing = FxHashSet::default();
    for (declaration, scope) in scopes.declarations() {
        let name = text.word(declaration);
        let is_inserted = in_insertions.contains_key(name);
        let clashes = if scope != Scope::Module {
            // An alias that is spelled out may name a structure, which a local could hide.
            is_inserted && (is_reserved(name) || is_struct.contains(name))
        } else if additions.replaced_stubs.contains(name) {
            // The body's own heading is one mention, and the calls of it are meant.
            in_declarations.get(name).is_some_and(|count| *count > 1) && is_reserved(name)
        } else {
            let is_ours = is_reserved(name) || additions.calls_collectives && is_collective(name);
            (is_inserted || in_declarations.contains_key(name)) && is_ours
        };
        if !clashes {
            continue;
        }
        // The added code cannot do without one of WGSL's own names, so an entry point gives way.
        let gives_way =
            is_predeclared(name) && tree.entry_points().any(|(entry, _)| entry.name == declaration);
        if scope != Scope::Module || gives_way || !is_known_to_host(tree, declaration, options) {
            clashing.insert(declaration);
        } else if !name.starts_with(LOCAL_PREFIX) {
            // Our local names can hide an entry point or an override harmlessly, since no function
            // that has locals refers to one. Any other clash would need a new name.
            let cause = format!("the input declares `{name}`, a name that the bodies need");
            let help = "rename it: the host refers to it by name, so the linker cannot";
            return Err(text.error(declaration, cause).with_help(help));
        }
    }
    if clashing.is_empty() {
        return Ok(None);
    }

    let mut options = options.clone();
    let is_lent = |declaration: &usize| {
        scopes.scope_of(*declaration) == Some(Scope::Module)
            && options.scratch_in.as_deref() == Some(text.word(*declaration))
    };
    if let Some(lent) = clashing.iter().copied().find(is_lent) {
        options.scratch_in = Some(unused_prefix(text, RENAME_STEM) + text.word(lent));
    }
    Ok(Some(Renamed { source: rename(tree, &scopes, &clashing), options }))
}

/// The source with new names for these declarations.
pub fn rename(tree: &Tree, scopes: &Scopes, declarations: &FxHashSet<usize>) -> String {
    let prefix = unused_prefix(&tree.text, RENAME_STEM);
    let mut edits = TextEdits::new(tree.text.source);
    for (number, token) in tree.text.tokens.iter().enumerate() {
        if scopes.declaration_of(number).is_some_and(|target| declarations.contains(&target)) {
            edits.insert(token.start, &prefix);
        }
    }
    edits.finish()
}

/// Tells the host of each entry point that `resolve` has renamed. `source` is the user's own.
pub fn report_entry_points(report: &mut Report, source: &str, options: &Options) {
    let mut renames = Vec::new();
    for entry in &mut report.entry_points {
        let Some(rest) = entry.name.strip_prefix(RENAME_STEM) else { continue };
        if !tokens(source).iter().any(|token| token.text == entry.name) {
            let original = rest.trim_start_matches('_').to_owned();
            let written = std::mem::replace(&mut entry.name, original.clone());
            renames.push((original, written));
        }
    }
    let language = match options.emit {
        Format::Spv | Format::Spvasm => "SPIR-V".to_owned(),
        other => format!("{other:?}").to_uppercase(),
    };
    for (original, written) in renames {
        report.rename(&original, &written, &language);
    }
}

/// `stem` and one or more underscores: as many as it takes for no name in the text to start so.
pub fn unused_prefix(text: &Text, stem: &str) -> String {
    let endings = text.tokens.iter().filter_map(|token| token.text.strip_prefix(stem));
    let underscores = endings.map(|ending| ending.bytes().take_while(|byte| *byte == b'_').count());
    format!("{stem}{}", "_".repeat(1 + underscores.max().unwrap_or(0)))
}

/// Whether added code can use this name for something that is not the user's.
fn is_reserved(name: &str) -> bool {
    name.starts_with(WgslWriter::PREFIX) || name.starts_with(LOCAL_PREFIX) || is_predeclared(name)
}

/// Whether the application names this declaration: it is an entry point, or an override that
/// stays one in the output.
fn is_known_to_host(tree: &Tree, name: usize, options: &Options) -> bool {
    let is_override = || tree.variables("override").any(|variable| variable.name == name);
    tree.entry_points().any(|(entry, _)| entry.name == name)
        || options.emit == Format::Wgsl && is_override()
}

/// How often each name occurs in a text, other than as a member.
fn count_names(text: &str) -> FxHashMap<&str, usize> {
    let mut counts = FxHashMap::default();
    let mut previous = "";
    for token in tokens(text) {
        if token.is_name() && previous != "." {
            *counts.entry(token.text).or_default() += 1;
        }
        previous = token.text;
    }
    counts
}
