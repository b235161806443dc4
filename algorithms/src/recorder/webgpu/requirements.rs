//! Checks a plan against a device, so that a fault is named before anything is recorded.

use crate::{
    error::Error,
    plan::Plan,
    recorder::slots::{Slots, check_limit},
};

/// wgpu's feature for each Vulkan feature that a WGSL plan may name.
const FEATURES: [(&str, wgpu::Features); 3] = [
    ("shaderFloat16", wgpu::Features::SHADER_F16),
    ("shaderFloat64", wgpu::Features::SHADER_F64),
    ("shaderInt64", wgpu::Features::SHADER_INT64),
];

pub fn check(device: &wgpu::Device, plan: &Plan, slots: &Slots) -> Result<(), Error> {
    let mut needed = wgpu::Features::empty();
    needed.set(wgpu::Features::SUBGROUP, !plan.subgroup_operations.is_empty());
    for (name, feature) in FEATURES {
        needed.set(feature, plan.device_features.iter().any(|listed| listed == name));
    }
    if let Some((name, _)) = needed.difference(device.features()).iter_names().next() {
        return Err(Error(format!("the plan needs `Features::{name}`, which the device lacks")));
    }

    let has = device.limits();
    if let Some(needs) = &plan.limits {
        let invocations =
            has.max_compute_invocations_per_workgroup.min(has.max_compute_workgroup_size_x);
        for (needed, limit, name) in [
            (needs.invocations, invocations, "`max_compute_invocations_per_workgroup`"),
            (
                needs.shared_bytes,
                has.max_compute_workgroup_storage_size,
                "`max_compute_workgroup_storage_size`",
            ),
            (
                needs.storage_buffers,
                has.max_storage_buffers_per_shader_stage,
                "`max_storage_buffers_per_shader_stage`",
            ),
            (
                needs.uniform_buffers,
                has.max_uniform_buffers_per_shader_stage,
                "`max_uniform_buffers_per_shader_stage`",
            ),
        ] {
            check_limit(needed, limit, name)?;
        }
    }
    slots.check_binding_size(has.max_buffer_size, "`max_buffer_size`")?;
    let binding_size = has.max_storage_buffer_binding_size;
    slots.check_binding_size(binding_size, "`max_storage_buffer_binding_size`")
}
