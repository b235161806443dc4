// The benchmark's kernel: a chain of dependent workgroup sums, all exact in f32, so that every
// contender gives the same bits. The page adds `T`, `IS_SCAN`, `INVOCATIONS`, `CALLS` and `MASK`,
// and a contender adds `sum`.

@group(0) @binding(0) var<storage> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> output: array<u32>;

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) index: u32, place: Place) {
    var value = input[id.x];
    var total = 0u;
    for (var call = 0u; call < CALLS; call++) {
        let result = u32(sum(T(value & MASK), index, place));
        total += result;
        value = (value * 1664525u + result) >> 3u;
    }
    output[id.x] = total;
}
