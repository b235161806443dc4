// Publishes every tile's total ahead of a scan in place, so that none is ever late there.
//
// Without this a fallback could read a tile that its owner is overwriting. It could not find that out
// afterwards, because WGSL has no way to order one workgroup's plain writes with its atomics.
import job::{fold_items, load_tile};
import parameters::{INVOCATIONS};
import tile::fold::{reduce_invocations};
import tile::look_back::{publish_total};

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    let tile = group.x;
    let total = reduce_invocations(fold_items(load_tile(tile, index), tile, index));
    publish_total(tile, total, index);
}
