// The job of finding runs, with no values to fold.
import heads::{Heads as Loaded, find_heads as load_tile, store_end, store_head};
import parameters::{ITEMS, TILE};
import tile::counts::{tile_count};
import tile::flags::{has_flag, rank_flags};
import tile::fold::{Prefix};
import tile::places::{memory_place};

fn fold_items(loaded: Loaded, tile: u32, index: u32) -> u32 {
    return countOneBits(loaded.blocked);
}

fn store_tile(loaded: Loaded, prefix: Prefix, tile: u32, index: u32) {
    let ranks = rank_flags(loaded.blocked, prefix.within, index);
    @unroll for (var k = 0u; k < ITEMS; k++) {
        if has_flag(loaded.mask, k) {
            store_head(prefix.before + ranks[k], loaded.keys[k], tile * TILE + memory_place(index, k));
        }
    }
    if index == 0u && tile == tile_count() - 1u {
        store_end(prefix.before + prefix.total);
    }
}
