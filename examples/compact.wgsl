// Stream compaction: each workgroup packs its positive values to the front of its block, in order,
// and fills the rest with zeros.
@group(0) @binding(0) var<storage, read> values: array<i32>;
@group(0) @binding(1) var<storage, read_write> packed: array<i32>;

const BLOCK = 100u;

@compute @workgroup_size(BLOCK)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) i: u32) {
    let start = group.x * BLOCK;
    let value = values[start + i];
    let keep = u32(value > 0);
    let place = workgroupExclusiveAdd(keep);
    let count = workgroupAdd(keep);
    if keep == 1u {
        packed[start + place] = value;
    }
    if i >= count {
        packed[start + i] = 0;
    }
}
