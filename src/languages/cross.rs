//! MSL and HLSL from SPIR-V, through SPIRV-Cross.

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
    targets::{Hlsl, Msl},
};
use spirv_group_builtins::{
    Scope,
    spirv::{BuiltIn, Capability, Decoration, Op, StorageClass},
};

/// What SPIRV-Cross would write wrong, or write for a compiler to refuse.
fn obstacle(module: &Module, format: Format) -> Option<&'static str> {
    let is_subgroup_barrier = |own: Instruction| {
        own.is(Op::ControlBarrier) && module.constant(own.id(1)) == Some(Scope::Subgroup as u32)
    };
    match format {
        _ if module.has_capability(Capability::Kernel) => {
            Some("it is a Kernel module, and only Shaders translate")
        }
        _ if module.entry_points.len() != 1 => {
            Some("it must have one entry point; name one with --entry-point")
        }
        Format::Msl if module.has_capability(Capability::Float64) => Some("Metal has no f64"),
        Format::Hlsl if module.all().any(is_subgroup_barrier) => {
            Some("HLSL has no subgroup barrier")
        }
        Format::Hlsl if module.all().any(|own| repacks_shorts(module, own)) => {
            Some("SPIRV-Cross has no bit cast between 16-bit integers and a wider type")
        }
        Format::Hlsl
            if module
                .globals()
                .filter_map(|own| module.builtin(own.result()?))
                .any(|own| matches!(own, BuiltIn::SubgroupId | BuiltIn::NumSubgroups)) =>
        {
            Some("HLSL has no SubgroupId or NumSubgroups, unless --emulate-width N makes them")
        }
        _ => None,
    }
}

pub fn translate(mut linked: Linked, format: Format) -> Result<Linked> {
    let language = format!("{format:?}").to_uppercase();
    let refuse = |cause: &str| {
        Error::target(format!("the module cannot be written as {language}: {cause}"))
            .with_help("change the source to avoid it, or emit SPIR-V")
    };
    let module = Module::read(&linked.words)?;
    if let Some(cause) = obstacle(&module, format) {
        return Err(refuse(cause));
    }
    let written =
        if format == Format::Msl { metal(&module) } else { hlsl(&module, &mut linked.report) };
    let (text, name) = written.map_err(|error| refuse(&error.to_string()))?;
    linked.report.rename(&module.entry_points[0].name, &name, &language);
    linked.text = Some(text);
    Ok(linked)
}

/// The text, and the entry point's name in it.
fn compile<T: CompilableTarget>(
    compiler: Compiler<T>,
    options: &T::Options,
    name: &str,
) -> Result<(String, String), SpirvCrossError> {
    let stage = compiler.execution_model()?;
    let artifact = compiler.compile(options)?;
    let written = artifact
        .cleansed_entry_point_name(name, stage)?
        .map_or(name.to_owned(), |own| own.to_string());
    Ok((artifact.to_string(), written))
}

fn hlsl(module: &Module, report: &mut Report) -> Result<(String, String), SpirvCrossError> {
    let words = safeguarded(module, Format::Hlsl);
    let mut compiler = Compiler::<Hlsl>::new(spirv_cross2::Module::from_words(&words))?;
    // HLSL has no such built-in, so it becomes a constant buffer that the host fills.
    if let Some(count) = compiler.remap_num_workgroups_builtin() {
        let variables = module.globals().filter(|own| own.is(Op::Variable));
        let sets =
            variables.filter_map(|own| module.decoration(own.id(2), Decoration::DescriptorSet));
        let space = sets.map(|own| own.word(3).saturating_add(1)).max().unwrap_or(0);
        compiler.set_decoration(
            count,
            spirv_cross2::spirv::Decoration::DescriptorSet,
            Some(space),
        )?;
        compiler.set_decoration(count, spirv_cross2::spirv::Decoration::Binding, Some(1))?;
        report.count_workgroups_at(space);
    }
    let mut options = Hlsl::options();
    // Only 6.2 can load and store other widths than 32 bits, in a way that fewer compilers read.
    let has_other_widths = module
        .globals()
        .any(|ty| matches!(ty.op(), Some(Op::TypeInt | Op::TypeFloat)) && ty.word(2) != 32);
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

/// Buffers, textures and samplers each go in order of group and binding. Push constants follow the
/// buffers, and then the sizes of the buffers that have run-time arrays, in order of declaration.
fn metal(module: &Module) -> Result<(String, String), SpirvCrossError> {
    let words = safeguarded(module, Format::Msl);
    let mut compiler = Compiler::<Msl>::new(spirv_cross2::Module::from_words(&words))?;
    let stage = compiler.execution_model()?;
    let variables = || module.globals().filter(|global| global.is(Op::Variable));
    let number = |variable: Instruction, decoration| {
        module.decoration(variable.id(2), decoration).map(|own| own.word(3))
    };
    let place = |variable| {
        Some((
            (
                number(variable, Decoration::DescriptorSet).unwrap_or(0),
                number(variable, Decoration::Binding)?,
            ),
            variable,
        ))
    };
    let mut bound: Vec<_> = variables().filter_map(place).collect();
    bound.sort_by_key(|(place, _)| *place);

    let (mut next, mut sized) =
        (BindTarget { buffer: 0, texture: 0, sampler: 0, count: None }, Vec::new());
    // Variables that share a binding are views of one resource.
    for aliases in bound.chunk_by(|a, b| a.0 == b.0) {
        let ((set, binding), variable) = aliases[0];
        let mut ty = module.pointee(variable.id(1)).and_then(|ty| module.definition(ty));
        let array = ty.filter(|ty| ty.is(Op::TypeArray));
        let count = array.and_then(|array| module.default_value(array.id(3))).unwrap_or(1);
        ty = array.map_or(ty, |array| module.definition(array.id(2)));
        compiler.add_resource_binding(stage, ResourceBinding::Qualified { set, binding }, &next)?;
        let last_member = ty.and_then(|ty| module.definition(ty.id(ty.words.len() - 1)));
        sized.extend(
            last_member
                .filter(|own| own.is(Op::TypeRuntimeArray))
                .map(|_| (variable.at, next.buffer)),
        );
        let (buffers, textures, samplers) = match ty.and_then(Instruction::op) {
            Some(Op::TypeImage) => (0, count, 0),
            Some(Op::TypeSampler) => (0, 0, count),
            Some(Op::TypeSampledImage) => (0, count, count),
            _ => (count, 0, 0),
        };
        next.buffer = next.buffer.saturating_add(buffers);
        next.texture = next.texture.saturating_add(textures);
        next.sampler = next.sampler.saturating_add(samplers);
    }
    if variables().any(|variable| variable.word(3) == StorageClass::PushConstant as u32) {
        compiler.add_resource_binding(stage, ResourceBinding::PushConstantBuffer, &next)?;
        next.buffer = next.buffer.saturating_add(1);
    }
    let mut options = Msl::options();
    options.version = MslVersion::new(2, 3, 0);
    options.buffer_size_buffer_index = next.buffer;
    options.common.force_temporary = true;
    // Metal reserves `main`. Hosts look for `main_`, which is also what it becomes from WGSL.
    let given = module.entry_points[0].name.as_str();
    let name = if given == "main" { "main_" } else { given };
    compiler.rename_entry_point(given, name, stage)?;
    let (text, name) = compile(compiler, &options, name)?;

    // SPIRV-Cross would look for each size under its buffer's own index.
    const SIZES: &str = "spvBufferSizeConstants[";
    sized.sort_unstable();
    let renumber = |piece: &str| {
        let (index, rest) = piece.split_once(']')?;
        Some(format!("{}]{rest}", sized.iter().position(|(_, own)| index.parse() == Ok(*own))?))
    };
    let pieces: Vec<String> =
        text.split(SIZES).map(|piece| renumber(piece).unwrap_or(piece.to_owned())).collect();
    Ok((pieces.join(SIZES), name))
}
