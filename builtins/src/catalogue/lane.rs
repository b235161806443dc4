//! The subgroup instructions and built-ins that a polyfill rebuilds.
//!
//! Unlike the other collectives, each takes just the lanes that reach it.

use super::{
    group::{Direction, Operation, Scope},
    operand::{Holds, Operand},
    operator::Operator,
    row::{Row, Types},
    types::Type,
};
use rspirv::spirv::{BuiltIn, Op};

/// Which lanes a mask built-in has, by how they compare with the caller's lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum LaneMask {
    Equal,
    AtLeast,
    Above,
    AtMost,
    Below,
}

/// One `OpGroupNonUniform` instruction, or one subgroup built-in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum LaneOp {
    Elect,
    All,
    Any,
    AllEqual,
    Broadcast,
    BroadcastFirst,
    Ballot,
    InverseBallot,
    BitExtract,
    BitCount,
    FindLowest,
    FindHighest,
    Shuffle(Direction),
    Fold(Operator),
    Clustered(Operator),
    QuadBroadcast,
    QuadSwap,
    Rotate,
    ClusteredRotate,
    Mask(LaneMask),
    Lane,
    Width,
    /// How many lanes the caller's own subgroup has.
    Members,
    SubgroupId,
    Subgroups,
}

impl LaneOp {
    /// The operations that are instructions. Where two share an opcode, the one with no cluster is first.
    pub fn instructions() -> impl Iterator<Item = Self> {
        use LaneOp::*;
        let operators = || Operator::ALL.iter().copied().filter(|op| op.row().native.is_some());
        [Elect, All, Any, AllEqual, Broadcast, BroadcastFirst, Ballot, InverseBallot, BitExtract]
            .into_iter()
            .chain([BitCount, FindLowest, FindHighest, QuadBroadcast, QuadSwap])
            .chain([Rotate, ClusteredRotate])
            .chain(Direction::ALL.map(Shuffle))
            .chain(operators().map(Fold))
            .chain(operators().map(Clustered))
    }

    pub fn opcode(self) -> Option<Op> {
        Some(match self {
            Self::Elect => Op::GroupNonUniformElect,
            Self::All => Op::GroupNonUniformAll,
            Self::Any => Op::GroupNonUniformAny,
            Self::AllEqual => Op::GroupNonUniformAllEqual,
            Self::Broadcast => Op::GroupNonUniformBroadcast,
            Self::BroadcastFirst => Op::GroupNonUniformBroadcastFirst,
            Self::Ballot => Op::GroupNonUniformBallot,
            Self::InverseBallot => Op::GroupNonUniformInverseBallot,
            Self::BitExtract => Op::GroupNonUniformBallotBitExtract,
            Self::BitCount => Op::GroupNonUniformBallotBitCount,
            Self::FindLowest => Op::GroupNonUniformBallotFindLSB,
            Self::FindHighest => Op::GroupNonUniformBallotFindMSB,
            Self::Shuffle(Direction::Index) => Op::GroupNonUniformShuffle,
            Self::Shuffle(Direction::Xor) => Op::GroupNonUniformShuffleXor,
            Self::Shuffle(Direction::Up) => Op::GroupNonUniformShuffleUp,
            Self::Shuffle(Direction::Down) => Op::GroupNonUniformShuffleDown,
            Self::Fold(operator) | Self::Clustered(operator) => operator.row().native?,
            Self::QuadBroadcast => Op::GroupNonUniformQuadBroadcast,
            Self::QuadSwap => Op::GroupNonUniformQuadSwap,
            Self::Rotate | Self::ClusteredRotate => Op::GroupNonUniformRotateKHR,
            Self::Mask(_)
            | Self::Lane
            | Self::Width
            | Self::Members
            | Self::SubgroupId
            | Self::Subgroups => {
                return None;
            }
        })
    }

    pub fn of_builtin(builtin: BuiltIn, in_kernel: bool) -> Option<Self> {
        Some(match builtin {
            BuiltIn::SubgroupEqMask => Self::Mask(LaneMask::Equal),
            BuiltIn::SubgroupGeMask => Self::Mask(LaneMask::AtLeast),
            BuiltIn::SubgroupGtMask => Self::Mask(LaneMask::Above),
            BuiltIn::SubgroupLeMask => Self::Mask(LaneMask::AtMost),
            BuiltIn::SubgroupLtMask => Self::Mask(LaneMask::Below),
            BuiltIn::SubgroupLocalInvocationId => Self::Lane,
            BuiltIn::SubgroupSize if in_kernel => Self::Members,
            BuiltIn::SubgroupSize | BuiltIn::SubgroupMaxSize => Self::Width,
            BuiltIn::SubgroupId => Self::SubgroupId,
            BuiltIn::NumSubgroups | BuiltIn::NumEnqueuedSubgroups => Self::Subgroups,
            _ => return None,
        })
    }

    pub fn operator(self) -> Option<Operator> {
        use LaneOp::*;
        match self {
            Fold(operator) | Clustered(operator) => Some(operator),
            All | AllEqual => Some(Operator::LogicalAnd),
            Any => Some(Operator::LogicalOr),
            Elect | Broadcast | BroadcastFirst | Ballot | InverseBallot | BitExtract | BitCount => {
                None
            }
            FindLowest | FindHighest | Shuffle(_) | QuadBroadcast | QuadSwap | Rotate => None,
            ClusteredRotate | Mask(_) | Lane | Width | Members | SubgroupId | Subgroups => None,
        }
    }

    pub fn row(self) -> Row {
        use LaneOp::*;
        type Operands = &'static [Operand];
        const CLUSTER: Operand = Operand::new(Operand::LENGTH.name, Holds::Word);
        const X: Operands = &[Operand::X];
        const WITH_LANE: Operands = &[Operand::X, Operand::LANE];
        const BOOL: Operands = &[Operand::new("holds", Holds::Bool)];
        const WORD: Operands = &[Operand::new("number", Holds::Word)];
        const LANES: Operands = &[Operand::new("lanes", Holds::Ballot)];
        let any = Types::Any;
        let ballots = Types::Only(Type::BALLOT);
        let (types, inputs, outputs): (Types, Operands, Operands) = match self {
            Elect => (any, &[], BOOL),
            All | Any | BroadcastFirst | Fold(_) => (any, X, X),
            AllEqual => (any, X, BOOL),
            Broadcast | Shuffle(_) | QuadBroadcast | QuadSwap | Rotate => (any, WITH_LANE, X),
            Ballot => (Types::Only(Type::BOOL), X, LANES),
            InverseBallot => (ballots, X, BOOL),
            BitExtract => (ballots, WITH_LANE, BOOL),
            BitCount | FindLowest | FindHighest => (ballots, X, WORD),
            Clustered(_) => (any, &[Operand::X, CLUSTER], X),
            ClusteredRotate => (
                any,
                const { &[Operand::X, Operand::LANE, Operand::new("cluster", Holds::Word)] },
                X,
            ),
            Mask(_) => (any, &[], LANES),
            Lane | Width | Members | SubgroupId | Subgroups => (any, &[], WORD),
        };
        Row {
            meaning: "what the driver's own instruction would give",
            scopes: &[Scope::Subgroup],
            operations: if matches!(self, Fold(_) | BitCount) {
                &Operation::ALL
            } else {
                Row::PLAIN.operations
            },
            types,
            inputs,
            outputs,
            ..Row::PLAIN
        }
    }
}
