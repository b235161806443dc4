// An invocation for each tile finds where it starts in the merged list that fill.wgsl describes.
import parameters::{INVOCATIONS, TILE};
import tile::bisect::{first_not_before};
import tile::counts::{element_count, tiles_for};

var<storage> total: u32;
var<storage, read_write> ends: array<u32>;
var<storage, read_write> splits: array<u32>;

// A number of entries of the list.
alias Sought = u32;

// An end's place in the list is its owner's number plus the slots before it.
fn is_before(owner: u32, entries: Sought) -> bool {
    return owner + ends[owner] < entries;
}

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let tile = id.x;
    let all_entries = element_count() + total;
    if tile <= tiles_for(all_entries) {
        let entries = min(tile * TILE, all_entries);
        splits[tile] = first_not_before(entries - min(entries, total), min(entries, element_count()), entries);
    }
}
