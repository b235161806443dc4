//! What the user asks for, and what that lets bodies use.

mod env;
mod profile;

pub use env::TargetEnv;

use crate::{Error, SubgroupOps, error::Result, link::SUBGROUP_MINOR};
use spirv_group_builtins::{self as builtins, Model, Platform, Scope};
use std::path::PathBuf;

const MAX_SUBGROUP_SIZE: u32 = 128;

/// How to link. The default is right on any device that can run the input.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// What the device has, and what you promise of it.
    pub target: Target,
    /// Gives workgroup float sums and products one order, and so the same bits everywhere.
    pub deterministic: bool,
    /// What checks the output.
    pub validation: Validation,
    /// The language of [`Linked::text`](crate::Linked::text). It also limits the strategies.
    pub emit: Format,
}

/// A device's abilities, and promises about it. A false promise gives wrong results.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Target {
    /// Validates under these rules, and lets the SPIR-V version rise as far as they allow.
    pub env: Option<TargetEnv>,
    /// The subgroup operations that bodies may use. `None` means the usual ones for the module.
    pub subgroup_ops: Option<SubgroupOps>,
    /// The device lacks `shaderSubgroupExtendedTypes`.
    pub no_extended_types: bool,
    /// Promises that a full subgroup has exactly this many lanes, from 1 to 128, and that all
    /// subgroups are full when the workgroup's X extent is a multiple of it.
    pub subgroup_size: Option<u32>,
    /// Promises that subgroups are consecutive runs of invocations, in order, and that only the
    /// last may be short.
    pub assume_linear_layout: bool,
    /// Promises that no workgroup has more invocations than this.
    pub max_workgroup_size: Option<u32>,
    /// The limit on scratch and the module's own shared memory together.
    pub shared_memory_bytes: Option<u32>,
    device: profile::Device,
}

/// What checks the output.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Validation {
    /// The spirv-val inside this library. Without the `spirv-tools` feature it is an error.
    #[default]
    Embedded,
    /// This `spirv-val` program.
    External(PathBuf),
    /// Nothing.
    Skip,
}

/// An output language.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Binary SPIR-V.
    #[default]
    Spv,
    /// SPIR-V assembly. Needs the `spirv-tools` feature.
    Spvasm,
    /// The Metal Shading Language. Needs the `naga` feature, as the next two do.
    Msl,
    /// WGSL.
    Wgsl,
    /// HLSL for shader model 6.
    Hlsl,
}

impl Target {
    pub(crate) fn check(&self) -> Result<()> {
        if let Some(size) =
            self.subgroup_size.filter(|size| !(1..=MAX_SUBGROUP_SIZE).contains(size))
        {
            return Err(Error::target(format!(
                "the subgroup size is {size}, not 1 to {MAX_SUBGROUP_SIZE}"
            )));
        }
        match self.max_workgroup_size {
            Some(0) => Err(Error::target("the largest workgroup size is 0, not 1 or more")),
            _ => Ok(()),
        }
    }

    pub(crate) fn check_version(&self, minor: u8) -> Result<()> {
        let Some(env) = self.env.filter(|env| env.minor < minor) else { return Ok(()) };
        Err(Error::target(format!(
            "the input is SPIR-V 1.{minor}, and {env} stops at 1.{}",
            env.minor
        ))
        .with_help("compile the input for that environment, or name a later one"))
    }

    pub(crate) fn names_shuffles(&self) -> bool {
        let allowed = self.env.is_none_or(TargetEnv::has_subgroup_operations);
        allowed && self.subgroup_ops.is_some_and(|ops| ops.contains(SubgroupOps::SHUFFLE))
    }
}

impl Options {
    /// What the bodies of one scope may use. `needs_subgroups` says that the module has subgroup
    /// scope somewhere, and so reaches SPIR-V 1.3 anyway.
    pub(crate) fn resolve(
        &self,
        model: Model,
        minor: u8,
        needs_subgroups: bool,
        scope: Scope,
    ) -> builtins::Target {
        let target = &self.target;
        let platform = match self.emit {
            Format::Spv | Format::Spvasm => Platform::Spirv,
            Format::Msl => Platform::Msl,
            Format::Wgsl => Platform::Wgsl,
            Format::Hlsl => Platform::Hlsl,
        };
        let promises_subgroups = target.subgroup_size.is_some() || target.assume_linear_layout;
        let may_use_subgroups = promises_subgroups
            || match model {
                Model::Kernel => scope == Scope::Subgroup,
                Model::Shader => {
                    minor >= SUBGROUP_MINOR
                        || needs_subgroups
                        || target.env.is_some()
                        || platform != Platform::Spirv
                }
            };
        let mut ops = match (target.subgroup_ops, model) {
            (Some(ops), _) if ops.is_empty() => ops,
            (Some(ops), _) => ops | SubgroupOps::BASIC,
            (None, _) if !may_use_subgroups => SubgroupOps::empty(),
            (None, Model::Kernel) => SubgroupOps::BASIC | SubgroupOps::SHUFFLE,
            (None, Model::Shader) => SubgroupOps::all(),
        };
        let is_recent = target.env.is_none_or(TargetEnv::has_subgroup_operations);
        if !is_recent {
            // Kernels have had subgroup ids and barriers from the start.
            ops &= if model == Model::Kernel { SubgroupOps::BASIC } else { SubgroupOps::empty() };
        }
        builtins::Target {
            model,
            platform,
            minor,
            ops,
            ballot_on_demand: is_recent && target.subgroup_ops.is_none(),
            extended_types: !target.no_extended_types,
            width: target.subgroup_size,
            linear: target.assume_linear_layout,
            deterministic: self.deterministic,
        }
    }
}
