//! Scratch: the shared memory that bodies use.
//!
//! It is divided into regions, each with one rule for when it may be written. Bodies that keep a
//! region's rule can follow each other in any order with no barrier between them.

use super::value::Value;
use crate::{
    catalogue::Scalar,
    target::{Config, Tuning},
};
use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Region {
    /// Never read after a call's last barrier.
    Partials,
    /// Items on their way between invocations, under the same rule. They can stay there during a fold.
    Items,
    /// Partials of this many words each. WGSL checks each index, and so checks a record only once.
    Records(u32),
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
    /// The host's own array, where it holds the others.
    Lent,
}

impl Region {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase().replace(['(', ')'], "")
    }

    /// Whether atomics reach it. WGSL gives such memory a type of its own.
    pub fn is_atomic(self) -> bool {
        matches!(self, Self::Counters | Self::Bins | Self::PerSubgroup | Self::Extents)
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
        Self {
            region,
            len,
            stride: 1,
            base: 0.into(),
            parts: parts.iter().copied().map(&mut place).collect(),
        }
    }

    /// With each element's words side by side, so that one instruction moves them.
    pub fn interleaved(config: &Config, region: Region, len: u32, parts: &[Scalar]) -> Self {
        let one = Self::new(config, region, 1, parts);
        let stride = match one.words_taken() {
            3 => 4,
            words => words,
        };
        if one.is_of_words() {
            Self { len, stride, ..one }
        } else {
            Self::new(config, region, len, parts)
        }
    }

    /// Interleaved partials, as whole records where the language checks indices.
    pub fn records(config: &Config, len: u32, parts: &[Scalar]) -> Self {
        let plain = Self::interleaved(config, Region::Partials, len, parts);
        let has_records = config.features.demands_uniformity && plain.stride > 1;
        let region = if has_records { Region::Records(plain.stride) } else { Region::Partials };
        Self::interleaved(config, region, len, parts)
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

/// An array's length, for a workgroup of N invocations: N times `per_invocation`, kept within the
/// other two.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extent {
    pub least: u32,
    pub most: u32,
    pub per_invocation: u32,
}

/// The length of each array: the largest use that any body makes of it.
#[derive(Clone, Debug, Default)]
pub struct Scratch {
    arrays: BTreeMap<Array, Extent>,
    /// Where in the host's array those start that are in it.
    lent: BTreeMap<Array, u32>,
}

impl Scratch {
    fn grow(&mut self, array: Array, Extent { least, most, per_invocation }: Extent) {
        let own = self.arrays.entry(array).or_default();
        *own = Extent {
            least: least.max(own.least),
            most: most.max(own.most),
            per_invocation: per_invocation.max(own.per_invocation),
        };
    }

    pub fn reserve(&mut self, slots: &Slots) {
        for cell in slots.cells() {
            let len = (cell.offset - cell.offset % slots.stride)
                .saturating_add(slots.len.saturating_mul(slots.stride));
            self.grow(cell.array, Extent { least: len, most: len, per_invocation: 0 });
        }
    }

    /// For slots of which a workgroup uses only the first, `each` for each of its invocations.
    pub fn reserve_each(&mut self, slots: &Slots, each: u32) {
        if slots.cells().count() as u32 != slots.stride {
            return self.reserve(slots);
        }
        let (most, per_invocation) = (slots.len.saturating_mul(slots.stride), each * slots.stride);
        slots
            .cells()
            .for_each(|cell| self.grow(cell.array, Extent { least: 1, most, per_invocation }));
    }

    /// Whether bodies take the invocation's index from the prologue, and not from the built-in.
    /// Counters are the only region that is not reached by the index.
    pub fn pins_index(&self, config: &Config) -> bool {
        config.tuning == Tuning::Cpu
            && config.has_workgroup
            && config.keeps_state()
            && self.arrays.keys().any(|array| array.region != Region::Counters)
    }

    pub fn is_empty(&self) -> bool {
        self.arrays.is_empty()
    }

    pub fn merge(&mut self, other: &Self) {
        other.arrays.iter().for_each(|(array, extent)| self.grow(*array, *extent));
    }

    pub fn extent(&self, array: Array) -> Extent {
        self.arrays[&array]
    }

    fn len(&self, array: Array) -> u32 {
        let (most, buffer) = (self.arrays[&array].most, self.buffer_len());
        let len =
            if array.region == Region::DoubleBuffer { buffer.saturating_add(most) } else { most };
        // A driver may put any array before the buffers, which it reads four words at a time if they are aligned.
        if buffer >= 4 { len.checked_next_multiple_of(4).unwrap_or(len) } else { len }
    }

    /// Moves what fits into an array of the host's.
    pub fn borrow(&mut self, words: u32, takes_atomics: bool) {
        let mut end = 0u32;
        let suits =
            |own: &Array| own.cell == Scalar::I32 && (takes_atomics || !own.region.is_atomic());
        let mut arrays: Vec<Array> = self.arrays.keys().copied().filter(suits).collect();
        arrays.sort_by_key(|array| std::cmp::Reverse(self.len(*array)));
        for array in arrays {
            if self.len(array) <= words - end {
                self.lent.insert(array, end);
                end += self.len(array);
            }
        }
    }

    pub fn borrows(&self) -> bool {
        !self.lent.is_empty()
    }

    /// Where a cell really is.
    pub(super) fn locate(&self, cell: Cell) -> Cell {
        let array = Array { region: Region::Lent, cell: Scalar::I32 };
        self.lent.get(&cell.array).map_or(cell, |start| Cell { array, offset: start + cell.offset })
    }

    /// The longest use of one buffer, rounded up so that the second is aligned as the first is.
    pub fn buffer_len(&self) -> u32 {
        self.arrays
            .iter()
            .filter(|(array, _)| array.region == Region::DoubleBuffer)
            .map(|(_, extent)| extent.most)
            .max()
            .map_or(0, |len| if len < 4 { len } else { len.next_multiple_of(4) })
    }

    /// Each array of its own, with its largest length and its offset in bytes, and the end of the last. The widest
    /// cells come first, so only the start can need padding.
    pub fn layout(&self, start: u32) -> (Vec<(Array, u32, u32)>, u32) {
        let mut arrays: Vec<Array> =
            self.arrays.keys().copied().filter(|own| !self.lent.contains_key(own)).collect();
        arrays.sort_by_key(|array| std::cmp::Reverse(array.cell.bits()));
        let mut end = start;
        let place = |array: Array| {
            let (len, size) = (self.len(array), array.cell.bits() / 8);
            let offset = end.checked_next_multiple_of(size).unwrap_or(u32::MAX);
            end = offset.saturating_add(len.saturating_mul(size));
            (array, len, offset)
        };
        (arrays.into_iter().map(place).collect(), end)
    }
}
