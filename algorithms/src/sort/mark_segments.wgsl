// Marks where segments start, and finds the segment that crosses into each tile. Its work depends only
// on how many offsets there are. Offsets that do not ascend give wrong marks, but none out of bounds.
import parameters::{INVOCATIONS, ITEMS, TILE};
import parts::{ranges};
import tile::bisect::{first_not_before};
import tile::counts::{element_count, other_count, tile_count};
import tile::places::{striped_place};

var<storage> offsets: array<u32>;
var<storage, read_write> state: array<atomic<u32>>;

// A position.
alias Sought = u32;

fn boundary(number: u32) -> u32 {
    return min(offsets[number], element_count());
}

fn is_before(number: u32, position: Sought) -> bool {
    return boundary(number) <= position;
}

// It is empty if the position is in no segment.
fn segment_holding(position: u32) -> vec2u {
    let next = first_not_before(0u, other_count() + 1u, position);
    if next == 0u || next > other_count() {
        return vec2u(position);
    }
    return vec2u(boundary(next - 1u), boundary(next));
}

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    var heads: array<u32, ITEMS>;
    @unroll for (var k = 0u; k < ITEMS; k++) {
        heads[k] = boundary(min(group.x * TILE + striped_place(index, k), other_count()));
    }
    @unroll for (var k = 0u; k < ITEMS; k++) {
        if group.x * TILE + striped_place(index, k) <= other_count() && heads[k] < element_count() {
            atomicOr(&state[heads[k] / 32u], 1u << (heads[k] % 32u));
        }
    }

    let tile = group.x * INVOCATIONS + index;
    if tile == 0u {
        ranges[0] = vec2u(boundary(0u), boundary(other_count()));
    }
    if tile < tile_count() {
        ranges[1u + tile] = segment_holding(tile * TILE);
    }
}
