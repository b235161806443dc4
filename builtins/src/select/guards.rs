//! Joins a strategy that is right only under some condition to the one that serves otherwise.

use crate::{
    build::{Region, Slots},
    catalogue::Scalar,
    plan::{FoldPlan, Task},
    target::Config,
    workgroup::{fallback::Fallback, if_linear::IfLinear},
};

/// Whether a guard depends only on constants and overrides, which WGSL knows to be uniform.
fn has_evident_guard(config: &Config, task: &Task) -> bool {
    config.linear_width().is_some() && config.has_settled_size() && task.has_constant_grid()
}

/// Whether a strategy that needs a linear layout costs much more than it would under a promise. In
/// WGSL the test has fewer instructions to work with, and each call must prove its result uniform.
pub fn has_costly_test(config: &Config) -> bool {
    config.features.demands_uniformity && !config.is_promised_linear()
}

/// Uses `plan` where it applies, and the plan that `otherwise` makes everywhere else.
pub fn or_else(
    config: &Config,
    task: &Task,
    plan: Option<FoldPlan>,
    otherwise: impl FnOnce() -> FoldPlan,
) -> FoldPlan {
    let Some(plan) = plan else { return otherwise() };
    if !plan.is_guarded() {
        plan
    } else if !config.features.demands_uniformity || has_evident_guard(config, task) {
        Fallback::plan(plan, otherwise())
    } else {
        let slot = Slots::new(config, Region::Uniform, 1, &[Scalar::Bool]);
        Fallback::with_proof(plan, otherwise(), slot)
    }
}

/// Gives a plan the linear layout that it needs, by the promise or else by the prologue's test.
pub fn on_linear_layout(config: &Config, plan: FoldPlan) -> Option<FoldPlan> {
    if config.is_promised_linear() {
        Some(plan)
    } else if config.policy().tests_layout {
        IfLinear::plan(config, plan)
    } else {
        None
    }
}
