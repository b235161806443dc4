//! Folds over a subgroup, and ways to read another lane.

use crate::{
    build::LaneCount,
    catalogue::Operation,
    plan::{FoldPlan, PickPlan, Planner, Task},
    request::{Reach, Request, Result, Unsupported},
    subgroup::{
        butterfly::Butterfly,
        kogge_stone::KoggeStone,
        masked_scan::MaskedScan,
        native::Native,
        one_by_one::{OneByOne, Turns},
        serial::Serial,
        shared_exchange::SharedExchange,
        single_lane::SingleLane,
    },
    target::{Config, Layout, Shape, SubgroupOps, Workaround},
    workgroup::{emulated, fallback::Fallback},
};
use std::rc::Rc;

/// A fold over a linear subgroup that takes few steps and no scratch.
pub fn quick_fold(planner: &Planner, task: &Task) -> Option<FoldPlan> {
    let config = planner.config;
    let kogge_stone =
        || KoggeStone::plan(config, task).filter(|plan| plan.resources().scratch.is_empty());
    Native::plan(config, task).or_else(|| Butterfly::plan(config, task)).or_else(kogge_stone)
}

/// Whether a body must be right for any set of lanes.
fn may_diverge(config: &Config, reach: Reach) -> Result<bool> {
    // Where lanes cannot part at a shuffle or a barrier, a target with no vote has no divergence.
    let allows = config.features.divergent_shuffles || config.features.can_vote();
    match reach {
        Reach::Workgroup | Reach::Subgroups => Ok(false),
        Reach::Lanes if !allows => Err(Unsupported::Divergent),
        Reach::Unknown | Reach::Lanes => Ok(allows),
    }
}

pub fn subgroup_fold(planner: &Planner, task: &Task, reach: Reach) -> Result<FoldPlan> {
    let config = planner.config;
    match emulated_width(config, reach)? {
        Some(1) => return Ok(Rc::new(SingleLane(task.operation))),
        Some(_) => return Ok(emulated::fold(planner, task)),
        None => {}
    }
    if let Some(native) = Native::plan(config, task) {
        return Ok(native);
    }
    let of_any_lanes = || {
        let slow = || {
            Ok(Rc::new(OneByOne { turns: turns(config, reach)?, operation: task.operation }) as _)
        };
        MaskedScan::plan(config, task).map_or_else(slow, Ok)
    };
    let by_kogge_stone =
        || Butterfly::plan(config, task).or_else(|| KoggeStone::guarded(config, task));
    match if may_diverge(config, reach)? { None } else { by_kogge_stone() } {
        Some(first) if first.is_guarded() => {
            Ok(Rc::new(Fallback { first, otherwise: of_any_lanes()? }))
        }
        Some(only) => Ok(only),
        None => of_any_lanes(),
    }
}

/// Why the lanes cannot meet in shared memory.
fn no_scratch(config: &Config) -> Unsupported {
    match config.has_workgroup {
        false => Unsupported::NoSharedMemory,
        true if !config.features.subgroup_barriers => Unsupported::NoSubgroupBarrier,
        true => Unsupported::UnknownSize,
    }
}

pub fn lane_count(config: &Config) -> Result<LaneCount> {
    match config.layout {
        Layout::Emulated(_) => Ok(LaneCount::Trusted),
        _ => LaneCount::new(config).ok_or(no_scratch(config)),
    }
}

fn turns(config: &Config, reach: Reach) -> Result<Rc<dyn Turns>> {
    let may_share = match reach {
        Reach::Workgroup => true,
        Reach::Subgroups => !config.needs(Workaround::UniformSubgroupBarriers),
        Reach::Unknown => !config.features.can_vote(),
        Reach::Lanes => false,
    };
    Serial::plan(config)
        .or_else(|| SharedExchange::plan(config).filter(|_| may_share))
        .or_else(|| Serial::by_votes(config))
        .ok_or(if may_share { no_scratch(config) } else { Unsupported::Divergent })
}

/// `None` if the device's own subgroups serve.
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

/// A way to read another lane: `direct` if the target has it.
pub fn pick(
    planner: &Planner,
    request: &Request,
    direct: fn(&Config) -> Option<PickPlan>,
) -> Result<PickPlan> {
    let config = planner.config;
    Ok(match emulated_width(config, request.reach)? {
        Some(1) => Rc::new(SingleLane(Operation::Reduce)),
        Some(_) => emulated::pick(planner, &request.collective.ty.scalars().collect::<Vec<_>>()),
        None if !config.knows_lane() => return Err(Unsupported::NoLaneNumber),
        None => match may_diverge(config, request.reach).map(|_| direct(config))? {
            Some(direct) => direct,
            None => Rc::new(OneByOne {
                turns: turns(config, request.reach)?,
                operation: Operation::Reduce,
            }),
        },
    })
}
