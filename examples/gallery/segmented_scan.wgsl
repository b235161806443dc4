// Running sums that start again at each flagged item. The operator does not commute.
@group(0) @binding(0) var<storage> items: array<Item>;
@group(0) @binding(1) var<storage, read_write> sums: array<u32>;

struct Item { starts: u32, value: u32 }

fn join(earlier: Item, later: Item) -> Item {
    return Item(earlier.starts | later.starts, select(earlier.value, 0, later.starts != 0) + later.value);
}

@compute @workgroup_size(200)
fn main(@builtin(global_invocation_id) id: vec3u) {
    sums[id.x] = workgroupInclusiveScan(items[id.x], join, Item()).value;
}
