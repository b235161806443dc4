//! The values that may differ between invocations, whatever else does.

use super::{affine::Affine, extents::Extents};
use crate::{
    find::{Site, is_bound_to_lanes, lane_op},
    module::{Instruction, Module},
};
use spirv_group_builtins::{
    Direction, Id, Kind, LaneOp, Model, Scope, Verb,
    spirv::{BuiltIn, GroupOperation, Op},
};
use std::fmt;

/// In a skeleton, the instruction set of functions that may give anything.
pub const UNKNOWN_SET: &str = "SpirvGroup.Unknown";

/// Whose agreement is in question.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Among {
    Workgroup,
    Subgroup,
}

#[derive(Clone, Copy, Debug)]
pub enum Source {
    BuiltIn(BuiltIn),
    StageInput,
    Instruction(Op),
    Collective(Kind),
    Volatile,
    Unknown,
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
            Self::Unknown => {
                f.write_str("a built-in function that may give each invocation another result")
            }
        }
    }
}

/// How a result comes to differ.
#[derive(Clone, Copy)]
pub enum Spread {
    Never,
    WithOperands,
    /// With the lane that it reads, and not with the data.
    WithLastOperand,
    Always(Source),
}

/// A component of an input variable, or what makes it differ in a way that has no form.
pub fn input(
    module: &Module,
    variable: Id,
    axis: usize,
    extents: Extents,
    among: Among,
) -> Result<Affine, Source> {
    use BuiltIn::*;
    let builtin = module.builtin(variable).ok_or(Source::StageInput)?;
    let (axis, [x, y, _]) = (axis.min(2), extents);
    let along = |steps: [i64; 3]| [0, 1, 2].map(|at| if extents[at] == 1 { 0 } else { steps[at] });
    let own = along([0, 1, 2].map(|at| i64::from(at == axis)));
    let is_one_subgroup = among == Among::Subgroup;
    Ok(match builtin {
        LocalInvocationId => Affine::id(own, 0),
        GlobalInvocationId => Affine::id(own, extents[axis]),
        LocalInvocationIndex => Affine::id(along([1, x, x.saturating_mul(y)]), 0),
        WorkgroupSize | EnqueuedWorkgroupSize => Affine::constant(extents[axis]),
        GlobalSize => Affine::id([0; 3], extents[axis]),
        // In a Kernel it counts the caller's own subgroup, which may be short.
        SubgroupSize if module.model() == Model::Kernel && !is_one_subgroup => {
            return Err(Source::BuiltIn(builtin));
        }
        SubgroupId if is_one_subgroup => Affine::id([0; 3], 1),
        WorkgroupId | NumWorkgroups | WorkDim | GlobalOffset | SubgroupSize | SubgroupMaxSize
        | DrawIndex | ViewIndex | NumSubgroups | NumEnqueuedSubgroups | DeviceIndex => {
            Affine::id([0; 3], 1)
        }
        _ => return Err(Source::BuiltIn(builtin)),
    })
}

fn of_lanes(op: LaneOp, is_reduction: bool, source: Source, among: Among) -> Spread {
    use LaneOp::*;
    let (agrees, is_idempotent) = match op {
        Width | Subgroups => return Spread::Never,
        BitExtract | FindLowest | FindHighest => return Spread::WithOperands,
        BitCount if is_reduction => return Spread::WithOperands,
        Shuffle(Direction::Index) if among == Among::Subgroup => return Spread::WithLastOperand,
        All | Any | AllEqual | Broadcast | BroadcastFirst => (true, true),
        Fold(operator) if is_reduction => {
            (true, !matches!(operator.row().verb, Verb::Add | Verb::Mul | Verb::Xor))
        }
        Ballot | Members | SubgroupId => (true, false),
        Elect | InverseBallot | BitCount | Shuffle(_) | Fold(_) | Clustered(_) => (false, false),
        QuadBroadcast | QuadSwap | Rotate | ClusteredRotate | Mask(_) | Lane => (false, false),
    };
    match among {
        Among::Subgroup if agrees => Spread::Never,
        _ if is_idempotent => Spread::WithOperands,
        _ => Spread::Always(source),
    }
}

/// For an instruction that stays as it is.
pub fn instruction(module: &Module, instruction: Instruction, among: Among) -> Spread {
    let Some(grammar) = instruction.grammar else { return Spread::WithOperands };
    let (name, source) = (grammar.opname, Source::Instruction(grammar.opcode));
    let has_operation = grammar
        .operands
        .get(3)
        .is_some_and(|own| own.kind == rspirv::grammar::OperandKind::GroupOperation);
    let is_reduction = !has_operation || instruction.word(4) == GroupOperation::Reduce as u32;
    match lane_op(instruction) {
        Some(op) => of_lanes(op, is_reduction, source, among),
        None if name.starts_with("Group") && !name.starts_with("GroupNonUniform") => {
            let is_workgroup = module.constant(instruction.id(3)) == Some(Scope::Workgroup as u32);
            if is_reduction && (is_workgroup || among == Among::Subgroup) {
                Spread::Never
            } else {
                Spread::Always(source)
            }
        }
        // Another invocation may write between two invocations' atomic loads.
        None if name.starts_with("Atomic")
            || instruction.is(Op::ReadClockKHR)
            || is_bound_to_lanes(module, instruction) =>
        {
            Spread::Always(source)
        }
        None if instruction.is(Op::ExtInst)
            && module.imports_set(instruction.id(3), UNKNOWN_SET) =>
        {
            Spread::Always(Source::Unknown)
        }
        None => Spread::WithOperands,
    }
}

/// For a site's output of this number.
pub fn output(site: &Site, number: usize, among: Among) -> Spread {
    let (call, source) = (&site.call, Source::Collective(site.call.kind));
    let is_reduction = call.operations == [spirv_group_builtins::Operation::Reduce];
    let agrees = || {
        call.collectives().all(|collective| {
            (collective.scope == Scope::Workgroup || among == Among::Subgroup)
                && collective.uniform_outputs().is_some_and(|first| number >= first)
        })
    };
    match call.kind {
        Kind::Polyfill(op) => of_lanes(op, is_reduction, source, among),
        Kind::Ballot => of_lanes(LaneOp::Ballot, true, source, among),
        Kind::BallotBitCount => of_lanes(LaneOp::BitCount, is_reduction, source, among),
        Kind::Shuffle(way) | Kind::IntelShuffle(way) => {
            of_lanes(LaneOp::Shuffle(way), true, source, among)
        }
        Kind::Fold(_)
        | Kind::DivergentFold(_)
        | Kind::All
        | Kind::Any
        | Kind::Broadcast(_)
        | Kind::Extension(_) => {
            if agrees() {
                Spread::Never
            } else {
                Spread::Always(source)
            }
        }
    }
}
