var<workgroup> counts: array<atomic<u32>, ROUNDS * INVOCATIONS>;

fn count_key(at: u32) {
    if at >= element_count() { return; }
    let key = key_at(at);
    for (var number = 0u; number < ROUNDS; number++) { atomicAdd(&counts[number * INVOCATIONS + digit_of(key, number)], 1u); }
}

@compute @workgroup_size(INVOCATIONS)
fn count_digits(@builtin(workgroup_id) batch: vec3u, @builtin(local_invocation_index) index: u32) {
    let i = pinned(index);
    for (var number = 0u; number < ROUNDS; number++) { atomicStore(&counts[number * INVOCATIONS + i], 0u); }
    workgroupBarrier();
    for (var k = 0u; k < ITEMS * BATCH; k++) { count_key(striped(batch.x * BATCH, i, k)); }
    workgroupBarrier();
    for (var number = 0u; number < ROUNDS; number++) {
        atomicAdd(&state[ROUNDS + number * INVOCATIONS + i], atomicLoad(&counts[number * INVOCATIONS + i]));
    }
}
