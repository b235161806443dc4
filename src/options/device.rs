//! What a device profile, or Vulkan's own structures, say about a device.

use super::env::TargetEnv;
use std::collections::BTreeSet;

/// The facts about a device that no flag can set.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Device {
    /// The environment of the device's Vulkan version.
    pub env: Option<TargetEnv>,
    /// The value of `--profile-name`, which is kept here until `--device-profile` is read.
    pub profile_name: Option<String>,
    /// The Vulkan features and properties that the device lacks, by their names in a report.
    pub missing_features: BTreeSet<String>,
    /// Whether the device has `subgroupBroadcastDynamicId`.
    pub dynamic_broadcast: bool,
    /// The stages that have subgroup operations, as `EntryPoint::stage` names them.
    pub subgroup_stages: Option<Vec<&'static str>>,
    pub limits: Option<StageLimits>,
    pub dispatch_limits: DispatchLimits,
}

/// The limits that only a whole-buffer plan has to fit. `None` where the description lists none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DispatchLimits {
    /// The largest workgroup along X.
    pub workgroup_x: Option<u32>,
    /// The storage buffers that one shader may bind.
    pub storage_buffers: Option<u32>,
    /// The largest binding of a storage buffer.
    pub buffer_bytes: Option<u32>,
}

/// The limits of each stage that has workgroups.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StageLimits {
    pub compute: Limits,
    pub task: Limits,
    pub mesh: Limits,
}

/// The most invocations and shared memory that one workgroup may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub invocations: u32,
    pub shared_bytes: u32,
}
