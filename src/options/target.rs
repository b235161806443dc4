//! What a device has, and what is promised of it.

use super::{device::Limits, env::TargetEnv, table::Target};
use crate::error::{Error, Result};
use spirv_group_builtins::{MAX_WIDTH, SubgroupOps};

impl Target {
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

    pub(crate) fn check_version(&self, minor: u8) -> Result<()> {
        let mut envs = self.env.into_iter().chain(self.device.env);
        let Some(env) = envs.find(|env| env.minor < minor) else { return Ok(()) };
        Err(Error::target(format!(
            "the input is SPIR-V 1.{minor}, and {env} stops at 1.{}",
            env.minor
        ))
        .with_help("compile the input for that environment, or name a later one"))
    }

    pub(crate) fn names_shuffles(&self) -> bool {
        let allowed = self.environment().is_none_or(TargetEnv::has_subgroup_operations);
        allowed && self.subgroup_ops.is_some_and(|ops| ops.contains(SubgroupOps::SHUFFLE))
    }

    /// Sets `subgroup_ops` and `subgroup_rotate` from a list as `--subgroup-ops` takes it.
    ///
    /// # Errors
    ///
    /// If it names no class.
    pub fn set_subgroup_ops(&mut self, list: &str) -> Result<(), Error> {
        let (mut ops, mut rotate) = (SubgroupOps::empty(), false);
        for name in list.split(',').map(str::trim).filter(|_| list != "none") {
            rotate |= name == "rotate";
            let class = SubgroupOps::classes().find(|(_, known, _)| *known == name);
            ops |= class
                .map(|(ops, ..)| ops)
                .or((name == "rotate").then_some(SubgroupOps::BASIC))
                .ok_or_else(|| {
                    let names: Vec<&str> =
                        SubgroupOps::classes().map(|(_, name, _)| name).collect();
                    Error::target(format!(
                        "`{name}` is not one of {}, rotate; or give `none` alone",
                        names.join(", ")
                    ))
                })?;
        }
        (self.subgroup_ops, self.subgroup_rotate) = (Some(ops), rotate);
        Ok(())
    }

    /// Says whether the device has a feature, under its name in a report.
    #[doc(hidden)]
    pub fn set_feature(&mut self, feature: &str, is_there: bool) {
        self.device.missing_features.extend((!is_there).then(|| feature.to_owned()));
        self.device.dynamic_broadcast |= is_there && feature == "subgroupBroadcastDynamicId";
    }

    /// The rules that the output must meet.
    pub(crate) fn environment(&self) -> Option<TargetEnv> {
        self.env.filter(|env| !env.is_webgpu()).or(self.device.env)
    }

    fn limits(&self, stage: &str) -> Option<Limits> {
        Some(
            self.device.limits?
                [["task", "mesh"].iter().position(|own| *own == stage).map_or(0, |at| at + 1)],
        )
    }

    /// It is no promise: a profile lists what its devices have at least.
    pub(crate) fn invocation_limit(&self, stage: &str) -> Option<u32> {
        self.limits(stage).map(|own| own.invocations)
    }

    /// A description sets `shared_memory_bytes` to the compute limit. Any other value is the user's.
    pub(crate) fn shared_limit(&self, stage: &str) -> Option<u32> {
        let limit = |stage| self.limits(stage).map(|own| own.shared_bytes);
        if self.shared_memory_bytes == limit("compute") {
            limit(stage)
        } else {
            self.shared_memory_bytes
        }
    }

    pub(crate) fn has_subgroups_in(&self, stage: &str) -> bool {
        stage == "kernel"
            || self.device.subgroup_stages.as_ref().is_none_or(|all| all.contains(&stage))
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
