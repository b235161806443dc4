//! The edits that `--override`, `--entry-point` and `--emulate-width` make to a source before it is linked.

use super::{
    clashes::{self, Additions},
    model::{BUILTINS, emulated_builtin, internal_functions, override_types},
    syntax::{Item, Origin, TextEdits, Tree, Variable, parse},
};
use crate::{
    error::{Error, Result},
    options::{Constant, Options},
    prepare::no_such_entry_point,
};

pub fn adjust(origin: Origin, options: &Options) -> Result<String> {
    if let Some(id) = options.specializations.keys().next() {
        let cause = format!("the input is WGSL, and so has no specialisation constant {id}");
        return Err(Error::target(cause).with_help("use --override NAME=VALUE"));
    }
    let without_byte_order_mark = origin.source.trim_start_matches('\u{feff}');
    let source = free_internal_names(without_byte_order_mark, origin, options)?;
    let is_emulated = options.emulated_width(None).is_some();
    if options.overrides.is_empty() && options.entry_point.is_none() && !is_emulated {
        return Ok(source);
    }

    let tree = parse(&source, origin)?;
    let mut edits = TextEdits::new(&source);
    fix_overrides(&tree, &mut edits, options)?;
    if let Some(name) = &options.entry_point {
        keep_entry_point(&tree, &mut edits, name)?;
    }
    if is_emulated {
        emulate_builtins(&tree, &mut edits)?;
    }
    Ok(edits.finish())
}

/// Renames any declaration that would hide a function which later edits call. A source that was
/// linked before has such declarations.
fn free_internal_names(source: &str, origin: Origin, options: &Options) -> Result<String> {
    let names: Vec<String> = internal_functions().filter(|name| source.contains(name)).collect();
    if names.is_empty() {
        return Ok(source.to_owned());
    }
    let additions = Additions { insertions: names.join(" "), ..Additions::default() };
    let renamed = clashes::resolve(&parse(source, origin)?, &additions, options)?;
    Ok(renamed.map_or_else(|| source.to_owned(), |renamed| renamed.source))
}

/// Turns each override that `--override` names into a `const`.
fn fix_overrides(tree: &Tree, edits: &mut TextEdits, options: &Options) -> Result<()> {
    let types = override_types(tree, options)?;
    let name_of = |variable: &Variable| tree.text.word(variable.name);
    for (name, value) in &options.overrides {
        let declaration = tree.variables("override").find(|variable| name_of(variable) == name);
        let Some((declaration, ty)) = declaration.zip(types.get(name.as_str())) else {
            let names: Vec<&str> = tree.variables("override").map(name_of).collect();
            return Err(Error::target(format!(
                "the input has no override `{name}`; it has {names:?}"
            )));
        };
        let Some(value) = literal(*value, ty) else {
            let cause = format!("the value for the override `{name}` does not fit its type, {ty}");
            return Err(Error::target(cause));
        };
        edits.replace(tree.text.span(&declaration.tokens), format!("const {name}: {ty} = {value}"));
    }
    Ok(())
}

/// A value as a WGSL literal that converts to this type. `None` if it does not fit.
fn literal(value: Constant, ty: &str) -> Option<String> {
    let float_up_to = |largest: f64| {
        let float = value.as_float()?;
        (float.abs() <= largest).then(|| format!("{float:?}"))
    };
    match (ty, value) {
        ("bool", _) => Some(value.as_bool()?.to_string()),
        ("f16", _) => float_up_to(half::f16::MAX.into()),
        ("f32", _) => float_up_to(f32::MAX.into()),
        ("f64", _) => float_up_to(f64::MAX),
        ("u32", Constant::Integer(number)) => Some(u32::try_from(number).ok()?.to_string()),
        ("i32", Constant::Integer(number)) => Some(i32::try_from(number).ok()?.to_string()),
        (_, Constant::Integer(number)) => Some(i64::try_from(number).ok()?.to_string()),
        _ => None,
    }
}

/// Removes every entry point but the one with this name.
fn keep_entry_point(tree: &Tree, edits: &mut TextEdits, name: &str) -> Result<()> {
    let names = || tree.entry_points().map(|(entry, _)| tree.text.word(entry.name));
    if !names().any(|declared| declared == name) {
        return Err(no_such_entry_point(name, names()));
    }
    for (entry, _) in tree.entry_points() {
        if tree.text.word(entry.name) != name {
            edits.replace(tree.text.span(&entry.tokens), "");
        }
    }
    Ok(())
}

/// Replaces each parameter that is a subgroup built-in with a `let` of the same name. Its value is
/// a call, which is then polyfilled like any subgroup function.
fn emulate_builtins(tree: &Tree, edits: &mut TextEdits) -> Result<()> {
    let text = &tree.text;
    let subgroup_builtin = |variable: &Variable| {
        let builtin = tree.builtin(variable)?;
        BUILTINS.into_iter().map(|(name, _)| name).find(|name| *name == builtin)
    };
    for declaration in &tree.declarations {
        let Item::Struct(members) = &declaration.item else { continue };
        for member in members {
            if let Some(builtin) = subgroup_builtin(member) {
                let cause = format!(
                    "the built-in `{builtin}` is a member of a structure, where it cannot be emulated"
                );
                let help = "make it a parameter of the entry point";
                return Err(text.error(member.name, cause).with_help(help));
            }
        }
    }
    for (_, entry) in tree.entry_points() {
        for parameter in &entry.parameters {
            let Some(builtin) = subgroup_builtin(parameter) else { continue };
            let mut removed = parameter.tokens.clone();
            if text.word(removed.end) == "," {
                removed.end += 1;
            }
            edits.replace(text.span(&removed), "");
            let name = text.word(parameter.name);
            let statement = format!(" let {name} = {}();", emulated_builtin(builtin));
            edits.insert(text.tokens[entry.brace].end(), statement);
        }
    }
    Ok(())
}
