//! `kogge-stone`: a subgroup scan in log2(width) shuffles.
//!
//! At each distance 1, 2, 4 and so on, every lane combines its value with that of the lane so far
//! below it, if there is one. For a sum over four lanes:
//!
//! ```text
//! values       1  2  3   4
//! distance 1   1  3  5   7
//! distance 2   1  3  6  10
//! ```
//!
//! An exclusive scan then shifts the results up by one lane, and a reduction reads the last lane's.
//!
//! - **Preconditions:** shuffles, and running lanes that are numbered from 0 without gaps. A lane
//!   only uses lanes below it, so a short subgroup is safe.
//! - **Barriers and scratch:** none, unless the lanes must be counted in scratch.

use crate::{
    build::{Body, LaneCount, PrologueValue, Value},
    catalogue::Operation,
    monoid::Folder,
    plan::{Fold, FoldPlan, Resources, Task},
    target::{Config, Workaround},
};
use std::rc::Rc;

#[derive(Debug)]
pub struct KoggeStone {
    operation: Operation,
    /// A reduction needs this to find the last lane, and the guard needs it to look for gaps.
    lane_count: Option<LaneCount>,
    is_guarded: bool,
}

impl KoggeStone {
    /// Plans for a subgroup that is known to have no gaps.
    pub fn plan(config: &Config, task: &Task) -> Option<FoldPlan> {
        Self::plan_with(config, task, false)
    }

    /// Plans for any whole subgroup. Unless the target rules gaps out, a guard checks for them.
    pub fn guarded(config: &Config, task: &Task) -> Option<FoldPlan> {
        Self::plan_with(config, task, !LaneCount::new(config)?.is_trusted())
    }

    fn plan_with(config: &Config, task: &Task, is_guarded: bool) -> Option<FoldPlan> {
        if !config.can_shuffle() || !config.has_workgroup || !task.is_whole_group() {
            return None;
        }
        let counts_lanes = is_guarded || !task.is_scan();
        let lane_count = if counts_lanes { Some(LaneCount::new(config)?) } else { None };
        Some(Rc::new(Self { operation: task.operation, lane_count, is_guarded }))
    }
}

/// The run of consecutive lanes that a scan covers.
#[derive(Clone, Copy)]
pub struct Run {
    /// The caller's position within its run.
    pub position: Value,
    /// The most lanes that a run has.
    pub length: Value,
    /// A bound on `length`. With one, each step is written out under a condition that the driver can
    /// fold. Without one, the steps are a loop unless `length` is a constant.
    pub max_length: Option<u32>,
}

/// Scans each run. For `Operation::Reduce` it returns the inclusive scan.
pub fn scan(
    b: &Body,
    folder: &Folder,
    value: &[Value],
    operation: Operation,
    run: Run,
) -> Vec<Value> {
    let Run { position, length, max_length } = run;
    // After the step at `distance`, a lane holds the fold of the `2 * distance` lanes that end at it.
    let step = |distance, value: &[Value]| {
        let has_partner = b.at_least(position, distance);
        let below = b.shuffle_up(value, distance);
        if folder.monoid.is_custom() {
            // The user's operator must not see the undefined value of a lane that has no partner.
            return folder.combine(b, &folder.or_identity(b, has_partner, &below), value);
        }
        b.select_each(has_partner, &folder.combine(b, &below, value), value)
    };
    let inclusive = match max_length {
        None => b.fold_doubling(length, value, step),
        Some(max_length) => b.fold_doubling(max_length.into(), value, |distance, value| {
            b.update_if(b.less(distance, length), value, || step(distance, value))
        }),
    };
    if operation != Operation::ExclusiveScan {
        return inclusive;
    }
    let has_earlier = b.differs(position, 0);
    folder.or_identity(b, has_earlier, &b.shuffle_up(&inclusive, 1.into()))
}

impl Fold for KoggeStone {
    fn resources(&self) -> Resources {
        let resources = Resources::new("kogge-stone").with_lane_count(self.lane_count.as_ref());
        if self.is_guarded {
            resources.with_prologue_value(PrologueValue::IsDense)
        } else {
            resources
        }
    }

    fn is_guarded(&self) -> bool {
        self.is_guarded
    }

    fn guard(&self, b: &Body, _: &Folder) -> Value {
        self.lane_count.as_ref().map_or(true.into(), |lane_count| lane_count.is_dense(b))
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let run = Run { position: b.lane(), length: b.width(), max_length: None };
        let scanned = scan(b, folder, value, self.operation, run);
        let (Some(lane_count), Operation::Reduce) = (&self.lane_count, self.operation) else {
            return scanned;
        };
        let mut last_lane = b.sub(lane_count.count(b), 1);
        if b.config.needs(Workaround::HiddenUniformSource) && scanned.len() > 1 {
            // No lane is above the last, so this changes nothing but what the compiler can see.
            last_lane = b.max(last_lane, b.lane());
        }
        b.shuffle(&scanned, last_lane)
    }
}
