//! Decides what to do about a name that nothing declares.
//!
//! WGSL keeps gaining functions and types, and a source that uses them must still link. So a name
//! that may come from a later version or an extension is let through, unless it looks like a
//! misspelled collective. Any other name is an error, with the nearest known name as a suggestion.

use super::{
    lowering::Lowering,
    names::{BUILTIN_FUNCTIONS, COLLECTIVES, look_back_names},
    types::Ty,
};
use crate::error::Error;
use naga::keywords::wgsl::BUILTIN_IDENTIFIERS;
use rustc_hash::FxHashSet;
use spirv_group_builtins::WgslWriter;
use std::sync::LazyLock;

/// How the names start that WGSL adds with no directive to announce them.
const GROWING_FAMILIES: [&str; 14] = [
    "texture",
    "texel",
    "sampler",
    "buffer",
    "binding_array",
    "subgroup",
    "quad",
    "atomic",
    "pack",
    "unpack",
    "dot4",
    "getResource",
    "hasResource",
    "print",
];

/// The most letters by which a suggestion may differ from the name that was typed.
const MAX_EDITS: usize = 2;
/// A name gets one edit for each this many letters, so that `j` is not taken for a typo of `i`.
const LETTERS_PER_EDIT: usize = 3;
/// Longer names get no suggestion, since comparing two takes time quadratic in their length.
const MAX_NAME_BYTES: usize = 100;

static PREDECLARED: LazyLock<FxHashSet<&str>> =
    LazyLock::new(|| BUILTIN_IDENTIFIERS.iter().copied().chain(["subgroupBarrier"]).collect());

/// Whether a name is one of WGSL's built-in functions, types or enumerants.
pub fn is_predeclared(name: &str) -> bool {
    PREDECLARED.contains(name) || Ty::numeric(name).is_some()
}

/// The candidate that is nearest to `name`, if one is near enough. Ties go to the first in the alphabet.
fn nearest<'n>(name: &str, candidates: impl Iterator<Item = &'n str>) -> Option<&'n str> {
    if name.len() > MAX_NAME_BYTES {
        return None;
    }
    let allowed = (name.len() / LETTERS_PER_EDIT).min(MAX_EDITS);
    let lower_case = name.to_lowercase();
    let scored = candidates
        .filter(|candidate| candidate.len().abs_diff(name.len()) <= allowed && *candidate != name)
        .map(|candidate| (strsim::osa_distance(&lower_case, &candidate.to_lowercase()), candidate));
    let (edits, nearest) = scored.min()?;
    (edits <= allowed).then_some(nearest)
}

/// The collectives that a user may call, WGSL's own included.
fn collective_names<'n>() -> impl Iterator<Item = &'n str> {
    let names = COLLECTIVES.keys().chain(BUILTIN_FUNCTIONS.keys()).map(String::as_str);
    names.filter(|name| !name.starts_with(WgslWriter::PREFIX)).chain(look_back_names())
}

impl Lowering<'_> {
    /// The error for a name that is not in scope. `None` if the name is left for the consumer to judge.
    pub fn undeclared(&self, token: usize) -> Option<Error> {
        let name = self.word(token);
        let may_be_newer =
            self.is_extended || GROWING_FAMILIES.iter().any(|family| name.starts_with(family));
        let suggestion = if !may_be_newer {
            let declared = self.locals.keys().chain(self.globals.keys()).copied();
            let in_scope = declared.filter(|candidate| self.lookup(candidate).is_some());
            nearest(name, in_scope.chain(collective_names()).chain(PREDECLARED.iter().copied()))
        } else if is_predeclared(name) {
            return None;
        } else {
            Some(nearest(name, collective_names())?)
        };
        let error = self.tree.text.invalid(token, format!("nothing is named `{name}`"));
        Some(match suggestion {
            Some(suggestion) => error.with_help(format!("did you mean `{suggestion}`?")),
            None => error,
        })
    }
}
