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

type Extents = [u32; 3];

fn invocations(extents: Extents) -> u32 {
    extents.iter().product()
}

fn check_size(entry: &EntryPoint, size: u32, target: &Target) -> Result<()> {
    let limits = [
        (target.max_workgroup_size, "raise --max-workgroup-size"),
        (target.invocation_limit(entry.stage()), "another device"),
    ];
    for (limit, remedy) in limits {
        if let Some(limit) = limit.filter(|limit| size > *limit) {
            let name = &entry.name;
            let message = format!(
                "entry point `{name}` has {size} invocations, and the target allows {limit}"
            );
            return Err(
                Error::target(message).with_help(format!("use a smaller workgroup, or {remedy}"))
            );
        }
    }
    Ok(())
}

/// Whether the module can name shared memory, or may be linked with other code that can.
fn may_use_shared_memory(module: &Module, route: &Route) -> bool {
    let points_to_shared_memory = |global: Instruction| {
        let is_pointer_type = global.is(Op::TypePointer) || global.is(Op::TypeUntypedPointerKHR);
        is_pointer_type && global.word(2) == StorageClass::Workgroup as u32
    };
    // The skeleton of a WGSL source always declares `Linkage`.
    let may_be_linked_further = !route.is_wgsl && module.has_capability(Capability::Linkage);
    may_be_linked_further || module.globals().any(points_to_shared_memory)
}

/// Every size of workgroup in which a cluster runs. `None` unless they are all fixed.
fn fixed_sizes(
    module: &Module,
    shapes: &[EntryShape],
    cluster: &Cluster,
    target: &Target,
) -> Result<Option<BTreeSet<Extents>>> {
    let mut sizes = BTreeSet::new();
    let mut are_all_fixed = !cluster.is_open;
    for &number in &cluster.entries {
        if let EntryShape::Fixed(extents) = shapes[number] {
            check_size(&module.entry_points[number], invocations(extents), target)?;
            sizes.insert(extents);
        } else {
            are_all_fixed = false;
        }
    }
    // A Shader's function that nothing calls or exports never runs, so any size will do.
    if cluster.entries.is_empty() {
        sizes.insert([1; 3]);
    }
    Ok(are_all_fixed.then_some(sizes))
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
    let target = &options.target;
    let mut config = options.config(module.model(), module.minor, route, scope);
    let entries = || cluster.entries.iter().map(|number| &module.entry_points[*number]);
    let emulated_width = options.emulated_width(Some(module));
    if emulated_width.is_some() || !entries().all(|entry| target.has_subgroups_in(entry.stage())) {
        config.features.ops = SubgroupOps::empty();
        config.features.ballot_on_demand = false;
    }

    let sizes = fixed_sizes(module, shapes, cluster, target)?;
    let only_size = sizes.as_ref().filter(|sizes| sizes.len() == 1).and_then(BTreeSet::first);
    let shape = match (module.model(), only_size.copied()) {
        // OpenCL may launch a smaller last workgroup, whatever size the kernel requires.
        (Model::Kernel, Some(extents)) if target.subgroup_size.is_some() => Shape::Fixed(extents),
        (Model::Kernel, _) => Shape::Launched,
        (Model::Shader, Some(extents)) => Shape::Fixed(extents),
        (Model::Shader, None) if cluster.is_open => Shape::Measured,
        (Model::Shader, None) => Shape::Stored,
    };
    let largest_size = sizes.and_then(|sizes| sizes.into_iter().map(invocations).max());
    Ok(Config {
        shape,
        layout: emulated_width.map_or(config.layout, Layout::Emulated),
        max_invocations: largest_size.or(target.max_workgroup_size),
        has_int64: module.has_capability(Capability::Int64),
        host_has_shared_memory: cluster.is_open || may_use_shared_memory(module, route),
        has_workgroup: entries().all(|entry| entry.has_workgroup()),
        closed: !cluster.is_open,
        ..config
    })
}
