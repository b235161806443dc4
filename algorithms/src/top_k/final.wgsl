// Picks each row's winners from the entries that are left, and writes them in order.
import choose::{choose, chosen};
import entries::{Entry, entries_left, is_better, keys_in_row, load_entry, row_count, selection};
import key::{WORDS as KEY_WORDS};
import keys::{load as load_key};
import parameters::{INVOCATIONS, ITEMS, MAX_K, MAX_WORKGROUPS, TILE};
import tile::places::{striped_place};
import top_keys::{store as store_key};

var<storage, read_write> top_indices: array<u32>;

// Leaves the winners in `chosen`, and gives their number. If the entries do not fit in a tile, the
// best so far take its first places and the next entries fill it up.
fn choose_winners(row: u32, index: u32) -> u32 {
    let entries = entries_left(keys_in_row(row));
    var kept = 0u;
    var seen = 0u;
    while seen < entries {
        let fresh = min(entries - seen, TILE - kept);
        var items: array<Entry, ITEMS>;
        @unroll for (var k = 0u; k < ITEMS; k++) {
            items[k] = load_entry(row, seen + min(striped_place(index, k) - kept, fresh - 1u));
        }
        @unroll for (var k = 0u; k * INVOCATIONS < MAX_K; k++) {
            if striped_place(index, k) < kept {
                items[k] = chosen[striped_place(index, k)];
            }
        }
        choose(items, kept + fresh, selection.k, index);
        kept = min(kept + fresh, selection.k);
        seen += fresh;
    }
    return kept;
}

// A winner's place is the number of better ones. Its key is read again, since its entry does not
// keep the sign of a zero or the bits of a NaN.
fn write_winners(row: u32, winners: u32, index: u32) {
    for (var slot = index; slot < winners; slot += INVOCATIONS) {
        let entry = chosen[slot];
        let index_in_row = entry.words[KEY_WORDS];
        let key = load_key(row * selection.row_length + index_in_row);
        var place = row * selection.k;
        for (var other = 0u; other < winners; other++) {
            place += u32(is_better(chosen[other], entry));
        }
        store_key(place, key);
        top_indices[place] = index_in_row;
    }
}

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    for (var row = group.x; row < row_count() && selection.k > 0u; row += MAX_WORKGROUPS) {
        write_winners(row, choose_winners(row, index), index);
    }
}
