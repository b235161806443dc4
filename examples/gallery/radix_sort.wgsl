// One digit of a radix sort. It follows device_scan.wgsl, which scans the counts between these passes.
@group(0) @binding(0) var<storage> unsorted: array<array<u32, 4>>;
// By digit and then by block, so that the scan gives where each block's run of a digit goes.
@group(0) @binding(1) var<storage, read_write> counts: array<u32>;
@group(0) @binding(2) var<storage, read_write> sorted: array<u32>;

override first_bit: u32 = 0;
var<workgroup> shifts: array<u32, 256>;

@compute @workgroup_size(256)
fn count(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) blocks: vec3u) {
    let digit = id.x % 256;
    counts[digit * blocks.x + id.x / 256] = workgroupHistogramItems(unsorted[id.x], first_bit, 8u);
}

@compute @workgroup_size(256)
fn scatter(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) blocks: vec3u) {
    let i = id.x % 256;
    var keys = unsorted[id.x];
    let start = workgroupExclusiveAdd(workgroupHistogramItems(keys, first_bit, 8u));
    shifts[i] = counts[i * blocks.x + id.x / 256] - start;
    workgroupSort(&keys, first_bit, 8u);
    workgroupBarrier();
    for (var item = 0u; item < 4; item++) {
        sorted[shifts[extractBits(keys[item], first_bit, 8u)] + 4 * i + item] = keys[item];
    }
}
