//! The steps of a merge sort, of the whole buffer, of rows or of segments.
//!
//! One step sorts each tile. Then each pass merges pairs of sorted runs, which start as tiles and
//! double. Only the row or segment that crosses from the first run into the second needs merging, as
//! in Baxter's segmented sort. Every workgroup takes one tile, whatever the segments' lengths are.
//!
//! The module `parts` says where rows or segments start. The whole buffer is one very long row.
//!
//! | Name | Meaning |
//! |---|---|
//! | `find_parts(span, index) -> Parts` | where parts start among an invocation's items; all invocations call it |
//! | `part_in_tile(span, place) -> vec2u` | the places in a tile of the part that holds an invocation's first item |
//! | `part_at_tile(span) -> vec2u` | the positions of the part that holds a tile's first element |
//! | `is_in_a_part(position) -> bool` | whether a position is to be written |

use super::job::Sort;
use crate::{
    column::Column,
    context::Context,
    draft::{Draft, Grid, MAX_CAPACITY, max_count},
    error::Error,
    formula::Formula,
    merge,
    segments::Segments,
    tile::prepare::{Preparation, State},
    tuning::{Family, Footprint, Shape},
};

/// A longer tile would take more registers and workgroup memory than the passes that it saves are worth.
const MAX_TILE: u32 = 2048;
/// For segments, each invocation shares where its part starts and ends, and takes part in two scans.
const SEGMENT_BYTES_EACH: u32 = 16;

/// How rows are divided among tiles. `spans.wgsl` has the meaning of each number.
struct Spans {
    group_length: u32,
    tiles_in_group: u32,
    length: u32,
}

impl Spans {
    fn new(row_length: u32, tile: u32) -> Self {
        let group_length = (tile / row_length).max(1) * row_length;
        let tiles_in_group = group_length.div_ceil(tile);
        let length = group_length.div_ceil(tiles_in_group);
        Self { group_length, tiles_in_group, length }
    }

    /// The same number as `most_tiles` in `spans.wgsl`.
    fn max_tiles(&self) -> Formula {
        let elements = max_count().at_least(1);
        let groups = elements.clone().div_ceil(self.group_length);
        // Only a group's last tile is short.
        (groups.clone() * self.tiles_in_group).at_most(elements.div_ceil(self.length) + groups)
    }

    /// The passes after which this many tiles are one run.
    fn passes_for(tiles: u32) -> u32 {
        tiles.next_power_of_two().ilog2()
    }
}

pub fn add_steps(draft: &mut Draft, context: &Context, sort: &Sort) -> Result<(), Error> {
    let shape = shape(context, sort)?;
    let row_length = match sort.segments {
        Some(Segments::Rows { length }) => length,
        _ => MAX_CAPACITY,
    };
    let spans = Spans::new(row_length, shape.tile());
    draft.tile = spans.length;
    let tiles = spans.max_tiles();
    draft.require_workgroups(&tiles)?;

    // A row needs all its passes. Otherwise it is known only on the GPU which tiles need which, and
    // passes go in pairs, so that a tile which skips both is already where it should be.
    let skips_pairs = row_length > context.request.max_count.max(shape.tile());
    let passes = if skips_pairs {
        let most_tiles = context.request.max_count.div_ceil(spans.length);
        let passes = Spans::passes_for(most_tiles).next_multiple_of(2);
        draft.require(&max_count(), spans.length.saturating_mul(1 << passes))?;
        passes
    } else {
        Spans::passes_for(spans.tiles_in_group)
    };

    let mut kernel = merge::add_tile_modules(sort.kernel(shape))
        .module("spans", include_str!("spans.wgsl"))
        .module("parts", include_str!("rows.wgsl"))
        .constant("IS_PREPARED", false)
        .constant("ROW_LENGTH", row_length)
        .constant("GROUP_LENGTH", spans.group_length)
        .constant("TILES_IN_GROUP", spans.tiles_in_group)
        .constant("SPAN_LENGTH", spans.length)
        .constant("SKIPS_PAIRS", skips_pairs)
        .constant("WRITES_INDICES", sort.whole.from.values == Some(Column::Positions))
        .constant("HAS_SECOND", false);
    if let Some(segments @ Segments::Offsets { .. }) = sort.segments {
        kernel = kernel.module("parts", include_str!("segments.wgsl"));
        let most_segments = segments.add_buffers(draft);
        add_marking_steps(draft, shape, most_segments, &tiles)?;
    }

    let moves = sort.moves(draft, 1 + passes);
    let sort_tiles = kernel.clone().entry("sort_tiles", include_str!("sort_tiles.wgsl"));
    moves[0].attach(draft.step(sort_tiles, Grid::Direct(tiles.clone())));

    if passes > 0 {
        merge::add_tasks(draft, &tiles);
    }
    let split = kernel.clone().entry("split_runs", include_str!("split_runs.wgsl"));
    let merge = kernel.entry("merge_runs", merge::MERGE_TILES);
    for (number, pass) in (0u32..).zip(&moves[1..]) {
        let name = format!("pass_{number}");
        draft.numbers(&name, vec![number.into()]);
        let splitters = (tiles.clone() + 1).div_ceil(shape.invocations);
        let step = draft.step(split.clone(), Grid::Direct(splitters));
        pass.from.keys.attach(step.bind("pass_number", &name), "keys", "key");
        pass.attach(draft.step(merge.clone(), Grid::Direct(tiles.clone())));
    }
    Ok(())
}

/// Runs double from one invocation's items, so their number is a power of two.
fn shape(context: &Context, sort: &Sort) -> Result<Shape, Error> {
    let key = &sort.order.key;
    let has_offsets = matches!(sort.segments, Some(Segments::Offsets { .. }));
    let footprint = Footprint {
        held_bytes: key.bytes,
        staged_bytes: 4 * key.words(),
        invocation_bytes: if has_offsets { SEGMENT_BYTES_EACH } else { 0 },
        prefers_odd_items: false,
    };
    let mut shape = Shape::choose(Family::MergeSort, context.device, footprint)?;
    shape.items = 1 << shape.items.min(MAX_TILE / shape.invocations).ilog2();
    Ok(shape)
}

/// Adds the steps that turn offsets into what `segments.wgsl` reads.
fn add_marking_steps(
    draft: &mut Draft,
    shape: Shape,
    most_segments: Formula,
    tiles: &Formula,
) -> Result<(), Error> {
    let bit_for_each_element =
        State { header_words: 0, record_words: shape.tile() / u32::BITS, tiles_per_record: 1 };
    Preparation::new(shape).add(draft, bit_for_each_element)?;
    draft.scratch("ranges", (tiles.clone() + 1) * 8);

    let for_offsets = (most_segments + 1).div_ceil(shape.tile());
    draft.require_workgroups(&for_offsets)?;
    let workgroups = for_offsets.at_least(tiles.clone().div_ceil(shape.invocations));
    let kernel = shape
        .kernel()
        .entry("mark_segments", include_str!("mark_segments.wgsl"))
        .module("parts", include_str!("segments.wgsl"))
        .module("probe", "import main::{Sought, is_before};")
        .constant("IS_PREPARED", false);
    draft.step(kernel, Grid::Direct(workgroups)).bind("second_count", "segment_count");
    Ok(())
}
