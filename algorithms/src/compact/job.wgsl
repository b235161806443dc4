// The job of compaction. It scans how many items each invocation keeps, and packs the tile to write it.
import element::{Element, typed};
import elements::{load_consecutive, pack};
import parameters::{HAS_PREDICATE, ITEMS, PARTITIONS, TILE, WRITES_INDICES};
import tile::counts::{tile_count, valid_items};
import tile::flags::{only_valid};
import tile::fold::{Prefix};
import tile::places::{blocked_positions, memory_place};
import tile::plane::{pack_words, packing_of, words_to_blocked};
import user::{keep};
import written::{Element as Written};

var<storage> flags: array<u32>;
var<storage, read_write> output: array<Written>;
var<storage, read_write> dropped: array<Written>;
var<storage, read_write> kept: u32;

// `chosen` has a bit for each of the blocked `items` that is kept.
struct Loaded { items: array<Element, ITEMS>, chosen: u32 }

fn load_tile(tile: u32, index: u32) -> Loaded {
    let first = tile * TILE;
    let valid = valid_items(tile);
    // The flags are asked for first, so that they are in flight together with the elements.
    var given_flags: array<u32, ITEMS>;
    if !HAS_PREDICATE {
        @unroll for (var k = 0u; k < ITEMS; k++) {
            given_flags[k] = flags[first + min(memory_place(index, k), max(valid, 1u) - 1u)];
        }
    }
    var items: array<Element, ITEMS>;
    if HAS_PREDICATE || !WRITES_INDICES {
        items = load_consecutive(first, valid, index);
    }

    var chosen = 0u;
    if !HAS_PREDICATE {
        given_flags = words_to_blocked(given_flags, index);
        @unroll for (var k = 0u; k < ITEMS; k++) {
            chosen |= min(given_flags[k], 1u) << k;
        }
    } else if valid > 0u {
        @unroll for (var k = 0u; k < ITEMS; k++) {
            chosen |= select(0u, 1u << k, keep(typed(items[k])));
        }
    }
    return Loaded(items, only_valid(chosen, valid, index));
}

fn fold_items(loaded: Loaded, tile: u32, index: u32) -> u32 {
    return countOneBits(loaded.chosen);
}

fn store_tile(loaded: Loaded, prefix: Prefix, tile: u32, index: u32) {
    let first = tile * TILE;
    let packing = packing_of(loaded.chosen, prefix.within, prefix.total, prefix.before, index);
    var results: array<Written, ITEMS>;
    if WRITES_INDICES {
        results = pack_words(blocked_positions(first, index), packing);
    } else {
        results = pack(loaded.items, packing);
    }

    let places = packing.packed_places;
    let valid = valid_items(tile);
    let kept_through = prefix.before + prefix.total;
    @unroll for (var k = 0u; k < ITEMS; k++) {
        if places[k] < prefix.total {
            output[prefix.before + places[k]] = results[k];
        } else if PARTITIONS && places[k] < valid {
            dropped[first + places[k] - kept_through] = results[k];
        }
    }
    if index == 0u && tile == tile_count() - 1u {
        kept = kept_through;
    }
}
