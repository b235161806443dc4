//! Makes the plan from a draft and what the linker found in each of its kernels.

use crate::{
    context::{Context, Device},
    draft::{Dispatch, Draft, Grid, refuse_capacity},
    error::{Error, refuse},
    formula::Formula,
    plan::{Access, Binding, Launch, Limits, Plan, Resource, ResourceKind, Step},
};
use std::collections::{BTreeMap, BTreeSet};

/// What a linked kernel needs of its host.
#[derive(Clone, Debug)]
pub struct Interface {
    pub module: String,
    pub entry_point: String,
    /// Those of group 0, in the order of their bindings.
    pub variables: Vec<Variable>,
    /// Those of group 1, in the order of their bindings.
    pub resources: Vec<Resource>,
    pub shared_bytes: u32,
    pub threadgroup_bytes: Vec<u32>,
    pub device_features: Vec<String>,
    pub subgroup_operations: Vec<String>,
}

/// A buffer as a module declares it.
#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub access: Access,
    /// The host must pass its size.
    pub is_array: bool,
}

impl Draft {
    /// Refuses a draft whose sizes the device cannot take, before any time goes on linking.
    pub(crate) fn check_sizes(&self, device: Device) -> Result<(), Error> {
        for (name, capacity) in &self.capacities {
            if capacity.value > capacity.most {
                return refuse_capacity(name, capacity.most);
            }
        }
        let capacity = |name: &str| self.capacities.get(name).map(|capacity| capacity.value);
        for buffer in &self.buffers {
            let bytes = buffer.bytes_formula.as_ref().and_then(|bytes| bytes.evaluate(&capacity));
            if let Some(bytes) = bytes.filter(|bytes| *bytes > device.buffer_bytes) {
                return refuse(format!(
                    "`{}` would take {bytes} bytes, past the limit of {}: lower --max-count, or give the device's --max-buffer-bytes",
                    buffer.name, device.buffer_bytes
                ));
            }
        }
        Ok(())
    }

    /// `interfaces` has one for each step.
    pub fn finish(self, context: &Context, interfaces: &[Interface]) -> Result<Plan, Error> {
        let limits = limits_of(&self.steps, interfaces);
        if let Some(most) = context.device.storage_buffers
            && limits.storage_buffers > most
        {
            return refuse(format!(
                "this plan binds {} storage buffers to one shader, and the device allows {most} (--max-storage-buffers, or a profile's maxPerStageDescriptorStorageBuffers)",
                limits.storage_buffers
            ));
        }
        let resources = resources_of(interfaces);
        let is_buffer = |name: &str| self.buffers.iter().any(|it| it.name == name && !it.scratch);
        if let Some(Resource { name, .. }) = resources.iter().find(|it| is_buffer(&it.name)) {
            return refuse(format!(
                "the source's binding `{name}` has the name of one of the plan's buffers: rename it"
            ));
        }

        let union = |list: fn(&Interface) -> &Vec<String>| {
            Vec::from_iter(interfaces.iter().flat_map(list).cloned().collect::<BTreeSet<_>>())
        };
        let plan = Plan {
            version: 1,
            algorithm: context.request.algorithm.name().to_owned(),
            max_count: context.request.max_count,
            tile: self.tile,
            device_features: union(|interface| &interface.device_features),
            subgroup_operations: union(|interface| &interface.subgroup_operations),
            capacities: self.capacities,
            limits: Some(limits),
            resources,
            buffers: self.buffers,
            steps: self.steps.into_iter().zip(interfaces).map(step_of).collect(),
        };
        let mut plan = plan.resized(&[])?;
        rename_scratch_around_resources(&mut plan);
        let is_fixed = |formula: &mut Formula| formula.capacities().is_empty();
        for buffer in &mut plan.buffers {
            buffer.bytes_formula.take_if(is_fixed);
        }
        for step in &mut plan.steps {
            step.workgroups_formula.take_if(is_fixed);
        }
        Ok(plan)
    }
}

/// Recorders find buffers and resources by name. A name with a dot cannot be one of the source's.
fn rename_scratch_around_resources(plan: &mut Plan) {
    let mut names: Vec<&mut String> = plan.buffers.iter_mut().map(|it| &mut it.name).collect();
    for step in &mut plan.steps {
        names.extend(step.bindings.iter_mut().map(|binding| &mut binding.buffer));
        if let Launch::Indirect(arguments) = &mut step.launch {
            names.push(&mut arguments.buffer);
        }
    }
    for name in names {
        if plan.resources.iter().any(|resource| resource.name == *name) {
            name.insert_str(0, "scratch.");
        }
    }
}

fn limits_of(steps: &[Dispatch], interfaces: &[Interface]) -> Limits {
    let mut limits = Limits::default();
    for (step, interface) in steps.iter().zip(interfaces) {
        let kinds = interface.resources.iter().map(|resource| resource.kind);
        let uniform = kinds.filter(|kind| *kind == ResourceKind::Uniform).count();
        let storage = interface.variables.len() + interface.resources.len() - uniform;
        limits.invocations = limits.invocations.max(step.kernel.invocations);
        limits.shared_bytes = limits.shared_bytes.max(interface.shared_bytes);
        limits.storage_buffers = limits.storage_buffers.max(storage as u32);
        limits.uniform_buffers = limits.uniform_buffers.max(uniform as u32);
    }
    limits
}

/// Each resource once, in the order of their bindings.
fn resources_of(interfaces: &[Interface]) -> Vec<Resource> {
    let used = interfaces.iter().flat_map(|interface| &interface.resources);
    let by_binding: BTreeMap<_, _> = used.map(|resource| (resource.binding, resource)).collect();
    by_binding.into_values().cloned().collect()
}

fn step_of((dispatch, interface): (Dispatch, &Interface)) -> Step {
    let bind = |(binding, variable): (u32, &Variable)| Binding {
        binding,
        buffer: dispatch.buffers.get(&variable.name).unwrap_or(&variable.name).clone(),
        offset: 0,
        access: Some(variable.access),
        is_array: variable.is_array,
    };
    let bindings = (0..).zip(&interface.variables).map(bind).collect();
    let (launch, workgroups_formula) = match dispatch.grid {
        Grid::Direct(formula) => (Launch::Workgroups([1; 3]), Some(formula)),
        Grid::Indirect(arguments) => (Launch::Indirect(arguments), None),
    };
    Step {
        module: interface.module.clone(),
        entry_point: interface.entry_point.clone(),
        bindings,
        resources: interface.resources.iter().map(|resource| resource.name.clone()).collect(),
        launch,
        workgroups_formula,
        workgroup_size: Some([dispatch.kernel.invocations, 1, 1]),
        threadgroup_bytes: interface.threadgroup_bytes.clone(),
    }
}

impl Variable {
    /// The variable as one of the user's resources.
    pub fn into_resource(self, binding: u32, kind: ResourceKind, bytes: u64) -> Resource {
        let Self { name, access, is_array } = self;
        Resource { name, binding, kind, access, bytes, is_array }
    }
}
