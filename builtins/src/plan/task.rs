//! A task: the reduction or scan that a strategy is asked to do.

use crate::{
    build::{Body, Value},
    catalogue::Operation,
    monoid::{Folder, Monoid},
    target::Config,
};
use std::collections::BTreeSet;

/// The values that the calls give an operand, if they are all constants.
pub type Constants = Option<BTreeSet<u32>>;

/// How the group is divided into rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Rows {
    WholeGroup,
    /// Each run of `Folder::length` invocations is folded by itself.
    Each(Constants),
}

/// How each row is divided into columns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Columns {
    WholeRow,
    /// The invocations of a row that are a multiple of `Folder::stride` apart are folded together.
    /// Only a reduction has these.
    Each(Constants),
}

/// A reduction or a scan. Both are called folds.
#[derive(Clone, Debug)]
pub struct Task {
    pub monoid: Monoid,
    pub operation: Operation,
    /// A scan also gives the fold of all the values.
    pub with_total: bool,
    pub rows: Rows,
    pub columns: Columns,
    /// The fold is the whole of a call that must order the user's shared memory, as a barrier
    /// would. A fold that is one step of a larger strategy leaves that to the larger one.
    pub orders_memory: bool,
}

impl Task {
    pub fn new(monoid: Monoid, operation: Operation) -> Self {
        Self {
            monoid,
            operation,
            with_total: false,
            rows: Rows::WholeGroup,
            columns: Columns::WholeRow,
            orders_memory: false,
        }
    }

    /// A plain fold with the same monoid, for use as one step of this task.
    pub fn step(&self, operation: Operation) -> Self {
        Self::new(self.monoid.clone(), operation)
    }

    pub fn is_scan(&self) -> bool {
        self.operation != Operation::Reduce
    }

    pub fn is_exclusive(&self) -> bool {
        self.operation == Operation::ExclusiveScan
    }

    /// Whether the results include the fold of all the values.
    pub fn needs_total(&self) -> bool {
        self.with_total || !self.is_scan()
    }

    pub fn is_whole_group(&self) -> bool {
        self.rows == Rows::WholeGroup && self.columns == Columns::WholeRow
    }

    /// Whether the calls give only constants for the rows' length and the stride, if it has those.
    pub fn has_constant_grid(&self) -> bool {
        self.rows != Rows::Each(None) && self.columns != Columns::Each(None)
    }

    /// Whether `--deterministic` requires the values to be combined in the same order everywhere.
    pub fn needs_fixed_order(&self, config: &Config) -> bool {
        config.deterministic && self.monoid.rounds()
    }

    /// Turns an invocation's result into one that includes its own value. Only an exclusive
    /// scan's result lacks it.
    pub fn inclusive_result(
        &self,
        b: &Body,
        folder: &Folder,
        result: &[Value],
        value: &[Value],
    ) -> Vec<Value> {
        if self.is_exclusive() { folder.combine(b, result, value) } else { result.to_vec() }
    }

    /// Builds what `Fold::emit` returns: a scan's result, followed by the total if one is needed.
    /// Each closure runs only if its part is wanted.
    pub fn results(
        &self,
        scanned: impl FnOnce() -> Vec<Value>,
        total: impl FnOnce() -> Vec<Value>,
    ) -> Vec<Value> {
        let mut results = Vec::new();
        if self.is_scan() {
            results.extend(scanned());
        }
        if self.needs_total() {
            results.extend(total());
        }
        results
    }
}
