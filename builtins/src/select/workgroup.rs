//! Chooses among the folds over the workgroup.
//!
//! The policy gives an order of preference. The first strategy in it that is both worthwhile and
//! legal is used. If that one has a guard, the search goes on for a fallback. `shared-memory` ends
//! every search, since it is always legal.

use super::{
    grid::grid_fold,
    guards::{has_costly_test, on_linear_layout, or_else},
    subgroup::subgroup_fold,
};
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
        partials::Partials,
        shared_memory::{SEGMENT, SharedMemory},
        single_subgroup::SingleSubgroup,
        split::Split,
        tree::Tree,
    },
};

/// The strategies that keep the order of combination that `--deterministic` documents. They end in
/// `shared-memory`, which defines that order.
const DETERMINISTIC_ORDER: [FoldStrategy; 1] = [FoldStrategy::Split];

/// A smaller workgroup has too short a `tree` for a costly test of the layout to pay.
const COSTLY_TEST_MIN_INVOCATIONS: u32 = 256;

pub fn workgroup_fold(planner: &Planner, task: &Task) -> FoldPlan {
    let config = planner.config;
    if !task.is_whole_group() {
        return grid_fold(planner, task);
    }
    if task.needs_fixed_order(config) {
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

fn first_suitable(planner: &Planner, task: &Task, order: &[FoldStrategy]) -> FoldPlan {
    let [strategy, rest @ ..] = order else { return SharedMemory::plan(planner, task) };
    let plan = if is_worthwhile(planner, task, *strategy) {
        plan_if_legal(planner, task, *strategy)
    } else {
        None
    };
    let mut rest = rest.to_vec();
    // The driver nearly always drops what comes after `double-buffered`. The barrier that `atomic`
    // adds to the prologue would stay.
    if plan.is_some() && *strategy == FoldStrategy::DoubleBuffered {
        rest.retain(|fallback| *fallback != FoldStrategy::Atomic);
    }
    or_else(planner.config, task, plan, || first_suitable(planner, task, &rest))
}

/// Applies the policy's thresholds, and any workaround that rules a strategy out for its speed.
fn is_worthwhile(planner: &Planner, task: &Task, strategy: FoldStrategy) -> bool {
    let config = planner.config;
    let policy = config.policy();
    let suits_tree = config.max_invocations.is_some_and(|size| size >= policy.tree_min_invocations)
        && !config.needs(Workaround::SerialLoops);
    let needs_test = matches!(strategy, FoldStrategy::DoubleBuffered | FoldStrategy::Partials);
    if needs_test && has_costly_test(config) && !is_worth_costly_test(config, task) {
        return false;
    }
    match strategy {
        FoldStrategy::SingleSubgroup => may_be_single_subgroup(config),
        FoldStrategy::DoubleBuffered => suits_double_buffering(config, task),
        // `shared-memory` needs at least one segment of slots.
        FoldStrategy::Split => {
            task.monoid.factors.len() > 1 && SEGMENT * task.monoid.words() > planner.fold_budget()
        }
        FoldStrategy::Doubling => suits_tree && task.monoid.words() >= policy.doubling_min_words,
        FoldStrategy::Tree => suits_tree,
        FoldStrategy::Atomic | FoldStrategy::Partials => true,
    }
}

/// Whether subgroups beat `tree` and `doubling` in a single call, even after a costly test.
fn is_worth_costly_test(config: &Config, task: &Task) -> bool {
    let words = task.monoid.words();
    let saves_much = if task.is_scan() {
        words == 1 && Native::plan(config, &task.step(task.operation)).is_some()
    } else {
        words > 1
    };
    saves_much && config.max_invocations.is_none_or(|size| size >= COSTLY_TEST_MIN_INVOCATIONS)
}

fn may_be_single_subgroup(config: &Config) -> bool {
    let policy = config.policy();
    match config.invocations() {
        _ if config.is_promised_single_subgroup() => true,
        // With a costly test, only a workgroup that fits the usual GPU's subgroup is worth testing.
        size if has_costly_test(config) && config.layout.width().is_none() => {
            size.is_some_and(|size| size <= policy.double_buffered_min_width)
        }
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
        FoldStrategy::DoubleBuffered => {
            on_linear_layout(config, DoubleBuffered::plan(planner, task)?)
        }
        FoldStrategy::Atomic => Atomic::plan(planner, task),
        FoldStrategy::Split => Split::plan(task, 1, |piece| Some(workgroup_fold(planner, piece))),
        FoldStrategy::Partials => Partials::promised(planner, task)
            .or_else(|| Partials::tested(planner, task).filter(|_| config.policy().tests_layout)),
        FoldStrategy::Doubling => Doubling::plan(planner, task),
        FoldStrategy::Tree => Tree::plan(planner, task),
    }
}

fn single_subgroup(planner: &Planner, task: &Task) -> Option<FoldPlan> {
    let config = planner.config;
    if !config.has(SubgroupOps::BASIC) {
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
