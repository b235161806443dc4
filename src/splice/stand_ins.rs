//! Copies of a module in which something else stands in for each site.

use super::{capabilities, cleanup};
use crate::{
    find::{Found, TRIPWIRE},
    module::{Edits, Module, encode},
    options::Options,
};
use spirv_group_builtins::{Id, spirv::Op};

/// The input as it would be if its collectives did nothing, in the output's version.
pub fn without_collectives(input: &Module, found: &Found, version: u32) -> Vec<u32> {
    let mut edits = Edits::new(input);
    for site in &found.sites {
        let old = site.at.instruction;
        // Each operand stays in use, so that one which is out of scope is still the input's fault.
        let stand_in =
            match site.arguments.iter().find(|id: &&Id| input.type_of(**id) == Some(old.id(1))) {
                _ if site.call.signature.result.is_none() => Vec::new(),
                Some(value) => encode(Op::CopyObject, [old.word(1), old.word(2), value.0]),
                None => encode(Op::Undef, [old.word(1), old.word(2)]),
            };
        // A built-in that a polyfill replaces is still there, and so is its load.
        if !site.arguments.is_empty() {
            edits.replace(old, stand_in);
        }
    }
    let kept = Found {
        leftovers: found.leftovers.iter().filter(|own| own.is(TRIPWIRE)).copied().collect(),
        ..Found::default()
    };
    let kept = Found { callees: found.callees.clone(), sites: found.sites.clone(), ..kept };
    cleanup::remove_unlinked_parts(
        &mut edits,
        input,
        &kept,
        &capabilities::unneeded(input, &kept, &Options::default()),
    );
    let mut words = edits.finish();
    words[1] = version;
    words
}

/// The input with each site as a call of a stub, which survives translation to WGSL. Each stub's
/// name ends in its id, and the ids come back in the order of the sites.
#[cfg(feature = "naga")]
pub fn with_stubs(
    module: &Module,
    found: &Found,
    options: &Options,
) -> crate::error::Result<(Vec<u32>, Vec<Id>)> {
    use crate::{module::Section, options::Route};
    use spirv_group_builtins::{Injector, Marker, Scope};

    let config = options.config(module.model(), module.minor, &Route::default(), Scope::Workgroup);
    let (mut edits, mut injector, mut stubs) =
        (Edits::new(module), Injector::new(module.host(), &[]), Vec::new());
    for site in &found.sites {
        if site.call.has_open_items() {
            let error = site.at.error(
                module,
                "has a number of items that is open to specialisation, which WGSL cannot express",
            );
            return Err(error.with_help("fix it with --specialize ID=VALUE"));
        }
        let marker = match (&site.call.scopes[..], &site.call.operations[..]) {
            (&[scope], &[operation]) if site.call.is_well_typed() => {
                Marker::of(site.call.kind, scope, operation)
            }
            _ => None,
        };
        let marker = marker.ok_or_else(|| {
            site.at.error(module, "has a collective with complex numbers, int predicates, or a scope or operation that is no constant, which WGSL cannot express")
        })?;
        stubs.push(injector.stub(&config, &site.call, marker));
        edits.replace(
            site.at.instruction,
            super::bodies::call(site, stubs[stubs.len() - 1], &mut injector),
        );
    }
    for entry in &module.entry_points {
        let head =
            &entry.instruction.words[1..entry.instruction.words.len() - entry.interface.len()];
        let interface =
            entry.interface.iter().filter(|id| !found.replaced_builtins.contains(&Id(**id)));
        edits.replace(
            entry.instruction,
            encode(Op::EntryPoint, head.iter().chain(interface).copied()),
        );
    }
    let injected = injector.finish();
    edits.append(Section::Names, injected.names);
    edits.append(Section::Globals, injected.globals);
    edits.append(Section::Functions, injected.functions);
    cleanup::remove_unlinked_parts(
        &mut edits,
        module,
        found,
        &capabilities::unneeded(module, found, &Options::default()),
    );
    let mut words = edits.finish();
    words[3] = injected.bound;
    Ok((words, stubs))
}
