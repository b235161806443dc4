//! Broadcasts, shuffles, ballots and polyfills.

use super::{
    folds::folding,
    subgroup::{emulated_width, lane_count, pick},
};
use crate::{
    catalogue::{Collective, Direction, Kind, LaneMask, LaneOp, Operation, Operator, Scope, Type},
    plan::{PickPlan, Planner, Routine},
    request::{Reach, Request, Result, Unsupported},
    routine::{folding::Folding, moving::Moving, polyfill::Polyfill},
    subgroup::direct::Direct,
    target::{Config, SubgroupOps},
    workgroup::{
        shared_broadcast::SharedBroadcast,
        single_subgroup::{self, SingleSubgroup},
    },
};
use std::rc::Rc;

/// A subgroup reduction that some other request builds on.
fn reduction(
    planner: &Planner,
    request: &Request,
    operator: Operator,
    ty: Type,
) -> Result<Folding> {
    let collective = Collective::new(Kind::Fold(operator), Scope::Subgroup, Operation::Reduce, ty);
    folding(planner, &Request { reach: request.reach, ..Request::new(collective) })
}

pub fn ballot(planner: &Planner, request: &Request) -> Result<Moving> {
    let (config, is_emulated) =
        (planner.config, emulated_width(planner.config, request.reach)?.is_some());
    if !is_emulated && (config.has(SubgroupOps::BALLOT) || config.features.ballot_on_demand) {
        return Ok(Moving::Ballot(None));
    }
    needs_lane(config)?;
    Ok(Moving::Ballot(Some(reduction(planner, request, Operator::BitwiseOr, Type::BALLOT)?)))
}

fn needs_lane(config: &Config) -> Result<()> {
    let has_lane = emulated_width(config, Reach::Workgroup)?.is_some() || config.knows_lane();
    if has_lane { Ok(()) } else { Err(Unsupported::NoLaneNumber) }
}

pub fn polyfill(planner: &Planner, request: &Request, op: LaneOp) -> Result<Rc<dyn Routine>> {
    use LaneOp::*;
    let picking = |direct| pick(planner, request, direct);
    let source = match op {
        All | Any | Fold(_) | Clustered(_) => return Ok(Rc::new(folding(planner, request)?)),
        Broadcast => return Ok(Rc::new(broadcast(planner, request, 1)?)),
        Shuffle(direction) => {
            return Ok(Rc::new(Moving::Shuffle(picking(Direct::unchecked)?, direction)));
        }
        Ballot => return Ok(Rc::new(ballot(planner, request)?)),
        BitCount => return Ok(Rc::new(bit_count(planner, request)?)),
        Members | SubgroupId | Subgroups if !planner.config.has_workgroup => {
            return Err(Unsupported::NoSubgroups);
        }
        AllEqual | BroadcastFirst => Some(picking(Direct::broadcast)?),
        QuadBroadcast | QuadSwap | Rotate | ClusteredRotate => Some(picking(Direct::unchecked)?),
        Elect | InverseBallot | BitExtract | FindLowest | FindHighest | Mask(_) => None,
        Lane | Width | Members | SubgroupId | Subgroups => None,
    };
    needs_lane(planner.config)?;
    let step =
        |operator, ty| Ok(Rc::new(reduction(planner, request, operator, ty)?) as Rc<dyn Routine>);
    // Where every lane makes the call, and they have no gaps, the first is lane 0.
    let seeks_first = matches!(op, Elect | AllEqual | BroadcastFirst)
        && (request.reach >= Reach::Unknown || !planner.config.has_gapless_lanes());
    Ok(Rc::new(Polyfill {
        op,
        minimum: seeks_first.then(|| step(Operator::UMin, Type::WORD)).transpose()?,
        pick: source,
        all: (op == AllEqual).then(|| step(Operator::LogicalAnd, Type::BOOL)).transpose()?,
        lane_count: matches!(
            op,
            FindLowest | FindHighest | Mask(LaneMask::AtLeast | LaneMask::Above)
        )
        .then(|| lane_count(planner.config))
        .transpose()?,
    }))
}

fn workgroup_broadcast(planner: &Planner, request: &Request) -> PickPlan {
    let config = planner.config;
    let may_use_lanes = single_subgroup::is_promised(config)
        && !config.features.demands_uniformity
        && config.has(SubgroupOps::BASIC);
    match may_use_lanes.then(|| pick(planner, request, Direct::broadcast)) {
        Some(Ok(within)) => Rc::new(SingleSubgroup::new(config, within, true)),
        _ => SharedBroadcast::plan(config, &request.outputs()),
    }
}

pub fn broadcast(planner: &Planner, request: &Request, axes: u8) -> Result<Moving> {
    let pick = match request.collective.scope {
        Scope::Workgroup => workgroup_broadcast(planner, request),
        Scope::Subgroup if request.has_varying_id => pick(planner, request, Direct::unchecked)?,
        Scope::Subgroup => pick(planner, request, Direct::broadcast)?,
    };
    Ok(Moving::Broadcast(pick, axes.into()))
}

pub fn shuffle(planner: &Planner, request: &Request, direction: Direction) -> Result<Moving> {
    let pick = pick(planner, request, Direct::checked)?;
    Ok(match request.collective.kind.data_operands() {
        2 => Moving::AcrossTwo(pick, direction, lane_count(planner.config)?),
        _ => Moving::Shuffle(pick, direction),
    })
}

pub fn bit_count(planner: &Planner, request: &Request) -> Result<Moving> {
    needs_lane(planner.config)?;
    Ok(match request.collective.operation {
        Operation::Reduce => Moving::BitCount(lane_count(planner.config)?),
        scan => Moving::BitScan(scan),
    })
}
