// How many elements and tiles there are. Every value here is the same in all invocations.
import parameters::{IS_PREPARED, TILE};

// The capacities are the buffer's initial words. A plan's first step may write the clamped counts,
// which saves the later steps a binding.
struct Sizes { max_count: u32, max_second_count: u32, count: u32, second_count: u32 }

var<storage> sizes: Sizes;
var<storage> count: u32;
var<storage> second_count: u32;

fn element_count() -> u32 {
    if IS_PREPARED {
        return sizes.count;
    } else {
        return min(count, sizes.max_count);
    }
}

// The plan's other count, such as that of the segments.
fn other_count() -> u32 {
    if IS_PREPARED {
        return sizes.second_count;
    } else {
        return min(second_count, sizes.max_second_count);
    }
}

// There is a tile even for no elements, so that some workgroup writes the totals.
fn tiles_for(elements: u32) -> u32 {
    return max((elements + TILE - 1u) / TILE, 1u);
}

fn tile_count() -> u32 {
    return tiles_for(element_count());
}

// How many of a tile's items are elements. Only the last tile has fewer than TILE.
fn valid_items(tile: u32) -> u32 {
    return min(element_count() - tile * TILE, TILE);
}
