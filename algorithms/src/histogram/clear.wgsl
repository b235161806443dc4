// Sets every bin's count to 0.
import parameters::{INVOCATIONS, ITEMS, TILE};
import tile::places::{striped_place};

var<storage> bin_count: u32;
var<storage, read_write> output: array<u32>;

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    for (var k = 0u; k < ITEMS; k++) {
        let bin = group.x * TILE + striped_place(index, k);
        if bin < bin_count {
            output[bin] = 0u;
        }
    }
}
