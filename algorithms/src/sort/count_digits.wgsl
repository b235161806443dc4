// Counts the keys with each value of each round's digit. A workgroup takes a batch of tiles.
import key::{Element as Key};
import keys::{load as load_key};
import parameters::{BATCH, COALESCES, INVOCATIONS, ITEMS, ROUNDS, TILE};
import tile::counts::{element_count};
import tile::digit_look_back::{histogram_word};
import tile::places::{striped_place};
import tile::radix_key::{digit_of};
import tile::state::{state};

var<workgroup> counts: array<atomic<u32>, ROUNDS * INVOCATIONS>;

fn count_key(key: Key, weight: u32) {
    @unroll for (var round_number = 0u; round_number < ROUNDS; round_number++) {
        atomicAdd(&counts[round_number * INVOCATIONS + digit_of(key, round_number)], weight);
    }
}

// With no branch between them, a tile's loads are all in flight together.
fn count_tile(first: u32, end: u32, index: u32) {
    var loaded: array<Key, ITEMS>;
    @unroll for (var k = 0u; k < ITEMS; k++) {
        loaded[k] = load_key(min(first + striped_place(index, k), end - 1u));
    }
    @unroll for (var k = 0u; k < ITEMS; k++) {
        count_key(loaded[k], u32(first + striped_place(index, k) < end));
    }
}

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) batch: vec3u, @builtin(local_invocation_index) index: u32) {
    for (var round_number = 0u; round_number < ROUNDS; round_number++) {
        atomicStore(&counts[round_number * INVOCATIONS + index], 0u);
    }
    workgroupBarrier();
    let start = batch.x * BATCH * TILE;
    let end = min(start + BATCH * TILE, element_count());
    if COALESCES {
        for (var first = start; first < end; first += TILE) {
            count_tile(first, end, index);
        }
    } else {
        for (var at = start + index; at < end; at += INVOCATIONS) {
            count_key(load_key(at), 1u);
        }
    }
    workgroupBarrier();
    for (var round_number = 0u; round_number < ROUNDS; round_number++) {
        let counted = atomicLoad(&counts[round_number * INVOCATIONS + index]);
        if counted > 0u {
            atomicAdd(&state[histogram_word(round_number, index)], counted);
        }
    }
}
