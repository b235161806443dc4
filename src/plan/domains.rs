//! Gives each cluster a configuration, room for scratch, and so a domain.

use super::{
    bounds,
    clusters::{Cluster, clusters},
    config, reach, refusal,
    room::Budget,
};
use crate::{
    analysis::Graph,
    error::Result,
    find::{Found, Site},
    module::{Module, SharedMemory, SharedUse},
    options::{Options, Route},
};
use spirv_group_builtins::{Domain, EntryShape, Room, Scope};
use std::collections::HashMap;

pub struct Domains {
    pub list: Vec<Domain>,
    /// One for each of the module's entry points.
    pub entries: Vec<EntryUse>,
    pub shared: SharedMemory,
    /// By scope and function number.
    homes: HashMap<(Scope, usize), usize>,
}

/// What one entry point uses.
pub struct EntryUse {
    pub function: usize,
    pub shape: EntryShape,
    pub domains: Vec<usize>,
    pub memory: Budget,
}

impl Domains {
    /// A site's domain for each of its scopes.
    pub fn homes(&self, site: &Site) -> Vec<usize> {
        site.call.scopes.iter().map(|scope| self.homes[&(*scope, site.at.function)]).collect()
    }

    pub(super) fn new(
        module: &Module,
        found: &Found,
        graph: &Graph,
        options: &Options,
        route: &Route,
    ) -> Result<Self> {
        let target = &options.target;
        let shapes = match found.sites.is_empty() {
            true => vec![EntryShape::Unknown; module.entry_points.len()],
            false => module.shapes()?,
        };
        let route = &route.for_module(
            module,
            found.sites.iter().any(|site| site.call.scopes.contains(&Scope::Subgroup)),
            |own| found.is_site(own),
        );
        let granule = options
            .config(module.model(), module.minor, route, Scope::Workgroup)
            .features
            .shared_granule;
        let shared = SharedMemory::new(module, &shapes, target.max_workgroup_size, granule);
        let own = module.entry_points.iter().zip(reach::shared_uses(module, &shared, graph));
        let entries = reach::entry_functions(module).into_iter().zip(shapes.clone()).zip(own).map(
            |((function, shape), (entry, own))| EntryUse {
                function,
                shape,
                domains: vec![],
                memory: Budget::new(own, target, entry.stage()),
            },
        );
        let mut this =
            Self { list: vec![], entries: entries.collect(), shared, homes: HashMap::new() };
        // Subgroup scratch can seldom shrink, so it goes first and workgroup scratch fits what is left.
        let mut known = HashMap::new();
        for scope in [Scope::Subgroup, Scope::Workgroup] {
            for cluster in clusters(module, found, graph, scope) {
                let (config, room) = (
                    config::of(module, &shapes, &cluster, scope, options, route)?,
                    this.room(&cluster, options),
                );
                let number = *known
                    .entry((config, room, cluster.requests.clone()))
                    .or_insert(this.list.len());
                if number == this.list.len() {
                    let domain = Domain::new(config, &cluster.requests, room);
                    this.list.push(domain.map_err(|why| {
                        refusal::unsupported(module, found, &cluster, (target, &config), why)
                    })?);
                }
                this.homes
                    .extend(cluster.functions.iter().map(|function| ((scope, *function), number)));
                for &index in &cluster.entries {
                    let (entry, bytes) =
                        (&mut this.entries[index], this.list[number].scratch_bytes);
                    entry.domains.push(number);
                    if bytes > 0 {
                        entry.memory.spend(
                            &module.entry_points[index].name,
                            bytes,
                            room.block_offset,
                        )?;
                    }
                }
            }
        }
        let runs = reach::running(module, graph);
        for site in found.sites.iter().filter(|site| runs[site.at.function]) {
            bounds::check(module, site, &this.list[this.homes(site)[0]].config)?;
        }
        Ok(this)
    }

    fn room(&self, cluster: &Cluster, options: &Options) -> Room {
        let budgets = || cluster.entries.iter().map(|number| &self.entries[*number].memory);
        let as_block =
            self.shared.blocks().next().is_some() && !budgets().any(|budget| budget.own.has_plain);
        let alone = || Budget::new(SharedUse::default(), &options.target, "compute").left();
        Room {
            bytes: budgets().map(Budget::left).min().unwrap_or_else(alone),
            block_offset: as_block
                .then(|| budgets().map(|budget| budget.used_bytes).max().unwrap_or(0)),
        }
    }
}
