//! Turns the options of a link into the configuration that generated code is planned for.

use super::{choices::Format, env::TargetEnv, features::FeaturesInUse, table::Options};
use crate::{
    error::{Error, Result},
    module::{Instruction, Module, SUBGROUP_MINOR},
};
use spirv_group_builtins::{
    Config, Consumer, Dialect, Features, Layout, MAX_WIDTH, Model, Scope, Shape, SubgroupOps,
    Workarounds, spirv::Capability,
};

/// What the linker has learnt about the input, and about how it reaches the driver.
#[derive(Clone, Debug, Default)]
pub struct Route {
    /// Whether the module is only a model of WGSL source. The bodies are then added to that source.
    pub is_wgsl: bool,
    /// Whether the input uses subgroup operations or subgroup scope, and so needs subgroups anyway.
    pub uses_subgroups: bool,
    /// Whether the WGSL goes straight to a browser, without passing through naga.
    pub is_for_browsers: bool,
    /// The classes of subgroup operations that bodies cannot call, because the WGSL declares
    /// something with the name of one of their built-in functions.
    pub hidden: SubgroupOps,
    /// Whether the array that the WGSL lends as scratch has atomic elements.
    pub lends_atomics: bool,
    /// Whether the source was already checked for collectives in divergent control flow.
    pub is_vetted: bool,
    /// The features that the input's instructions need, which the application must enable anyway.
    pub in_use: FeaturesInUse,
}

impl Route {
    /// A copy of this route, with what a module shows added. `is_replaced` says whether the linker
    /// replaces an instruction.
    pub fn for_module(
        &self,
        module: &Module,
        has_subgroup_scope: bool,
        is_replaced: impl Fn(Instruction) -> bool,
    ) -> Self {
        let has_subgroup_instructions = SubgroupOps::classes()
            .map(|(.., capability)| capability)
            .chain([Capability::GroupNonUniformRotateKHR])
            .any(|capability| module.has_capability(capability));
        let in_use = if has_subgroup_instructions {
            FeaturesInUse::of(module, is_replaced)
        } else {
            FeaturesInUse::default()
        };
        Self { uses_subgroups: self.uses_subgroups || has_subgroup_scope, in_use, ..self.clone() }
    }
}

impl Options {
    /// Refuses values that are out of range, and options that contradict each other.
    pub(crate) fn check(&self) -> Result<()> {
        if let Some(width) = self.emulate_width
            && (!width.is_power_of_two() || width > MAX_WIDTH)
        {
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

    /// Whether the output must be WGSL as the standard defines it, and not naga's dialect.
    #[cfg(feature = "naga")]
    pub(crate) fn is_standard_wgsl(&self) -> bool {
        self.target.env.is_some_and(TargetEnv::is_webgpu)
    }

    /// Whether the user asked for the module's subgroup operations to be replaced where needed.
    pub(crate) fn polyfills(&self) -> bool {
        self.polyfill || self.emulate_width.is_some()
    }

    /// The width of the emulated subgroups. `None` if the device's subgroups are used.
    pub(crate) fn emulated_width(&self, module: Option<&Module>) -> Option<u32> {
        let mut entry_points = module.into_iter().flat_map(|module| &module.entry_points);
        let lacks_subgroups = self.target.subgroup_ops.is_some_and(|ops| ops.is_empty())
            || entry_points.any(|entry| !self.target.has_subgroups_in(entry.stage()));
        // Without subgroups, the cheapest polyfill makes each invocation a subgroup by itself.
        let default_width = (self.polyfill && lacks_subgroups).then_some(1);
        self.emulate_width.or(default_width)
    }

    /// Whether the device can be assumed to have subgroups, when the user has not listed its
    /// operations. Something in the input or the options must imply that it does.
    fn implies_subgroups(&self, model: Model, minor: u8, route: &Route, scope: Scope) -> bool {
        let target = &self.target;
        if target.subgroup_size.is_some() || target.assume_linear_layout {
            return true;
        }
        match model {
            Model::Kernel => scope == Scope::Subgroup,
            Model::Shader if route.is_wgsl => route.uses_subgroups,
            Model::Shader => {
                let is_translated = !matches!(self.emit, Format::Spv | Format::Spvasm);
                minor >= SUBGROUP_MINOR
                    || route.uses_subgroups
                    || target.env.is_some()
                    || is_translated
            }
        }
    }

    /// The classes of subgroup operations that the bodies of one scope may use.
    fn subgroup_ops(&self, model: Model, minor: u8, route: &Route, scope: Scope) -> SubgroupOps {
        let ops = match self.target.subgroup_ops {
            Some(listed) if listed.is_empty() => listed,
            Some(listed) => listed | SubgroupOps::BASIC,
            None if !self.implies_subgroups(model, minor, route, scope) => SubgroupOps::empty(),
            None if model == Model::Kernel => SubgroupOps::BASIC | SubgroupOps::SHUFFLE,
            None => SubgroupOps::all(),
        };
        if self.target.environment_allows_subgroup_operations() {
            return ops;
        }
        match model {
            // Kernels have had subgroup ids and subgroup barriers since SPIR-V 1.0.
            Model::Kernel => ops & SubgroupOps::BASIC,
            Model::Shader => SubgroupOps::empty(),
        }
    }

    /// The API that will run the output.
    fn consumer(&self, model: Model) -> Consumer {
        match (self.emit, model) {
            (Format::Msl, _) => Consumer::Metal,
            (Format::Wgsl, _) => Consumer::WebGpu,
            (Format::Hlsl, _) => Consumer::Direct3d,
            (_, Model::Shader) => Consumer::Vulkan,
            (_, Model::Kernel) => Consumer::OpenCl,
        }
    }

    /// The configuration for the bodies of one scope, when nothing is known about their callers, as
    /// in a library. Planning refines it for each entry point. `minor` is the SPIR-V minor version.
    pub(crate) fn config(&self, model: Model, minor: u8, route: &Route, scope: Scope) -> Config {
        let target = &self.target;
        let consumer = self.consumer(model);
        let dialect = if route.is_wgsl { Dialect::Wgsl } else { Dialect::Spirv { minor } };
        let subgroup_ops = self.subgroup_ops(model, minor, route, scope) - route.hidden;

        let mut features = Features::new(consumer, dialect, subgroup_ops);
        features.extended_types = !target.no_extended_types;
        // Only Vulkan makes the application enable these two. They may be used if the user says
        // that they are enabled, or if the input already needs them.
        if consumer == Consumer::Vulkan {
            features.extended_types &= target.extended_types || route.in_use.extended_types;
            features.dynamic_broadcast &=
                target.device.dynamic_broadcast || route.in_use.dynamic_broadcast;
        }
        features.ballot_on_demand =
            target.subgroup_ops.is_none() && target.environment_allows_subgroup_operations();

        let passes_through_naga = route.is_wgsl && !route.is_for_browsers;
        Config {
            features,
            layout: Layout::promised(target.subgroup_size, target.assume_linear_layout),
            workarounds: Workarounds::new(consumer, passes_through_naga),
            tuning: target.tuning.for_consumer(consumer),
            has_open_width: false,
            has_common_extents: false,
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
