//! The plan as plain data, which `--report` writes as JSON.

use crate::{Options, find, link::SUBGROUP_MINOR, module::Module, plan::Planned};
use serde::{Deserialize, Serialize};
use spirv_group_builtins::{
    Injected, Model, Scalar, Scope, Strategy, SubgroupOps,
    spirv::{Capability, Op},
};
use std::collections::BTreeSet;

/// What a link did, and what its output needs. Later releases only add fields.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of this format: 1.
    pub version: u32,
    /// The output's SPIR-V version, such as `1.3`.
    pub spirv_version: String,
    /// Every call site that was linked, in module order.
    pub sites: Vec<Site>,
    /// Every entry point, in module order.
    pub entry_points: Vec<EntryPoint>,
    /// The Vulkan features or OpenCL extensions that the output's types, memory model, shared
    /// memory and subgroup operations need.
    pub device_features: Vec<String>,
    /// The classes of subgroup operation that the output declares, as `--subgroup-ops` names them.
    pub subgroup_operations: Vec<String>,
    /// Things that the user should know, such as a raised version.
    pub notes: Vec<String>,
}

/// A place where a module uses a collective.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Site {
    /// The name of the function that holds it, or its id as `%12`.
    pub function: String,
    /// `file:line`, where the module has debug information.
    pub location: Option<String>,
    /// The instruction that it is or stands for, such as `OpGroupFAdd`.
    pub instruction: String,
    /// The import that it calls, if it calls one.
    pub symbol: Option<String>,
    /// `workgroup`, `subgroup`, or `runtime` if an operand decides.
    pub scope: String,
    /// `reduce`, `inclusive-scan`, `exclusive-scan` or `runtime`, if the instruction takes one.
    pub operation: Option<String>,
    /// The type of its value, such as `i32` or `f16x4`. Integer types have no sign.
    #[serde(rename = "type")]
    pub ty: String,
    /// The strategy's name, or several joined by `+` if an operand decides. Empty until linked.
    pub strategy: String,
    /// The most workgroup barriers in one pass of one call.
    pub barriers: u32,
}

/// What linking costs one entry point.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EntryPoint {
    /// Its name.
    pub name: String,
    /// Its stage, such as `compute` or `kernel`.
    pub stage: String,
    /// The shared memory that linking added.
    pub scratch_bytes: u32,
    /// The shared memory that it had before, with specialisation constants at their defaults.
    pub shared_bytes: u32,
    /// Workgroup barriers added at its start.
    pub setup_barriers: u32,
}

impl std::fmt::Display for Site {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "`{}`", self.function)?;
        self.location.iter().try_for_each(|location| write!(f, " ({location})"))?;
        write!(f, ": {} {}", self.instruction, self.scope)?;
        self.operation.iter().try_for_each(|operation| write!(f, " {operation}"))?;
        write!(f, " {}", self.ty)?;
        self.symbol.iter().try_for_each(|symbol| write!(f, ", as {symbol}"))
    }
}

pub(crate) fn site(module: &Module, site: &find::Site) -> Site {
    fn choice(options: &[impl ToString]) -> String {
        if let [only] = options { only.to_string() } else { "runtime".to_owned() }
    }
    let call = &site.call;
    Site {
        function: site.place.function_name(module),
        location: site.place.location(module),
        instruction: format!("Op{}", call.kind.name()),
        symbol: site.symbol.clone(),
        scope: choice(&call.scopes),
        operation: call.kind.takes_operation().then(|| choice(&call.operations)),
        ty: call.ty.to_string(),
        ..Site::default()
    }
}

pub(crate) fn describe(
    module: &Module,
    found: &find::Found,
    planned: &Planned,
    injected: &Injected,
    unneeded: &[Capability],
    options: &Options,
    minor: u8,
) -> Report {
    let linked_site = |found: &find::Site| {
        let (mut strategies, mut barriers) = (BTreeSet::new(), 0);
        for collective in found.call.collectives() {
            let (plan, domain) =
                &planned.domains[planned.home(collective.scope, found.place.function)];
            strategies.insert(plan.strategies[&collective]);
            barriers = barriers.max(domain.barriers[&collective]);
        }
        let strategies: Vec<String> = strategies.iter().map(Strategy::to_string).collect();
        Site { strategy: strategies.join("+"), barriers, ..site(module, found) }
    };
    let entry_points =
        module.entry_points.iter().zip(&planned.entries).map(|(entry, plan)| EntryPoint {
            name: entry.name.clone(),
            stage: entry.stage().to_owned(),
            scratch_bytes: plan.scratch_bytes,
            shared_bytes: plan.own.bytes,
            setup_barriers: plan.domains.iter().map(|n| planned.domains[*n].1.setup_barriers).sum(),
        });
    let declares = |c: Capability| {
        module.has_capability(c) && !unneeded.contains(&c) || injected.capabilities.contains(&c)
    };
    let classes = SubgroupOps::CLASSES.iter().filter(|(.., capability)| declares(*capability));
    Report {
        version: 1,
        spirv_version: format!("1.{minor}"),
        sites: found.sites.iter().map(linked_site).collect(),
        entry_points: entry_points.collect(),
        device_features: device_features(module, injected, declares),
        subgroup_operations: classes.map(|(_, name, _)| (*name).to_owned()).collect(),
        notes: notes(module, found, planned, unneeded, options, minor),
    }
}

const VULKAN_FEATURES: [(Capability, &str); 12] = [
    (Capability::Int8, "shaderInt8"),
    (Capability::Int16, "shaderInt16"),
    (Capability::Int64, "shaderInt64"),
    (Capability::Float16, "shaderFloat16"),
    (Capability::Float64, "shaderFloat64"),
    (Capability::StorageBuffer8BitAccess, "storageBuffer8BitAccess"),
    (Capability::StorageBuffer16BitAccess, "storageBuffer16BitAccess"),
    (Capability::VulkanMemoryModel, "vulkanMemoryModel"),
    (Capability::VulkanMemoryModelDeviceScope, "vulkanMemoryModelDeviceScope"),
    (Capability::WorkgroupMemoryExplicitLayoutKHR, "workgroupMemoryExplicitLayout"),
    (
        Capability::WorkgroupMemoryExplicitLayout8BitAccessKHR,
        "workgroupMemoryExplicitLayout8BitAccess",
    ),
    (
        Capability::WorkgroupMemoryExplicitLayout16BitAccessKHR,
        "workgroupMemoryExplicitLayout16BitAccess",
    ),
];

const OPENCL_EXTENSIONS: [(Capability, &str); 7] = [
    (Capability::Float16, "cl_khr_fp16"),
    (Capability::Float64, "cl_khr_fp64"),
    (Capability::GroupNonUniformVote, "cl_khr_subgroup_non_uniform_vote"),
    (Capability::GroupNonUniformArithmetic, "cl_khr_subgroup_non_uniform_arithmetic"),
    (Capability::GroupNonUniformBallot, "cl_khr_subgroup_ballot"),
    (Capability::GroupNonUniformShuffle, "cl_khr_subgroup_shuffle"),
    (Capability::GroupNonUniformShuffleRelative, "cl_khr_subgroup_shuffle_relative"),
];

fn device_features(
    module: &Module,
    injected: &Injected,
    declares: impl Fn(Capability) -> bool,
) -> Vec<String> {
    let (table, others) = match module.model() {
        Model::Kernel => {
            (&OPENCL_EXTENSIONS[..], vec![(injected.uses_subgroups, "cl_khr_subgroups")])
        }
        Model::Shader => {
            let extended = injected.uses_extended_types || uses_extended_types(module);
            let others = vec![
                (extended, "shaderSubgroupExtendedTypes"),
                (module.has_local_size_id(), "maintenance4"),
            ];
            (&VULKAN_FEATURES[..], others)
        }
    };
    let all = table.iter().map(|(capability, name)| (declares(*capability), *name)).chain(others);
    all.filter(|(is_needed, _)| *is_needed).map(|(_, name)| name.to_owned()).collect()
}

/// Whether the user's own subgroup operations need `shaderSubgroupExtendedTypes`.
fn uses_extended_types(module: &Module) -> bool {
    let operations = Op::GroupNonUniformElect as u32..=Op::GroupNonUniformQuadSwap as u32;
    let narrow = [Capability::Int8, Capability::Int16, Capability::Int64, Capability::Float16];
    narrow.into_iter().any(|capability| module.has_capability(capability))
        && (module
            .all()
            .filter(|found| found.op().is_some_and(|op| operations.contains(&(op as u32)))))
        .filter_map(|operation| module.ty(operation.id(1)))
        .any(|ty| !ty.scalar.is_plain() && ty.scalar != Scalar::F64)
}

fn notes(
    module: &Module,
    found: &find::Found,
    planned: &Planned,
    unneeded: &[Capability],
    options: &Options,
    minor: u8,
) -> Vec<String> {
    let (target, mut notes) = (&options.target, Vec::new());
    if found.is_empty() {
        notes.push("nothing to link: the module is unchanged".to_owned());
    }
    if minor > module.minor {
        notes
            .push(format!("raised SPIR-V 1.{} to 1.{minor} for subgroup operations", module.minor));
    }
    let without_subgroups = planned.domains.iter().any(|(plan, _)| {
        let is_fold = |c: &spirv_group_builtins::Collective| {
            c.scope == Scope::Workgroup && c.kind.operator().is_some()
        };
        plan.setting.target.ops.is_empty() && plan.strategies.keys().any(is_fold)
    });
    let was_not_asked = target.subgroup_ops.is_none() && target.env.is_none();
    if without_subgroups
        && was_not_asked
        && module.model() == Model::Shader
        && minor < SUBGROUP_MINOR
    {
        notes.push(format!(
            "SPIR-V 1.{minor} has no subgroup operations, so workgroup scope uses shared memory \
             alone; --target-env vulkan1.1 would be faster"
        ));
    }
    for (class, name, capability) in &SubgroupOps::CLASSES[1..] {
        if module.has_capability(*capability)
            && !unneeded.contains(capability)
            && target.subgroup_ops.is_some_and(|ops| !ops.contains(*class))
        {
            notes
                .push(format!("the input itself uses `{name}` operations, which the target lacks"));
        }
    }
    notes
}
