//! The device features behind capabilities.

use crate::module::{Instruction, Module};
use spirv_group_builtins::spirv::{Capability, ExecutionMode, Op};

/// The features that follow from how subgroup instructions are used, and from no capability.
#[derive(Clone, Copy, Debug, Default)]
pub struct FeaturesInUse {
    pub extended_types: bool,
    pub dynamic_broadcast: bool,
}

impl FeaturesInUse {
    /// Among the instructions but those that `goes`.
    pub fn of(module: &Module, goes: impl Fn(Instruction) -> bool) -> Self {
        let mut found = Self::default();
        let is_subgroup = |own: &Instruction| {
            own.grammar.is_some_and(|own| own.opname.starts_with("GroupNonUniform"))
        };
        for own in module.all().filter(is_subgroup).filter(|own| !goes(*own)) {
            let types = own.operand_ids().filter_map(|id| module.type_of(id)).chain([own.id(1)]);
            found.extended_types |=
                types.filter_map(|ty| module.ty(ty)).any(|ty| ty.scalar.is_extended());
            found.dynamic_broadcast |= matches!(
                own.op(),
                Some(Op::GroupNonUniformBroadcast | Op::GroupNonUniformQuadBroadcast)
            ) && module.default_value(own.id(5)).is_none();
        }
        found
    }

    pub fn names(self) -> impl Iterator<Item = &'static str> {
        let all = [
            (self.extended_types, "shaderSubgroupExtendedTypes"),
            (self.dynamic_broadcast, "subgroupBroadcastDynamicId"),
        ];
        all.into_iter().filter(|(is_needed, _)| *is_needed).map(|(_, name)| name)
    }
}

pub const VULKAN_FEATURES: [(Capability, &str); 19] = {
    use Capability::*;
    [
        (Int8, "shaderInt8"),
        (Int16, "shaderInt16"),
        (Int64, "shaderInt64"),
        (Float16, "shaderFloat16"),
        (Float64, "shaderFloat64"),
        (StorageBuffer8BitAccess, "storageBuffer8BitAccess"),
        (UniformAndStorageBuffer8BitAccess, "uniformAndStorageBuffer8BitAccess"),
        (StoragePushConstant8, "storagePushConstant8"),
        (StorageBuffer16BitAccess, "storageBuffer16BitAccess"),
        (UniformAndStorageBuffer16BitAccess, "uniformAndStorageBuffer16BitAccess"),
        (StoragePushConstant16, "storagePushConstant16"),
        (StorageInputOutput16, "storageInputOutput16"),
        (VulkanMemoryModel, "vulkanMemoryModel"),
        (VulkanMemoryModelDeviceScope, "vulkanMemoryModelDeviceScope"),
        (WorkgroupMemoryExplicitLayoutKHR, "workgroupMemoryExplicitLayout"),
        (WorkgroupMemoryExplicitLayout8BitAccessKHR, "workgroupMemoryExplicitLayout8BitAccess"),
        (WorkgroupMemoryExplicitLayout16BitAccessKHR, "workgroupMemoryExplicitLayout16BitAccess"),
        (GroupNonUniformRotateKHR, "shaderSubgroupRotate"),
        (PhysicalStorageBufferAddresses, "bufferDeviceAddress"),
    ]
};

/// Each mode with its capability, and its property's name less the float's width.
pub const FLOAT_MODES: [(ExecutionMode, Capability, &str); 2] = [
    (
        ExecutionMode::SignedZeroInfNanPreserve,
        Capability::SignedZeroInfNanPreserve,
        "shaderSignedZeroInfNanPreserveFloat",
    ),
    (ExecutionMode::RoundingModeRTE, Capability::RoundingModeRTE, "shaderRoundingModeRTEFloat"),
];

pub const OPENCL_EXTENSIONS: [(Capability, &str); 9] = [
    (Capability::Float16, "cl_khr_fp16"),
    (Capability::Float64, "cl_khr_fp64"),
    (Capability::GroupNonUniformVote, "cl_khr_subgroup_non_uniform_vote"),
    (Capability::GroupNonUniformArithmetic, "cl_khr_subgroup_non_uniform_arithmetic"),
    (Capability::GroupNonUniformBallot, "cl_khr_subgroup_ballot"),
    (Capability::GroupNonUniformShuffle, "cl_khr_subgroup_shuffle"),
    (Capability::GroupNonUniformShuffleRelative, "cl_khr_subgroup_shuffle_relative"),
    (Capability::GroupNonUniformClustered, "cl_khr_subgroup_clustered_reduce"),
    (Capability::GroupNonUniformRotateKHR, "cl_khr_subgroup_rotate"),
];

/// Every Vulkan feature or property that a report may name.
pub fn vulkan_names() -> impl Iterator<Item = String> {
    let others = ["shaderSubgroupExtendedTypes", "subgroupBroadcastDynamicId", "maintenance4"];
    let modes = FLOAT_MODES
        .into_iter()
        .flat_map(|(.., name)| [16, 32, 64].map(|bits| format!("{name}{bits}")));
    VULKAN_FEATURES.into_iter().map(|(_, name)| name).chain(others).map(str::to_owned).chain(modes)
}
