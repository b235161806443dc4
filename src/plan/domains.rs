//! Gives each cluster a configuration, room for scratch, and so a domain.

use super::{
    bounds,
    clusters::{Cluster, clusters},
    config, lending, reach, refusal,
    room::Budget,
};
use crate::{
    analysis::Graph,
    error::{Error, Result},
    find::{Found, Site},
    module::{Module, SharedMemory, SharedUse},
    options::{Options, Route},
};
use spirv_group_builtins::{
    Config, Domain, EntryShape, HostValue, Id, Lent, Model, Room, Scope, Type,
};
use std::collections::HashMap;

pub struct Domains {
    pub list: Vec<Domain>,
    /// One for each of the module's entry points.
    pub entries: Vec<EntryUse>,
    pub shared: SharedMemory,
    /// The specialisation constant that holds the promised width.
    pub width: Option<HostValue>,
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
        let mut shared = SharedMemory::new(module, &shapes, target.max_workgroup_size, granule);
        let lent =
            if found.sites.is_empty() { None } else { lending::lent(module, options, route)? };
        shared.lent = lent.as_ref().map(|own| own.variable);
        let width = target.subgroup_size_id.map(|id| {
            module.specialisation_constant(id).filter(|_| !route.is_wgsl).ok_or_else(|| {
                Error::target(format!("--subgroup-size-id names {id}, and no integer specialisation constant is left with that id"))
                    .with_help("name one of a SPIR-V module that stays open, or pass --subgroup-size N")
            })
        });
        let own = module.entry_points.iter().zip(reach::shared_uses(module, &shared, graph));
        let entries = reach::entry_functions(module).into_iter().zip(shapes.clone()).zip(own).map(
            |((function, shape), (entry, own))| EntryUse {
                function,
                shape,
                domains: vec![],
                memory: Budget::new(own, target, entry.stage()),
            },
        );
        let mut this = Self {
            list: vec![],
            entries: entries.collect(),
            shared,
            width: width.transpose()?,
            homes: HashMap::new(),
        };
        // Subgroup scratch can seldom shrink, so it goes first and workgroup scratch fits what is left.
        let mut known = HashMap::new();
        for scope in [Scope::Subgroup, Scope::Workgroup] {
            for cluster in clusters(module, found, graph, scope) {
                let config = config::of(module, &shapes, &cluster, scope, options, route)?;
                let lent = lent.clone().filter(|_| scope == Scope::Workgroup && config.closed);
                let room = this.room(&cluster, options, &config, lent);
                let mut config = Config {
                    borrows_scratch: room.lent.is_some(),
                    has_open_width: this.width.is_some() && config.closed,
                    ..config
                };
                config.has_open_width &= module.model() == Model::Shader;
                config.features.cheap_atomic_stores &=
                    room.lent.as_ref().is_none_or(|own| own.takes_atomics);
                let number = *known
                    .entry((config, room.clone(), cluster.requests.clone()))
                    .or_insert(this.list.len());
                if number == this.list.len() {
                    let domain = Domain::new(config, &cluster.requests, room.clone());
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

    fn room(
        &self,
        cluster: &Cluster,
        options: &Options,
        config: &Config,
        lent: Option<Lent>,
    ) -> Room {
        let extents = |number: &usize| {
            let EntryShape::Constants(all) = &self.entries[*number].shape else { return None };
            let words = all.iter().filter(|own| own.ty == Type::WORD).map(|own| own.id);
            <[Id; 3]>::try_from(words.collect::<Vec<_>>()).ok()
        };
        let first = cluster
            .entries
            .first()
            .and_then(extents)
            .filter(|_| config.features.specialises && config.closed);
        let budgets = || cluster.entries.iter().map(|number| &self.entries[*number].memory);
        let as_block =
            self.shared.blocks().next().is_some() && !budgets().any(|budget| budget.own.has_plain);
        let alone = || Budget::new(SharedUse::default(), &options.target, "compute").left();
        Room {
            lent: lent.filter(|_| !cluster.entries.is_empty() && budgets().all(|b| b.own.has_lent)),
            extents: first.filter(|_| cluster.entries.iter().all(|own| extents(own) == first)),
            bytes: budgets().map(Budget::left).min().unwrap_or_else(alone),
            block_offset: as_block
                .then(|| budgets().map(|budget| budget.used_bytes).max().unwrap_or(0)),
        }
    }
}
