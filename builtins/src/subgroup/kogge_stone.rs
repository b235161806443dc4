//! `kogge-stone`: a doubling scan. A reduction reads the last lane's result.
//!
//! Needs shuffles, and running lanes numbered from 0 without gaps: a lane only ever uses lanes
//! below it, so short subgroups are safe. No scratch, unless the count of lanes needs it.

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
    /// For a reduction's last lane, and for the guard.
    lane_count: Option<LaneCount>,
    is_guarded: bool,
}

impl KoggeStone {
    /// For a subgroup that is known to be linear.
    pub fn plan(config: &Config, task: &Task) -> Option<FoldPlan> {
        Self::with_guard(config, task, false)
    }

    /// For any whole subgroup, behind a test of its lanes.
    pub fn guarded(config: &Config, task: &Task) -> Option<FoldPlan> {
        Self::with_guard(config, task, !matches!(LaneCount::new(config)?, LaneCount::Trusted))
    }

    fn with_guard(config: &Config, task: &Task, is_guarded: bool) -> Option<FoldPlan> {
        let lane_count =
            if task.is_scan() && !is_guarded { None } else { Some(LaneCount::new(config)?) };
        let suits = config.can_shuffle() && config.has_workgroup && task.is_whole();
        suits.then(|| Rc::new(Self { operation: task.operation, lane_count, is_guarded }) as _)
    }
}

/// Scans runs of at most `length` lanes. `place` is how many lanes of the caller's come before it.
///
/// After the step at `distance`, a lane holds the fold of the `2 * distance` lanes that end at it.
pub fn scan(
    b: &Body,
    folder: &Folder,
    value: &[Value],
    operation: Operation,
    (place, length): (Value, Value),
) -> Vec<Value> {
    let inclusive = b.fold_doubling(length, value, |distance, value| {
        let has_partner = b.at_least(place, distance);
        let mut below = b.shuffle_up(value, distance);
        if folder.monoid.is_custom() {
            below = folder.only_if(b, has_partner, &below);
        }
        b.choose(has_partner, &folder.combine(b, &below, value), value)
    });
    match operation {
        Operation::ExclusiveScan => {
            folder.only_if(b, b.differs(place, 0), &b.shuffle_up(&inclusive, 1.into()))
        }
        _ => inclusive,
    }
}

impl Fold for KoggeStone {
    fn resources(&self) -> Resources {
        let resources = Resources::new("kogge-stone").counting(self.lane_count.as_ref());
        if self.is_guarded { resources.prologue(PrologueValue::Dense) } else { resources }
    }

    fn is_guarded(&self) -> bool {
        self.is_guarded
    }

    fn holds(&self, b: &Body, _: &Folder) -> Value {
        self.lane_count.as_ref().map_or(true.into(), |lane_count| lane_count.is_dense(b))
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let scanned = scan(b, folder, value, self.operation, (b.lane(), b.width()));
        let (Some(lane_count), Operation::Reduce) = (&self.lane_count, self.operation) else {
            return scanned;
        };
        let last = b.sub(lane_count.count(b), 1);
        // No lane is above the last, so the maximum only hides that the source is uniform.
        let hides = b.config.needs(Workaround::HiddenUniformSource) && scanned.len() > 1;
        b.shuffle(&scanned, if hides { b.max(last, b.lane()) } else { last })
    }
}
