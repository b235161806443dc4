//! What each collective does about invocations that have returned from the entry point.
//!
//! After an early return the linker keeps those invocations running, so that they still reach every
//! barrier. They make each workgroup call with a *live flag* that is false.

use super::{family::Family, kind::Kind};

/// How a workgroup call treats the invocations that have already returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReturnedInvocations {
    /// The call takes a live flag. Where that is false, the invocation's items count as absent.
    Masked,
    /// Their operands affect no defined result, so the call needs no flag.
    Ignored,
    /// The call has no meaning without them.
    Unsupported,
}

impl Kind {
    pub fn returned_invocations(self) -> ReturnedInvocations {
        match self {
            Self::Fold(_) | Self::DivergentFold(_) | Self::All | Self::Any => {
                ReturnedInvocations::Masked
            }
            Self::Broadcast(_) => ReturnedInvocations::Ignored,
            Self::Extension(extension) => extension.family.returned_invocations(),
            // These exist only at subgroup scope.
            Self::Shuffle(_)
            | Self::IntelShuffle(_)
            | Self::Ballot
            | Self::BallotBitCount
            | Self::Polyfill(_) => ReturnedInvocations::Unsupported,
        }
    }
}

impl Family {
    fn returned_invocations(self) -> ReturnedInvocations {
        use Family::*;
        match self {
            Scan | ScanItems | ReduceItems | Each | Arg | Row | Column | Strided | Segmented
            | Reverse | Compact | Custom | CustomWithTotal | Histogram | WeightedHistogram
            | WideHistogram => ReturnedInvocations::Masked,
            RowEach | ColumnEach | StridedEach | RowArg | RowTopK | RowTopKStriped
            | ReverseWithTotal | Previous | Next | SubtractLeft | SubtractRight | FlagHeads
            | FlagHeadsAfter | FlagTails | FlagTailsBefore => ReturnedInvocations::Masked,
            // The entries of a window that belong to returned invocations would never be decoded.
            RunLengthWindow | LaneTopK => ReturnedInvocations::Unsupported,
            Rank | RankStriped | DigitRank | DigitRankStriped | Sort | SortPairs | SortBy
            | SortPairsBy | TopK | BlockedToStriped | StripedToBlocked | RunLengthDecode
            | Match | MatchBits => ReturnedInvocations::Unsupported,
        }
    }
}
