//! Chooses among the folds over the workgroup.
//!
//! The policy gives an order of preference. The first strategy in it that is both worthwhile and
//! legal is used. If that one has a guard, the search goes on for a fallback. `shared-memory` ends
//! every search, since it is always legal.

use super::subgroup::subgroup_fold;
use crate::{
    catalogue::Scalar,
    plan::{FoldPlan, Planner, Task},
    request::Reach,
    subgroup::{native::Native, scan_then_reduce::ScanThenReduce},
    target::{Config, FoldStrategy, FoldTraits, NativeSupport, SubgroupOps, Workaround},
    workgroup::{
        atomic::Atomic,
        double_buffered::{self, DoubleBuffered},
        doubling::Doubling,
        fallback::Fallback,
        if_linear::IfLinear,
        lane_rows::LaneRows,
        lane_strides::LaneStrides,
        partials::Partials,
        segmented::Segmented,
        shared_memory::SharedMemory,
        single_subgroup::SingleSubgroup,
        split::Split,
        transposed::Transposed,
        tree::Tree,
    },
};
use std::rc::Rc;

/// The strategies that keep the order of combination that `--deterministic` documents. Each of them
/// ends in `shared-memory`, which defines that order.
const DETERMINISTIC_ORDER: [FoldStrategy; 2] = [FoldStrategy::Split, FoldStrategy::Segmented];

fn needs_fixed_order(config: &Config, task: &Task) -> bool {
    config.deterministic && task.monoid.rounds()
}

pub fn workgroup_fold(planner: &Planner, task: &Task) -> FoldPlan {
    let config = planner.config;
    if needs_fixed_order(config, task) {
        return first_suitable(planner, task, &DETERMINISTIC_ORDER);
    }
    let order = config.policy().fold_order(FoldTraits {
        is_promised_linear: config.is_promised_linear(),
        promised_width: config.layout.width(),
        is_vote: task.monoid.parts() == [Scalar::Bool],
        has_instruction: Native::plan(config, &task.step(task.operation)).is_some(),
        words: task.monoid.words(),
    });
    first_suitable(planner, task, &order)
}

pub fn strided_fold(planner: &Planner, task: &Task) -> FoldPlan {
    let config = planner.config;
    let in_lanes = if needs_fixed_order(config, task) {
        None
    } else {
        LaneStrides::plan(planner, task).and_then(|plan| on_linear_layout(config, plan))
    };
    or_else(config, in_lanes, || Transposed::plan(planner, task))
}

fn first_suitable(planner: &Planner, task: &Task, order: &[FoldStrategy]) -> FoldPlan {
    let [strategy, rest @ ..] = order else { return SharedMemory::plan(planner, task) };
    let plan = if is_worthwhile(planner, task, *strategy) {
        plan_if_legal(planner, task, *strategy)
    } else {
        None
    };
    or_else(planner.config, plan, || first_suitable(planner, task, rest))
}

/// Uses `plan` where it applies, and the plan that `otherwise` makes everywhere else.
fn or_else(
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

/// Applies the policy's thresholds, and any workaround that rules a strategy out for its speed.
fn is_worthwhile(planner: &Planner, task: &Task, strategy: FoldStrategy) -> bool {
    let config = planner.config;
    let policy = config.policy();
    let suits_tree = config.max_invocations.is_some_and(|size| size >= policy.tree_min_invocations)
        && !config.needs(Workaround::SerialLoops);
    match strategy {
        FoldStrategy::SingleSubgroup => may_be_single_subgroup(config),
        FoldStrategy::DoubleBuffered => suits_double_buffering(config, task),
        FoldStrategy::Split => Split::is_needed(planner, task),
        FoldStrategy::Doubling => suits_tree && task.monoid.words() >= policy.doubling_min_words,
        FoldStrategy::Tree => suits_tree,
        FoldStrategy::LaneRows
        | FoldStrategy::Atomic
        | FoldStrategy::Segmented
        | FoldStrategy::Partials => true,
    }
}

fn may_be_single_subgroup(config: &Config) -> bool {
    let policy = config.policy();
    match config.invocations() {
        _ if config.is_promised_single_subgroup() => true,
        Some(size) => {
            size <= config.layout.width().unwrap_or(policy.single_subgroup_max_invocations)
        }
        None => policy.tests_layout,
    }
}

fn suits_double_buffering(config: &Config, task: &Task) -> bool {
    let policy = config.policy();
    let width = double_buffered::planned_width(config);
    let is_atomic_possible = !task.is_scan()
        && double_buffered::native_support(config, task) == NativeSupport::OneInteger;
    let has_too_many_subgroups = match (config.invocations(), policy.double_buffered_max_subgroups)
    {
        (Some(size), Some(max_subgroups)) => size / width > max_subgroups,
        _ => false,
    };
    width >= policy.double_buffered_min_width && !(is_atomic_possible && has_too_many_subgroups)
}

fn plan_if_legal(planner: &Planner, task: &Task, strategy: FoldStrategy) -> Option<FoldPlan> {
    let config = planner.config;
    match strategy {
        FoldStrategy::SingleSubgroup => single_subgroup(planner, task),
        FoldStrategy::LaneRows => on_linear_layout(config, LaneRows::plan(planner, task)?),
        FoldStrategy::DoubleBuffered => {
            on_linear_layout(config, DoubleBuffered::plan(planner, task)?)
        }
        FoldStrategy::Atomic => Atomic::plan(planner, task),
        FoldStrategy::Split => Split::plan(planner, task),
        FoldStrategy::Segmented => Segmented::plan(planner, task),
        FoldStrategy::Partials => Partials::promised(planner, task)
            .or_else(|| Partials::tested(planner, task).filter(|_| config.policy().tests_layout)),
        FoldStrategy::Doubling => Doubling::plan(planner, task),
        FoldStrategy::Tree => Tree::plan(planner, task),
    }
}

/// Gives a plan the linear layout that it needs, by the promise or else by the prologue's test.
fn on_linear_layout(config: &Config, plan: FoldPlan) -> Option<FoldPlan> {
    if config.is_promised_linear() {
        Some(plan)
    } else if config.policy().tests_layout {
        IfLinear::plan(config, plan)
    } else {
        None
    }
}

fn single_subgroup(planner: &Planner, task: &Task) -> Option<FoldPlan> {
    let config = planner.config;
    if !task.is_whole_group() || !config.has(SubgroupOps::BASIC) {
        return None;
    }
    // Behind a guard, only a fast fold with no scratch is worth having beside the fallback.
    let within = if config.is_promised_single_subgroup() {
        ScanThenReduce::plan(task, |task| subgroup_fold(planner, task, Reach::Workgroup)).ok()?
    } else {
        ScanThenReduce::plan(task, |task| planner.lane_fold(task).ok_or(())).ok()?
    };
    SingleSubgroup::plan(config, task, within)
}
