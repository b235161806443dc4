//! Slots: room in scratch for a list of elements.
//!
//! An element is a tuple of scalars, and each scalar takes one or two cells of an array. For three
//! slots of an element `(x, y)`, the two layouts are:
//!
//! ```text
//! planar        x0 x1 x2 y0 y1 y2
//! interleaved   x0 y0 x1 y1 x2 y2
//! ```

use super::{
    region::{Array, Region},
    value::Value,
};
use crate::{catalogue::Scalar, target::Config};
use std::{collections::BTreeMap, ops::Range};

/// Room for `len` elements.
#[derive(Clone, Debug)]
pub struct Slots {
    pub region: Region,
    pub len: u32,
    /// The distance from a cell of one slot to the same cell of the next.
    pub(super) stride: u32,
    /// An offset that is added to every cell's index. It chooses one of two buffers.
    pub(super) base: Value,
    pub(super) parts: Vec<StoredPart>,
}

/// One scalar of an element, and the cells that hold it.
#[derive(Clone, Debug)]
pub(super) struct StoredPart {
    pub scalar: Scalar,
    pub cells: Vec<Cell>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Cell {
    pub array: Array,
    /// The cell's index in slot 0.
    pub offset: u32,
}

impl Slots {
    /// Planar slots. Neighbouring invocations then use neighbouring memory banks, and a given cell
    /// belongs to the same slot whatever the element's type is.
    pub fn new(config: &Config, region: Region, len: u32, scalars: &[Scalar]) -> Self {
        let mut array_ends = BTreeMap::<Scalar, u32>::new();
        let mut parts = Vec::new();
        for &scalar in scalars {
            let is_whole = config.keeps_whole(scalar);
            let array = Array { region, cell: if is_whole { scalar } else { Scalar::I32 } };
            let cell_count = if is_whole { 1 } else { scalar.words() };
            let end = array_ends.entry(array.cell).or_default();
            let mut cells = Vec::new();
            for _ in 0..cell_count {
                cells.push(Cell { array, offset: *end });
                *end = end.saturating_add(len);
            }
            parts.push(StoredPart { scalar, cells });
        }
        Self { region, len, stride: 1, base: 0.into(), parts }
    }

    /// Interleaved slots, so that one wide instruction can move a whole element. An element whose
    /// scalars are in several arrays cannot be interleaved, and gets planar slots.
    pub fn interleaved(config: &Config, region: Region, len: u32, scalars: &[Scalar]) -> Self {
        let one_slot = Self::new(config, region, 1, scalars);
        if !one_slot.is_all_words() {
            return Self::new(config, region, len, scalars);
        }
        // Three words are padded to four, which keeps every slot aligned for a wide access.
        let stride = match one_slot.total_words() {
            3 => 4,
            words => words,
        };
        Self { len, stride, ..one_slot }
    }

    /// Interleaved partials. In WGSL they are declared as records, to save checks of bounds.
    pub fn records(config: &Config, len: u32, scalars: &[Scalar]) -> Self {
        let plain = Self::interleaved(config, Region::Partials, len, scalars);
        if config.features.demands_uniformity && plain.stride > 1 {
            Self::interleaved(config, Region::Records(plain.stride), len, scalars)
        } else {
            plain
        }
    }

    /// Slots of one 32-bit word each.
    pub fn words(config: &Config, region: Region, len: u32) -> Self {
        Self::new(config, region, len, &[Scalar::I32])
    }

    /// A slot of two words for each subgroup, and a spare slot at the end. There are none if the
    /// number of subgroups has no known bound.
    pub fn per_subgroup(config: &Config) -> Option<Self> {
        let len = config.max_subgroups()?.saturating_add(1);
        Some(Self::new(config, Region::PerSubgroup, len, &[Scalar::I32; 2]))
    }

    /// The same slots, seen through only some of each element's scalars.
    pub fn only(&self, parts: Range<usize>) -> Self {
        Self { parts: self.parts[parts].to_vec(), ..*self }
    }

    pub(super) fn cells(&self) -> impl Iterator<Item = &Cell> {
        self.parts.iter().flat_map(|part| &part.cells)
    }

    /// Whether every cell is a 32-bit word.
    pub fn is_all_words(&self) -> bool {
        self.cells().all(|cell| cell.array.cell == Scalar::I32)
    }

    /// The 32-bit words that all the slots take, with any padding.
    pub fn total_words(&self) -> u32 {
        let words_per_slot: u32 = self.cells().map(|cell| cell.array.cell.words()).sum();
        self.len.saturating_mul(words_per_slot.max(self.stride))
    }

    pub fn last(&self) -> u32 {
        self.len - 1
    }
}
