//! The subgroup instructions and built-ins that a polyfill rebuilds.
//!
//! Unlike the other collectives, each takes just the lanes that reach it.

use super::{
    group::Direction,
    operator::Operator,
    types::{Class, Type},
};
use rspirv::spirv::{BuiltIn, Op};

/// Which lanes a mask has, beside the caller's own.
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
    /// Those that are instructions. Where two share an opcode, the one with no cluster is first.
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
        match self {
            Self::Fold(operator) | Self::Clustered(operator) => Some(operator),
            Self::All | Self::AllEqual => Some(Operator::LogicalAnd),
            Self::Any => Some(Operator::LogicalOr),
            _ => None,
        }
    }

    pub fn takes_data(self) -> bool {
        self.opcode().is_some() && self != Self::Elect
    }

    /// How many words follow the data: a lane, a distance or a cluster's size.
    pub fn coordinates(self) -> usize {
        match self {
            Self::ClusteredRotate => 2,
            Self::Broadcast | Self::BitExtract | Self::Shuffle(_) | Self::Clustered(_) => 1,
            Self::QuadBroadcast | Self::QuadSwap | Self::Rotate => 1,
            _ => 0,
        }
    }

    pub fn accepts(self, ty: Type) -> bool {
        match self {
            Self::All | Self::Any | Self::Ballot => ty.scalar.class() == Class::Bool,
            Self::InverseBallot | Self::BitExtract | Self::BitCount => ty == Type::BALLOT,
            Self::FindLowest | Self::FindHighest => ty == Type::BALLOT,
            Self::Fold(operator) | Self::Clustered(operator) => operator.accepts(ty),
            _ => true,
        }
    }

    pub fn result(self, ty: Type) -> Type {
        match self {
            Self::Elect | Self::AllEqual | Self::InverseBallot | Self::BitExtract => Type::BOOL,
            Self::Ballot | Self::Mask(_) => Type::BALLOT,
            Self::BitCount | Self::FindLowest | Self::FindHighest => Type::WORD,
            Self::Lane | Self::Width | Self::Members | Self::SubgroupId | Self::Subgroups => {
                Type::WORD
            }
            _ => ty,
        }
    }
}
