// Finds the 8 highest scores in each row of 1,024, and writes their columns in ascending order.
// The lower column wins a tie.
@group(0) @binding(0) var<storage> scores: array<f32>;
@group(0) @binding(1) var<storage, read_write> best: array<u32>;

const K = 8u;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) row: vec3u, @builtin(local_invocation_index) i: u32) {
    var keys: array<f32, 4>;
    var columns: array<u32, 4>;
    for (var item = 0u; item < 4; item++) {
        columns[item] = 4 * i + item;
        keys[item] = scores[row.x * 1024 + columns[item]];
    }
    workgroupTopK(&keys, &columns, K);
    for (var item = 0u; item < 4 && 4 * i + item < K; item++) {
        best[row.x * K + 4 * i + item] = columns[item];
    }
}
