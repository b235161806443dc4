// Finds how many keys of the earlier tiles have a digit. Invocation d looks after digit d.
//
// A tile publishes its own count of each digit, and later the count through itself. The state has rows
// of a word for each digit: one that starts with the ticket, one for each of a sort's histograms, and
// then one for each tile.
import late_tile::{count_digit_in_tile};
import parameters::{HISTOGRAMS, INVOCATIONS, WINDOW};
import tile::state::{POLLS, state};

// A count has a status above it. The status only ever grows, so all rounds share the same words.
const STATUS_SHIFT = 27u;
const COUNT_MASK = (1u << STATUS_SHIFT) - 1u;
const OF_TILE = 1u;
const THROUGH_TILE = 2u;

fn histogram_word(round_number: u32, digit: u32) -> u32 {
    return (1u + round_number) * INVOCATIONS + digit;
}

fn tile_word(tile: u32, digit: u32) -> u32 {
    return (1u + HISTOGRAMS + tile) * INVOCATIONS + digit;
}

fn status(round_number: u32, kind: u32) -> u32 {
    return (2u * round_number + kind) << STATUS_SHIFT;
}

fn publish_count(round_number: u32, tile: u32, digit: u32, kind: u32, count: u32) {
    atomicMax(&state[tile_word(tile, digit)], status(round_number, kind) | count);
}

// Where a count is late, the workgroup counts that tile itself, so none waits for another.
fn count_before(round_number: u32, tile: u32, digit: u32) -> u32 {
    // The tiles from this one on have been added.
    var back = tile;
    var count = 0u;
    loop {
        var polls = 0u;
        while back > 0u && polls < POLLS {
            // The loads of a window are in flight together.
            var words: array<u32, WINDOW>;
            @unroll for (var k = 0u; k < WINDOW; k++) {
                words[k] = atomicLoad(&state[tile_word(max(back, k + 1u) - k - 1u, digit)]);
            }
            var advances = true;
            @unroll for (var k = 0u; k < WINDOW; k++) {
                advances = advances && back > 0u && words[k] >= status(round_number, OF_TILE);
                if advances {
                    count += words[k] & COUNT_MASK;
                    back = select(back - 1u, 0u, words[k] >= status(round_number, THROUGH_TILE));
                }
            }
            polls += u32(words[0] < status(round_number, OF_TILE));
        }
        if !workgroupAny(back > 0u) {
            break;
        }

        let late_tile = workgroupMax(back) - 1u;
        let late_count = count_digit_in_tile(round_number, late_tile, digit);
        if back == late_tile + 1u {
            publish_count(round_number, late_tile, digit, OF_TILE, late_count);
            count += late_count;
            back = late_tile;
        }
    }
    return count;
}
