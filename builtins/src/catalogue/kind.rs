//! What a collective does, whatever its scope and type.

use super::{
    group::{BitRange, Direction, Operation, Order, Scope},
    lane::LaneOp,
    operator::{Operator, Sign},
    types::{Class, Scalar, Type},
};
use rspirv::spirv::Op;

/// How keys are read. Floats ignore the sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Keys {
    pub order: Order,
    pub sign: Sign,
    pub range: BitRange,
}

/// One entry of the catalogue.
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
    /// One scan over every invocation's items, with its total.
    Scan(Operator),
    /// A reduction for each item.
    Each(Operator),
    /// The best value, and the index that came with it.
    Arg(Operator),
    Row(Operator),
    Column(Operator),
    Rank(Keys),
    Histogram(Keys),
    Sort(Keys),
    /// A sort that moves a word along with each key.
    SortPairs(Keys),
    /// A fold with the user's function.
    Custom,
    CustomWithTotal,
    /// A driver's own instruction, rebuilt.
    Polyfill(LaneOp),
}

impl Kind {
    /// Those that SPIR-V and OpenCL name.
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

    /// Those that only our headers name.
    pub fn extensions() -> impl Iterator<Item = Self> {
        let operators = || Operator::ALL.iter().copied().filter(|operator| !operator.is_complex());
        let keys = || {
            let signs = |order| [Sign::Unsigned, Sign::Signed].map(|sign| (order, sign));
            let windows = |(order, sign)| BitRange::ALL.map(|range| Keys { order, sign, range });
            Order::ALL.into_iter().flat_map(signs).flat_map(windows)
        };
        let by_key = [Self::Rank, Self::Histogram, Self::Sort, Self::SortPairs];
        [Self::Scan, Self::Each, Self::Row, Self::Column]
            .into_iter()
            .flat_map(move |kind| operators().map(kind))
            .chain(operators().filter(|operator| operator.row().verb.chooses()).map(Self::Arg))
            .chain(by_key.into_iter().flat_map(move |kind| keys().map(kind)))
            .chain([Self::Custom, Self::CustomWithTotal])
    }

    /// Every collective but the polyfills.
    pub fn all() -> impl Iterator<Item = Self> {
        Self::instructions().chain(Self::extensions())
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
            _ => return None,
        })
    }

    /// Whether the bare instruction is one that drivers implement themselves.
    pub fn is_standard_instruction(self) -> bool {
        matches!(self, Self::Shuffle(_) | Self::Ballot | Self::BallotBitCount | Self::Polyfill(_))
    }

    pub fn is_extension(self) -> bool {
        self.opcode().is_none() && !matches!(self, Self::Fold(_) | Self::Polyfill(_))
    }

    /// The instruction's name without its `Op`, or a name in that style.
    pub fn name(self) -> String {
        let by_key = |name: &str, keys: Keys| match keys.order {
            Order::Ascending => format!("Group{name}"),
            Order::Descending => format!("Group{name}Descending"),
        };
        match (self.opcode(), self) {
            (Some(op), _) => format!("{op:?}"),
            (_, Self::Scan(operator)) => format!("GroupScan{operator:?}"),
            (_, Self::Each(operator)) => format!("GroupEach{operator:?}"),
            (_, Self::Arg(operator)) => format!("GroupArg{operator:?}"),
            (_, Self::Row(operator)) => format!("GroupRow{operator:?}"),
            (_, Self::Column(operator)) => format!("GroupColumn{operator:?}"),
            (_, Self::Rank(keys)) => by_key("Rank", keys),
            (_, Self::Histogram(keys)) => by_key("Histogram", keys),
            (_, Self::Sort(keys)) => by_key("Sort", keys),
            (_, Self::SortPairs(keys)) => by_key("SortPairs", keys),
            (_, Self::Custom | Self::CustomWithTotal) => format!("Group{self:?}"),
            (_, Self::Polyfill(LaneOp::Mask(_))) => "SubgroupMask".to_owned(),
            (_, Self::Polyfill(_)) => "SubgroupBuiltIn".to_owned(),
            _ => "GroupCMulINTEL".to_owned(),
        }
    }

    /// The operator that it folds with. Votes are folds of booleans.
    pub fn operator(self) -> Option<Operator> {
        match self {
            Self::Fold(operator) | Self::DivergentFold(operator) => Some(operator),
            Self::Scan(operator) | Self::Each(operator) | Self::Arg(operator) => Some(operator),
            Self::Row(operator) | Self::Column(operator) => Some(operator),
            Self::All => Some(Operator::LogicalAnd),
            Self::Any => Some(Operator::LogicalOr),
            Self::Polyfill(op) => op.operator(),
            _ => None,
        }
    }

    pub fn keys(self) -> Option<Keys> {
        match self {
            Self::Rank(keys) | Self::Histogram(keys) => Some(keys),
            Self::Sort(keys) | Self::SortPairs(keys) => Some(keys),
            _ => None,
        }
    }

    pub fn is_custom(self) -> bool {
        matches!(self, Self::Custom | Self::CustomWithTotal)
    }

    /// Whether at subgroup scope it takes just the lanes that reach it.
    pub fn takes_any_lanes(self) -> bool {
        matches!(self, Self::DivergentFold(_) | Self::Ballot | Self::Polyfill(_))
    }

    /// Whether it folds rows, whose length is its coordinate.
    pub fn has_length(self) -> bool {
        matches!(self, Self::Row(_) | Self::Column(_) | Self::Polyfill(LaneOp::Clustered(_)))
    }

    /// What to call its coordinates, if the whole group must give the same.
    pub fn uniform_coordinates(self) -> Option<&'static str> {
        match self {
            Self::Broadcast(_) => Some("id"),
            Self::Row(_) | Self::Column(_) => Some("row length"),
            _ => self.keys().map(|_| "range of bits"),
        }
    }

    /// Whether an invocation may give more than one value.
    pub fn takes_items(self) -> bool {
        matches!(self, Self::Scan(_) | Self::Each(_)) || self.keys().is_some()
    }

    pub fn scopes(self) -> &'static [Scope] {
        match self {
            _ if self.is_standard_instruction() || !self.takes_scope() => &[Scope::Subgroup],
            _ if self.is_extension() && !self.is_custom() => &[Scope::Workgroup],
            _ => &Scope::ALL,
        }
    }

    pub fn takes_scope(self) -> bool {
        !matches!(self, Self::IntelShuffle(_))
    }

    pub fn takes_operation(self) -> bool {
        self.operations().len() > 1
    }

    /// The operations that it has. Those that take none count as reductions.
    pub fn operations(self) -> &'static [Operation] {
        match self {
            Self::Fold(_) | Self::DivergentFold(_) | Self::BallotBitCount => &Operation::ALL,
            Self::Polyfill(LaneOp::Fold(_) | LaneOp::BitCount) => &Operation::ALL,
            Self::Row(_) | Self::Custom => &Operation::ALL,
            Self::Scan(_) | Self::CustomWithTotal => &Operation::ALL[1..],
            _ => &Operation::ALL[..1],
        }
    }

    /// How many operands have the collective's own type.
    pub fn data_operands(self) -> usize {
        match self {
            Self::IntelShuffle(Direction::Up | Direction::Down) => 2,
            Self::Custom | Self::CustomWithTotal => 2,
            Self::Polyfill(op) => op.takes_data().into(),
            _ => 1,
        }
    }

    /// How many words follow the data: a source, an index, a length or a range of bits.
    pub fn coordinates(self) -> usize {
        match self {
            Self::Broadcast(coordinates) => coordinates.into(),
            Self::Shuffle(_) | Self::IntelShuffle(_) => 1,
            Self::Arg(_) | Self::Row(_) | Self::Column(_) => 1,
            Self::Polyfill(op) => op.coordinates(),
            _ => self.keys().map_or(0, |keys| keys.range as usize),
        }
    }

    pub fn accepts(self, ty: Type) -> bool {
        match self {
            Self::Polyfill(op) => op.accepts(ty),
            Self::All | Self::Any | Self::Ballot => ty == Type::BOOL,
            Self::BallotBitCount => ty == Type::BALLOT,
            Self::Arg(operator) => operator.accepts(ty) && ty.components == 1,
            Self::Histogram(_) => ty == Type::WORD,
            _ if self.keys().is_some() => ty.components == 1 && ty.scalar.class() != Class::Bool,
            _ => self.operator().is_none_or(|operator| operator.accepts(ty)),
        }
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
        match self {
            Self::Ballot => Type::BALLOT,
            Self::BallotBitCount | Self::Arg(_) | Self::Rank(_) | Self::Histogram(_) => Type::WORD,
            Self::Polyfill(op) => op.result(ty),
            _ => ty,
        }
    }

    /// What it returns, for people.
    pub fn meaning(self) -> String {
        let fold = self.operator().map_or(String::new(), |operator| {
            let sign = match operator.row().sign {
                Some(Sign::Signed) => "signed ",
                Some(Sign::Unsigned) => "unsigned ",
                None => "",
            };
            format!("{sign}{}", operator.stem().replace('_', " "))
        });
        match self {
            Self::Fold(_) => "{} over the group",
            Self::DivergentFold(_) => "{} over the lanes that reach the call",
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
            Self::Scan(_) => "one scan over every item, and its total",
            Self::Each(_) => "a reduction of each item",
            Self::Arg(_) => "the index of the best value, and that value",
            Self::Row(_) => "the fold over each run of `length` invocations",
            Self::Column(_) => "the fold over the invocations that share `index % length`",
            Self::Rank(_) => "each key's place in a stable sort",
            Self::Histogram(_) => "how many keys name the caller's index",
            Self::Sort(_) => "the keys in a stable order",
            Self::SortPairs(_) => "the keys in a stable order, each with its value",
            Self::Custom => "the fold with your own function, in index order",
            Self::CustomWithTotal => "a scan with your own function, and its total",
            Self::Polyfill(_) => "what the driver's own instruction would give",
        }
        .replace("{}", &fold)
    }
}
