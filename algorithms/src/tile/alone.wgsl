// The same job as in chain.wgsl, for so few elements that one workgroup takes every tile in turn.
import job::{fold_items, load_tile, store_tile};
import parameters::{INVOCATIONS};
import sum::{combine, identity};
import tile::counts::{tile_count};
import tile::fold::{Prefix, scan_invocations};

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(local_invocation_index) index: u32) {
    var before = identity();
    for (var tile = 0u; tile < tile_count(); tile++) {
        let loaded = load_tile(tile, index);
        let scanned = scan_invocations(fold_items(loaded, tile, index));
        store_tile(loaded, Prefix(before, scanned.within, scanned.total), tile, index);
        before = combine(before, scanned.total);
        // The next tile uses the same workgroup memory.
        workgroupBarrier();
    }
}
