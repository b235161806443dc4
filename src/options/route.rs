//! What the options of a link let bodies use.

use super::{choices::Format, env::TargetEnv, features::FeaturesInUse, table::Options};
use crate::{
    error::{Error, Result},
    module::{Instruction, Module, SUBGROUP_MINOR},
};
use spirv_group_builtins::{
    Config, Consumer, Dialect, Features, Layout, MAX_WIDTH, Model, Scope, Shape, SubgroupOps,
    Workarounds, spirv::Capability,
};

/// The way from a module to its consumer.
#[derive(Clone, Debug, Default)]
pub struct Route {
    /// The module stands in for WGSL source, which is what gets the bodies.
    pub is_wgsl: bool,
    /// The input has subgroup operations or subgroup scope, and so needs subgroups anyway.
    pub uses_subgroups: bool,
    /// That source goes to a browser, with no translator of ours on the way.
    pub is_for_browsers: bool,
    /// The classes whose functions that source hides with its own.
    pub hidden: SubgroupOps,
    /// The array that it lends for scratch is of atomics.
    pub lends_atomics: bool,
    /// Its source has been checked for divergent calls.
    pub is_vetted: bool,
    /// What the input's own instructions need, so that the application enables it anyway.
    pub in_use: FeaturesInUse,
}

impl Route {
    /// With what a module shows. `goes` says whether an instruction is replaced.
    pub fn for_module(
        &self,
        module: &Module,
        has_subgroup_scope: bool,
        goes: impl Fn(Instruction) -> bool,
    ) -> Self {
        let classes = SubgroupOps::classes().map(|(.., capability)| capability);
        let has_own = classes
            .chain([Capability::GroupNonUniformRotateKHR])
            .any(|own| module.has_capability(own));
        let in_use =
            if has_own { FeaturesInUse::of(module, goes) } else { FeaturesInUse::default() };
        Self { uses_subgroups: self.uses_subgroups || has_subgroup_scope, in_use, ..self.clone() }
    }
}

impl Options {
    pub(crate) fn check(&self) -> Result<()> {
        if let Some(width) = self.emulate_width.filter(|n| !n.is_power_of_two() || *n > MAX_WIDTH) {
            return Err(Error::target(format!(
                "the emulated width is {width}, not a power of two up to {MAX_WIDTH}"
            )));
        }
        if self.target.env.is_some_and(TargetEnv::is_webgpu) && self.emit != Format::Wgsl {
            return Err(Error::target("the environment `webgpu` takes only WGSL")
                .with_help("pass --emit wgsl"));
        }
        self.target.check()
    }

    #[cfg(feature = "naga")]
    pub(crate) fn is_standard_wgsl(&self) -> bool {
        self.target.env.is_some_and(TargetEnv::is_webgpu)
    }

    pub(crate) fn polyfills(&self) -> bool {
        self.polyfill || self.emulate_width.is_some()
    }

    /// The lanes of the subgroups that a polyfill makes up, if the device's own are not used.
    pub(crate) fn emulated_width(&self, module: Option<&Module>) -> Option<u32> {
        let mut entry_points = module.into_iter().flat_map(|module| &module.entry_points);
        let has_none = self.target.subgroup_ops.is_some_and(|ops| ops.is_empty())
            || entry_points.any(|entry| !self.target.has_subgroups_in(entry.stage()));
        self.emulate_width.or((self.polyfill && has_none).then_some(1))
    }

    fn subgroup_ops(&self, model: Model, minor: u8, route: &Route, scope: Scope) -> SubgroupOps {
        let target = &self.target;
        let may_use_subgroups = target.subgroup_size.is_some()
            || target.assume_linear_layout
            || match model {
                Model::Kernel => scope == Scope::Subgroup,
                Model::Shader if route.is_wgsl => route.uses_subgroups,
                Model::Shader => {
                    let is_text = !matches!(self.emit, Format::Spv | Format::Spvasm);
                    minor >= SUBGROUP_MINOR
                        || route.uses_subgroups
                        || target.env.is_some()
                        || is_text
                }
            };
        let ops = match (target.subgroup_ops, model) {
            (Some(ops), _) if ops.is_empty() => ops,
            (Some(ops), _) => ops | SubgroupOps::BASIC,
            (None, _) if !may_use_subgroups => SubgroupOps::empty(),
            (None, Model::Kernel) => SubgroupOps::BASIC | SubgroupOps::SHUFFLE,
            (None, Model::Shader) => SubgroupOps::all(),
        };
        match (target.environment().is_none_or(TargetEnv::has_subgroup_operations), model) {
            (true, _) => ops,
            // Kernels have had subgroup ids and barriers from the start.
            (false, Model::Kernel) => ops & SubgroupOps::BASIC,
            (false, Model::Shader) => SubgroupOps::empty(),
        }
    }

    /// What the bodies of one scope may use in a library, where nothing is known of the callers.
    pub(crate) fn config(&self, model: Model, minor: u8, route: &Route, scope: Scope) -> Config {
        let target = &self.target;
        let consumer = match (self.emit, model) {
            (Format::Msl, _) => Consumer::Metal,
            (Format::Wgsl, _) => Consumer::WebGpu,
            (Format::Hlsl, _) => Consumer::Direct3d,
            (_, Model::Shader) => Consumer::Vulkan,
            (_, Model::Kernel) => Consumer::OpenCl,
        };
        let dialect = if route.is_wgsl { Dialect::Wgsl } else { Dialect::Spirv { minor } };
        let mut features = Features::new(
            consumer,
            dialect,
            self.subgroup_ops(model, minor, route, scope) - route.hidden,
        );
        // Only Vulkan has these as features that the application must enable.
        features.extended_types = !target.no_extended_types
            && (consumer != Consumer::Vulkan
                || target.extended_types
                || route.in_use.extended_types);
        features.dynamic_broadcast &= consumer != Consumer::Vulkan
            || target.device.dynamic_broadcast
            || route.in_use.dynamic_broadcast;
        features.ballot_on_demand = target.subgroup_ops.is_none()
            && target.environment().is_none_or(TargetEnv::has_subgroup_operations);
        Config {
            features,
            layout: Layout::promised(target.subgroup_size, target.assume_linear_layout),
            workarounds: Workarounds::new(consumer, route.is_wgsl && !route.is_for_browsers),
            tuning: target.tuning.for_consumer(consumer),
            has_open_width: false,
            borrows_scratch: false,
            deterministic: self.deterministic,
            has_int64: false,
            host_has_shared_memory: true,
            shape: if model == Model::Kernel { Shape::Launched } else { Shape::Measured },
            max_invocations: target.max_workgroup_size,
            has_workgroup: true,
            closed: false,
        }
    }
}
