//! Describes the sites and their plans.

use super::format::{EntryPoint, Report, Site};
use crate::{
    error::{Error, Result},
    find,
    module::Module,
    options::Options,
    plan::{Domains, Survey},
    warning::Warning,
};
use spirv_group_builtins::Summary;
use std::collections::BTreeSet;

pub fn unlinked(module: &Module, site: &find::Site) -> Site {
    fn choice(options: &[impl ToString]) -> String {
        if let [only] = options { only.to_string() } else { "runtime".to_owned() }
    }
    let (call, place) = (&site.call, site.at.place(module));
    Site {
        location: place.location(),
        function: place.function.unwrap_or_default(),
        instruction: format!("Op{}", call.kind.name()),
        symbol: site.symbol.clone(),
        scope: choice(&call.scopes),
        operation: call.kind.takes_operation().then(|| choice(&call.operations)),
        ty: call.ty.to_string(),
        ..Site::default()
    }
}

fn linked(module: &Module, domains: &Domains, site: &find::Site) -> Site {
    let homes = domains.homes(site);
    let summary = |request| homes.iter().find_map(|home| domains.list[*home].summary(&request));
    let summaries: Vec<&Summary> = site.call.requests().filter_map(summary).collect();
    let joined = |text: fn(&Summary) -> &str, between| {
        summaries
            .iter()
            .map(|own| text(own))
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect::<Vec<_>>()
            .join(between)
    };
    Site {
        strategy: joined(|own| own.strategy, "+"),
        plan: joined(|own| &own.outline, " + "),
        barriers: summaries.iter().map(|own| own.barriers).max().unwrap_or(0),
        ..unlinked(module, site)
    }
}

/// Fails if there are warnings and the options deny them.
pub fn deny(warnings: &[Warning], options: &Options) -> Result<()> {
    let [first, ..] = warnings else { return Ok(()) };
    let all: Vec<&str> = warnings.iter().map(|warning| &*warning.message).collect();
    let error = Error::input(all.join("\n")).with_help(&first.help).at(first.place.clone());
    if options.deny_warnings { Err(error) } else { Ok(()) }
}

/// The parts of a report that follow from the plan alone.
pub fn describe(module: &Module, survey: &Survey, domains: &Domains) -> Report {
    let entry_points =
        module.entry_points.iter().zip(&domains.entries).map(|(entry, uses)| EntryPoint {
            name: entry.name.clone(),
            stage: entry.stage().to_owned(),
            scratch_bytes: uses.memory.scratch_bytes,
            shared_bytes: uses.memory.own.bytes,
            setup_barriers: uses
                .domains
                .iter()
                .map(|number| domains.list[*number].prologue_barriers)
                .sum(),
        });
    let workarounds: BTreeSet<_> =
        domains.list.iter().flat_map(|domain| domain.applied_workarounds()).collect();
    Report {
        version: 1,
        workarounds: workarounds.into_iter().map(|own| own.row().name.to_owned()).collect(),
        sites: survey.found.sites.iter().map(|site| linked(module, domains, site)).collect(),
        entry_points: entry_points.collect(),
        notes: survey.notes.clone(),
        ..Report::default()
    }
}
