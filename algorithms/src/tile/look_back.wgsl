// Finds the fold of all the tiles before a tile, from what their workgroups publish.
//
// Tiles are grouped into windows of WINDOW. Each tile publishes its total, and the first tile of each
// window also publishes its prefix, which is that window's anchor. A tile's prefix is one reduction of
// an anchor and the totals after it. With a window of 4:
//
//     prefix(3) = reduce(identity, total(0), total(1), total(2))
//     anchor(4) = reduce(identity, total(0), total(1), total(2), total(3))
//     prefix(6) = reduce(anchor(4), total(4), total(5))
//
// An invocation reads each operand, so a look-back takes one round trip to memory, and only the anchors
// form a chain. The tree of operations depends on nothing but the tile's number, so floats round alike
// in every run, and any workgroup can work out a missing total or anchor and get the same bits.
//
// A user's workgroup may have one invocation. Then HAS_ONE_READER is set, the window is 1, and
// invocation 0 looks after both of a window's slots.
import parameters::{HAS_ONE_READER, SLOT_WORDS, WINDOW};
import sum::{SUM_WORDS, Sum, combine, from_words, identity, to_words};
import tile::fold::{reduce_invocations};
import tile::state::{POLLS, state};

// WGSL's atomics order nothing but themselves, so every word of a slot carries this flag. The bits
// that it displaces go in one more word, unless the sum is a count and leaves them clear.
const READY = 0x80000000u;
const HAS_TOP_BITS = SLOT_WORDS > SUM_WORDS;
const NO_TILE = 0xffffffffu;

struct Published { is_ready: bool, sum: Sum }

// After the ticket, each window has a slot for its anchor and then one for each total. Slot j is
// written and read only by invocation j of any workgroup, which therefore sees its own writes.
fn slot_start(window: u32, slot: u32) -> u32 {
    return 1u + (window * (WINDOW + 1u) + slot) * SLOT_WORDS;
}

fn write_slot(start: u32, sum: Sum) {
    let words = to_words(sum);
    var top_bits = READY;
    @unroll for (var word = 0u; word < SUM_WORDS; word++) {
        atomicStore(&state[start + word], words[word] | READY);
        top_bits |= (words[word] >> 31u) << word;
    }
    if HAS_TOP_BITS {
        atomicStore(&state[start + SUM_WORDS], top_bits);
    }
}

fn read_slot(start: u32) -> Published {
    var top_bits = READY;
    if HAS_TOP_BITS {
        top_bits = atomicLoad(&state[start + SUM_WORDS]);
    }
    var flags = top_bits;
    var words: array<u32, SUM_WORDS>;
    @unroll for (var word = 0u; word < SUM_WORDS; word++) {
        let flagged = atomicLoad(&state[start + word]);
        flags &= flagged;
        words[word] = (flagged & ~READY) | ((top_bits >> word) << 31u);
    }
    return Published(flags >= READY, from_words(words));
}

fn poll_slot(start: u32) -> Published {
    var published: Published;
    for (var polls = 0u; polls < POLLS && !published.is_ready; polls++) {
        published = read_slot(start);
    }
    return published;
}

fn publish_total(tile: u32, total: Sum, index: u32) {
    if HAS_ONE_READER {
        if index == 0u {
            write_slot(slot_start(tile, 1u), total);
        }
    } else if index == 1u + tile % WINDOW {
        write_slot(slot_start(tile / WINDOW, index), total);
    }
}

// The anchor and the one total of a window of 1, together.
fn poll_window(window: u32) -> Published {
    let total = poll_slot(slot_start(window, 1u));
    if window == 0u {
        return total;
    }
    let anchor = poll_slot(slot_start(window, 0u));
    return Published(anchor.is_ready && total.is_ready, combine(anchor.sum, total.sum));
}

// The last of a window's slots that is late, given that one is.
fn last_late_slot(window: u32, is_ready: bool, index: u32) -> u32 {
    if HAS_ONE_READER {
        return workgroupMax(u32(index == 0u && !read_slot(slot_start(window, 1u)).is_ready));
    } else {
        return workgroupMax(select(index, 0u, is_ready));
    }
}

// Sets `before` to the prefix of `tile` and gives NO_TILE, or gives an earlier tile whose total is
// late. The caller must publish that total and ask again. A late anchor is worked out here.
//
// The search starts at the prefix of `start`. That is `tile`, or the first tile of an earlier window.
fn look_back(tile: u32, start: u32, before: ptr<function, Sum>, index: u32) -> u32 {
    // The tile whose prefix is being found: `tile`, or the first of a window whose anchor is late.
    var sought = start;
    var late_tile = NO_TILE;
    loop {
        let window = (max(sought, 1u) - 1u) / WINDOW;
        let first = window * WINDOW;
        // The first window's anchor is the identity.
        var operand = Published(true, identity());
        if HAS_ONE_READER {
            if index == 0u && sought > 0u {
                operand = poll_window(window);
            }
        } else if index <= sought - first && (index > 0u || window > 0u) {
            operand = poll_slot(slot_start(window, index));
        }

        if workgroupAny(!operand.is_ready) {
            let late_slot = last_late_slot(window, operand.is_ready, index);
            if late_slot > 0u {
                late_tile = first + late_slot - 1u;
                break;
            }
            sought = first;
        } else {
            let prefix = reduce_invocations(operand.sum);
            if index == 0u && sought == first + WINDOW {
                write_slot(slot_start(window + 1u, 0u), prefix);
            }
            if sought == tile {
                *before = prefix;
                break;
            }
            sought = min(sought + WINDOW, tile);
        }
    }
    return late_tile;
}
