//! Reads Vulkan profiles, such as `vulkaninfo --json` writes.
//!
//! A value may stand under a core structure or an extension's, and older files have no profiles at
//! all. The members' own names are stable, so those are what is searched for.

use super::{
    device::Limits,
    env::TargetEnv,
    features::vulkan_names,
    table::Target,
    vulkan::{COMPUTE_STAGE, Description, MESH_MINIMUM, STAGES, TASK_MINIMUM},
};
use crate::error::{Error, Result};
use serde_json::Value;
use spirv_group_builtins::Tuning;

/// `VkSubgroupFeatureFlagBits`, from the lowest.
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

fn bad(cause: String) -> Error {
    Error::input(format!("the input is not a device profile: {cause}"))
        .with_help("write one with `vulkaninfo --json`")
}

/// Every member of every object, at any depth. The parser has limited that depth.
fn members(value: &Value) -> Vec<(&str, &Value)> {
    let object = value.as_object().into_iter().flatten();
    object
        .flat_map(|(name, inner)| [(name.as_str(), inner)].into_iter().chain(members(inner)))
        .collect()
}

/// The members of a profile's capabilities, and of those of the profiles that it requires.
///
/// A profile that the file does not have, and a choice between capabilities, promise nothing.
fn required<'a>(root: &'a Value, name: &'a str) -> Result<Vec<(&'a str, &'a Value)>> {
    let names = |list: &'a Value| list.as_array().into_iter().flatten().filter_map(Value::as_str);
    let (mut profiles, mut found, mut done) = (vec![name], Vec::new(), 0);
    while let Some(profile) = profiles.get(done).map(|name| &root["profiles"][*name]) {
        done += 1;
        found.extend(profile.get("api-version").map(|version| ("api-version", version)));
        for block in names(&profile["capabilities"]) {
            let listed = root["capabilities"].get(block);
            found.extend(members(
                listed.ok_or_else(|| bad(format!("it lacks the capabilities `{block}`")))?,
            ));
        }
        let more: Vec<&str> =
            names(&profile["profiles"]).filter(|name| !profiles.contains(name)).collect();
        profiles.extend(more);
    }
    Ok(found)
}

fn chosen<'a>(root: &'a Value, wanted: Option<&'a str>) -> Result<Vec<(&'a str, &'a Value)>> {
    let names: Vec<&str> =
        root["profiles"].as_object().into_iter().flatten().map(|(name, _)| &**name).collect();
    let cause = match (wanted, &names[..]) {
        (None, []) if members(root).iter().any(|(name, _)| name.starts_with("maxCompute")) => {
            return Ok(members(root));
        }
        (_, []) => {
            return Err(bad("it has no profiles, and no `maxComputeSharedMemorySize`".to_owned()));
        }
        (None, [only]) => return required(root, only),
        (Some(name), _) if names.contains(&name) => return required(root, name),
        (Some(name), _) => format!("the file has no profile `{name}`"),
        (None, _) => format!("the file has {} profiles", names.len()),
    };
    Err(Error::input(cause)
        .with_help(format!("pass --profile-name with one of {}", names.join(", "))))
}

/// What a profile lists. Where it and those that it requires differ, each is a minimum.
struct Listed<'a>(Vec<(&'a str, &'a Value)>);

impl Listed<'_> {
    fn all(&self, wanted: &[&str]) -> impl Iterator<Item = (&str, &Value)> {
        self.0.iter().copied().filter(move |(name, _)| wanted.contains(name))
    }

    fn limit(&self, name: &str, minimum: u32) -> Result<u32> {
        let size = |(_, value): (&str, &Value)| {
            let number = value.as_u64().and_then(|number| u32::try_from(number).ok());
            number.ok_or_else(|| bad(format!("its `{name}` is {value}, not a size")))
        };
        let sizes: Vec<u32> = self.all(&[name]).map(size).collect::<Result<_>>()?;
        Ok(sizes.into_iter().filter(|size| *size > 0).max().unwrap_or(minimum))
    }

    fn limits(&self, stage: &str, minimum: Limits) -> Result<Limits> {
        Ok(Limits {
            invocations: self
                .limit(&format!("max{stage}WorkGroupInvocations"), minimum.invocations)?,
            shared_bytes: self
                .limit(&format!("max{stage}SharedMemorySize"), minimum.shared_bytes)?,
        })
    }

    /// A mask, whether it is written as a list of its bits' names or as a number.
    fn mask(&self, names: &[&str], bits: &[&str]) -> Result<Option<u32>> {
        let bit = |flag: &Value| {
            let has = |name: &&str| {
                flag.as_str().is_some_and(|own| {
                    own.contains(&format!("_{}_BIT", name.to_uppercase().replace(' ', "_")))
                })
            };
            match flag.as_str() {
                Some("VK_SHADER_STAGE_ALL") => u32::MAX,
                Some("VK_SHADER_STAGE_ALL_GRAPHICS") => COMPUTE_STAGE - 1,
                Some(name) if name.contains("ROTATE_CLUSTERED") => 0,
                _ => bits.iter().position(has).map_or(0, |at| 1 << at),
            }
        };
        self.all(names).try_fold(None, |all, (name, value)| {
            let listed =
                value.as_array().map(|flags| flags.iter().fold(0, |mask, flag| mask | bit(flag)));
            let mask = listed.or(value.as_u64().map(|mask| mask as u32));
            Ok(Some(
                all.unwrap_or(0)
                    | mask.ok_or_else(|| bad(format!("its `{name}` is {value}, not flags")))?,
            ))
        })
    }

    fn tuning(&self) -> Tuning {
        let is_cpu = self
            .all(&["deviceType"])
            .any(|(_, own)| *own == "VK_PHYSICAL_DEVICE_TYPE_CPU" || *own == 4);
        let vendor = self.all(&["vendorID"]).find_map(|(_, own)| own.as_u64()?.try_into().ok());
        if is_cpu { Tuning::Cpu } else { Tuning::of_vendor(vendor.unwrap_or(0)) }
    }

    /// The x of Vulkan 1.x.
    fn api_minor(&self) -> Option<u32> {
        let minor = |(_, version): (&str, &Value)| match version.as_str() {
            Some(text) => text.split('.').nth(1)?.parse().ok(),
            None => Some((version.as_u64()? >> 12 & 0x3ff) as u32),
        };
        self.all(&["api-version"])
            .find_map(minor)
            .or_else(|| self.all(&["apiVersion"]).find_map(minor))
    }
}

impl Target {
    /// The target for the device that a Vulkan profile describes, such as `vulkaninfo --json` writes.
    ///
    /// It sets operations, features and limits, and makes no promise: drivers overstate widths.
    /// A feature that is not listed is absent, and a limit that is not listed is Vulkan's minimum.
    ///
    /// # Errors
    ///
    /// If the text is not such a profile, or has several.
    pub fn from_device_profile(json: &str) -> Result<Self, Error> {
        Self::from_profiles(json, None)
    }

    /// The same, for the profile of this name in a file that may have several.
    ///
    /// # Errors
    ///
    /// If the text has no such profile.
    pub fn from_profiles(json: &str, name: Option<&str>) -> Result<Self, Error> {
        let root: Value = serde_json::from_str(json.trim_start_matches('\u{feff}'))
            .map_err(|error| bad(error.to_string()))?;
        let listed = Listed(chosen(&root, name)?);
        let minor = listed.api_minor();
        let is_on =
            |name: &String| listed.all(&[name]).any(|(_, value)| *value == true || *value == 1);
        // Vulkan 1.1 brought the basic operations, in compute shaders at least.
        let least = minor.is_some_and(|minor| minor >= 1);
        let operations =
            listed.mask(&["subgroupSupportedOperations", "supportedOperations"], &OPERATIONS)?;
        let stages = listed.mask(&["subgroupSupportedStages", "supportedStages"], &STAGES)?;
        let compute = Limits {
            invocations: if minor >= Some(4) { 256 } else { 128 },
            shared_bytes: 16 << 10,
        };
        Ok(Self::from(Description {
            env: minor.map(|minor| {
                TargetEnv::vulkan(minor, listed.all(&["VK_KHR_spirv_1_4"]).next().is_some())
            }),
            tuning: listed.tuning(),
            operations: operations.unwrap_or(least.into()),
            stages: stages.or(minor.map(|_| COMPUTE_STAGE)),
            missing_features: vulkan_names().filter(|name| !is_on(name)).collect(),
            limits: [
                listed.limits("Compute", compute)?,
                listed.limits("Task", TASK_MINIMUM)?,
                listed.limits("Mesh", MESH_MINIMUM)?,
            ],
        }))
    }
}
