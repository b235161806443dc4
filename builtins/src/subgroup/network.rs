//! `shuffle-network`: a doubling scan. A reduction reads the last lane's result.
//!
//! Needs shuffles, and running lanes numbered from 0 without gaps: a lane only ever uses lanes
//! below it, so short subgroups are safe. No scratch, unless counting the lanes needs it.

use crate::{
    build::{Body, LaneCount, Value},
    catalogue::Operation,
    monoid::Folder,
    plan::{Fold, FoldPlan, Sheet, Task},
    setting::Setting,
};
use std::rc::Rc;

#[derive(Debug)]
pub struct Network {
    operation: Operation,
    /// Only a reduction needs it.
    count: Option<LaneCount>,
}

impl Network {
    pub fn plan(setting: &Setting, task: &Task) -> Option<FoldPlan> {
        let count = if task.is_scan() { None } else { Some(LaneCount::new(setting)?) };
        let suits = setting.can_shuffle() && setting.has_workgroup && task.is_whole();
        suits.then(|| Rc::new(Self { operation: task.operation, count }) as _)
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

impl Fold for Network {
    fn sheet(&self) -> Sheet {
        Sheet::new("shuffle-network").counting(self.count.as_ref())
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let scanned = scan(b, folder, value, self.operation, (b.lane(), b.width()));
        let Some(count) = &self.count else { return scanned };
        let last = b.sub(count.emit(b), 1);
        // No lane is above the last, so the maximum only hides that the source is uniform.
        let hides = b.setting.quirks.uniform_shuffles_crash && scanned.len() > 1;
        b.shuffle(&scanned, if hides { b.max(last, b.lane()) } else { last })
    }
}
