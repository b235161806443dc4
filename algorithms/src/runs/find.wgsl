// The job of finding runs, with no values to fold.
import heads::{Heads as Loaded, find_heads as load_tile, store_end, store_heads};
import tile::counts::{tile_count};
import tile::fold::{Prefix};
import tile::plane::{packing_of};

fn fold_items(loaded: Loaded, tile: u32, index: u32) -> u32 {
    return countOneBits(loaded.mask);
}

fn store_tile(loaded: Loaded, prefix: Prefix, tile: u32, index: u32) {
    // Long runs leave most tiles with nothing to write. The broadcast shows WGSL that the branch is uniform.
    if workgroupBroadcast(prefix.total, 0u) > 0u {
        let packing = packing_of(loaded.mask, prefix.within, prefix.total, prefix.before, index);
        store_heads(loaded, packing, prefix.before, prefix.total, tile, index);
    }
    if index == 0u && tile == tile_count() - 1u {
        store_end(prefix.before + prefix.total);
    }
}
