//! The calls that the matrix makes.

use spirv_group_builtins::{
    BitRange, Choice, Collective, Direction, Extension, Family, Keys, Kind, LaneMask, LaneOp,
    Model, Operation, Operator, Scalar, Scope, Type,
};
use std::collections::BTreeSet;

/// Every collective of the catalogue in every scalar type, and in one vector type each.
pub fn collectives(model: Model, scope: Scope) -> Vec<Collective> {
    let sizes = &Type::VECTOR_SIZES[..if model == Model::Kernel { 4 } else { 3 }];
    let mut all = Vec::new();
    for (turn, kind) in
        Kind::instructions().enumerate().filter(|(_, kind)| kind.scopes().contains(&scope))
    {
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
            all.extend(
                kind.operations()
                    .iter()
                    .map(|&operation| Collective::new(kind, scope, operation, ty)),
            );
        }
    }
    all.extend(extensions(scope));
    all
}

/// The next of a kind's types in turn, now and then as a vector.
fn type_in_turn(kind: Kind, turn: usize) -> Type {
    let types: Vec<Type> = kind.base_types().collect();
    let ty = types[turn % types.len()];
    Some(Type { components: 2, ..ty })
        .filter(|vector| turn.is_multiple_of(5) && kind.accepts(*vector))
        .unwrap_or(ty)
}

/// Whether another family runs the same body on its operator or keys, so that a share of those will do.
fn is_variation(Extension { family, is_partial, .. }: Extension) -> bool {
    use Family::*;
    is_partial
        || [ScanItems, ReduceItems, Segmented, Strided, WeightedHistogram, WideHistogram]
            .contains(&family)
}

/// These fold the same monoids as the instructions do, so each takes one type and one number of
/// items, in turn. Those on words and floats, which every device has, come in any case.
fn extensions(scope: Scope) -> Vec<Collective> {
    let kinds = Kind::extensions().filter(|kind| kind.scopes().contains(&scope));
    let mut all = Vec::new();
    for (turn, (kind, operation)) in
        kinds.flat_map(|kind| kind.operations().iter().map(move |own| (kind, *own))).enumerate()
    {
        let items = if kind.takes_items() { [1, 4, 3, 2, 1][turn % 5] } else { 1 };
        let is_common = kind.operator().is_some_and(|own| {
            [Operator::IAdd, Operator::FAdd, Operator::FMax, Operator::SMin].contains(&own)
        }) || kind.keys().is_some_and(|keys| keys.range == BitRange::Whole);
        let is_common =
            is_common || kind.operator().is_none() && kind.keys().is_none() && !kind.is_custom();
        if !is_common
            && !kind.is_custom()
            && kind.extension().is_some_and(is_variation)
            && turn % 7 > 1
        {
            continue;
        }
        let plain = [Type::WORD, Scalar::F32.into()]
            .into_iter()
            .filter(|ty| is_common && kind.accepts(*ty));
        let types: BTreeSet<Type> = plain
            .chain([if kind.is_custom() {
                Type::vector(Scalar::I32, 2)
            } else {
                type_in_turn(kind, turn)
            }])
            .collect();
        all.extend(types.into_iter().map(|ty| Collective { kind, scope, operation, ty, items }));
    }
    all
}

/// Each subgroup instruction and mask that a polyfill rebuilds, in one type each.
pub fn polyfills() -> Vec<Collective> {
    use LaneMask::*;
    let kinds = LaneOp::instructions()
        .chain([Equal, AtLeast, Above, AtMost, Below].map(LaneOp::Mask))
        .map(Kind::Polyfill);
    let calls =
        kinds.flat_map(|kind| kind.operations().iter().map(move |own| (kind, *own))).enumerate();
    let new = |(turn, (kind, operation)): (usize, (Kind, Operation))| {
        let ty = match kind.data_operands() {
            0 => Type::WORD,
            _ if turn % 2 == 0 || matches!(kind.lane_op(), Some(LaneOp::All | LaneOp::Any)) => {
                kind.base_types().find(|ty| ty.scalar.bits() == 32).unwrap_or(Type::BOOL)
            }
            _ => type_in_turn(kind, turn),
        };
        Collective::new(kind, Scope::Subgroup, operation, ty)
    };
    calls.map(new).collect()
}

/// The calls that every variant runs: each kind of collective, and each width of type.
pub fn is_sample(call: &Collective) -> bool {
    use {Operation::*, Operator::*, Scalar::*};
    if let Some(Extension { family, choice, is_partial }) = call.kind.extension() {
        use Family::*;
        // Of each family, its commonest choice on its commonest type.
        let is_usual = match (choice, call.ty.scalar) {
            (Choice::Operator(own), scalar) if [Family::Arg, Family::Column].contains(&family) => {
                (own, scalar) == (FMax, F32)
            }
            (Choice::Operator(own), scalar) => {
                (own, scalar) == if family == Family::Each { (FAdd, F32) } else { (IAdd, I32) }
            }
            (Choice::Keys(keys), scalar) => (keys, scalar) == (Keys::PLAIN, I32),
            (Choice::Custom(_), _) => {
                [Custom, CustomWithTotal, Reverse, Segmented, SortPairsBy].contains(&family)
            }
            (Choice::None, scalar) => scalar == if family == Compact { Bool } else { I32 },
        } && (!is_partial || [Scan, Rank].contains(&family))
            && ![ScanItems, StripedToBlocked, WeightedHistogram].contains(&family);
        return is_usual
            && call.operation != InclusiveScan
            && (call.ty.components == 1 || call.kind.is_custom());
    }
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

pub fn is_swept(call: &Collective) -> bool {
    let is_sum = matches!(call.kind, Kind::Fold(Operator::IAdd | Operator::FAdd))
        && call.ty.words() == 1
        && call.ty.scalar.is_plain();
    is_sum && call.operation != Operation::ExclusiveScan
        || matches!(call.kind, Kind::All | Kind::Any)
}

/// Whether OpenCL 2.0 has it, so that a driver's own version exists.
pub fn is_opencl_builtin(call: &Collective) -> bool {
    let is_core = call.kind.opcode().is_some_and(|op| (261..=271).contains(&(op as u32)));
    is_core
        && call.ty.components == 1
        && (call.ty.scalar.bits() >= 32 || call.kind.operator().is_some() && call.ty == Type::BOOL)
}
