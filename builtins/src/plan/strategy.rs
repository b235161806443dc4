//! The kinds of strategy, and what their constructors may ask.

use super::resources::Resources;
use crate::{
    build::{Body, Region, Slots, Value},
    catalogue::Operation,
    monoid::{Folder, Monoid},
    target::Config,
};
use std::{collections::BTreeSet, fmt::Debug, rc::Rc};

/// What a fold runs over.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Rows {
    WholeGroup,
    /// Each run of `Folder::length`, with the lengths that calls give, if the linker knows them.
    Each(Option<BTreeSet<u32>>),
}

/// A reduction or a scan.
#[derive(Clone, Debug)]
pub struct Task {
    pub monoid: Monoid,
    pub operation: Operation,
    /// A scan gives its total too.
    pub with_total: bool,
    pub rows: Rows,
    /// The fold is the whole of a call that must order the user's shared memory, as a barrier
    /// would. A fold that is one step of a larger strategy leaves that to the larger one.
    pub orders_memory: bool,
}

impl Task {
    pub fn new(monoid: Monoid, operation: Operation) -> Self {
        Self { monoid, operation, with_total: false, rows: Rows::WholeGroup, orders_memory: false }
    }

    /// A plain fold with the same monoid.
    pub fn step(&self, operation: Operation) -> Self {
        Self::new(self.monoid.clone(), operation)
    }

    pub fn is_scan(&self) -> bool {
        self.operation != Operation::Reduce
    }

    pub fn is_exclusive(&self) -> bool {
        self.operation == Operation::ExclusiveScan
    }

    pub fn needs_total(&self) -> bool {
        self.with_total || !self.is_scan()
    }

    pub fn is_whole(&self) -> bool {
        self.rows == Rows::WholeGroup
    }

    /// From an invocation's result and its value, the fold that includes that value.
    pub fn fold_through(
        &self,
        b: &Body,
        folder: &Folder,
        result: &[Value],
        value: &[Value],
    ) -> Vec<Value> {
        if self.is_exclusive() { folder.combine(b, result, value) } else { result.to_vec() }
    }

    /// What `Fold::emit` gives: a scan's result, and then the total where there is one.
    pub fn results(
        &self,
        scanned: impl FnOnce() -> Vec<Value>,
        total: impl FnOnce() -> Vec<Value>,
    ) -> Vec<Value> {
        let scanned = self.is_scan().then(scanned);
        scanned.into_iter().chain(self.needs_total().then(total)).flatten().collect()
    }
}

/// A way to do a `Task`.
pub trait Fold: Debug {
    fn resources(&self) -> Resources;

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value>;

    /// Whether it works only where `holds`, so that the plan needs something else beside it.
    fn is_guarded(&self) -> bool {
        false
    }

    /// The same for the whole group, and as a rule a constant to the driver.
    fn holds(&self, _: &Body, _: &Folder) -> Value {
        true.into()
    }
}

/// A way to read another lane.
pub trait Pick: Debug {
    fn resources(&self) -> Resources;

    /// The element of lane `source`, or `otherwise` if the subgroup has no such lane.
    fn emit(&self, b: &Body, element: &[Value], source: Value, otherwise: &[Value]) -> Vec<Value>;
}

/// A whole collective, from the scalars of its inputs to those of its outputs.
pub trait Routine: Debug {
    fn resources(&self) -> Resources;

    fn emit(&self, b: &Body, inputs: &[Value]) -> Vec<Value>;
}

pub type FoldPlan = Rc<dyn Fold>;
pub type PickPlan = Rc<dyn Pick>;

/// What a strategy's constructor knows. It gets its steps from here, and so names no other strategy.
#[derive(Clone, Copy)]
pub struct Planner<'a> {
    pub config: &'a Config,
    /// A strategy that can work in passes keeps its scratch within about this many words.
    pub budget: u32,
    /// Plans a fold over a whole subgroup, if it can take few steps and no scratch.
    pub in_lanes: fn(&Planner, &Task) -> Option<FoldPlan>,
    /// Plans a fold over the workgroup.
    pub in_workgroup: fn(&Planner, &Task) -> FoldPlan,
}

impl Planner<'_> {
    /// More scratch than this buys a fold nothing.
    const FOLD_BUDGET: u32 = 2048;

    pub fn fold_budget(&self) -> u32 {
        self.budget.min(Self::FOLD_BUDGET)
    }

    pub fn lanes(&self, task: &Task) -> Option<FoldPlan> {
        (self.in_lanes)(self, task)
    }

    pub fn workgroup(&self, task: &Task) -> FoldPlan {
        (self.in_workgroup)(self, task)
    }

    pub fn slots(&self, region: Region, len: u32, monoid: &Monoid) -> Slots {
        Slots::new(self.config, region, len, &monoid.parts())
    }
}
