//! Which sites and entry points are tied together.

use super::reach;
use crate::{analysis::Graph, find::Found, module::Module};
use spirv_group_builtins::{Model, Request, Scope};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub struct Cluster {
    pub functions: BTreeSet<usize>,
    /// By their numbers in the module.
    pub entries: Vec<usize>,
    pub requests: BTreeSet<Request>,
    /// Code outside this module may call it.
    pub is_open: bool,
}

pub fn clusters(module: &Module, found: &Found, graph: &Graph, scope: Scope) -> Vec<Cluster> {
    let sites = found.sites.iter().filter(|site| site.call.scopes.contains(&scope));
    let labels = graph.clusters(sites.clone().map(|site| site.at.function));
    let entries = reach::entry_functions(module).into_iter().enumerate();
    let entries: Vec<_> =
        entries.filter_map(|(number, function)| Some((number, labels[function]?))).collect();
    let entered: BTreeSet<usize> = entries.iter().map(|(_, label)| *label).collect();
    let exported: BTreeSet<usize> =
        reach::exports(module).into_iter().filter_map(|function| labels[function]).collect();
    // What no entry point reaches is one cluster, so that a library has one scratch.
    let key = |label: usize| entered.contains(&label).then_some(label);
    // A Kernel may also reach a function through a pointer.
    let may_be_called = module.entry_points.is_empty() || module.model() == Model::Kernel;

    let mut clusters = BTreeMap::<Option<usize>, Cluster>::new();
    for site in sites {
        let label = labels[site.at.function].unwrap_or_default();
        let cluster = clusters.entry(key(label)).or_default();
        cluster.functions.insert(site.at.function);
        cluster
            .requests
            .extend(site.call.requests().filter(|request| request.collective.scope == scope));
        cluster.is_open |= exported.contains(&label) || key(label).is_none() && may_be_called;
    }
    for (number, label) in entries {
        clusters.entry(key(label)).or_default().entries.push(number);
    }
    clusters.into_values().collect()
}
