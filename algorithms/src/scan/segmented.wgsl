// The job of scanning each row or segment.
import element::{Element};
import input::{finish_loads, result_of, store};
import operator::{combine as combine_values, lift};
import parameters::{COALESCES, ITEMS};
import segmented_tile::{Loaded, fold_items, load_tile};
import segments::{covered, place_in_span};
import sum::{carried_into, combine};
import tile::blocked::{stage_blocked, staging};
import tile::flags::{has_flag};
import tile::fold::{Prefix};

fn store_tile(loaded: Loaded, prefix: Prefix, tile: u32, index: u32) {
    let bounds = covered();
    var running = combine(prefix.before, prefix.within).value;
    var results: array<Element, ITEMS>;
    @unroll for (var k = 0u; k < ITEMS; k++) {
        let carried = carried_into(running, has_flag(loaded.heads, k));
        running = combine_values(carried, lift(loaded.items[k], 0u));
        results[k] = result_of(carried, running);
    }

    if COALESCES {
        stage_blocked(results, index);
        @unroll for (var k = 0u; k < ITEMS; k++) {
            results[k] = staging[place_in_span(loaded.span, index, k)];
        }
    }
    finish_loads();
    // Elements that are in no segment keep their old output.
    let end = min(loaded.span.first + loaded.span.valid, bounds.y);
    @unroll for (var k = 0u; k < ITEMS; k++) {
        let at = loaded.span.first + place_in_span(loaded.span, index, k);
        if (at >= bounds.x) & (at < end) {
            store(at, results[k]);
        }
    }
}
