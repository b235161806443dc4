//! Plans: trees of strategies, as plain data.
//!
//! A strategy is a struct. Its constructor says when it suits, its `Sheet` says what it needs, and
//! its `emit` writes the code and decides nothing.

mod sheet;
mod strategy;

pub(crate) use sheet::Sheet;
pub(crate) use strategy::{Fold, FoldPlan, Pick, PickPlan, Planner, Routine, Rows, Task};
