// Puts a tile's keys in the order of their ranks. The module `mover` does that for one word of each.
import key::{Element as Key, WORDS as KEY_WORDS};
import mover::{move_to_ranks};
import parameters::{ITEMS};

// Gives each invocation the keys whose ranks are its striped places.
fn move_keys(keys: array<Key, ITEMS>, ranks: array<u32, ITEMS>, index: u32) -> array<Key, ITEMS> {
    if KEY_WORDS == 1u {
        return move_to_ranks(keys, ranks, index);
    } else {
        var low: array<u32, ITEMS>;
        var high: array<u32, ITEMS>;
        @unroll for (var k = 0u; k < ITEMS; k++) {
            low[k] = keys[k].x;
            high[k] = keys[k].y;
        }
        low = move_to_ranks(low, ranks, index);
        high = move_to_ranks(high, ranks, index);
        var pairs: array<vec2u, ITEMS>;
        @unroll for (var k = 0u; k < ITEMS; k++) {
            pairs[k] = vec2u(low[k], high[k]);
        }
        return pairs;
    }
}
