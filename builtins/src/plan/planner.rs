//! What a strategy's constructor is given.

use super::{strategy::FoldPlan, task::Task};
use crate::{
    build::{Region, Slots},
    monoid::Monoid,
    target::Config,
};

/// About how many words of scratch a strategy may take, if it can make do with fewer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budgets {
    pub folds: u32,
    /// For items, keys and bins.
    pub items: u32,
}

impl Budgets {
    /// The budgets when there is room to spare. Each is 64 KiB, which is the most shared memory that
    /// devices commonly have.
    pub const FULL: Self = Self { folds: 16 << 10, items: 16 << 10 };
}

/// The configuration, the memory budget, and a way to plan a strategy's inner steps.
///
/// The steps are planned through function pointers into `select`, so that a strategy does not
/// have to know which other strategies exist.
#[derive(Clone, Copy)]
pub struct Planner<'a> {
    pub config: &'a Config,
    /// A strategy that can work in several passes keeps its scratch within about this many words.
    pub budget: u32,
    /// The same for the scratch that holds items, keys or bins.
    pub item_budget: u32,
    pub select_lane_fold: fn(&Planner, &Task) -> Option<FoldPlan>,
    pub select_workgroup_fold: fn(&Planner, &Task) -> FoldPlan,
}

impl Planner<'_> {
    /// The most words that a reduction or a scan may take. More would not make one faster.
    const MAX_FOLD_WORDS: u32 = 2048;

    pub fn fold_budget(&self) -> u32 {
        self.budget.min(Self::MAX_FOLD_WORDS)
    }

    /// Plans a fold over one linear subgroup, if that can be done in few steps and with no scratch.
    pub fn lane_fold(&self, task: &Task) -> Option<FoldPlan> {
        (self.select_lane_fold)(self, task)
    }

    /// Plans a fold over the workgroup, which is always possible.
    pub fn workgroup_fold(&self, task: &Task) -> FoldPlan {
        (self.select_workgroup_fold)(self, task)
    }

    /// Room for `len` elements of a monoid.
    pub fn slots(&self, region: Region, len: u32, monoid: &Monoid) -> Slots {
        Slots::new(self.config, region, len, &monoid.parts())
    }
}
