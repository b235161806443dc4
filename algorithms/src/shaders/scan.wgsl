@group(0) @binding(3) var<storage, read_write> output: array<Sum>;

struct Scanned { items: Items, total: Sum }

fn scan_tile(tile: u32, i: u32) -> Scanned {
    var items = load_items(tile, i, element_count());
    var total: Sum;
    if EXCLUSIVE {
        workgroupExclusiveScanItems(&items, combine, identity(), &total);
    } else {
        workgroupInclusiveScanItems(&items, combine, identity(), &total);
    }
    return Scanned(items, total);
}

@compute @workgroup_size(INVOCATIONS)
fn scan(@builtin(local_invocation_index) index: u32) {
    let i = pinned(index);
    let chained = scan_next_tile(i);
    let end = element_count();
    var items = chained.own.items;
    if TRANSPOSES { workgroupBlockedToStriped(&items); }
    for (var k = 0u; k < ITEMS; k++) { let at = place_of(chained.tile, i, k); if at < end { output[at] = combine(chained.before, items[k]); } }
}
