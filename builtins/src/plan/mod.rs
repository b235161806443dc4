//! Plans: trees of strategies, as plain data.
//!
//! A strategy is a struct with three parts:
//!
//! - its constructor says whether the strategy is legal, and works out its sizes;
//! - `resources` says what scratch and prologue values it needs;
//! - `emit` writes the code, and decides nothing.
//!
//! Which legal strategy is used is decided in `select`, from the tuning's policy.

mod planner;
mod resources;
mod strategy;
mod task;

pub(crate) use planner::{Budgets, Planner};
pub(crate) use resources::Resources;
pub(crate) use strategy::{Fold, FoldPlan, LaneRead, LaneReadPlan, Routine, RoutinePlan};
pub(crate) use task::{Columns, Constants, Rows, Task};
