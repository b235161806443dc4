//! Builds the matrix of cases for a device, as batches that each become one module.
//!
//! A batch's contents depend only on the device, and never on a filter. So when a case is repeated by
//! itself, it runs in the same module with the same inputs.

pub use super::batch::{Batch, Width, missing_type};
use super::{
    calls::{collectives, is_sample, is_swept, polyfills},
    variant::{self, Variant},
};
use crate::{
    backend::{Backend, DeviceInfo},
    case::{Program, Size},
    probe::Observation,
};
use spirv_group::Format;
use spirv_group_builtins::{Collective, Kind, Model, Operator, Scalar, Scope};

/// The most calls in a batch. This is enough for several types to share one scratch buffer, and few
/// enough to compile quickly.
const INSTRUCTIONS_PER_BATCH: usize = 12;
/// Extensions have larger bodies, so their batches are smaller.
const EXTENSIONS_PER_BATCH: usize = INSTRUCTIONS_PER_BATCH / 2;
/// In a quick run, most batches avoid workgroups that have more invocations than this.
const QUICK_MAX_INVOCATIONS: u32 = 160;

/// The workgroup shapes to test at one width. `lanes` is the real width.
pub fn shapes(info: &DeviceInfo, requested: Option<u32>, lanes: u32) -> Vec<[u32; 3]> {
    let row = |invocations: u32| [invocations, 1, 1];
    let longest_row = info.longest_row(requested)[0];
    let candidates = [
        row(1),
        // Less than one subgroup, and one subgroup followed by a short one.
        row(lanes - 1),
        row(lanes + 3),
        // More subgroups than one subgroup has lanes.
        row(lanes * lanes + 1),
        // One more than a power of two.
        row(17),
        row(65),
        [2, 3, 5],
        [32, 4, 1],
        row(2 * lanes),
        [48, 2, 1],
        // The device's limit, and that limit rounded down to a multiple of 16.
        row(longest_row),
        row((longest_row / 16).max(1) * 16),
    ];
    let mut shapes = Vec::new();
    for shape in candidates {
        if info.can_launch(shape, requested) && !shapes.contains(&shape) {
            shapes.push(shape);
        }
    }
    shapes
}

/// How much of the matrix to run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// Every batch, at every width and shape.
    Full,
    /// Every batch, at one width and one shape. Successive batches take different ones.
    OneShape,
    /// Like `OneShape`, but only one batch in every few. Consecutive seeds choose different batches.
    Sample { seed: u64 },
}

/// A sample takes one batch in this many, which keeps a run on two cores to about a minute.
fn sample_stride(backend: Backend) -> usize {
    match backend {
        Backend::Simulator => 2,
        Backend::Vulkan | Backend::Webgpu | Backend::Metal => 6,
        Backend::Opencl => 24,
    }
}

/// The contents of a batch, before it is given a width and shapes.
struct CallSet {
    variant: Variant,
    calls: Vec<Collective>,
    is_sweep: bool,
}

impl CallSet {
    fn at<'a>(
        &self,
        width: &'a Width,
        shapes: Vec<&'a ([u32; 3], Option<Observation>)>,
        language: Format,
    ) -> Batch<'a> {
        let calls = self.calls.clone();
        Batch { variant: self.variant, width, calls, shapes, is_sweep: self.is_sweep, language }
    }

    /// The shapes from which a quick run chooses. Large shapes are slow, so they are used only for the
    /// basic workgroup collectives, whose strategies depend most on the size.
    fn quick_shapes<'a>(&self, width: &'a Width) -> Vec<&'a ([u32; 3], Option<Observation>)> {
        let call = &self.calls[0];
        let allows_large =
            call.scope == Scope::Workgroup && !call.kind.is_extension() && !self.is_sweep;
        let is_small = |shape: &[u32; 3]| shape.iter().product::<u32>() <= QUICK_MAX_INVOCATIONS;
        width.shapes.iter().filter(|(shape, _)| allows_large || is_small(shape)).collect()
    }
}

/// The batches to run on a device.
pub fn batches<'a>(
    info: &DeviceInfo,
    widths: &'a [Width],
    language: Format,
    extent: Extent,
    driver_oracle: bool,
) -> Vec<Batch<'a>> {
    let mut sets = Vec::new();
    for variant in variants(info.backend, language, driver_oracle) {
        for &scope in variant.scopes {
            sets.extend(call_sets(info, variant, scope, language));
        }
    }
    if let Extent::Sample { seed } = extent {
        let stride = sample_stride(info.backend);
        sets = sets.into_iter().skip(seed as usize % stride).step_by(stride).collect();
    }

    let mut batches = Vec::new();
    for (turn, set) in sets.iter().enumerate() {
        if extent == Extent::Full {
            for width in widths {
                batches.push(set.at(width, width.shapes.iter().collect(), language));
            }
        } else if !widths.is_empty() {
            // The width changes with each batch, and the shape changes each time the widths repeat.
            let width = &widths[turn % widths.len()];
            let shapes = set.quick_shapes(width);
            let shape = shapes[turn / widths.len() % shapes.len()];
            batches.push(set.at(width, vec![shape], language));
        }
    }
    batches
}

fn variants(backend: Backend, language: Format, driver_oracle: bool) -> Vec<Variant> {
    if language != Format::Spv {
        return variant::in_language(language);
    }
    let models: &[Model] = match backend {
        Backend::Vulkan | Backend::Webgpu | Backend::Metal => &[Model::Shader],
        Backend::Opencl => &[Model::Kernel],
        Backend::Simulator => &[Model::Shader, Model::Kernel],
    };
    let with_driver_oracle = driver_oracle && backend == Backend::Opencl;
    models.iter().flat_map(|model| variant::all(*model, with_driver_oracle)).collect()
}

/// Divides the calls that one variant makes at one scope into sets that each fit in a module.
fn call_sets(info: &DeviceInfo, variant: Variant, scope: Scope, language: Format) -> Vec<CallSet> {
    let mut calls =
        if variant.polyfill { polyfills() } else { collectives(variant.flavour.model(), scope) };
    calls.retain(|call| variant.takes(call) && is_expressible(call, &variant, language));

    let mut sets = Vec::new();
    let swept: Vec<Collective> =
        calls.iter().copied().filter(|call| is_swept(call) && (variant.in_full)(call)).collect();
    if !swept.is_empty() {
        sets.push(CallSet { variant, calls: swept, is_sweep: true });
    }

    calls.retain(|call| (variant.in_full)(call) || is_sample(call));
    let needs = |call: &Collective| Needs::of(call, info, &variant);
    calls.sort_by_cached_key(needs);
    for compatible in calls.chunk_by(|left, right| needs(left) == needs(right)) {
        let is_extension = compatible[0].kind.is_extension();
        let capacity = if is_extension { EXTENSIONS_PER_BATCH } else { INSTRUCTIONS_PER_BATCH };
        let set_count = compatible.len().div_ceil(capacity);
        // The calls are dealt out like cards, so that neighbours in a set differ in operator and type.
        for first in 0..set_count {
            let calls = compatible.iter().copied().skip(first).step_by(set_count).collect();
            sets.push(CallSet { variant, calls, is_sweep: false });
        }
    }
    sets
}

/// Whether a call can be written in the output language.
fn is_expressible(call: &Collective, variant: &Variant, language: Format) -> bool {
    if language == Format::Spv {
        return true;
    }
    let has_portable_type = !matches!(call.ty.scalar, Scalar::I8 | Scalar::I16 | Scalar::F64);
    // A module with two entry points reaches MSL and HLSL by way of WGSL, which has no complex numbers.
    let goes_through_wgsl = language == Format::Wgsl || variant.size == Size::Shared;
    let is_complex = call.kind == Kind::Fold(Operator::CMul);
    has_portable_type && !(goes_through_wgsl && is_complex)
}

/// What a call needs from the device or the module. Only calls with equal needs share a batch. Otherwise
/// one call could cause the others to be skipped, or restrict the lane layouts that they are tested on.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Needs {
    missing_type: Option<String>,
    /// A shuffle needs lanes that are numbered without gaps.
    is_shuffle: bool,
    may_diverge: bool,
    is_extension: bool,
    /// For a call that the driver runs itself, the result of `unlinked_requirement`.
    from_driver: Option<u8>,
}

impl Needs {
    fn of(call: &Collective, info: &DeviceInfo, variant: &Variant) -> Self {
        Self {
            missing_type: missing_type(info, variant.flavour.model(), call.ty.scalar),
            is_shuffle: call.kind.name().contains("Shuffle"),
            may_diverge: Program::may_diverge(call),
            is_extension: call.kind.is_extension(),
            from_driver: variant.is_unlinked.then(|| unlinked_requirement(call)),
        }
    }
}

/// A number that stands for what an unlinked call requires. For a subgroup instruction that is its class
/// of operations, and for a broadcast it is the number of axes in its id.
fn unlinked_requirement(call: &Collective) -> u8 {
    if let Some(class) = call.kind.lane_op().and_then(|op| op.class()) {
        return class.bits();
    }
    if let Kind::Broadcast(axes) = call.kind { axes } else { 0 }
}
