//! The matrix of cases for a device, in batches that each make one module.
//!
//! A batch's contents depend only on the device, never on a filter, so a case that is run again
//! alone meets the same module and the same inputs.

use super::variant::{self, Variant};
use crate::{
    backend::{Backend, DeviceInfo},
    case::{Flavour, Program, Trial, inputs::Pattern},
    probe::{Observation, show_shape},
};
use spirv_group_builtins::{
    Collective, Direction, Kind, Model, Operation, Operator, Scalar, Scope, Type,
};
use std::hash::{DefaultHasher, Hash, Hasher};

/// Enough calls to mix types on one scratch, and few enough to compile quickly.
const BATCH: usize = 12;
/// OpenCL compilers are several times slower, so a quick run takes only one batch in this many.
const QUICK_OPENCL_STRIDE: usize = 4;

/// One width of a device, with the shapes to run there.
pub struct Width {
    pub requested: Option<u32>,
    pub lanes: u32,
    pub has_barrier_fault: bool,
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
}

pub fn shapes(info: &DeviceInfo, lanes: u32) -> Vec<[u32; 3]> {
    let rows = [1, lanes - 1, lanes + 3, lanes * lanes + 1, 17, 65].map(|x| [x, 1, 1]);
    let mut shapes = Vec::new();
    for shape in
        rows.into_iter().chain([[2, 3, 5], [32, 4, 1], [2 * lanes, 1, 1], info.longest_row()])
    {
        if info.can_launch(shape) && !shapes.contains(&shape) {
            shapes.push(shape);
        }
    }
    shapes
}

/// Every collective of the catalogue in every scalar type, and in one vector type each.
pub fn collectives(model: Model, scope: Scope) -> Vec<Collective> {
    let sizes = &Type::VECTOR_SIZES[..if model == Model::Kernel { 4 } else { 3 }];
    let mut all = Vec::new();
    for (turn, kind) in Kind::all().enumerate().filter(|(_, kind)| kind.scopes().contains(&scope)) {
        // OpenCL C has no shuffle of bool, and a subgroup has one dimension.
        let mut types: Vec<Type> = kind
            .base_types()
            .filter(|ty| !matches!(kind, Kind::Shuffle(_)) || *ty != Type::BOOL)
            .collect();
        if scope == Scope::Subgroup && matches!(kind, Kind::Broadcast(2..)) {
            continue;
        }
        let vector = Type::vector(types[turn % types.len()].scalar, sizes[turn % sizes.len()]);
        types.extend(Some(vector).filter(|ty| kind.accepts(*ty) && !types.contains(ty)));
        // At workgroup scope a divergent fold is the uniform one under another opcode.
        if scope == Scope::Workgroup && matches!(kind, Kind::DivergentFold(_)) {
            types.retain(|ty| ty.components == 1 && ty.scalar.is_plain());
        }
        for ty in types {
            all.extend(kind.operations().iter().map(|&operation| Collective {
                kind,
                scope,
                operation,
                ty,
            }));
        }
    }
    all
}

/// The calls that every variant runs: each kind of collective, and each width of type.
fn is_sample(call: &Collective) -> bool {
    use {Operation::*, Operator::*, Scalar::*};
    call.kind == Kind::BallotBitCount && call.operation == Reduce
        || matches!(
            (call.kind, call.ty.scalar, call.ty.components, call.operation),
            (Kind::Fold(IAdd), I32, 1, _)
                | (Kind::Fold(FAdd), F32, 1, Reduce | InclusiveScan)
                | (Kind::Fold(FMax), F16, 1, Reduce)
                | (Kind::Fold(FMin), F64, 1, ExclusiveScan)
                | (Kind::Fold(SMin), I64, 1, InclusiveScan)
                | (Kind::Fold(SMax), I8, 1, Reduce)
                | (Kind::Fold(CMul), F32, 2, Reduce)
                | (Kind::Any | Kind::Ballot, ..)
                | (Kind::Broadcast(1 | 3), F32, 1, _)
                | (Kind::Shuffle(Direction::Xor), I16, 1, _)
                | (Kind::IntelShuffle(Direction::Down), F32, 1, _)
        )
        || call.scope == Scope::Subgroup
            && (call.kind, call.ty, call.operation)
                == (Kind::DivergentFold(IAdd), Type::WORD, InclusiveScan)
}

fn is_swept(call: &Collective) -> bool {
    let is_sum = matches!(call.kind, Kind::Fold(Operator::IAdd | Operator::FAdd))
        && call.ty.words() == 1
        && call.ty.scalar.is_plain();
    is_sum && call.operation != Operation::ExclusiveScan
        || matches!(call.kind, Kind::All | Kind::Any)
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

/// With `quick`, each batch runs at one width and shape, and successive batches take the next.
pub fn batches<'a>(
    info: &DeviceInfo,
    widths: &'a [Width],
    quick: bool,
    driver_oracle: bool,
) -> Vec<Batch<'a>> {
    let models: &[Model] = match info.backend {
        Backend::Vulkan => &[Model::Shader],
        Backend::Opencl => &[Model::Kernel],
        Backend::Simulator => &[Model::Shader, Model::Kernel],
    };
    let variants = models
        .iter()
        .flat_map(|model| variant::all(*model, driver_oracle && info.backend == Backend::Opencl));
    let mut groups = Vec::new();
    for variant in variants {
        for &scope in variant.scopes {
            let mut calls = collectives(variant.flavour.model(), scope);
            calls.retain(|call| !variant.is_unlinked || is_opencl_builtin(call));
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
                )
            };
            calls.sort_by_cached_key(class);
            for alike in calls.chunk_by(|a, b| class(a) == class(b)) {
                // Dealt like cards, so that neighbours in a batch differ in operator and type.
                let hands = alike.len().div_ceil(BATCH);
                groups.extend((0..hands).map(|hand| {
                    (variant, alike.iter().copied().skip(hand).step_by(hands).collect(), false)
                }));
            }
        }
    }
    let stride = if quick && info.backend == Backend::Opencl { QUICK_OPENCL_STRIDE } else { 1 };
    let mut batches = Vec::new();
    for (turn, (variant, calls, is_sweep)) in groups.into_iter().step_by(stride).enumerate() {
        for width in widths
            .iter()
            .skip(if quick { turn % widths.len().max(1) } else { 0 })
            .take(if quick { 1 } else { widths.len() })
        {
            let mut shapes: Vec<_> = width.shapes.iter().collect();
            if quick {
                shapes = vec![shapes[turn / widths.len() % shapes.len()]];
            }
            batches.push(Batch { variant, width, calls: calls.clone(), shapes, is_sweep });
        }
    }
    batches
}

/// Whether OpenCL 2.0 has it, so that a driver's own version exists.
fn is_opencl_builtin(call: &Collective) -> bool {
    let is_core = call.kind.opcode().is_some_and(|op| (261..=271).contains(&(op as u32)));
    is_core
        && call.ty.components == 1
        && (call.ty.scalar.bits() >= 32 || call.kind.operator().is_some() && call.ty == Type::BOOL)
}

impl Batch<'_> {
    pub fn case_id(&self, call: &Collective, shape: [u32; 3]) -> String {
        let sweep = if self.is_sweep { "-sweep" } else { "" };
        let width = self.width.requested.unwrap_or(self.width.lanes);
        format!("{call}/{}{sweep}/{}/w{width}", self.variant.name, show_shape(shape))
    }

    /// Why the batch cannot run at a shape, if that is known before linking.
    pub fn obstacle(&self, info: &DeviceInfo, seen: Option<&Observation>) -> Option<String> {
        let (variant, lanes) = (&self.variant, self.width.lanes);
        let uses_subgroups = variant.promises_width
            || variant.promises_linear
            || self.calls[0].scope == Scope::Subgroup;
        let reason = if variant.minor > info.spirv_minor {
            format!("the device lacks SPIR-V 1.{}", variant.minor)
        } else if variant.flavour == Flavour::Kernel32 && info.backend != Backend::Simulator {
            "32-bit kernels run only on the simulator".to_owned()
        } else if uses_subgroups && !info.has_operations("basic") {
            "the device has no subgroups".to_owned()
        } else if variant.promises_width && seen.is_some_and(|seen| !seen.has_width(lanes)) {
            "--subgroup-size would be a false promise at this shape".to_owned()
        } else if variant.promises_linear && seen.is_some_and(|seen| !seen.is_linear_at(lanes)) {
            "--assume-linear-layout would be a false promise at this shape".to_owned()
        } else {
            return missing_type(info, variant.flavour.model(), self.calls[0].ty.scalar);
        };
        Some(reason)
    }

    pub fn trial(&self, info: &DeviceInfo, shape: [u32; 3], seed: u64) -> Trial {
        let Variant { flavour, minor, size, rounds, .. } = self.variant;
        let mut hasher = DefaultHasher::new();
        (seed, self.case_id(&self.calls[0], shape)).hash(&mut hasher);
        let (seed, count) = (hasher.finish(), shape.iter().product::<u32>() as usize);
        let choose = if self.is_sweep { Pattern::sweep } else { Pattern::usual };
        let mut patterns = choose(count, &mut fastrand::Rng::with_seed(seed));
        if self.variant.is_unlinked {
            // OpenCL leaves these open.
            patterns.retain(|pattern| !matches!(pattern, Pattern::Nan | Pattern::SignedZeros));
        }
        patterns.resize(patterns.len().next_multiple_of(rounds as usize), Pattern::Random);
        let has_arithmetic = info.has_operations("arithmetic");
        let packs_by_shifts =
            info.backend == Backend::Vulkan && info.features.contains("shaderInt64");
        let program = Program::new(flavour, self.calls.clone(), self.width.requested);
        Trial {
            program: Program { minor, size, rounds, has_arithmetic, packs_by_shifts, ..program },
            shape,
            patterns,
            seed,
        }
    }
}
