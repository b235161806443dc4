//! Plans broadcasts, shuffles, ballots and polyfills.

use super::{
    folds::folding,
    subgroup::{emulated_width, lane_count, lane_read},
};
use crate::{
    catalogue::{Collective, Direction, Kind, LaneMask, LaneOp, Operation, Operator, Scope, Type},
    plan::{LaneReadPlan, Planner, RoutinePlan},
    request::{Reach, Request, Result, Unsupported},
    routine::{
        ballot::{Ballot, BitCount},
        folding::Folding,
        polyfill::Polyfill,
        shuffle::{Broadcast, Shuffle, WindowShuffle},
    },
    subgroup::direct::Direct,
    target::{Config, SubgroupOps},
    workgroup::{shared_broadcast::SharedBroadcast, single_subgroup::SingleSubgroup},
};
use std::rc::Rc;

/// A subgroup reduction, as one step of another request.
fn reduction(
    planner: &Planner,
    request: &Request,
    operator: Operator,
    ty: Type,
) -> Result<Folding> {
    let collective = Collective::new(Kind::Fold(operator), Scope::Subgroup, Operation::Reduce, ty);
    folding(planner, &Request { reach: request.reach, ..Request::new(collective) })
}

/// Fails unless an invocation can learn its lane's number.
fn require_lane(config: &Config) -> Result<()> {
    let has_lane = emulated_width(config, Reach::Workgroup)?.is_some() || config.knows_lane();
    if has_lane { Ok(()) } else { Err(Unsupported::NoLaneNumber) }
}

pub fn ballot(planner: &Planner, request: &Request) -> Result<Ballot> {
    let config = planner.config;
    let is_emulated = emulated_width(config, request.reach)?.is_some();
    let has_instruction = config.has(SubgroupOps::BALLOT) || config.features.ballot_on_demand;
    if has_instruction && !is_emulated {
        return Ok(Ballot::Native);
    }
    require_lane(config)?;
    reduction(planner, request, Operator::BitwiseOr, Type::BALLOT).map(Ballot::ByReduction)
}

pub fn bit_count(planner: &Planner, request: &Request) -> Result<RoutinePlan> {
    require_lane(planner.config)?;
    Ok(Rc::new(match request.collective.operation {
        Operation::Reduce => BitCount::All(lane_count(planner.config)?),
        scan => BitCount::Scan(scan),
    }))
}

fn workgroup_broadcast(planner: &Planner, request: &Request) -> LaneReadPlan {
    let config = planner.config;
    // WGSL could not prove the result of a subgroup broadcast uniform over the workgroup.
    let may_use_lanes = config.is_promised_single_subgroup()
        && config.has(SubgroupOps::BASIC)
        && !config.features.demands_uniformity;
    if may_use_lanes && let Ok(within) = lane_read(planner, request, Direct::broadcast) {
        return SingleSubgroup::broadcast(config, within);
    }
    SharedBroadcast::plan(config, &request.outputs())
}

pub fn broadcast(planner: &Planner, request: &Request, axes: u8) -> Result<RoutinePlan> {
    let read = match request.collective.scope {
        Scope::Workgroup => workgroup_broadcast(planner, request),
        Scope::Subgroup if request.has_varying_operand => {
            lane_read(planner, request, Direct::unchecked)?
        }
        Scope::Subgroup => lane_read(planner, request, Direct::broadcast)?,
    };
    Ok(Rc::new(Broadcast { read, axes: axes.into() }))
}

pub fn shuffle(planner: &Planner, request: &Request, direction: Direction) -> Result<RoutinePlan> {
    let read = lane_read(planner, request, Direct::checked)?;
    if request.collective.kind.data_operands() == 2 {
        return Ok(Rc::new(WindowShuffle {
            read,
            direction,
            lane_count: lane_count(planner.config)?,
        }));
    }
    Ok(Rc::new(Shuffle { read, direction }))
}

pub fn polyfill(planner: &Planner, request: &Request, op: LaneOp) -> Result<RoutinePlan> {
    use LaneOp::*;
    let read = match op {
        All | Any | Fold(_) | Clustered(_) => return Ok(Rc::new(folding(planner, request)?)),
        LaneOp::Broadcast => return broadcast(planner, request, 1),
        LaneOp::Shuffle(direction) => {
            let read = lane_read(planner, request, Direct::unchecked)?;
            return Ok(Rc::new(self::Shuffle { read, direction }));
        }
        LaneOp::Ballot => return Ok(Rc::new(ballot(planner, request)?)),
        LaneOp::BitCount => return bit_count(planner, request),
        Members | SubgroupId | Subgroups if !planner.config.has_workgroup => {
            return Err(Unsupported::NoSubgroups);
        }
        AllEqual | BroadcastFirst => Some(lane_read(planner, request, Direct::broadcast)?),
        QuadBroadcast | QuadSwap | Rotate | ClusteredRotate => {
            Some(lane_read(planner, request, Direct::unchecked)?)
        }
        Elect | InverseBallot | BitExtract | FindLowest | FindHighest | Mask(_) => None,
        Lane | Width | Members | SubgroupId | Subgroups => None,
    };
    require_lane(planner.config)?;

    let mut plan = Polyfill { op, minimum: None, read, vote_all: None, lane_count: None };
    // If every lane makes the call, and the lanes have no gaps, then the first is lane 0.
    let first_may_vary = request.reach >= Reach::Unknown || !planner.config.has_gapless_lanes();
    if matches!(op, Elect | AllEqual | BroadcastFirst) && first_may_vary {
        plan.minimum = Some(Rc::new(reduction(planner, request, Operator::UMin, Type::WORD)?));
    }
    if op == AllEqual {
        plan.vote_all =
            Some(Rc::new(reduction(planner, request, Operator::LogicalAnd, Type::BOOL)?));
    }
    if matches!(op, FindLowest | FindHighest | Mask(LaneMask::AtLeast | LaneMask::Above)) {
        plan.lane_count = Some(lane_count(planner.config)?);
    }
    Ok(Rc::new(plan))
}
