//! The matrix of cases for a device, in batches that each make one module.
//!
//! A batch's contents depend only on the device, never on a filter, so a case that is run again
//! alone meets the same module and the same inputs.

use super::{
    calls::{collectives, is_sample, is_swept, polyfills},
    variant::{self, Variant},
};
use crate::{
    backend::{Backend, DeviceInfo},
    case::{Flavour, Pattern, Program, Size, Trial},
    probe::{Observation, show_shape},
};
use spirv_group::{Format, SubgroupOps as Ops};
use spirv_group_builtins::{Class, Collective, Kind, Model, Operator, Scalar, Scope};
use std::hash::{DefaultHasher, Hash, Hasher};

/// Enough calls to mix types on one scratch, and few enough to compile quickly.
const BATCH: usize = 12;

const QUICK_INVOCATIONS: u32 = 160;

/// One width of a device, with the shapes to run there.
pub struct Width {
    pub requested: Option<u32>,
    pub lanes: u32,
    /// The device has several widths, and this is what an ordinary pipeline gets.
    pub is_unpinned: bool,
    /// Each with what a probe saw. The simulator keeps any promise, so it needs none.
    pub shapes: Vec<([u32; 3], Option<Observation>)>,
}

/// Calls that run together, at each of some shapes in turn.
pub struct Batch<'a> {
    pub variant: Variant,
    pub width: &'a Width,
    pub calls: Vec<Collective>,
    pub shapes: Vec<&'a ([u32; 3], Option<Observation>)>,
    /// Moves a single 1 through the positions, in place of the usual patterns.
    pub is_sweep: bool,
    pub language: Format,
}

pub fn shapes(info: &DeviceInfo, requested: Option<u32>, lanes: u32) -> Vec<[u32; 3]> {
    let rows = [1, lanes - 1, lanes + 3, lanes * lanes + 1, 17, 65].map(|x| [x, 1, 1]);
    let mut shapes = Vec::new();
    for shape in rows.into_iter().chain([
        [2, 3, 5],
        [32, 4, 1],
        [2 * lanes, 1, 1],
        [48, 2, 1],
        info.longest_row(requested),
        [(info.longest_row(requested)[0] / 16).max(1) * 16, 1, 1],
    ]) {
        if info.can_launch(shape, requested) && !shapes.contains(&shape) {
            shapes.push(shape);
        }
    }
    shapes
}

/// Why a device cannot compute with a type, if it cannot.
pub fn missing_type(info: &DeviceInfo, model: Model, scalar: Scalar) -> Option<String> {
    let feature = match (model, scalar) {
        (Model::Kernel, Scalar::F16 | Scalar::F64) => format!("cl_khr_fp{}", scalar.bits()),
        (Model::Kernel, _) => return None,
        (Model::Shader, _) => format!("shader{:?}", scalar.capability()?),
    };
    (!info.features.contains(&feature)).then(|| format!("the device lacks {feature}"))
}

/// How much of the matrix to run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Full,
    /// Each batch runs at one width and shape, and successive batches take the next.
    OneShape,
    /// As `OneShape`, for one batch in every few. Consecutive seeds take different ones.
    Sample {
        seed: u64,
    },
}

/// One batch in this many keeps a run on two cores to about a minute.
fn sample_stride(backend: Backend) -> usize {
    match backend {
        Backend::Simulator => 2,
        Backend::Vulkan | Backend::Webgpu | Backend::Metal => 6,
        Backend::Opencl => 24,
    }
}

pub fn batches<'a>(
    info: &DeviceInfo,
    widths: &'a [Width],
    language: Format,
    extent: Extent,
    driver_oracle: bool,
) -> Vec<Batch<'a>> {
    let models: &[Model] = match info.backend {
        Backend::Vulkan | Backend::Webgpu | Backend::Metal => &[Model::Shader],
        Backend::Opencl => &[Model::Kernel],
        Backend::Simulator => &[Model::Shader, Model::Kernel],
    };
    let for_spirv =
        |model: &Model| variant::all(*model, driver_oracle && info.backend == Backend::Opencl);
    let variants: Vec<Variant> = match language {
        Format::Spv => models.iter().flat_map(for_spirv).collect(),
        _ => variant::in_language(language),
    };
    let mut groups = Vec::new();
    for variant in variants {
        for &scope in variant.scopes {
            let mut calls = if variant.polyfill {
                polyfills()
            } else {
                collectives(variant.flavour.model(), scope)
            };
            calls.retain(|call| variant.takes(call));
            // Source languages have no such types, and WGSL's stubs no complex numbers.
            let is_by_wgsl = language == Format::Wgsl || variant.size == Size::Shared;
            let is_foreign = |call: &Collective| {
                matches!(call.ty.scalar, Scalar::I8 | Scalar::I16 | Scalar::F64)
                    || is_by_wgsl && call.kind == Kind::Fold(Operator::CMul)
            };
            calls.retain(|call| language == Format::Spv || !is_foreign(call));
            let swept: Vec<Collective> = calls
                .iter()
                .copied()
                .filter(|call| is_swept(call) && (variant.in_full)(call))
                .collect();
            groups.extend((!swept.is_empty()).then_some((variant, swept, true)));
            calls.retain(|call| (variant.in_full)(call) || is_sample(call));
            // Calls that must be skipped, or that need gapless lanes, must not take others along.
            let class = |call: &Collective| {
                (
                    missing_type(info, variant.flavour.model(), call.ty.scalar),
                    call.kind.name().contains("Shuffle"),
                    Program::may_diverge(call),
                    call.kind.is_extension(),
                    variant.is_unlinked.then(|| unlinked_class(call)),
                )
            };
            calls.sort_by_cached_key(class);
            for alike in calls.chunk_by(|a, b| class(a) == class(b)) {
                // Dealt like cards, so that neighbours in a batch differ in operator and type.
                let hands = alike.len().div_ceil(if alike[0].kind.is_extension() {
                    BATCH / 2
                } else {
                    BATCH
                });
                groups.extend((0..hands).map(|hand| {
                    (variant, alike.iter().copied().skip(hand).step_by(hands).collect(), false)
                }));
            }
        }
    }
    let (quick, stride) = (extent != Extent::Full, sample_stride(info.backend));
    let (first, stride) = match extent {
        Extent::Sample { seed } => (seed as usize % stride, stride),
        _ => (0, 1),
    };
    let mut batches = Vec::new();
    for (turn, (variant, calls, is_sweep)) in
        groups.into_iter().skip(first).step_by(stride).enumerate()
    {
        for width in widths
            .iter()
            .skip(if quick { turn % widths.len().max(1) } else { 0 })
            .take(if quick { 1 } else { widths.len() })
        {
            let mut shapes: Vec<_> = width.shapes.iter().collect();
            if quick {
                // Only a workgroup's basic folds learn enough from a large shape to be worth its time.
                let is_basic = calls[0].scope == Scope::Workgroup && !calls[0].kind.is_extension();
                let is_small =
                    |shape: &[u32; 3]| shape.iter().product::<u32>() <= QUICK_INVOCATIONS;
                shapes.retain(|(shape, _)| is_small(shape) || is_basic && !is_sweep);
                shapes = vec![shapes[turn / widths.len() % shapes.len()]];
            }
            batches.push(Batch {
                variant,
                width,
                calls: calls.clone(),
                shapes,
                is_sweep,
                language,
            });
        }
    }
    batches
}

/// What an unlinked call needs of a device, or of the workgroup: a class, or a number of axes.
fn unlinked_class(call: &Collective) -> u8 {
    let axes = if let Kind::Broadcast(axes) = call.kind { axes } else { 0 };
    call.kind.lane_op().and_then(|op| op.class()).map_or(axes, |class| class.bits())
}

impl Batch<'_> {
    pub fn case_id(&self, call: &Collective, shape: [u32; 3]) -> String {
        let sweep = if self.is_sweep { "-sweep" } else { "" };
        let width = self.width.requested.unwrap_or(self.width.lanes);
        let own = if self.width.is_unpinned { "/unpinned" } else { "" };
        format!("{call}/{}{sweep}/{}/w{width}{own}", self.variant.name, show_shape(shape))
    }

    /// Why the batch cannot run at a shape, if that is known before linking.
    pub fn obstacle(
        &self,
        info: &DeviceInfo,
        shape: [u32; 3],
        seen: Option<&Observation>,
    ) -> Option<String> {
        let (variant, lanes) = (&self.variant, self.width.lanes);
        let uses_subgroups = variant.promises_width
            || variant.promises_linear
            || self.calls[0].scope == Scope::Subgroup && variant.emulate_width.is_none();
        let is_promised = variant.promises_width || variant.promises_linear;
        let axes = shape.iter().rposition(|extent| *extent > 1).map_or(1, |axis| axis + 1);
        let reason = if variant.minor > info.spirv_minor {
            format!("the device lacks SPIR-V 1.{}", variant.minor)
        } else if variant.flavour == Flavour::Kernel32 && info.backend != Backend::Simulator {
            "32-bit kernels run only on the simulator".to_owned()
        } else if uses_subgroups && !info.has_operations("basic") {
            "the device has no subgroups".to_owned()
        } else if self.language == Format::Wgsl && uses_subgroups && axes > 1 {
            "wgpu gives lane numbers only to a workgroup of one row".to_owned()
        } else if is_promised
            && (self.width.is_unpinned || seen.is_none() && info.backend != Backend::Simulator)
        {
            "nothing shows that the promises would be true".to_owned()
        } else if variant.is_unlinked
            && self.calls[0].scope == Scope::Workgroup
            && matches!(self.calls[0].kind, Kind::Broadcast(own) if usize::from(own) < axes)
        {
            "OpenCL does not say what an id with fewer coordinates than the workgroup means"
                .to_owned()
        } else if variant.promises_width && seen.is_some_and(|seen| !seen.has_width(lanes)) {
            "--subgroup-size would be a false promise at this shape".to_owned()
        } else if variant.promises_linear && seen.is_some_and(|seen| !seen.is_linear_at(lanes)) {
            "--assume-linear-layout would be a false promise at this shape".to_owned()
        } else {
            return missing_type(info, variant.flavour.model(), self.calls[0].ty.scalar);
        };
        Some(reason)
    }

    /// Whether the device must keep infinities and NaNs. Vulkan must only if the module sets a mode,
    /// so half its trials go without.
    fn keeps_specials(&self, info: &DeviceInfo) -> bool {
        let floats =
            self.calls.iter().map(|call| call.ty.scalar).filter(|own| own.class() == Class::Float);
        let mut widths = floats.map(Scalar::bits).chain([32]);
        match info.backend {
            Backend::Simulator | Backend::Opencl => true,
            Backend::Webgpu | Backend::Metal => false,
            Backend::Vulkan => {
                self.language == Format::Spv
                    && !self.variant.is_unlinked
                    && widths.all(|bits| {
                        info.features
                            .contains(&format!("shaderSignedZeroInfNanPreserveFloat{bits}"))
                    })
            }
        }
    }

    pub fn trial(&self, info: &DeviceInfo, shape: [u32; 3], seed: u64) -> Trial {
        let Variant { flavour, minor, size, rounds, .. } = self.variant;
        let mut hasher = DefaultHasher::new();
        (seed, self.case_id(&self.calls[0], shape)).hash(&mut hasher);
        let (seed, count) = (hasher.finish(), shape.iter().product::<u32>() as usize);
        let choose = if self.is_sweep { Pattern::sweep } else { Pattern::usual };
        let mut patterns = choose(count, &mut fastrand::Rng::with_seed(seed));
        if self.variant.is_unlinked {
            // Drivers differ on these, and OpenCL leaves them open.
            patterns.retain(|pattern| !matches!(pattern, Pattern::Nan | Pattern::SignedZeros));
        }
        patterns.resize(patterns.len().next_multiple_of(rounds as usize), Pattern::Random);
        let (has_arithmetic, is_portable) =
            (info.has_operations("arithmetic"), self.language != Format::Spv);
        let packs_by_shifts = (info.backend == Backend::Vulkan || is_portable)
            && info.features.contains("shaderInt64");
        let program = Program::new(flavour, self.calls.clone(), self.width.requested);
        let lanes = self.variant.emulate_width.unwrap_or(self.width.lanes);
        let lengths =
            [None, Some(4), Some(lanes), None, Some(5), Some(2 * lanes), Some(1), Some(16)];
        Trial {
            program: Program {
                minor,
                size,
                rounds,
                has_arithmetic,
                packs_by_shifts,
                is_portable,
                is_finite: !self.keeps_specials(info)
                    || info.backend == Backend::Vulkan && seed / 64 % 2 == 0,
                // Browsers refuse a subgroup call that they cannot prove uniform, and the linker
                // one that would go through shared memory.
                has_divergence: program.has_divergence
                    && self.variant.ops.is_none_or(|ops| {
                        ops.intersects(Ops::VOTE | Ops::ARITHMETIC | Ops::BALLOT)
                    })
                    && self.variant.emulate_width.is_none_or(|width| width == 1)
                    && self.language != Format::Wgsl,
                rejoins: info.backend == Backend::Simulator,
                holds_results: program.is_kernel() && seed / 32 % 2 == 0,
                lends: self.variant.lends,
                width_constant: self.variant.has_open_width.then_some(lanes),
                row_length: lengths[seed as usize % lengths.len()],
                cluster: 1 << lanes.ilog2().min(seed as u32 / 8 % 4),
                ..program
            },
            shape,
            patterns,
            seed,
        }
    }
}
