// A binary search for each query. All take the same number of steps, with no branch, so the loads of
// an invocation's queries are in flight together.
import key::{Element as Key};
import keys::{load as load_key};
import parameters::{INVOCATIONS, IS_RIGHT, ITEMS, TILE};
import queries::{load as load_query};
import tile::counts::{element_count, other_count};
import tile::order::{precedes};
import tile::places::{striped_place};

var<storage, read_write> output: array<u32>;

fn goes_after(query: Key, key: Key) -> bool {
    if IS_RIGHT {
        return !precedes(query, key);
    } else {
        return precedes(key, query);
    }
}

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    let first = group.x * TILE;
    let end = other_count();
    if first >= end {
        return;
    }
    var sought: array<Key, ITEMS>;
    @unroll for (var k = 0u; k < ITEMS; k++) {
        sought[k] = load_query(min(first + striped_place(index, k), end - 1u));
    }

    // Each query's result is one of the `choices` numbers from its bound on.
    var bounds: array<u32, ITEMS>;
    for (var choices = element_count() + 1u; choices > 1u; choices -= choices / 2u) {
        let half = choices / 2u;
        @unroll for (var k = 0u; k < ITEMS; k++) {
            bounds[k] += select(0u, half, goes_after(sought[k], load_key(bounds[k] + half - 1u)));
        }
    }

    @unroll for (var k = 0u; k < ITEMS; k++) {
        let position = first + striped_place(index, k);
        if position < end {
            output[position] = bounds[k];
        }
    }
}
