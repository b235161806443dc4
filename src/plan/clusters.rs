//! Finds the sites and the entry points that are tied together by sharing functions.

use super::reach;
use crate::{analysis::Graph, find::Found, module::Module};
use spirv_group_builtins::{Id, Request, Scope};
use std::collections::{BTreeMap, BTreeSet};

/// Sites of one scope that must share bodies and scratch, with the entry points that reach them.
#[derive(Default)]
pub struct Cluster {
    /// The functions that hold its sites.
    pub functions: BTreeSet<usize>,
    /// Its entry points, by their numbers in the module.
    pub entries: Vec<usize>,
    pub requests: BTreeSet<Request>,
    /// The specialisation constants that give its sites their numbers of items.
    pub item_counts: BTreeSet<Id>,
    /// Code outside this module may call it.
    pub is_open: bool,
}

pub fn clusters(module: &Module, found: &Found, graph: &Graph, scope: Scope) -> Vec<Cluster> {
    let sites = found.sites.iter().filter(|site| site.call.scopes.contains(&scope));
    let labels = graph.clusters(sites.clone().map(|site| site.at.function));
    let labels_of = |functions: Vec<usize>| -> BTreeSet<usize> {
        functions.into_iter().filter_map(|function| labels[function]).collect()
    };
    let entered = labels_of(reach::entry_functions(module));
    let exported = labels_of(reach::exports(module));

    // All that no entry point reaches has the key `None`, so that a library has just one scratch.
    let mut clusters = BTreeMap::<Option<usize>, Cluster>::new();
    for site in sites {
        let label = labels[site.at.function].unwrap_or_default();
        let is_entered = entered.contains(&label);
        let cluster = clusters.entry(is_entered.then_some(label)).or_default();
        cluster.functions.insert(site.at.function);
        cluster.item_counts.extend(site.call.open_item_count());
        let requests = site.call.requests();
        cluster.requests.extend(requests.filter(|request| request.collective.scope == scope));
        cluster.is_open |= exported.contains(&label);
        cluster.is_open |= !is_entered && reach::has_hidden_calls(module);
    }
    for (number, function) in reach::entry_functions(module).into_iter().enumerate() {
        if let Some(label) = labels[function] {
            clusters.entry(Some(label)).or_default().entries.push(number);
        }
    }
    clusters.into_values().collect()
}
