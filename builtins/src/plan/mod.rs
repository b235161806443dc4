//! Plans: trees of strategies, as plain data.
//!
//! A strategy is a struct. Its constructor says when it suits, its `Resources` says what it needs, and
//! its `emit` writes the code and decides nothing.

mod resources;
mod strategy;

pub(crate) use resources::Resources;
pub(crate) use strategy::{Fold, FoldPlan, Pick, PickPlan, Planner, Routine, Rows, Task};
