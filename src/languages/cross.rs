//! MSL and HLSL from linked SPIR-V, written by SPIRV-Cross.

use super::safeguards::{repacks_shorts, safeguarded};
use crate::{
    error::{Error, Result},
    module::{Instruction, Module},
    options::Format,
    pipeline::Linked,
    report::Report,
};
use spirv_cross2::{
    Compiler, SpirvCrossError,
    compile::{
        CompilableTarget,
        hlsl::HlslShaderModel,
        msl::{BindTarget, MslVersion, ResourceBinding},
    },
    spirv::Decoration as CrossDecoration,
    targets::{Hlsl, Msl},
};
use spirv_group_builtins::{
    Scope,
    spirv::{BuiltIn, Capability, Decoration, Op, StorageClass},
};
use std::collections::BTreeMap;

/// What SPIRV-Cross wrote.
struct Translation {
    text: String,
    /// The name that the entry point has in the text.
    entry_name: String,
}

/// Adds the text of a linked module in `format`, which is MSL or HLSL.
pub fn translate(mut linked: Linked, format: Format) -> Result<Linked> {
    let language = format!("{format:?}").to_uppercase();
    let refuse = |cause: &str| {
        Error::target(format!("the module cannot be written as {language}: {cause}"))
            .with_help("change the source to avoid it, or emit SPIR-V")
    };
    let module = Module::read(&linked.words)?;
    if let Some(cause) = unsupported_by_spirv_cross(&module, format) {
        return Err(refuse(cause));
    }
    let translation = match format {
        Format::Msl => write_msl(&module),
        _ => write_hlsl(&module, &mut linked.report),
    };
    let Translation { text, entry_name } =
        translation.map_err(|error| refuse(&error.to_string()))?;
    linked.report.rename(&module.entry_points[0].name, &entry_name, &language);
    linked.text = Some(text);
    Ok(linked)
}

/// Describes what SPIRV-Cross would write wrongly, or would write for a compiler to refuse.
fn unsupported_by_spirv_cross(module: &Module, format: Format) -> Option<&'static str> {
    let is_subgroup_barrier = |instruction: Instruction| {
        instruction.is(Op::ControlBarrier)
            && module.constant(instruction.id(1)) == Some(Scope::Subgroup as u32)
    };
    let numbers_subgroups = |global: Instruction| {
        let builtin = global.result().and_then(|id| module.builtin(id));
        matches!(builtin, Some(BuiltIn::SubgroupId | BuiltIn::NumSubgroups))
    };
    if module.has_capability(Capability::Kernel) {
        Some("it is a Kernel module, and only Shaders translate")
    } else if module.entry_points.len() != 1 {
        Some("it must have one entry point; name one with --entry-point")
    } else if format == Format::Msl {
        module.has_capability(Capability::Float64).then_some("Metal has no f64")
    } else if module.all().any(is_subgroup_barrier) {
        Some("HLSL has no subgroup barrier")
    } else if module.all().any(|instruction| repacks_shorts(module, instruction)) {
        Some("SPIRV-Cross has no bit cast between 16-bit integers and a wider type")
    } else if module.globals().any(numbers_subgroups) {
        Some("HLSL has no SubgroupId or NumSubgroups, unless --emulate-width N makes them")
    } else {
        None
    }
}

fn compile<T: CompilableTarget>(
    compiler: Compiler<T>,
    options: &T::Options,
    entry_name: &str,
) -> Result<Translation, SpirvCrossError> {
    let stage = compiler.execution_model()?;
    let artifact = compiler.compile(options)?;
    let written_name = artifact.cleansed_entry_point_name(entry_name, stage)?;
    let entry_name = written_name.map_or(entry_name.to_owned(), |name| name.to_string());
    Ok(Translation { text: artifact.to_string(), entry_name })
}

fn variables<'a>(module: &Module<'a>) -> impl Iterator<Item = Instruction<'a>> + use<'a> {
    module.globals().filter(|global| global.is(Op::Variable))
}

/// The number in a variable's `DescriptorSet` or `Binding` decoration.
fn number(module: &Module, variable: Instruction, decoration: Decoration) -> Option<u32> {
    Some(module.decoration(variable.id(2), decoration)?.word(3))
}

fn write_hlsl(module: &Module, report: &mut Report) -> Result<Translation, SpirvCrossError> {
    let words = safeguarded(module, Format::Hlsl);
    let mut compiler = Compiler::<Hlsl>::new(spirv_cross2::Module::from_words(&words))?;
    // HLSL has no built-in for the number of workgroups. It becomes a constant buffer that the host
    // fills, at `b1` in the space after the last descriptor set.
    if let Some(buffer) = compiler.remap_num_workgroups_builtin() {
        let sets = variables(module)
            .filter_map(|variable| number(module, variable, Decoration::DescriptorSet));
        let space = sets.max().map_or(0, |last| last.saturating_add(1));
        compiler.set_decoration(buffer, CrossDecoration::DescriptorSet, Some(space))?;
        compiler.set_decoration(buffer, CrossDecoration::Binding, Some(1))?;
        report.count_workgroups_at(space);
    }

    // Only shader model 6.2 can load and store widths other than 32 bits. Fewer compilers read the
    // code for that, so it is used only where it is needed.
    let is_other_width =
        |ty: Instruction| matches!(ty.op(), Some(Op::TypeInt | Op::TypeFloat)) && ty.word(2) != 32;
    let has_other_widths = module.globals().any(is_other_width);
    let mut options = Hlsl::options();
    options.shader_model = if has_other_widths {
        HlslShaderModel::ShaderModel6_2
    } else {
        HlslShaderModel::ShaderModel6_0
    };
    options.enable_16bit_types = has_other_widths;
    options.use_entry_point_name = true;
    options.common.force_temporary = true;
    compile(compiler, &options, &module.entry_points[0].name)
}

/// The Metal slots of a module's resources.
///
/// Buffers, textures and samplers are each numbered in order of descriptor set and binding. After
/// the buffers come the push constants, and then a buffer with the sizes of run-time arrays.
struct MetalSlots {
    resources: Vec<(ResourceBinding, BindTarget)>,
    sizes_buffer: u32,
    /// The slots of the buffers that end in a run-time array, in the order of their declarations.
    sized_buffers: Vec<u32>,
}

impl MetalSlots {
    fn new(module: &Module) -> Self {
        // Variables that share a binding are views of one resource, so only the first counts.
        let mut by_binding = BTreeMap::new();
        for variable in variables(module) {
            let Some(binding) = number(module, variable, Decoration::Binding) else { continue };
            let set = number(module, variable, Decoration::DescriptorSet).unwrap_or(0);
            by_binding.entry((set, binding)).or_insert(variable);
        }

        let mut next_buffer: u32 = 0;
        let mut next_texture: u32 = 0;
        let mut next_sampler: u32 = 0;
        let mut resources = Vec::new();
        let mut sized_by_offset = BTreeMap::new();
        for ((set, binding), variable) in by_binding {
            let target = BindTarget {
                buffer: next_buffer,
                texture: next_texture,
                sampler: next_sampler,
                count: None,
            };
            resources.push((ResourceBinding::Qualified { set, binding }, target));

            let (ty, count) = resource_type(module, variable);
            let last_member = ty.and_then(|ty| module.definition(ty.id(ty.words.len() - 1)));
            if last_member.is_some_and(|member| member.is(Op::TypeRuntimeArray)) {
                sized_by_offset.insert(variable.at, next_buffer);
            }
            let op = ty.and_then(Instruction::op);
            let is_texture = matches!(op, Some(Op::TypeImage | Op::TypeSampledImage));
            let is_sampler = matches!(op, Some(Op::TypeSampler | Op::TypeSampledImage));
            if is_texture {
                next_texture = next_texture.saturating_add(count);
            }
            if is_sampler {
                next_sampler = next_sampler.saturating_add(count);
            }
            if !is_texture && !is_sampler {
                next_buffer = next_buffer.saturating_add(count);
            }
        }
        if variables(module).any(|variable| variable.word(3) == StorageClass::PushConstant as u32) {
            let target = BindTarget { buffer: next_buffer, texture: 0, sampler: 0, count: None };
            resources.push((ResourceBinding::PushConstantBuffer, target));
            next_buffer = next_buffer.saturating_add(1);
        }
        let sized_buffers = sized_by_offset.into_values().collect();
        Self { resources, sizes_buffer: next_buffer, sized_buffers }
    }

    /// SPIRV-Cross looks for a buffer's size under the buffer's own slot. This renumbers those
    /// indices, so that the sizes are packed as they are in MSL from WGSL.
    fn with_sizes_packed(&self, msl: &str) -> String {
        const SIZES: &str = "spvBufferSizeConstants[";
        let renumbered = |after_bracket: &str| {
            let (slot, rest) = after_bracket.split_once(']')?;
            let slot: u32 = slot.parse().ok()?;
            let index = self.sized_buffers.iter().position(|sized| *sized == slot)?;
            Some(format!("{index}]{rest}"))
        };
        let pieces = msl.split(SIZES).map(|piece| renumbered(piece).unwrap_or(piece.to_owned()));
        pieces.collect::<Vec<_>>().join(SIZES)
    }
}

/// The type of one resource in a variable, and how many the variable has if it is an array of them.
fn resource_type<'a>(module: &Module<'a>, variable: Instruction) -> (Option<Instruction<'a>>, u32) {
    match module.pointee(variable.id(1)).and_then(|ty| module.definition(ty)) {
        Some(array) if array.is(Op::TypeArray) => {
            (module.definition(array.id(2)), module.default_value(array.id(3)).unwrap_or(1))
        }
        single => (single, 1),
    }
}

fn write_msl(module: &Module) -> Result<Translation, SpirvCrossError> {
    let words = safeguarded(module, Format::Msl);
    let mut compiler = Compiler::<Msl>::new(spirv_cross2::Module::from_words(&words))?;
    let stage = compiler.execution_model()?;
    let slots = MetalSlots::new(module);
    for (resource, target) in &slots.resources {
        compiler.add_resource_binding(stage, *resource, target)?;
    }
    let mut options = Msl::options();
    options.version = MslVersion::new(2, 3, 0);
    options.buffer_size_buffer_index = slots.sizes_buffer;
    options.common.force_temporary = true;

    // Metal reserves `main`. naga makes it `main_`, so the host finds the same name on either route.
    let original_name = module.entry_points[0].name.as_str();
    let name = if original_name == "main" { "main_" } else { original_name };
    compiler.rename_entry_point(original_name, name, stage)?;
    let translation = compile(compiler, &options, name)?;
    Ok(Translation { text: slots.with_sizes_packed(&translation.text), ..translation })
}
