// The job of finding runs and folding each one's values. Each head writes the fold of the run before it.
import element::{Element};
import heads::{Heads, find_heads, store_end, store_head};
import operator::{combine as combine_values, lift, lower};
import parameters::{ITEMS, TILE};
import sum::{Sum, carried_into, combine, fold_segmented};
import tile::blocked::{load_blocked, to_memory_order};
import tile::counts::{tile_count, valid_items};
import tile::flags::{has_flag, rank_flags};
import tile::fold::{Prefix};
import tile::places::{memory_place};

var<storage, read_write> output: array<Element>;

struct Loaded { heads: Heads, items: array<Element, ITEMS> }

fn load_tile(tile: u32, index: u32) -> Loaded {
    let heads = find_heads(tile, index);
    return Loaded(heads, load_blocked(tile * TILE, valid_items(tile), index));
}

fn fold_items(loaded: Loaded, tile: u32, index: u32) -> Sum {
    return fold_segmented(loaded.items, loaded.heads.blocked, tile * TILE, valid_items(tile), index);
}

fn store_tile(loaded: Loaded, prefix: Prefix, tile: u32, index: u32) {
    // For each item, the fold of the run that the item before it is in, as far as that item.
    var folds: array<Element, ITEMS>;
    var running = combine(prefix.before, prefix.within).value;
    @unroll for (var k = 0u; k < ITEMS; k++) {
        folds[k] = lower(running);
        let carried = carried_into(running, has_flag(loaded.heads.blocked, k));
        running = combine_values(carried, lift(loaded.items[k], 0u));
    }
    folds = to_memory_order(folds, index);

    let ranks = rank_flags(loaded.heads.blocked, prefix.within.heads, index);
    @unroll for (var k = 0u; k < ITEMS; k++) {
        if has_flag(loaded.heads.mask, k) {
            let run = prefix.before.heads + ranks[k];
            store_head(run, loaded.heads.keys[k], tile * TILE + memory_place(index, k));
            if run > 0u {
                output[run - 1u] = folds[k];
            }
        }
    }

    if index == 0u && tile == tile_count() - 1u {
        let whole = combine(prefix.before, prefix.total);
        store_end(whole.heads);
        if whole.heads > 0u {
            output[whole.heads - 1u] = lower(whole.value);
        }
    }
}
