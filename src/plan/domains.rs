//! Gives each cluster a setting, room for scratch, and so a domain.

use super::{
    clusters::{Cluster, clusters},
    reach,
};
use crate::{
    analysis::Graph,
    error::{Error, Result},
    find::{Found, Site},
    module::{Module, SharedMemory, SharedUse},
    options::{Options, Route},
};
use spirv_group_builtins::{
    Domain, EntryShape, Kind, Layout, Model, Request, Room, Scope, Setting, Shape, SubgroupOps,
    Unsupported, obstacle, spirv::Capability,
};
use std::collections::{BTreeSet, HashMap};

/// The shared memory that every Vulkan device has. Scratch shrinks to fit it where it can.
const GUARANTEED_SHARED_BYTES: u32 = 16 << 10;
/// The room to aim for when the device must have more than that anyway.
const MODEST_ROOM_BYTES: u32 = 1 << 10;
/// One slot in and one slot out.
const SMALLEST_SCRATCH_BYTES: u32 = 8;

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
    pub own: SharedUse,
    pub domains: Vec<usize>,
    pub scratch_bytes: u32,
    /// The end of its shared memory so far.
    used_bytes: u32,
}

struct Divider<'a> {
    module: &'a Module<'a>,
    found: &'a Found<'a>,
    options: &'a Options,
    route: Route,
    domains: Domains,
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
        let shapes = match found.sites.is_empty() {
            true => vec![EntryShape::Unknown; module.entry_points.len()],
            false => module.shapes()?,
        };
        let shared = SharedMemory::new(module);
        let uses = reach::shared_uses(module, &shared, graph);
        let entry = |((function, shape), own): ((usize, EntryShape), SharedUse)| EntryUse {
            function,
            shape,
            own,
            domains: vec![],
            scratch_bytes: 0,
            used_bytes: own.bytes,
        };
        let entries =
            reach::entry_functions(module).into_iter().zip(shapes).zip(uses).map(entry).collect();
        let mut route = route.clone();
        route.uses_subgroups |=
            found.sites.iter().any(|site| site.call.scopes.contains(&Scope::Subgroup));
        let domains = Self { list: vec![], entries, shared, homes: HashMap::new() };
        let mut divider = Divider { module, found, options, route, domains };

        // Subgroup scratch can seldom shrink, so it goes first and workgroup scratch fits what is left.
        let mut known = HashMap::new();
        for scope in [Scope::Subgroup, Scope::Workgroup] {
            for cluster in clusters(module, found, graph, scope) {
                let (setting, room) = (divider.setting(&cluster, scope)?, divider.room(&cluster));
                let next = divider.domains.list.len();
                let number =
                    *known.entry((setting, room, cluster.requests.clone())).or_insert(next);
                if number == next {
                    let domain = Domain::new(setting, &cluster.requests, room);
                    let domain = domain.map_err(|(request, why)| {
                        divider.unsupported(&cluster, &setting, &request, why)
                    })?;
                    divider.domains.list.push(domain);
                }
                divider.settle(&cluster, scope, number, room)?;
            }
        }
        Ok(divider.domains)
    }
}

impl Divider<'_> {
    fn setting(&self, cluster: &Cluster, scope: Scope) -> Result<Setting> {
        let (module, target) = (self.module, &self.options.target);
        let mut setting = self.options.setting(module.model(), module.minor, &self.route, scope);
        let entry_points = cluster.entries.iter().map(|number| &module.entry_points[*number]);
        let emulated = self.options.emulated_width(Some(module));
        if emulated.is_some()
            || !entry_points.clone().all(|entry| target.has_subgroups_in(entry.stage()))
        {
            (setting.features.ops, setting.features.ballot_on_demand) =
                (SubgroupOps::empty(), false);
        }
        setting.layout = emulated.map_or(setting.layout, Layout::Emulated);

        let fixed = cluster.entries.iter().zip(entry_points.clone()).map(|(number, entry)| {
            match self.domains.entries[*number].shape {
                EntryShape::Fixed(extents) if !self.route.open_sizes.contains(&entry.name) => {
                    Some(extents)
                }
                _ => None,
            }
        });
        let size = |extents: [u32; 3]| extents.iter().product::<u32>();
        for (entry, extents) in entry_points.clone().zip(fixed.clone()) {
            if let Some((size, limit)) = extents
                .map(size)
                .zip(target.max_invocations(entry.stage()))
                .filter(|(n, max)| n > max)
            {
                let is_promise = target.max_workgroup_size == Some(limit);
                let name = &entry.name;
                return Err(Error::target(format!(
                    "entry point `{name}` has {size} invocations, and the target allows {limit}"
                ))
                .with_help(format!(
                    "use a smaller workgroup, or {}",
                    if is_promise { "raise --max-workgroup-size" } else { "another device" }
                )));
            }
        }
        // A Shader's function that nothing calls or exports never runs, so any shape will do.
        let never_runs = cluster.entries.is_empty().then_some(Some([1; 3]));
        let fixed: Option<BTreeSet<[u32; 3]>> = fixed.chain(never_runs).collect();
        let fixed = fixed.filter(|_| !cluster.is_open);
        let only = fixed.as_ref().filter(|all| all.len() == 1).and_then(|all| all.first().copied());
        let shape = match (module.model(), only) {
            // OpenCL may launch a smaller last workgroup, whatever size the kernel requires.
            (Model::Kernel, Some(extents)) if target.subgroup_size.is_some() => {
                Shape::Fixed(extents)
            }
            (Model::Kernel, _) => Shape::Launched,
            (Model::Shader, Some(extents)) => Shape::Fixed(extents),
            (Model::Shader, None) if cluster.is_open => Shape::Measured,
            (Model::Shader, None) => Shape::Stored,
        };
        let allowed =
            entry_points.clone().filter_map(|entry| target.max_invocations(entry.stage())).max();
        Ok(Setting {
            shape,
            max_invocations: fixed
                .and_then(|all| all.into_iter().map(size).max())
                .or(allowed)
                .or(setting.max_invocations),
            has_int64: module.has_capability(Capability::Int64),
            has_workgroup: entry_points.clone().all(|entry| entry.has_workgroup()),
            closed: !cluster.is_open,
            ..setting
        })
    }

    fn limit(&self, entry: usize) -> Option<u32> {
        self.options.target.shared_limit(self.module.entry_points[entry].stage())
    }

    fn room(&self, cluster: &Cluster) -> Room {
        let left = |limit: Option<u32>, used: u32| match limit {
            Some(limit) => limit.saturating_sub(used),
            None => GUARANTEED_SHARED_BYTES
                .checked_sub(used)
                .filter(|left| *left >= SMALLEST_SCRATCH_BYTES)
                .unwrap_or(MODEST_ROOM_BYTES),
        };
        let entries =
            || cluster.entries.iter().map(|number| (*number, &self.domains.entries[*number]));
        let bytes =
            entries().map(|(number, entry)| left(self.limit(number), entry.used_bytes)).min();
        let has_blocks = self.domains.shared.blocks().next().is_some();
        let as_block = has_blocks && !entries().any(|(_, entry)| entry.own.has_plain);
        Room {
            bytes: bytes.unwrap_or_else(|| left(self.options.target.shared_memory_bytes, 0)),
            block_offset: as_block
                .then(|| entries().map(|(_, entry)| entry.used_bytes).max().unwrap_or(0)),
        }
    }

    /// Gives a cluster its domain, and checks that the scratch suits each entry point.
    fn settle(&mut self, cluster: &Cluster, scope: Scope, number: usize, room: Room) -> Result<()> {
        self.domains
            .homes
            .extend(cluster.functions.iter().map(|function| ((scope, *function), number)));
        let bytes = self.domains.list[number].scratch_bytes;
        for &index in &cluster.entries {
            let limit = self.limit(index);
            let (entry, name) =
                (&mut self.domains.entries[index], &self.module.entry_points[index].name);
            entry.domains.push(number);
            if bytes == 0 {
                continue;
            }
            let has_blocks = entry.own.bytes > 0 && !entry.own.has_plain;
            if entry.own.has_open_block || has_blocks && room.block_offset.is_none() {
                let (cause, help) = match entry.own.has_open_block {
                    true => (
                        "the size of one is a specialisation constant",
                        "fix it with --specialize ID=VALUE",
                    ),
                    false => (
                        "it shares a collective with an entry point that has no blocks",
                        "link each with --entry-point NAME",
                    ),
                };
                return Err(Error::input(format!("scratch must follow the shared memory blocks of entry point `{name}`, but {cause}"))
                    .with_help(format!("{help}, or use plain shared variables")));
            }
            if limit.is_some() && entry.own.has_unknown_size {
                return Err(Error::input(format!("entry point `{name}` has a shared array whose size the linker cannot work out"))
                    .with_help("size it with integer arithmetic on scalar constants, or set no limit on shared memory"));
            }
            entry.scratch_bytes = entry.scratch_bytes.saturating_add(bytes);
            entry.used_bytes = room.block_offset.unwrap_or(entry.used_bytes).saturating_add(bytes);
            if let Some(limit) = limit.filter(|limit| entry.used_bytes > *limit) {
                return Err(Error::target(format!(
                    "entry point `{name}` exceeds the shared memory limit of {limit} bytes by {}: it \
                     uses {} bytes itself, and its collectives need at least {}",
                    entry.used_bytes - limit,
                    entry.own.bytes,
                    entry.scratch_bytes,
                ))
                .with_help("use less shared memory, or raise --max-shared-memory if the device has more"));
            }
        }
        Ok(())
    }

    fn unsupported(
        &self,
        cluster: &Cluster,
        setting: &Setting,
        request: &Request,
        why: Unsupported,
    ) -> Error {
        let asks = |site: &&Site| {
            cluster.functions.contains(&site.at.function)
                && site.call.requests().any(|own| own == *request)
        };
        let Some(site) = self.found.sites.iter().find(asks) else {
            return Error::target(why.to_string());
        };
        let mut entries = cluster.entries.iter().map(|number| &self.module.entry_points[*number]);
        let outsider = entries.find(|entry| match why {
            Unsupported::NoSharedMemory => !entry.has_workgroup(),
            _ => !self.options.target.has_subgroups_in(entry.stage()),
        });
        let because = outsider.map(|entry| {
            format!(" (it is reached from the {} entry point `{}`)", entry.stage(), entry.name)
        });
        let (place, action) = (site.at.place(self.module), site.action(request.collective.scope));
        let help = match cheapest_class(setting, request) {
            Some(class) if matches!(site.call.kind, Kind::Polyfill(_)) => {
                format!("the cheapest class that would do is `{class}`; {}", why.remedy())
            }
            _ => why.remedy().to_owned(),
        };
        Error::target(format!("{place} {action}, but {why}{}", because.unwrap_or_default()))
            .with_help(help)
            .at(place)
    }
}

/// The first class, in Vulkan's order, with which the device's own subgroups would serve.
fn cheapest_class(setting: &Setting, request: &Request) -> Option<&'static str> {
    let serves = |class: SubgroupOps| {
        let mut richer = Setting { layout: Layout::Any, ..*setting };
        richer.features.ops |= class | SubgroupOps::BASIC;
        matches!(request.collective.kind, Kind::Polyfill(op) if op.class() == Some(class))
            || obstacle(&richer, request).is_none()
    };
    SubgroupOps::classes().find(|(class, ..)| serves(*class)).map(|(_, name, _)| name)
}
