//! MSL, WGSL and HLSL out, through naga.

use super::{naga_validator, with_causes};
use crate::{
    Error, Format,
    error::Result,
    module::{Instruction, Module},
    splice::Splice,
};
use naga::back::{hlsl, msl, wgsl};
use spirv_group_builtins::{
    Id, Scope,
    spirv::{Capability, MemorySemantics, Op},
};

pub fn translate(words: &[u32], format: Format) -> Result<String> {
    let language = format!("{format:?}").to_uppercase();
    let refuse = |cause: &str| {
        Error::target(format!("the module cannot be written as {language}: {cause}"))
            .with_help("change the source to avoid it, or emit SPIR-V")
    };
    let failed = |error: &dyn std::error::Error| refuse(&with_causes(error));
    let spirv = Module::read(words)?;
    if let Some(cause) = obstacle(&spirv, format) {
        return Err(refuse(cause));
    }
    // naga writes capabilities that it will not read. It still refuses what it cannot translate.
    let settings = naga::front::spv::Options {
        adjust_coordinate_space: false,
        strict_capabilities: false,
        ..Default::default()
    };
    // naga refuses debug information.
    let mut splice = Splice::new(&spirv);
    splice.remove_non_semantic();
    let words = splice.finish().into_iter();
    let module =
        naga::front::spv::Frontend::new(words, &settings).parse().map_err(|e| failed(&e))?;
    let info = naga_validator().validate(&module).map_err(|error| failed(&error))?;
    if module
        .entry_points
        .iter()
        .any(|entry| entry.stage.compute_like() && entry.workgroup_size.contains(&0))
    {
        return Err(refuse("naga cannot read its workgroup size"));
    }

    let (text, entry_points) = match format {
        Format::Msl => {
            let written =
                msl::write_string(&module, &info, &metal_options(&module), &Default::default());
            let (text, outcome) = written.map_err(|error| failed(&error))?;
            let errors = outcome.entry_point_names.into_iter().find_map(Result::err);
            (text, errors.map(|error| failed(&error)))
        }
        Format::Hlsl => {
            let shader_model = hlsl::ShaderModel::V6_2;
            let options = hlsl::Options {
                shader_model,
                zero_initialize_workgroup_memory: false,
                force_loop_bounding: false,
                ..Default::default()
            };
            let mut text = String::new();
            let written = hlsl::Writer::new(&mut text, &options, &Default::default())
                .write(&module, &info, None);
            let outcome = written.map_err(|error| failed(&error))?;
            let errors = outcome.entry_point_names.into_iter().find_map(Result::err);
            (text, errors.map(|error| failed(&error)))
        }
        _ => (
            wgsl::write_string(&module, &info, wgsl::WriterFlags::empty())
                .map_err(|e| failed(&e))?,
            None,
        ),
    };
    entry_points.map_or(Ok(text), Err)
}

/// What naga would panic on, or would translate to something else without a word.
fn obstacle(module: &Module, format: Format) -> Option<&'static str> {
    if module.has_capability(Capability::Kernel) {
        return Some("it is a Kernel module, and only Shaders translate");
    }
    if format == Format::Msl && module.has_capability(Capability::Float64) {
        return Some("Metal has no f64");
    }
    if module.shapes().is_ok_and(|all| {
        all.iter().any(|s| matches!(s, spirv_group_builtins::EntryShape::Constants(_)))
    }) {
        return Some("its workgroup size is a specialisation constant");
    }
    let scalar = |id: Id| {
        let ty = module.definition(id)?;
        if ty.is(Op::TypeVector) { module.definition(ty.id(2)) } else { Some(ty) }
    };
    let is_signed =
        |instruction: Instruction| scalar(instruction.id(1)).is_some_and(|ty| ty.word(3) == 1);
    let subgroup_operations = Op::GroupNonUniformElect as u32..=Op::GroupNonUniformQuadSwap as u32;
    module.all().find_map(|instruction| match instruction.op()? {
        Op::GroupNonUniformSMin | Op::GroupNonUniformSMax if !is_signed(instruction) => {
            Some("it has a signed subgroup min or max on an unsigned type")
        }
        Op::GroupNonUniformUMin | Op::GroupNonUniformUMax if is_signed(instruction) => {
            Some("it has an unsigned subgroup min or max on a signed type")
        }
        Op::ControlBarrier
            if module.constant(instruction.id(1)) == Some(Scope::Subgroup as u32) =>
        {
            let wider = MemorySemantics::WORKGROUP_MEMORY
                | MemorySemantics::UNIFORM_MEMORY
                | MemorySemantics::IMAGE_MEMORY;
            let widens = module.constant(instruction.id(3))? & wider.bits() != 0;
            widens.then_some(
                "it has a subgroup barrier that naga would turn into a workgroup barrier",
            )
        }
        op if format == Format::Msl && subgroup_operations.contains(&(op as u32)) => {
            (scalar(instruction.id(1))?.word(2) == 64)
                .then_some("Metal has no 64-bit subgroup operations")
        }
        _ => None,
    })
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
        zero_initialize_workgroup_memory: false,
        force_loop_bounding: false,
        ..Default::default()
    }
}
