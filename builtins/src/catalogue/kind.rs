//! What a collective does, whatever its scope and type. The rows of SPIR-V's own collectives are here.

use super::{
    extension::{Choice, Extension, Keys, UserFunction},
    family::Family,
    group::{Direction, Operation, Scope},
    lane::LaneOp,
    operand::{Holds, Operand, Uniform},
    operator::Operator,
    row::{Choices, Row, Types},
    types::{Class, Scalar, Type},
};
use rspirv::spirv::Op;

/// One entry of the catalogue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Fold(Operator),
    /// A fold over just the lanes that reach it.
    DivergentFold(Operator),
    All,
    Any,
    /// A broadcast whose source has an id with this many coordinates.
    Broadcast(u8),
    Shuffle(Direction),
    /// A shuffle of `SPV_INTEL_subgroups`, whose up and down continue into a second value.
    IntelShuffle(Direction),
    Ballot,
    BallotBitCount,
    /// A collective that only our headers name.
    Extension(Extension),
    /// A subgroup instruction that is rebuilt because the target lacks it.
    Polyfill(LaneOp),
}

const FOLD: Row = Row {
    scopes: &Scope::ALL,
    operations: &Operation::ALL,
    outputs: &[Operand::FOLD],
    ..Row::PLAIN
};
const VOTE: Row = Row {
    noun: Some("vote"),
    types: Types::Only(Type::BOOL),
    operations: &[Operation::Reduce],
    ..FOLD
};
const SHUFFLE: Row = Row {
    noun: Some("shuffle"),
    scopes: &[Scope::Subgroup],
    inputs: &[Operand::X, Operand::LANE],
    ..Row::PLAIN
};
const ACROSS_TWO: Row =
    Row { inputs: &[Operand::X, Operand::new("y", Holds::Data), Operand::LANE], ..SHUFFLE };
const BALLOT: Row = Row { noun: Some("ballot"), inputs: &[Operand::X], ..SHUFFLE };

const fn with_id(axes: u8) -> [Operand; 2] {
    [Operand::X, Operand::new("id", Holds::Id(axes)).uniform()]
}
static WITH_ID: [[Operand; 2]; 3] = [with_id(1), with_id(2), with_id(3)];

impl Kind {
    pub fn row(self) -> Row {
        use Direction::*;
        match self {
            Self::Extension(extension) => extension.family.row(),
            Self::Polyfill(op) => op.row(),
            Self::Fold(_) => Row { meaning: "the {} of the group's values", ..FOLD },
            Self::DivergentFold(_) => {
                Row { meaning: "the {} of the values in the lanes that reach the call", ..FOLD }
            }
            Self::All => Row { meaning: "whether the predicate holds in every invocation", ..VOTE },
            Self::Any => Row { meaning: "whether the predicate holds in some invocation", ..VOTE },
            Self::Broadcast(axes) => Row {
                noun: Some("broadcast"),
                meaning: "the value of the invocation with the given id",
                types: Types::Any,
                inputs: &WITH_ID[usize::from(axes.clamp(1, 3)) - 1],
                ..VOTE
            },
            Self::Shuffle(Index) | Self::IntelShuffle(Index) => {
                Row { meaning: "the value of lane n", ..SHUFFLE }
            }
            Self::Shuffle(Xor) | Self::IntelShuffle(Xor) => {
                Row { meaning: "the value of this lane xor n", ..SHUFFLE }
            }
            Self::Shuffle(Up) => Row { meaning: "the value n lanes below", ..SHUFFLE },
            Self::Shuffle(Down) => Row { meaning: "the value n lanes above", ..SHUFFLE },
            Self::IntelShuffle(Up) => Row {
                meaning: "the second value n lanes below, running on into the first",
                ..ACROSS_TWO
            },
            Self::IntelShuffle(Down) => Row {
                meaning: "the first value n lanes above, running on into the second",
                ..ACROSS_TWO
            },
            Self::Ballot => Row {
                meaning: "a mask of the lanes whose predicate is true",
                types: Types::Only(Type::BOOL),
                outputs: const { &[Operand::new("lanes", Holds::Ballot)] },
                ..BALLOT
            },
            Self::BallotBitCount => Row {
                meaning: "how many of a ballot's bits are set",
                types: Types::Only(Type::BALLOT),
                operations: &Operation::ALL,
                outputs: const { &[Operand::new("count", Holds::Word)] },
                ..BALLOT
            },
        }
    }

    /// The instruction with this meaning. Complex multiplication exists only as a symbol.
    pub fn opcode(self) -> Option<Op> {
        Some(match self {
            Self::Fold(operator) => operator.row().group?,
            Self::DivergentFold(operator) => operator.row().divergent?,
            Self::All => Op::GroupAll,
            Self::Any => Op::GroupAny,
            Self::Broadcast(_) => Op::GroupBroadcast,
            Self::Shuffle(direction) => LaneOp::Shuffle(direction).opcode()?,
            Self::IntelShuffle(Direction::Index) => Op::SubgroupShuffleINTEL,
            Self::IntelShuffle(Direction::Xor) => Op::SubgroupShuffleXorINTEL,
            Self::IntelShuffle(Direction::Up) => Op::SubgroupShuffleUpINTEL,
            Self::IntelShuffle(Direction::Down) => Op::SubgroupShuffleDownINTEL,
            Self::Ballot => Op::GroupNonUniformBallot,
            Self::BallotBitCount => Op::GroupNonUniformBallotBitCount,
            Self::Polyfill(op) => op.opcode()?,
            Self::Extension(_) => return None,
        })
    }

    /// The operator that it folds with. Votes are folds of booleans.
    pub fn operator(self) -> Option<Operator> {
        match self {
            Self::Fold(operator) | Self::DivergentFold(operator) => Some(operator),
            Self::All => Some(Operator::LogicalAnd),
            Self::Any => Some(Operator::LogicalOr),
            Self::Extension(extension) => extension.operator(),
            Self::Polyfill(op) => op.operator(),
            Self::Broadcast(_)
            | Self::Shuffle(_)
            | Self::IntelShuffle(_)
            | Self::Ballot
            | Self::BallotBitCount => None,
        }
    }

    /// The kinds that SPIR-V and OpenCL name.
    pub fn instructions() -> impl Iterator<Item = Self> {
        let operators = Operator::ALL.iter().copied();
        let divergent = operators.clone().filter(|operator| operator.row().divergent.is_some());
        (operators.map(Self::Fold))
            .chain(divergent.map(Self::DivergentFold))
            .chain([Self::All, Self::Any])
            .chain([1, 2, 3].map(Self::Broadcast))
            .chain(Direction::ALL.map(Self::Shuffle))
            .chain(Direction::ALL.map(Self::IntelShuffle))
            .chain([Self::Ballot, Self::BallotBitCount])
    }

    /// The kinds that only our headers name.
    pub fn extensions() -> impl Iterator<Item = Self> {
        let all = Family::ALL.iter().flat_map(|family| family.extensions());
        all.filter(|extension| extension.has_meaning()).map(Self::Extension)
    }

    pub fn of_family(family: Family, choice: Choice) -> Self {
        Self::Extension(Extension { family, choice, is_partial: false })
    }

    pub fn extension(self) -> Option<Extension> {
        if let Self::Extension(extension) = self { Some(extension) } else { None }
    }

    pub fn family(self) -> Option<Family> {
        Some(self.extension()?.family)
    }

    pub fn lane_op(self) -> Option<LaneOp> {
        if let Self::Polyfill(op) = self { Some(op) } else { None }
    }

    pub fn is_extension(self) -> bool {
        self.extension().is_some()
    }

    /// Whether the bare instruction is one that drivers implement themselves.
    pub fn is_standard_instruction(self) -> bool {
        matches!(self, Self::Shuffle(_) | Self::Ballot | Self::BallotBitCount | Self::Polyfill(_))
    }

    /// The instruction's name without its `Op`, or a name in that style.
    pub fn name(self) -> String {
        let unnamed = match self.lane_op() {
            Some(LaneOp::Mask(_)) => "SubgroupMask",
            Some(_) => "SubgroupBuiltIn",
            None => "GroupCMulINTEL",
        };
        let name =
            self.opcode().map(|op| format!("{op:?}")).or(self.extension().map(Extension::name));
        name.unwrap_or_else(|| unnamed.to_owned())
    }

    pub fn keys(self) -> Option<Keys> {
        self.extension()?.keys()
    }

    /// Whether it calls one of the user's functions, and so can take any of the user's types.
    pub fn is_custom(self) -> bool {
        self.user_function().is_some()
    }

    pub fn user_function(self) -> Option<UserFunction> {
        if let Choice::Custom(function) = self.extension()?.choice { Some(function) } else { None }
    }

    /// Whether at subgroup scope it takes just the lanes that reach it.
    pub fn takes_any_lanes(self) -> bool {
        matches!(self, Self::DivergentFold(_) | Self::Ballot | Self::Polyfill(_))
    }

    pub fn inputs(self) -> Vec<Operand> {
        self.extension().map_or_else(|| self.row().inputs.to_vec(), Extension::inputs)
    }

    /// Whether it reduces each of an invocation's items by itself.
    pub fn reduces_each(self) -> bool {
        use Family::{ColumnEach, Each, RowEach, StridedEach};
        matches!(self.family(), Some(Each | RowEach | ColumnEach | StridedEach))
    }

    /// Whether it reduces columns. Its `length` is then a stride through the whole workgroup.
    pub fn reduces_columns(self) -> bool {
        matches!(self.family(), Some(Family::Column | Family::ColumnEach))
    }

    pub fn is_reverse_scan(self) -> bool {
        matches!(self.family(), Some(Family::Reverse | Family::ReverseWithTotal))
    }

    /// Whether it is an argmin or an argmax.
    pub fn is_arg(self) -> bool {
        self.row().choices == Choices::Extrema
    }

    /// Whether it is the top-k of a row or a subgroup, which gives each invocation one of the best keys.
    pub fn picks_keys(self) -> bool {
        matches!(self.family(), Some(Family::RowTopK | Family::RowTopKStriped | Family::LaneTopK))
    }

    /// Whether it takes the length of a row.
    pub fn has_length(self) -> bool {
        self.row().inputs.iter().any(|operand| operand.name == Operand::LENGTH.name)
    }

    /// Whether a call at workgroup scope orders the user's shared memory, as a barrier would.
    ///
    /// Every call over the whole workgroup does, under every strategy. A row, column or strided
    /// call does not, since it may run within subgroups. A call at subgroup scope never does, so
    /// for a kind that has both scopes, check the call's scope as well.
    pub fn orders_shared_memory(self) -> bool {
        self.scopes().contains(&Scope::Workgroup) && !self.has_length()
    }

    /// Whether an invocation may give more than one value.
    pub fn takes_items(self) -> bool {
        self.row().inputs.iter().any(|operand| operand.is_per_item)
    }

    pub fn scopes(self) -> &'static [Scope] {
        self.row().scopes
    }

    pub fn takes_scope(self) -> bool {
        !matches!(self, Self::IntelShuffle(_))
    }

    pub fn takes_operation(self) -> bool {
        self.operations().len() > 1
    }

    pub fn operations(self) -> &'static [Operation] {
        self.row().operations
    }

    /// How many operands have the collective's own type.
    pub fn data_operands(self) -> usize {
        self.inputs().iter().filter(|operand| operand.holds == Holds::Data).count()
    }

    /// How many words follow the data: a source, an index, a length or a range of bits.
    pub fn coordinates(self) -> usize {
        let words =
            |operand: Operand| if let Holds::Id(axes) = operand.holds { axes.into() } else { 1 };
        self.inputs().into_iter().filter(Operand::is_coordinate).map(words).sum()
    }

    /// If the whole group must give the same value for the coordinate of this number, its name in
    /// messages.
    pub fn uniform_coordinate(self, number: usize) -> Option<&'static str> {
        let operand =
            self.inputs().into_iter().filter(Operand::is_coordinate).take(number + 1).last()?;
        (operand.uniform == Uniform::Always).then_some(operand.label)
    }

    pub fn accepts(self, ty: Type) -> bool {
        let has_type = match self.row().types {
            Types::Any => true,
            Types::Numbers => ty.components == 1 && ty.scalar.class() != Class::Bool,
            Types::Only(only) => ty == only,
        };
        // `AllEqual` has the operator of its vote, which says nothing about the values that it compares.
        let compares = self == Self::Polyfill(LaneOp::AllEqual);
        has_type && (compares || self.operator().is_none_or(|operator| operator.accepts(ty)))
    }

    /// The smallest type that it takes for each scalar.
    pub fn base_types(self) -> impl Iterator<Item = Type> {
        Scalar::ALL.into_iter().filter_map(move |scalar| {
            let mut types = [1, 2, 4].map(|size| Type::vector(scalar, size)).into_iter();
            types.find(|ty| self.accepts(*ty))
        })
    }

    /// The type of its first result.
    pub fn result(self, ty: Type) -> Type {
        self.row().outputs[0].holds.ty(ty)
    }

    /// What it returns, as a phrase for the manual.
    pub fn meaning(self) -> String {
        let result = self.operator().map(Operator::result_name).unwrap_or_default();
        self.row().meaning.replace("{}", &result)
    }
}
