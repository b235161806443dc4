// Finds the heads of a tile, which are the keys that differ from the one before, and writes out the runs.
import key::{Element as Key, WORDS as KEY_WORDS, to_words};
import keys::{load as load_key};
import parameters::{ITEMS, KEY_IS_FLOAT, KEY_IS_WIDE, TILE};
import tile::counts::{element_count, valid_items};
import tile::flags::{to_blocked_mask};
import tile::places::{memory_place};

var<storage, read_write> unique: array<Key>;
var<storage, read_write> offsets: array<u32>;
var<storage, read_write> segment_count: u32;

// `mask` has a bit for each of `keys` that is a head, and `blocked` has the same flags in blocked order.
struct Heads { keys: array<Key, ITEMS>, mask: u32, blocked: u32 }

// Gives both zeros the same bits, and likewise all NaNs, since a sort leaves each kind mixed.
fn canonical(key: Key) -> Key {
    if KEY_IS_FLOAT && KEY_IS_WIDE {
        // With a bit that stands for the low word, one comparison tests the whole key.
        let magnitude = (key.y & 0x7fffffffu) | min(key.x, 1u);
        return select(select(key, Key(0u), magnitude == 0u), Key(~0u), magnitude > 0x7ff00000u);
    } else if KEY_IS_FLOAT {
        let magnitude = key & Key(0x7fffffffu);
        return select(select(key, Key(0u), magnitude == Key(0u)), Key(~0u), magnitude > Key(0x7f800000u));
    } else {
        return key;
    }
}

fn keys_differ(a: Key, b: Key) -> bool {
    let a_words = to_words(canonical(a));
    let b_words = to_words(canonical(b));
    var difference = 0u;
    @unroll for (var word = 0u; word < KEY_WORDS; word++) {
        difference |= a_words[word] ^ b_words[word];
    }
    return difference != 0u;
}

fn find_heads(tile: u32, index: u32) -> Heads {
    let valid = valid_items(tile);
    var keys: array<Key, ITEMS>;
    var mask = 0u;
    if valid > 0u {
        @unroll for (var k = 0u; k < ITEMS; k++) {
            let place = memory_place(index, k);
            let position = tile * TILE + min(place, valid - 1u);
            keys[k] = load_key(position);
            // A neighbour loads the key before as its own, so the cache has it.
            let differs = keys_differ(load_key(max(position, 1u) - 1u), keys[k]);
            mask |= select(0u, 1u << k, (differs || position == 0u) && place < valid);
        }
    }
    return Heads(keys, mask, to_blocked_mask(mask, index));
}

fn store_head(run: u32, key: Key, position: u32) {
    unique[run] = key;
    offsets[run] = position;
}

fn store_end(runs: u32) {
    offsets[runs] = element_count();
    segment_count = runs;
}
