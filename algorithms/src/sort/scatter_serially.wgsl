// The round of scatter.wgsl for a CPU, where barriers and atomics cost most and coalescing gains nothing.
//
// A few invocations, which fill one vector, each take a long share of the tile and sort it by counting,
// as a loop on the host would. The others only look after their digits.
import keys::{load as load_key};
import parameters::{HAS_VALUES, INVOCATIONS, TILE, WORKERS};
import sorted_keys::{store as store_key};
import sorted_values::{store as store_value};
import tile::counts::{tile_count, valid_items};
import tile::digit_look_back::{OF_TILE, THROUGH_TILE, count_before, histogram_word, publish_count};
import tile::radix_key::{digit_at, digit_for};
import tile::state::{state, take_ticket};
import values::{load as load_value};

const SHARE = TILE / WORKERS;

// For each worker and digit, how many keys it has, and later where its next one goes.
var<workgroup> counters: array<u32, WORKERS * INVOCATIONS>;
var<workgroup> late_counts: array<atomic<u32>, INVOCATIONS>;

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(local_invocation_index) index: u32) {
    // Every round has a workgroup for each tile, so the ticket also gives the round.
    let ticket = take_ticket(index);
    let round_number = ticket / tile_count();
    let tile = ticket - round_number * tile_count();
    let digit = digit_for(round_number);
    // The share is empty for every invocation that is not a worker.
    let start = tile * TILE + index * SHARE;
    let end = tile * TILE + min(valid_items(tile), (index + 1u) * SHARE);
    let row = index * INVOCATIONS;

    @unroll for (var worker = 0u; worker < WORKERS; worker++) {
        counters[worker * INVOCATIONS + index] = 0u;
    }
    workgroupBarrier();
    if index < WORKERS {
        for (var at = start; at < end; at++) {
            counters[row + digit_at(load_key(at), digit)] += 1u;
        }
    }
    workgroupBarrier();

    var before_workers: array<u32, WORKERS>;
    var in_tile = 0u;
    @unroll for (var worker = 0u; worker < WORKERS; worker++) {
        before_workers[worker] = in_tile;
        in_tile += counters[worker * INVOCATIONS + index];
    }
    publish_count(round_number, tile, index, OF_TILE, in_tile);
    let lower = workgroupExclusiveAdd(atomicLoad(&state[histogram_word(round_number, index)]));
    let in_earlier_tiles = count_before(round_number, tile, index);
    publish_count(round_number, tile, index, THROUGH_TILE, in_earlier_tiles + in_tile);
    @unroll for (var worker = 0u; worker < WORKERS; worker++) {
        counters[worker * INVOCATIONS + index] = lower + in_earlier_tiles + before_workers[worker];
    }
    workgroupBarrier();

    if index < WORKERS {
        for (var at = start; at < end; at++) {
            let key = load_key(at);
            let cell = row + digit_at(key, digit);
            let destination = counters[cell];
            counters[cell] = destination + 1u;
            store_key(destination, key);
            if HAS_VALUES {
                store_value(destination, load_value(at));
            }
        }
    }
}
