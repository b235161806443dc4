// Copies the first K keys and indices of each sorted row.
import entries::{keys_in_row, row_count, selection};
import keys::{load as load_key};
import parameters::{INVOCATIONS, ITEMS, TILE};
import tile::places::{striped_place};
import top_keys::{store as store_key};
import values::{load as load_index};

var<storage, read_write> top_indices: array<u32>;

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    let taken = min(selection.k, selection.row_length);
    for (var k = 0u; k < ITEMS && taken > 0u; k++) {
        let number = group.x * TILE + striped_place(index, k);
        let row = number / taken;
        let place = number % taken;
        if row < row_count() && place < keys_in_row(row) {
            let position = row * selection.row_length + place;
            store_key(row * selection.k + place, load_key(position));
            top_indices[row * selection.k + place] = load_index(position);
        }
    }
}
