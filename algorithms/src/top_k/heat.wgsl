// Passes on the K best entries of each tile of each row.
import choose::{choose, chosen};
import entries::{Entry, divide_up, entries_left, keys_in_row, load_entry, most_entries, row_count, selection};
import parameters::{INVOCATIONS, ITEMS, MAX_WORKGROUPS, TILE};
import tile::places::{striped_place};

var<storage, read_write> passed_on: array<Entry>;

fn run_heat(row: u32, tile: u32, valid: u32, index: u32) {
    var items: array<Entry, ITEMS>;
    @unroll for (var k = 0u; k < ITEMS; k++) {
        items[k] = load_entry(row, tile * TILE + min(striped_place(index, k), valid - 1u));
    }
    let wanted = selection.k;
    choose(items, valid, wanted, index);

    let row_stride = most_entries() / TILE * wanted + min(most_entries() % TILE, wanted);
    for (var slot = index; slot < min(valid, wanted); slot += INVOCATIONS) {
        passed_on[row * row_stride + tile * wanted + slot] = chosen[slot];
    }
}

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    let tiles_in_row = divide_up(most_entries(), TILE);
    for (var job = group.x; job < row_count() * tiles_in_row && selection.k > 0u; job += MAX_WORKGROUPS) {
        let row = job / tiles_in_row;
        let tile = job % tiles_in_row;
        let entries = entries_left(keys_in_row(row));
        if tile * TILE < entries {
            run_heat(row, tile, min(entries - tile * TILE, TILE), index);
        }
    }
}
