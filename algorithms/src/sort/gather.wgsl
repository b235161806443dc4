// Puts a tile's items in the order of their ranks, through workgroup memory.
import parameters::{ITEMS, TILE};
import tile::places::{striped_place};

// It is also lent to the collectives, so it keeps nothing across one.
var<workgroup> moved: array<u32, TILE>;

// Gives each invocation the words whose ranks are its striped places.
fn move_to_ranks(words: array<u32, ITEMS>, ranks: array<u32, ITEMS>, index: u32) -> array<u32, ITEMS> {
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

// Each item's striped place. Once gathered, these say where each item came from.
fn striped_places(index: u32) -> array<u32, ITEMS> {
    var places: array<u32, ITEMS>;
    @unroll for (var k = 0u; k < ITEMS; k++) {
        places[k] = striped_place(index, k);
    }
    return places;
}
