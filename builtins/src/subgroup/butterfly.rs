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
//! - **Preconditions:** shuffles, a width that is a power of two, and a full subgroup. Without promises
//!   that show this, a guard checks it.
//! - **Barriers and scratch:** none.

use crate::{
    build::{Body, LaneCount, PrologueValue, Value},
    monoid::Folder,
    plan::{Fold, FoldPlan, Resources, Task},
    target::{Config, MAX_WIDTH},
};
use std::{ops::Range, rc::Rc};

/// At these distances a lane may read its mirror image in the neighbouring block, instead of the
/// lane at the same position. Some GPUs do that as part of the arithmetic instruction itself.
const MIRRORED_DISTANCES: Range<u32> = 4..16;

#[derive(Debug)]
pub struct Butterfly {
    max_lanes: u32,
    /// How the guard finds out that the subgroup is full, if there is a guard.
    lane_count: Option<LaneCount>,
}

impl Butterfly {
    fn is_possible(config: &Config, task: &Task) -> bool {
        config.can_shuffle() && task.is_whole_group() && !task.is_scan()
    }

    /// Plans for a subgroup that is promised to be full.
    pub fn plan(config: &Config, task: &Task) -> Option<FoldPlan> {
        let width = config.full_width().filter(|width| width.is_power_of_two())?;
        let plan = Self { max_lanes: width, lane_count: None };
        Self::is_possible(config, task).then(|| Rc::new(plan) as FoldPlan)
    }

    /// Plans for a whole subgroup of a Shader whose width or size is not known at link time.
    pub fn guarded(config: &Config, task: &Task) -> Option<FoldPlan> {
        let is_open = config.layout.width().is_none() || config.invocations().is_none();
        if !is_open || !config.keeps_state() || !config.has_workgroup {
            return None;
        }
        let max_lanes = config.layout.width().unwrap_or(MAX_WIDTH);
        let plan = Self { max_lanes, lane_count: Some(LaneCount::new(config)?) };
        Self::is_possible(config, task).then(|| Rc::new(plan) as FoldPlan)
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
        let resources = Resources::new("butterfly").with_lane_count(self.lane_count.as_ref());
        match &self.lane_count {
            Some(count) if !count.is_trusted() => {
                resources.with_prologue_value(PrologueValue::IsDense)
            }
            _ => resources,
        }
    }

    fn is_guarded(&self) -> bool {
        self.lane_count.is_some()
    }

    fn guard(&self, b: &Body, _: &Folder) -> Value {
        let Some(lane_count) = &self.lane_count else { return true.into() };
        let is_full = if lane_count.is_trusted() {
            // The driver folds this, which it could not do with the count of one subgroup.
            b.divides(b.width(), b.invocations())
        } else {
            b.both(lane_count.is_dense(b), b.equal(lane_count.count(b), b.width()))
        };
        // Whatever divides `MAX_WIDTH` is a power of two.
        b.both(is_full, b.divides(b.width(), MAX_WIDTH))
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        reduce_repeated(b, folder, value, b.width(), self.max_lanes)
    }
}
