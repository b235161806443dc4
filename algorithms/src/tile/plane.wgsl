// Moves one word of each item between invocations. Wider items take a turn for each word, so the
// workgroup memory is the same for every type, and several types can share it.
import parameters::{COALESCES, ITEMS, TILE};
import tile::places::{aligned_index_for, aligned_place, blocked_place, striped_place};

var<workgroup> plane: array<u32, TILE>;

// Moves words from their `memory_place` to their `blocked_place`.
fn words_to_blocked(words: array<u32, ITEMS>, index: u32) -> array<u32, ITEMS> {
    var blocked = words;
    if COALESCES {
        workgroupBarrier();
        @unroll for (var k = 0u; k < ITEMS; k++) {
            plane[striped_place(index, k)] = words[k];
        }
        workgroupBarrier();
        @unroll for (var k = 0u; k < ITEMS; k++) {
            blocked[k] = plane[blocked_place(index, k)];
        }
    }
    return blocked;
}

// How a tile's blocked items are packed: the flagged ones first and then the others, each kind in order.
struct Packing {
    // Where each of the invocation's items goes.
    places: array<u32, ITEMS>,
    // Where each of its items is after `pack_words`. On a GPU, neighbouring invocations then write whole
    // sectors. Elsewhere no item moves.
    packed_places: array<u32, ITEMS>,
}

// `mask` has a bit for each flagged item. `first_rank` counts those of the earlier invocations, and
// `total` those of the tile. `start` is where the first will be written in a buffer.
fn packing_of(mask: u32, first_rank: u32, total: u32, start: u32, index: u32) -> Packing {
    var packing: Packing;
    var rank = first_rank;
    let first_other = total + blocked_place(index, 0u);
    let aligned_index = aligned_index_for(start, index);
    @unroll for (var k = 0u; k < ITEMS; k++) {
        let flag = (mask >> k) & 1u;
        packing.places[k] = select(first_other + k - rank, rank, flag == 1u);
        rank += flag;
        if COALESCES {
            packing.packed_places[k] = aligned_place(aligned_index, k);
        } else {
            packing.packed_places[k] = packing.places[k];
        }
    }
    return packing;
}

fn pack_words(words: array<u32, ITEMS>, packing: Packing) -> array<u32, ITEMS> {
    var packed = words;
    if COALESCES {
        workgroupBarrier();
        @unroll for (var k = 0u; k < ITEMS; k++) {
            plane[packing.places[k]] = words[k];
        }
        workgroupBarrier();
        @unroll for (var k = 0u; k < ITEMS; k++) {
            packed[k] = plane[packing.packed_places[k]];
        }
    }
    return packed;
}
