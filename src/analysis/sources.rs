//! Where divergence starts, and the rule for each built-in, instruction and collective.
//!
//! Whatever has no rule here is divergent.

use super::{
    integers::{Affine, Extents, Term},
    pointers::{is_private, storage_class},
};
use crate::{
    find::{Site, lane_op},
    module::{Instruction, Module},
};
use rspirv::grammar::OperandKind;
use spirv_group_builtins::{
    Direction, Id, Kind, LaneOp, Model, Operation, Scope, Verb,
    spirv::{BuiltIn, GlslStd450Op, GroupOperation, Op, OpenclStd100Op, StorageClass},
};
use std::fmt;

/// In the skeleton of a WGSL source, the instruction set of functions that may give anything.
#[cfg(feature = "naga")]
pub const UNKNOWN_SET: &str = "SpirvGroup.Unknown";

/// The group whose agreement is in question.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Among {
    Workgroup,
    Subgroup,
    /// An aligned run of this many invocations, which is a subgroup under a linear layout.
    Segment(u32),
}

impl Among {
    /// How far the local id varies within the group, in a workgroup of these extents.
    pub fn extents(self, workgroup: Extents) -> Extents {
        let Self::Segment(length) = self else { return workgroup };
        let length = Term::number(length.into());
        let [x, y, _] = workgroup;
        match length.divided_by(x) {
            _ if x.divided_by(length).is_some() => [length, Term::ONE, Term::ONE],
            Some(rows) if y.divided_by(rows).is_some() => [x, rows, Term::ONE],
            _ => workgroup,
        }
    }
}

/// Something that may differ between invocations, whatever else does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    BuiltIn(BuiltIn),
    StageInput,
    Instruction(Op),
    Collective(Kind),
    Volatile,
    /// A load of a buffer that other invocations may be writing.
    Race,
    /// A load of a variable whose address escapes, or through a pointer that cannot be traced.
    UntracedMemory,
    /// The result of an import, of a recursive function, or of an unknown instruction.
    UnknownFunction,
    /// A call after which some invocations may have ended.
    Termination,
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BuiltIn(builtin) => write!(f, "the built-in {builtin:?}"),
            Self::StageInput => f.write_str("a stage input"),
            Self::Instruction(op) if format!("{op:?}").starts_with("Atomic") => {
                f.write_str("the result of an atomic")
            }
            Self::Instruction(op) => write!(f, "the result of Op{op:?}"),
            Self::Collective(kind) => write!(f, "the result of Op{}", kind.name()),
            Self::Volatile => f.write_str("a volatile load"),
            Self::Race => f.write_str("a load of memory that other invocations may be writing"),
            Self::UntracedMemory => {
                f.write_str("a variable that is written or read through a pointer that the linker cannot follow")
            }
            Self::UnknownFunction => {
                f.write_str("a function that may give each invocation another result")
            }
            Self::Termination => f.write_str("a call that may end the invocation"),
        }
    }
}

/// How a result comes to diverge.
#[derive(Clone, Copy)]
pub enum Spread {
    Never,
    /// Each component diverges with the same component of any operand.
    WithComponents,
    WithOperands,
    /// It diverges with the lane that it reads, and not with the data.
    WithLastOperand,
    Always(Source),
}

/// One component of an input variable. It is a source if it has no description as an `Affine`.
pub fn input(
    module: &Module,
    variable: Id,
    component: usize,
    extents: Extents,
    among: Among,
) -> Result<Affine, Source> {
    use BuiltIn::*;
    let builtin = module.builtin(variable).ok_or(Source::StageInput)?;
    let divergent = Source::BuiltIn(builtin);
    let axis = component.min(2);
    let varying = among.extents(extents);
    let ids = |coefficients: [Term; 3]| {
        [0, 1, 2]
            .map(|axis| if varying[axis] == Term::ONE { Term::ZERO } else { coefficients[axis] })
    };
    // A group that is smaller than the workgroup starts at some multiple of its own size.
    let start = |size: Term, whole: bool| if whole { Term::ZERO } else { size };
    let local_id = ids([0, 1, 2].map(|other| Term::number((other == axis).into())));
    let uniform_count = Affine::built_in([Term::ZERO; 3], Term::ONE);
    Ok(match builtin {
        LocalInvocationId => {
            Affine::built_in(local_id, start(varying[axis], varying[axis] == extents[axis]))
        }
        GlobalInvocationId => Affine::built_in(local_id, varying[axis]),
        LocalInvocationIndex => {
            let [x, y, _] = varying;
            let plane = x.times(y).ok_or(divergent)?;
            Affine::built_in(ids([Term::ONE, x, plane]), start(plane, varying == extents))
        }
        WorkgroupSize | EnqueuedWorkgroupSize => Affine::constant(extents[axis]),
        GlobalSize => Affine::built_in([Term::ZERO; 3], extents[axis]),
        // In a Kernel it counts the lanes of the caller's own subgroup, which may be short.
        SubgroupSize if module.model() == Model::Kernel && among != Among::Subgroup => {
            return Err(divergent);
        }
        SubgroupId if among != Among::Workgroup => uniform_count,
        WorkgroupId | NumWorkgroups | WorkDim | GlobalOffset | SubgroupSize | SubgroupMaxSize
        | DrawIndex | ViewIndex | NumSubgroups | NumEnqueuedSubgroups | DeviceIndex => {
            uniform_count
        }
        _ => return Err(divergent),
    })
}

/// Whether every invocation sees the same memory through the same pointer of this storage class.
pub fn is_shared(class: StorageClass) -> bool {
    use StorageClass::*;
    matches!(
        class,
        UniformConstant
            | Uniform
            | PushConstant
            | StorageBuffer
            | PhysicalStorageBuffer
            | CrossWorkgroup
            | Workgroup
            | TaskPayloadWorkgroupEXT
    )
}

fn subgroup_operation(op: LaneOp, is_reduction: bool, source: Source, among: Among) -> Spread {
    use LaneOp::*;
    // The result where the whole subgroup gets the same, and `otherwise` is for a workgroup.
    let per_subgroup = |otherwise| if among == Among::Subgroup { Spread::Never } else { otherwise };
    match op {
        Width | Subgroups => Spread::Never,
        BitExtract | FindLowest | FindHighest => Spread::WithOperands,
        BitCount if is_reduction => Spread::WithOperands,
        // A broadcast whose id may differ is a shuffle.
        Shuffle(Direction::Index) | Broadcast if among == Among::Subgroup => {
            Spread::WithLastOperand
        }
        // Given the same value in every lane, these give the same result in any subgroup.
        All | Any | AllEqual | Broadcast | BroadcastFirst => per_subgroup(Spread::WithOperands),
        Fold(operator) if is_reduction => match operator.row().verb {
            Verb::Add | Verb::Mul | Verb::Xor => per_subgroup(Spread::Always(source)),
            _ => per_subgroup(Spread::WithOperands),
        },
        Ballot | Members | SubgroupId => per_subgroup(Spread::Always(source)),
        Elect | InverseBallot | BitCount | Shuffle(_) | Fold(_) | Clustered(_) | QuadBroadcast
        | QuadSwap | Rotate | ClusteredRotate | Mask(_) | Lane => Spread::Always(source),
    }
}

/// The rule for an `OpExtInst`.
fn extended_instruction(module: &Module, instruction: Instruction) -> Option<Spread> {
    let set = instruction.id(3);
    let number = instruction.word(4);
    if module.imports_set(set, "GLSL.std.450") {
        use GlslStd450Op::*;
        let within = |first, last| (first as u32..=last as u32).contains(&number);
        return match GlslStd450Op::from_u32(number)? {
            InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset => None,
            _ if within(Round, InverseSqrt) || within(FMin, Fma) || within(FindILsb, FindUMsb) => {
                Some(Spread::WithComponents)
            }
            _ => Some(Spread::WithOperands),
        };
    }
    if module.imports_set(set, "OpenCL.std") {
        use OpenclStd100Op::{printf, vload_half, vload_halfn, vloada_halfn, vloadn};
        let touches_memory = matches!(
            OpenclStd100Op::from_u32(number)?,
            vloadn | vload_half | vload_halfn | vloada_halfn | printf
        );
        return (!touches_memory).then_some(Spread::WithOperands);
    }
    module.imports_set(set, "SPV_AMD_shader_trinary_minmax").then_some(Spread::WithComponents)
}

/// The rule for an instruction whose result follows from its operands alone.
fn pure_instruction(op: Op) -> Option<Spread> {
    use Op::*;
    let within = |first: Op, last: Op| (first as u32..=last as u32).contains(&(op as u32));
    let is_componentwise = within(ConvertFToU, Bitcast)
        || within(SNegate, VectorTimesScalar)
        || within(IsNan, BitCount);
    let is_composite = within(VectorExtractDynamic, Transpose)
        || within(MatrixTimesScalar, All)
        || within(SDot, SUDotAccSat);
    let is_constant = within(ConstantTrue, SpecConstantOp) || op == Undef;
    let is_address = within(AccessChain, InBoundsPtrAccessChain) || within(PtrEqual, PtrDiff);
    // An implicit level of detail depends on the neighbouring invocations, so those are left out.
    let reads_constant_image = matches!(
        op,
        SampledImage
            | ImageSampleExplicitLod
            | ImageSampleDrefExplicitLod
            | ImageSampleProjExplicitLod
            | ImageSampleProjDrefExplicitLod
            | ImageFetch
            | ImageGather
            | ImageDrefGather
            | ImageQueryLevels
            | ImageQuerySamples
    ) || within(Image, ImageQuerySize);
    let is_other = matches!(
        op,
        SizeOf
            | ExpectKHR
            | FmaKHR
            | UntypedAccessChainKHR
            | UntypedInBoundsAccessChainKHR
            | UntypedArrayLengthKHR
    );
    if is_componentwise {
        return Some(Spread::WithComponents);
    }
    let is_pure = is_composite || is_constant || is_address || reads_constant_image || is_other;
    is_pure.then_some(Spread::WithOperands)
}

/// Whether an instruction has no effect, and has a result that follows from its operands alone.
pub fn is_pure(module: &Module, instruction: Instruction) -> bool {
    match instruction.op() {
        Some(Op::ExtInst) => extended_instruction(module, instruction).is_some(),
        Some(op) => pure_instruction(op).is_some(),
        None => false,
    }
}

/// The rule for an instruction that is neither a site, a load nor a call.
pub fn instruction(module: &Module, instruction: Instruction, among: Among) -> Spread {
    let Some(grammar) = instruction.grammar else { return Spread::Always(Source::UnknownFunction) };
    let op = grammar.opcode;
    let source = Source::Instruction(op);
    let has_operation =
        grammar.operands.get(3).is_some_and(|operand| operand.kind == OperandKind::GroupOperation);
    let is_reduction = !has_operation || instruction.word(4) == GroupOperation::Reduce as u32;
    if let Some(lane_op) = lane_op(instruction) {
        return subgroup_operation(lane_op, is_reduction, source, among);
    }

    // These are the driver's own collectives, which `--keep-native` leaves in place.
    let is_kept_collective = grammar.opname.starts_with("Group")
        && Kind::instructions().any(|kind| kind.opcode() == Some(op));
    if is_kept_collective {
        let is_workgroup = module.constant(instruction.id(3)) == Some(Scope::Workgroup as u32);
        let is_uniform = is_reduction && (is_workgroup || among == Among::Subgroup);
        return if is_uniform { Spread::Never } else { Spread::Always(source) };
    }

    match op {
        Op::ExtInst => extended_instruction(module, instruction)
            .unwrap_or(Spread::Always(Source::UnknownFunction)),
        // Each invocation's own variables may lie at different addresses.
        Op::ConvertPtrToU | Op::Bitcast
            if storage_class(module, instruction.id(3))
                .is_some_and(|class| is_private(class) || class == StorageClass::Generic)
                && storage_class(module, instruction.id(2)).is_none() =>
        {
            Spread::Always(source)
        }
        _ => pure_instruction(op).unwrap_or(Spread::Always(source)),
    }
}

/// The rule for a site's output with this number.
pub fn output(site: &Site, number: usize, among: Among) -> Spread {
    let call = &site.call;
    let source = Source::Collective(call.kind);
    let is_reduction = call.operations == [Operation::Reduce];
    let as_lane_op = |op| subgroup_operation(op, is_reduction, source, among);
    let is_uniform = || {
        call.collectives().all(|collective| {
            let covers_group = collective.scope == Scope::Workgroup || among == Among::Subgroup;
            covers_group && collective.uniform_outputs().is_some_and(|first| number >= first)
        })
    };
    match call.kind {
        Kind::Polyfill(op) => as_lane_op(op),
        Kind::Ballot => as_lane_op(LaneOp::Ballot),
        Kind::BallotBitCount => as_lane_op(LaneOp::BitCount),
        Kind::Shuffle(direction) | Kind::IntelShuffle(direction) => {
            as_lane_op(LaneOp::Shuffle(direction))
        }
        Kind::Broadcast(_) if call.scopes == [Scope::Subgroup] => as_lane_op(LaneOp::Broadcast),
        Kind::All | Kind::Any if call.scopes == [Scope::Subgroup] => as_lane_op(LaneOp::Any),
        Kind::Fold(_)
        | Kind::DivergentFold(_)
        | Kind::All
        | Kind::Any
        | Kind::Broadcast(_)
        | Kind::Extension(_) => {
            if is_uniform() {
                Spread::Never
            } else {
                Spread::Always(source)
            }
        }
    }
}
