// Ranks a tile's keys by one digit, and moves words to their ranks. It needs no subgroups.
//
// Invocations form teams of 16, and each team has a run of consecutive keys, which it takes 16 at a time.
// A table has a cell for each team and digit. Its high half counts the team's keys with that digit so
// far, and its low half has a bit for each member whose present key has it. So one atomic marks a key,
// and one load then tells it how many keys of its team come before it:
//
//     digits 5 3 5 5, in members 0 to 3, after two earlier 5s:   cell 5 = count 5, members 1101
//     member 2 sees two members from itself on, so 5 - 2 = 3 keys come before it
//
// Then invocation d adds up column d, and a scan of those sums turns each cell into the rank of its first key.
import parameters::{INVOCATIONS, ITEMS, TEAM, TILE};
import tile::places::{striped_place};

const TEAMS = INVOCATIONS / TEAM;
const HALF_BITS = 16u;
const LOW_HALF = 0xffffu;

// The table, and later the words that change hands. It is also lent to the collectives, so it keeps
// nothing across one. That lets a tile of 4,096 keys fit in 16 KiB.
var<workgroup> moved: array<atomic<u32>, max(TILE, TEAMS * INVOCATIONS)>;

// The place in the tile of an invocation's first key. Each later one is TEAM further on.
fn first_team_place(index: u32) -> u32 {
    return index / TEAM * (TEAM * ITEMS) + index % TEAM;
}

fn clear_table(index: u32) {
    @unroll for (var team = 0u; team < TEAMS; team++) {
        atomicStore(&moved[team * INVOCATIONS + index], 0u);
    }
    workgroupBarrier();
}

// Counts an invocation's next key. Gives its cell, and in the high half its rank within that cell.
fn mark_key(digit: u32, index: u32) -> u32 {
    let cell = index / TEAM * INVOCATIONS + digit;
    let member = index % TEAM;
    atomicAdd(&moved[cell], (1u << HALF_BITS) | (1u << member));
    workgroupBarrier();
    let word = atomicLoad(&moved[cell]);
    workgroupBarrier();
    let members = word & LOW_HALF;
    let from_this_member = countOneBits(members >> member);
    // The last member clears the bits. Subtraction commutes with the next keys' marks, so no barrier follows.
    if from_this_member == 1u {
        atomicSub(&moved[cell], members);
    }
    return ((word & ~LOW_HALF) - (from_this_member << HALF_BITS)) | cell;
}

// One digit's keys in the tile, and in the teams before each team. Those share registers in pairs.
struct Column { in_tile: u32, before_teams: array<u32, TEAMS / 2u> }

fn add_up_column(digit: u32) -> Column {
    // The last keys' bits are still being cleared.
    workgroupBarrier();
    var column: Column;
    @unroll for (var team = 0u; team < TEAMS; team++) {
        column.before_teams[team / 2u] |= column.in_tile << (HALF_BITS * (team % 2u));
        column.in_tile += atomicLoad(&moved[team * INVOCATIONS + digit]) >> HALF_BITS;
    }
    return column;
}

// Turns what `mark_key` gave into ranks in the tile. `first_rank` is that of the invocation's digit.
fn ranks_of(marks: array<u32, ITEMS>, column: Column, first_rank: u32, digit: u32) -> array<u32, ITEMS> {
    @unroll for (var team = 0u; team < TEAMS; team++) {
        let before = (column.before_teams[team / 2u] >> (HALF_BITS * (team % 2u))) & LOW_HALF;
        atomicStore(&moved[team * INVOCATIONS + digit], first_rank + before);
    }
    workgroupBarrier();
    var ranks: array<u32, ITEMS>;
    @unroll for (var k = 0u; k < ITEMS; k++) {
        ranks[k] = atomicLoad(&moved[marks[k] & LOW_HALF]) + (marks[k] >> HALF_BITS);
    }
    return ranks;
}

// Gives each invocation the words whose ranks are its striped places.
fn move_to_ranks(words: array<u32, ITEMS>, ranks: array<u32, ITEMS>, index: u32) -> array<u32, ITEMS> {
    workgroupBarrier();
    @unroll for (var k = 0u; k < ITEMS; k++) {
        atomicStore(&moved[ranks[k]], words[k]);
    }
    workgroupBarrier();
    var gathered: array<u32, ITEMS>;
    @unroll for (var k = 0u; k < ITEMS; k++) {
        gathered[k] = atomicLoad(&moved[striped_place(index, k)]);
    }
    return gathered;
}
