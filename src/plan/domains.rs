//! Makes a domain of each cluster, by giving it a configuration and room for scratch.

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
    Config, Domain, EntryShape, HostValue, Id, Lent, Model, Request, Room, Scope, Type,
};
use std::collections::{BTreeSet, HashMap};

pub struct Domains {
    pub list: Vec<Domain>,
    /// One for each of the module's entry points.
    pub entries: Vec<EntryUse>,
    pub shared: SharedMemory,
    /// The specialisation constant that holds the promised width.
    pub width: Option<HostValue>,
    /// By a scope and a function's number, the domain of that function's sites.
    homes: HashMap<(Scope, usize), usize>,
}

/// What one entry point uses.
pub struct EntryUse {
    pub function: usize,
    pub shape: EntryShape,
    pub domains: Vec<usize>,
    pub memory: Budget,
}

/// What is needed while the clusters are planned, one after another.
struct Planner<'a> {
    module: &'a Module<'a>,
    found: &'a Found<'a>,
    options: &'a Options,
    route: Route,
    shapes: Vec<EntryShape>,
    lent: Option<Lent>,
    /// Clusters that ask for the same things share a domain, and so its bodies.
    planned: HashMap<(Config, Room, BTreeSet<Request>), usize>,
}

/// The specialisation constant that `--subgroup-size-id` names.
fn width_constant(module: &Module, options: &Options, route: &Route) -> Result<Option<HostValue>> {
    let Some(id) = options.target.subgroup_size_id else { return Ok(None) };
    let constant = module.specialisation_constant(id).filter(|_| !route.is_wgsl);
    constant.map(Some).ok_or_else(|| {
        Error::target(format!(
            "--subgroup-size-id names {id}, and no integer specialisation constant is left with that id"
        ))
        .with_help("name one of a SPIR-V module that stays open, or pass --subgroup-size N")
    })
}

impl<'a> Planner<'a> {
    fn new(
        module: &'a Module<'a>,
        found: &'a Found<'a>,
        options: &'a Options,
        route: &Route,
    ) -> Result<Self> {
        let has_subgroup_sites =
            found.sites.iter().any(|site| site.call.scopes.contains(&Scope::Subgroup));
        let mut planner = Self {
            module,
            found,
            options,
            route: route
                .for_module(module, has_subgroup_sites, |instruction| found.is_site(instruction)),
            shapes: vec![EntryShape::Unknown; module.entry_points.len()],
            lent: None,
            planned: HashMap::new(),
        };
        // With nothing to link, a bad size or a bad `--scratch-in` does no harm.
        if !found.sites.is_empty() {
            planner.shapes = module.shapes()?;
            planner.lent = lending::lent(module, options, &planner.route)?;
        }
        Ok(planner)
    }

    /// The entry points with their own shared memory, and no domain yet.
    fn no_domains(&self, graph: &Graph) -> Result<Domains> {
        let Self { module, options, ref route, .. } = *self;
        let target = &options.target;
        let config = options.config(module.model(), module.minor, route, Scope::Workgroup);
        let granule = config.features.shared_granule;
        let mut shared =
            SharedMemory::new(module, &self.shapes, target.max_workgroup_size, granule);
        shared.lent = self.lent.as_ref().map(|lent| lent.variable);

        let shared_uses = reach::shared_uses(module, &shared, graph);
        let functions = reach::entry_functions(module).into_iter();
        let entries =
            functions.zip(shared_uses).enumerate().map(|(number, (function, used))| EntryUse {
                function,
                shape: self.shapes[number].clone(),
                domains: vec![],
                memory: Budget::new(used, target, module.entry_points[number].stage()),
            });
        Ok(Domains {
            list: vec![],
            entries: entries.collect(),
            shared,
            width: width_constant(module, options, route)?,
            homes: HashMap::new(),
        })
    }

    /// Plans a cluster, and charges its scratch to its entry points.
    fn add(&mut self, domains: &mut Domains, cluster: &Cluster, scope: Scope) -> Result<()> {
        let Self { module, found, options, .. } = *self;
        let mut config = config::of(module, &self.shapes, cluster, scope, options, &self.route)?;
        let lent = self.lent.clone().filter(|_| scope == Scope::Workgroup && config.closed);
        let room = domains.room(cluster, options, &config, lent);
        config.borrows_scratch = room.lent.is_some();
        config.has_common_extents = room.extents.is_some() && room.block_offset.is_none();
        config.has_open_width =
            domains.width.is_some() && config.closed && module.model() == Model::Shader;
        if room.lent.as_ref().is_some_and(|lent| !lent.takes_atomics) {
            config.features.cheap_atomic_stores = false;
        }

        let key = (config, room.clone(), cluster.requests.clone());
        let number = *self.planned.entry(key).or_insert(domains.list.len());
        if number == domains.list.len() {
            let domain =
                Domain::new(config, &cluster.requests, room.clone()).map_err(|refused| {
                    refusal::unsupported(module, found, cluster, &options.target, &config, *refused)
                })?;
            domains.list.push(domain);
        }
        domains.homes.extend(cluster.functions.iter().map(|function| ((scope, *function), number)));

        let scratch_bytes = domains.list[number].scratch_bytes;
        for &entry in &cluster.entries {
            let EntryUse { domains, memory, .. } = &mut domains.entries[entry];
            domains.push(number);
            if scratch_bytes > 0 {
                memory.spend(&module.entry_points[entry].name, scratch_bytes, room.block_offset)?;
            }
        }
        Ok(())
    }
}

impl Domains {
    pub(super) fn new(
        module: &Module,
        found: &Found,
        graph: &Graph,
        options: &Options,
        route: &Route,
    ) -> Result<Self> {
        let mut planner = Planner::new(module, found, options, route)?;
        let mut domains = planner.no_domains(graph)?;
        // Subgroup scratch can seldom shrink, so it goes first, and workgroup scratch fits the rest.
        for scope in [Scope::Subgroup, Scope::Workgroup] {
            for cluster in clusters(module, found, graph, scope) {
                planner.add(&mut domains, &cluster, scope)?;
            }
        }
        let can_run = reach::running(module, graph);
        for site in found.sites.iter().filter(|site| can_run[site.at.function]) {
            bounds::check(module, site, &domains.list[domains.homes(site)[0]].config)?;
        }
        Ok(domains)
    }

    /// A site's domain for each of its scopes.
    pub fn homes(&self, site: &Site) -> Vec<usize> {
        site.call.scopes.iter().map(|scope| self.homes[&(*scope, site.at.function)]).collect()
    }

    /// The specialisation constants that are the extents of all of a cluster's workgroups.
    fn common_extents(&self, cluster: &Cluster) -> Option<[Id; 3]> {
        let extents_of = |entry: &usize| {
            let EntryShape::Constants(constants) = &self.entries[*entry].shape else { return None };
            let words = constants.iter().filter(|constant| constant.ty == Type::WORD);
            <[Id; 3]>::try_from(words.map(|constant| constant.id).collect::<Vec<_>>()).ok()
        };
        let first = extents_of(cluster.entries.first()?)?;
        cluster.entries.iter().all(|entry| extents_of(entry) == Some(first)).then_some(first)
    }

    /// Where a cluster's scratch may go, and how much of it there may be.
    fn room(
        &self,
        cluster: &Cluster,
        options: &Options,
        config: &Config,
        lent: Option<Lent>,
    ) -> Room {
        let budgets = || cluster.entries.iter().map(|entry| &self.entries[*entry].memory);
        let all_lend =
            !cluster.entries.is_empty() && budgets().all(|budget| budget.declared.has_lent);
        let without_entry_point = || Budget::new(SharedUse::default(), &options.target, "compute");
        let bytes =
            budgets().map(Budget::left).min().unwrap_or_else(|| without_entry_point().left());

        // An entry point's shared variables are all blocks or none. Blocks alias one another, so
        // there the scratch must start past the largest.
        let is_block = self.shared.blocks().next().is_some()
            && !budgets().any(|budget| budget.declared.has_plain);
        let end_of_blocks = budgets().map(|budget| budget.used_bytes).max().unwrap_or(0);
        let features = config.features;
        let may_specialise = (features.specialises || features.demands_uniformity) && config.closed;
        let has_one_item_count = cluster.item_counts.len() == 1 && may_specialise;
        Room {
            lent: lent.filter(|_| all_lend),
            extents: self.common_extents(cluster).filter(|_| may_specialise),
            item_count: cluster.item_counts.first().copied().filter(|_| has_one_item_count),
            bytes,
            block_offset: is_block.then_some(end_of_blocks),
        }
    }
}
