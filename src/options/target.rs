//! Questions about a `Target`: what its device has, and whether a module suits it.

use super::{device::Limits, env::TargetEnv, table::Target};
use crate::error::{Error, Result};
use spirv_group_builtins::{MAX_WIDTH, SubgroupOps};

impl Target {
    /// Refuses values that are out of range.
    pub(crate) fn check(&self) -> Result<()> {
        if let Some(size) = self.subgroup_size.filter(|size| !(1..=MAX_WIDTH).contains(size)) {
            return Err(Error::target(format!(
                "the subgroup size is {size}, not 1 to {MAX_WIDTH}"
            )));
        }
        match self.max_workgroup_size {
            Some(0) => Err(Error::target("the largest workgroup size is 0, not 1 or more")),
            _ => Ok(()),
        }
    }

    /// Refuses a SPIR-V minor version that is too new for the environment or for the device.
    pub(crate) fn check_version(&self, minor: u8) -> Result<()> {
        let mut envs = self.env.into_iter().chain(self.device.env);
        let Some(env) = envs.find(|env| env.minor < minor) else { return Ok(()) };
        Err(Error::target(format!(
            "the input is SPIR-V 1.{minor}, and {env} stops at 1.{}",
            env.minor
        ))
        .with_help("compile the input for that environment, or name a later one"))
    }

    /// Whether the environment's SPIR-V has subgroup operations. With no environment, it may.
    pub(super) fn environment_allows_subgroup_operations(&self) -> bool {
        self.environment().is_none_or(TargetEnv::has_subgroup_operations)
    }

    /// Whether the target explicitly lists shuffles, and its environment allows them.
    pub(crate) fn names_shuffles(&self) -> bool {
        self.environment_allows_subgroup_operations()
            && self.subgroup_ops.is_some_and(|ops| ops.contains(SubgroupOps::SHUFFLE))
    }

    /// Sets `subgroup_ops` and `subgroup_rotate` from a list as `--subgroup-ops` takes it.
    ///
    /// # Errors
    ///
    /// If an item of the list is not a class of subgroup operations.
    pub fn set_subgroup_ops(&mut self, list: &str) -> Result<(), Error> {
        let mut ops = SubgroupOps::empty();
        let mut rotate = false;
        if list != "none" {
            for name in list.split(',').map(str::trim) {
                if name == "rotate" {
                    rotate = true;
                    ops |= SubgroupOps::BASIC;
                } else {
                    ops |= class_named(name)?;
                }
            }
        }
        self.subgroup_ops = Some(ops);
        self.subgroup_rotate = rotate;
        Ok(())
    }

    /// Records whether the device has a feature, which is named as in a report.
    #[doc(hidden)]
    pub fn set_feature(&mut self, feature: &str, is_supported: bool) {
        if !is_supported {
            self.device.missing_features.insert(feature.to_owned());
        } else if feature == "subgroupBroadcastDynamicId" {
            self.device.dynamic_broadcast = true;
        }
    }

    /// The environment that SPIR-V output is validated under: the user's, or else the device's.
    pub(crate) fn environment(&self) -> Option<TargetEnv> {
        self.env.filter(|env| !env.is_webgpu()).or(self.device.env)
    }

    fn limits(&self, stage: &str) -> Option<Limits> {
        let limits = self.device.limits?;
        Some(match stage {
            "task" => limits.task,
            "mesh" => limits.mesh,
            _ => limits.compute,
        })
    }

    /// The device's limit on the invocations in a workgroup. Generated code must not rely on it,
    /// because a profile gives a minimum, and a real device may allow more.
    pub(crate) fn invocation_limit(&self, stage: &str) -> Option<u32> {
        self.limits(stage).map(|limits| limits.invocations)
    }

    #[cfg(feature = "naga")]
    pub(crate) fn dispatch_limits(&self) -> super::device::DispatchLimits {
        self.device.dispatch_limits
    }

    /// The limit on a stage's shared memory, in bytes.
    pub(crate) fn shared_limit(&self, stage: &str) -> Option<u32> {
        let device_limit = |stage| self.limits(stage).map(|limits| limits.shared_bytes);
        // A device profile sets `shared_memory_bytes` to its compute limit. Any other value was set
        // by the user, and applies to every stage.
        let is_set_by_user = self.shared_memory_bytes != device_limit("compute");
        if is_set_by_user { self.shared_memory_bytes } else { device_limit(stage) }
    }

    /// Whether a stage has subgroup operations. It does unless the device is known to lack them.
    pub(crate) fn has_subgroups_in(&self, stage: &str) -> bool {
        stage == "kernel"
            || self.device.subgroup_stages.as_ref().is_none_or(|stages| stages.contains(&stage))
    }

    /// Whether the device is known to lack a feature.
    pub(crate) fn lacks(&self, feature: &str) -> bool {
        self.device.missing_features.contains(feature)
    }

    /// Refuses a module that needs a feature that the device is known to lack.
    pub(crate) fn check_features(&self, needed: &[String]) -> Result<()> {
        let Some(feature) = needed.iter().find(|feature| self.lacks(feature)) else {
            return Ok(());
        };
        Err(Error::target(format!("the module needs {feature}, which the profile's device lacks"))
            .with_help("change the source to do without it, or use another device"))
    }
}

/// The class of subgroup operations that has this name in `--subgroup-ops`.
fn class_named(name: &str) -> Result<SubgroupOps> {
    if let Some((class, ..)) = SubgroupOps::classes().find(|(_, known, _)| *known == name) {
        return Ok(class);
    }
    let names: Vec<&str> = SubgroupOps::classes().map(|(_, name, _)| name).collect();
    Err(Error::target(format!(
        "`{name}` is not one of {}, rotate; or give `none` alone",
        names.join(", ")
    )))
}
