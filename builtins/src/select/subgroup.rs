//! Chooses among the folds over a subgroup, and among the ways to read another lane.
//!
//! The order is the same for every tuning: the driver's instruction, then shuffles, and then one
//! lane at a time.

use crate::{
    build::LaneCount,
    catalogue::Scalar,
    plan::{FoldPlan, LaneReadPlan, Planner, Task},
    request::{Reach, Request, Result, Unsupported},
    subgroup::{
        butterfly::Butterfly,
        kogge_stone::KoggeStone,
        lane_by_lane::{LaneByLaneFold, LaneByLaneRead, LaneLoop},
        masked_scan::MaskedScan,
        native::Native,
        serial::Serial,
        shared_exchange::SharedExchange,
        single_lane::{SingleLaneFold, SingleLaneRead},
    },
    target::{Config, Layout, Shape, SubgroupOps, Workaround},
    workgroup::{
        emulated::{EmulatedFold, EmulatedRead},
        fallback::Fallback,
    },
};
use std::rc::Rc;

/// A fold over a linear subgroup that takes few steps and no scratch, if the target has one.
pub fn linear_lane_fold(planner: &Planner, task: &Task) -> Option<FoldPlan> {
    let config = planner.config;
    Native::plan(config, task).or_else(|| Butterfly::plan(config, task)).or_else(|| {
        KoggeStone::plan(config, task).filter(|plan| plan.resources().scratch.is_empty())
    })
}

/// Whether the body must be right for any set of lanes. It fails if the call is known to be
/// divergent on a target that cannot run such a call.
fn may_diverge(config: &Config, reach: Reach) -> Result<bool> {
    // If shuffles and barriers need the whole subgroup, and there is no vote either, then nothing
    // could serve part of a subgroup. A call of unknown reach is then taken to be uniform.
    let can_serve_part = config.features.divergent_shuffles || config.features.can_vote();
    match reach {
        Reach::Workgroup | Reach::Subgroups => Ok(false),
        Reach::Lanes if !can_serve_part => Err(Unsupported::Divergent),
        Reach::Unknown | Reach::Lanes => Ok(can_serve_part),
    }
}

/// A fold that is right for any set of running lanes.
fn fold_of_any_lanes(config: &Config, task: &Task, reach: Reach) -> Result<FoldPlan> {
    match MaskedScan::plan(config, task) {
        Some(plan) => Ok(plan),
        None => {
            let lanes = lane_loop(config, reach)?;
            Ok(Rc::new(LaneByLaneFold { lanes, operation: task.operation }))
        }
    }
}

pub fn subgroup_fold(planner: &Planner, task: &Task, reach: Reach) -> Result<FoldPlan> {
    let config = planner.config;
    match emulated_width(config, reach)? {
        Some(1) => return Ok(Rc::new(SingleLaneFold(task.operation))),
        Some(_) => return Ok(EmulatedFold::plan(planner, task)),
        None => {}
    }
    if let Some(native) = Native::plan(config, task) {
        return Ok(native);
    }
    if may_diverge(config, reach)? {
        return fold_of_any_lanes(config, task, reach);
    }
    if let Some(butterfly) = Butterfly::plan(config, task) {
        return Ok(butterfly);
    }
    let any_whole_subgroup = match KoggeStone::guarded(config, task) {
        Some(guarded) if guarded.is_guarded() => {
            Fallback::plan(guarded, fold_of_any_lanes(config, task, reach)?)
        }
        Some(plan) => plan,
        None => fold_of_any_lanes(config, task, reach)?,
    };
    Ok(match Butterfly::guarded(config, task) {
        Some(butterfly) => Fallback::plan(butterfly, any_whole_subgroup),
        None => any_whole_subgroup,
    })
}

/// The reason why the lanes cannot communicate through shared memory.
fn why_no_scratch(config: &Config) -> Unsupported {
    if !config.has_workgroup {
        Unsupported::NoSharedMemory
    } else if !config.features.subgroup_barriers {
        Unsupported::NoSubgroupBarrier
    } else {
        Unsupported::UnknownSize
    }
}

pub fn lane_count(config: &Config) -> Result<LaneCount> {
    match config.layout {
        Layout::Emulated(_) => Ok(LaneCount::Trusted),
        _ => LaneCount::new(config).ok_or(why_no_scratch(config)),
    }
}

/// A way to visit the running lanes one at a time.
fn lane_loop(config: &Config, reach: Reach) -> Result<Rc<dyn LaneLoop>> {
    // `shared-exchange` needs whole subgroups.
    let may_use_scratch = match reach {
        Reach::Workgroup => true,
        Reach::Subgroups => !config.needs(Workaround::UniformSubgroupBarriers),
        // With a vote there is a safe choice. Without one, the call is taken to be uniform.
        Reach::Unknown => !config.features.can_vote(),
        Reach::Lanes => false,
    };
    Serial::with_broadcasts(config)
        .or_else(|| SharedExchange::plan(config).filter(|_| may_use_scratch))
        .or_else(|| Serial::with_votes(config))
        .ok_or(if may_use_scratch { why_no_scratch(config) } else { Unsupported::Divergent })
}

/// The emulated width, or `None` if the device's own subgroups are used. It fails if the call can
/// have neither.
pub fn emulated_width(config: &Config, reach: Reach) -> Result<Option<u32>> {
    match config.layout {
        Layout::Emulated(1) => Ok(Some(1)),
        Layout::Emulated(_) if !config.has_workgroup => Err(Unsupported::NoSharedMemory),
        Layout::Emulated(_) if config.shape == Shape::Measured => Err(Unsupported::NoSubgroups),
        Layout::Emulated(_) if reach != Reach::Workgroup => Err(Unsupported::DivergentEmulation),
        Layout::Emulated(width) => Ok(Some(width)),
        _ if config.has(SubgroupOps::BASIC) => Ok(None),
        _ => Err(Unsupported::NoSubgroups),
    }
}

/// A way to read another lane. It is the one that `direct` plans, if the target allows that.
pub fn lane_read(
    planner: &Planner,
    request: &Request,
    direct: fn(&Config) -> Option<LaneReadPlan>,
) -> Result<LaneReadPlan> {
    let config = planner.config;
    match emulated_width(config, request.reach)? {
        Some(1) => return Ok(Rc::new(SingleLaneRead)),
        Some(_) => {
            let parts: Vec<Scalar> = request.collective.ty.scalars().collect();
            return Ok(EmulatedRead::plan(planner, &parts));
        }
        None => {}
    }
    if !config.knows_lane() {
        return Err(Unsupported::NoLaneNumber);
    }
    // Both ways below suit any set of lanes, so only the refusal matters here.
    may_diverge(config, request.reach)?;
    match direct(config) {
        Some(plan) => Ok(plan),
        None => Ok(Rc::new(LaneByLaneRead { lanes: lane_loop(config, request.reach)? })),
    }
}
