//! SPIR-V from WGSL. naga compiles the source with a stub for each call, and that is linked as any module is.

use super::{
    clashes,
    compile::{Parsed, translators_limit},
    model::{Instance, Meaning, Model, Use, View, model},
    rewrite::{redirect, suit_consumer},
    syntax::{Origin, TextEdits, Tree, parse},
};
use crate::{
    error::{ErrorKind, Result},
    header::wgsl::mark,
    module::Module,
    options::{Options, Route},
    pipeline::{self, Linked},
    plan::Survey,
};
use spirv_group_builtins::WgslWriter;

fn stub_name(own: &Use) -> String {
    format!("{}call_{}_stub", WgslWriter::PREFIX, own.id.0)
}

fn stub(tree: &Tree, own: &Use) -> String {
    let name = stub_name(own);
    let Instance { function, parameters, result, operator } = match &own.meaning {
        Meaning::Declared(stub) => {
            return format!("fn {name}{}\n", tree.text.spell(stub.name + 1..stub.tokens.end));
        }
        Meaning::Collective(instance) | Meaning::Polyfill(instance) => instance,
    };
    let whole = if parameters.first().is_some_and(|ty| ty.starts_with("ptr<")) {
        "(*sg_0)"
    } else {
        "sg_0"
    };
    let item = format!("{whole}{}", if function.has_items { "[0]" } else { "" });
    let combine: String =
        operator.iter().map(|operator| format!(" _ = {operator}({item}, {item});")).collect();
    let parameters: Vec<String> =
        parameters.iter().enumerate().map(|(at, ty)| format!("sg_{at}: {ty}")).collect();
    let (gives, end): (String, String) =
        result.iter().map(|ty| (format!(" -> {ty}"), format!(" return {ty}();"))).unzip();
    format!(
        "fn {name}({}){gives} {{ {}{combine}{end} }}\n",
        parameters.join(", "),
        mark(function.marker)
    )
}

/// The source with its edits, and what goes after it.
fn with_stubs(tree: &Tree, model: &Model, options: &Options) -> (String, String) {
    let (mut edits, mut added) = (
        TextEdits::new(tree.text.source),
        model.operators.values().map(String::as_str).collect::<String>(),
    );
    for own in &model.uses {
        added += &(stub(tree, own) + &redirect(tree, &mut edits, own, &stub_name(own)));
    }
    suit_consumer(tree, model, &mut edits, options, false);
    (edits.finish(), added)
}

pub fn link(source: &str, origin: Origin, options: &Options, finding: &Options) -> Result<Linked> {
    let tree = parse(source, origin)?;
    let model = model(&tree, options, View::Linker)?;
    // naga's code hides the arithmetic that makes some branches uniform, so the skeleton decides.
    let skeleton = Module::read(&model.words)?;
    let remarks = Survey::new(&skeleton, finding)?.vet(&skeleton, options)?;
    let (edited, added) = with_stubs(&tree, &model, options);
    let meant = model.uses.iter().filter_map(Use::operator).collect();
    if let Some(renamed) = clashes::renamed(&tree, &added, &meant)? {
        return link(&renamed, origin, options, finding);
    }
    let text = format!("{edited}\n{added}");
    let words = Parsed::new(&text, origin)?.spirv(options.debug_info, options)?;
    let mut module = Module::read(&words)?;
    module.call_places = model.uses.iter().map(|own| (stub_name(own), own.place.clone())).collect();
    let mut linked =
        pipeline::link(&module, options, &Route { is_vetted: true, ..Route::default() }).map_err(
            |error| match error
                .message()
                .strip_prefix(crate::validate::INVALID_INPUT)
                .filter(|_| error.kind() == ErrorKind::Input)
            {
                Some(complaint) => {
                    translators_limit(origin, None, &format!("its SPIR-V is invalid: {complaint}"))
                }
                None => error,
            },
        )?;
    linked.report.notes.extend(remarks.notes);
    linked.report.warnings.extend(remarks.warnings);
    Ok(linked)
}
