//! The device features and extensions that SPIR-V capabilities and instructions need.

use crate::module::{Instruction, Module};
use spirv_group_builtins::spirv::{Capability, ExecutionMode, Op};

/// The Vulkan features that a module needs because of how it uses subgroup instructions. No
/// capability declares these.
#[derive(Clone, Copy, Debug, Default)]
pub struct FeaturesInUse {
    /// Whether a subgroup instruction has an operand or a result of an extended type.
    pub extended_types: bool,
    /// Whether a broadcast has a lane that is not a constant.
    pub dynamic_broadcast: bool,
}

impl FeaturesInUse {
    /// The features that a module needs, ignoring the instructions that the linker replaces.
    pub fn of(module: &Module, is_replaced: impl Fn(Instruction) -> bool) -> Self {
        let mut features = Self::default();
        for instruction in module.all() {
            let opname = instruction.grammar.map_or("", |grammar| grammar.opname);
            if !opname.starts_with("GroupNonUniform") || is_replaced(instruction) {
                continue;
            }
            let operand_types = instruction.operand_ids().filter_map(|id| module.type_of(id));
            let result_type = instruction.id(1);
            let mut types = operand_types.chain([result_type]).filter_map(|id| module.ty(id));
            features.extended_types |= types.any(|ty| ty.scalar.is_extended());

            let is_broadcast = instruction.is(Op::GroupNonUniformBroadcast)
                || instruction.is(Op::GroupNonUniformQuadBroadcast);
            let lane = instruction.id(5);
            features.dynamic_broadcast |= is_broadcast && module.default_value(lane).is_none();
        }
        features
    }

    /// Vulkan's names for the features that are in use.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        let all = [
            (self.extended_types, "shaderSubgroupExtendedTypes"),
            (self.dynamic_broadcast, "subgroupBroadcastDynamicId"),
        ];
        all.into_iter().filter(|(is_needed, _)| *is_needed).map(|(_, name)| name)
    }
}

/// The Vulkan feature that each capability needs.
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

/// Each floating-point execution mode, with its capability and the name of its Vulkan property.
/// The name is completed by the float's width, as in `shaderRoundingModeRTEFloat32`.
pub const FLOAT_MODES: [(ExecutionMode, Capability, &str); 2] = [
    (
        ExecutionMode::SignedZeroInfNanPreserve,
        Capability::SignedZeroInfNanPreserve,
        "shaderSignedZeroInfNanPreserveFloat",
    ),
    (ExecutionMode::RoundingModeRTE, Capability::RoundingModeRTE, "shaderRoundingModeRTEFloat"),
];

/// The OpenCL extension that each capability needs.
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
