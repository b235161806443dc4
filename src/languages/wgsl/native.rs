//! MSL and HLSL from linked WGSL, written by naga with the bounds checks that wgpu asks for.

use super::{
    compile::{BOUNDS_CHECKS, Parsed, with_causes},
    entry_names,
    syntax::{Origin, TextEdits, tokens},
};
use crate::{
    error::{Error, Result},
    options::{Format, Options},
    pipeline::Linked,
    report::Report,
};
use naga::{
    AddressSpace, Binding, BuiltIn, Module, TypeInner,
    back::{hlsl, msl},
    valid::ModuleInfo,
};
use std::collections::HashSet;

/// What a back end wrote.
struct Translation {
    text: String,
    /// The name that each of the module's entry points has in the text.
    entry_names: Vec<String>,
}

/// Turns linked WGSL into the output, which is WGSL, MSL or HLSL.
pub fn finish(
    wgsl: String,
    origin: Origin,
    options: &Options,
    mut report: Report,
) -> Result<Linked> {
    let text = match options.emit {
        Format::Wgsl => wgsl,
        _ => translate(&wgsl, origin, options, &mut report)?,
    };
    Ok(Linked { words: Vec::new(), text: Some(text), report })
}

fn translate(wgsl: &str, origin: Origin, options: &Options, report: &mut Report) -> Result<String> {
    let wgsl = keep_values_for_continuing(wgsl);
    let parsed = Parsed::new(&wgsl, origin)?;
    let (module, info) = parsed.with_overrides_fixed()?;
    parsed.report_fixed_overrides(report);

    let language = format!("{:?}", options.emit).to_uppercase();
    let zeroes_shared_memory = !options.skips_zeroing;
    let translation = match options.emit {
        Format::Msl => {
            report_threadgroup_lengths(&module, &info, report);
            write_msl(&module, &info, zeroes_shared_memory)
        }
        _ => write_hlsl(&module, &info, zeroes_shared_memory, report),
    };
    let Translation { mut text, entry_names } = translation.map_err(|cause| {
        Error::target(format!("the module cannot be written as {language}: {cause}"))
            .with_help("change the source to avoid it, or emit SPIR-V")
    })?;
    for (entry, written) in module.entry_points.iter().zip(entry_names) {
        let final_name = entry_names::restore(&mut text, &entry.name, &written);
        report.rename(&entry.name, &final_name, &language);
    }
    Ok(text)
}

/// Turns into a `var` each `let` of a loop's body that the loop's `continuing` block uses.
///
/// naga moves a `continuing` block to the top of its loop, and evaluates such a `let` again there.
/// By then the memory that it reads may have changed. A `var` keeps its value.
fn keep_values_for_continuing(wgsl: &str) -> String {
    struct OpenBlock {
        brace: usize,
        /// The `let` keywords directly inside the block.
        lets: Vec<usize>,
    }
    let tokens = tokens(wgsl);
    let word = |index: usize| tokens.get(index).map_or("", |token| token.text);
    let mut edits = TextEdits::new(wgsl);
    let mut open_blocks: Vec<OpenBlock> = Vec::new();
    for index in 0..tokens.len() {
        match word(index) {
            "{" => open_blocks.push(OpenBlock { brace: index, lets: Vec::new() }),
            // In `let name = &...` the value is a pointer, which a `var` cannot hold.
            "let" if word(index + 3) != "&" => {
                if let Some(block) = open_blocks.last_mut() {
                    block.lets.push(index);
                }
            }
            "}" => {
                if let Some(closed) = open_blocks.pop()
                    && word(closed.brace.wrapping_sub(1)) == "continuing"
                    && let Some(loop_body) = open_blocks.last()
                {
                    let used: HashSet<&str> = (closed.brace..index).map(word).collect();
                    for keyword in loop_body.lets.iter().filter(|at| used.contains(word(*at + 1))) {
                        edits.replace(tokens[*keyword].span(), "var");
                    }
                }
            }
            _ => {}
        }
    }
    edits.finish()
}

/// The entry points' names, or the first error that a back end had with one.
fn all_names<E: std::error::Error>(names: Vec<Result<String, E>>) -> Result<Vec<String>, String> {
    names.into_iter().map(|name| name.map_err(|error| with_causes(&error))).collect()
}

fn write_msl(
    module: &Module,
    info: &ModuleInfo,
    zeroes_shared_memory: bool,
) -> Result<Translation, String> {
    let slots = metal_slots(module);
    let entry_points = module.entry_points.iter();
    let options = msl::Options {
        lang_version: (2, 3),
        per_entry_point_map: entry_points
            .map(|entry| (entry.name.clone(), slots.clone()))
            .collect(),
        fake_missing_bindings: false,
        bounds_check_policies: BOUNDS_CHECKS,
        zero_initialize_workgroup_memory: zeroes_shared_memory,
        ..Default::default()
    };
    let (text, written) = msl::write_string(module, info, &options, &Default::default())
        .map_err(|error| with_causes(&error))?;
    Ok(Translation { text, entry_names: all_names(written.entry_point_names)? })
}

/// In MSL each workgroup variable that an entry point uses is an argument, whose length the host sets.
fn report_threadgroup_lengths(module: &Module, info: &ModuleInfo, report: &mut Report) {
    /// Metal takes only multiples of this.
    const GRANULE_BYTES: u32 = 16;
    for (number, entry) in module.entry_points.iter().enumerate() {
        let uses = info.get_entry_point(number);
        let arguments = module.global_variables.iter().filter(|(handle, variable)| {
            variable.space == AddressSpace::WorkGroup && !uses[*handle].is_empty()
        });
        let lengths = arguments.map(|(_, variable)| {
            module.types[variable.ty].inner.size(module.to_ctx()).next_multiple_of(GRANULE_BYTES)
        });
        if let Some(listed) =
            report.entry_points.iter_mut().find(|listed| listed.name == entry.name)
        {
            listed.threadgroup_bytes = lengths.collect();
        }
    }
}

/// Metal numbers buffers, textures and samplers separately. Each kind is numbered in order of group
/// and binding. After the buffers come the push constants, and then the sizes of run-time arrays.
fn metal_slots(module: &Module) -> msl::EntryPointResources {
    let variables = || module.global_variables.iter().map(|(_, variable)| variable);
    let mut bound: Vec<_> =
        variables().filter_map(|variable| Some((variable.binding?, variable))).collect();
    bound.sort_by_key(|(binding, _)| *binding);

    let mut buffer_slots = 0..=msl::Slot::MAX;
    let mut texture_slots = 0..=msl::Slot::MAX;
    let mut sampler_slots = 0..=msl::Slot::MAX;
    let mut slots = msl::EntryPointResources::default();
    for (binding, variable) in bound {
        let mut target = msl::BindTarget { mutable: true, ..Default::default() };
        match module.types[variable.ty].inner {
            TypeInner::Image { .. } => target.texture = texture_slots.next(),
            TypeInner::Sampler { .. } => {
                target.sampler = sampler_slots.next().map(msl::BindSamplerTarget::Resource)
            }
            _ => target.buffer = buffer_slots.next(),
        }
        slots.resources.insert(binding, target);
    }
    if variables().any(|variable| variable.space == AddressSpace::Immediate) {
        slots.immediates_buffer = buffer_slots.next();
    }
    slots.sizes_buffer = buffer_slots.next();
    slots
}

/// A resource's register is its binding, and its space is its group. The space after the last
/// group has the push constants at `b0` and the number of workgroups at `b1`.
fn write_hlsl(
    module: &Module,
    info: &ModuleInfo,
    zeroes_shared_memory: bool,
    report: &mut Report,
) -> Result<Translation, String> {
    let builtins = input_builtins(module);
    if builtins.contains(&BuiltIn::SubgroupId) || builtins.contains(&BuiltIn::NumSubgroups) {
        let cause = "HLSL has no subgroup_id or num_subgroups, unless --emulate-width N makes them";
        return Err(cause.to_owned());
    }
    let bindings = module.global_variables.iter().filter_map(|(_, variable)| variable.binding);
    let groups = bindings.map(|binding| binding.group.saturating_add(1)).max().unwrap_or(0);
    let space = u8::try_from(groups).unwrap_or(u8::MAX);
    let mut options = hlsl::Options {
        shader_model: hlsl::ShaderModel::V6_2,
        immediates_target: Some(hlsl::BindTarget { space, ..Default::default() }),
        zero_initialize_workgroup_memory: zeroes_shared_memory,
        ..Default::default()
    };
    if builtins.contains(&BuiltIn::NumWorkGroups) {
        options.special_constants_binding =
            Some(hlsl::BindTarget { space, register: 1, ..Default::default() });
        report.count_workgroups_at(space.into());
    }

    let mut text = String::new();
    let written = hlsl::Writer::new(&mut text, &options, &Default::default())
        .write(module, info, None)
        .map_err(|error| with_causes(&error))?;
    let text = with_sampler_registers(&text).ok_or("it has an array of samplers")?;
    Ok(Translation { text, entry_names: all_names(written.entry_point_names)? })
}

/// The built-ins that the entry points take, directly or as members of a structure.
fn input_builtins(module: &Module) -> Vec<BuiltIn> {
    let arguments = module.entry_points.iter().flat_map(|entry| &entry.function.arguments);
    let bindings = arguments.flat_map(|argument| match &module.types[argument.ty].inner {
        TypeInner::Struct { members, .. } => members.iter().map(|member| &member.binding).collect(),
        _ => vec![&argument.binding],
    });
    let builtin = |binding: &Option<Binding>| match binding {
        Some(Binding::BuiltIn(builtin)) => Some(*builtin),
        _ => None,
    };
    bindings.filter_map(builtin).collect()
}

/// Gives each sampler a register of its own. `None` if the text has an array of samplers.
///
/// naga reaches samplers through a heap, because that is how wgpu binds them:
///
/// ```text
/// static const SamplerState linear = nagaSamplerHeap[nagaGroup0SamplerIndexArray[7]];
/// ```
///
/// That line becomes `SamplerState linear : register(s7, space0);`, and the heap is removed.
fn with_sampler_registers(hlsl: &str) -> Option<String> {
    let mut output = String::new();
    for line in hlsl.lines() {
        let declares_heap = line.contains("SamplerHeap[2048]")
            || line.starts_with("StructuredBuffer<uint> nagaGroup");
        if let Some((start, place)) = line.split_once("SamplerHeap[nagaGroup") {
            let (type_and_name, _) = start.strip_prefix("static const ")?.split_once(" = ")?;
            let (group, binding) = place.strip_suffix("]];")?.split_once("SamplerIndexArray[")?;
            output += &format!("{type_and_name} : register(s{binding}, space{group});\n");
        } else if !declares_heap {
            output += line;
            output.push('\n');
        }
    }
    Some(output)
}
