// Sorts each row or segment within a tile, with one read and one write of each key.
//
// Each invocation sorts its own items. Then runs are merged in workgroup memory, doubling each time.
// No key ever leaves its part, so where the parts lie never changes.
import key::{Element as Key};
import keys::{load as load_key};
import parameters::{HAS_VALUES, INVOCATIONS, ITEMS, ROW_LENGTH, SPAN_LENGTH, WRITES_INDICES};
import parts::{Parts, find_parts, is_in_a_part, part_in_tile};
import sorted_keys::{store as store_key};
import sorted_values::{store as store_value};
import spans::{Span, span_of};
import staged::{Merged, Runs, merge_runs, stage_key, stage_word, staged_key, staged_word};
import tile::flags::{has_flag};
import tile::order::{precedes};
import tile::places::{blocked_place, striped_place};
import value::{Element as Value};
import values::{load as load_value};

// Rows whose length is a power of two never cross from one run of that length into the next.
const LONGEST_RUN = select(SPAN_LENGTH, min(ROW_LENGTH, SPAN_LENGTH), (ROW_LENGTH & (ROW_LENGTH - 1u)) == 0u);

// Gives blocked items, with their own places as sources. Items past the last key repeat it.
fn load_tile(span: Span, index: u32) -> Merged {
    var tile: Merged;
    @unroll for (var k = 0u; k < ITEMS; k++) {
        tile.keys[k] = load_key(span.first + min(striped_place(index, k), span.valid - 1u));
    }
    @unroll for (var k = 0u; k < ITEMS; k++) {
        stage_key(striped_place(index, k), tile.keys[k]);
    }
    workgroupBarrier();
    @unroll for (var k = 0u; k < ITEMS; k++) {
        tile.keys[k] = staged_key(blocked_place(index, k));
        tile.sources[k] = blocked_place(index, k);
    }
    return tile;
}

// An odd-even transposition sort. It swaps only neighbours, so it is stable and can stop at a head.
fn sort_items(tile: ptr<function, Merged>, heads: u32) {
    @unroll for (var sweep = 0u; sweep < ITEMS; sweep++) {
        @unroll for (var k = 1u; k < ITEMS; k++) {
            if (k + sweep) % 2u == 1u {
                let key = (*tile).keys[k];
                let source = (*tile).sources[k];
                if precedes(key, (*tile).keys[k - 1u]) & !has_flag(heads, k) {
                    (*tile).keys[k] = (*tile).keys[k - 1u];
                    (*tile).keys[k - 1u] = key;
                    (*tile).sources[k] = (*tile).sources[k - 1u];
                    (*tile).sources[k - 1u] = source;
                }
            }
        }
    }
}

// The first barrier waits for the reads of what was staged before.
fn stage_keys(keys: array<Key, ITEMS>, index: u32) {
    workgroupBarrier();
    @unroll for (var k = 0u; k < ITEMS; k++) {
        stage_key(blocked_place(index, k), keys[k]);
    }
    workgroupBarrier();
}

fn stage_words(words: array<u32, ITEMS>, index: u32) {
    workgroupBarrier();
    @unroll for (var k = 0u; k < ITEMS; k++) {
        stage_word(blocked_place(index, k), words[k]);
    }
    workgroupBarrier();
}

// Merges pairs of runs of this length. The sources stay the places that the keys were loaded from.
fn double_runs(tile: ptr<function, Merged>, span: Span, length: u32, index: u32) {
    stage_keys((*tile).keys, index);
    let origins = (*tile).sources;
    @unroll for (var k = 0u; k < ITEMS; k++) {
        (*tile).sources[k] = blocked_place(index, k);
    }

    let first_place = blocked_place(index, 0u);
    let start = first_place & ~(2u * length - 1u);
    let middle = start + length;
    let part = part_in_tile(span, middle);
    let runs = Runs(max(part.x, start), middle, min(min(part.y, middle + length), span.valid));
    let crosses = runs.start < middle && middle < runs.end;
    if crosses && runs.start < first_place + ITEMS && first_place < runs.end {
        merge_runs(runs, tile, index);
    }

    if HAS_VALUES {
        stage_words(origins, index);
        @unroll for (var k = 0u; k < ITEMS; k++) {
            (*tile).sources[k] = staged_word((*tile).sources[k]);
        }
    }
}

fn is_written(span: Span, place: u32) -> bool {
    return (place < span.valid) & is_in_a_part(span.first + place);
}

// Each item's origin, counted from the start of its part.
fn indices_of(origins: array<u32, ITEMS>, span: Span, parts: Parts, index: u32) -> array<u32, ITEMS> {
    var indices: array<u32, ITEMS>;
    var start = parts.start;
    @unroll for (var k = 0u; k < ITEMS; k++) {
        start = select(start, span.first + blocked_place(index, k), has_flag(parts.heads, k));
        indices[k] = span.first + origins[k] - start;
    }
    return indices;
}

fn move_values(origins: array<u32, ITEMS>, span: Span, parts: Parts, index: u32) {
    var moved: array<Value, ITEMS>;
    if WRITES_INDICES {
        stage_words(indices_of(origins, span, parts, index), index);
        @unroll for (var k = 0u; k < ITEMS; k++) {
            moved[k] = staged_word(striped_place(index, k));
        }
    } else {
        stage_words(origins, index);
        @unroll for (var k = 0u; k < ITEMS; k++) {
            moved[k] = load_value(span.first + min(staged_word(striped_place(index, k)), span.valid - 1u));
        }
        // Every value must be read before any is overwritten.
        storageBarrier();
    }
    @unroll for (var k = 0u; k < ITEMS; k++) {
        if is_written(span, striped_place(index, k)) {
            store_value(span.first + striped_place(index, k), moved[k]);
        }
    }
}

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    let span = span_of(group.x);
    if span.valid == 0u {
        return;
    }
    let parts = find_parts(span, index);
    var tile = load_tile(span, index);
    // Each item past the last key is a part of its own, and so stays where it is.
    let valid_items = min(span.valid - min(blocked_place(index, 0u), span.valid), ITEMS);
    sort_items(&tile, parts.heads | (~0u << valid_items));
    for (var length = ITEMS; length < min(span.valid, LONGEST_RUN); length *= 2u) {
        double_runs(&tile, span, length, index);
    }

    stage_keys(tile.keys, index);
    // The sort may be in place.
    storageBarrier();
    @unroll for (var k = 0u; k < ITEMS; k++) {
        let place = striped_place(index, k);
        if is_written(span, place) {
            store_key(span.first + place, staged_key(place));
        }
    }
    if HAS_VALUES {
        move_values(tile.sources, span, parts, index);
    }
}
