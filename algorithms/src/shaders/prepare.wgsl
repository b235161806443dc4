@group(0) @binding(1) var<storage, read_write> state: array<u32>;
@group(0) @binding(2) var<storage, read_write> launches: array<u32>;

@compute @workgroup_size(INVOCATIONS)
fn prepare(@builtin(global_invocation_id) id: vec3u) {
    let tiles = tile_count();
    if id.x < 6u {
        launches[id.x] = select(1u, select((tiles + BATCH - 1u) / BATCH, tiles, id.x == 0u), id.x % 3u == 0u);
    }
    for (var at = id.x; at < STATE_HEADER + tiles * STATE_PER_TILE; at += CLEARERS * INVOCATIONS) {
        state[at] = 0u;
    }
}
