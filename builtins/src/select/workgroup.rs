//! Folds over the workgroup.

use super::subgroup::subgroup_fold;
use crate::{
    catalogue::Scalar,
    plan::{FoldPlan, Planner, Task},
    request::Reach,
    target::{SubgroupOps, Tuning},
    workgroup::{
        atomic::Atomic,
        double_buffered::DoubleBuffered,
        doubling::Doubling,
        fallback::Fallback,
        if_linear::IfLinear,
        lane_rows::LaneRows,
        lane_strides::LaneStrides,
        partials::Partials,
        segmented::{Segmented, Transposed},
        shared_memory::SharedMemory,
        single_subgroup::{self, SingleSubgroup, Twice},
        split::Split,
        tree::Tree,
    },
};
use std::rc::Rc;

type Candidate = fn(&Planner, &Task) -> Option<FoldPlan>;

/// `shared-memory` serves whatever none of these does.
const WORKGROUP_FOLDS: &[Candidate] = &[
    one_subgroup,
    |planner, task| {
        Doubling::plan(planner, task).filter(|_| Doubling::beats_shuffles(planner, task))
    },
    |planner, task| IfLinear::plan(planner, LaneRows::plan(planner, task)),
    |planner, task| {
        DoubleBuffered::plan(planner, task).filter(|_| planner.config.is_promised_linear())
    },
    raked_on_cpu,
    Atomic::plan,
    |planner, task| {
        IfLinear::plan(
            planner,
            DoubleBuffered::plan(planner, task).filter(|_| !planner.config.is_promised_linear()),
        )
    },
    Split::plan,
    Segmented::plan,
    Partials::plan,
    Doubling::plan,
    Tree::plan,
];

/// Those that combine in the order that `--deterministic` documents.
const ORDERED_FOLDS: &[Candidate] = &[Split::plan, Segmented::plan];

fn is_ordered(planner: &Planner, task: &Task) -> bool {
    planner.config.deterministic && task.monoid.rounds()
}

pub fn workgroup_fold(planner: &Planner, task: &Task) -> FoldPlan {
    first_of(if is_ordered(planner, task) { ORDERED_FOLDS } else { WORKGROUP_FOLDS }, planner, task)
}

pub fn strided_fold(planner: &Planner, task: &Task) -> FoldPlan {
    let in_lanes: Candidate =
        |planner, task| IfLinear::plan(planner, LaneStrides::plan(planner, task));
    let candidates = [in_lanes, |planner, task| Some(Transposed::plan(planner, task))];
    first_of(&candidates[usize::from(is_ordered(planner, task))..], planner, task)
}

fn first_of(candidates: &[Candidate], planner: &Planner, task: &Task) -> FoldPlan {
    let [candidate, rest @ ..] = candidates else { return SharedMemory::plan(planner, task) };
    match candidate(planner, task) {
        Some(plan) if !plan.is_guarded() => plan,
        Some(first) if !planner.config.features.demands_uniformity => {
            Rc::new(Fallback { first, otherwise: first_of(rest, planner, task) })
        }
        _ => first_of(rest, planner, task),
    }
}

/// A CPU pays more for the barrier that clears `atomic`'s counters than for raking, except in a vote.
fn raked_on_cpu(planner: &Planner, task: &Task) -> Option<FoldPlan> {
    let config = planner.config;
    let is_better = config.tuning == Tuning::Cpu
        && config.is_promised_linear()
        && task.monoid.parts() != [Scalar::Bool]
        && Atomic::plan(planner, task).is_some();
    Partials::plan(planner, task).filter(|_| is_better)
}

fn one_subgroup(planner: &Planner, task: &Task) -> Option<FoldPlan> {
    if !task.is_whole() || !planner.config.has(SubgroupOps::BASIC) {
        return None;
    }
    let within = match single_subgroup::is_promised(planner.config) {
        true => Twice::plan(task, |task| subgroup_fold(planner, task, Reach::Workgroup)).ok(),
        false => Twice::plan(task, |task| planner.lanes(task).ok_or(())).ok(),
    };
    SingleSubgroup::plan(planner.config, task, within?)
}
