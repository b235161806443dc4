@group(0) @binding(1) var<storage> input: array<Element>;
@group(0) @binding(3) var<storage, read_write> output: array<Element>;
@group(0) @binding(4) var<storage, read_write> kept: u32;

// `chosen` has a bit for each of the invocation's items, and `first` is the place of its first in the tile.
struct Scanned { chosen: u32, first: u32, total: u32 }

fn scan_tile(tile: u32, i: u32) -> Scanned {
    let start = tile * TILE + i * ITEMS;
    var chosen = 0u;
    for (var k = 0u; k < ITEMS; k++) { if start + k < element_count() && is_kept(start + k) { chosen |= 1u << k; } }
    var total: u32;
    let first = workgroupExclusiveAdd(countOneBits(chosen), &total);
    return Scanned(chosen, first, total);
}

@compute @workgroup_size(INVOCATIONS)
fn compact(@builtin(local_invocation_index) index: u32) {
    let i = pinned(index);
    let chained = scan_next_tile(i);
    var place = chained.before + chained.own.first;
    for (var k = 0u; k < ITEMS; k++) { if (chained.own.chosen & (1u << k)) != 0u { output[place] = input[chained.tile * TILE + i * ITEMS + k]; place++; } }
    if i == 0u && chained.tile == tile_count() - 1u { kept = chained.before + chained.own.total; }
}
