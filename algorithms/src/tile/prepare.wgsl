// A plan's first step. It clamps the count, sizes the later launches, and clears the state that they use.
import parameters::{BATCH, CLEARED_WORDS, HEADER_WORDS, INVOCATIONS, RECORD_WORDS, TILES_PER_RECORD};
import tile::counts::{Sizes, count, tiles_for};
import tile::places::{striped_place};

var<storage, read_write> sizes: Sizes;
var<storage, read_write> state: array<u32>;
var<storage, read_write> launches: array<u32, 6>;

fn clamped_count() -> u32 {
    return min(count, sizes.max_count);
}

fn prepare_tiles(tiles: u32, group: u32, index: u32) {
    if group == 0u && index == 0u {
        sizes.count = clamped_count();
        launches = array<u32, 6>(tiles, 1u, 1u, (tiles + BATCH - 1u) / BATCH, 1u, 1u);
    }
    let records = (tiles + TILES_PER_RECORD - 1u) / TILES_PER_RECORD;
    let words = HEADER_WORDS + records * RECORD_WORDS;
    for (var k = 0u; k < CLEARED_WORDS; k++) {
        let at = group * CLEARED_WORDS * INVOCATIONS + striped_place(index, k);
        if at < words {
            state[at] = 0u;
        }
    }
}

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    prepare_tiles(tiles_for(clamped_count()), group.x, index);
}
