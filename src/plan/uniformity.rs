//! What follows for a site when the group may not agree on it: a body for any lanes, or a refusal.

use crate::{
    analysis::{Cause, Divergence},
    error::{Error, Result},
    find::{Found, Site},
    module::Module,
    options::Options,
    warning::Warning,
};
use spirv_group_builtins::{Model, Reach, Scope};

/// The rest are counted.
const MAX_LISTED: usize = 10;

/// As in "`main` (a.comp:9) calls a workgroup scan, through `helper`,".
fn call_of(module: &Module, site: &Site, cause: &Cause) -> Warning {
    let place = cause.call.place(module);
    let helper = site.at.place(module).function.filter(|_| cause.call.function != site.at.function);
    let through = helper.map(|function| format!(", through `{function}`,")).unwrap_or_default();
    Warning {
        message: format!("{place} {}{through}", site.action(site.call.scopes[0])),
        branch: cause.branch.map(|at| at.place(module)).unwrap_or_default(),
        value: cause.source.to_string(),
        place,
        ..Warning::default()
    }
}

pub fn divergent_call(module: &Module, site: &Site, divergence: &Divergence) -> Option<Warning> {
    let call = call_of(module, site, divergence.control.get(&site.at.instruction.at)?);
    Some(Warning {
        message: format!(
            "{} that only part of the workgroup may reach: the branch in {} depends on {}",
            call.message, call.branch, call.value
        ),
        help: "let every invocation make the call, with the operator's identity where it has no value, and branch afterwards:\n\
               \x20   x = 0; if (i < n) { x = a[i]; }   // was: if (i >= n) { return; }\n\
               \x20   sum = workgroupAdd(x);\n\
               \x20   if (i < n) { o[i] = sum; }\n\
               or, if the whole workgroup always goes the same way, pass --assume-uniform".to_owned(),
        ..call
    })
}

pub fn varying_operand(module: &Module, site: &Site, divergence: &Divergence) -> Option<Warning> {
    let (name, cause) = divergence.operands.get(&site.at.instruction.at)?;
    let call = call_of(module, site, cause);
    Some(Warning {
        message: format!(
            "{} whose {name} may differ between invocations: it depends on {}",
            call.message, call.value
        ),
        help: format!(
            "give every invocation the same {name}; if they always have the same, pass --assume-uniform"
        ),
        ..call
    })
}

pub fn refuse(all: &[Warning]) -> Result<()> {
    let [first, ..] = all else { return Ok(()) };
    let listed = all.iter().take(MAX_LISTED).map(|own| own.message.clone());
    let rest = (all.len() > MAX_LISTED).then(|| format!("and {} more", all.len() - MAX_LISTED));
    Err(Error::input(listed.chain(rest).collect::<Vec<_>>().join("\n"))
        .with_help(&first.help)
        .at(first.place.clone()))
}

pub fn refuse_parted_barriers(
    module: &Module,
    found: &Found,
    divergence: &Divergence,
    options: &Options,
) -> Result<()> {
    let parted = found
        .subgroup_barriers
        .iter()
        .find(|at| divergence.control.contains_key(&at.instruction.at));
    let Some(at) = parted.filter(|_| options.emulated_width(Some(module)) > Some(1)) else {
        return Ok(());
    };
    let (place, cause) = (
        at.place(module),
        "has a subgroup barrier that only some invocations may reach, and emulated lanes meet at a workgroup barrier",
    );
    Err(Error::target(format!("{place} {cause}"))
        .with_help("move it out of the branch, or drop --emulate-width")
        .at(place))
}

pub fn reach(
    module: &Module,
    site: &Site,
    divergences: [&Divergence; 2],
    options: &Options,
) -> Reach {
    let [parts_workgroup, parts_subgroup] =
        divergences.map(|own| own.control.contains_key(&site.at.instruction.at));
    let (takes_any_lanes, is_shader) =
        (site.call.kind.takes_any_lanes(), module.model() == Model::Shader);
    // The analysis follows a Shader's pointers, and sees all its callers.
    let is_seen_whole = || {
        is_shader
            && !module.entry_points.is_empty()
            && module.entry_points.iter().all(|entry| entry.has_workgroup())
    };
    let is_unknown = takes_any_lanes
        && !(options.polyfills() && is_seen_whole()
            || options.emulated_width(Some(module)).is_some());
    match (parts_subgroup, parts_workgroup) {
        _ if !site.call.scopes.contains(&Scope::Subgroup)
            || options.assume_uniform && !takes_any_lanes =>
        {
            Reach::Workgroup
        }
        (true, _) => Reach::Lanes,
        (false, true) if is_unknown && is_shader => Reach::Lanes,
        _ if is_unknown => Reach::Unknown,
        (false, true) => Reach::Subgroups,
        (false, false) => Reach::Workgroup,
    }
}
