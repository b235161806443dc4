// Where in its tile an invocation's item k is.
import parameters::{COALESCES, INVOCATIONS, ITEMS, TILE};

// Memory moves whole sectors of 32 bytes, which is this many words.
const SECTOR_WORDS = 8u;

// An invocation's items are consecutive.
fn blocked_place(index: u32, k: u32) -> u32 {
    return index * ITEMS + k;
}

// Neighbouring invocations have neighbouring elements.
fn striped_place(index: u32, k: u32) -> u32 {
    return k * INVOCATIONS + index;
}

// Aligned places are striped places for a tile that starts at any position of a buffer. They are rotated,
// so that invocation 0 starts at a sector, and the few elements before that sector come last.
fn aligned_index_for(start: u32, index: u32) -> u32 {
    return index + ((0u - start) & (SECTOR_WORDS - 1u));
}

fn aligned_place(aligned_index: u32, k: u32) -> u32 {
    let place = striped_place(aligned_index, k);
    return select(place, select(place, place - TILE, place >= TILE), k == ITEMS - 1u);
}

// The arrangement in which the device reads and writes buffers fastest.
fn memory_place(index: u32, k: u32) -> u32 {
    if COALESCES {
        return striped_place(index, k);
    } else {
        return blocked_place(index, k);
    }
}

// The positions in a buffer of an invocation's blocked items, in a tile that starts at `first`.
fn blocked_positions(first: u32, index: u32) -> array<u32, ITEMS> {
    var positions: array<u32, ITEMS>;
    @unroll for (var k = 0u; k < ITEMS; k++) {
        positions[k] = first + blocked_place(index, k);
    }
    return positions;
}
