const INVOCATIONS = 256u;
const TILE = ITEMS * INVOCATIONS;
// How often to ask for another workgroup's result before working it out here.
const SPINS = 32u;

@group(0) @binding(0) var<storage> given_count: u32;

fn element_count() -> u32 { return min(given_count, MAX_COUNT); }
fn tile_count() -> u32 { return max((element_count() + TILE - 1u) / TILE, 1u); }
fn is_stalled(tile: u32) -> bool { return STALLS && tile % 3u != 2u; }
// Where an invocation's item k is, when neighbouring invocations have neighbouring elements.
fn striped(tile: u32, i: u32, k: u32) -> u32 { return tile * TILE + k * INVOCATIONS + i; }

// lavapipe would work the index out again after each barrier, by division, unless a loop gives it.
fn pinned(index: u32) -> u32 {
    var rest = index;
    while IS_CPU && rest >= 0x100000u { rest -= 0x100000u; }
    return rest;
}
