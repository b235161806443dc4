// A scan across workgroups in one pass, with a workgroup for each tile.
//
// A workgroup publishes its tile's total and looks back over the earlier ones. If one of those is late,
// it loads that tile and publishes the total itself, so no workgroup ever waits for another. This is
// Smith, Levien and Owens's decoupled fallback.
import job::{Loaded, fold_items, load_tile, store_tile};
import parameters::{HAS_TOTALS, INVOCATIONS};
import sum::{Sum};
import tile::fold::{Prefix, Scanned, scan_invocations};
import tile::look_back::{NO_TILE, look_back, publish_total};
import tile::state::{take_ticket};

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(local_invocation_index) index: u32) {
    let tile = take_ticket(index);
    var loaded: Loaded;
    var scanned: Scanned;
    var before: Sum;

    // The usual path goes round once. Late tiles take a turn each, and then this tile is loaded again.
    // All go through the same instructions, so whoever publishes a total publishes the same bits.
    var current = tile;
    var has_prefix = false;
    loop {
        loaded = load_tile(current, index);
        scanned = scan_invocations(fold_items(loaded, current, index));
        if has_prefix {
            break;
        }
        if !HAS_TOTALS {
            publish_total(current, scanned.total, index);
        }
        let late_tile = look_back(tile, tile, &before, index);
        has_prefix = late_tile == NO_TILE;
        if has_prefix && current == tile {
            break;
        }
        current = select(late_tile, tile, has_prefix);
    }
    store_tile(loaded, Prefix(before, scanned.within, scanned.total), tile, index);
}
