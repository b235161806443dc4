//! Checks a plan against a device, so that a fault is named before the driver sees any of it.

use super::context::Context;
use crate::{
    error::Error,
    plan::{Module, Plan, Program},
    recorder::slots::{SlotLaunch, Slots, check_limit},
};
use ash::vk::{self, SubgroupFeatureFlags as Class};

/// Each class of subgroup operation, by its name in a plan.
const CLASSES: [(&str, Class); 9] = [
    ("basic", Class::BASIC),
    ("vote", Class::VOTE),
    ("arithmetic", Class::ARITHMETIC),
    ("ballot", Class::BALLOT),
    ("shuffle", Class::SHUFFLE),
    ("shuffle-relative", Class::SHUFFLE_RELATIVE),
    ("clustered", Class::CLUSTERED),
    ("quad", Class::QUAD),
    ("rotate", Class::ROTATE_KHR),
];
/// For each Vulkan 1.N, the newest SPIR-V 1.M that it must take. Later ones take what 1.3 does.
const SPIRV_MINORS: [u32; 4] = [0, 3, 5, 6];

/// Checks what depends on the capacities, and so must be checked again after a resize.
pub fn check_sizes(limits: &vk::PhysicalDeviceLimits, slots: &Slots) -> Result<(), Error> {
    for step in &slots.steps {
        if let SlotLaunch::Direct(counts) = step.launch {
            for (count, limit) in counts.into_iter().zip(limits.max_compute_work_group_count) {
                check_limit(count, limit, "maxComputeWorkGroupCount")?;
            }
        }
    }
    slots.check_binding_size(limits.max_storage_buffer_range.into(), "maxStorageBufferRange")
}

/// Checks what the modules need.
///
/// # Safety
///
/// The context's handles must be valid.
pub unsafe fn check_modules(
    context: &Context,
    properties: &vk::PhysicalDeviceProperties,
    program: &Program,
) -> Result<(), Error> {
    let api_version = properties.api_version.min(context.api_version.unwrap_or(u32::MAX));
    check_versions(api_version, program)?;
    check_limits(&properties.limits, &program.plan)?;
    // SAFETY: the caller's promise.
    unsafe {
        check_subgroups(context, &program.plan)?;
        check_features(context, api_version, &program.plan)
    }
}

fn check_versions(api_version: u32, program: &Program) -> Result<(), Error> {
    let vulkan_minor = vk::api_version_minor(api_version);
    let newest = SPIRV_MINORS[(vulkan_minor as usize).min(SPIRV_MINORS.len() - 1)];
    for (name, module) in &program.modules {
        let Module::Words(words) = module else { continue };
        // The second word holds the version as 0x00MMmm00.
        let minor = words.get(1).map_or(0, |version| (version >> 8) & 0xff);
        if minor > newest {
            return Err(Error(format!(
                "`{name}` is SPIR-V 1.{minor}, and Vulkan 1.{vulkan_minor} stops at 1.{newest}"
            )));
        }
    }
    Ok(())
}

fn check_limits(has: &vk::PhysicalDeviceLimits, plan: &Plan) -> Result<(), Error> {
    let Some(needs) = &plan.limits else { return Ok(()) };
    [
        (
            needs.invocations,
            has.max_compute_work_group_invocations,
            "maxComputeWorkGroupInvocations",
        ),
        (needs.invocations, has.max_compute_work_group_size[0], "maxComputeWorkGroupSize"),
        (needs.shared_bytes, has.max_compute_shared_memory_size, "maxComputeSharedMemorySize"),
        (
            needs.storage_buffers,
            has.max_per_stage_descriptor_storage_buffers,
            "maxPerStageDescriptorStorageBuffers",
        ),
        (
            needs.uniform_buffers,
            has.max_per_stage_descriptor_uniform_buffers,
            "maxPerStageDescriptorUniformBuffers",
        ),
    ]
    .into_iter()
    .try_for_each(|(needed, limit, name)| check_limit(needed, limit, name))
}

/// Subgroup operations need SPIR-V 1.3, so after `check_versions` the device has Vulkan 1.1.
unsafe fn check_subgroups(context: &Context, plan: &Plan) -> Result<(), Error> {
    if plan.subgroup_operations.is_empty() {
        return Ok(());
    }
    let mut subgroups = vk::PhysicalDeviceSubgroupProperties::default();
    let mut chain = vk::PhysicalDeviceProperties2::default().push_next(&mut subgroups);
    // SAFETY: the handle is valid, and Vulkan 1.1 defines the structure.
    unsafe {
        context.instance.get_physical_device_properties2(context.physical_device, &mut chain)
    };

    let is_supported = |name: &str| {
        let class = CLASSES.iter().find(|(known, _)| *known == name);
        class.is_some_and(|(_, flag)| subgroups.supported_operations.contains(*flag))
            && subgroups.supported_stages.contains(vk::ShaderStageFlags::COMPUTE)
    };
    match plan.subgroup_operations.iter().find(|name| !is_supported(name)) {
        Some(name) => Err(Error(format!(
            "the plan uses `{name}` subgroup operations, which the device lacks"
        ))),
        None => Ok(()),
    }
}

unsafe fn check_features(context: &Context, api_version: u32, plan: &Plan) -> Result<(), Error> {
    let Some(enabled) = &context.enabled_features else { return Ok(()) };
    for name in plan.device_features.iter().filter(|name| !enabled.contains(name)) {
        // SAFETY: the handle is valid, and the device has Vulkan 1.2.
        if api_version < vk::API_VERSION_1_2 || !unsafe { has_float_control(context, name) } {
            return Err(Error(format!(
                "the plan needs {name}, which is not enabled on the device"
            )));
        }
    }
    Ok(())
}

/// Float controls are listed among a plan's features, but are properties that nobody enables.
unsafe fn has_float_control(context: &Context, name: &str) -> bool {
    let mut floats = vk::PhysicalDeviceFloatControlsProperties::default();
    let mut chain = vk::PhysicalDeviceProperties2::default().push_next(&mut floats);
    // SAFETY: the handle is valid, and Vulkan 1.2 defines the structure.
    unsafe {
        context.instance.get_physical_device_properties2(context.physical_device, &mut chain)
    };
    let property = match name {
        "shaderRoundingModeRTEFloat16" => floats.shader_rounding_mode_rte_float16,
        "shaderRoundingModeRTEFloat32" => floats.shader_rounding_mode_rte_float32,
        "shaderRoundingModeRTEFloat64" => floats.shader_rounding_mode_rte_float64,
        "shaderSignedZeroInfNanPreserveFloat16" => {
            floats.shader_signed_zero_inf_nan_preserve_float16
        }
        "shaderSignedZeroInfNanPreserveFloat32" => {
            floats.shader_signed_zero_inf_nan_preserve_float32
        }
        "shaderSignedZeroInfNanPreserveFloat64" => {
            floats.shader_signed_zero_inf_nan_preserve_float64
        }
        _ => vk::FALSE,
    };
    property == vk::TRUE
}
