//! Copies of a module in which something other than a body stands in for each site.

use super::{capabilities, cleanup, fresh_ids::VERSION_WORD};
use crate::{
    find::{Found, Site, TRIPWIRE},
    module::{Edits, Module, encode},
    options::Options,
};
use spirv_group_builtins::spirv::Op;
#[cfg(feature = "naga")]
use {
    super::{bodies::call_in_place_of, fresh_ids::BOUND_WORD, interface::with_interface},
    crate::{error::Result, module::Section, options::Route},
    spirv_group_builtins::{Id, Injector, Marker, Scope},
};

/// The input as it would be if its collectives did nothing, with `version` in its header.
///
/// If the validator refuses this copy too, then the bodies are not to blame.
pub fn without_collectives(input: &Module, found: &Found, version: u32) -> Vec<u32> {
    let mut edits = Edits::new(input);
    // A site with no arguments reads a built-in. The built-in stays in this copy, so the read can too.
    for site in found.sites.iter().filter(|site| !site.arguments.is_empty()) {
        edits.replace(site.at.instruction, no_op_in_place_of(input, site));
    }
    let tripwires = found.leftovers.iter().filter(|leftover| leftover.is(TRIPWIRE));
    let removed = Found {
        sites: found.sites.clone(),
        callees: found.callees.clone(),
        leftovers: tripwires.copied().collect(),
        ..Found::default()
    };
    let unneeded = capabilities::unneeded(input, &removed, &Options::default());
    cleanup::remove_unlinked_parts(&mut edits, input, &removed, &unneeded);
    let mut words = edits.finish();
    words[VERSION_WORD] = version;
    words
}

/// An instruction that defines a site's result, if it has one, and has no other effect.
fn no_op_in_place_of(input: &Module, site: &Site) -> Vec<u32> {
    if site.call.signature.result.is_none() {
        return Vec::new();
    }
    let result_type = site.at.instruction.id(1);
    let result = site.at.instruction.id(2);
    // Copying an argument keeps it in use, so that the validator still notices one that is out of scope.
    match site.arguments.iter().find(|id| input.type_of(**id) == Some(result_type)) {
        Some(argument) => encode(Op::CopyObject, [result_type.0, result.0, argument.0]),
        None => encode(Op::Undef, [result_type.0, result.0]),
    }
}

/// The input with each site replaced by a call of a stub, which survives translation to WGSL.
///
/// It also returns the id of each site's stub, in the order of the sites. A stub's name ends in its id.
#[cfg(feature = "naga")]
pub fn with_stubs(
    module: &Module,
    found: &Found,
    options: &Options,
) -> Result<(Vec<u32>, Vec<Id>)> {
    let config = options.config(module.model(), module.minor, &Route::default(), Scope::Workgroup);
    let mut edits = Edits::new(module);
    let mut injector = Injector::new(module.host(), &[]);
    let mut stubs = Vec::new();
    for site in &found.sites {
        let stub = injector.stub(&config, &site.call, marker_of(module, site)?);
        edits.replace(site.at.instruction, call_in_place_of(site, stub, &mut injector));
        stubs.push(stub);
    }
    for entry in &module.entry_points {
        let interface = entry.interface.iter().copied();
        let kept = interface.filter(|id| !found.replaced_builtins.contains(&Id(*id)));
        edits.replace(entry.instruction, with_interface(entry, kept));
    }
    let injected = injector.finish();
    edits.append(Section::Names, injected.names);
    edits.append(Section::Globals, injected.globals);
    edits.append(Section::Functions, injected.functions);
    let unneeded = capabilities::unneeded(module, found, &Options::default());
    cleanup::remove_unlinked_parts(&mut edits, module, found, &unneeded);
    let mut words = edits.finish();
    words[BOUND_WORD] = injected.bound;
    Ok((words, stubs))
}

/// The number by which a stub says which collective it stands for.
#[cfg(feature = "naga")]
fn marker_of(module: &Module, site: &Site) -> Result<Marker> {
    let call = &site.call;
    if call.has_open_items() {
        let cause =
            "has a number of items that is open to specialisation, which WGSL cannot express";
        return Err(site.at.error(module, cause).with_help("fix it with --specialize ID=VALUE"));
    }
    let marker = match (&call.scopes[..], &call.operations[..]) {
        (&[scope], &[operation]) if call.is_well_typed() => Marker::of(call.kind, scope, operation),
        _ => None,
    };
    let cause = "has a collective with complex numbers, int predicates, or a scope or operation \
                 that is no constant, which WGSL cannot express";
    marker.ok_or_else(|| site.at.error(module, cause))
}
