//! Turns each site into a call of its body, and adds the bodies to the module's sections.

use super::{
    capabilities, cleanup, entry_points, float_modes,
    fresh_ids::{BOUND_WORD, VERSION_WORD},
};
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

/// A linked module that has not been validated yet.
pub struct Spliced {
    pub words: Vec<u32>,
    /// Whether some body reads a subgroup built-in or runs a subgroup operation.
    pub uses_subgroups: bool,
    /// Remarks for the report.
    pub notes: Vec<String>,
}

pub fn splice(
    module: &Module,
    survey: &Survey,
    domains: &Domains,
    options: &Options,
) -> Result<Spliced> {
    let found = &survey.found;
    let mut edits = Edits::new(module);

    // First edit the functions. The injector collects the code that these edits call.
    let mut host = module.host();
    host.wants_sequential_barriers = options.target.env.is_some_and(TargetEnv::is_opencl_1);
    let mut injector = Injector::new(host, &domains.list);
    for site in &found.sites {
        let body = injector.body(&site.call, &domains.homes(site));
        edits.replace(site.at.instruction, call_in_place_of(site, body, &mut injector));
    }
    widen_subgroup_barriers(&mut edits, module, survey, options, &mut injector);
    inline_kernel_helpers(&mut edits, module, survey);
    entry_points::prepare(&mut edits, module, survey, domains, &mut injector)?;
    let mut injected = injector.finish();
    if injected.bound > MAX_ID_BOUND {
        let cause = format!("linking would raise the input's id bound past {MAX_ID_BOUND}");
        return Err(Error::input(cause).with_help("renumber it with `spirv-opt --compact-ids`"));
    }

    // Then declare what the new code needs.
    let unneeded = capabilities::unneeded(module, found, options);
    if capabilities::must_declare_basic(&unneeded) {
        injected.capabilities.insert(Capability::GroupNonUniform);
    }
    let float_modes = float_modes::choose(module, domains, options)?;
    injected.capabilities.extend(&float_modes.capabilities);
    let minor = add_capabilities(&mut edits, module, options, &injected);
    float_modes.declare(&mut edits, module);

    // Last, add the code itself and remove what it replaces.
    let bound = injected.bound;
    let uses_subgroups = injected.uses_subgroups;
    add_sections(&mut edits, module, domains, injected);
    cleanup::remove_unlinked_parts(&mut edits, module, found, &unneeded);

    let mut words = edits.finish();
    words[BOUND_WORD] = bound;
    let mut notes = float_modes.notes;
    if minor > module.minor {
        words[VERSION_WORD] = u32::from_be_bytes([0, 1, minor, 0]);
        let old_minor = module.minor;
        notes.push(format!("raised SPIR-V 1.{old_minor} to 1.{minor} for subgroup operations"));
    }
    Ok(Spliced { words, uses_subgroups, notes })
}

/// The instructions that replace a site with a call of `body`.
///
/// They keep the site's result id, so the instructions that use the result need no change.
pub(super) fn call_in_place_of(site: &Site, body: Id, injector: &mut Injector) -> Vec<u32> {
    let old_type = site.at.instruction.id(1);
    let old_result = site.at.instruction.id(2);
    let call = |result_type: Id, result: Id| {
        let operands = [result_type, result, body].into_iter().chain(site.arguments.clone());
        encode(Op::FunctionCall, operands.map(|id| id.0))
    };
    match (&site.call.signature.result, site.component) {
        // A marked call from HLSL has a result even where the body has none. Nothing uses it.
        (None, _) => call(injector.void(), old_result),
        (Some(_), None) => call(old_type, old_result),
        // The site reads one component of a built-in, and the body returns the whole vector.
        (Some(vector_form), Some(component)) => {
            let vector = injector.fresh();
            let operands = [old_type, old_result, vector, component].map(|id| id.0);
            [call(vector_form.id(), vector), encode(Op::VectorExtractDynamic, operands)].concat()
        }
    }
}

/// Gives workgroup scope to the user's subgroup barriers, where subgroups are emulated.
///
/// The lanes of an emulated subgroup can only wait for each other at a workgroup barrier. At an
/// emulated width of 1 there is no other lane to wait for, so the barrier is removed.
fn widen_subgroup_barriers(
    edits: &mut Edits,
    module: &Module,
    survey: &Survey,
    options: &Options,
    injector: &mut Injector,
) {
    for position in &survey.found.subgroup_barriers {
        let barrier = position.instruction;
        let is_subgroup = |word| module.constant(barrier.id(word)) == Some(Scope::Subgroup as u32);
        // A control barrier has an execution scope and a memory scope. A memory barrier has one scope.
        let scope_words = if barrier.is(Op::ControlBarrier) { 1..=2 } else { 1..=1 };
        let mut widened = barrier.words.to_vec();
        for word in scope_words.filter(|word| is_subgroup(*word)) {
            widened[word] = injector.word(Scope::Workgroup as u32).0;
        }
        if options.emulated_width(Some(module)) == Some(1) && is_subgroup(1) {
            edits.remove(barrier);
        } else {
            edits.replace(barrier, widened);
        }
    }
}

/// Asks an OpenCL driver to inline every function that leads to a collective.
///
/// Intel's CPU runtime loses track of invocations at a barrier that is two calls deep, unless the
/// calls are inlined (`docs/reproducers/intel-nested-barriers.cl`). rusticl crashes on a subgroup
/// built-in in any call that is not inlined (`docs/reproducers/rusticl-call.cl`).
fn inline_kernel_helpers(edits: &mut Edits, module: &Module, survey: &Survey) {
    /// The word of an `OpFunction` that holds its `FunctionControl` flags.
    const CONTROL_WORD: usize = 3;
    if module.model() != Model::Kernel {
        return;
    }
    let holders = survey.found.sites.iter().map(|site| site.at.function);
    let reaches_site = survey.graph.reaching(holders);
    let prevents_inlining = FunctionControl::DONT_INLINE | FunctionControl::OPT_NONE_EXT;
    for (function, _) in module.functions.iter().zip(reaches_site).filter(|(_, reaches)| *reaches) {
        let Some(header) = module.definition(function.id) else { continue };
        let mut control = header.word(CONTROL_WORD) & !prevents_inlining.bits();
        if !module.entry_points.iter().any(|entry| entry.function() == function.id) {
            control |= FunctionControl::INLINE.bits();
        }
        edits.replace(header, header.with_word(CONTROL_WORD, control));
    }
}

/// Declares the capabilities that the bodies use, and returns the minor version that they need.
fn add_capabilities(
    edits: &mut Edits,
    module: &Module,
    options: &Options,
    injected: &Injected,
) -> u8 {
    let subgroup_classes = SubgroupOps::classes()
        .filter(|(.., capability)| injected.capabilities.contains(capability))
        .count();
    // Every other subgroup class implies the basic one. So if the user's list leaves `basic` out,
    // the output can leave it out too, as long as it declares another class.
    let is_basic_unlisted =
        options.target.subgroup_ops.is_some_and(|ops| !ops.contains(SubgroupOps::BASIC));
    let omits_basic = is_basic_unlisted && subgroup_classes > 1;
    for &capability in &injected.capabilities {
        let is_omitted = omits_basic && capability == Capability::GroupNonUniform;
        if !module.has_capability(capability) && !is_omitted {
            edits.append(Section::Capabilities, encode(Op::Capability, [capability as u32]));
        }
    }
    if subgroup_classes > 0 { module.minor.max(SUBGROUP_MINOR) } else { module.minor }
}

fn add_sections(edits: &mut Edits, module: &Module, domains: &Domains, injected: Injected) {
    edits.append(Section::Names, injected.names);
    edits.append(Section::Annotations, injected.annotations);
    if domains.list.iter().any(|domain| domain.scratch_bytes > 0) {
        // If the user's shared memory is in blocks, scratch is one more block. An entry point with
        // several blocks must mark them all as aliased.
        for block in domains.shared.blocks() {
            if module.decoration(block, Decoration::Aliased).is_none() {
                let aliased = encode(Op::Decorate, [block.0, Decoration::Aliased as u32]);
                edits.append(Section::Annotations, aliased);
            }
        }
    }
    edits.append(Section::Globals, injected.globals);
    edits.append(Section::Functions, injected.functions);
}
