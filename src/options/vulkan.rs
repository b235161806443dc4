//! A target from what Vulkan says of a device.

use super::{
    device::{Device, Limits},
    env::TargetEnv,
    table::Target,
};
use spirv_group_builtins::{SubgroupOps, Tuning};
use std::collections::BTreeSet;

/// `VkShaderStageFlagBits`, from the lowest.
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
pub const COMPUTE_STAGE: u32 = 1 << 5;
pub const ROTATE_OPERATIONS: u32 = 1 << 9;

/// What every device with task and mesh shaders allows them.
pub const TASK_MINIMUM: Limits = Limits { invocations: 128, shared_bytes: 32 << 10 };
pub const MESH_MINIMUM: Limits = Limits { invocations: 128, shared_bytes: 28 << 10 };

pub struct Description {
    pub env: Option<TargetEnv>,
    pub tuning: Tuning,
    pub operations: u32,
    pub stages: Option<u32>,
    pub missing_features: BTreeSet<String>,
    pub limits: [Limits; 3],
}

impl From<Description> for Target {
    fn from(
        Description { env, tuning, operations, stages, missing_features, limits }: Description,
    ) -> Self {
        let named = |mask: u32| {
            (0..)
                .zip(STAGES)
                .filter(|(bit, _)| mask >> bit & 1 == 1)
                .map(|(_, name)| name)
                .collect()
        };
        Self {
            tuning,
            subgroup_ops: Some(SubgroupOps::from_vulkan(operations)),
            subgroup_rotate: operations & ROTATE_OPERATIONS != 0,
            extended_types: !missing_features.contains("shaderSubgroupExtendedTypes"),
            no_extended_types: missing_features.contains("shaderSubgroupExtendedTypes"),
            shared_memory_bytes: Some(limits[0].shared_bytes),
            device: Device {
                env,
                profile_name: None,
                dynamic_broadcast: !missing_features.contains("subgroupBroadcastDynamicId"),
                missing_features,
                subgroup_stages: stages.map(named),
                limits: Some(limits),
            },
            ..Self::default()
        }
    }
}

#[cfg(feature = "ash")]
impl Target {
    /// The target for a Vulkan device, from its properties and the features that you enable on it.
    /// It makes no promise. Needs the `ash` feature.
    ///
    /// Features that these structures do not have are taken to be there.
    pub fn from_vulkan(
        properties: &ash::vk::PhysicalDeviceProperties,
        subgroups: &ash::vk::PhysicalDeviceSubgroupProperties,
        features: &ash::vk::PhysicalDeviceFeatures,
        features_1_2: Option<&ash::vk::PhysicalDeviceVulkan12Features>,
    ) -> Self {
        let (newer, limits) = (features_1_2.copied().unwrap_or_default(), &properties.limits);
        let switches = [
            ("shaderInt16", features.shader_int16),
            ("shaderInt64", features.shader_int64),
            ("shaderFloat64", features.shader_float64),
            ("shaderInt8", newer.shader_int8),
            ("shaderFloat16", newer.shader_float16),
            ("storageBuffer8BitAccess", newer.storage_buffer8_bit_access),
            ("shaderSubgroupExtendedTypes", newer.shader_subgroup_extended_types),
            ("subgroupBroadcastDynamicId", newer.subgroup_broadcast_dynamic_id),
            ("vulkanMemoryModel", newer.vulkan_memory_model),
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
            missing_features: switches
                .into_iter()
                .filter(|(_, on)| *on == 0)
                .map(|(name, _)| name.to_owned())
                .collect(),
            limits: [compute, TASK_MINIMUM, MESH_MINIMUM],
        })
    }
}
