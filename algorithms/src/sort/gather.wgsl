// Puts a tile's items in the order of their ranks, through workgroup memory.
import key::{Element as Key, WORDS as KEY_WORDS};
import parameters::{ITEMS, TILE};
import tile::places::{striped_place};

// It is also lent to the collectives, so it keeps nothing across one.
var<workgroup> moved: array<u32, TILE>;

// Gives each invocation the words whose ranks are its striped places.
fn gather_words(words: array<u32, ITEMS>, ranks: array<u32, ITEMS>, index: u32) -> array<u32, ITEMS> {
    @unroll for (var k = 0u; k < ITEMS; k++) {
        moved[ranks[k]] = words[k];
    }
    workgroupBarrier();
    var gathered: array<u32, ITEMS>;
    @unroll for (var k = 0u; k < ITEMS; k++) {
        gathered[k] = moved[striped_place(index, k)];
    }
    workgroupBarrier();
    return gathered;
}

fn gather_keys(keys: array<Key, ITEMS>, ranks: array<u32, ITEMS>, index: u32) -> array<Key, ITEMS> {
    if KEY_WORDS == 1u {
        return gather_words(keys, ranks, index);
    } else {
        return gather_pairs(keys, ranks, index);
    }
}

fn gather_pairs(pairs: array<vec2u, ITEMS>, ranks: array<u32, ITEMS>, index: u32) -> array<vec2u, ITEMS> {
    var low: array<u32, ITEMS>;
    var high: array<u32, ITEMS>;
    @unroll for (var k = 0u; k < ITEMS; k++) {
        low[k] = pairs[k].x;
        high[k] = pairs[k].y;
    }
    low = gather_words(low, ranks, index);
    high = gather_words(high, ranks, index);
    var gathered: array<vec2u, ITEMS>;
    @unroll for (var k = 0u; k < ITEMS; k++) {
        gathered[k] = vec2u(low[k], high[k]);
    }
    return gathered;
}

// Each item's striped place. Once gathered, these say where each item came from.
fn striped_places(index: u32) -> array<u32, ITEMS> {
    var places: array<u32, ITEMS>;
    @unroll for (var k = 0u; k < ITEMS; k++) {
        places[k] = striped_place(index, k);
    }
    return places;
}
