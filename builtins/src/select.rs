//! Chooses a plan for a request. This is the only file that knows every strategy.
//!
//! Each list is in order of preference, and each strategy's constructor says whether it suits.

use crate::{
    build::{Census, Region, Slots},
    catalogue::{Collective, Kind, LaneMask, LaneOp, Operation, Operator, Scalar, Scope, Type},
    monoid::{Encoding, Factor, Monoid},
    plan::{FoldPlan, PickPlan, Planner, Routine, Rows, Task},
    request::{Reach, Request, Unsupported},
    routine::{
        folding::{Folding, Trailer},
        moving::Moving,
        polyfill::Polyfill,
        sorting::Sorting,
        uniform::Uniform,
    },
    setting::{Layout, Setting, Shape, SubgroupOps},
    subgroup::{
        butterfly::Butterfly,
        direct::Direct,
        jumping::Jumping,
        native::Native,
        network::Network,
        one_by_one::{OneByOne, Turns},
        relay::Relay,
        serial::Serial,
        single_lane::SingleLane,
    },
    workgroup::{
        atomic::Atomic,
        banked::Banked,
        checked::Checked,
        emulated,
        fallback::Fallback,
        histogram::Histogram,
        if_linear::IfLinear,
        lane_rows::LaneRows,
        mailbox::Mailbox,
        partials::Partials,
        segmented::{Segmented, Transposed},
        shared_memory::SharedMemory,
        single_subgroup::{self, SingleSubgroup, Twice},
        snug::Snug,
        split::Split,
    },
};
use std::rc::Rc;

type Result<T> = std::result::Result<T, Unsupported>;
type Candidate = fn(&Planner, &Task) -> Option<FoldPlan>;

/// `shared-memory` serves whatever none of these does.
const WORKGROUP_FOLDS: &[Candidate] = &[
    one_subgroup,
    Snug::plan,
    |planner, task| IfLinear::plan(planner, task, LaneRows::plan),
    |planner, task| IfLinear::plan(planner, task, Banked::plan),
    Atomic::plan,
    Split::plan,
    Segmented::plan,
    Partials::promised,
    Checked::plan,
    Partials::tested,
];

/// Those that combine in the order that `--deterministic` documents.
const ORDERED_FOLDS: &[Candidate] = &[Split::plan, Segmented::plan];

fn workgroup_fold(planner: &Planner, task: &Task) -> FoldPlan {
    let is_ordered = planner.setting.deterministic && task.monoid.rounds();
    first_of(if is_ordered { ORDERED_FOLDS } else { WORKGROUP_FOLDS }, planner, task)
}

fn first_of(candidates: &[Candidate], planner: &Planner, task: &Task) -> FoldPlan {
    let [candidate, rest @ ..] = candidates else { return SharedMemory::plan(planner, task) };
    match candidate(planner, task) {
        Some(plan) if !plan.is_guarded() => plan,
        Some(first) if !planner.setting.features.demands_uniformity => {
            Rc::new(Fallback { first, otherwise: first_of(rest, planner, task) })
        }
        _ => first_of(rest, planner, task),
    }
}

fn one_subgroup(planner: &Planner, task: &Task) -> Option<FoldPlan> {
    let suits = single_subgroup::suits(planner.setting)
        && task.is_whole()
        && planner.setting.has(SubgroupOps::BASIC);
    let plan =
        suits.then(|| Twice::plan(task, |task| subgroup_fold(planner, task, Reach::Workgroup)))?;
    Some(Rc::new(SingleSubgroup(plan.ok()?)))
}

/// A fold over a regular subgroup that takes few steps and no scratch.
fn quick_fold(planner: &Planner, task: &Task) -> Option<FoldPlan> {
    let setting = planner.setting;
    let network = || Network::plan(setting, task).filter(|plan| plan.sheet().scratch.is_empty());
    Native::plan(setting, task).or_else(|| Butterfly::plan(setting, task)).or_else(network)
}

/// Whether a body must be right for any set of lanes.
fn may_diverge(setting: &Setting, reach: Reach) -> Result<bool> {
    // Where lanes cannot part at a shuffle or a barrier, a target with no vote has no divergence.
    let allows = setting.features.divergent_shuffles || setting.features.can_vote();
    match reach {
        Reach::Workgroup | Reach::Subgroups => Ok(false),
        Reach::Lanes if !allows => Err(Unsupported::Divergent),
        Reach::Unknown | Reach::Lanes => Ok(allows),
    }
}

fn subgroup_fold(planner: &Planner, task: &Task, reach: Reach) -> Result<FoldPlan> {
    let setting = planner.setting;
    match emulated_width(setting, reach)? {
        Some(1) => return Ok(Rc::new(SingleLane(task.operation))),
        Some(_) => return Ok(emulated::fold(planner, task)),
        None => {}
    }
    if let Some(native) = Native::plan(setting, task) {
        return Ok(native);
    }
    let of_any_lanes = || {
        let slow = || {
            Ok(Rc::new(OneByOne { turns: turns(setting, reach)?, operation: task.operation }) as _)
        };
        Jumping::plan(setting, task).map_or_else(slow, Ok)
    };
    let by_network = || Butterfly::plan(setting, task).or_else(|| Network::guarded(setting, task));
    match if may_diverge(setting, reach)? { None } else { by_network() } {
        Some(first) if first.is_guarded() => {
            Ok(Rc::new(Fallback { first, otherwise: of_any_lanes()? }))
        }
        Some(only) => Ok(only),
        None => of_any_lanes(),
    }
}

/// Why the lanes cannot meet in shared memory.
fn no_scratch(setting: &Setting) -> Unsupported {
    match setting.has_workgroup {
        false => Unsupported::NoSharedMemory,
        true if !setting.features.subgroup_barriers => Unsupported::NoSubgroupBarrier,
        true => Unsupported::UnknownSize,
    }
}

fn census(setting: &Setting) -> Result<Census> {
    match setting.layout {
        Layout::Emulated(_) => Ok(Census::Trusted),
        _ => Census::new(setting).ok_or(no_scratch(setting)),
    }
}

fn turns(setting: &Setting, reach: Reach) -> Result<Rc<dyn Turns>> {
    let may_relay = match reach {
        Reach::Workgroup => true,
        Reach::Subgroups => !setting.quirks.subgroup_barriers_need_every_subgroup,
        Reach::Unknown => !setting.features.can_vote(),
        Reach::Lanes => false,
    };
    Serial::plan(setting)
        .or_else(|| Relay::plan(setting).filter(|_| may_relay))
        .or_else(|| Serial::by_votes(setting))
        .ok_or(if may_relay { no_scratch(setting) } else { Unsupported::Divergent })
}

/// `None` if the device's own subgroups serve.
fn emulated_width(setting: &Setting, reach: Reach) -> Result<Option<u32>> {
    match setting.layout {
        Layout::Emulated(1) => Ok(Some(1)),
        Layout::Emulated(_) if !setting.has_workgroup => Err(Unsupported::NoSharedMemory),
        Layout::Emulated(_) if setting.shape == Shape::Measured => Err(Unsupported::NoSubgroups),
        Layout::Emulated(_) if reach != Reach::Workgroup => Err(Unsupported::DivergentEmulation),
        Layout::Emulated(width) => Ok(Some(width)),
        _ if setting.has(SubgroupOps::BASIC) => Ok(None),
        _ => Err(Unsupported::NoSubgroups),
    }
}

/// A way to read another lane: `direct` if the target has it.
fn pick(
    planner: &Planner,
    request: &Request,
    direct: fn(&Setting) -> Option<PickPlan>,
) -> Result<PickPlan> {
    let setting = planner.setting;
    Ok(match emulated_width(setting, request.reach)? {
        Some(1) => Rc::new(SingleLane(Operation::Reduce)),
        Some(_) => emulated::pick(planner, &request.collective.ty.scalars().collect::<Vec<_>>()),
        None if !setting.knows_lane() => return Err(Unsupported::NoLaneNumber),
        None => match may_diverge(setting, request.reach).map(|_| direct(setting))? {
            Some(direct) => direct,
            None => Rc::new(OneByOne {
                turns: turns(setting, request.reach)?,
                operation: Operation::Reduce,
            }),
        },
    })
}

fn encoding(setting: &Setting, request: &Request) -> Encoding {
    let Collective { kind, scope, ty, operation, .. } = request.collective;
    let Some(operator) = kind.operator() else {
        return Encoding::Plain(Monoid(vec![Factor::Custom(
            request.custom.clone().unwrap_or_default(),
        )]));
    };
    let plain = Monoid::of(operator, ty.scalar);
    // The driver's own min and max follow our rule for NaN, but for halves on lavapipe.
    let is_trusted =
        !setting.quirks.nan_wins_min_and_max && ty.scalar != Scalar::F16 && !operator.is_complex();
    let is_native = || Native::plan(setting, &Task::new(plain.clone(), operation)).is_some();
    match kind {
        Kind::Arg(_) => Encoding::Arg(operator, ty.scalar),
        Kind::Polyfill(LaneOp::Clustered(_)) => Encoding::new(operator, ty.scalar),
        _ if scope == Scope::Subgroup && is_trusted && is_native() => Encoding::Plain(plain),
        _ => Encoding::new(operator, ty.scalar),
    }
}

fn folding(planner: &Planner, request: &Request) -> Result<Folding> {
    let Collective { kind, scope, operation, ty, items } = request.collective;
    let encoding = encoding(planner.setting, request);
    let has_items = matches!(kind, Kind::Scan(_)) && items > 1;
    let scalars = usize::from(ty.components) * if has_items { 1 } else { items as usize };
    let monoid = encoding.monoid(request.custom.as_ref().map_or(scalars, Vec::len));
    let trailer = match kind {
        Kind::Row(_) | Kind::Column(_) | Kind::Polyfill(LaneOp::Clustered(_)) => Trailer::Length,
        Kind::Custom | Kind::CustomWithTotal => Trailer::Identity,
        _ => Trailer::Nothing,
    };
    let task = Task {
        monoid: monoid.clone(),
        operation: if has_items { Operation::ExclusiveScan } else { operation },
        with_total: matches!(kind, Kind::Scan(_) | Kind::CustomWithTotal),
        rows: if trailer == Trailer::Length {
            Rows::Each(request.lengths.clone())
        } else {
            Rows::WholeGroup
        },
    };
    let plan = match (scope, kind) {
        (Scope::Subgroup, _) => {
            Twice::plan(&task, |task| subgroup_fold(planner, task, request.reach))?
        }
        (_, Kind::Column(_)) => Transposed::plan(planner, &task),
        _ => workgroup_fold(planner, &task),
    };
    Ok(Folding {
        encoding,
        monoid,
        trailer,
        items: has_items.then_some((items as usize, operation)),
        plan,
    })
}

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

fn ballot(planner: &Planner, request: &Request) -> Result<Moving> {
    let (setting, is_emulated) =
        (planner.setting, emulated_width(planner.setting, request.reach)?.is_some());
    if !is_emulated && (setting.has(SubgroupOps::BALLOT) || setting.features.ballot_on_demand) {
        return Ok(Moving::Ballot(None));
    }
    needs_lane(setting)?;
    Ok(Moving::Ballot(Some(reduction(planner, request, Operator::BitwiseOr, Type::BALLOT)?)))
}

fn needs_lane(setting: &Setting) -> Result<()> {
    let has_lane = emulated_width(setting, Reach::Workgroup)?.is_some() || setting.knows_lane();
    if has_lane { Ok(()) } else { Err(Unsupported::NoLaneNumber) }
}

fn polyfill(planner: &Planner, request: &Request, op: LaneOp) -> Result<Polyfill> {
    use LaneOp::*;
    needs_lane(planner.setting)?;
    if matches!(op, Members | SubgroupId | Subgroups) && !planner.setting.has_workgroup {
        return Err(Unsupported::NoSubgroups);
    }
    let step =
        |operator, ty| Ok(Rc::new(reduction(planner, request, operator, ty)?) as Rc<dyn Routine>);
    // Where every lane makes the call, and they have no gaps, the first is lane 0.
    let seeks_first = matches!(op, Elect | AllEqual | BroadcastFirst)
        && (request.reach >= Reach::Unknown || !planner.setting.has_gapless_lanes());
    Ok(Polyfill {
        op,
        minimum: seeks_first.then(|| step(Operator::UMin, Type::WORD)).transpose()?,
        pick: match op {
            AllEqual | BroadcastFirst => Some(pick(planner, request, Direct::broadcast)?),
            QuadBroadcast | QuadSwap | Rotate | ClusteredRotate => {
                Some(pick(planner, request, Direct::unchecked)?)
            }
            _ => None,
        },
        all: (op == AllEqual).then(|| step(Operator::LogicalAnd, Type::BOOL)).transpose()?,
        census: matches!(op, FindLowest | FindHighest | Mask(LaneMask::AtLeast | LaneMask::Above))
            .then(|| census(planner.setting))
            .transpose()?,
    })
}

fn workgroup_broadcast(planner: &Planner, request: &Request) -> PickPlan {
    let setting = planner.setting;
    let may_use_lanes = single_subgroup::suits(setting)
        && !setting.features.demands_uniformity
        && setting.has(SubgroupOps::BASIC);
    match may_use_lanes.then(|| pick(planner, request, Direct::broadcast)) {
        Some(Ok(within)) => Rc::new(SingleSubgroup(within)),
        _ => Mailbox::plan(setting, &request.outputs()),
    }
}

fn routine(planner: &Planner, request: &Request) -> Result<Rc<dyn Routine>> {
    let collective = request.collective;
    let picking = |direct| pick(planner, request, direct);
    Ok(Rc::new(match collective.kind {
        Kind::Broadcast(axes) if collective.scope == Scope::Workgroup => {
            Moving::Broadcast(workgroup_broadcast(planner, request), axes.into())
        }
        Kind::Broadcast(axes) => Moving::Broadcast(picking(Direct::broadcast)?, axes.into()),
        Kind::Polyfill(LaneOp::Broadcast) => Moving::Broadcast(picking(Direct::broadcast)?, 1),
        Kind::IntelShuffle(direction) if collective.kind.data_operands() == 2 => {
            Moving::AcrossTwo(picking(Direct::checked)?, direction, census(planner.setting)?)
        }
        Kind::Shuffle(direction) | Kind::IntelShuffle(direction) => {
            Moving::Shuffle(picking(Direct::checked)?, direction)
        }
        Kind::Polyfill(LaneOp::Shuffle(direction)) => {
            Moving::Shuffle(picking(Direct::unchecked)?, direction)
        }
        Kind::Ballot | Kind::Polyfill(LaneOp::Ballot) => ballot(planner, request)?,
        Kind::BallotBitCount | Kind::Polyfill(LaneOp::BitCount) => {
            needs_lane(planner.setting)?;
            match collective.operation {
                Operation::Reduce => Moving::BitCount(census(planner.setting)?),
                scan => Moving::BitScan(scan),
            }
        }
        Kind::Histogram(keys) => return Ok(Histogram::plan(planner, keys)),
        Kind::Rank(keys) | Kind::Sort(keys) | Kind::SortPairs(keys) => {
            return Ok(Sorting::plan(planner, collective, keys));
        }
        Kind::Polyfill(op) if op == LaneOp::AllEqual || op.operator().is_none() => {
            return Ok(Rc::new(polyfill(planner, request, op)?));
        }
        _ => return Ok(Rc::new(folding(planner, request)?)),
    }))
}

/// The plan for a request, with scratch of about `budget` words at most where it can shrink.
pub fn select(setting: &Setting, budget: u32, request: &Request) -> Result<Rc<dyn Routine>> {
    if let Some(scalar) =
        request.inputs().into_iter().find(|scalar| !setting.features.has_type(*scalar))
    {
        return Err(Unsupported::Untranslatable(scalar));
    }
    let planner = Planner { setting, budget, in_lanes: quick_fold, in_workgroup: workgroup_fold };
    let (inner, Collective { kind, scope, .. }) = (routine(&planner, request)?, request.collective);
    // A mailbox proves its own result uniform.
    let needs_proof = setting.features.demands_uniformity
        && scope == Scope::Workgroup
        && !matches!(kind, Kind::Broadcast(_));
    Ok(match request.varying_outputs().filter(|_| needs_proof) {
        Some(varying) => {
            let slot = Slots::new(setting, Region::Uniform, 1, &request.outputs()[varying..]);
            Rc::new(Uniform { inner, varying, slot })
        }
        None => inner,
    })
}
