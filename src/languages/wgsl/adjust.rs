//! The edits that options make to a source before it is read.

use super::{lexer::TextEdits, outline::Outline, uses::BUILTINS};
use crate::{
    error::{Error, Result},
    options::{Constant, Options},
    prepare::no_such_entry_point,
};
use spirv_group_builtins::WgslWriter;

/// `enable subgroups;` goes too, since naga refuses it.
pub fn adjust(source: &str, options: &Options) -> Result<String> {
    let outline = Outline::new(source.trim_start_matches('\u{feff}'));
    let mut edits = TextEdits::new(outline.text);
    if let Some(id) = options.specializations.keys().next() {
        return Err(Error::target(format!(
            "the input is WGSL, and so has no specialisation constant {id}"
        ))
        .with_help("use --override NAME=VALUE"));
    }
    for (name, value) in &options.overrides {
        fix_override(&outline, &mut edits, name, *value)?;
    }
    if let Some(name) = &options.entry_point {
        let names = || outline.entry_points().map(|entry| outline.word(entry.name));
        if !names().any(|own| own == name) {
            return Err(no_such_entry_point(name, names()));
        }
        let others = outline.entry_points().filter(|entry| outline.word(entry.name) != name);
        others.for_each(|entry| edits.replace(outline.span(&entry.tokens), ""));
    }
    if let Some(width) = options.emulated_width(None) {
        emulate(&outline, &mut edits, width)?;
    }
    for directive in outline.of_kind("enable") {
        let names = directive
            .tokens
            .clone()
            .skip(1)
            .filter(|at| outline.tokens[*at].is_word())
            .map(|at| outline.word(at));
        let (ours, others): (Vec<&str>, Vec<&str>) = names.partition(|name| *name == "subgroups");
        if !ours.is_empty() {
            let rest = if others.is_empty() {
                String::new()
            } else {
                format!("enable {};", others.join(", "))
            };
            edits.replace(outline.span(&directive.tokens), rest);
        }
    }
    Ok(edits.finish())
}

/// The type of a literal that starts an `override` with no type.
fn literal_type(literal: &str) -> Option<&'static str> {
    let is_hexadecimal = literal.starts_with("0x");
    Some(match literal.trim_start_matches('-').as_bytes() {
        b"true" | b"false" => "bool",
        own if !own.first()?.is_ascii_digit() && own[0] != b'.'
            || own.iter().any(|byte| b" */(".contains(byte)) =>
        {
            return None;
        }
        [.., b'u'] => "u32",
        [.., b'h'] => "f16",
        _ if !is_hexadecimal && literal.contains(['.', 'e', 'f']) => "f32",
        _ => "i32",
    })
}

/// It becomes a `const`, so naga checks that the value fits.
fn fix_override(
    outline: &Outline,
    edits: &mut TextEdits,
    name: &str,
    value: Constant,
) -> Result<()> {
    let found = outline.of_kind("override").find(|own| outline.word(own.name) == name).ok_or_else(
        || {
            let names: Vec<&str> =
                outline.of_kind("override").map(|own| outline.word(own.name)).collect();
            Error::target(format!("the input has no override `{name}`; it has {names:?}"))
        },
    )?;
    let ty = match outline.word(found.name + 1) {
        ":" => Some(outline.word(found.name + 2)),
        _ => literal_type(
            &outline.spell((found.name + 2).min(found.tokens.end - 1)..found.tokens.end - 1),
        ),
    };
    let ty = ty.ok_or_else(|| {
        Error::input(format!("the override `{name}` states no type"))
            .with_help(format!("declare it as `{name}: u32`, say"))
    })?;
    let value = match (value.as_bool().filter(|_| ty == "bool"), value) {
        (Some(truth), _) | (_, Constant::Bool(truth)) => truth.to_string(),
        (_, Constant::Integer(number)) => number.to_string(),
        (_, Constant::Float(number)) => format!("{number:?}"),
    };
    edits.replace(outline.span(&found.tokens), format!("const {name}: {ty} = {value};"));
    Ok(())
}

/// Subgroup built-ins become calls, which are then polyfilled like the rest.
fn emulate(outline: &Outline, edits: &mut TextEdits, width: u32) -> Result<()> {
    let builtin = |among| {
        let name = outline.word(outline.attribute(among, "builtin")? + 2);
        BUILTINS.iter().any(|(own, _)| *own == name).then_some(name)
    };
    let mut members = outline.of_kind("struct").flat_map(|own| own.tokens.clone());
    if let Some(name) = members.find_map(|at| builtin(at..at + 1)) {
        return Err(Error::input(format!(
            "the built-in `{name}` is a member of a structure, where it cannot be emulated"
        ))
        .with_help("make it a parameter of the entry point"));
    }
    for (entry, head) in
        outline.entry_points().filter_map(|entry| Some((entry, outline.lists.get(&entry.name)?)))
    {
        for (parameter, builtin) in
            head.items.iter().filter_map(|item| Some((item, builtin(item.clone())?)))
        {
            let name = parameter
                .clone()
                .find(|at| outline.word(at + 1) == ":")
                .map_or("", |at| outline.word(at));
            edits.replace(
                outline.span(
                    &(parameter.start
                        ..parameter.end + usize::from(outline.word(parameter.end) == ",")),
                ),
                "",
            );
            let start = entry.body.map_or(0, |brace| outline.tokens[brace].end());
            edits.insert(
                start,
                format!(" let {name} = {}emulated_{builtin}();", WgslWriter::PREFIX),
            );
        }
    }
    for barrier in outline.calls().filter(|call| {
        outline.word(call.name) == "subgroupBarrier" && !outline.names.contains("subgroupBarrier")
    }) {
        edits.replace(
            outline.span(&(barrier.name..barrier.close + 1)),
            if width == 1 { "" } else { "workgroupBarrier()" },
        );
    }
    Ok(())
}
