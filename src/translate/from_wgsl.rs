//! WGSL in. Stubs go after the user's text, so that every line keeps its number.

use super::{guarded, naga_validator, with_causes};
use crate::{
    Error, Format, Linked, Options, error::Result, header::wgsl::stubs, link::SUBGROUP_MINOR,
};
use naga::{
    back::{pipeline_constants::process_overrides, spv},
    front::wgsl::parse_str,
    proc::{BoundsCheckPolicies, BoundsCheckPolicy},
};
use std::{collections::BTreeMap, ops::Range};

/// Compiles WGSL and links it. `name` is the file's name, for messages.
///
/// The source needs no header, and may leave the type off a name: `workgroupAdd(x)` is enough.
///
/// ```
/// let source = "
///     @group(0) @binding(0) var<storage, read_write> data: array<f32>;
///     @compute @workgroup_size(64)
///     fn main(@builtin(local_invocation_index) i: u32) { data[i] /= workgroupAdd(data[i]); }";
/// let mut options = spirv_group::Options::default();
/// options.emit = spirv_group::Format::Wgsl;
/// let linked = spirv_group::link_wgsl(source, "normalise.wgsl", &options)?;
/// assert!(linked.text.is_some_and(|wgsl| wgsl.contains("subgroupAdd(")));
/// # Ok::<(), spirv_group::Error>(())
/// ```
///
/// # Errors
///
/// If the source is invalid, and as [`link`](crate::link).
pub fn link_wgsl(source: &str, name: &str, options: &Options) -> Result<Linked> {
    let source = source.trim_start_matches('\u{feff}');
    let (words, has_overrides) = guarded(|| compile(source, name, options))?;
    let mut linked = crate::link(&words, options)?;
    if has_overrides {
        linked.report.notes.push("`override` constants were fixed at their defaults".to_owned());
    }
    Ok(linked)
}

fn invalid(diagnostic: &str) -> Error {
    let diagnostic = diagnostic.trim_start_matches("error: ").trim_end();
    Error::input(format!("the input is not valid WGSL: {diagnostic}"))
}

/// Parses the source with the stubs that it calls, and gives the text that was parsed.
///
/// To learn the type of a call with no type in its name, a built-in function of the same shape
/// stands in for it, padded so that every offset holds, and naga infers the built-in's type.
fn parse(original: &str, name: &str) -> Result<(naga::Module, String)> {
    let stubs: BTreeMap<String, String> = stubs().into_iter().map(|s| (s.name, s.source)).collect();
    let (mut shown, mut text, mut tail) = (original.to_owned(), original.to_owned(), String::new());
    let mut untyped: Vec<Range<usize>> = Vec::new();
    loop {
        let whole = format!("{text}\n{tail}");
        let error = match parse_str(&whole) {
            Ok(module) if untyped.is_empty() => return Ok((module, whole)),
            Ok(module) => {
                untyped.sort_by_key(|call| call.start);
                for call in untyped.drain(..).rev() {
                    let ty = result_type(&module, call.start).unwrap_or_default();
                    let typed = format!("{}_{ty}", &shown[call.clone()]);
                    if !stubs.contains_key(&typed) {
                        let line = shown[..call.start].matches('\n').count() + 1;
                        return Err(invalid(&format!(
                            "{name}:{line}: `{}` does not take this type {ty}",
                            &shown[call]
                        )));
                    }
                    shown.replace_range(call, &typed);
                }
                text.clone_from(&shown);
                continue;
            }
            Err(error) => error,
        };
        let is_undefined = error.message().starts_with("no definition in scope");
        let span =
            error.labels().next().and_then(|(span, _)| span.to_range()).filter(|_| is_undefined);
        let unknown = span.and_then(|span| Some((text.get(span.clone())?.to_owned(), span)));
        let has_types =
            |base: &str| stubs.keys().any(|typed| typed.split('_').next() == Some(base));
        match unknown {
            Some((typed, _)) if stubs.contains_key(&typed) && !tail.contains(&stubs[&typed]) => {
                tail += &stubs[&typed];
            }
            Some((base, span)) if has_types(&base) => {
                let stand_in =
                    if base.contains("Broadcast") { "subgroupShuffle" } else { "subgroupAdd" };
                text.replace_range(span.clone(), &format!("{stand_in:width$}", width = base.len()));
                untyped.push(span);
            }
            _ => {
                return Err(invalid(
                    &error.emit_to_string_with_path(&format!("{shown}\n{tail}"), name),
                ));
            }
        }
    }
}

/// The type of the built-in call that starts at an offset, as stubs' names spell it.
fn result_type(module: &naga::Module, start: usize) -> Option<String> {
    let entry_points = module.entry_points.iter().map(|entry| &entry.function);
    let mut functions = module.functions.iter().map(|(_, function)| function).chain(entry_points);
    let ty = functions.find_map(|function| {
        function.expressions.iter().find_map(|(handle, expression)| {
            let naga::Expression::SubgroupOperationResult { ty } = expression else { return None };
            (function.expressions.get_span(handle).to_range()?.start == start).then_some(*ty)
        })
    })?;
    let (size, scalar) = module.types[ty].inner.vector_size_and_scalar()?;
    let (name, letter) = match scalar {
        naga::Scalar::BOOL => ("bool", "bool"),
        naga::Scalar::I32 => ("i32", "i"),
        naga::Scalar::U32 => ("u32", "u"),
        naga::Scalar::F32 => ("f32", "f"),
        naga::Scalar::F16 => ("f16", "h"),
        _ => return None,
    };
    Some(size.map_or(name.to_owned(), |size| format!("vec{}{letter}", size as u8)))
}

fn compile(source: &str, name: &str, options: &Options) -> Result<(Vec<u32>, bool)> {
    let (module, text) = parse(source, name)?;
    let info = naga_validator().validate(&module);
    let info = info.map_err(|error| invalid(&error.emit_to_string_with_path(&text, name)))?;
    let (fixed, info) =
        process_overrides(&module, &info, None, &Default::default()).map_err(|error| {
            invalid(&with_causes(&error))
                .with_help("give each `override` a default: linking fixes its value")
        })?;

    // WGSL's safety rules are spelled out once: here for SPIR-V, else by the output's back end.
    let is_final = matches!(options.emit, Format::Spv | Format::Spvasm);
    let policy = if is_final { BoundsCheckPolicy::Restrict } else { BoundsCheckPolicy::Unchecked };
    let language = spv::SourceLanguage::WGSL;
    let settings = spv::Options {
        lang_version: (1, options.target.env.map_or(SUBGROUP_MINOR, |env| env.minor)),
        flags: spv::WriterFlags::DEBUG | spv::WriterFlags::LABEL_VARYINGS,
        bounds_check_policies: BoundsCheckPolicies {
            index: policy,
            buffer: policy,
            image_load: policy,
            ..Default::default()
        },
        force_loop_bounding: false,
        emit_int_div_checks: is_final,
        debug_info: Some(spv::DebugInfo { source_code: &text, file_name: name, language }),
        ..Default::default()
    };
    let words = spv::write_vec(&fixed, &info, &settings, None).map_err(|error| {
        Error::target(format!("naga cannot write SPIR-V: {}", with_causes(&error)))
    })?;
    Ok((words, !module.overrides.is_empty()))
}
