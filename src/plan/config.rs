//! The configuration that a cluster's bodies are planned for.

use super::clusters::Cluster;
use crate::{
    error::{Error, Result},
    module::{EntryPoint, Instruction, Module},
    options::{Options, Route, Target},
};
use spirv_group_builtins::{
    Config, EntryShape, Layout, Model, Scope, Shape, SubgroupOps,
    spirv::{Capability, Op, StorageClass},
};
use std::collections::BTreeSet;

fn size(extents: [u32; 3]) -> u32 {
    extents.iter().product()
}

fn check_size(entry: &EntryPoint, size: u32, target: &Target) -> Result<()> {
    let limits = [
        (target.max_workgroup_size, "raise --max-workgroup-size"),
        (target.invocation_limit(entry.stage()), "another device"),
    ];
    match limits
        .into_iter()
        .find_map(|(limit, remedy)| Some((limit.filter(|limit| size > *limit)?, remedy)))
    {
        None => Ok(()),
        Some((limit, remedy)) => Err(Error::target(format!(
            "entry point `{}` has {size} invocations, and the target allows {limit}",
            entry.name
        ))
        .with_help(format!("use a smaller workgroup, or {remedy}"))),
    }
}

/// Whether the module can name shared memory, or may be linked with other code that can.
fn may_use_shared_memory(module: &Module) -> bool {
    let points_to_shared_memory = |global: Instruction| {
        let is_pointer_type = global.is(Op::TypePointer) || global.is(Op::TypeUntypedPointerKHR);
        is_pointer_type && global.word(2) == StorageClass::Workgroup as u32
    };
    module.has_capability(Capability::Linkage) || module.globals().any(points_to_shared_memory)
}

/// `shapes` has one for each of the module's entry points.
pub fn of(
    module: &Module,
    shapes: &[EntryShape],
    cluster: &Cluster,
    scope: Scope,
    options: &Options,
    route: &Route,
) -> Result<Config> {
    let (target, mut config) =
        (&options.target, options.config(module.model(), module.minor, route, scope));
    let entries =
        || cluster.entries.iter().map(|number| (&module.entry_points[*number], &shapes[*number]));
    let emulated = options.emulated_width(Some(module));
    if emulated.is_some() || !entries().all(|(entry, _)| target.has_subgroups_in(entry.stage())) {
        (config.features.ops, config.features.ballot_on_demand) = (SubgroupOps::empty(), false);
    }
    let fixed = |(entry, shape): (&EntryPoint, &EntryShape)| match *shape {
        EntryShape::Fixed(extents) => {
            check_size(entry, size(extents), target).map(|()| Some(extents))
        }
        _ => Ok(None),
    };
    let fixed: Vec<Option<[u32; 3]>> = entries().map(fixed).collect::<Result<_>>()?;
    // A Shader's function that nothing calls or exports never runs, so any shape will do.
    let never_runs = cluster.entries.is_empty().then_some(Some([1; 3]));
    let fixed = fixed
        .into_iter()
        .chain(never_runs)
        .collect::<Option<BTreeSet<[u32; 3]>>>()
        .filter(|_| !cluster.is_open);
    let only = fixed.as_ref().filter(|all| all.len() == 1).and_then(|all| all.first().copied());
    let shape = match (module.model(), only) {
        // OpenCL may launch a smaller last workgroup, whatever size the kernel requires.
        (Model::Kernel, Some(extents)) if target.subgroup_size.is_some() => Shape::Fixed(extents),
        (Model::Kernel, _) => Shape::Launched,
        (Model::Shader, Some(extents)) => Shape::Fixed(extents),
        (Model::Shader, None) if cluster.is_open => Shape::Measured,
        (Model::Shader, None) => Shape::Stored,
    };
    Ok(Config {
        shape,
        layout: emulated.map_or(config.layout, Layout::Emulated),
        max_invocations: fixed
            .and_then(|all| all.into_iter().map(size).max())
            .or(target.max_workgroup_size),
        has_int64: module.has_capability(Capability::Int64),
        host_has_shared_memory: cluster.is_open || may_use_shared_memory(module),
        has_workgroup: entries().all(|(entry, _)| entry.has_workgroup()),
        closed: !cluster.is_open,
        ..config
    })
}
