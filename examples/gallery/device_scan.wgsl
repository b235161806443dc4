// An exclusive scan of up to 2^20 words, in blocks of 1,024: scan each block, scan the blocks'
// totals in the same way, and add those back.
@group(0) @binding(0) var<storage, read_write> data: array<array<u32, 4>>;
@group(0) @binding(1) var<storage, read_write> totals: array<u32>;

@compute @workgroup_size(256)
fn scan_blocks(@builtin(global_invocation_id) id: vec3u) {
    var items = data[id.x];
    var total: u32;
    workgroupExclusiveAddItems(&items, &total);
    data[id.x] = items;
    if id.x % 256 == 0 {
        totals[id.x / 256] = total;
    }
}

@compute @workgroup_size(256)
fn add_totals(@builtin(global_invocation_id) id: vec3u) {
    for (var item = 0; item < 4; item++) {
        data[id.x][item] += totals[id.x / 256];
    }
}
