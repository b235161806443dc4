@group(0) @binding(2) var<storage, read_write> output: Sum;

// Its input is the tiles' totals.
@compute @workgroup_size(INVOCATIONS)
fn fold_totals(@builtin(local_invocation_index) i: u32) {
    var total = identity();
    for (var tile = 0u; tile * TILE < tile_count(); tile++) {
        total = combine(total, workgroupReduceItems(load_items(tile, i, tile_count()), combine, identity()));
    }
    if i == 0u { output = total; }
}
