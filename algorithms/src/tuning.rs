//! The one table of workgroup shapes, and how a row is fitted to an element's size and a device.

use crate::{
    context::{Device, Vendor},
    error::{Error, refuse},
    kernel::Kernel,
};

/// Kernels that are tuned alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Scan,
    Reduce,
    Compact,
    Runs,
    /// Folds of rows and segments.
    Segmented,
    RadixSort,
    Merge,
    MergeSort,
    Expand,
    TopK,
    Histogram,
    Search,
}

struct Row {
    family: Family,
    vendor: Vendor,
    invocations: u32,
    /// The most items in an invocation. A kernel that keeps a mask of their flags takes up to 32.
    items: u32,
    /// The most bytes that those items may take, which bounds the registers for wide elements.
    item_bytes: u32,
    /// How many earlier tiles a look-back reads in one round trip.
    window: u32,
}

const fn row(family: Family, vendor: Vendor, shape: [u32; 4]) -> Row {
    let [invocations, items, item_bytes, window] = shape;
    Row { family, vendor, invocations, items, item_bytes, window }
}

/// A device takes its vendor's row, or else that for any GPU, which every family has.
///
/// The rows for GPUs were chosen in the simulator's model, and those for CPUs by timing lavapipe. Where
/// a sum has several words its collectives cost most, so fewer invocations with more items are faster.
#[rustfmt::skip]
const TABLE: &[Row] = &[
    //                                     invocations, items, item bytes, window
    row(Family::Scan,      Vendor::AnyGpu, [256, 15,  80, 128]),
    row(Family::Scan,      Vendor::Cpu,    [256, 64, 256, 128]),
    row(Family::Reduce,    Vendor::AnyGpu, [256, 16,  64,   0]),
    row(Family::Reduce,    Vendor::Cpu,    [256, 32, 128,   0]),
    row(Family::Compact,   Vendor::AnyGpu, [256, 15,  96, 128]),
    row(Family::Compact,   Vendor::Cpu,    [256, 16, 128, 128]),
    row(Family::Runs,      Vendor::AnyGpu, [128, 19, 136, 127]),
    row(Family::Runs,      Vendor::Cpu,    [256, 16, 128, 128]),
    row(Family::Segmented, Vendor::AnyGpu, [128, 25, 112, 127]),
    row(Family::RadixSort, Vendor::AnyGpu, [256, 16,  96,   4]),
    row(Family::RadixSort, Vendor::Cpu,    [256, 32,   0,   1]),
    row(Family::Merge,     Vendor::AnyGpu, [256, 11,  64,   0]),
    row(Family::MergeSort, Vendor::AnyGpu, [256, 16,  64,   0]),
    row(Family::Expand,    Vendor::AnyGpu, [256, 16,  64,   0]),
    row(Family::TopK,      Vendor::AnyGpu, [256, 16, 128,   0]),
    row(Family::Histogram, Vendor::AnyGpu, [256,  8,  64,   0]),
    row(Family::Histogram, Vendor::Cpu,    [256, 16,  64,   0]),
    row(Family::Search,    Vendor::AnyGpu, [256,  4,  32,   0]),
];

/// No kernel is tested with fewer invocations. Vulkan and WebGPU both promise twice as many.
const MIN_INVOCATIONS: u32 = 64;
/// Room for the few words that a broadcast and a vote take, and for rounding each variable up.
const SPARE_SHARED_BYTES: u32 = 128;

/// What a kernel keeps for each item and each invocation.
#[derive(Clone, Copy, Debug, Default)]
pub struct Footprint {
    /// The bytes of registers for each item.
    pub held_bytes: u32,
    /// The bytes of workgroup memory for each item.
    pub staged_bytes: u32,
    /// The bytes of workgroup memory for each invocation, with the collectives' scratch.
    pub invocation_bytes: u32,
    /// Invocations read consecutive staged items. An odd number of them avoids bank conflicts.
    pub prefers_odd_items: bool,
}

/// The size of a workgroup and of its tile.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub invocations: u32,
    pub items: u32,
    pub window: u32,
    /// Neighbouring invocations should touch neighbouring words. A CPU gains nothing by that.
    pub coalesces: bool,
}

/// Whether kernels for a device go through workgroup memory to coalesce their accesses.
pub fn coalesces(device: Device) -> bool {
    device.vendor != Vendor::Cpu
}

/// The window of a family's look-back on any GPU.
pub fn usual_window(family: Family) -> u32 {
    let row = TABLE.iter().find(|row| row.family == family && row.vendor == Vendor::AnyGpu);
    row.map_or(1, |row| row.window)
}

impl Shape {
    /// The table's shape, made smaller until it fits the device.
    pub fn choose(family: Family, device: Device, footprint: Footprint) -> Result<Self, Error> {
        let row_for =
            |vendor| TABLE.iter().find(|row| row.family == family && row.vendor == vendor);
        let Some(row) = row_for(device.vendor).or_else(|| row_for(Vendor::AnyGpu)) else {
            return refuse(format!("the tuning table has no row for {family:?}"));
        };
        if device.invocations < MIN_INVOCATIONS {
            return refuse(format!(
                "plans need workgroups of {MIN_INVOCATIONS} invocations, and the device allows {} (--max-workgroup-size)",
                device.invocations
            ));
        }

        let shared_bytes = device.shared_bytes.saturating_sub(SPARE_SHARED_BYTES);
        let least_each = footprint.invocation_bytes + footprint.staged_bytes;
        let most_invocations = shared_bytes.checked_div(least_each).unwrap_or(u32::MAX);
        if most_invocations < MIN_INVOCATIONS {
            return refuse(format!(
                "this plan needs {} bytes of shared memory, and the device has {} (--max-shared-memory)",
                MIN_INVOCATIONS * least_each + SPARE_SHARED_BYTES,
                device.shared_bytes
            ));
        }
        let invocations =
            1 << row.invocations.min(device.invocations).min(most_invocations).ilog2();

        let staging_each = shared_bytes / invocations - footprint.invocation_bytes;
        let staged_items = staging_each.checked_div(footprint.staged_bytes).unwrap_or(u32::MAX);
        let held_items = row.item_bytes.checked_div(footprint.held_bytes).unwrap_or(u32::MAX);
        let mut items = row.items.min(staged_items).min(held_items).max(1);
        if footprint.prefers_odd_items && items > 2 && items.is_multiple_of(2) {
            items -= 1;
        }
        // A look-back has an invocation for each tile of its window, and one for the anchor.
        let window = row.window.min(invocations - 1);
        Ok(Self { invocations, items, window, coalesces: coalesces(device) })
    }

    /// The same, for a kernel that lends its staging array to the collectives and so needs nothing spare.
    pub fn choose_lending(
        family: Family,
        device: Device,
        footprint: Footprint,
    ) -> Result<Self, Error> {
        let shared_bytes = device.shared_bytes.saturating_add(SPARE_SHARED_BYTES);
        Self::choose(family, Device { shared_bytes, ..device }, footprint)
    }

    pub fn tile(self) -> u32 {
        self.invocations * self.items
    }

    /// A kernel with this shape's constants.
    pub fn kernel(self) -> Kernel {
        Kernel::new(self.invocations)
            .constant("ITEMS", self.items)
            .constant("TILE", self.tile())
            .constant("WINDOW", self.window)
            .constant("COALESCES", self.coalesces)
    }
}
