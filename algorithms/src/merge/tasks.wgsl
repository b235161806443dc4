// What each tile of a merge has to do, and the search that finds where it starts.
//
// Positions run through the first run and on through the second. In a sort the two are neighbours in
// one buffer. In a merge of two buffers, the positions of `second` start where those of `keys` end.
import key::{Element as Key};
import keys::{load as load_first};
import parameters::{HAS_SECOND};
import second::{load as load_second};
import staged::{Runs};
import tile::bisect::{first_not_before};
import tile::order::{precedes};

// The tile writes `valid` results from position `first` on. Those within `runs` are merged, starting
// with position `split` of the first run. Any others are copied.
struct Task { first: u32, valid: u32, runs: Runs, split: u32 }

var<storage, read_write> tasks: array<Task>;

// The positions that are compared, one in each run, add up to `diagonal`.
struct Sought { diagonal: u32, middle: u32 }

fn is_before(position: u32, sought: Sought) -> bool {
    if HAS_SECOND {
        return !precedes(load_second(sought.diagonal - position - sought.middle), load_first(position));
    } else {
        return !precedes(load_first(sought.diagonal - position), load_first(position));
    }
}

fn task_for(first: u32, valid: u32, runs: Runs) -> Task {
    let results = clamp(first, runs.start, runs.end) - runs.start;
    let low = runs.start + results - min(results, runs.end - runs.middle);
    let high = min(runs.start + results, runs.middle);
    let sought = Sought(runs.start + runs.middle + results - 1u, runs.middle);
    return Task(first, valid, runs, first_not_before(low, high, sought));
}
