//! MSL and HLSL from linked WGSL, with the checks that wgpu asks naga for.

use super::{
    compile::{BOUNDS_CHECKS, Parsed, with_causes},
    names,
    syntax::{Origin, TextEdits, tokens},
};
use crate::{
    error::{Error, Result},
    options::{Format, Options},
    pipeline::Linked,
    report::Report,
};
use naga::back::{hlsl, msl};
use std::collections::HashSet;

/// naga moves a `continuing` block to the top of its loop, and works out again there any `let` of
/// the body that it uses. By then what that reads may have changed. A `var` keeps its value.
fn keep_values_for_continuing(wgsl: &str) -> String {
    let (tokens, mut edits) = (tokens(wgsl), TextEdits::new(wgsl));
    let word = |at: usize| tokens.get(at).map_or("", |token| token.text);
    // For each open brace, the `let`s directly inside it, and where it is.
    let mut open: Vec<(Vec<usize>, usize)> = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        match (token.text, open.last_mut()) {
            ("{", _) => open.push((Vec::new(), at)),
            ("let", Some((lets, _))) if word(at + 3) != "&" => lets.push(at),
            ("}", _) => {
                let start = open
                    .pop()
                    .map(|(_, start)| start)
                    .filter(|start| word(start.wrapping_sub(1)) == "continuing");
                let used: HashSet<&str> =
                    start.into_iter().flat_map(|start| start..at).map(word).collect();
                let lets =
                    open.last().filter(|_| start.is_some()).into_iter().flat_map(|(lets, _)| lets);
                lets.filter(|own| used.contains(word(*own + 1)))
                    .for_each(|own| edits.replace(tokens[*own].span(), "var"));
            }
            _ => {}
        }
    }
    edits.finish()
}

/// Linked WGSL, in a language of text.
pub fn finish(
    wgsl: String,
    origin: Origin,
    options: &Options,
    mut report: Report,
) -> Result<Linked> {
    let text = if options.emit == Format::Wgsl {
        wgsl
    } else {
        translate(&wgsl, origin, options, &mut report)?
    };
    Ok(Linked { words: Vec::new(), text: Some(text), report })
}

/// naga reaches each sampler through a heap, as wgpu binds them. This gives each its own register.
fn with_sampler_registers(hlsl: &str) -> Option<String> {
    let line = |line: &str| {
        let Some((head, place)) = line.split_once("SamplerHeap[nagaGroup") else {
            let declares = line.contains("SamplerHeap[2048]")
                || line.starts_with("StructuredBuffer<uint> nagaGroup");
            return Some(if declares { String::new() } else { format!("{line}\n") });
        };
        let (group, binding) = place.strip_suffix("]];")?.split_once("SamplerIndexArray[")?;
        let declaration = head.strip_prefix("static const ")?.split_once(" = ")?.0;
        Some(format!("{declaration} : register(s{binding}, space{group});\n"))
    };
    hlsl.lines().map(line).collect()
}

/// The built-ins that the entry points take.
fn builtins(module: &naga::Module) -> impl Iterator<Item = naga::BuiltIn> {
    let arguments = module.entry_points.iter().flat_map(|entry| &entry.function.arguments);
    let bindings = arguments.flat_map(|argument| match &module.types[argument.ty].inner {
        naga::TypeInner::Struct { members, .. } => {
            members.iter().map(|member| &member.binding).collect()
        }
        _ => vec![&argument.binding],
    });
    bindings.filter_map(|binding| {
        if let Some(naga::Binding::BuiltIn(own)) = binding { Some(*own) } else { None }
    })
}

fn translate(wgsl: &str, origin: Origin, options: &Options, report: &mut Report) -> Result<String> {
    let (format, zero_initialize_workgroup_memory) = (options.emit, !options.skips_zeroing);
    let language = format!("{format:?}").to_uppercase();
    let refuse = |cause: &str| {
        Error::target(format!("the module cannot be written as {language}: {cause}"))
            .with_help("change the source to avoid it, or emit SPIR-V")
    };
    let failed = |error: &dyn std::error::Error| refuse(&with_causes(error));
    let (module, info) = Parsed::new(&keep_values_for_continuing(wgsl), origin)?.fixed()?;
    let (mut text, written) = if format == Format::Msl {
        report_threadgroup_lengths(&module, &info, report);
        let options = msl::Options { zero_initialize_workgroup_memory, ..metal_options(&module) };
        let (text, outcome) = msl::write_string(&module, &info, &options, &Default::default())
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
        if builtins(&module)
            .any(|own| matches!(own, naga::BuiltIn::SubgroupId | naga::BuiltIn::NumSubgroups))
        {
            return Err(refuse(
                "HLSL has no subgroup_id or num_subgroups, unless --emulate-width N makes them",
            ));
        }
        let options = hlsl::Options { zero_initialize_workgroup_memory, ..hlsl_options(&module) };
        let mut text = String::new();
        options
            .special_constants_binding
            .inspect(|own| report.count_workgroups_at(own.space.into()));
        let outcome = hlsl::Writer::new(&mut text, &options, &Default::default())
            .write(&module, &info, None)
            .map_err(|error| failed(&error))?;
        (
            with_sampler_registers(&text).ok_or_else(|| refuse("it has an array of samplers"))?,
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

/// Each workgroup variable that an entry point uses is an argument, whose length the host sets.
fn report_threadgroup_lengths(
    module: &naga::Module,
    info: &naga::valid::ModuleInfo,
    report: &mut Report,
) {
    /// Metal takes only multiples of this.
    const GRANULE_BYTES: u32 = 16;
    for (number, entry) in module.entry_points.iter().enumerate() {
        let uses = info.get_entry_point(number);
        let arguments = module.global_variables.iter().filter(|(handle, variable)| {
            variable.space == naga::AddressSpace::WorkGroup && !uses[*handle].is_empty()
        });
        let lengths = arguments.map(|(_, variable)| {
            module.types[variable.ty].inner.size(module.to_ctx()).next_multiple_of(GRANULE_BYTES)
        });
        if let Some(listed) = report.entry_points.iter_mut().find(|it| it.name == entry.name) {
            listed.threadgroup_bytes = lengths.collect();
        }
    }
}

/// A resource's register is its binding, and its space its group. The next space has the immediates,
/// and then the number of workgroups.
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
        special_constants_binding: builtins(module)
            .any(|own| own == naga::BuiltIn::NumWorkGroups)
            .then(|| hlsl::BindTarget { space, register: 1, ..Default::default() }),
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
