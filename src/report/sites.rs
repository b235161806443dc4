//! Describes the sites and their plans.

use super::{
    format::{EntryPoint, Report, Site},
    shortages,
};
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

/// The name of the only possibility, or `runtime` if an operand chooses among several.
fn choice_name(possibilities: &[impl ToString]) -> String {
    match possibilities {
        [only] => only.to_string(),
        _ => "runtime".to_owned(),
    }
}

/// Describes a site that has not been planned, and so has no strategy.
pub fn unlinked(module: &Module, site: &find::Site) -> Site {
    let call = &site.call;
    let place = site.at.place(module);
    Site {
        location: place.location(),
        function: place.function.unwrap_or_default(),
        instruction: format!("Op{}", call.kind.name()),
        symbol: site.symbol.clone(),
        scope: choice_name(&call.scopes),
        operation: call.kind.takes_operation().then(|| choice_name(&call.operations)),
        ty: call.ty.to_string(),
        ..Site::default()
    }
}

/// Joins texts in alphabetical order, without repeats.
fn join_distinct<'a>(texts: impl Iterator<Item = &'a str>, separator: &str) -> String {
    let distinct: BTreeSet<&str> = texts.collect();
    Vec::from_iter(distinct).join(separator)
}

/// Describes a site with its plan. It has several if an operand chooses the scope or the operation.
fn linked(module: &Module, domains: &Domains, site: &find::Site) -> Site {
    let homes = domains.homes(site);
    let summary = |request| homes.iter().find_map(|home| domains.list[*home].summary(&request));
    let summaries: Vec<&Summary> = site.call.requests().filter_map(summary).collect();
    let barriers = |request| {
        let mut planners = homes.iter().map(|home| &domains.list[*home]);
        Some(
            planners.find(|domain| domain.summary(&request).is_some())?.estimate(&request).barriers,
        )
    };
    Site {
        strategy: join_distinct(summaries.iter().map(|summary| summary.strategy), "+"),
        plan: join_distinct(summaries.iter().map(|summary| summary.outline.as_str()), " + "),
        barriers: site.call.requests().filter_map(barriers).max().unwrap_or(0),
        ..unlinked(module, site)
    }
}

/// Turns the warnings into one error, if there are any and the options deny warnings.
pub fn deny(warnings: &[Warning], options: &Options) -> Result<()> {
    let [first, ..] = warnings else { return Ok(()) };
    if !options.deny_warnings {
        return Ok(());
    }
    let messages: Vec<&str> = warnings.iter().map(|warning| warning.message.as_str()).collect();
    Err(Error::input(messages.join("\n")).with_help(&first.help).at(first.place.clone()))
}

/// Starts a report, with the parts that follow from the plan. `describe_needs` adds the rest.
pub fn describe(module: &Module, survey: &Survey, domains: &Domains, options: &Options) -> Report {
    let mut entry_points = Vec::new();
    for (entry, uses) in module.entry_points.iter().zip(&domains.entries) {
        let entry_domains = uses.domains.iter().map(|number| &domains.list[*number]);
        entry_points.push(EntryPoint {
            threadgroup_bytes: Vec::new(),
            name: entry.name.clone(),
            stage: entry.stage().to_owned(),
            scratch_bytes: uses.memory.scratch_bytes,
            shared_bytes: uses.memory.declared.bytes,
            setup_barriers: entry_domains.map(|domain| domain.prologue_barriers()).sum(),
        });
    }
    let workarounds: BTreeSet<_> =
        domains.list.iter().flat_map(|domain| domain.applied_workarounds()).collect();
    Report {
        version: 1,
        workarounds: workarounds
            .into_iter()
            .map(|workaround| workaround.row().name.to_owned())
            .collect(),
        sites: survey.found.sites.iter().map(|site| linked(module, domains, site)).collect(),
        entry_points,
        notes: survey.notes.clone(),
        warnings: [survey.warnings.clone(), shortages::warnings(module, survey, domains, options)]
            .concat(),
        ..Report::default()
    }
}
