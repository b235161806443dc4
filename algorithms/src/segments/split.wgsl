// The first step of a fold of segments. Beside the usual work, an invocation for each tile finds where
// that tile starts in the merged list of elements and boundaries that offsets.wgsl describes.
import parameters::{INVOCATIONS, TILE};
import segments::{boundary_among, splits};
import tile::counts::{tiles_for};
import tile::prepare::{clamped_count, prepare_tiles, sizes};

var<storage> segment_count: u32;

// Each step of the search waits for memory, so it reads several boundaries and keeps one part of this many.
const PARTS = 16u;

// How many boundaries are among the first `entries` of the merged list.
fn boundaries_before(entries: u32, elements: u32, segments: u32) -> u32 {
    var low = entries - min(entries, elements);
    var high = min(entries, segments + 1u);
    while low < high {
        let part = (high - low + PARTS - 1u) / PARTS;
        var numbers: array<u32, PARTS>;
        var positions: array<u32, PARTS>;
        @unroll for (var k = 0u; k < PARTS; k++) {
            numbers[k] = min(low + (k + 1u) * part, high) - 1u;
            positions[k] = boundary_among(numbers[k], elements, segments);
        }
        @unroll for (var k = 0u; k < PARTS; k++) {
            // A boundary's place in the list is its own number plus its position.
            let is_before = numbers[k] + positions[k] < entries;
            let is_open = (numbers[k] >= low) & (numbers[k] < high);
            low = select(low, numbers[k] + 1u, is_open & is_before);
            high = select(high, numbers[k], is_open & !is_before);
        }
    }
    return low;
}

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    let elements = clamped_count();
    let segments = min(segment_count, sizes.max_second_count);
    let entries = elements + segments + 1u;
    let tiles = tiles_for(entries);
    prepare_tiles(tiles, group.x, index);

    let tile = group.x * INVOCATIONS + index;
    if tile == 0u {
        sizes.second_count = segments;
    }
    if tile <= tiles {
        splits[tile] = boundaries_before(min(tile * TILE, entries), elements, segments);
    }
}
