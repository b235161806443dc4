// Running sums that start again at each flagged item.
@group(0) @binding(0) var<storage> items: array<Item>;
@group(0) @binding(1) var<storage, read_write> sums: array<u32>;

struct Item { starts_segment: u32, value: u32 }

@compute @workgroup_size(200)
fn main(@builtin(global_invocation_id) id: vec3u) {
    sums[id.x] = workgroupSegmentedInclusiveAdd(items[id.x].value, items[id.x].starts_segment != 0);
}
