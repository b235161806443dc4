// Writes each slot's owner and rank.
//
// Think of the slots and the owners' ends as one merged list, in which an end comes just before the
// slot at its position. Each tile takes TILE entries of it, so long and empty owners cost alike.
//
//     lengths 2 0 3, and tiles of 4:    [a a | |]  [c c c |]
//
// Each end marks the slot after it as the start of the next owner. A slot's owner is then the
// greatest mark at or before it.
import parameters::{INVOCATIONS, ITEMS, TILE};
import tile::counts::{element_count};
import tile::places::{aligned_index_for, aligned_place, blocked_place, striped_place};

var<storage> total: u32;
var<storage, read_write> ends: array<u32>;
var<storage, read_write> splits: array<u32>;
var<storage, read_write> output: array<u32>;
var<storage, read_write> ranks: array<u32>;

// A mark has an owner, counted from the tile's first, and below it the place where that owner starts.
var<workgroup> marks: array<atomic<u32>, TILE>;
const OWNER_SHIFT = 16u;

// A tile has the ends of `owners` owners, and `slots` slots.
struct Share { first_owner: u32, owners: u32, first_slot: u32, slots: u32 }

fn mark_starts(share: Share, index: u32) {
    var places: array<u32, ITEMS>;
    @unroll for (var k = 0u; k < ITEMS; k++) {
        if striped_place(index, k) < share.owners {
            places[k] = ends[share.first_owner + striped_place(index, k)];
        }
    }
    @unroll for (var k = 0u; k < ITEMS; k++) {
        atomicStore(&marks[striped_place(index, k)], 0u);
    }
    workgroupBarrier();
    @unroll for (var k = 0u; k < ITEMS; k++) {
        let owner = striped_place(index, k);
        let place = places[k] - share.first_slot;
        if (owner < share.owners) & (place < share.slots) {
            atomicMax(&marks[place], ((owner + 1u) << OWNER_SHIFT) | place);
        }
    }
    workgroupBarrier();
}

fn spread_marks(index: u32) {
    var greatest: array<u32, ITEMS>;
    var mark = 0u;
    @unroll for (var k = 0u; k < ITEMS; k++) {
        mark = max(mark, atomicLoad(&marks[blocked_place(index, k)]));
        greatest[k] = mark;
    }
    let before = workgroupExclusiveMax(mark);
    @unroll for (var k = 0u; k < ITEMS; k++) {
        atomicStore(&marks[blocked_place(index, k)], max(before, greatest[k]));
    }
    workgroupBarrier();
}

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    let start = group.x * TILE;
    let all_entries = element_count() + total;
    if start >= all_entries {
        return;
    }
    let first_owner = splits[group.x];
    let owners = select(splits[group.x + 1u], element_count(), start + TILE >= all_entries) - first_owner;
    let share = Share(first_owner, owners, start - first_owner, min(all_entries - start, TILE) - owners);
    // The first owner may have started in an earlier tile.
    let first_rank = share.first_slot - select(ends[max(first_owner, 1u) - 1u], 0u, first_owner == 0u);

    mark_starts(share, index);
    spread_marks(index);
    let aligned_index = aligned_index_for(share.first_slot, index);
    @unroll for (var k = 0u; k < ITEMS; k++) {
        let place = aligned_place(aligned_index, k);
        if place < share.slots {
            let mark = atomicLoad(&marks[place]);
            output[share.first_slot + place] = first_owner + (mark >> OWNER_SHIFT);
            ranks[share.first_slot + place] = place - select(extractBits(mark, 0u, OWNER_SHIFT), 0u - first_rank, mark == 0u);
        }
    }
}
