// Copies `input` to `output`. Every algorithm's time is set beside this one's.
@group(0) @binding(0) var<storage> count: u32;
@group(0) @binding(1) var<storage> input: array<u32>;
@group(0) @binding(2) var<storage, read_write> output: array<u32>;

const INVOCATIONS = 256u;
const ITEMS = 16u;

@compute @workgroup_size(INVOCATIONS)
fn copy(@builtin(workgroup_id) tile: vec3u, @builtin(local_invocation_index) index: u32) {
    let first = tile.x * INVOCATIONS * ITEMS + index;
    let end = count;
    // Every load starts before any store, so that they are all in flight together.
    var items: array<u32, ITEMS>;
    for (var item = 0u; item < ITEMS; item++) {
        items[item] = input[min(first + item * INVOCATIONS, end - 1u)];
    }
    for (var item = 0u; item < ITEMS; item++) {
        let at = first + item * INVOCATIONS;
        if at < end {
            output[at] = items[item];
        }
    }
}
