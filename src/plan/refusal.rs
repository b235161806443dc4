//! Says where and why no strategy serves a request.

use super::clusters::Cluster;
use crate::{
    error::Error,
    find::{Found, Site},
    module::Module,
    options::Target,
};
use spirv_group_builtins::{
    Config, Kind, Layout, Request, SubgroupOps, Unsupported, why_unsupported,
};

pub fn unsupported(
    module: &Module,
    found: &Found,
    cluster: &Cluster,
    target: &Target,
    config: &Config,
    (request, why): (Request, Unsupported),
) -> Error {
    let makes_request = |site: &&Site| {
        cluster.functions.contains(&site.at.function)
            && site.call.requests().any(|made| made == request)
    };
    let Some(site) = found.sites.iter().find(makes_request) else {
        return Error::target(why.to_string());
    };
    // The cause may be the stage of just one of the entry points.
    let mut entries = cluster.entries.iter().map(|number| &module.entry_points[*number]);
    let lacking_entry = entries.find(|entry| match why {
        Unsupported::NoSharedMemory => !entry.has_workgroup(),
        _ => !target.has_subgroups_in(entry.stage()),
    });
    let because = lacking_entry.map(|entry| {
        format!(" (it is reached from the {} entry point `{}`)", entry.stage(), entry.name)
    });
    let place = site.at.place(module);
    let action = site.action(request.collective.scope);
    let help = match cheapest_class(config, &request) {
        Some(class) if matches!(site.call.kind, Kind::Polyfill(_)) => {
            format!("the cheapest class that would do is `{class}`; {}", why.remedy())
        }
        _ => why.remedy().to_owned(),
    };
    Error::target(format!("{place} {action}, but {why}{}", because.unwrap_or_default()))
        .with_help(help)
        .at(place)
}

/// The first class, in Vulkan's order, with which the device's own subgroups would serve.
fn cheapest_class(config: &Config, request: &Request) -> Option<&'static str> {
    let serves = |class: SubgroupOps| {
        let mut richer = Config { layout: Layout::Any, ..*config };
        richer.features.ops |= class | SubgroupOps::BASIC;
        matches!(request.collective.kind, Kind::Polyfill(op) if op.class() == Some(class))
            || why_unsupported(&richer, request).is_none()
    };
    SubgroupOps::classes().find(|(class, ..)| serves(*class)).map(|(_, name, _)| name)
}
