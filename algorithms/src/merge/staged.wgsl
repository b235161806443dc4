// A tile of keys in workgroup memory, and the merge of two sorted runs within it.
//
// Each invocation makes ITEMS consecutive results. It first searches for how many of the results
// before its own come from the first run, and from there on it merges alone. This is a merge path.
//
//     runs 1 4 5 | 2 3 6, and 2 items each:    [1 2] [3 4] [5 6] start at 0, 1 and 2 of the first run
import key::{Element as Key, WORDS as KEY_WORDS, from_words, to_words};
import parameters::{ITEMS, TILE};
import tile::order::{precedes};
import tile::places::{blocked_place};

// Each word of the keys has a plane, so that the first plane can also carry other words.
var<workgroup> staged: array<u32, TILE * KEY_WORDS>;

// Workgroup memory has 2^5 banks.
const BANK_BITS = 5u;

// Two sorted runs that lie one after the other.
struct Runs { start: u32, middle: u32, end: u32 }

// An invocation's items, and the place that each came from.
struct Merged { keys: array<Key, ITEMS>, sources: array<u32, ITEMS> }

// Blocked items would fall in few banks if their number is a power of two, so then they are shuffled.
fn slot_of(place: u32) -> u32 {
    if ITEMS % 2u == 1u {
        return place;
    } else {
        return place ^ ((place >> BANK_BITS) & (ITEMS - 1u));
    }
}

fn stage_word(place: u32, word: u32) {
    staged[slot_of(place)] = word;
}

fn staged_word(place: u32) -> u32 {
    return staged[slot_of(place)];
}

fn stage_key(place: u32, key: Key) {
    let words = to_words(key);
    @unroll for (var word = 0u; word < KEY_WORDS; word++) {
        staged[word * TILE + slot_of(place)] = words[word];
    }
}

fn staged_key(place: u32) -> Key {
    var words: array<u32, KEY_WORDS>;
    @unroll for (var word = 0u; word < KEY_WORDS; word++) {
        words[word] = staged[word * TILE + slot_of(place)];
    }
    return from_words(words);
}

fn is_within(runs: Runs, place: u32) -> bool {
    return place - runs.start < runs.end - runs.start;
}

// The first run's next place after this many results. Of keys that tie, the first run's come first.
fn first_run_after(runs: Runs, results: u32) -> u32 {
    var low = runs.start + results - min(results, runs.end - runs.middle);
    var high = min(runs.start + results, runs.middle);
    // A place in the first run and the place in the second that it is compared with add up to this.
    let diagonal = runs.start + runs.middle + results - 1u;
    while low < high {
        let place = (low + high) >> 1u;
        let is_taken = !precedes(staged_key(diagonal - place), staged_key(place));
        low = select(low, place + 1u, is_taken);
        high = select(place, high, is_taken);
    }
    return low;
}

// Sets those of the invocation's blocked items that lie within the runs, and leaves the others.
fn merge_runs(runs: Runs, merged: ptr<function, Merged>, index: u32) {
    let first_place = clamp(blocked_place(index, 0u), runs.start, runs.end);
    var first = first_run_after(runs, first_place - runs.start);
    var second = runs.middle + first_place - first;
    var first_key = staged_key(min(first, TILE - 1u));
    var second_key = staged_key(min(second, TILE - 1u));
    @unroll for (var k = 0u; k < ITEMS; k++) {
        if is_within(runs, blocked_place(index, k)) {
            let is_lower = precedes(second_key, first_key);
            let takes_second = (second < runs.end) & ((first >= runs.middle) | is_lower);
            let source = select(first, second, takes_second);
            let next_key = staged_key(min(source + 1u, TILE - 1u));
            (*merged).sources[k] = source;
            if takes_second {
                (*merged).keys[k] = second_key;
                second_key = next_key;
                second++;
            } else {
                (*merged).keys[k] = first_key;
                first_key = next_key;
                first++;
            }
        }
    }
}
