// Finds the heads of a tile, which are the keys that differ from the one before, and writes out the runs.
import key::{Element as Key, WORDS as KEY_WORDS, to_words};
import keys::{load as load_key};
import packed_keys::{load_consecutive, pack};
import parameters::{COALESCES, INVOCATIONS, ITEMS, KEY_IS_FLOAT, KEY_IS_WIDE, TILE};
import tile::counts::{element_count, valid_items};
import tile::flags::{only_valid};
import tile::places::{blocked_place, blocked_positions};
import tile::plane::{Packing, pack_words};

var<storage, read_write> unique: array<Key>;
var<storage, read_write> offsets: array<u32>;
var<storage, read_write> segment_count: u32;

// Each invocation's last key, for the next invocation.
var<workgroup> last_keys: array<Key, INVOCATIONS>;

// `mask` has a bit for each of the blocked `keys` that is a head.
struct Heads { keys: array<Key, ITEMS>, mask: u32 }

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

// The key before a position. The first key has none, and gives itself.
fn load_key_before(position: u32) -> Key {
    var key: Key;
    if element_count() > 0u {
        key = load_key(clamp(position, 1u, element_count()) - 1u);
    }
    return key;
}

fn find_heads(tile: u32, index: u32) -> Heads {
    let first = tile * TILE;
    let valid = valid_items(tile);
    var previous = load_key_before(first + select(blocked_place(index, 0u), 0u, COALESCES));
    let keys = load_consecutive(first, valid, index);
    if COALESCES {
        last_keys[index] = keys[ITEMS - 1u];
        workgroupBarrier();
        if index > 0u {
            previous = last_keys[index - 1u];
        }
    }

    var mask = u32(tile == 0u && index == 0u);
    @unroll for (var k = 0u; k < ITEMS; k++) {
        mask |= select(0u, 1u << k, keys_differ(previous, keys[k]));
        previous = keys[k];
    }
    return Heads(keys, only_valid(mask, valid, index));
}

// Writes the key and the position of each of a tile's `total` heads, which follow `before` others.
fn store_heads(heads: Heads, packing: Packing, before: u32, total: u32, tile: u32, index: u32) {
    let keys = pack(heads.keys, packing);
    @unroll for (var k = 0u; k < ITEMS; k++) {
        if packing.packed_places[k] < total {
            unique[before + packing.packed_places[k]] = keys[k];
        }
    }
    let positions = pack_words(blocked_positions(tile * TILE, index), packing);
    @unroll for (var k = 0u; k < ITEMS; k++) {
        if packing.packed_places[k] < total {
            offsets[before + packing.packed_places[k]] = positions[k];
        }
    }
}

fn store_end(runs: u32) {
    offsets[runs] = element_count();
    segment_count = runs;
}
