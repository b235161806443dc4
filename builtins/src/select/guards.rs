//! Joins a strategy that is right only under some condition to the one that serves otherwise.

use crate::{
    plan::FoldPlan,
    target::Config,
    workgroup::{fallback::Fallback, if_linear::IfLinear},
};
use std::rc::Rc;

/// Uses `plan` where it applies, and the plan that `otherwise` makes everywhere else.
pub fn or_else(
    config: &Config,
    plan: Option<FoldPlan>,
    otherwise: impl FnOnce() -> FoldPlan,
) -> FoldPlan {
    match plan {
        Some(plan) if !plan.is_guarded() => plan,
        // WGSL cannot prove a guard uniform, and so would refuse the barriers behind it.
        Some(guarded) if !config.features.demands_uniformity => {
            Rc::new(Fallback { guarded, otherwise: otherwise() })
        }
        _ => otherwise(),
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
