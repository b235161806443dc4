//! What is known of a device from its own description.

use super::env::TargetEnv;
use std::collections::BTreeSet;

/// What a description of a device says that no flag does.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Device {
    pub env: Option<TargetEnv>,
    /// The profile to take from the next file that has several.
    pub profile_name: Option<String>,
    pub missing_features: BTreeSet<String>,
    pub dynamic_broadcast: bool,
    /// The stages with subgroup operations, as `EntryPoint::stage` names them.
    pub subgroup_stages: Option<Vec<&'static str>>,
    /// For compute, task and mesh shaders.
    pub limits: Option<[Limits; 3]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub invocations: u32,
    pub shared_bytes: u32,
}
