//! The sizes and places of the arrays of scratch, which all the bodies of a domain share.

use super::{
    region::{Array, Region},
    slots::{Cell, Slots},
};
use crate::{catalogue::Scalar, target::Config};
use std::{cmp::Reverse, collections::BTreeMap};

/// Drivers read up to this many words with one instruction, if they are aligned.
pub(super) const WIDE_ACCESS_WORDS: u32 = 4;

/// An array's length. For a workgroup of N invocations it is `N * per_invocation`, clamped to lie
/// between `least` and `most`. If the number of items, K, is a specialisation constant, then
/// `K * per_item` takes the place of `per_invocation` where it is larger.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extent {
    pub least: u32,
    pub most: u32,
    pub per_invocation: u32,
    pub per_item: u32,
}

/// An array that must be declared.
#[derive(Clone, Copy, Debug)]
pub struct PlacedArray {
    pub array: Array,
    /// Its largest length, in cells.
    pub len: u32,
    pub byte_offset: u32,
}

/// The arrays that must be declared, and the offset in bytes at which the last of them ends.
#[derive(Debug)]
pub struct ScratchLayout {
    pub arrays: Vec<PlacedArray>,
    pub end: u32,
}

/// The length of each array, which is the largest use that any body makes of it.
#[derive(Clone, Debug, Default)]
pub struct Scratch {
    arrays: BTreeMap<Array, Extent>,
    /// For each array that has moved into the user's lent array, the index at which it starts.
    lent: BTreeMap<Array, u32>,
}

impl Scratch {
    fn grow(&mut self, array: Array, needed: Extent) {
        let extent = self.arrays.entry(array).or_default();
        extent.least = extent.least.max(needed.least);
        extent.most = extent.most.max(needed.most);
        extent.per_invocation = extent.per_invocation.max(needed.per_invocation);
        extent.per_item = extent.per_item.max(needed.per_item);
    }

    pub fn reserve(&mut self, slots: &Slots) {
        let span = slots.len.saturating_mul(slots.stride);
        for cell in slots.cells() {
            let start_of_slot_0 = cell.offset - cell.offset % slots.stride;
            let len = start_of_slot_0.saturating_add(span);
            self.grow(cell.array, Extent { least: len, most: len, ..Extent::default() });
        }
    }

    /// Reserves slots of which a workgroup uses only the first `count` for each of its invocations,
    /// or `per_item` for each of an open number of items if that is more.
    pub fn reserve_per_invocation(&mut self, slots: &Slots, count: u32, per_item: u32) {
        // With several planes or with padding, a small workgroup still reaches far into the array.
        let is_packed = slots.cells().count() as u32 == slots.stride;
        if !is_packed {
            return self.reserve(slots);
        }
        let extent = Extent {
            least: 1,
            most: slots.len.saturating_mul(slots.stride),
            per_invocation: count * slots.stride,
            per_item: per_item * slots.stride,
        };
        for cell in slots.cells() {
            self.grow(cell.array, extent);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        for (array, extent) in &other.arrays {
            self.grow(*array, *extent);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.arrays.is_empty()
    }

    /// Whether it has room for items, keys or bins.
    pub fn holds_items(&self) -> bool {
        self.arrays.keys().any(|array| matches!(array.region, Region::Items | Region::Bins))
    }

    pub fn uses(&self, region: Region) -> bool {
        self.arrays.keys().any(|array| array.region == region)
    }

    pub fn extent(&self, array: Array) -> Extent {
        self.arrays[&array]
    }

    /// Whether bodies take the invocation's index from the prologue, instead of from the built-in.
    /// That is worthwhile only if they use it to address scratch, as all but `atomic` do.
    pub fn pins_index(&self, config: &Config) -> bool {
        let is_indexed = self.arrays.keys().any(|array| array.region != Region::Counters);
        config.policy().pins_index && config.has_workgroup && config.keeps_state() && is_indexed
    }

    /// The length of one of the two buffers of `Region::DoubleBuffer`. It is rounded up, so that
    /// the second buffer is as well aligned as the first.
    pub fn buffer_len(&self) -> u32 {
        let buffers = self.arrays.iter().filter(|(array, _)| array.region == Region::DoubleBuffer);
        let longest = buffers.map(|(_, extent)| extent.most).max().unwrap_or(0);
        if longest < WIDE_ACCESS_WORDS {
            longest
        } else {
            longest.next_multiple_of(WIDE_ACCESS_WORDS)
        }
    }

    /// The length that an array is declared with.
    fn declared_len(&self, array: Array) -> u32 {
        let buffer_len = self.buffer_len();
        let mut len = self.arrays[&array].most;
        if array.region == Region::DoubleBuffer {
            len = len.saturating_add(buffer_len);
        }
        // A driver may place any array before the buffers, so every array keeps them aligned.
        if buffer_len >= WIDE_ACCESS_WORDS {
            len = len.checked_next_multiple_of(WIDE_ACCESS_WORDS).unwrap_or(len);
        }
        len
    }

    /// Moves as many arrays as fit into a user's array of `words` words, the largest first.
    pub fn move_into_lent(&mut self, words: u32, takes_atomics: bool) {
        let can_move = |array: &Array| {
            array.cell == Scalar::I32 && (takes_atomics || !array.region.is_atomic())
        };
        let mut arrays: Vec<Array> = self.arrays.keys().copied().filter(can_move).collect();
        arrays.sort_by_key(|array| Reverse(self.declared_len(*array)));
        let mut used = 0;
        for array in arrays {
            let len = self.declared_len(array);
            if len <= words - used {
                self.lent.insert(array, used);
                used += len;
            }
        }
    }

    /// Whether any array has moved into the user's.
    pub fn uses_lent(&self) -> bool {
        !self.lent.is_empty()
    }

    /// Where a cell really is, given that its array may have moved into the user's.
    pub(super) fn locate(&self, cell: Cell) -> Cell {
        let Some(start) = self.lent.get(&cell.array) else { return cell };
        let array = Array { region: Region::Lent, cell: Scalar::I32 };
        Cell { array, offset: start + cell.offset }
    }

    /// Lays out the arrays that have not moved, from the byte offset `start`. The widest cells
    /// come first, so only the first array can need padding.
    pub fn layout(&self, start: u32) -> ScratchLayout {
        let mut arrays: Vec<Array> =
            self.arrays.keys().copied().filter(|array| !self.lent.contains_key(array)).collect();
        arrays.sort_by_key(|array| Reverse(array.cell.bits()));
        let mut layout = ScratchLayout { arrays: Vec::new(), end: start };
        for array in arrays {
            let len = self.declared_len(array);
            let cell_bytes = array.cell.bits() / 8;
            let byte_offset = layout.end.checked_next_multiple_of(cell_bytes).unwrap_or(u32::MAX);
            layout.arrays.push(PlacedArray { array, len, byte_offset });
            layout.end = byte_offset.saturating_add(len.saturating_mul(cell_bytes));
        }
        layout
    }
}
