// The rows of a top-k, and the entries that compete within each.
//
// An entry is a key's ordered bits, from the highest word down, and then its index in the row. The
// least entry is the best. No two of a row are equal, so they may be passed on in any order.
import key::{WORDS as KEY_WORDS};
import keys::{load as load_key};
import parameters::{EARLIER_HEATS, TILE};
import tile::counts::{element_count};
import tile::radix_key::{ordered_bits};

struct Selection { k: u32, row_length: u32 }

const ENTRY_WORDS = KEY_WORDS + 1u;
struct Entry { words: array<u32, ENTRY_WORDS> }

var<storage> selection: Selection;
// What the heat before passed on.
var<storage, read_write> candidates: array<Entry>;

fn divide_up(dividend: u32, divisor: u32) -> u32 {
    return (dividend + divisor - 1u) / divisor;
}

fn row_count() -> u32 {
    return divide_up(element_count(), selection.row_length);
}

fn keys_in_row(row: u32) -> u32 {
    return min(element_count() - row * selection.row_length, selection.row_length);
}

// How many entries are left of this many keys. Only a row's last tile can pass on fewer than K.
fn entries_left(keys: u32) -> u32 {
    var entries = keys;
    @unroll for (var heat = 0u; heat < EARLIER_HEATS; heat++) {
        entries = entries / TILE * selection.k + min(entries % TILE, selection.k);
    }
    return entries;
}

// How many entries are left of the longest row. The rows of `candidates` are this far apart.
fn most_entries() -> u32 {
    return entries_left(min(selection.row_length, element_count()));
}

fn load_entry(row: u32, number: u32) -> Entry {
    if EARLIER_HEATS > 0u {
        return candidates[row * most_entries() + number];
    } else {
        let bits = ordered_bits(load_key(row * selection.row_length + number));
        var entry: Entry;
        entry.words[0] = bits.y;
        if KEY_WORDS == 2u {
            entry.words[1] = bits.x;
        }
        entry.words[KEY_WORDS] = number;
        return entry;
    }
}

fn is_better(a: Entry, b: Entry) -> bool {
    var is_less = false;
    @unroll for (var k = 0u; k < ENTRY_WORDS; k++) {
        const word = ENTRY_WORDS - 1u - k;
        is_less = select(a.words[word] < b.words[word], is_less, a.words[word] == b.words[word]);
    }
    return is_less;
}
