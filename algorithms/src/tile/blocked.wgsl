// Loads a tile so that each invocation has consecutive items, and turns results back for storing.
//
// On a GPU the items change hands in `staging`, so that every access to a buffer is coalesced. A barrier
// or a workgroup collective must come between any two of the calls that use it.
import element::{Element};
import input::{load};
import parameters::{COALESCES, ITEMS, TILE};
import tile::places::{blocked_place, memory_place, striped_place};

// The slot past the tile is for segments/offsets.wgsl.
var<workgroup> staging: array<Element, TILE + 1u>;

// The `valid` elements from `first` on, at their `memory_place`. The items past them repeat the last
// element. That keeps the loads free of branches, so that they are all in flight at once.
fn load_items(first: u32, valid: u32, index: u32) -> array<Element, ITEMS> {
    var items: array<Element, ITEMS>;
    if valid > 0u {
        @unroll for (var k = 0u; k < ITEMS; k++) {
            items[k] = load(min(first + memory_place(index, k), first + valid - 1u));
        }
    }
    return items;
}

// The same elements at their `blocked_place`.
fn load_blocked(first: u32, valid: u32, index: u32) -> array<Element, ITEMS> {
    var items = load_items(first, valid, index);
    if COALESCES {
        @unroll for (var k = 0u; k < ITEMS; k++) {
            staging[striped_place(index, k)] = items[k];
        }
        workgroupBarrier();
        @unroll for (var k = 0u; k < ITEMS; k++) {
            items[k] = staging[blocked_place(index, k)];
        }
    }
    return items;
}

// Puts blocked items in `staging`, where any invocation may then read them.
fn stage_blocked(items: array<Element, ITEMS>, index: u32) {
    @unroll for (var k = 0u; k < ITEMS; k++) {
        staging[blocked_place(index, k)] = items[k];
    }
    workgroupBarrier();
}

// Moves blocked items to their `memory_place`.
fn to_memory_order(blocked: array<Element, ITEMS>, index: u32) -> array<Element, ITEMS> {
    var items = blocked;
    if COALESCES {
        stage_blocked(blocked, index);
        @unroll for (var k = 0u; k < ITEMS; k++) {
            items[k] = staging[striped_place(index, k)];
        }
    }
    return items;
}
