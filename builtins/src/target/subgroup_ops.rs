//! The classes of subgroup operation.

use crate::catalogue::{Direction, LaneOp};
use rspirv::spirv::Capability;

bitflags::bitflags! {
    /// Classes of subgroup operation, as Vulkan divides and numbers them.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct SubgroupOps: u8 {
        /// Subgroup built-ins, barriers and election.
        const BASIC = 1;
        /// All and any.
        const VOTE = 2;
        /// Reductions and scans.
        const ARITHMETIC = 4;
        /// Ballot and broadcast.
        const BALLOT = 8;
        /// Shuffle by index and by xor.
        const SHUFFLE = 16;
        /// Shuffle up and down.
        const SHUFFLE_RELATIVE = 32;
        /// Reductions over clusters of lanes.
        const CLUSTERED = 64;
        /// Broadcasts and swaps among four lanes.
        const QUAD = 128;
    }
}

impl SubgroupOps {
    /// The classes that bodies use, each with its name on the command line and its capability.
    #[doc(hidden)]
    pub const CLASSES: [(Self, &str, Capability); 6] = [
        (Self::BASIC, "basic", Capability::GroupNonUniform),
        (Self::VOTE, "vote", Capability::GroupNonUniformVote),
        (Self::ARITHMETIC, "arithmetic", Capability::GroupNonUniformArithmetic),
        (Self::BALLOT, "ballot", Capability::GroupNonUniformBallot),
        (Self::SHUFFLE, "shuffle", Capability::GroupNonUniformShuffle),
        (Self::SHUFFLE_RELATIVE, "shuffle-relative", Capability::GroupNonUniformShuffleRelative),
    ];

    /// `CLASSES`, and then those that only a module's own code uses.
    #[doc(hidden)]
    pub fn classes() -> impl Iterator<Item = (Self, &'static str, Capability)> {
        Self::CLASSES.into_iter().chain([
            (Self::CLUSTERED, "clustered", Capability::GroupNonUniformClustered),
            (Self::QUAD, "quad", Capability::GroupNonUniformQuad),
        ])
    }

    /// The classes in a `VkSubgroupFeatureFlags`. Rotation has no bit here: it is the target's
    /// `subgroup_rotate`.
    pub const fn from_vulkan(mask: u32) -> Self {
        Self::from_bits_truncate(mask as u8)
    }
}

impl LaneOp {
    /// The class that a device needs for this operation. Rotation has none, since it is a separate
    /// feature.
    pub fn class(self) -> Option<SubgroupOps> {
        use LaneOp::*;
        Some(match self {
            Elect | Lane | Width | Members | SubgroupId | Subgroups => SubgroupOps::BASIC,
            All | Any | AllEqual => SubgroupOps::VOTE,
            Broadcast | BroadcastFirst | Ballot | InverseBallot | Mask(_) => SubgroupOps::BALLOT,
            BitExtract | BitCount | FindLowest | FindHighest => SubgroupOps::BALLOT,
            Shuffle(Direction::Index | Direction::Xor) => SubgroupOps::SHUFFLE,
            Shuffle(Direction::Up | Direction::Down) => SubgroupOps::SHUFFLE_RELATIVE,
            Fold(_) => SubgroupOps::ARITHMETIC,
            Clustered(_) => SubgroupOps::CLUSTERED,
            QuadBroadcast | QuadSwap => SubgroupOps::QUAD,
            Rotate | ClusteredRotate => return None,
        })
    }
}
