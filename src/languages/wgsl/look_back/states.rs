//! Refuses a state that is too small, or whose slots would be used for two things.
//!
//! A state has a slot for each tile, which is written once. A second look-back for a tile would find the
//! first one's totals in the earlier tiles' slots, and would take them for its own.

use super::{reach::Reach, trace::Trace};
use crate::{
    error::Result,
    languages::wgsl::{
        model::{LookBack, LookBackForm, Model},
        rewrite::workgroup_extents,
        syntax::{Text, Tree},
    },
};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// Refuses a state of a fixed length that has no room for even one tile.
pub fn check_lengths(text: &Text, model: &Model, reach: &Reach) -> Result<()> {
    for call in &model.look_backs {
        let Some(words) = call.state.words else { continue };
        let (needed, formula) = match &call.form {
            LookBackForm::TakeTile => continue,
            LookBackForm::Fold { scalars, .. } => {
                let words_per_tile = 2 * (scalars.len() as u64 + 1);
                (1 + words_per_tile, format!("1 + {words_per_tile} * tiles"))
            }
            LookBackForm::Counts { .. } => {
                // A size that overrides set is unknown here, but it is at least 1.
                let entry_points = reach.entry_points(call.caller).into_iter();
                let sizes =
                    entry_points.filter_map(|(entry, _)| model.fixed_sizes.get(&entry.name));
                let invocations = sizes.max().map_or(1, |size| u64::from(*size));
                (2 * invocations, "(1 + tiles) * invocations".to_owned())
            }
        };
        if u64::from(words) < needed {
            let cause = format!(
                "`{}` is too small for `{}`: its length is {words}, and one tile needs {needed}",
                call.state.spelling,
                text.word(call.tokens.start)
            );
            let help = format!("give it {formula} words, or no fixed length");
            return Err(text.error(call.tokens.start, cause).with_help(help));
        }
    }
    Ok(())
}

/// Refuses two calls that one kernel makes on one state, unless they are parts of the same look-back.
pub fn check_sharing(tree: &Tree, model: &Model, reach: &Reach) -> Result<()> {
    let text = &tree.text;
    // The first call that each entry point makes on each state.
    let mut first_calls: FxHashMap<(usize, &str), &LookBack> = FxHashMap::default();
    for call in model.look_backs.iter().filter(|call| call.form.recompute().is_some()) {
        let state = &*call.state.spelling;
        for (entry, _) in reach.entry_points(call.caller) {
            let first = *first_calls.entry((entry.name, state)).or_insert(call);
            let Some(difference) = difference(tree, reach, first, call) else { continue };
            let cause = format!(
                "`{state}` is already the state of the look-back on line {}, which has {difference}, \
                and `{}` reaches both",
                text.line(first.tokens.start),
                text.word(entry.name)
            );
            let help = "give each its own array, or fold a vector or a struct in one look-back";
            return Err(text.error(call.tokens.start, cause).with_help(help));
        }
    }
    Ok(())
}

/// What keeps two calls from reading each other's slots, as a phrase. `None` if nothing does.
fn difference(
    tree: &Tree,
    reach: &Reach,
    first: &LookBack,
    second: &LookBack,
) -> Option<&'static str> {
    let name = |token: usize| tree.text.word(token);
    // The signature of `recompute` settles both the form of the call and the type of its totals.
    let recompute = |call: &LookBack| call.form.recompute().map(name);
    let operator = |call: &LookBack| match call.form {
        LookBackForm::Fold { operator, .. } => operator.map(name),
        LookBackForm::TakeTile | LookBackForm::Counts { .. } => None,
    };
    // The layout of the state depends on the sizes of all the workgroups that make a call.
    let sizes = |call: &LookBack| -> BTreeSet<_> {
        let entry_points = reach.entry_points(call.caller).into_iter();
        entry_points.map(|(_, entry)| workgroup_extents(tree, entry)).collect()
    };
    if recompute(first) != recompute(second) {
        Some("another `recompute`")
    } else if operator(first) != operator(second) {
        Some("another operator")
    } else if first.caller != second.caller && sizes(first) != sizes(second) {
        Some("callers with other workgroup sizes")
    } else {
        None
    }
}

/// Refuses a kernel that may look back twice with one state and one tile number.
pub fn check_repeats(text: &Text, trace: &Trace) -> Result<()> {
    let Some(repeat) = trace.repeat else { return Ok(()) };
    let [first, second] = repeat.map(|visit| &trace.visits[visit]);
    let parting = first.route.iter().zip(&second.route).find(|(one, other)| one != other);
    let how = match parting {
        Some((one, other)) => format!(
            "in the call of `{}` on line {}, and again in that of `{}` on line {}",
            text.word(*one),
            text.line(*one),
            text.word(*other),
            text.line(*other)
        ),
        None => "a loop repeats the call with the same `tile`".to_owned(),
    };
    let token = second.call.tokens.start;
    let cause = format!(
        "`{}` may use `{}` twice for one tile: {how}",
        text.word(token),
        second.call.state.spelling
    );
    let help = "take a new tile before each look-back; or, for several results of one tile,\n\
        give each its own call and array, or fold a vector or a struct in one look-back";
    Err(text.error(token, cause).with_help(help))
}
