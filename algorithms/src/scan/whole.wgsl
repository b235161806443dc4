// The job of scanning a whole buffer.
import element::{Element};
import input::{finish_loads, result_of, store};
import operator::{Sum, combine, identity, lift, lower};
import parameters::{ITEMS, TILE, WRITES_TOTAL};
import tile::blocked::{load_blocked, to_memory_order};
import tile::counts::{tile_count, valid_items};
import tile::fold::{Prefix};
import tile::places::{blocked_place, memory_place};

var<storage, read_write> total: Element;

struct Loaded { items: array<Element, ITEMS> }

fn load_tile(tile: u32, index: u32) -> Loaded {
    return Loaded(load_blocked(tile * TILE, valid_items(tile), index));
}

fn fold_items(loaded: Loaded, tile: u32, index: u32) -> Sum {
    let valid = valid_items(tile);
    var sum = identity();
    @unroll for (var k = 0u; k < ITEMS; k++) {
        // Items past the end come after every result, so they can spoil only the total.
        if !WRITES_TOTAL || blocked_place(index, k) < valid {
            sum = combine(sum, lift(loaded.items[k], 0u));
        }
    }
    return sum;
}

fn store_tile(loaded: Loaded, prefix: Prefix, tile: u32, index: u32) {
    var running = combine(prefix.before, prefix.within);
    var results: array<Element, ITEMS>;
    @unroll for (var k = 0u; k < ITEMS; k++) {
        let next = combine(running, lift(loaded.items[k], 0u));
        results[k] = result_of(running, next);
        running = next;
    }

    results = to_memory_order(results, index);
    finish_loads();
    let valid = valid_items(tile);
    @unroll for (var k = 0u; k < ITEMS; k++) {
        let place = memory_place(index, k);
        if place < valid {
            store(tile * TILE + place, results[k]);
        }
    }
    if WRITES_TOTAL && index == 0u && tile == tile_count() - 1u {
        total = lower(combine(prefix.before, prefix.total));
    }
}
