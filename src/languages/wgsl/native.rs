//! MSL and HLSL from linked WGSL, with the checks that wgpu asks naga for.

use super::{
    compile::{BOUNDS_CHECKS, Parsed, with_causes},
    lexer::TextEdits,
    names,
    outline::Outline,
};
use crate::{
    error::{Error, Result},
    options::Format,
    report::Report,
};
use naga::back::{hlsl, msl};
use std::collections::HashSet;

/// naga moves a `continuing` block to the top of its loop, and works out again there any `let` of
/// the body that it uses. By then what that reads may have changed. A `var` keeps its value.
fn keep_values_for_continuing(wgsl: &str) -> String {
    let (outline, mut edits) = (Outline::new(wgsl), TextEdits::new(wgsl));
    // For each open brace, the `let`s directly inside it, and where it is.
    let mut open: Vec<(Vec<usize>, usize)> = Vec::new();
    for (at, token) in outline.tokens.iter().enumerate() {
        match (token.text, open.last_mut()) {
            ("{", _) => open.push((Vec::new(), at)),
            ("let", Some((lets, _))) if outline.word(at + 3) != "&" => lets.push(at),
            ("}", _) => {
                let start = open
                    .pop()
                    .map(|(_, start)| start)
                    .filter(|start| outline.word(start.wrapping_sub(1)) == "continuing");
                let used: HashSet<&str> = start
                    .into_iter()
                    .flat_map(|start| start..at)
                    .map(|own| outline.word(own))
                    .collect();
                let lets =
                    open.last().filter(|_| start.is_some()).into_iter().flat_map(|(lets, _)| lets);
                lets.filter(|own| used.contains(outline.word(*own + 1)))
                    .for_each(|own| edits.replace(outline.tokens[*own].span(), "var"));
            }
            _ => {}
        }
    }
    edits.finish()
}

pub fn translate(wgsl: &str, name: &str, format: Format, report: &mut Report) -> Result<String> {
    let language = format!("{format:?}").to_uppercase();
    let failed = |error: &dyn std::error::Error| {
        Error::target(format!("the module cannot be written as {language}: {}", with_causes(error)))
            .with_help("change the source to avoid it, or emit SPIR-V")
    };
    let (module, info) = Parsed::new(&keep_values_for_continuing(wgsl), name)?.fixed(None)?;
    let (mut text, written) = if format == Format::Msl {
        let (text, outcome) =
            msl::write_string(&module, &info, &metal_options(&module), &Default::default())
                .map_err(|error| failed(&error))?;
        (
            text,
            outcome
                .entry_point_names
                .into_iter()
                .map(|name| name.map_err(|error| failed(&error)))
                .collect::<Result<Vec<_>>>()?,
        )
    } else {
        let (options, mut text) = (hlsl_options(&module), String::new());
        let outcome = hlsl::Writer::new(&mut text, &options, &Default::default())
            .write(&module, &info, None)
            .map_err(|error| failed(&error))?;
        (
            text,
            outcome
                .entry_point_names
                .into_iter()
                .map(|name| name.map_err(|error| failed(&error)))
                .collect::<Result<Vec<_>>>()?,
        )
    };
    for (entry, written) in module.entry_points.iter().zip(written) {
        report.rename(&entry.name, &names::restore(&mut text, &entry.name, &written), &language);
    }
    Ok(text)
}

/// A resource's register is its binding, and its space its group. Immediates take the next space.
fn hlsl_options(module: &naga::Module) -> hlsl::Options {
    let groups = module
        .global_variables
        .iter()
        .filter_map(|(_, variable)| variable.binding)
        .map(|own| own.group + 1);
    let space = groups.max().unwrap_or(0).try_into().unwrap_or(u8::MAX);
    hlsl::Options {
        shader_model: hlsl::ShaderModel::V6_2,
        immediates_target: Some(hlsl::BindTarget { space, ..Default::default() }),
        ..Default::default()
    }
}

/// Metal numbers buffers, textures and samplers separately. Each kind goes in order of group and
/// binding; push constants follow the buffers, and then the sizes of run-time arrays.
fn metal_options(module: &naga::Module) -> msl::Options {
    let mut bound: Vec<_> =
        module.global_variables.iter().filter_map(|(_, v)| Some((v.binding?, v))).collect();
    bound.sort_by_key(|(binding, _)| *binding);
    let mut resources = msl::EntryPointResources::default();
    let [mut buffers, mut textures, mut samplers] = [(); 3].map(|()| 0..=msl::Slot::MAX);
    for (binding, variable) in bound {
        let mut target = msl::BindTarget { mutable: true, ..Default::default() };
        match module.types[variable.ty].inner {
            naga::TypeInner::Image { .. } => target.texture = textures.next(),
            naga::TypeInner::Sampler { .. } => {
                target.sampler = samplers.next().map(msl::BindSamplerTarget::Resource)
            }
            _ => target.buffer = buffers.next(),
        }
        resources.resources.insert(binding, target);
    }
    if module.global_variables.iter().any(|(_, v)| v.space == naga::AddressSpace::Immediate) {
        resources.immediates_buffer = buffers.next();
    }
    resources.sizes_buffer = buffers.next();
    msl::Options {
        lang_version: (2, 3),
        per_entry_point_map: module
            .entry_points
            .iter()
            .map(|e| (e.name.clone(), resources.clone()))
            .collect(),
        fake_missing_bindings: false,
        bounds_check_policies: BOUNDS_CHECKS,
        ..Default::default()
    }
}
