@group(0) @binding(1) var<storage> input: array<Sum>;

alias Items = array<Sum, ITEMS>;

// Where an invocation reads and writes its item k.
fn place_of(tile: u32, i: u32, k: u32) -> u32 {
    return select(tile * TILE + i * ITEMS + k, striped(tile, i, k), TRANSPOSES);
}

// An invocation's consecutive items. Those from `end` on are the identity.
fn load_items(tile: u32, i: u32, end: u32) -> Items {
    var items: Items;
    for (var k = 0u; k < ITEMS; k++) { let at = place_of(tile, i, k); items[k] = select(identity(), input[select(0u, at, at < end)], at < end); }
    if TRANSPOSES { workgroupStripedToBlocked(&items); }
    return items;
}
