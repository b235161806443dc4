//! The edits that options make to a source before it is read.

use super::{
    model::{BUILTINS, override_types},
    syntax::{Item, Origin, TextEdits, Tree, Variable, parse},
};
use crate::{
    error::{Error, Result},
    options::{Constant, Options},
    prepare::no_such_entry_point,
};
use spirv_group_builtins::WgslWriter;

pub fn adjust(origin: Origin, options: &Options) -> Result<String> {
    let source = origin.source.trim_start_matches('\u{feff}');
    if let Some(id) = options.specializations.keys().next() {
        return Err(Error::target(format!(
            "the input is WGSL, and so has no specialisation constant {id}"
        ))
        .with_help("use --override NAME=VALUE"));
    }
    let is_emulated = options.emulated_width(None).is_some();
    if options.overrides.is_empty() && options.entry_point.is_none() && !is_emulated {
        return Ok(source.to_owned());
    }
    let (tree, mut edits) = (parse(source, origin)?, TextEdits::new(source));
    fix_overrides(&tree, &mut edits, options)?;
    if let Some(name) = &options.entry_point {
        let names = || tree.entry_points().map(|(entry, _)| tree.text.word(entry.name));
        if !names().any(|own| own == name) {
            return Err(no_such_entry_point(name, names()));
        }
        let others = tree.entry_points().filter(|(entry, _)| tree.text.word(entry.name) != name);
        others.for_each(|(entry, _)| edits.replace(tree.text.span(&entry.tokens), ""));
    }
    if is_emulated {
        emulate(&tree, &mut edits)?;
    }
    Ok(edits.finish())
}

/// A value as WGSL writes one of this type, if it fits.
fn literal(value: Constant, ty: &str) -> Option<String> {
    let float =
        |most: f64| value.as_float().filter(|own| own.abs() <= most).map(|own| format!("{own:?}"));
    match (ty, value) {
        ("bool", _) => value.as_bool().map(|truth| truth.to_string()),
        ("f16", _) => float(half::f16::MAX.into()),
        ("f32", _) => float(f32::MAX.into()),
        ("f64", _) => float(f64::MAX),
        ("u32", Constant::Integer(number)) => u32::try_from(number).ok().map(|own| own.to_string()),
        ("i32", Constant::Integer(number)) => i32::try_from(number).ok().map(|own| own.to_string()),
        (_, Constant::Integer(number)) => i64::try_from(number).ok().map(|own| own.to_string()),
        _ => None,
    }
}

/// Each becomes a `const`.
fn fix_overrides(tree: &Tree, edits: &mut TextEdits, options: &Options) -> Result<()> {
    let types = override_types(tree, options)?;
    let declared = || tree.variables("override").map(|own| (tree.text.word(own.name), own));
    for (name, value) in &options.overrides {
        let Some((own, ty)) = declared()
            .find(|(own, _)| own == name)
            .and_then(|(name, own)| Some((own, types.get(name)?)))
        else {
            let names: Vec<&str> = declared().map(|(name, _)| name).collect();
            return Err(Error::target(format!(
                "the input has no override `{name}`; it has {names:?}"
            )));
        };
        let value = literal(*value, ty).ok_or_else(|| {
            Error::target(format!(
                "the value for the override `{name}` does not fit its type, {ty}"
            ))
        })?;
        edits.replace(tree.text.span(&own.tokens), format!("const {name}: {ty} = {value}"));
    }
    Ok(())
}

/// Subgroup built-ins become calls, which are then polyfilled like the rest.
fn emulate(tree: &Tree, edits: &mut TextEdits) -> Result<()> {
    let text = &tree.text;
    let builtin = |own: &Variable| {
        BUILTINS.into_iter().map(|(name, _)| name).find(|name| tree.builtin(own) == Some(name))
    };
    let members = tree
        .declarations
        .iter()
        .flat_map(|own| if let Item::Struct(members) = &own.item { &members[..] } else { &[] });
    if let Some((member, name)) = members.into_iter().find_map(|own| Some((own, builtin(own)?))) {
        let cause = format!(
            "the built-in `{name}` is a member of a structure, where it cannot be emulated"
        );
        return Err(text
            .error(member.name, cause)
            .with_help("make it a parameter of the entry point"));
    }
    for (_, entry) in tree.entry_points() {
        for (parameter, builtin) in
            entry.parameters.iter().filter_map(|own| Some((own, builtin(own)?)))
        {
            let end = parameter.tokens.end + usize::from(text.word(parameter.tokens.end) == ",");
            edits.replace(text.span(&(parameter.tokens.start..end)), "");
            let statement = format!(
                " let {} = {}emulated_{builtin}();",
                text.word(parameter.name),
                WgslWriter::PREFIX
            );
            edits.insert(text.tokens[entry.brace].end(), statement);
        }
    }
    Ok(())
}
