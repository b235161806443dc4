//! Chooses among the reverse scans.

use super::guards::{has_costly_test, on_linear_layout, or_else};
use crate::{
    plan::{FoldPlan, Planner, Task},
    workgroup::{mirrored_lanes::MirroredLanes, reversed::Reversed},
};

pub fn reverse_scan(planner: &Planner, task: &Task) -> FoldPlan {
    let config = planner.config;
    if let Some(plan) = Reversed::by_subtraction(planner, task) {
        return plan;
    }
    let in_lanes = MirroredLanes::plan(planner, task)
        .filter(|_| !task.needs_fixed_order(config) && !has_costly_test(config))
        .and_then(|plan| on_linear_layout(config, plan));
    or_else(config, task, in_lanes, || Reversed::by_renumbering(planner, task))
}
