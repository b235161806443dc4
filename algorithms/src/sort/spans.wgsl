// Which elements each tile of a merge sort takes.
//
// A group is as many whole rows as fit in a tile, or else one row. No merge reaches from one group into
// another. A group's elements are shared evenly among its tiles, SPAN_LENGTH to each.
//
//     tiles of 8, rows of 3:     [a a a b b b] [c c c d d d]
//     tiles of 8, rows of 10:    [a a a a a] [a a a a a] [b b b b b] [b b b b b]
import parameters::{GROUP_LENGTH, SPAN_LENGTH, TILES_IN_GROUP};
import tile::counts::{element_count, sizes};

// The tile has `valid` elements from position `first` on.
struct Span { tile: u32, first: u32, valid: u32 }

// Where a group's `number`th tile starts, or where the group ends if it has no such tile.
fn start_in_group(group: u32, number: u32) -> u32 {
    let within = min(min(number, TILES_IN_GROUP) * SPAN_LENGTH, GROUP_LENGTH);
    return min(group * GROUP_LENGTH + within, element_count());
}

fn span_of(tile: u32) -> Span {
    let group = tile / TILES_IN_GROUP;
    let number = tile % TILES_IN_GROUP;
    let first = start_in_group(group, number);
    return Span(tile, first, start_in_group(group, number + 1u) - first);
}

// How many tiles the plan launches.
fn most_tiles() -> u32 {
    let elements = max(sizes.max_count, 1u);
    let groups = (elements + GROUP_LENGTH - 1u) / GROUP_LENGTH;
    return min(groups * TILES_IN_GROUP, (elements + SPAN_LENGTH - 1u) / SPAN_LENGTH + groups);
}
