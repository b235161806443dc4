@group(0) @binding(2) var<storage, read_write> totals: array<Sum>;

@compute @workgroup_size(INVOCATIONS)
fn fold_tiles(@builtin(workgroup_id) tile: vec3u, @builtin(local_invocation_index) index: u32) {
    let i = pinned(index);
    let total = workgroupReduceItems(load_items(tile.x, i, element_count()), combine, identity());
    if i == 0u { totals[tile.x] = total; }
}
