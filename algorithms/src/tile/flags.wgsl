// Ranks the flagged items of a tile while the items stay at their `memory_place`.
//
// A mask has a bit for each of an invocation's items. A scan needs the flags blocked, so the masks
// change hands, and the ranks come back the same way. The items themselves, however large, never move.
import parameters::{COALESCES, INVOCATIONS, ITEMS};
import tile::places::{blocked_place, striped_place};

var<workgroup> striped_masks: array<u32, INVOCATIONS>;
// An invocation's blocked mask, with the rank of its first flagged item above it.
var<workgroup> ranked_masks: array<u32, INVOCATIONS>;
const RANK_SHIFT = 16u;

fn has_flag(mask: u32, k: u32) -> bool {
    return (mask & (1u << k)) != 0u;
}

// Gives the mask of an invocation's blocked items, from that of its items in memory order.
fn to_blocked_mask(mask: u32, index: u32) -> u32 {
    if COALESCES {
        striped_masks[index] = mask;
        workgroupBarrier();
        var blocked = 0u;
        @unroll for (var k = 0u; k < ITEMS; k++) {
            let place = blocked_place(index, k);
            blocked |= ((striped_masks[place % INVOCATIONS] >> (place / INVOCATIONS)) & 1u) << k;
        }
        return blocked;
    } else {
        return mask;
    }
}

// For each item in memory order, how many flagged items of the tile come before it. `first_rank` is
// that number for the invocation's first blocked item.
fn rank_flags(blocked_mask: u32, first_rank: u32, index: u32) -> array<u32, ITEMS> {
    var ranks: array<u32, ITEMS>;
    if COALESCES {
        ranked_masks[index] = blocked_mask | (first_rank << RANK_SHIFT);
        workgroupBarrier();
        @unroll for (var k = 0u; k < ITEMS; k++) {
            let place = striped_place(index, k);
            let ranked = ranked_masks[place / ITEMS];
            ranks[k] = (ranked >> RANK_SHIFT) + countOneBits(ranked & ((1u << (place % ITEMS)) - 1u));
        }
    } else {
        var rank = first_rank;
        @unroll for (var k = 0u; k < ITEMS; k++) {
            ranks[k] = rank;
            rank += (blocked_mask >> k) & 1u;
        }
    }
    return ranks;
}
