//! Makes each site a call of its body, and adds the bodies' words to the module's sections.

use super::{capabilities, cleanup, entry_points, float_modes};
use crate::{
    error::{Error, Result},
    find::Site,
    module::{Edits, MAX_ID_BOUND, Module, SUBGROUP_MINOR, Section, encode},
    options::{Options, TargetEnv},
    plan::{Domains, Survey},
};
use spirv_group_builtins::{
    Id, Injected, Injector, Model, Scope, SubgroupOps,
    spirv::{Capability, Decoration, FunctionControl, Op},
};

pub struct Spliced {
    pub words: Vec<u32>,
    /// Some body reads a subgroup built-in or runs a subgroup operation.
    pub uses_subgroups: bool,
    pub notes: Vec<String>,
}

pub fn splice(
    module: &Module,
    survey: &Survey,
    domains: &Domains,
    options: &Options,
) -> Result<Spliced> {
    let (found, mut edits, mut notes) = (&survey.found, Edits::new(module), Vec::new());
    let mut host = module.host();
    host.wants_sequential_barriers = options.target.env.is_some_and(TargetEnv::is_opencl_1);
    let mut injector = Injector::new(host, &domains.list);
    for site in &found.sites {
        let body = injector.body(&site.call, &domains.homes(site));
        edits.replace(site.at.instruction, call(site, body, &mut injector));
    }
    widen_subgroup_barriers(&mut edits, module, survey, options, &mut injector);
    inline_kernel_helpers(&mut edits, module, survey);
    entry_points::prepare(&mut edits, module, survey, domains, &mut injector)?;
    let mut injected = injector.finish();
    if injected.bound > MAX_ID_BOUND {
        return Err(Error::input(format!(
            "linking would raise the input's id bound past {MAX_ID_BOUND}"
        ))
        .with_help("renumber it with `spirv-opt --compact-ids`"));
    }
    let unneeded = capabilities::unneeded(module, found, options);
    injected
        .capabilities
        .extend(capabilities::loses_basic(&unneeded).then_some(Capability::GroupNonUniform));
    let extension =
        float_modes::add(&mut edits, module, domains, options, &mut injected, &mut notes)?;
    let minor = add_capabilities(&mut edits, module, options, &injected);
    edits.append(Section::Capabilities, extension);
    let (bound, uses_subgroups) = (injected.bound, injected.uses_subgroups);
    add_sections(&mut edits, module, domains, injected);
    cleanup::remove_unlinked_parts(&mut edits, module, found, &unneeded);

    let mut words = edits.finish();
    if minor > module.minor {
        words[1] = u32::from_be_bytes([0, 1, minor, 0]);
        notes
            .push(format!("raised SPIR-V 1.{} to 1.{minor} for subgroup operations", module.minor));
    }
    words[3] = bound;
    Ok(Spliced { words, uses_subgroups, notes })
}

/// The call has the site's own result id, so its users need no change.
pub(super) fn call(site: &Site, body: Id, injector: &mut Injector) -> Vec<u32> {
    let old = site.at.instruction;
    // HLSL's marked calls have a result that nothing uses.
    let result_type =
        if site.call.signature.result.is_some() { old.id(1) } else { injector.void() };
    let call = |ty: Id, result: Id| {
        encode(Op::FunctionCall, [ty, result, body].iter().chain(&site.arguments).map(|id| id.0))
    };
    let Some((component, whole)) = site.component.zip(site.call.signature.result.as_ref()) else {
        return call(result_type, old.id(2));
    };
    let vector = injector.fresh();
    [
        call(whole.id(), vector),
        encode(Op::VectorExtractDynamic, [old.word(1), old.word(2), vector.0, component.0]),
    ]
    .concat()
}

/// Emulated lanes meet only at a workgroup barrier, and one lane need not wait for itself.
fn widen_subgroup_barriers(
    edits: &mut Edits,
    module: &Module,
    survey: &Survey,
    options: &Options,
    injector: &mut Injector,
) {
    for barrier in survey.found.subgroup_barriers.iter().map(|at| at.instruction) {
        let is_subgroup = |word| module.constant(barrier.id(word)) == Some(Scope::Subgroup as u32);
        let scopes = if barrier.is(Op::ControlBarrier) { 1..3 } else { 1..2 };
        let mut words = barrier.words.to_vec();
        scopes
            .filter(|word| is_subgroup(*word))
            .for_each(|word| words[word] = injector.word(Scope::Workgroup as u32).0);
        let is_alone = options.emulated_width(Some(module)) == Some(1) && is_subgroup(1);
        edits.replace(barrier, if is_alone { Vec::new() } else { words });
    }
}

/// Intel's CPU runtime loses track of invocations at a barrier that is two calls deep, unless the
/// calls are inlined: `docs/reproducers/intel-nested-barriers.cl`. rusticl crashes on a subgroup
/// built-in in any call that is left: `docs/reproducers/rusticl-call.cl`.
fn inline_kernel_helpers(edits: &mut Edits, module: &Module, survey: &Survey) {
    if module.model() != Model::Kernel {
        return;
    }
    let reaches = survey.graph.reaching(survey.found.sites.iter().map(|site| site.at.function));
    for (function, _) in module.functions.iter().zip(reaches).filter(|(_, reaches)| *reaches) {
        let forbids = (FunctionControl::DONT_INLINE | FunctionControl::OPT_NONE_EXT).bits();
        let is_entry = || module.entry_points.iter().any(|entry| entry.function() == function.id);
        if let Some(start) = module.definition(function.id) {
            let asks = if is_entry() { 0 } else { FunctionControl::INLINE.bits() };
            edits.replace(start, start.with_word(3, start.word(3) & !forbids | asks));
        }
    }
}

/// Gives the minor version that the output needs.
fn add_capabilities(
    edits: &mut Edits,
    module: &Module,
    options: &Options,
    injected: &Injected,
) -> u8 {
    let classes = SubgroupOps::classes()
        .filter(|(.., capability)| injected.capabilities.contains(capability))
        .count();
    let leaves_out_basic =
        options.target.subgroup_ops.is_some_and(|ops| !ops.contains(SubgroupOps::BASIC));
    for &capability in &injected.capabilities {
        // Every other class implies the basic one, so a list without it can be kept to the letter.
        let is_implied =
            capability == Capability::GroupNonUniform && leaves_out_basic && classes > 1;
        if !module.has_capability(capability) && !is_implied {
            edits.append(Section::Capabilities, encode(Op::Capability, [capability as u32]));
        }
    }
    if classes > 0 { module.minor.max(SUBGROUP_MINOR) } else { module.minor }
}

fn add_sections(edits: &mut Edits, module: &Module, domains: &Domains, injected: Injected) {
    edits.append(Section::Names, injected.names);
    edits.append(Section::Annotations, injected.annotations);
    if domains.list.iter().any(|domain| domain.scratch_bytes > 0) {
        // Two blocks in one entry point must both be marked.
        for block in domains
            .shared
            .blocks()
            .filter(|block| module.decoration(*block, Decoration::Aliased).is_none())
        {
            edits.append(
                Section::Annotations,
                encode(Op::Decorate, [block.0, Decoration::Aliased as u32]),
            );
        }
    }
    edits.append(Section::Globals, injected.globals);
    edits.append(Section::Functions, injected.functions);
}
