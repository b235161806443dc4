// The job of compaction. Each element is read once and stays in its invocation's registers. Only the
// flags are scanned, and the kept elements of neighbouring invocations go to neighbouring places.
import element::{Element, typed};
import parameters::{HAS_PREDICATE, ITEMS, PARTITIONS, TILE, WRITES_INDICES};
import tile::blocked::{load_items};
import tile::counts::{tile_count, valid_items};
import tile::flags::{has_flag, rank_flags, to_blocked_mask};
import tile::fold::{Prefix};
import tile::places::{memory_place};
import user::{keep};
import written::{Element as Written};

var<storage> flags: array<u32>;
var<storage, read_write> output: array<Written>;
var<storage, read_write> dropped: array<Written>;
var<storage, read_write> kept: u32;

// `chosen` has a bit for each of `items` that is kept, and `blocked` has the same flags in blocked order.
struct Loaded { items: array<Element, ITEMS>, chosen: u32, blocked: u32 }

fn load_tile(tile: u32, index: u32) -> Loaded {
    let first = tile * TILE;
    let valid = valid_items(tile);
    var items: array<Element, ITEMS>;
    if HAS_PREDICATE || !WRITES_INDICES {
        items = load_items(first, valid, index);
    }

    var chosen = 0u;
    if valid > 0u {
        @unroll for (var k = 0u; k < ITEMS; k++) {
            let place = memory_place(index, k);
            var is_wanted: bool;
            if HAS_PREDICATE {
                is_wanted = keep(typed(items[k]));
            } else {
                is_wanted = flags[first + min(place, valid - 1u)] != 0u;
            }
            chosen |= select(0u, 1u << k, is_wanted && place < valid);
        }
    }
    return Loaded(items, chosen, to_blocked_mask(chosen, index));
}

fn fold_items(loaded: Loaded, tile: u32, index: u32) -> u32 {
    return countOneBits(loaded.blocked);
}

fn written_for(element: Element, position: u32) -> Written {
    if WRITES_INDICES {
        return position;
    } else {
        return element;
    }
}

fn store_tile(loaded: Loaded, prefix: Prefix, tile: u32, index: u32) {
    let valid = valid_items(tile);
    let ranks = rank_flags(loaded.blocked, prefix.within, index);
    @unroll for (var k = 0u; k < ITEMS; k++) {
        let place = memory_place(index, k);
        let position = tile * TILE + place;
        let kept_before = prefix.before + ranks[k];
        if has_flag(loaded.chosen, k) {
            output[kept_before] = written_for(loaded.items[k], position);
        } else if PARTITIONS && place < valid {
            dropped[position - kept_before] = written_for(loaded.items[k], position);
        }
    }
    if index == 0u && tile == tile_count() - 1u {
        kept = prefix.before + prefix.total;
    }
}
