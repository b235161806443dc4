//! The calls that the matrix makes.
//!
//! The product of every kind, operation, type and number of items would be far too large. So where the
//! code under test is shared, successive calls take turns with the choices, and each choice is still
//! covered by some call.

use spirv_group_builtins::{
    BitRange, Choice, Collective, Direction, Extension, Family, Keys, Kind, LaneMask, LaneOp,
    Model, Operation, Operator, Scalar, Scope, Type,
};
use std::{collections::BTreeSet, ops::RangeInclusive};

/// The numbers of items per invocation that successive extensions take.
const ITEM_COUNTS: [u32; 5] = [1, 4, 3, 2, 1];
/// One call in this many takes a vector in place of a scalar.
const VECTOR_PERIOD: usize = 5;
/// Of every `VARIATION_PERIOD` uncommon variations, only the first `VARIATIONS_KEPT` are tested.
const VARIATION_PERIOD: usize = 7;
const VARIATIONS_KEPT: usize = 2;
/// The opcodes from `OpGroupAll` to `OpGroupSMax`, which are the collectives of OpenCL 2.0.
const OPENCL_OPCODES: RangeInclusive<u32> = 261..=271;
/// The families that are left out of the sample, because one that is in it has the same routine.
const SHARE_A_ROUTINE: &[Family] = &[
    Family::RowEach,
    Family::ColumnEach,
    Family::RowArg,
    Family::RowTopKStriped,
    Family::Reverse,
    Family::Previous,
    Family::Next,
    Family::SubtractLeft,
    Family::SubtractRight,
    Family::FlagHeadsAfter,
    Family::FlagTails,
    Family::FlagTailsBefore,
    Family::RunLengthWindow,
];

/// Every collective of the catalogue at one scope.
pub fn collectives(model: Model, scope: Scope) -> Vec<Collective> {
    let mut calls = instructions(model, scope);
    calls.extend(extensions(scope));
    calls
}

/// Each of SPIR-V's own collectives, in every scalar type and in one vector type.
fn instructions(model: Model, scope: Scope) -> Vec<Collective> {
    // A Shader's vectors have 2, 3 or 4 components. A Kernel is also tested with 8.
    let size_count = if model == Model::Kernel { 4 } else { 3 };
    let vector_sizes = &Type::VECTOR_SIZES[..size_count];
    let mut calls = Vec::new();
    for (turn, kind) in Kind::instructions().enumerate() {
        // A subgroup has only one dimension.
        let has_too_many_axes = scope == Scope::Subgroup && matches!(kind, Kind::Broadcast(2..));
        if !kind.scopes().contains(&scope) || has_too_many_axes {
            continue;
        }
        let mut types: Vec<Type> = kind.base_types().collect();
        if matches!(kind, Kind::Shuffle(_)) {
            // These are imported under OpenCL C's names, and OpenCL C has no shuffle of a bool.
            types.retain(|ty| *ty != Type::BOOL);
        }
        let vector =
            Type::vector(types[turn % types.len()].scalar, vector_sizes[turn % vector_sizes.len()]);
        if kind.accepts(vector) && !types.contains(&vector) {
            types.push(vector);
        }
        if scope == Scope::Workgroup && matches!(kind, Kind::DivergentFold(_)) {
            // At workgroup scope these are ordinary folds under other opcodes, so a few types are enough.
            types.retain(|ty| ty.components == 1 && ty.scalar.is_plain());
        }
        for ty in types {
            for &operation in kind.operations() {
                calls.push(Collective::new(kind, scope, operation, ty));
            }
        }
    }
    calls
}

/// Pairs each kind with each of its operations.
fn with_operations(kinds: impl Iterator<Item = Kind>) -> impl Iterator<Item = (Kind, Operation)> {
    kinds.flat_map(|kind| kind.operations().iter().map(move |operation| (kind, *operation)))
}

/// One of the types that a kind accepts. Successive turns give different ones.
fn type_in_turn(kind: Kind, turn: usize) -> Type {
    let types: Vec<Type> = kind.base_types().collect();
    let ty = types[turn % types.len()];
    let vector = Type { components: 2, ..ty };
    if turn.is_multiple_of(VECTOR_PERIOD) && kind.accepts(vector) { vector } else { ty }
}

/// Whether an extension is a variation of another, which runs the same body with the same operators or
/// keys. It is then enough to test only some of its operators or keys.
fn is_variation(extension: Extension) -> bool {
    extension.is_partial
        || matches!(
            extension.family,
            Family::ScanItems
                | Family::ReduceItems
                | Family::Segmented
                | Family::Strided
                | Family::RowEach
                | Family::ColumnEach
                | Family::StridedEach
                | Family::ReverseWithTotal
                | Family::WeightedHistogram
                | Family::WideHistogram
        )
}

/// Whether an extension has one of the most used operators, uses whole keys, or has no such choice at all.
fn is_common(kind: Kind) -> bool {
    // These differ little from `StridedEach` and `RowTopK`, which are tested in the common types.
    if matches!(kind.family(), Some(Family::RowEach | Family::ColumnEach | Family::RowTopKStriped))
    {
        return false;
    }
    let has_common_operator = matches!(
        kind.operator(),
        Some(Operator::IAdd | Operator::FAdd | Operator::FMax | Operator::SMin)
    );
    let has_whole_keys = kind.keys().is_some_and(|keys| keys.range == BitRange::Whole);
    let has_no_choice = kind.operator().is_none() && kind.keys().is_none() && !kind.is_custom();
    has_common_operator || has_whole_keys || has_no_choice
}

/// The extensions. They combine values with the same code as the instructions, which are tested in every
/// type. So each extension takes only one type and one number of items, in turn. The common ones also
/// take 32-bit integers and floats, which every device has.
fn extensions(scope: Scope) -> Vec<Collective> {
    let kinds = Kind::extensions().filter(|kind| kind.scopes().contains(&scope));
    let mut calls = Vec::new();
    for (turn, (kind, operation)) in with_operations(kinds).enumerate() {
        let is_uncommon_variation =
            !is_common(kind) && !kind.is_custom() && kind.extension().is_some_and(is_variation);
        if is_uncommon_variation && turn % VARIATION_PERIOD >= VARIATIONS_KEPT {
            continue;
        }
        let mut types = BTreeSet::new();
        // The tests' custom operator and comparator take pairs of words.
        let pair_of_words = Type::vector(Scalar::I32, 2);
        types.insert(if kind.is_custom() { pair_of_words } else { type_in_turn(kind, turn) });
        if is_common(kind) {
            types.extend(
                [Type::WORD, Scalar::F32.into()].into_iter().filter(|ty| kind.accepts(*ty)),
            );
        }
        let items = if kind.takes_items() { ITEM_COUNTS[turn % ITEM_COUNTS.len()] } else { 1 };
        calls.extend(types.into_iter().map(|ty| Collective { kind, scope, operation, ty, items }));
    }
    calls
}

/// Each subgroup instruction and lane mask that a polyfill can rebuild, in one type each.
pub fn polyfills() -> Vec<Collective> {
    use LaneMask::{Above, AtLeast, AtMost, Below, Equal};
    let masks = [Equal, AtLeast, Above, AtMost, Below].map(LaneOp::Mask);
    let kinds = LaneOp::instructions().chain(masks).map(Kind::Polyfill);
    let mut calls = Vec::new();
    for (turn, (kind, operation)) in with_operations(kinds).enumerate() {
        let is_vote = matches!(kind.lane_op(), Some(LaneOp::All | LaneOp::Any));
        let ty = if kind.data_operands() == 0 {
            Type::WORD
        } else if is_vote || turn.is_multiple_of(2) {
            // Every other call takes a type that all devices have.
            kind.base_types().find(|ty| ty.scalar.bits() == 32).unwrap_or(Type::BOOL)
        } else {
            type_in_turn(kind, turn)
        };
        calls.push(Collective::new(kind, Scope::Subgroup, operation, ty));
    }
    calls
}

/// Whether a call is in the sample that every variant runs. The sample has each kind of collective, and
/// each width of type.
pub fn is_sample(call: &Collective) -> bool {
    match call.kind.extension() {
        Some(extension) => is_sample_extension(call, extension),
        None => is_sample_instruction(call),
    }
}

fn is_sample_instruction(call: &Collective) -> bool {
    use {Operation::*, Operator::*, Scalar::*};
    match (call.kind, call.ty.scalar, call.ty.components, call.operation) {
        (Kind::DivergentFold(IAdd), I32, 1, InclusiveScan) => call.scope == Scope::Subgroup,
        (Kind::Fold(IAdd), I32, 1, _)
        | (Kind::Fold(FAdd), F32, 1, Reduce | InclusiveScan)
        | (Kind::Fold(FMax), F16, 1, Reduce)
        | (Kind::Fold(FMin), F64, 1, ExclusiveScan)
        | (Kind::Fold(SMin), I64, 1, InclusiveScan)
        | (Kind::Fold(SMax), I8, 1, Reduce)
        | (Kind::Fold(CMul), F32, 2, Reduce)
        | (Kind::Any | Kind::Ballot, ..)
        | (Kind::BallotBitCount, _, _, Reduce)
        | (Kind::Broadcast(1 | 3), F32, 1, _)
        | (Kind::Shuffle(Direction::Xor), I16, 1, _)
        | (Kind::IntelShuffle(Direction::Down), F32, 1, _) => true,
        _ => false,
    }
}

/// The sample has most families once, with the family's most usual operator or keys and type.
fn is_sample_extension(call: &Collective, extension: Extension) -> bool {
    let family = extension.family;
    let is_covered_by_another =
        matches!(family, Family::ScanItems | Family::StripedToBlocked | Family::WeightedHistogram)
            || (extension.is_partial && !matches!(family, Family::Scan | Family::Rank))
            || SHARE_A_ROUTINE.contains(&family)
            || call.operation == Operation::InclusiveScan;
    let is_builtin_vector = call.ty.components > 1 && !call.kind.is_custom();
    !is_covered_by_another && !is_builtin_vector && has_usual_choice(extension, call.ty.scalar)
}

fn has_usual_choice(extension: Extension, scalar: Scalar) -> bool {
    let family = extension.family;
    match extension.choice {
        Choice::Operator(operator) if matches!(family, Family::Arg | Family::Column) => {
            operator == Operator::FMax && scalar == Scalar::F32
        }
        Choice::Operator(operator) if family == Family::Each => {
            operator == Operator::FAdd && scalar == Scalar::F32
        }
        Choice::Operator(operator) => operator == Operator::IAdd && scalar == Scalar::I32,
        Choice::Keys(keys) if family == Family::DigitRank => {
            keys == Keys { range: BitRange::Low, ..Keys::PLAIN }
        }
        Choice::Keys(keys) => keys == Keys::PLAIN && scalar == Scalar::I32,
        Choice::Custom(_) => matches!(
            family,
            Family::Custom
                | Family::CustomWithTotal
                | Family::ReverseWithTotal
                | Family::Segmented
                | Family::SortPairsBy
        ),
        Choice::None if family == Family::Compact => scalar == Scalar::Bool,
        Choice::None => scalar == Scalar::I32,
    }
}

/// Whether a call is also tested with `Pattern::sweep`, which moves a single 1 through the workgroup.
pub fn is_swept(call: &Collective) -> bool {
    let is_32_bit_sum = matches!(call.kind, Kind::Fold(Operator::IAdd | Operator::FAdd))
        && call.ty.words() == 1
        && call.ty.scalar.is_plain();
    let is_vote = matches!(call.kind, Kind::All | Kind::Any);
    is_vote || (is_32_bit_sum && call.operation != Operation::ExclusiveScan)
}

/// Whether OpenCL 2.0 defines the call, so that a driver has its own version to compare with.
pub fn is_opencl_builtin(call: &Collective) -> bool {
    let has_core_opcode =
        call.kind.opcode().is_some_and(|opcode| OPENCL_OPCODES.contains(&(opcode as u32)));
    let is_vote = call.kind.operator().is_some() && call.ty == Type::BOOL;
    let is_wide_scalar = call.ty.components == 1 && call.ty.scalar.bits() >= 32;
    has_core_opcode && (is_vote || is_wide_scalar)
}
