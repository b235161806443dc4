//! The arithmetic of `double-buffered`: which slot an invocation writes, and which slots it reads.
//!
//! The workgroup is divided into segments, and each segment has one slot. After the barrier, the
//! slots that a fold spans are shared among a power of two of *readers*. Each reader takes a
//! *stretch* of consecutive slots. Later lanes repeat the pattern, so every lane reads something.
//!
//! With 8 segments and a stretch of 2, there are 4 readers:
//!
//! ```text
//! lane     0     1     2     3     4     5    ...
//! slots   0,1   2,3   4,5   6,7   0,1   2,3   ...
//! ```

use super::linearity::ends_segment;
use crate::build::{Body, SegmentValue, Segmentation, Value};

/// The most readers that there can be. `double-buffered` requires the width and the workgroup's
/// size to be multiples of this, so that every subgroup has this many lanes, even a short one.
pub const MAX_READERS: u32 = 16;

impl Segmentation {
    /// The number of invocations in a segment.
    pub fn segment_length(self, b: &Body) -> Value {
        self.block.map_or_else(|| b.width(), Value::from)
    }

    /// The number of segments that one fold spans.
    pub fn segments(self, b: &Body) -> Value {
        let spanned = self.row.map_or_else(|| b.invocations(), Value::from);
        b.div_ceil(spanned, self.segment_length(b))
    }

    /// The number of slots that each reader takes. That is the preferred stretch, unless there are
    /// fewer slots than that, or too many for the readers to cover.
    pub fn slots_per_reader(self, b: &Body) -> Value {
        let preferred = b.min(self.stretch, self.segments(b));
        let needed = b.div_ceil(self.segments(b), MAX_READERS);
        b.max(preferred, needed)
    }

    /// The number of readers: the smallest power of two that covers the slots.
    pub fn readers(self, b: &Body) -> Value {
        let needed = b.div_ceil(self.segments(b), self.slots_per_reader(b));
        let mut readers = Value::from(1);
        for too_few in (0..MAX_READERS.ilog2()).map(|bit| 1u32 << bit) {
            readers = b.select(b.less(too_few, needed), 2 * too_few, readers);
        }
        readers
    }

    /// The slot of the first segment that the invocation's fold spans.
    pub fn first_slot_of_row(self, b: &Body) -> Value {
        match self.row {
            Some(row) => b.mul(b.div(b.index(), row), self.segments(b)),
            None => 0.into(),
        }
    }

    /// The slot of the invocation's own segment.
    fn slot(self, b: &Body) -> Value {
        b.div(b.index(), self.segment_length(b))
    }

    /// The first slot of the invocation's stretch.
    fn first_read(self, b: &Body) -> Value {
        let first_slot = self.first_slot_of_row(b);
        let reader = b.bit_and(b.index(), b.sub(self.readers(b), 1));
        b.add(first_slot, b.mul(reader, self.slots_per_reader(b)))
    }

    /// Whether the invocation's stretch is counted.
    ///
    /// A butterfly combines only the lanes of one repeat of the pattern, so every lane counts. The
    /// driver's instruction combines the whole subgroup, so only the first repeat may count. With
    /// one reader nothing is combined, and every lane needs what it has read.
    fn is_reader(self, b: &Body) -> Value {
        if !self.joins_natively {
            return true.into();
        }
        b.either(b.equal(self.readers(b), 1), b.less(b.lane(), self.readers(b)))
    }

    /// Computes one of the invocation's values. This is done in the prologue, because drivers do
    /// not hoist the arithmetic out of the caller's loops.
    pub fn compute(self, b: &Body, value: SegmentValue) -> Value {
        match value {
            SegmentValue::EndsSegment => ends_segment(b, self.segment_length(b)),
            SegmentValue::Slot => self.slot(b),
            SegmentValue::SlotOrSpare(spare) => {
                b.select(ends_segment(b, self.segment_length(b)), self.slot(b), spare)
            }
            SegmentValue::FirstRead => self.first_read(b),
            SegmentValue::IsReader => self.is_reader(b),
            SegmentValue::FirstReadIsEarlier => {
                b.both(self.is_reader(b), b.less(self.first_read(b), self.slot(b)))
            }
            SegmentValue::EarlierReads => {
                let is_reader = self.is_reader(b);
                let end_of_earlier = b.max(self.slot(b), self.first_read(b));
                b.select(is_reader, b.sub(end_of_earlier, self.first_read(b)), 0)
            }
        }
    }
}
