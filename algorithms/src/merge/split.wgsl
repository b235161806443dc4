// The first step of a merge. An invocation for each tile writes that tile's task.
import parameters::{INVOCATIONS, TILE};
import staged::{Runs};
import tasks::{task_for, tasks};
import tile::counts::{element_count, other_count, sizes, tiles_for};

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let tile = id.x;
    // Every tile that is launched needs a task, even an empty one, and so does the tile after them.
    if tile <= tiles_for(sizes.max_count + sizes.max_second_count) {
        let runs = Runs(0u, element_count(), element_count() + other_count());
        let first = min(tile * TILE, runs.end);
        tasks[tile] = task_for(first, min(runs.end - first, TILE), runs);
    }
}
