//! Builds a `Target` from what Vulkan reports about a device.

use super::{
    device::{Device, DispatchLimits, Limits, StageLimits},
    env::TargetEnv,
    table::Target,
};
use spirv_group_builtins::{SubgroupOps, Tuning};
use std::collections::BTreeSet;

/// The names of `VkShaderStageFlagBits`, from the lowest bit.
pub const STAGES: [&str; 14] = [
    "vertex",
    "tessellation control",
    "tessellation evaluation",
    "geometry",
    "fragment",
    "compute",
    "task",
    "mesh",
    "raygen",
    "any hit",
    "closest hit",
    "miss",
    "intersection",
    "callable",
];
/// `VK_SHADER_STAGE_COMPUTE_BIT`.
pub const COMPUTE_STAGE: u32 = 1 << 5;
/// `VK_SUBGROUP_FEATURE_ROTATE_BIT`.
pub const ROTATE_OPERATIONS: u32 = 1 << 9;

/// The limits that Vulkan guarantees for task shaders.
pub const TASK_MINIMUM: Limits = Limits { invocations: 128, shared_bytes: 32 << 10 };
/// The limits that Vulkan guarantees for mesh shaders.
pub const MESH_MINIMUM: Limits = Limits { invocations: 128, shared_bytes: 28 << 10 };

/// A device in Vulkan's terms, read from a profile or from the API's structures.
pub struct Description {
    pub env: Option<TargetEnv>,
    pub tuning: Tuning,
    /// The supported subgroup operations, as `VkSubgroupFeatureFlags`.
    pub operations: u32,
    /// The stages that have subgroup operations, as `VkShaderStageFlags`.
    pub stages: Option<u32>,
    pub missing_features: BTreeSet<String>,
    pub limits: StageLimits,
    pub dispatch_limits: DispatchLimits,
}

/// The names of the stages in a `VkShaderStageFlags`.
fn stage_names(mask: u32) -> Vec<&'static str> {
    let stages = STAGES.into_iter().enumerate();
    stages.filter(|(bit, _)| mask & (1 << bit) != 0).map(|(_, name)| name).collect()
}

impl From<Description> for Target {
    fn from(description: Description) -> Self {
        let Description {
            env,
            tuning,
            operations,
            stages,
            missing_features,
            limits,
            dispatch_limits,
        } = description;
        Self {
            tuning,
            subgroup_ops: Some(SubgroupOps::from_vulkan(operations)),
            subgroup_rotate: operations & ROTATE_OPERATIONS != 0,
            extended_types: !missing_features.contains("shaderSubgroupExtendedTypes"),
            no_extended_types: missing_features.contains("shaderSubgroupExtendedTypes"),
            shared_memory_bytes: Some(limits.compute.shared_bytes),
            device: Device {
                env,
                profile_name: None,
                dynamic_broadcast: !missing_features.contains("subgroupBroadcastDynamicId"),
                missing_features,
                subgroup_stages: stages.map(stage_names),
                limits: Some(limits),
                dispatch_limits,
            },
            ..Self::default()
        }
    }
}

#[cfg(feature = "ash")]
impl Target {
    /// The target for a Vulkan device, from its properties and the features that you enable on it.
    /// It makes no promises, such as a subgroup size. Needs the `ash` feature.
    ///
    /// A feature that these structures do not cover is assumed to be present.
    pub fn from_vulkan(
        properties: &ash::vk::PhysicalDeviceProperties,
        subgroups: &ash::vk::PhysicalDeviceSubgroupProperties,
        features: &ash::vk::PhysicalDeviceFeatures,
        features_1_2: Option<&ash::vk::PhysicalDeviceVulkan12Features>,
    ) -> Self {
        let features_1_2 = features_1_2.copied().unwrap_or_default();
        let limits = &properties.limits;
        let feature_states = [
            ("shaderInt16", features.shader_int16),
            ("shaderInt64", features.shader_int64),
            ("shaderFloat64", features.shader_float64),
            ("shaderInt8", features_1_2.shader_int8),
            ("shaderFloat16", features_1_2.shader_float16),
            ("storageBuffer8BitAccess", features_1_2.storage_buffer8_bit_access),
            ("shaderSubgroupExtendedTypes", features_1_2.shader_subgroup_extended_types),
            ("subgroupBroadcastDynamicId", features_1_2.subgroup_broadcast_dynamic_id),
            ("vulkanMemoryModel", features_1_2.vulkan_memory_model),
        ];
        let compute = Limits {
            invocations: limits.max_compute_work_group_invocations,
            shared_bytes: limits.max_compute_shared_memory_size,
        };
        Self::from(Description {
            env: Some(TargetEnv::vulkan(ash::vk::api_version_minor(properties.api_version), false)),
            tuning: match properties.device_type {
                ash::vk::PhysicalDeviceType::CPU => Tuning::Cpu,
                _ => Tuning::of_vendor(properties.vendor_id),
            },
            operations: subgroups.supported_operations.as_raw(),
            stages: Some(subgroups.supported_stages.as_raw()),
            missing_features: feature_states
                .into_iter()
                .filter(|(_, is_enabled)| *is_enabled == ash::vk::FALSE)
                .map(|(name, _)| name.to_owned())
                .collect(),
            limits: StageLimits { compute, task: TASK_MINIMUM, mesh: MESH_MINIMUM },
            dispatch_limits: DispatchLimits {
                workgroup_x: Some(limits.max_compute_work_group_size[0]),
                storage_buffers: Some(limits.max_per_stage_descriptor_storage_buffers),
                buffer_bytes: Some(limits.max_storage_buffer_range),
            },
        })
    }
}
