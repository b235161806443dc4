//! What an invocation keeps between calls: values from the prologue, and whose turn it is.

use super::region::Region;
use crate::catalogue::{Scalar, Type};

/// A fact about an invocation that never changes, and that the prologue computes once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum PrologueValue {
    /// `LocalInvocationIndex`, in a form that a driver cannot compute again.
    Index,
    /// True in exactly one lane of each subgroup.
    IsLeader,
    /// One more than the highest lane of the invocation's subgroup.
    LaneCount,
    /// Whether that subgroup's lanes have no gaps, and fit within the reported width.
    IsDense,
    /// Whether the workgroup is one linear subgroup.
    IsSingleSubgroup,
    /// Whether the workgroup's layout is linear.
    IsLinear,
    /// The first counter of `atomic` has been set to 0. This is an effect, and has no value.
    CounterCleared,
    /// A value that `double-buffered` needs.
    Segment(Segmentation, SegmentValue),
}

/// How `double-buffered` divides the workgroup into segments, and shares out their slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Segmentation {
    /// The lanes in a segment. With `None`, a segment is a whole subgroup.
    pub block: Option<u32>,
    /// The invocations that one fold spans. With `None`, it spans all of them.
    pub row: Option<u32>,
    /// How many slots each lane should read, if there are that many.
    pub stretch: u32,
    /// The driver's instruction combines what the lanes have read, instead of a butterfly.
    pub joins_natively: bool,
}

/// An invocation's role in a `Segmentation`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SegmentValue {
    /// Whether it is the last invocation of its segment.
    EndsSegment,
    /// The slot of its segment.
    Slot,
    /// That slot if it ends its segment, and otherwise the given spare slot.
    SlotOrSpare(u32),
    /// The first slot that it reads.
    FirstRead,
    /// Whether what it reads is counted.
    IsReader,
    /// Whether its first slot is counted, and belongs to a segment before its own.
    FirstReadIsEarlier,
    /// How many of its slots are counted, and belong to segments before its own.
    EarlierReads,
}

/// A variable that has one instance for each invocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Variable {
    /// The workgroup's extents. They start as 0.
    Shape,
    /// The promised width, where that is a specialisation constant.
    Width,
    /// Which buffer or counter of a region the next call uses. It starts as 0.
    Turn(Region),
    Prologue(PrologueValue),
}

impl Variable {
    pub fn ty(self) -> Type {
        match self {
            Self::Shape => Type::vector(Scalar::I32, 3),
            Self::Prologue(value) if value.is_boolean() => Type::BOOL,
            Self::Width | Self::Turn(_) | Self::Prologue(_) => Type::WORD,
        }
    }

    /// Its name in a source language, without the prefix. No two variables share one.
    pub fn name(self) -> String {
        match self {
            Self::Shape => "shape".to_owned(),
            Self::Width => "width".to_owned(),
            Self::Turn(region) => format!("{}_turn", region.name()),
            Self::Prologue(value) => value.name(),
        }
    }
}

impl PrologueValue {
    fn is_boolean(self) -> bool {
        use SegmentValue::*;
        match self {
            Self::IsLeader | Self::IsDense | Self::IsSingleSubgroup | Self::IsLinear => true,
            Self::Index | Self::LaneCount | Self::CounterCleared => false,
            Self::Segment(_, value) => matches!(value, EndsSegment | IsReader | FirstReadIsEarlier),
        }
    }

    fn name(self) -> String {
        let name = match self {
            Self::Index => "index",
            Self::IsLeader => "leader",
            Self::LaneCount => "lanecount",
            Self::IsDense => "dense",
            Self::IsSingleSubgroup => "alone",
            Self::IsLinear => "linear",
            Self::CounterCleared => "countercleared",
            Self::Segment(segmentation, value) => {
                return format!("{}_{}", segmentation.name(), value.name());
            }
        };
        name.to_owned()
    }
}

impl Segmentation {
    fn name(self) -> String {
        let block = self.block.map(|lanes| format!("block_{lanes}_")).unwrap_or_default();
        let row = self.row.map(|length| format!("row_{length}_")).unwrap_or_default();
        format!("{block}{row}stretch_{}_joins_natively_{}", self.stretch, self.joins_natively)
    }
}

impl SegmentValue {
    fn name(self) -> String {
        let name = match self {
            Self::EndsSegment => "endssegment",
            Self::Slot => "ownslot",
            Self::SlotOrSpare(spare) => return format!("ownorspare_{spare}"),
            Self::FirstRead => "firstread",
            Self::IsReader => "reads",
            Self::FirstReadIsEarlier => "readsearlier",
            Self::EarlierReads => "earlierreads",
        };
        name.to_owned()
    }
}
