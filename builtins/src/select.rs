//! Chooses a plan for a request. This is the only file that knows every strategy.
//!
//! Each list is in order of preference, and each strategy's constructor says whether it suits.

use crate::{
    build::{LaneCount, Region, Slots},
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
    subgroup::{
        butterfly::Butterfly,
        direct::Direct,
        kogge_stone::KoggeStone,
        masked_scan::MaskedScan,
        native::Native,
        one_by_one::{OneByOne, Turns},
        serial::Serial,
        shared_exchange::SharedExchange,
        single_lane::SingleLane,
    },
    target::{Config, Layout, Shape, SubgroupOps},
    workgroup::{
        atomic::Atomic,
        checked::Checked,
        double_buffered::DoubleBuffered,
        emulated,
        fallback::Fallback,
        histogram::Histogram,
        if_linear::IfLinear,
        lane_rows::LaneRows,
        partials::Partials,
        segmented::{Segmented, Transposed},
        shared_broadcast::SharedBroadcast,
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
    |planner, task| IfLinear::plan(planner, task, DoubleBuffered::plan),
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
    let is_ordered = planner.config.deterministic && task.monoid.rounds();
    first_of(if is_ordered { ORDERED_FOLDS } else { WORKGROUP_FOLDS }, planner, task)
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

fn one_subgroup(planner: &Planner, task: &Task) -> Option<FoldPlan> {
    let suits = single_subgroup::suits(planner.config)
        && task.is_whole()
        && planner.config.has(SubgroupOps::BASIC);
    let plan =
        suits.then(|| Twice::plan(task, |task| subgroup_fold(planner, task, Reach::Workgroup)))?;
    Some(Rc::new(SingleSubgroup(plan.ok()?)))
}

/// A fold over a linear subgroup that takes few steps and no scratch.
fn quick_fold(planner: &Planner, task: &Task) -> Option<FoldPlan> {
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

fn subgroup_fold(planner: &Planner, task: &Task, reach: Reach) -> Result<FoldPlan> {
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

fn lane_count(config: &Config) -> Result<LaneCount> {
    match config.layout {
        Layout::Emulated(_) => Ok(LaneCount::Trusted),
        _ => LaneCount::new(config).ok_or(no_scratch(config)),
    }
}

fn turns(config: &Config, reach: Reach) -> Result<Rc<dyn Turns>> {
    let may_share = match reach {
        Reach::Workgroup => true,
        Reach::Subgroups => !config.workarounds.subgroup_barriers_need_every_subgroup,
        Reach::Unknown => !config.features.can_vote(),
        Reach::Lanes => false,
    };
    Serial::plan(config)
        .or_else(|| SharedExchange::plan(config).filter(|_| may_share))
        .or_else(|| Serial::by_votes(config))
        .ok_or(if may_share { no_scratch(config) } else { Unsupported::Divergent })
}

/// `None` if the device's own subgroups serve.
fn emulated_width(config: &Config, reach: Reach) -> Result<Option<u32>> {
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
fn pick(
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

fn encoding(config: &Config, request: &Request) -> Encoding {
    let Collective { kind, scope, ty, operation, .. } = request.collective;
    let Some(operator) = kind.operator() else {
        return Encoding::Plain(Monoid(vec![Factor::Custom(
            request.custom.clone().unwrap_or_default(),
        )]));
    };
    let plain = Monoid::of(operator, ty.scalar);
    // The driver's own min and max follow our rule for NaN, but for halves on lavapipe.
    let is_trusted = !config.workarounds.nan_wins_min_and_max
        && ty.scalar != Scalar::F16
        && !operator.is_complex();
    let is_native = || Native::plan(config, &Task::new(plain.clone(), operation)).is_some();
    match kind {
        Kind::Arg(_) => Encoding::Arg(operator, ty.scalar),
        Kind::Polyfill(LaneOp::Clustered(_)) => Encoding::new(operator, ty.scalar),
        _ if scope == Scope::Subgroup && is_trusted && is_native() => Encoding::Plain(plain),
        _ => Encoding::new(operator, ty.scalar),
    }
}

fn folding(planner: &Planner, request: &Request) -> Result<Folding> {
    let Collective { kind, scope, operation, ty, items } = request.collective;
    let encoding = encoding(planner.config, request);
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

fn polyfill(planner: &Planner, request: &Request, op: LaneOp) -> Result<Polyfill> {
    use LaneOp::*;
    needs_lane(planner.config)?;
    if matches!(op, Members | SubgroupId | Subgroups) && !planner.config.has_workgroup {
        return Err(Unsupported::NoSubgroups);
    }
    let step =
        |operator, ty| Ok(Rc::new(reduction(planner, request, operator, ty)?) as Rc<dyn Routine>);
    // Where every lane makes the call, and they have no gaps, the first is lane 0.
    let seeks_first = matches!(op, Elect | AllEqual | BroadcastFirst)
        && (request.reach >= Reach::Unknown || !planner.config.has_gapless_lanes());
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
        lane_count: matches!(
            op,
            FindLowest | FindHighest | Mask(LaneMask::AtLeast | LaneMask::Above)
        )
        .then(|| lane_count(planner.config))
        .transpose()?,
    })
}

fn workgroup_broadcast(planner: &Planner, request: &Request) -> PickPlan {
    let config = planner.config;
    let may_use_lanes = single_subgroup::suits(config)
        && !config.features.demands_uniformity
        && config.has(SubgroupOps::BASIC);
    match may_use_lanes.then(|| pick(planner, request, Direct::broadcast)) {
        Some(Ok(within)) => Rc::new(SingleSubgroup(within)),
        _ => SharedBroadcast::plan(config, &request.outputs()),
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
            Moving::AcrossTwo(picking(Direct::checked)?, direction, lane_count(planner.config)?)
        }
        Kind::Shuffle(direction) | Kind::IntelShuffle(direction) => {
            Moving::Shuffle(picking(Direct::checked)?, direction)
        }
        Kind::Polyfill(LaneOp::Shuffle(direction)) => {
            Moving::Shuffle(picking(Direct::unchecked)?, direction)
        }
        Kind::Ballot | Kind::Polyfill(LaneOp::Ballot) => ballot(planner, request)?,
        Kind::BallotBitCount | Kind::Polyfill(LaneOp::BitCount) => {
            needs_lane(planner.config)?;
            match collective.operation {
                Operation::Reduce => Moving::BitCount(lane_count(planner.config)?),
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
pub fn select(config: &Config, budget: u32, request: &Request) -> Result<Rc<dyn Routine>> {
    if let Some(scalar) =
        request.inputs().into_iter().find(|scalar| !config.features.has_type(*scalar))
    {
        return Err(Unsupported::Untranslatable(scalar));
    }
    let planner = Planner { config, budget, in_lanes: quick_fold, in_workgroup: workgroup_fold };
    let (inner, Collective { kind, scope, .. }) = (routine(&planner, request)?, request.collective);
    // A broadcast through shared memory proves its own result uniform.
    let needs_proof = config.features.demands_uniformity
        && scope == Scope::Workgroup
        && !matches!(kind, Kind::Broadcast(_));
    Ok(match request.varying_outputs().filter(|_| needs_proof) {
        Some(varying) => {
            let slot = Slots::new(config, Region::Uniform, 1, &request.outputs()[varying..]);
            Rc::new(Uniform { inner, varying, slot })
        }
        None => inner,
    })
}
