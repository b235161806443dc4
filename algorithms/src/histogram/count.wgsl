// Adds the elements to their bins. With few bins, a workgroup first counts all its tiles in its own memory.
//
// Additions to one counter take turns. So an invocation counts for itself while its elements stay in
// one bin, and equal elements cost no more than random ones.
import bins::{bin_of, is_in_range};
import input::{load};
import parameters::{INVOCATIONS, IS_SHARED, ITEMS, MAX_WORKGROUPS, SHARED_BINS, TILE};
import tile::counts::{element_count};
import tile::places::{striped_place};

var<storage> bin_count: u32;
var<storage, read_write> output: array<atomic<u32>>;

var<workgroup> counters: array<atomic<u32>, SHARED_BINS>;

// Elements of one bin that have yet to be added to its counter.
struct Streak { bin: u32, length: u32 }

fn add_streak(streak: Streak) {
    if IS_SHARED {
        atomicAdd(&counters[streak.bin], streak.length);
    } else {
        atomicAdd(&output[streak.bin], streak.length);
    }
}

fn count_tile(first: u32, end: u32, bins: u32, streak: ptr<function, Streak>, index: u32) {
    var items: array<u32, ITEMS>;
    @unroll for (var k = 0u; k < ITEMS; k++) {
        items[k] = load(min(first + striped_place(index, k), end - 1u));
    }
    @unroll for (var k = 0u; k < ITEMS; k++) {
        if is_in_range(items[k]) & (first + striped_place(index, k) < end) {
            let bin = bin_of(items[k], bins);
            if (bin != (*streak).bin) & ((*streak).length > 0u) {
                add_streak(*streak);
                (*streak).length = 0u;
            }
            *streak = Streak(bin, (*streak).length + 1u);
        }
    }
}

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    // The workgroups take equal shares, so that they end together. A share is at least a tile.
    let stripes = (element_count() + MAX_WORKGROUPS * INVOCATIONS - 1u) / (MAX_WORKGROUPS * INVOCATIONS);
    let share = max(stripes * INVOCATIONS, TILE);
    let start = group.x * share;
    let end = min(start + share, element_count());
    let bins = bin_count;
    if start >= end || bins == 0u {
        return;
    }
    if IS_SHARED {
        for (var bin = index; bin < bins; bin += INVOCATIONS) {
            atomicStore(&counters[bin], 0u);
        }
        workgroupBarrier();
    }

    var streak = Streak(0u, 0u);
    for (var first = start; first < end; first += TILE) {
        count_tile(first, end, bins, &streak, index);
    }
    if streak.length > 0u {
        add_streak(streak);
    }

    if IS_SHARED {
        workgroupBarrier();
        for (var bin = index; bin < bins; bin += INVOCATIONS) {
            let counted = atomicLoad(&counters[bin]);
            if counted > 0u {
                atomicAdd(&output[bin], counted);
            }
        }
    }
}
