//! What compaction and runs share: they load consecutive items, and write only those that are flagged.

use crate::{
    context::Context,
    error::Error,
    tuning::{self, Family, Footprint, Shape},
};

/// A wider element nearly fills a sector by itself, so it does not go through workgroup memory.
pub const MOST_PACKED_BYTES: u32 = 16;

/// The text of `packing.wgsl` for the type of the module `element`, which the module `input` loads.
pub fn module(element: &str, input: &str) -> String {
    format!(
        "import {element}::{{Element, WORDS, from_words, to_words}}; import {input}::{{load}};\n{}",
        include_str!("packing.wgsl")
    )
}

/// `held_bytes` is for all of an item's elements together, and `widest_bytes` for the largest of them.
pub fn shape(
    family: Family,
    context: &Context,
    held_bytes: u32,
    widest_bytes: u32,
    invocation_bytes: u32,
) -> Result<Shape, Error> {
    let coalesces = tuning::coalesces(context.device) && widest_bytes <= MOST_PACKED_BYTES;
    let footprint = Footprint {
        held_bytes,
        staged_bytes: if coalesces { 4 } else { 0 },
        invocation_bytes,
        prefers_odd_items: coalesces,
    };
    Ok(Shape { coalesces, ..Shape::choose(family, context.device, footprint)? })
}
