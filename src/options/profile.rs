//! Reads Vulkan profiles, such as `vulkaninfo --json` writes.
//!
//! A value can be inside a core structure or inside an extension's, and older files have no
//! profiles at all. Only the names of the members are stable, so this searches for those at any depth.

use super::{
    device::{DispatchLimits, Limits, StageLimits},
    env::TargetEnv,
    features::vulkan_names,
    table::Target,
    vulkan::{COMPUTE_STAGE, Description, MESH_MINIMUM, STAGES, TASK_MINIMUM},
};
use crate::error::{Error, Result};
use serde_json::Value;
use spirv_group_builtins::Tuning;

/// The names of `VkSubgroupFeatureFlagBits`, from the lowest bit.
const OPERATIONS: [&str; 10] = [
    "basic",
    "vote",
    "arithmetic",
    "ballot",
    "shuffle",
    "shuffle relative",
    "clustered",
    "quad",
    "partitioned",
    "rotate",
];

/// `VK_PHYSICAL_DEVICE_TYPE_CPU`, for files that write enums as numbers.
const DEVICE_TYPE_CPU: u32 = 4;

/// One member of a JSON object: its name and its value.
type Member<'a> = (&'a str, &'a Value);

fn not_a_profile(cause: String) -> Error {
    Error::input(format!("the input is not a device profile: {cause}"))
        .with_help("write one with `vulkaninfo --json`")
}

/// Every member of every object, at any depth. The JSON parser limits the depth of the recursion.
fn nested_members(value: &Value) -> Vec<Member<'_>> {
    let mut members = Vec::new();
    for (name, inner) in value.as_object().into_iter().flatten() {
        members.push((name.as_str(), inner));
        members.extend(nested_members(inner));
    }
    members
}

/// The strings in a JSON array. Anything else in it is skipped.
fn strings_in(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// The members of a profile's capabilities, and of every profile that it requires.
///
/// Two things guarantee nothing about a device, and are skipped: a required profile that the file
/// does not contain, and a nested list of capabilities, which means "any one of these".
fn profile_members<'a>(root: &'a Value, name: &'a str) -> Result<Vec<Member<'a>>> {
    let mut profile_names = vec![name];
    let mut visited = 0;
    let mut members = Vec::new();
    while let Some(&profile_name) = profile_names.get(visited) {
        visited += 1;
        let profile = &root["profiles"][profile_name];
        if let Some(version) = profile.get("api-version") {
            members.push(("api-version", version));
        }
        for block_name in strings_in(&profile["capabilities"]) {
            let block = root["capabilities"].get(block_name).ok_or_else(|| {
                not_a_profile(format!("it lacks the capabilities `{block_name}`"))
            })?;
            members.extend(nested_members(block));
        }
        for required in strings_in(&profile["profiles"]) {
            if !profile_names.contains(&required) {
                profile_names.push(required);
            }
        }
    }
    Ok(members)
}

/// The members of the profile named `wanted`, or of the file's only profile.
fn select_profile<'a>(root: &'a Value, wanted: Option<&'a str>) -> Result<Vec<Member<'a>>> {
    let profiles = root["profiles"].as_object().into_iter().flatten();
    let names: Vec<&str> = profiles.map(|(name, _)| name.as_str()).collect();
    if names.is_empty() {
        // An older file describes one device directly.
        let members = nested_members(root);
        let has_limits = members.iter().any(|(name, _)| name.starts_with("maxCompute"));
        if wanted.is_none() && has_limits {
            return Ok(members);
        }
        let cause = "it has no profiles, and no `maxComputeSharedMemorySize`";
        return Err(not_a_profile(cause.to_owned()));
    }

    let cause = match wanted {
        None if names.len() == 1 => return profile_members(root, names[0]),
        None => format!("the file has {} profiles", names.len()),
        Some(name) if names.contains(&name) => return profile_members(root, name),
        Some(name) => format!("the file has no profile `{name}`"),
    };
    let help = format!("pass --profile-name with one of {}", names.join(", "));
    Err(Error::input(cause).with_help(help))
}

/// The bits that one name stands for, such as `VK_SUBGROUP_FEATURE_VOTE_BIT`. `bit_names` lists
/// the mask's bits from the lowest. An unknown name stands for none.
fn bits_of_flag(flag: &str, bit_names: &[&str]) -> u32 {
    match flag {
        "VK_SHADER_STAGE_ALL" => u32::MAX,
        // The graphics stages are the bits below the compute stage's.
        "VK_SHADER_STAGE_ALL_GRAPHICS" => COMPUTE_STAGE - 1,
        // This would otherwise be mistaken for `_CLUSTERED_BIT`.
        _ if flag.contains("ROTATE_CLUSTERED") => 0,
        _ => {
            let suffix = |name: &str| format!("_{}_BIT", name.to_uppercase().replace(' ', "_"));
            let bit = bit_names.iter().position(|name| flag.contains(&suffix(name)));
            bit.map_or(0, |bit| 1 << bit)
        }
    }
}

/// Everything that a profile lists. A name can occur several times, because required profiles are
/// included. A device satisfies them all, so the strongest value applies.
struct Profile<'a> {
    members: Vec<Member<'a>>,
}

impl Profile<'_> {
    /// Every member that has one of these names.
    fn named(&self, names: &[&str]) -> impl Iterator<Item = Member<'_>> {
        self.members.iter().copied().filter(move |(name, _)| names.contains(name))
    }

    /// The largest value of a limit. It is `default` if the limit is absent or 0.
    fn limit(&self, name: &str, default: u32) -> Result<u32> {
        let mut largest = 0;
        for (_, value) in self.named(&[name]) {
            let size = value.as_u64().and_then(|number| u32::try_from(number).ok());
            let size =
                size.ok_or_else(|| not_a_profile(format!("its `{name}` is {value}, not a size")))?;
            largest = largest.max(size);
        }
        Ok(if largest == 0 { default } else { largest })
    }

    fn dispatch_limits(&self) -> Result<DispatchLimits> {
        let if_listed = |name| self.limit(name, 0).map(|limit| (limit > 0).then_some(limit));
        let extents = self.named(&["maxComputeWorkGroupSize"]);
        Ok(DispatchLimits {
            workgroup_x: extents.filter_map(|(_, size)| size[0].as_u64()?.try_into().ok()).max(),
            storage_buffers: if_listed("maxPerStageDescriptorStorageBuffers")?,
            buffer_bytes: if_listed("maxStorageBufferRange")?,
        })
    }

    /// The limits of a stage, which is spelt as in `maxComputeSharedMemorySize`.
    fn limits(&self, stage: &str, default: Limits) -> Result<Limits> {
        let invocations = format!("max{stage}WorkGroupInvocations");
        let shared_bytes = format!("max{stage}SharedMemorySize");
        Ok(Limits {
            invocations: self.limit(&invocations, default.invocations)?,
            shared_bytes: self.limit(&shared_bytes, default.shared_bytes)?,
        })
    }

    /// The union of the masks with these names, or `None` if there are none. Each is written as a
    /// number, or as a list of the names of its bits.
    fn mask(&self, names: &[&str], bit_names: &[&str]) -> Result<Option<u32>> {
        let mut union = None;
        for (name, value) in self.named(names) {
            let mask = if value.is_array() {
                strings_in(value).fold(0, |mask, flag| mask | bits_of_flag(flag, bit_names))
            } else if let Some(number) = value.as_u64() {
                number as u32
            } else {
                return Err(not_a_profile(format!("its `{name}` is {value}, not flags")));
            };
            union = Some(union.unwrap_or(0) | mask);
        }
        Ok(union)
    }

    fn has_feature(&self, name: &str) -> bool {
        self.named(&[name]).any(|(_, value)| *value == true || *value == 1)
    }

    fn has_extension(&self, name: &str) -> bool {
        self.named(&[name]).next().is_some()
    }

    fn tuning(&self) -> Tuning {
        let is_cpu = self.named(&["deviceType"]).any(|(_, device_type)| {
            *device_type == "VK_PHYSICAL_DEVICE_TYPE_CPU" || *device_type == DEVICE_TYPE_CPU
        });
        let vendor_id = self.named(&["vendorID"]).find_map(|(_, id)| id.as_u64()?.try_into().ok());
        if is_cpu { Tuning::Cpu } else { Tuning::of_vendor(vendor_id.unwrap_or(0)) }
    }

    /// The minor version of Vulkan: the profile's if it states one, and otherwise the device's.
    fn api_minor(&self) -> Option<u32> {
        let minor = |(_, version): Member| match version.as_str() {
            Some(text) => text.split('.').nth(1)?.parse().ok(),
            // A packed version has its minor number in bits 12 to 21.
            None => Some((version.as_u64()? >> 12 & 0x3ff) as u32),
        };
        let of_profile = self.named(&["api-version"]).find_map(minor);
        of_profile.or_else(|| self.named(&["apiVersion"]).find_map(minor))
    }
}

impl Target {
    /// The target for the device that a Vulkan profile describes, such as `vulkaninfo --json` writes.
    ///
    /// It sets the operations, features and limits. It does not set the subgroup size, because
    /// some drivers overstate theirs. A feature that is not listed is taken to be absent, and a
    /// limit that is not listed is taken to be Vulkan's minimum.
    ///
    /// # Errors
    ///
    /// If the text is not such a profile, or contains several profiles.
    pub fn from_device_profile(json: &str) -> Result<Self, Error> {
        Self::from_profiles(json, None)
    }

    /// Like [`from_device_profile`](Self::from_device_profile), but `name` chooses the profile in a
    /// file that contains several.
    ///
    /// # Errors
    ///
    /// If the text has no such profile.
    pub fn from_profiles(json: &str, name: Option<&str>) -> Result<Self, Error> {
        let root: Value = serde_json::from_str(json.trim_start_matches('\u{feff}'))
            .map_err(|error| not_a_profile(error.to_string()))?;
        let profile = Profile { members: select_profile(&root, name)? };
        let api_minor = profile.api_minor();
        let has_spirv_1_4 = profile.has_extension("VK_KHR_spirv_1_4");

        let operations =
            profile.mask(&["subgroupSupportedOperations", "supportedOperations"], &OPERATIONS)?;
        let stages = profile.mask(&["subgroupSupportedStages", "supportedStages"], &STAGES)?;
        // From Vulkan 1.1, every device has the basic operations (bit 0) in compute shaders.
        let guaranteed_operations = u32::from(api_minor >= Some(1));
        let guaranteed_stages = api_minor.map(|_| COMPUTE_STAGE);
        // Vulkan 1.4 raised the guaranteed number of invocations.
        let compute_minimum = Limits {
            invocations: if api_minor >= Some(4) { 256 } else { 128 },
            shared_bytes: 16 << 10,
        };

        Ok(Self::from(Description {
            env: api_minor.map(|minor| TargetEnv::vulkan(minor, has_spirv_1_4)),
            tuning: profile.tuning(),
            operations: operations.unwrap_or(guaranteed_operations),
            stages: stages.or(guaranteed_stages),
            missing_features: vulkan_names().filter(|name| !profile.has_feature(name)).collect(),
            limits: StageLimits {
                compute: profile.limits("Compute", compute_minimum)?,
                task: profile.limits("Task", TASK_MINIMUM)?,
                mesh: profile.limits("Mesh", MESH_MINIMUM)?,
            },
            dispatch_limits: profile.dispatch_limits()?,
        }))
    }
}
