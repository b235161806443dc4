//! The catalogue: every collective, described once.

mod operator;
mod types;

pub(crate) use operator::Combine;
pub use operator::{Identity, Operator, Row, Sign};
pub use types::{Class, Scalar, Type};

use rspirv::spirv::Op;
use std::fmt;

/// Which invocations take part. The numbers are SPIR-V's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    Workgroup = 2,
    Subgroup = 3,
}

impl Scope {
    pub const ALL: [Self; 2] = [Self::Workgroup, Self::Subgroup];
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Workgroup => "workgroup",
            Self::Subgroup => "subgroup",
        })
    }
}

/// Which values go into an invocation's result. The numbers are SPIR-V's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Operation {
    Reduce = 0,
    InclusiveScan = 1,
    ExclusiveScan = 2,
}

impl Operation {
    pub const ALL: [Self; 3] = [Self::Reduce, Self::InclusiveScan, Self::ExclusiveScan];
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Reduce => "reduce",
            Self::InclusiveScan => "inclusive-scan",
            Self::ExclusiveScan => "exclusive-scan",
        })
    }
}

/// How a shuffle's operand names the lane to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Direction {
    Index,
    Xor,
    Up,
    Down,
}

impl Direction {
    pub const ALL: [Self; 4] = [Self::Index, Self::Xor, Self::Up, Self::Down];
}

/// What a collective does, whatever its scope and type: one instruction of the catalogue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Fold(Operator),
    /// A fold over just the lanes that reach it.
    DivergentFold(Operator),
    All,
    Any,
    /// The source's id has this many coordinates.
    Broadcast(u8),
    Shuffle(Direction),
    /// SPV_INTEL_subgroups' form, where up and down run on into a second value.
    IntelShuffle(Direction),
    Ballot,
    BallotBitCount,
}

impl Kind {
    pub fn all() -> impl Iterator<Item = Self> {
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

    /// The instruction with this meaning. Complex multiplication exists only as a symbol.
    pub fn opcode(self) -> Option<Op> {
        Some(match self {
            Self::Fold(operator) => operator.row().group?,
            Self::DivergentFold(operator) => operator.row().divergent?,
            Self::All => Op::GroupAll,
            Self::Any => Op::GroupAny,
            Self::Broadcast(_) => Op::GroupBroadcast,
            Self::Shuffle(Direction::Index) => Op::GroupNonUniformShuffle,
            Self::Shuffle(Direction::Xor) => Op::GroupNonUniformShuffleXor,
            Self::Shuffle(Direction::Up) => Op::GroupNonUniformShuffleUp,
            Self::Shuffle(Direction::Down) => Op::GroupNonUniformShuffleDown,
            Self::IntelShuffle(Direction::Index) => Op::SubgroupShuffleINTEL,
            Self::IntelShuffle(Direction::Xor) => Op::SubgroupShuffleXorINTEL,
            Self::IntelShuffle(Direction::Up) => Op::SubgroupShuffleUpINTEL,
            Self::IntelShuffle(Direction::Down) => Op::SubgroupShuffleDownINTEL,
            Self::Ballot => Op::GroupNonUniformBallot,
            Self::BallotBitCount => Op::GroupNonUniformBallotBitCount,
        })
    }

    /// Whether the bare instruction is one that drivers implement themselves.
    pub fn is_standard_instruction(self) -> bool {
        matches!(self, Self::Shuffle(_) | Self::Ballot | Self::BallotBitCount)
    }

    /// The instruction's name without its `Op`.
    pub fn name(self) -> String {
        self.opcode().map_or_else(|| "GroupCMulINTEL".to_owned(), |op| format!("{op:?}"))
    }

    /// The operator that it folds with. Votes are folds of booleans.
    pub fn operator(self) -> Option<Operator> {
        match self {
            Self::Fold(operator) | Self::DivergentFold(operator) => Some(operator),
            Self::All => Some(Operator::LogicalAnd),
            Self::Any => Some(Operator::LogicalOr),
            _ => None,
        }
    }

    pub fn scopes(self) -> &'static [Scope] {
        match self {
            Self::Shuffle(_) | Self::IntelShuffle(_) | Self::Ballot | Self::BallotBitCount => {
                &[Scope::Subgroup]
            }
            _ => &Scope::ALL,
        }
    }

    pub fn takes_scope(self) -> bool {
        !matches!(self, Self::IntelShuffle(_))
    }

    pub fn takes_operation(self) -> bool {
        matches!(self, Self::Fold(_) | Self::DivergentFold(_) | Self::BallotBitCount)
    }

    /// The operations that it has. Those that take none count as reductions.
    pub fn operations(self) -> &'static [Operation] {
        if self.takes_operation() { &Operation::ALL } else { &[Operation::Reduce] }
    }

    pub fn data_operands(self) -> usize {
        1 + usize::from(matches!(self, Self::IntelShuffle(Direction::Up | Direction::Down)))
    }

    /// How many words say which invocation to read.
    pub fn coordinates(self) -> usize {
        match self {
            Self::Broadcast(coordinates) => coordinates.into(),
            Self::Shuffle(_) | Self::IntelShuffle(_) => 1,
            _ => 0,
        }
    }

    pub fn accepts(self, ty: Type) -> bool {
        match self {
            Self::Fold(operator) | Self::DivergentFold(operator) => operator.accepts(ty),
            Self::All | Self::Any | Self::Ballot => ty == Type::BOOL,
            Self::BallotBitCount => ty == Type::BALLOT,
            Self::Broadcast(_) | Self::Shuffle(_) | Self::IntelShuffle(_) => true,
        }
    }

    /// The smallest type that it takes for each scalar.
    pub fn base_types(self) -> impl Iterator<Item = Type> {
        Scalar::ALL.into_iter().filter_map(move |scalar| {
            [1, 2, 4]
                .map(|size| Type::vector(scalar, size))
                .into_iter()
                .find(|ty| self.accepts(*ty))
        })
    }

    pub fn result(self, ty: Type) -> Type {
        match self {
            Self::Ballot => Type::BALLOT,
            Self::BallotBitCount => Type::WORD,
            _ => ty,
        }
    }

    /// What it returns, for people.
    pub fn meaning(self) -> String {
        let fold = |operator: Operator| {
            let sign = match operator.row().sign {
                Some(Sign::Signed) => "signed ",
                Some(Sign::Unsigned) => "unsigned ",
                None => "",
            };
            format!("{sign}{}", operator.row().stem.replace('_', " "))
        };
        match self {
            Self::Fold(operator) => return format!("{} over the group", fold(operator)),
            Self::DivergentFold(operator) => {
                return format!("{} over the lanes that reach the call", fold(operator));
            }
            Self::All => "whether the predicate holds in every invocation",
            Self::Any => "whether the predicate holds in some invocation",
            Self::Broadcast(_) => "the value of the invocation with the given id",
            Self::Shuffle(Direction::Index) | Self::IntelShuffle(Direction::Index) => {
                "the value of lane n"
            }
            Self::Shuffle(Direction::Xor) | Self::IntelShuffle(Direction::Xor) => {
                "the value of this lane xor n"
            }
            Self::Shuffle(Direction::Up) => "the value n lanes below",
            Self::Shuffle(Direction::Down) => "the value n lanes above",
            Self::IntelShuffle(Direction::Up) => {
                "the second value n lanes below, running on into the first"
            }
            Self::IntelShuffle(Direction::Down) => {
                "the first value n lanes above, running on into the second"
            }
            Self::Ballot => "128 bits, one for each lane's predicate",
            Self::BallotBitCount => "how many of a ballot's bits are set",
        }
        .to_owned()
    }
}

/// A collective with every choice made. Each one that a module uses gets one body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Collective {
    pub kind: Kind,
    pub scope: Scope,
    pub operation: Operation,
    pub ty: Type,
}

impl Collective {
    pub(crate) fn fold(self) -> Option<Fold> {
        Some(Fold { operator: self.kind.operator()?, operation: self.operation })
    }

    /// The types of a body's parameters: the data, then the coordinates.
    pub fn parameters(self) -> Vec<Type> {
        let mut types = vec![self.ty; self.kind.data_operands()];
        types.extend(std::iter::repeat_n(Type::WORD, self.kind.coordinates()));
        types
    }
}

impl fmt::Display for Collective {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.scope, self.kind.name())?;
        match self.kind {
            Kind::Broadcast(coordinates) => write!(f, "/{coordinates}d")?,
            kind if kind.takes_operation() => write!(f, "/{}", self.operation)?,
            _ => {}
        }
        write!(f, "/{}", self.ty)
    }
}

/// A reduction or a scan.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fold {
    pub operator: Operator,
    pub operation: Operation,
}

impl Operator {
    pub(crate) fn by(self, operation: Operation) -> Fold {
        Fold { operator: self, operation }
    }

    pub(crate) fn reduce(self) -> Fold {
        self.by(Operation::Reduce)
    }
}

impl Fold {
    pub fn is_scan(self) -> bool {
        self.operation != Operation::Reduce
    }
}
