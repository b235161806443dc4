//! Edits to the source's own calls and directives.

use super::{
    model::{Meaning, Model, Use},
    syntax::{TextEdits, Tree},
};
use crate::options::{Format, Options};
use std::collections::BTreeSet;

/// Makes a call one of the function of this name. It gives the text of any adapter that this needs.
pub fn redirect(tree: &Tree, edits: &mut TextEdits, own: &Use, name: &str) -> String {
    let (text, mut adapter_text, mut name) = (&tree.text, String::new(), name.to_owned());
    if let (Some(adapter), Meaning::Collective(instance)) = (&own.adapter, &own.meaning) {
        let call = format!("{name}({})", adapter.arguments.join(", "));
        name = format!("{}adapter_{}", spirv_group_builtins::WgslWriter::PREFIX, own.id.0);
        let (head, before, after) = (
            format!("fn {name}({})", adapter.parameters.join(", ")),
            &adapter.before,
            &adapter.after,
        );
        adapter_text = match &instance.result {
            Some(ty) => format!(
                "{head} -> {ty} {{ {before}let sg_result = {call}; {after}return sg_result; }}\n"
            ),
            None => format!("{head} {{ {before}{call}; {after}}}\n"),
        };
    }
    let Some(pieces) = &own.pieces else {
        edits.replace(text.tokens[own.tokens.start].span(), name);
        return adapter_text;
    };
    // What lies between the pieces is replaced, so that calls within them keep their own edits.
    let whole = text.span(&own.tokens);
    let (mut from, mut between) = (whole.start, name + "(");
    for (at, piece) in pieces.iter().enumerate() {
        between.extend([if at == 0 { "" } else { ", " }, piece.before]);
        if let Some(kept) = piece.tokens.as_ref().map(|tokens| text.span(tokens)) {
            edits.replace(from..kept.start, std::mem::take(&mut between));
            from = kept.end;
        }
        between += piece.after;
    }
    edits.replace(from..whole.end, between + ")");
    adapter_text
}

/// Takes names out of the directives of one keyword.
fn withdraw(tree: &Tree, edits: &mut TextEdits, keyword: &str, goes: impl Fn(&str) -> bool) {
    for directive in tree.directives.iter().filter(|own| tree.text.word(own.start) == keyword) {
        let names = directive
            .clone()
            .skip(1)
            .map(|at| tree.text.word(at))
            .filter(|own| !",;".contains(own));
        let (gone, kept): (Vec<&str>, Vec<&str>) = names.partition(|name| goes(name));
        if !gone.is_empty() {
            let rest = if kept.is_empty() {
                String::new()
            } else {
                format!("{keyword} {};", kept.join(", "))
            };
            edits.replace(tree.text.span(directive), rest);
        }
    }
}

/// Browsers require `enable subgroups;`, and naga refuses it and a few other things that they take.
pub fn suit_consumer(
    tree: &Tree,
    model: &Model,
    edits: &mut TextEdits,
    options: &Options,
    uses_subgroups: bool,
) {
    let text = &tree.text;
    let width = options.emulated_width(None);
    for barrier in model.subgroup_barriers.iter().filter(|_| width.is_some()) {
        edits.replace(text.span(barrier), if width == Some(1) { "" } else { "workgroupBarrier()" });
    }
    if options.is_standard_wgsl() && width.is_none() {
        if uses_subgroups && !tree.extensions("enable").any(|name| name == "subgroups") {
            edits.insert(0, "enable subgroups; ");
        }
    } else {
        withdraw(tree, edits, "enable", |name| name == "subgroups");
    }
    for lane in model.odd_lanes.iter().map(|tokens| text.span(tokens)) {
        edits.insert(lane.start, "u32(");
        edits.insert(lane.end, ")");
    }
    // naga takes an array and its alias for two types, and bodies name the array.
    let instances = model.uses.iter().filter_map(|own| {
        if let Meaning::Collective(own) = &own.meaning { Some(own) } else { None }
    });
    let named: BTreeSet<&String> = instances.flat_map(|own| &own.parameters).collect();
    for (alias, array) in &model.array_aliases {
        if options.emit != Format::Wgsl || named.iter().any(|ty| ty.contains(array)) {
            edits.replace(text.tokens[*alias].span(), array);
        }
    }
    if options.emit != Format::Wgsl {
        // Neither changes what a shader does.
        withdraw(tree, edits, "requires", |_| true);
        tree.statement_attributes.iter().for_each(|own| edits.replace(text.span(own), ""));
    }
}
