//! The pipeline: read, find, plan, emit, splice, validate.

use crate::{
    Error, Options, Report, Site, capabilities,
    error::Result,
    find::{self, Found},
    module::{MAX_ID_BOUND, Module, Section, encode},
    plan::{self, Planned},
    report,
    splice::Splice,
    translate, validate,
};
use spirv_group_builtins::{
    Entry, Id, Injected, Injector, SubgroupOps,
    spirv::{Capability, Decoration, MAGIC_NUMBER, Op, StorageClass},
};
use std::{
    borrow::Cow,
    collections::{HashMap, HashSet},
};

/// The minor version that brought subgroup operations.
pub const SUBGROUP_MINOR: u8 = 3;
/// The minor version from which an interface lists every global variable.
const FULL_INTERFACE_MINOR: u8 = 4;

/// What [`link`] gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Linked {
    /// The linked module. With nothing to link, it is the input.
    pub words: Vec<u32>,
    /// The module in the language of [`Options::emit`], unless that is binary SPIR-V.
    pub text: Option<String>,
    /// What was linked, how, and what the result needs.
    pub report: Report,
}

/// The module in this machine's byte order.
pub fn native_order(words: &[u32]) -> Cow<'_, [u32]> {
    match words.first() == Some(&MAGIC_NUMBER.swap_bytes()) {
        true => words.iter().map(|word| word.swap_bytes()).collect(),
        false => words.into(),
    }
}

/// Replaces a module's group collectives with bodies that suit the target, and validates it.
///
/// # Errors
///
/// If the module is malformed, if the target cannot serve one of its collectives, or if the
/// output fails validation.
pub fn link(words: &[u32], options: &Options) -> Result<Linked, Error> {
    options.target.check()?;
    let native = native_order(words);
    let module = Module::read(&native)?;
    options.target.check_version(module.minor)?;
    let mut found = find::find(&module, options.target.names_shuffles())?;
    let mut injector = Injector::new(module.host());
    let planned = plan::plan(&module, &mut found, options, &mut injector)?;

    let mut splice = Splice::new(&module);
    redirect_sites(&mut splice, &found, &planned, &mut injector);
    prepare_entry_points(&mut splice, &module, &planned, &mut injector)?;
    let mut injected = injector.finish();
    let unneeded = capabilities::unneeded(&module, &found, options.target.subgroup_ops);
    if capabilities::loses_basic(&module, &unneeded) {
        injected.capabilities.insert(Capability::GroupNonUniform);
    }
    let minor = add_declarations(&mut splice, &module, options, &planned, &mut injected)?;
    if !found.is_empty() {
        splice.remove_unlinked_parts(&found, &unneeded);
    }
    let mut output = splice.finish();
    if !found.is_empty() {
        output[1] = u32::from_be_bytes([0, 1, minor, 0]);
        output[3] = injected.bound;
    }

    let mut report =
        report::describe(&module, &found, &planned, &injected, &unneeded, options, minor);
    options.target.check_features(&report.device_features)?;
    report.notes.extend(validate::output(&output, &module, &found, options)?);
    let text = translate::emit(&output, options.emit)?;
    Ok(Linked { words: if found.is_empty() { words.to_vec() } else { output }, text, report })
}

/// Lists the collectives that a module still has unlinked. Drivers may run those wrongly.
///
/// # Errors
///
/// If the module is malformed.
pub fn check(words: &[u32]) -> Result<Vec<Site>, Error> {
    let native = native_order(words);
    let module = Module::read(&native)?;
    let found = find::find(&module, false)?;
    Ok(found.sites.iter().map(|site| report::site(&module, site)).collect())
}

/// Each site becomes a call with the site's own result id, so its users need no change.
fn redirect_sites(splice: &mut Splice, found: &Found, planned: &Planned, injector: &mut Injector) {
    let mut adapters = HashMap::new();
    for site in &found.sites {
        let home = |scope| planned.home(scope, site.place.function);
        let homes: Vec<usize> = site.call.scopes.iter().copied().map(home).collect();
        let adapter = *adapters
            .entry((&site.call, homes))
            .or_insert_with(|| injector.adapt(&site.call, |scope| &planned.domains[home(scope)].1));
        let old = site.place.instruction;
        let operands =
            [old.id(1), old.id(2), adapter].into_iter().chain(site.arguments.iter().copied());
        splice.replace(old, encode(Op::FunctionCall, operands.map(|id| id.0)));
    }
}

fn prepare_entry_points(
    splice: &mut Splice,
    module: &Module,
    planned: &Planned,
    injector: &mut Injector,
) -> Result<()> {
    // Several entry points may name one function, which needs its prologue once.
    let mut prepared = HashMap::new();
    for (entry_point, plan) in module.entry_points.iter().zip(&planned.entries) {
        let listed = || entry_point.interface.iter().copied().map(Id);
        let code = prepared.entry(plan.function).or_insert_with(|| {
            let builtins = listed().filter_map(|id| module.builtin_variable(id)).collect();
            let entry =
                Entry { shape: &plan.shape, is_fragment: entry_point.is_fragment(), builtins };
            let domains: Vec<_> = plan.domains.iter().map(|n| &planned.domains[*n].1).collect();
            injector.enter(&entry, &domains)
        });
        if let Some(start) = module.functions[plan.function].code_start {
            splice.insert(start, std::mem::take(&mut code.prologue));
        }
        // DPC++ keeps built-ins in global memory.
        let is_input = |id: &&Id| {
            module.definition(**id).is_none_or(|own| own.word(3) == StorageClass::Input as u32)
        };
        let wanted: Vec<&Id> = match module.minor >= FULL_INTERFACE_MINOR {
            true => code.inputs.iter().chain(&code.globals).collect(),
            false => code.inputs.iter().filter(is_input).collect(),
        };
        let listed: HashSet<Id> = listed().collect();
        let new = wanted.into_iter().filter(|id| !listed.contains(id)).map(|id| id.0);
        splice.extend(entry_point.instruction, new.collect())?;
    }
    Ok(())
}

/// Adds the injected sections, and gives the minor version that the output needs.
fn add_declarations(
    splice: &mut Splice,
    module: &Module,
    options: &Options,
    planned: &Planned,
    injected: &mut Injected,
) -> Result<u8> {
    if injected.bound > MAX_ID_BOUND {
        return Err(Error::input(format!(
            "linking would raise the input's id bound past {MAX_ID_BOUND}"
        ))
        .with_help("renumber it with `spirv-opt --compact-ids`"));
    }
    let classes = SubgroupOps::CLASSES.iter();
    let classes =
        classes.filter(|(.., capability)| injected.capabilities.contains(capability)).count();
    let leaves_out_basic =
        options.target.subgroup_ops.is_some_and(|ops| !ops.contains(SubgroupOps::BASIC));
    for &capability in &injected.capabilities {
        // Every other class implies the basic one, so a list without it can be kept to the letter.
        let is_implied =
            capability == Capability::GroupNonUniform && leaves_out_basic && classes > 1;
        if !module.has_capability(capability) && !is_implied {
            splice.append(Section::Capabilities, encode(Op::Capability, [capability as u32]));
        }
    }
    splice.append(Section::Names, std::mem::take(&mut injected.names));
    splice.append(Section::Annotations, std::mem::take(&mut injected.annotations));
    if planned.domains.iter().any(|(_, domain)| domain.scratch_bytes > 0) {
        // Two blocks in one entry point must both be marked.
        for block in planned.shared.blocks() {
            if module.decoration(block, Decoration::Aliased).is_none() {
                let aliased = encode(Op::Decorate, [block.0, Decoration::Aliased as u32]);
                splice.append(Section::Annotations, aliased);
            }
        }
    }
    splice.append(Section::Globals, std::mem::take(&mut injected.globals));
    splice.append(Section::Functions, std::mem::take(&mut injected.functions));
    Ok(if classes > 0 { module.minor.max(SUBGROUP_MINOR) } else { module.minor })
}
