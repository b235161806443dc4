//! Divides the sites into domains, and has bodies written for each.
//!
//! A domain is the sites of one scope that entry points tie together by sharing functions. They
//! share bodies and scratch, sized for those entry points alone.

mod graph;
mod reach;

use crate::{
    Error, Options,
    error::Result,
    find::Found,
    module::{Module, SharedMemory, SharedUse},
};
use graph::Graph;
use spirv_group_builtins::{
    Collective, Domain, EntryShape, Injector, Model, Plan, Room, Scope, Setting, Shape,
    SubgroupOps, Unsupported,
};
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// The shared memory that every Vulkan device has. Scratch shrinks to fit it where it can.
const GUARANTEED_SHARED_BYTES: u32 = 16 << 10;
/// The room to aim for when the device must have more than that anyway.
const MODEST_ROOM_BYTES: u32 = 1 << 10;
/// One slot in and one slot out.
const SMALLEST_SCRATCH_BYTES: u32 = 8;

pub struct Planned {
    pub domains: Vec<(Plan, Domain)>,
    pub entries: Vec<EntryPlan>,
    pub shared: SharedMemory,
    /// By scope and function number.
    homes: HashMap<(Scope, usize), usize>,
}

pub struct EntryPlan {
    pub function: usize,
    pub shape: EntryShape,
    pub own: SharedUse,
    pub domains: Vec<usize>,
    pub scratch_bytes: u32,
    /// The end of its shared memory so far.
    used_bytes: u32,
}

#[derive(Default)]
struct Cluster {
    functions: BTreeSet<usize>,
    entries: Vec<usize>,
    collectives: BTreeSet<Collective>,
    /// Code outside this module may call it.
    is_open: bool,
}

struct Planner<'a> {
    module: &'a Module<'a>,
    found: &'a Found<'a>,
    options: &'a Options,
    needs_subgroups: bool,
    planned: Planned,
}

impl Planned {
    /// The domain of a site in this function.
    pub fn home(&self, scope: Scope, function: usize) -> usize {
        self.homes[&(scope, function)]
    }
}

pub fn plan<'a>(
    module: &Module<'a>,
    found: &mut Found<'a>,
    options: &Options,
    injector: &mut Injector,
) -> Result<Planned> {
    let graph = Graph::new(module.functions.len(), &found.calls);
    let mut shapes = vec![EntryShape::Unknown; module.entry_points.len()];
    if !found.sites.is_empty() {
        reach::refuse_recursion(module, found, &graph)?;
        reach::settle_scopes(module, found, &graph)?;
        shapes = module.shapes()?;
    }
    let shared = SharedMemory::new(module);
    let uses = reach::shared_uses(module, &shared, &graph);
    let entries = reach::entry_functions(module).into_iter().zip(shapes).zip(uses);
    let entries = entries.map(|((function, shape), own)| EntryPlan {
        function,
        shape,
        own,
        domains: vec![],
        scratch_bytes: 0,
        used_bytes: own.bytes,
    });
    let planned =
        Planned { domains: vec![], entries: entries.collect(), shared, homes: HashMap::new() };
    let needs_subgroups =
        found.sites.iter().any(|site| site.call.scopes.contains(&Scope::Subgroup));
    let mut planner = Planner { module, found, options, needs_subgroups, planned };

    // Subgroup scratch cannot shrink, so it goes first and workgroup scratch fits what is left.
    let mut known = HashMap::new();
    for scope in [Scope::Subgroup, Scope::Workgroup] {
        for cluster in planner.clusters(&graph, scope) {
            let (setting, room) = (planner.setting(&cluster, scope)?, planner.room(&cluster));
            let key = (setting, room, cluster.collectives.clone());
            let domains = &mut planner.planned.domains;
            let number = *known.entry(key).or_insert(domains.len());
            if number == domains.len() {
                let plan = Plan::new(setting, cluster.collectives.iter().copied(), room)
                    .map_err(|(collective, why)| planner.unsupported(&cluster, collective, why))?;
                let domain = injector.domain(&plan);
                planner.planned.domains.push((plan, domain));
            }
            planner.settle(&cluster, scope, number, room)?;
        }
    }
    Ok(planner.planned)
}

impl Planner<'_> {
    fn clusters(&self, graph: &Graph, scope: Scope) -> Vec<Cluster> {
        let sites = self.found.sites.iter().filter(|site| site.call.scopes.contains(&scope));
        let labels = graph.clusters(sites.clone().map(|site| site.place.function));
        let entries = self.planned.entries.iter().enumerate();
        let entries = entries.filter_map(|(number, entry)| Some((number, labels[entry.function]?)));
        let entered: BTreeSet<usize> = entries.clone().map(|(_, label)| label).collect();
        let exported: BTreeSet<usize> = reach::exports(self.module)
            .into_iter()
            .filter_map(|function| labels[function])
            .collect();
        // What no entry point reaches is one cluster, so that a library has one scratch.
        let key = |label: usize| entered.contains(&label).then_some(label);

        let mut clusters = BTreeMap::<Option<usize>, Cluster>::new();
        for site in sites {
            let label = labels[site.place.function].unwrap_or_default();
            let cluster = clusters.entry(key(label)).or_default();
            cluster.functions.insert(site.place.function);
            cluster.collectives.extend(site.call.collectives().filter(|c| c.scope == scope));
            // A Kernel may also reach a function through a pointer.
            let may_be_called =
                self.planned.entries.is_empty() || self.module.model() == Model::Kernel;
            cluster.is_open |= exported.contains(&label) || key(label).is_none() && may_be_called;
        }
        for (number, label) in entries {
            clusters.entry(key(label)).or_default().entries.push(number);
        }
        clusters.into_values().collect()
    }

    fn setting(&self, cluster: &Cluster, scope: Scope) -> Result<Setting> {
        let (module, promised) = (self.module, self.options.target.max_invocations());
        let needs_subgroups = self.needs_subgroups;
        let mut target = self.options.resolve(module.model(), module.minor, needs_subgroups, scope);
        let entry_points = cluster.entries.iter().map(|number| &module.entry_points[*number]);
        if !entry_points.clone().all(|entry| self.options.target.has_subgroups_in(entry.stage())) {
            target.ops = SubgroupOps::empty();
        }

        let fixed =
            cluster.entries.iter().map(|number| match self.planned.entries[*number].shape {
                EntryShape::Fixed(extents) => Some(extents),
                _ => None,
            });
        let size = |extents: [u32; 3]| extents.iter().product::<u32>();
        for (entry, extents) in entry_points.clone().zip(fixed.clone()) {
            if let Some((size, limit)) = extents.map(size).zip(promised).filter(|(n, max)| n > max)
            {
                return Err(Error::target(format!(
                    "entry point `{}` has {size} invocations, and the target allows {limit}",
                    entry.name
                ))
                .with_help("raise --max-workgroup-size, or use a smaller workgroup"));
            }
        }
        // A Shader's function that nothing calls or exports never runs, so any shape will do.
        let never_runs = cluster.entries.is_empty().then_some(Some([1; 3]));
        let fixed: Option<BTreeSet<[u32; 3]>> = fixed.chain(never_runs).collect();
        let fixed = fixed.filter(|_| !cluster.is_open);
        let only = fixed.as_ref().filter(|all| all.len() == 1).and_then(|all| all.first().copied());
        let shape = match (module.model(), only) {
            // OpenCL may launch a smaller last workgroup, whatever size the kernel requires.
            (Model::Kernel, Some(extents)) if target.width.is_some() => Shape::Fixed(extents),
            (Model::Kernel, _) => Shape::Launched,
            (Model::Shader, Some(extents)) => Shape::Fixed(extents),
            (Model::Shader, None) if cluster.is_open => Shape::Measured,
            (Model::Shader, None) => Shape::Stored,
        };
        Ok(Setting {
            target,
            shape,
            max_invocations: fixed.and_then(|all| all.into_iter().map(size).max()).or(promised),
            has_workgroup: entry_points.clone().all(|entry| entry.has_workgroup()),
            closed: !cluster.is_open,
        })
    }

    fn room(&self, cluster: &Cluster) -> Room {
        let entries = || cluster.entries.iter().map(|number| &self.planned.entries[*number]);
        let used = entries().map(|entry| entry.used_bytes).max().unwrap_or(0);
        let bytes = match self.options.target.shared_memory_bytes {
            Some(limit) => limit.saturating_sub(used),
            None => GUARANTEED_SHARED_BYTES
                .checked_sub(used)
                .filter(|left| *left >= SMALLEST_SCRATCH_BYTES)
                .unwrap_or(MODEST_ROOM_BYTES),
        };
        let has_blocks = self.planned.shared.blocks().next().is_some();
        let as_block = has_blocks && !entries().any(|entry| entry.own.has_plain);
        Room { bytes, block_offset: as_block.then_some(used) }
    }

    /// Gives a cluster its domain, and checks that the scratch suits each entry point.
    fn settle(&mut self, cluster: &Cluster, scope: Scope, number: usize, room: Room) -> Result<()> {
        let planned = &mut self.planned;
        planned.homes.extend(cluster.functions.iter().map(|function| ((scope, *function), number)));
        let bytes = planned.domains[number].1.scratch_bytes;
        for &index in &cluster.entries {
            let (entry, name) =
                (&mut planned.entries[index], &self.module.entry_points[index].name);
            entry.domains.push(number);
            if bytes == 0 {
                continue;
            }
            let has_blocks = entry.own.bytes > 0 && !entry.own.has_plain;
            if entry.own.has_open_block || has_blocks && room.block_offset.is_none() {
                return Err(Error::input(format!(
                    "scratch must follow the shared memory blocks of entry point `{name}`, but {}",
                    match entry.own.has_open_block {
                        true => "the size of one is a specialisation constant",
                        false => "it shares a collective with an entry point that has no blocks",
                    }
                ))
                .with_help(
                    "give every entry point plain shared variables, or blocks of fixed size",
                ));
            }
            entry.scratch_bytes = entry.scratch_bytes.saturating_add(bytes);
            entry.used_bytes = room.block_offset.unwrap_or(entry.used_bytes).saturating_add(bytes);
            let limit = self.options.target.shared_memory_bytes.unwrap_or(u32::MAX);
            if entry.used_bytes > limit {
                return Err(Error::target(format!(
                    "entry point `{name}` exceeds the shared memory limit of {limit} bytes by {}: it \
                     uses {} bytes itself, and its collectives need at least {}",
                    entry.used_bytes - limit,
                    entry.own.bytes,
                    entry.scratch_bytes,
                ))
                .with_help("free that many bytes of shared memory"));
            }
        }
        Ok(())
    }

    fn unsupported(&self, cluster: &Cluster, collective: Collective, why: Unsupported) -> Error {
        let site = self.found.sites.iter().find(|site| {
            cluster.functions.contains(&site.place.function)
                && site.call.collectives().any(|other| other == collective)
        });
        let site = site.map(|site| site.describe(self.module, collective.scope));
        let env = self.options.target.env.filter(|env| !env.has_subgroup_operations());
        let because = env.filter(|_| collective.scope == Scope::Subgroup).map(|env| {
            format!(" ({env} stops short of SPIR-V 1.3, where subgroup operations start)")
        });
        Error::target(format!(
            "{}, but {why}{}",
            site.unwrap_or_default(),
            because.unwrap_or_default()
        ))
        .with_help(why.remedy())
    }
}
