// The job that adds up the lengths. It writes where each owner's slots end, how many slots there are,
// and where each tile of fill.wgsl starts.
import parameters::{FILLED_TILE, ITEMS, SATURATION, TILE};
import sum::{combine};
import tile::blocked::{load_blocked, to_memory_order};
import tile::counts::{tile_count, valid_items};
import tile::fold::{Prefix};
import tile::places::{blocked_place, memory_place};

var<storage> max_slots: u32;
var<storage, read_write> ends: array<u32>;
var<storage, read_write> total: u32;
// For each tile of fill.wgsl, how many owners end before it in the merged list.
var<storage, read_write> splits: array<u32>;

// For each of an invocation's items, the sum of its lengths up to that one.
struct Loaded { sums: array<u32, ITEMS> }

fn load_tile(tile: u32, index: u32) -> Loaded {
    let valid = valid_items(tile);
    var sums = load_blocked(tile * TILE, valid, index);
    var sum = 0u;
    @unroll for (var k = 0u; k < ITEMS; k++) {
        sum = combine(sum, select(0u, min(sums[k], SATURATION), blocked_place(index, k) < valid));
        sums[k] = sum;
    }
    return Loaded(sums);
}

fn fold_items(loaded: Loaded, tile: u32, index: u32) -> u32 {
    return loaded.sums[ITEMS - 1u];
}

// An invocation's owners and their slots are a stretch of the merged list, in which an end's place is
// its owner's number plus the slots before it. Few stretches have the start of a tile in them.
fn write_splits(first_owner: u32, owners: u32, first_slot: u32, owner_ends: array<u32, ITEMS>) {
    let stretch_end = first_owner + owners + owner_ends[ITEMS - 1u];
    for (var tile = (first_owner + first_slot + FILLED_TILE - 1u) / FILLED_TILE; tile * FILLED_TILE < stretch_end; tile++) {
        var ended = first_owner;
        @unroll for (var k = 0u; k < ITEMS; k++) {
            ended += u32(first_owner + k + owner_ends[k] < tile * FILLED_TILE);
        }
        splits[tile] = ended;
    }
}

fn store_tile(loaded: Loaded, prefix: Prefix, tile: u32, index: u32) {
    let most = max_slots;
    let before = combine(prefix.before, prefix.within);
    var results: array<u32, ITEMS>;
    @unroll for (var k = 0u; k < ITEMS; k++) {
        results[k] = min(before + loaded.sums[k], most);
    }
    let valid = valid_items(tile);
    let place = blocked_place(index, 0u);
    if place < valid {
        write_splits(tile * TILE + place, min(valid - place, ITEMS), min(before, most), results);
    }
    results = to_memory_order(results, index);
    @unroll for (var k = 0u; k < ITEMS; k++) {
        if memory_place(index, k) < valid {
            ends[tile * TILE + memory_place(index, k)] = results[k];
        }
    }
    if index == 0u && tile == tile_count() - 1u {
        total = min(prefix.before + prefix.total, most);
    }
}
