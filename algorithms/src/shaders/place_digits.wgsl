@group(0) @binding(1) var<storage, read_write> state: array<u32>;

// Turns each round's counts into the place of the first key with each digit.
@compute @workgroup_size(INVOCATIONS)
fn place_digits(@builtin(global_invocation_id) id: vec3u) {
    if element_count() > 0u { state[ROUNDS + id.x] = workgroupExclusiveAdd(state[ROUNDS + id.x]); }
}
