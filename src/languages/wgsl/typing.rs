//! Gives each use a stub of its own, so that the compiled module says which call a site is.
//!
//! To learn a call's type, built-in functions stand in for it, and naga infers theirs. One parse
//! serves every call.

use super::{
    compile::{invalid, parse_only},
    lexer::TextEdits,
    outline::Outline,
    uses::{Meaning, Use, implied_argument},
};
use crate::{
    error::Result,
    header::{
        functions::{Function, Gives, Slot},
        wgsl::mark,
    },
};
use naga::{ScalarKind, TypeInner, common::wgsl::TypeContext};
use spirv_group_builtins::Class;
use std::collections::HashMap;

/// The source with its stubs after it, so that every line keeps its number.
pub struct Typed {
    pub text: String,
    /// One for each use.
    pub stubs: Vec<Stub>,
}

pub struct Stub {
    pub name: String,
    pub source: String,
    /// That of its call.
    pub line: u32,
}

/// How to spell a call's type, and its arrays.
#[derive(Clone, Default)]
struct Data {
    ty: String,
    items: u32,
}

fn is_generic(function: &Function) -> bool {
    function.slots.first().is_some_and(|slot| *slot != Slot::Predicate)
}

/// Makes a call one of a function of this name, whose parameters are a stub's.
pub fn redirect(outline: &Outline, edits: &mut TextEdits, own: &Use, name: &str) {
    let call = own.call;
    edits.replace(outline.tokens[call.name].span(), name);
    if let Some(combine) = own.combine() {
        edits.replace(outline.tokens[combine.start - 1].start..outline.span(&combine).end, "");
    }
    if let Some(argument) = implied_argument(outline.word(call.name), call.items.len())
        .filter(|_| own.function().is_some())
    {
        edits.insert(
            call.items
                .last()
                .map_or(outline.tokens[call.close].start, |last| outline.span(last).end),
            argument,
        );
    }
}

/// `f(a, b, c)` becomes `subgroupShuffle(subgroupShuffle(subgroupAdd(a), b), c)`, which has the type
/// of `a`. Gives the offset of the `subgroupAdd` in what replaces the name.
fn stand_in(outline: &Outline, edits: &mut TextEdits, own: &Use, function: &Function) -> usize {
    let (call, combine) = (own.call, own.combine());
    let items: Vec<_> = call.items.iter().filter(|item| Some(*item) != combine.as_ref()).collect();
    let (before, after) = match function.gives {
        Gives::Word => ("subgroupBallot(", ").x"),
        _ => ("", ""),
    };
    let is_statement = matches!(outline.word(call.name - 1), ";" | "{" | "}")
        && outline.word(call.close + 1) == ";";
    let prefix = format!(
        "{}{before}{}",
        if is_statement { "_ = " } else { "" },
        "subgroupShuffle(".repeat(items.len().saturating_sub(1))
    );
    edits.replace(outline.tokens[call.name].span(), format!("{prefix}subgroupAdd"));
    combine.inspect(|combine| {
        edits.replace(outline.tokens[combine.start - 1].start..outline.span(combine).end, "")
    });
    // A number with no suffix has no type yet.
    if let Some(first) =
        items.first().map(|first| (outline.span(first), outline.spell((*first).clone())))
    {
        let ty = first.1.parse::<i64>().map(|_| "i32").or(first.1.parse::<f64>().map(|_| "f32"));
        ty.ok()
            .filter(|_| !first.1.starts_with(char::is_alphabetic))
            .inspect(|ty| edits.replace(first.0.clone(), format!("{ty}({})", first.1)));
    }
    items.iter().rev().skip(1).for_each(|item| edits.insert(outline.span(item).end, ")"));
    edits.insert(outline.tokens[call.close].end(), after);
    prefix.len()
}

fn data(module: &naga::Module, ty: naga::Handle<naga::Type>, function: &Function) -> Option<Data> {
    let (mut element, mut items) = (ty, 1);
    if let (Slot::Items, &TypeInner::Pointer { base, .. }) =
        (function.slots[0], &module.types[ty].inner)
    {
        element = base;
    }
    if function.slots[0] != Slot::Value {
        let TypeInner::Array { base, size: naga::ArraySize::Constant(size), .. } =
            module.types[element].inner
        else {
            return None;
        };
        (element, items) = (base, size.get());
    }
    let takes = |(size, scalar): (Option<naga::VectorSize>, naga::Scalar)| {
        let class = match scalar.kind {
            ScalarKind::Bool => Class::Bool,
            ScalarKind::Float => Class::Float,
            _ => Class::Integer,
        };
        !scalar.is_abstract() && function.takes(class, size.map_or(1, |size| size as u8))
    };
    let fits = function.is_custom()
        || module.types[element].inner.vector_size_and_scalar().is_some_and(takes);
    fits.then(|| Data { ty: module.to_ctx().type_to_string(element), items })
}

fn stub(outline: &Outline, own: &Use, name: &str, Data { ty, items }: &Data) -> String {
    let function = match own.meaning {
        Meaning::Declared(stub) => {
            return format!("fn {name}{}\n", outline.spell(stub.name + 1..stub.tokens.end));
        }
        Meaning::Typed(source) => return source.replacen(outline.word(own.call.name), name, 1),
        Meaning::Generic(function) | Meaning::Polyfill(function) => function,
    };
    let parameter = |slot: &Slot| {
        let value = match slot {
            Slot::Value | Slot::Output(_) => ty.clone(),
            Slot::Predicate => "bool".to_owned(),
            Slot::Keys | Slot::Items => format!("array<{ty}, {items}>"),
            Slot::Values | Slot::Ranks => format!("array<u32, {items}>"),
            Slot::Word(_) | Slot::Id(1) => "u32".to_owned(),
            Slot::Id(axes) => format!("vec{axes}u"),
        };
        format!(
            "sg_{}: {}",
            slot.name(),
            if slot.is_output() { format!("ptr<function, {value}>") } else { value }
        )
    };
    let mut parameters: Vec<String> = function.slots.iter().map(parameter).collect();
    let mut body = mark(function.marker);
    if let Some(combine) = own.combine() {
        parameters.insert(1, format!("sg_identity: {ty}"));
        body += &format!(" _ = {}(sg_x, sg_x);", outline.spell(combine));
    }
    let result = match function.gives {
        Gives::Nothing => return format!("fn {name}({}) {{ {body} }}\n", parameters.join(", ")),
        Gives::Value => ty,
        Gives::Word => "u32",
        Gives::Bool => "bool",
        Gives::Ballot => "vec4u",
    };
    format!("fn {name}({}) -> {result} {{ {body} return {result}(); }}\n", parameters.join(", "))
}

pub fn with_stubs(outline: &Outline, uses: &[Use], file: &str) -> Result<Typed> {
    let line_starts: Vec<usize> = outline.text.match_indices('\n').map(|(at, _)| at).collect();
    let new = |(number, own): (usize, &Use)| {
        let (token, name) = (
            outline.tokens[own.call.name],
            format!("{}_call{number}", outline.word(own.call.name)),
        );
        let line = 1 + line_starts.partition_point(|at| *at < token.start) as u32;
        Stub { source: stub(outline, own, &name, &Data::default()), name, line }
    };
    let mut stubs: Vec<Stub> = uses.iter().enumerate().map(new).collect();

    let (mut edits, mut tail, mut waiting) =
        (TextEdits::new(outline.text), String::from("\n"), HashMap::new());
    for (number, own) in uses.iter().enumerate() {
        match own.function().filter(|function| is_generic(function)) {
            Some(function) => {
                _ = waiting.insert(
                    outline.tokens[own.call.name].start,
                    (number, function, stand_in(outline, &mut edits, own, function)),
                )
            }
            None => {
                redirect(outline, &mut edits, own, &stubs[number].name);
                tail += &stubs[number].source;
            }
        }
    }
    if !waiting.is_empty() {
        let mut starts = HashMap::new();
        let text = edits.finish_with(|old, new| {
            starts.extend(
                waiting
                    .get(&old)
                    .map(|(number, function, offset)| (new + offset, (*number, *function))),
            )
        });
        let module = parse_only(&(text + &tail), file)?;
        let entry_points = module.entry_points.iter().map(|entry| &entry.function);
        for body in module.functions.iter().map(|(_, function)| function).chain(entry_points) {
            for (handle, expression) in body.expressions.iter() {
                let start = body.expressions.get_span(handle).to_range().map(|span| span.start);
                let (naga::Expression::SubgroupOperationResult { ty }, Some(&(number, function))) =
                    (expression, start.and_then(|start| starts.get(&start)))
                else {
                    continue;
                };
                let Stub { name, line, source } = &mut stubs[number];
                let data = data(&module, *ty, function).ok_or_else(|| {
                    let (called, ty) =
                        (outline.word(uses[number].call.name), module.to_ctx().type_to_string(*ty));
                    invalid(
                        &format!("{file}:{line}: `{called}` does not take this type, {ty}"),
                        file,
                        Some(*line),
                    )
                })?;
                *source = stub(outline, &uses[number], name, &data);
            }
        }
    }
    let mut edits = TextEdits::new(outline.text);
    uses.iter().zip(&stubs).for_each(|(own, stub)| redirect(outline, &mut edits, own, &stub.name));
    let text = edits.finish() + "\n" + &stubs.iter().map(|stub| &*stub.source).collect::<String>();
    Ok(Typed { text, stubs })
}
