//! `shuffle-network`: a doubling scan. A reduction reads the last lane's result.
//!
//! Needs shuffles, and running lanes numbered from 0 without gaps: a lane only ever uses lanes
//! below it, so short subgroups are safe. No scratch, unless the census needs it.

use crate::{
    build::{Body, Census, Fact, Value},
    catalogue::Operation,
    monoid::Folder,
    plan::{Fold, FoldPlan, Sheet, Task},
    setting::Setting,
};
use std::rc::Rc;

#[derive(Debug)]
pub struct Network {
    operation: Operation,
    /// For a reduction's last lane, and for the guard.
    census: Option<Census>,
    is_guarded: bool,
}

impl Network {
    /// For a subgroup that is known to be regular.
    pub fn plan(setting: &Setting, task: &Task) -> Option<FoldPlan> {
        Self::new(setting, task, false)
    }

    /// For any whole subgroup, behind a test of its lanes.
    pub fn guarded(setting: &Setting, task: &Task) -> Option<FoldPlan> {
        Self::new(setting, task, !matches!(Census::new(setting)?, Census::Trusted))
    }

    fn new(setting: &Setting, task: &Task, is_guarded: bool) -> Option<FoldPlan> {
        let census = if task.is_scan() && !is_guarded { None } else { Some(Census::new(setting)?) };
        let suits = setting.can_shuffle() && setting.has_workgroup && task.is_whole();
        suits.then(|| Rc::new(Self { operation: task.operation, census, is_guarded }) as _)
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
        let sheet = Sheet::new("shuffle-network").counting(self.census.as_ref());
        if self.is_guarded { sheet.fact(Fact::Dense) } else { sheet }
    }

    fn is_guarded(&self) -> bool {
        self.is_guarded
    }

    fn holds(&self, b: &Body, _: &Folder) -> Value {
        self.census.as_ref().map_or(true.into(), |census| census.is_dense(b))
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let scanned = scan(b, folder, value, self.operation, (b.lane(), b.width()));
        let (Some(census), Operation::Reduce) = (&self.census, self.operation) else {
            return scanned;
        };
        let last = b.sub(census.count(b), 1);
        // No lane is above the last, so the maximum only hides that the source is uniform.
        let hides = b.setting.quirks.uniform_shuffles_crash && scanned.len() > 1;
        b.shuffle(&scanned, if hides { b.max(last, b.lane()) } else { last })
    }
}
