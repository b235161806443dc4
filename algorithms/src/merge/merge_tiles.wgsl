// Does one task in each workgroup. It stages its share of both runs, merges them, and stores them.
import key::{Element as Key};
import keys::{load as load_first_key};
import parameters::{HAS_SECOND, HAS_VALUES, INVOCATIONS, ITEMS};
import second::{load as load_second_key};
import second_values::{load as load_second_value};
import sorted_keys::{store as store_key};
import sorted_values::{store as store_value};
import staged::{Merged, Runs, is_within, merge_runs, stage_key, stage_word, staged_key, staged_word};
import tasks::{Task, tasks};
import tile::places::{blocked_place, striped_place};
import value::{Element as Value};
import values::{load as load_first_value};

// Where the tile's keys come from. `runs` has their places in the tile, and a key in a run is at
// its place plus that run's shift.
struct Share { task: Task, runs: Runs, first_shift: u32, second_shift: u32 }

fn share_of(task: Task, next_split: u32) -> Share {
    let whole = task.runs;
    let tile_end = task.first + task.valid;
    let start = clamp(whole.start, task.first, tile_end);
    let end = clamp(whole.end, task.first, tile_end);
    let second_split = whole.middle + start - task.split;

    // Keys that were not in order can give splits that do not ascend. The bounds keep the reads in range.
    let results = end - start;
    let least = results - min(results, whole.end - min(second_split, whole.end));
    let most = min(results, whole.middle - task.split);
    let first_end = select(next_split, whole.middle, whole.end <= tile_end);
    let from_first = min(max(first_end - min(task.split, first_end), least), most);

    let runs = Runs(start - task.first, start - task.first + from_first, end - task.first);
    return Share(task, runs, task.split - runs.start, second_split - runs.middle);
}

fn position_of(share: Share, place: u32) -> u32 {
    let shift = select(share.second_shift, share.first_shift, place < share.runs.middle);
    if HAS_SECOND {
        return place + shift;
    } else {
        return place + select(share.task.first, shift, is_within(share.runs, place));
    }
}

fn load_key(share: Share, place: u32) -> Key {
    let position = position_of(share, place);
    if HAS_SECOND && place >= share.runs.middle {
        return load_second_key(position - share.task.runs.middle);
    }
    return load_first_key(position);
}

fn load_value(share: Share, place: u32) -> Value {
    let position = position_of(share, place);
    if HAS_SECOND && place >= share.runs.middle {
        return load_second_value(position - share.task.runs.middle);
    }
    return load_first_value(position);
}

// Items past the last key repeat it, so that `less` sees only real keys.
fn stage_share(share: Share, index: u32) {
    var items: array<Key, ITEMS>;
    @unroll for (var k = 0u; k < ITEMS; k++) {
        items[k] = load_key(share, min(striped_place(index, k), share.task.valid - 1u));
    }
    @unroll for (var k = 0u; k < ITEMS; k++) {
        stage_key(striped_place(index, k), items[k]);
    }
}

// The values go straight from buffer to buffer. Neighbouring invocations read two ascending streams.
fn move_values(share: Share, sources: array<u32, ITEMS>, index: u32) {
    workgroupBarrier();
    @unroll for (var k = 0u; k < ITEMS; k++) {
        let place = blocked_place(index, k);
        stage_word(place, select(place, sources[k], is_within(share.runs, place)));
    }
    workgroupBarrier();
    var moved: array<Value, ITEMS>;
    @unroll for (var k = 0u; k < ITEMS; k++) {
        moved[k] = load_value(share, min(staged_word(striped_place(index, k)), share.task.valid - 1u));
    }
    @unroll for (var k = 0u; k < ITEMS; k++) {
        if striped_place(index, k) < share.task.valid {
            store_value(share.task.first + striped_place(index, k), moved[k]);
        }
    }
}

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    let share = share_of(tasks[group.x], tasks[group.x + 1u].split);
    // All invocations agree, but WGSL needs a vote to know that of a writable buffer.
    if workgroupAll(share.task.valid == 0u) {
        return;
    }
    stage_share(share, index);
    workgroupBarrier();
    var merged: Merged;
    merge_runs(share.runs, &merged, index);
    workgroupBarrier();
    @unroll for (var k = 0u; k < ITEMS; k++) {
        if HAS_SECOND || is_within(share.runs, blocked_place(index, k)) {
            stage_key(blocked_place(index, k), merged.keys[k]);
        }
    }
    workgroupBarrier();
    @unroll for (var k = 0u; k < ITEMS; k++) {
        let place = striped_place(index, k);
        if place < share.task.valid {
            store_key(share.task.first + place, staged_key(place));
        }
    }
    if HAS_VALUES {
        move_values(share, merged.sources, index);
    }
}
