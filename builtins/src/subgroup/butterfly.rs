//! `butterfly`: a subgroup reduction in log2(width) shuffles, with no masks.
//!
//! At each distance 1, 2, 4 and so on, every lane combines its value with that of a lane in the
//! neighbouring block of that size. For a sum over four lanes:
//!
//! ```text
//! values        1   2   3   4
//! distance 1    3   3   7   7
//! distance 2   10  10  10  10
//! ```
//!
//! If the operator does not commute, only the last lane has the values in the right order, and one
//! more shuffle gives its result to the others.
//!
//! - **Preconditions:** shuffles, a promised width that is a power of two, and full subgroups.
//! - **Barriers and scratch:** none.

use crate::{
    build::{Body, Value},
    monoid::Folder,
    plan::{Fold, FoldPlan, Resources, Task},
    target::Config,
};
use std::{ops::Range, rc::Rc};

/// At these distances a lane may read its mirror image in the neighbouring block, instead of the
/// lane at the same position. Some GPUs do that as part of the arithmetic instruction itself.
const MIRRORED_DISTANCES: Range<u32> = 4..16;

#[derive(Debug)]
pub struct Butterfly {
    width: u32,
}

impl Butterfly {
    pub fn plan(config: &Config, task: &Task) -> Option<FoldPlan> {
        let width = config.full_width().filter(|width| width.is_power_of_two())?;
        if !config.can_shuffle() || !task.is_whole_group() || task.is_scan() {
            return None;
        }
        Some(Rc::new(Self { width }))
    }
}

/// Reduces each aligned block of `lanes` lanes, where `lanes` is a power of two up to `max_lanes`.
///
/// The block's last lane gets the result. If the monoid commutes, so do the other lanes.
pub fn reduce_blocks(
    b: &Body,
    folder: &Folder,
    value: &[Value],
    lanes: Value,
    max_lanes: u32,
) -> Vec<Value> {
    reduce_columns(b, folder, value, 1.into()..lanes, max_lanes)
}

/// Runs only the steps at these distances, whose ends are powers of two up to `max_lanes`. That
/// reduces each *column*: the lanes of a block of `distances.end` that are `distances.start` apart.
///
/// The column's last lane gets the result. If the monoid commutes, so do the other lanes.
pub fn reduce_columns(
    b: &Body,
    folder: &Folder,
    value: &[Value],
    distances: Range<Value>,
    max_lanes: u32,
) -> Vec<Value> {
    let is_whole_block = distances.start.known() == Some(1);
    folder.reduce_with(b, value, |folder, value| {
        // After the step at `distance`, blocks of `2 * distance` lanes have been reduced.
        b.fold_doubling(max_lanes.into(), value, |distance, value| {
            // If the monoid commutes, all the lanes of the other block agree, so any will do.
            let is_mirrored = is_whole_block
                && folder.monoid.commutes()
                && distance.known().is_some_and(|distance| MIRRORED_DISTANCES.contains(&distance));
            let mask = if is_mirrored { b.sub(b.add(distance, distance), 1) } else { distance };
            let is_needed =
                b.both(b.at_least(distance, distances.start), b.less(distance, distances.end));
            b.update_if(is_needed, value, || folder.combine(b, &b.shuffle_xor(value, mask), value))
        })
    })
}

/// Gives every lane of a column the result that `reduce_columns` has left for the same distances.
pub fn share_results(
    b: &Body,
    folder: &Folder,
    reduced: &[Value],
    distances: Range<Value>,
) -> Vec<Value> {
    if folder.monoid.commutes() {
        return reduced.to_vec();
    }
    // The last lane of a column is the one whose number has the bit of every distance.
    let distance_bits = b.sub(distances.end, distances.start);
    b.update_if(b.differs(distance_bits, 0), reduced, || {
        b.shuffle(reduced, b.bit_or(b.lane(), distance_bits))
    })
}

/// Gives every lane the reduction of the first `lanes` lanes. Each later block of that many lanes
/// must hold the same values as the first.
pub fn reduce_repeated(
    b: &Body,
    folder: &Folder,
    value: &[Value],
    lanes: Value,
    max_lanes: u32,
) -> Vec<Value> {
    let reduced = reduce_blocks(b, folder, value, lanes, max_lanes);
    if folder.monoid.commutes() { reduced } else { b.shuffle(&reduced, b.sub(lanes, 1)) }
}

impl Fold for Butterfly {
    fn resources(&self) -> Resources {
        Resources::new("butterfly")
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        reduce_repeated(b, folder, value, self.width.into(), self.width)
    }
}
