// The job of finding runs and folding each one's values. Each head writes the fold of the run before it.
import element::{Element};
import heads::{Heads, find_heads, store_end, store_heads};
import operator::{combine as combine_values, lift, lower};
import packed_values::{load_consecutive, pack};
import parameters::{ITEMS, TILE};
import sum::{Sum, carried_into, combine, fold_segmented};
import tile::counts::{tile_count, valid_items};
import tile::flags::{has_flag};
import tile::fold::{Prefix};
import tile::plane::{packing_of};

var<storage, read_write> output: array<Element>;

struct Loaded { heads: Heads, items: array<Element, ITEMS> }

fn load_tile(tile: u32, index: u32) -> Loaded {
    let heads = find_heads(tile, index);
    return Loaded(heads, load_consecutive(tile * TILE, valid_items(tile), index));
}

fn fold_items(loaded: Loaded, tile: u32, index: u32) -> Sum {
    return fold_segmented(loaded.items, loaded.heads.mask, tile * TILE, valid_items(tile), index);
}

fn store_tile(loaded: Loaded, prefix: Prefix, tile: u32, index: u32) {
    // For each item, the fold of the run that the item before it is in, as far as that item.
    var folds: array<Element, ITEMS>;
    var running = combine(prefix.before, prefix.within).value;
    @unroll for (var k = 0u; k < ITEMS; k++) {
        folds[k] = lower(running);
        let carried = carried_into(running, has_flag(loaded.heads.mask, k));
        running = combine_values(carried, lift(loaded.items[k], 0u));
    }

    let runs = prefix.total.heads;
    let packing = packing_of(loaded.heads.mask, prefix.within.heads, runs, prefix.before.heads, index);
    let places = packing.packed_places;
    folds = pack(folds, packing);
    @unroll for (var k = 0u; k < ITEMS; k++) {
        let run = prefix.before.heads + places[k];
        if places[k] < runs && run > 0u {
            output[run - 1u] = folds[k];
        }
    }
    store_heads(loaded.heads, packing, prefix.before.heads, runs, tile, index);

    if index == 0u && tile == tile_count() - 1u {
        let whole = combine(prefix.before, prefix.total);
        store_end(whole.heads);
        if whole.heads > 0u {
            output[whole.heads - 1u] = lower(whole.value);
        }
    }
}
