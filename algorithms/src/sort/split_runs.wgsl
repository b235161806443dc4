// The first step of a merge sort's pass. An invocation for each tile writes that tile's task.
import parameters::{INVOCATIONS, SKIPS_PAIRS, TILES_IN_GROUP};
import parts::{part_at_tile};
import spans::{Span, most_tiles, span_of, start_in_group};
import staged::{Runs};
import tasks::{task_for, tasks};

// In pass n, runs of 2^n tiles are merged.
var<storage> pass_number: u32;

// What must be merged, of the two runs that a tile is in: the part that crosses from one into the other.
fn runs_around(tile: u32, number: u32) -> Runs {
    let group = tile / TILES_IN_GROUP;
    let run_tiles = 1u << number;
    let first_tile = (tile % TILES_IN_GROUP) & ~(2u * run_tiles - 1u);
    let start = start_in_group(group, first_tile);
    let middle = start_in_group(group, first_tile + run_tiles);
    let end = start_in_group(group, first_tile + 2u * run_tiles);
    if middle < end {
        let part = part_at_tile(span_of(group * TILES_IN_GROUP + first_tile + run_tiles));
        if part.x < middle && middle < part.y {
            return Runs(max(part.x, start), middle, min(part.y, end));
        }
    }
    return Runs(middle, middle, middle);
}

fn overlaps(span: Span, runs: Runs) -> bool {
    return max(span.first, runs.start) < min(span.first + span.valid, runs.end);
}

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let tile = id.x;
    // Every tile that is launched needs a task, even an empty one, and so does the tile after them.
    if tile > most_tiles() {
        return;
    }
    let span = span_of(tile);
    let runs = runs_around(tile, pass_number);
    // The first pass of a pair writes to scratch, and the second writes back. So a tile takes part in
    // both or in neither.
    var valid = span.valid;
    if SKIPS_PAIRS && !overlaps(span, runs) && !overlaps(span, runs_around(tile, pass_number ^ 1u)) {
        valid = 0u;
    }
    tasks[tile] = task_for(span.first, valid, runs);
}
