//! SPIR-V from WGSL.
//!
//! Each call of a collective is pointed at a stub, naga compiles the result, and the module that it
//! gives is linked like any other.

use super::{
    clashes::{self, Additions},
    compile::{Parsed, translators_limit},
    model::{Instance, Meaning, Use, View, model},
    pointers,
    rewrite::Rewriter,
    syntax::{Origin, Tree, parse},
};
use crate::{
    error::{Error, Result},
    header::wgsl::mark,
    module::Module,
    options::{Options, Route},
    pipeline::{self, Linked},
    plan::Survey,
    validate::INVALID_INPUT,
};
use spirv_group_builtins::WgslWriter;

/// `search` has the options with which the skeleton is searched for collectives.
pub fn link(source: &str, origin: Origin, options: &Options, search: &Options) -> Result<Linked> {
    let tree = parse(source, origin)?;
    let model = model(&tree, options, View::Linker)?;
    if let Some(spelled_out) = pointers::spell_out(&tree, &model) {
        return link(&spelled_out, origin, options, search);
    }
    // naga's code hides the arithmetic that makes some branches uniform, so divergent calls are
    // looked for in the skeleton, and not in the compiled module.
    let skeleton = Module::read(&model.words)?;
    let remarks = Survey::new(&skeleton, search)?.vet(&skeleton, options)?;

    let mut rewriter = Rewriter::new(&tree);
    let mut declarations: String = model.operators.values().map(String::as_str).collect();
    for call in &model.uses {
        declarations += &stub(&tree, call);
        declarations += &rewriter.redirect(call, &stub_name(call));
    }
    rewriter.suit_consumer(&model, options, false);
    let rewritten = rewriter.finish();
    let text = format!("{}\n{declarations}", rewritten.source);
    let additions =
        Additions { declarations, insertions: rewritten.insertions, ..Default::default() };
    if let Some(renamed) = clashes::resolve(&tree, &additions, options)? {
        return link(&renamed.source, origin, &renamed.options, search);
    }

    let parsed = Parsed::new(&text, origin)?;
    let words = parsed.spirv(options.debug_info, options)?;
    let mut module = Module::read(&words)?;
    module.call_places =
        model.uses.iter().map(|call| (stub_name(call), call.place.clone())).collect();
    let route = Route { is_vetted: true, ..Route::default() };
    let mut linked =
        pipeline::link(&module, options, &route).map_err(|error| blame_naga(error, origin))?;
    linked.report.notes.extend(remarks.notes);
    linked.report.warnings.extend(remarks.warnings);
    parsed.report_fixed_overrides(&mut linked.report);
    Ok(linked)
}

/// The module that was linked is naga's output, so if that is invalid the user is not to blame.
fn blame_naga(error: Error, origin: Origin) -> Error {
    match error.message().strip_prefix(INVALID_INPUT) {
        Some(complaint) => {
            translators_limit(origin, None, &format!("its SPIR-V is invalid: {complaint}"))
        }
        None => error,
    }
}

/// Every call has a stub of its own, so that an error about the stub can give the call's line.
fn stub_name(call: &Use) -> String {
    format!("{}call_{}_stub", WgslWriter::PREFIX, call.id.0)
}

/// The declaration of a call's stub.
fn stub(tree: &Tree, call: &Use) -> String {
    let name = stub_name(call);
    match &call.meaning {
        Meaning::Declared(stub) => {
            let after_name = tree.text.spell(stub.name + 1..stub.tokens.end);
            format!("fn {name}{after_name}\n")
        }
        Meaning::Collective(instance) | Meaning::Polyfill(instance) => new_stub(&name, instance),
    }
}

/// A function with the collective's signature, which holds its marker and calls the user's operator.
fn new_stub(name: &str, instance: &Instance) -> String {
    let Instance { function, marker, parameters, result, operator } = instance;
    // Like every local name that we add, the marker's variable must start with `sg_`.
    let mut body = mark(*marker).replacen("marker", "sg_marker", 1);
    if let Some(operator) = operator {
        let is_pointer = parameters.first().is_some_and(|ty| ty.starts_with("ptr<"));
        let data = if is_pointer { "(*sg_0)" } else { "sg_0" };
        let index = if function.has_items { "[0]" } else { "" };
        body += &format!(" _ = {operator}({data}{index}, {data}{index});");
    }
    let parameters: Vec<String> =
        parameters.iter().enumerate().map(|(index, ty)| format!("sg_{index}: {ty}")).collect();
    let head = format!("fn {name}({})", parameters.join(", "));
    match result {
        Some(ty) => format!("{head} -> {ty} {{ {body} return {ty}(); }}\n"),
        None => format!("{head} {{ {body} }}\n"),
    }
}
