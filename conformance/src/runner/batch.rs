//! A batch: calls that share one test module. This decides whether a batch can run, and builds its trial.

use super::variant::Variant;
use crate::{
    backend::{Backend, DeviceInfo},
    case::{Flavour, Pattern, Program, Trial},
    probe::{Observation, show_shape},
};
use spirv_group::{Format, SubgroupOps};
use spirv_group_builtins::{Class, Collective, Kind, Model, Scalar, Scope};
use std::hash::{DefaultHasher, Hash, Hasher};

/// One subgroup width of a device, with the shapes to run at that width.
pub struct Width {
    /// The width that the pipeline asks for. `None` leaves the choice to the driver.
    pub requested: Option<u32>,
    /// The width that the device really runs.
    pub lanes: u32,
    /// The device has several widths, and this is the one that a pipeline gets without asking.
    pub is_unpinned: bool,
    /// Each shape, with what a probe saw there. The simulator keeps any promise, so it is not probed.
    pub shapes: Vec<([u32; 3], Option<Observation>)>,
}

/// Calls that run together in one module, at one width and at each of several shapes.
pub struct Batch<'a> {
    pub variant: Variant,
    pub width: &'a Width,
    /// The calls have the same scope and the same needs, so the first can stand for all of them.
    pub calls: Vec<Collective>,
    pub shapes: Vec<&'a ([u32; 3], Option<Observation>)>,
    /// The inputs come from `Pattern::sweep`, and not from `Pattern::usual`.
    pub is_sweep: bool,
    pub language: Format,
}

/// Says why a device cannot compute with a type, or returns `None` if it can.
pub fn missing_type(info: &DeviceInfo, model: Model, scalar: Scalar) -> Option<String> {
    let feature = match (model, scalar) {
        (Model::Kernel, Scalar::F16 | Scalar::F64) => format!("cl_khr_fp{}", scalar.bits()),
        (Model::Kernel, _) => return None,
        (Model::Shader, _) => format!("shader{:?}", scalar.capability()?),
    };
    (!info.features.contains(&feature)).then(|| format!("the device lacks {feature}"))
}

/// The properties of a program that vary from one trial to the next. Each comes from its own bits of the
/// trial's seed, so they vary independently.
struct SeededChoices {
    /// From bits 0 to 2.
    row_length: Option<u32>,
    /// From bits 3 and 4. It is 1, 2, 4 or 8, and at most the width.
    cluster: u32,
    /// From bit 5.
    holds_results: bool,
    /// From bit 6.
    omits_float_specials: bool,
    /// From bits 7 and 8. It is true in one trial of four, since the others test the order of operands.
    commutes: bool,
}

impl SeededChoices {
    fn new(seed: u64, lanes: u32) -> Self {
        let row_lengths =
            [None, Some(4), Some(lanes), None, Some(5), Some(2 * lanes), Some(1), Some(16)];
        let cluster_log2 = ((seed >> 3) & 0b11) as u32;
        Self {
            row_length: row_lengths[(seed & 0b111) as usize],
            cluster: 1 << cluster_log2.min(lanes.ilog2()),
            holds_results: (seed >> 5) & 1 == 0,
            omits_float_specials: (seed >> 6) & 1 == 0,
            commutes: (seed >> 7) & 0b11 == 0,
        }
    }
}

impl Batch<'_> {
    /// The id by which reports and filters know a case. It names the call, variant, shape and width.
    pub fn case_id(&self, call: &Collective, shape: [u32; 3]) -> String {
        let variant = self.variant.name;
        let sweep = if self.is_sweep { "-sweep" } else { "" };
        let shape = show_shape(shape);
        let width = self.width.requested.unwrap_or(self.width.lanes);
        let unpinned = if self.width.is_unpinned { "/unpinned" } else { "" };
        format!("{call}/{variant}{sweep}/{shape}/w{width}{unpinned}")
    }

    /// The reason to skip the batch at a shape, if one is known before linking.
    pub fn obstacle(
        &self,
        info: &DeviceInfo,
        shape: [u32; 3],
        observation: Option<&Observation>,
    ) -> Option<String> {
        let variant = &self.variant;
        let call = &self.calls[0];
        if variant.minor > info.spirv_minor {
            return Some(format!("the device lacks SPIR-V 1.{}", variant.minor));
        }
        if variant.flavour == Flavour::Kernel32 && info.backend != Backend::Simulator {
            return Some("32-bit kernels run only on the simulator".to_owned());
        }

        let has_promises = variant.promises_width || variant.promises_linear;
        let calls_real_subgroups = call.scope == Scope::Subgroup && variant.emulate_width.is_none();
        let needs_subgroups = has_promises || calls_real_subgroups;
        let dimensions = shape.iter().rposition(|extent| *extent > 1).map_or(1, |axis| axis + 1);
        if needs_subgroups && !info.has_operations("basic") {
            return Some("the device has no subgroups".to_owned());
        }
        if needs_subgroups && self.language == Format::Wgsl && dimensions > 1 {
            return Some("wgpu gives lane numbers only to a workgroup of one row".to_owned());
        }

        let probe_failed = observation.is_none() && info.backend != Backend::Simulator;
        if has_promises && (self.width.is_unpinned || probe_failed) {
            return Some("nothing shows that the promises would be true".to_owned());
        }

        let id_has_too_few_axes = call.scope == Scope::Workgroup
            && matches!(call.kind, Kind::Broadcast(axes) if usize::from(axes) < dimensions);
        if variant.is_unlinked && id_has_too_few_axes {
            let reason =
                "OpenCL does not say what an id with fewer coordinates than the workgroup means";
            return Some(reason.to_owned());
        }

        if let Some(flag) = observation.and_then(|observation| self.false_promise(observation)) {
            return Some(format!("{flag} would be a false promise at this shape"));
        }
        missing_type(info, variant.flavour.model(), call.ty.scalar)
    }

    /// The flag of a promise that the variant makes and the observed workgroup breaks, if there is one.
    fn false_promise(&self, observation: &Observation) -> Option<&'static str> {
        let lanes = self.width.lanes;
        if self.variant.promises_width && !observation.has_width(lanes) {
            Some("--subgroup-size")
        } else if self.variant.promises_linear && !observation.is_linear_at(lanes) {
            Some("--assume-linear-layout")
        } else {
            None
        }
    }

    /// Builds the program and chooses the input patterns. `run_seed` is the seed of the whole run.
    pub fn trial(&self, info: &DeviceInfo, shape: [u32; 3], run_seed: u64) -> Trial {
        let mut hasher = DefaultHasher::new();
        run_seed.hash(&mut hasher);
        self.case_id(&self.calls[0], shape).hash(&mut hasher);
        let seed = hasher.finish();
        let digit_bits = Some(shape.iter().product::<u32>().ilog2());
        Trial {
            program: Program { digit_bits, ..self.program(info, seed) },
            shape,
            patterns: self.patterns(shape, seed),
            seed,
        }
    }

    fn patterns(&self, shape: [u32; 3], seed: u64) -> Vec<Pattern> {
        let invocations = shape.iter().product::<u32>() as usize;
        let rng = &mut fastrand::Rng::with_seed(seed);
        let mut patterns = if self.is_sweep {
            Pattern::sweep(invocations, rng)
        } else {
            Pattern::usual(invocations, rng)
        };
        if self.variant.is_unlinked {
            // OpenCL does not specify the results for these, and drivers differ.
            patterns.retain(|pattern| !matches!(pattern, Pattern::Nan | Pattern::SignedZeros));
        }
        // Each workgroup takes one pattern for each round, so the last workgroup may need padding.
        let padded_len = patterns.len().next_multiple_of(self.variant.rounds as usize);
        patterns.resize(padded_len, Pattern::Random);
        patterns
    }

    fn program(&self, info: &DeviceInfo, seed: u64) -> Program {
        let variant = &self.variant;
        let defaults = Program::new(variant.flavour, self.calls.clone(), self.width.requested);
        let lanes = variant.emulate_width.unwrap_or(self.width.lanes);
        let choices = SeededChoices::new(seed, lanes);
        let is_vulkan = info.backend == Backend::Vulkan;
        let is_portable = self.language != Format::Spv;
        // Vulkan keeps infinities and NaNs only if the module asks it to, and both cases need testing.
        let omits_specials = is_vulkan && choices.omits_float_specials;
        Program {
            minor: variant.minor,
            size: variant.size,
            rounds: variant.rounds,
            has_arithmetic: info.has_operations("arithmetic"),
            packs_by_shifts: (is_vulkan || is_portable) && info.features.contains("shaderInt64"),
            is_portable,
            is_finite: omits_specials || !self.can_keep_float_specials(info),
            has_divergence: defaults.has_divergence && self.allows_divergent_calls(),
            rejoins: info.backend == Backend::Simulator,
            holds_results: defaults.is_kernel() && choices.holds_results,
            commutes: choices.commutes,
            lends: variant.lends,
            width_constant: variant.has_open_width.then_some(lanes),
            row_length: choices.row_length,
            stride: choices.row_length.map(|_| choices.cluster),
            cluster: choices.cluster,
            ..defaults
        }
    }

    /// Whether a subgroup call may be put in a divergent branch.
    fn allows_divergent_calls(&self) -> bool {
        // Without one of these classes, or with emulated lanes, the call would go through shared memory.
        // That needs workgroup barriers, so the linker would refuse it.
        let classes = SubgroupOps::VOTE | SubgroupOps::ARITHMETIC | SubgroupOps::BALLOT;
        let can_find_active_lanes = self.variant.ops.is_none_or(|ops| ops.intersects(classes));
        let emulates_several_lanes = self.variant.emulate_width.is_some_and(|width| width != 1);
        // A browser refuses any subgroup call that it cannot prove uniform.
        can_find_active_lanes && !emulates_several_lanes && self.language != Format::Wgsl
    }

    /// Whether the device can be required to preserve infinities and NaNs in all of the batch's types.
    fn can_keep_float_specials(&self, info: &DeviceInfo) -> bool {
        match info.backend {
            Backend::Simulator | Backend::Opencl => true,
            Backend::Webgpu | Backend::Metal => false,
            Backend::Vulkan => {
                // It is the linker that adds the execution mode, and only SPIR-V can express it.
                let can_set_mode = self.language == Format::Spv && !self.variant.is_unlinked;
                let is_supported = |float: Scalar| {
                    let feature = format!("shaderSignedZeroInfNanPreserveFloat{}", float.bits());
                    info.features.contains(&feature)
                };
                let scalars = self.calls.iter().map(|call| call.ty.scalar);
                let mut floats = scalars.filter(|scalar| scalar.class() == Class::Float);
                can_set_mode && is_supported(Scalar::F32) && floats.all(is_supported)
            }
        }
    }
}
