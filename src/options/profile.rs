//! Reads what `vulkaninfo --json` writes.
//!
//! Its layout has changed between releases, and a value may stand under a core structure or an
//! extension's. The members' own names are stable, so those are what is searched for.

use super::Target;
use crate::{Error, SubgroupOps, error::Result};
use serde_json::Value;
use std::collections::BTreeSet;

/// What a profile says that no flag does.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Device {
    missing_features: BTreeSet<String>,
    /// Vulkan's names for the stages with subgroup operations.
    subgroup_stages: Option<Vec<String>>,
    max_invocations: Option<u32>,
}

/// Every member of every object, at any depth. The parser has limited that depth.
fn members(value: &Value) -> Vec<(&str, &Value)> {
    match value {
        Value::Object(object) => object
            .iter()
            .flat_map(|(name, inner)| [(name.as_str(), inner)].into_iter().chain(members(inner)))
            .collect(),
        _ => Vec::new(),
    }
}

/// The names of a mask's bits, whether it is written as a list of them or as a number.
fn flags(name: &str, value: &Value, bits: &[&str]) -> Result<Vec<String>> {
    let listed = || {
        value.as_array()?.iter().map(|bit| bit.as_str().map(str::to_owned)).collect::<Option<_>>()
    };
    let numbered = |mask: u64| {
        let set = bits.iter().enumerate().filter(|(bit, _)| mask >> bit & 1 == 1);
        set.map(|(_, name)| format!("_{name}_BIT")).collect()
    };
    listed()
        .or(value.as_u64().map(numbered))
        .ok_or_else(|| bad(format!("its `{name}` is {value}, not flags")))
}

fn has_flag(flags: &[String], name: &str) -> bool {
    let name = format!("_{}_BIT", name.to_uppercase().replace([' ', '-'], "_"));
    flags.iter().any(|flag| flag.contains(&name))
}

fn bad(cause: String) -> Error {
    Error::input(format!("the input is not a device profile: {cause}"))
        .with_help("write one with `vulkaninfo --json`")
}

impl Target {
    /// The target for the device that the output of `vulkaninfo --json` describes.
    ///
    /// It sets operations, features and limits, and makes no promise: drivers overstate widths.
    ///
    /// # Errors
    ///
    /// If the text is not such a profile.
    pub fn from_device_profile(json: &str) -> Result<Self, Error> {
        let root: Value = serde_json::from_str(json.trim_start_matches('\u{feff}'))
            .map_err(|error| bad(error.to_string()))?;
        let members = members(&root);
        let find = |names: &[&str]| members.iter().copied().find(|(name, _)| names.contains(name));
        let limit = |name: &str| {
            let (_, value) = find(&[name]).ok_or_else(|| bad(format!("it has no `{name}`")))?;
            let number = value.as_u64().and_then(|number| u32::try_from(number).ok());
            number
                .filter(|n| *n > 0)
                .ok_or_else(|| bad(format!("its `{name}` is {value}, not a size")))
        };

        let mut ops = SubgroupOps::empty();
        if let Some((name, value)) = find(&["subgroupSupportedOperations", "supportedOperations"]) {
            let bits = ["BASIC", "VOTE", "ARITHMETIC", "BALLOT", "SHUFFLE", "SHUFFLE_RELATIVE"];
            let flags = flags(name, value, &bits)?;
            let classes = SubgroupOps::CLASSES.into_iter();
            ops = classes
                .filter(|(_, name, _)| has_flag(&flags, name))
                .map(|(ops, ..)| ops)
                .collect();
        }
        let stage_bits = [
            "VERTEX",
            "TESSELLATION_CONTROL",
            "TESSELLATION_EVALUATION",
            "GEOMETRY",
            "FRAGMENT",
            "COMPUTE",
            "TASK",
            "MESH",
        ];
        let stages = find(&["subgroupSupportedStages", "supportedStages"]);
        let subgroup_stages =
            stages.map(|(name, value)| flags(name, value, &stage_bits)).transpose()?;
        let switched = |on: bool| {
            let is_set = move |value: &Value| *value == on || *value == u64::from(on);
            members
                .iter()
                .filter(move |(_, value)| is_set(value))
                .map(|(name, _)| (*name).to_owned())
        };
        Ok(Self {
            subgroup_ops: Some(ops),
            no_extended_types: !switched(true).any(|name| name == "shaderSubgroupExtendedTypes")
                || switched(false).any(|name| name == "shaderSubgroupExtendedTypes"),
            shared_memory_bytes: Some(limit("maxComputeSharedMemorySize")?),
            device: Device {
                missing_features: switched(false).collect(),
                subgroup_stages,
                max_invocations: Some(limit("maxComputeWorkGroupInvocations")?),
            },
            ..Self::default()
        })
    }

    pub(crate) fn max_invocations(&self) -> Option<u32> {
        self.max_workgroup_size.into_iter().chain(self.device.max_invocations).min()
    }

    pub(crate) fn has_subgroups_in(&self, stage: &str) -> bool {
        let stages = self.device.subgroup_stages.as_deref();
        stage == "kernel" || stages.is_none_or(|stages| has_flag(stages, stage))
    }

    pub(crate) fn lacks(&self, feature: &str) -> bool {
        self.device.missing_features.contains(feature)
    }

    pub(crate) fn check_features(&self, needed: &[String]) -> Result<()> {
        let Some(feature) = needed.iter().find(|feature| self.lacks(feature)) else {
            return Ok(());
        };
        Err(Error::target(format!("the module needs {feature}, which the profile's device lacks"))
            .with_help("change the source to do without it, or use another device"))
    }
}
