// Four look-backs in one kernel. The test sets SHAPE, TILES, INVOCATIONS and TAKE_TILE in the text.
//
// The names here are also those of the look-back's own declarations, locals and built-in calls.
override WINDOW = 5u;

// An affine map, which does not commute, with members of other kinds.
struct Published { scale: u32, shift: i32, is_odd: bool }

// Each state has exactly the size that the manual gives.
struct Output {
    results: array<array<u32, 6>, TILES * INVOCATIONS>,
    recomputed: atomic<u32>,
    of_maps: array<atomic<u32>, 1 + 2 * TILES * 4>,
    of_peaks: array<atomic<u32>, 1 + 2 * TILES * 3>,
    of_counts: array<atomic<u32>, (1 + TILES) * INVOCATIONS>,
    state: array<atomic<u32>>,
}

@group(0) @binding(0) var<storage> state: array<u32>;
@group(0) @binding(1) var<storage, read_write> words: Output;

fn select(tile: u32, index: u32) -> u32 {
    return state[tile * INVOCATIONS + index];
}

fn workgroupAny(x: u32) -> u32 {
    return x % 1000;
}

fn sum(a: Published, b: Published) -> Published {
    return Published(a.scale * b.scale, a.shift * i32(b.scale) + b.shift, a.is_odd != b.is_odd);
}

fn total(tile: u32, index: u32) -> Published {
    let x = select(tile, index);
    return workgroupReduce(Published(x | 1, i32(x), x % 2 == 1), sum, Published(1, 0, false));
}

fn peak(tile: u32, index: u32) -> vec2f {
    return workgroupMax(vec2f(-1 - f32(workgroupAny(select(tile, index))), 0));
}

fn late_sum(tile: u32, index: u32) -> u32 {
    if index == 0 {
        atomicAdd(&words.recomputed, 1u);
    }
    return workgroupAdd(select(tile, index));
}

fn count(round: u32, tile: u32, index: u32) -> u32 {
    return workgroupAny(select(tile, index));
}

fn look_back(tile: u32, index: u32) {
    let neutral = Published(1, 0, false);
    let map = workgroupLookBack(&words.of_maps, tile, total(tile, index), total, sum, neutral);
    let highest = workgroupLookBack(&words.of_peaks, tile, peak(tile, index), peak, commutative(max), vec2f(-2000));
    // Two calls can share a state if each tile makes only one of them.
    var added: u32;
    var counted: u32;
    if tile % 2 == 0 {
        added = workgroupLookBackAdd(&words.state, tile, workgroupAdd(select(tile, index)), late_sum);
        counted = workgroupLookBackCounts(&words.of_counts, 14, tile, count(0, tile, index), count);
    } else {
        added = workgroupLookBackAdd(&words.state, tile, workgroupAdd(select(tile, index)), late_sum);
        counted = workgroupLookBackCounts(&words.of_counts, 14, tile, count(0, tile, index), count);
    }
    // A fold's result is uniform, so a barrier may depend on it.
    if added % 2 == 0 {
        workgroupBarrier();
    }
    words.results[tile * INVOCATIONS + index] =
        array(added, map.scale, u32(map.shift), u32(map.is_odd), u32(-highest.x), counted);
}

@compute @workgroup_size(SHAPE)
fn main(@builtin(local_invocation_index) index: u32, @builtin(workgroup_id) group: vec3u) {
    look_back(TAKE_TILE, index);
}
