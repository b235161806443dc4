//! Scratch: the shared memory that bodies use.
//!
//! It is divided into regions, each with one rule for when it may be written. Bodies that keep a
//! region's rule can follow each other in any order with no barrier between them.

use super::value::Value;
use crate::{catalogue::Scalar, target::Config};
use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Region {
    /// Never read after a call's last barrier.
    Partials,
    /// Never written before a call's first barrier.
    Prefixes,
    /// One slot per invocation, which others touch only between a call's first and last barriers.
    Own,
    /// Two buffers of slots, which calls take in turn. A call has its buffer until the barrier of the
    /// next call that uses the region, so one barrier is enough.
    DoubleBuffer,
    /// Three accumulators that calls take in turn.
    Counters,
    /// Accumulators under the rule of `Partials`.
    Bins,
    /// One slot per subgroup, which no other subgroup touches.
    PerSubgroup,
    /// The workgroup's extents, measured once.
    Extents,
    
    /// Values on their way to being provably uniform, under the rule of `Partials`.
    Uniform,
}

impl Region {
    /// Whether atomics reach it. WGSL gives such memory a type of its own.
    pub fn is_atomic(self) -> bool {
        matches!(
            self,
            Self::Counters | Self::Bins | Self::PerSubgroup | Self::Extents 
        )
    }
}

/// A region has one array of words, and one more for each type that `Config::keeps_whole`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Array {
    pub region: Region,
    pub cell: Scalar,
}

/// Room for `len` elements. As a rule an element's cells lie `len` apart, so that neighbouring invocations
/// use neighbouring memory banks, and a cell belongs to the same slot whatever the element.
#[derive(Clone, Debug)]
pub struct Slots {
    pub region: Region,
    pub len: u32,
    /// How far one slot's cells are from the next's.
    pub(super) stride: u32,
    /// What to add to each cell's index.
    pub(super) base: Value,
    /// Each part of an element, with the cells that hold it.
    pub(super) parts: Vec<(Scalar, Vec<Cell>)>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Cell {
    pub array: Array,
    /// Where slot 0's is.
    pub offset: u32,
}

impl Slots {
    pub fn new(config: &Config, region: Region, len: u32, parts: &[Scalar]) -> Self {
        let mut ends = BTreeMap::<Scalar, u32>::new();
        let mut place = |part: Scalar| {
            let (cell, count) = match config.keeps_whole(part) {
                true => (part, 1),
                false => (Scalar::I32, part.bits().div_ceil(32)),
            };
            let end = ends.entry(cell).or_default();
            let offsets = (0..count).map(|_| std::mem::replace(end, end.saturating_add(len)));
            (part, offsets.map(|offset| Cell { array: Array { region, cell }, offset }).collect())
        };
        Self { region, len, stride: 1, base: 0.into(), parts: parts.iter().copied().map(&mut place).collect() }
    }

    /// With each element's words side by side, so that one instruction moves them.
    pub fn interleaved(config: &Config, region: Region, len: u32, parts: &[Scalar]) -> Self {
        let one = Self::new(config, region, 1, parts);
        let stride = match one.words_taken() {
            3 => 4,
            words => words,
        };
        if one.is_of_words() { Self { len, stride, ..one } } else { Self::new(config, region, len, parts) }
    }

    fn cells(&self) -> impl Iterator<Item = &Cell> {
        self.parts.iter().flat_map(|(_, cells)| cells)
    }

    pub fn is_of_words(&self) -> bool {
        self.cells().all(|cell| cell.array.cell == Scalar::I32)
    }

    pub fn words_taken(&self) -> u32 {
        let words = self.cells().map(|cell| cell.array.cell.bits().div_ceil(32)).sum::<u32>();
        self.len.saturating_mul(words.max(self.stride))
    }

    pub fn words(config: &Config, region: Region, len: u32) -> Self {
        Self::new(config, region, len, &[Scalar::I32])
    }

    /// Two words of `Region::PerSubgroup` for each subgroup, and a spare slot.
    pub fn of_subgroups(config: &Config) -> Option<Self> {
        Some(Self::new(
            config,
            Region::PerSubgroup,
            config.max_subgroups()?.saturating_add(1),
            &[Scalar::I32; 2],
        ))
    }

    /// The same slots, seen through some of each element's parts.
    pub fn only(&self, parts: std::ops::Range<usize>) -> Self {
        Self { parts: self.parts[parts].to_vec(), ..*self }
    }
}

/// The length of each array: the largest use that any body makes of it.
#[derive(Clone, Debug, Default)]
pub struct Scratch(BTreeMap<Array, u32>);

impl Scratch {
    fn grow(&mut self, array: Array, len: u32) {
        let own = self.0.entry(array).or_default();
        *own = len.max(*own);
    }

    pub fn reserve(&mut self, slots: &Slots) {
        for cell in slots.cells() {
            let span = slots.len.saturating_mul(slots.stride).saturating_sub(slots.stride - 1);
            self.grow(cell.array, cell.offset.saturating_add(span));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn merge(&mut self, other: &Self) {
        other.0.iter().for_each(|(array, len)| self.grow(*array, *len));
    }

    /// The longest use of one buffer, rounded up so that the second is aligned as the first is.
    pub fn buffer_len(&self) -> u32 {
        self.0
            .iter()
            .filter(|(array, _)| array.region == Region::DoubleBuffer)
            .map(|(_, len)| *len)
            .max()
            .map_or(0, |len| if len < 4 { len } else { len.next_multiple_of(4) })
    }

    /// Each array with its length and its offset in bytes, and the end of the last. The widest
    /// cells come first, so only the start can need padding.
    pub fn layout(&self, start: u32) -> (Vec<(Array, u32, u32)>, u32) {
        let mut arrays: Vec<_> = self.0.iter().collect();
        arrays.sort_by_key(|(array, _)| std::cmp::Reverse(array.cell.bits()));
        let mut end = start;
        let place = |(&array, &len): (&Array, &u32)| {
            let second_buffer =
                if array.region == Region::DoubleBuffer { self.buffer_len() } else { 0 };
            let (len, size) = (len.saturating_add(second_buffer), array.cell.bits() / 8);
            let offset = end.checked_next_multiple_of(size).unwrap_or(u32::MAX);
            end = offset.saturating_add(len.saturating_mul(size));
            (array, len, offset)
        };
        (arrays.into_iter().map(place).collect(), end)
    }
}
