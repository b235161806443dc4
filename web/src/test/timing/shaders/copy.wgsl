// Reads and writes each element once. The length must be a multiple of 1,024 elements.

@group(0) @binding(0) var<storage> input: array<vec4u>;
@group(0) @binding(1) var<storage, read_write> output: array<vec4u>;

@compute @workgroup_size(128)
fn main(@builtin(workgroup_id) tile: vec3u, @builtin(local_invocation_index) index: u32) {
    let first = 256u * tile.x + index;
    output[first] = input[first];
    output[first + 128u] = input[first + 128u];
}
