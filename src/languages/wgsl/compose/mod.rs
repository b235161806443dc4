//! Makes one WGSL shader of a kernel's modules and the user's source. `Kernel` describes their language.
//!
//! It starts at the entry point and writes each declaration that it reaches, so the shader has no
//! unused binding. The `wesl` crate resolves imports too, but it does not unroll loops or number
//! bindings, and it would add a second WGSL parser to the WebAssembly that pages download.

mod imports;
mod library;
mod names;
mod unit;
mod writer;

use crate::{
    error::Result,
    languages::wgsl::syntax::{Item, Origin, Shape, Tree, parse},
    options::Format,
};
use imports::Imports;
use library::{Library, Symbol, defect};
use names::Names;
use spirv_group_algorithms::{
    Access,
    for_linker::{Kernel, SHARED_MODULES, Variable},
};
use std::collections::{BTreeMap, BTreeSet};
use unit::Unit;
use writer::Writer;

/// A shader that is ready to link.
pub struct Composed {
    pub text: String,
    /// The storage buffers of group 0, in the order of their bindings.
    pub variables: Vec<Variable>,
    /// For each of the user's declarations that is in the shader, its name there.
    pub user_names: BTreeMap<String, String>,
    /// Some of those declarations index something, and may do so out of bounds.
    pub has_user_indices: bool,
}

struct Parsed<'a> {
    name: &'a str,
    imports: Imports<'a>,
    tree: Tree<'a>,
}

/// Whether an output language has a use for `@coherent`. WGSL has no such attribute, and Metal's atomics
/// need none.
pub fn has_coherent(format: Format) -> bool {
    !matches!(format, Format::Wgsl | Format::Msl)
}

/// Without `keeps_coherent`, that attribute is left out.
pub fn compose(kernel: &Kernel, user: Origin, keeps_coherent: bool) -> Result<Composed> {
    let parameters = kernel.parameters();
    let named = kernel.modules.iter().map(|(name, text)| (*name, &**text));
    let ours = named.chain(SHARED_MODULES.iter().copied());
    let ours = ours.chain([(Kernel::PARAMETERS, &*parameters)]);
    let mut parsed = ours.map(|(name, text)| parse_ours(name, text)).collect::<Result<Vec<_>>>()?;
    let user_tree = parse(user.source, user)?;
    parsed.push(Parsed { name: Kernel::USER, imports: Imports::default(), tree: user_tree });

    let units = parsed.iter().map(|module| Unit::new(module.name, &module.tree, &module.imports));
    write_reached(&Library { units: units.collect() }, kernel.name, keeps_coherent)
}

fn parse_ours<'a>(name: &'a str, text: &'a str) -> Result<Parsed<'a>> {
    let (imports, source) =
        imports::split(text).ok_or_else(|| defect(format!("`{name}` has a malformed import")))?;
    let tree = parse(source, Origin { name, source }).map_err(|error| defect(error.to_string()))?;
    Ok(Parsed { name, imports, tree })
}

fn write_reached(library: &Library, entry_name: &str, keeps_coherent: bool) -> Result<Composed> {
    let mut names = Names::new(library, library.find(Kernel::MAIN, "main")?, entry_name);
    let mut variables = Vec::new();
    let mut user_names = BTreeMap::new();
    let mut has_user_indices = false;
    let mut directives = BTreeSet::new();
    // The buffers go first and in order, because naga lists their sizes for Metal as they are declared.
    let mut plan_buffers = Vec::new();
    let mut user_buffers = BTreeMap::new();
    let mut others = Vec::new();

    let mut written = 0;
    while let Some(&symbol) = names.reached.get(written) {
        written += 1;
        let unit = &library.units[symbol.unit];
        let text = Writer::new(library, &mut names, symbol, keeps_coherent).write()?;
        directives.extend(unit.tree.directives.iter().map(|it| unit.tree.text.spell(it.clone())));
        if unit.name == Kernel::USER {
            let declared = unit.word(library.declaration(symbol).name);
            user_names.insert(declared.to_owned(), names.of(symbol));
            has_user_indices |= text.contains('[');
        }
        if let Some(binding) = user_binding(library, symbol) {
            user_buffers.insert((binding, written), text);
        } else if let Some(variable) = storage_variable(library, symbol) {
            plan_buffers.push(format!("@group(0) @binding({}) {text}", variables.len()));
            variables.push(variable);
        } else {
            others.push(text);
        }
    }

    let buffers = plan_buffers.into_iter().chain(user_buffers.into_values());
    let all = directives.into_iter().chain(buffers).chain(others);
    let text: String = all.map(|text| text + "\n").collect();
    Ok(Composed { text, variables, user_names, has_user_indices })
}

/// The number of a variable that has its own `@binding`, as only the user's do.
fn user_binding(library: &Library, symbol: Symbol) -> Option<u32> {
    let Item::Variable(variable) = &library.declaration(symbol).item else { return None };
    let tree = library.units[symbol.unit].tree;
    let number = tree.attribute(&variable.attributes, "binding")?.arguments.first()?;
    let scope = library::Scope { unit: symbol.unit, counters: &[] };
    Some(library.evaluate(scope, number).unwrap_or(u32::MAX))
}

fn storage_variable(library: &Library, symbol: Symbol) -> Option<Variable> {
    let unit = &library.units[symbol.unit];
    let Item::Variable(variable) = &library.declaration(symbol).item else { return None };
    let template: Vec<&str> =
        variable.template.iter().map(|it| unit.word(it.tokens.start)).collect();
    let access = match template[..] {
        ["storage"] => Access::Read,
        ["storage", "read_write"] => Access::ReadWrite,
        _ => return None,
    };
    let ty = variable.ty.as_ref()?;
    let has_no_length = matches!(&ty.shape, Shape::Name(arguments) if arguments.len() == 1);
    let is_array = unit.word(ty.tokens.start) == "array" && has_no_length;
    Some(Variable { name: unit.word(variable.name).to_owned(), access, is_array })
}
