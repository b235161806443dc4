// Each workgroup folds one share of the buffer. If there can be only one share, that is the result.
import operator::{Sum, combine, identity, lift};
import parameters::{COMMUTES, INVOCATIONS, ITEMS, MOST_SHARES, TILE};
import results::{store_whole_result};
import shares::{store_partial, tiles_per_share};
import tile::blocked::{load_blocked, load_items};
import tile::counts::{tile_count, valid_items};
import tile::fold::{reduce_invocations};
import tile::places::{blocked_place, memory_place};

// The order does not matter, so items stay where they were loaded, and invocations meet only once.
fn fold_in_any_order(first_tile: u32, end_tile: u32, index: u32) -> Sum {
    var sum = identity();
    for (var tile = first_tile; tile < end_tile; tile++) {
        let valid = valid_items(tile);
        let items = load_items(tile * TILE, valid, index);
        @unroll for (var k = 0u; k < ITEMS; k++) {
            let place = memory_place(index, k);
            if place < valid {
                sum = combine(sum, lift(items[k], tile * TILE + place));
            }
        }
    }
    return reduce_invocations(sum);
}

fn fold_in_index_order(first_tile: u32, end_tile: u32, index: u32) -> Sum {
    var total = identity();
    for (var tile = first_tile; tile < end_tile; tile++) {
        let valid = valid_items(tile);
        let items = load_blocked(tile * TILE, valid, index);
        var sum = identity();
        @unroll for (var k = 0u; k < ITEMS; k++) {
            let place = blocked_place(index, k);
            if place < valid {
                sum = combine(sum, lift(items[k], tile * TILE + place));
            }
        }
        total = combine(total, reduce_invocations(sum));
    }
    return total;
}

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    let share = group.x;
    let first_tile = share * tiles_per_share();
    let end_tile = min(first_tile + tiles_per_share(), tile_count());
    // The launch is sized for the capacity, so some workgroups may have no share.
    if first_tile >= end_tile {
        return;
    }

    var total: Sum;
    if COMMUTES {
        total = fold_in_any_order(first_tile, end_tile, index);
    } else {
        total = fold_in_index_order(first_tile, end_tile, index);
    }
    if index == 0u {
        if MOST_SHARES == 1u {
            store_whole_result(total);
        } else {
            store_partial(share, total);
        }
    }
}
