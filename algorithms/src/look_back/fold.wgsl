// Publishes a tile's total and looks back, with the user's function for any tile that is late.
import parameters::{SLOT_WORDS, WINDOW};
import sum::{Sum};
import tile::look_back::{NO_TILE, look_back, publish_total, slot_start};
import user::{index, recompute, state_words};

fn has_slot(tile: u32) -> bool {
    return tile < state_words && slot_start(tile / WINDOW, 1u + tile % WINDOW) + SLOT_WORDS <= state_words;
}

fn fold_before(tile: u32, total: Sum) -> Sum {
    var before: Sum;
    // A write past the end of the state may be dropped, and the look-back would then ask for it for ever.
    if !has_slot(tile) {
        return before;
    }
    publish_total(tile, total, index);
    var start = tile;
    loop {
        let late_tile = look_back(tile, start, &before, index);
        if late_tile == NO_TILE {
            break;
        }
        publish_total(late_tile, recompute(late_tile, index), index);
        // A small workgroup has many small windows, so it goes on from this one and does not pass them again.
        start = min((late_tile / WINDOW + 1u) * WINDOW, tile);
    }
    return before;
}
