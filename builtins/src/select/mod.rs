//! Chooses a plan for a request. This is the only place that knows every strategy.
//!
//! A strategy's constructor says whether it is legal. The order of preference and the thresholds
//! come from the tuning's `Policy`, wherever they differ between devices.

mod folds;
mod grid;
mod guards;
mod keys;
mod lanes;
mod picks;
mod reverse;
mod subgroup;
mod workgroup;

use crate::{
    build::{Region, Slots},
    catalogue::{Extension, Family, Kind, Scope},
    plan::{Budgets, Planner, RoutinePlan},
    request::{Request, Result, Unsupported},
    routine::{
        adjacent::{Adjacent, Pairing, Side},
        call_items::CallItems,
        decoding::Decoding,
        items::{Arrangement, Rearranging},
        matching::Matching,
        uniform::UniformResults,
    },
    target::Config,
    workgroup::exchange::Exchange,
};
use std::rc::Rc;

fn rearranging(
    planner: &Planner,
    request: &Request,
    from: Arrangement,
    to: Arrangement,
) -> RoutinePlan {
    let items = CallItems::new(request);
    let exchange = Exchange::new(planner, &request.element(), items.count);
    Rc::new(Rearranging { exchange, items, from, to })
}

fn extension(planner: &Planner, request: &Request, extension: Extension) -> Result<RoutinePlan> {
    use {Arrangement::*, Family::*};
    let adjacent = |side, pairing| Rc::new(Adjacent::new(planner, request, side, pairing));
    Ok(match extension.family {
        RowTopK | LaneTopK => picks::top_k(planner, request, Blocked)?,
        RowTopKStriped => picks::top_k(planner, request, Striped)?,
        Scan | ScanItems | ReduceItems | Each | RowEach | ColumnEach | StridedEach
            if request.has_open_items =>
        {
            Rc::new(folds::open_items(planner, request)?)
        }
        Scan | ScanItems | ReduceItems | Each | Arg | Row | Column | Strided | Segmented
        | Reverse | Compact | Custom | CustomWithTotal | RowEach | ColumnEach | StridedEach
        | RowArg | ReverseWithTotal => Rc::new(folds::folding(planner, request)?),
        Previous => adjacent(Side::Before, Pairing::Neighbour),
        Next => adjacent(Side::After, Pairing::Neighbour),
        SubtractLeft => adjacent(Side::Before, Pairing::Difference),
        SubtractRight => adjacent(Side::After, Pairing::Difference),
        FlagHeads | FlagHeadsAfter => adjacent(Side::Before, Pairing::Flag),
        FlagTails | FlagTailsBefore => adjacent(Side::After, Pairing::Flag),
        Rank | Sort | SortPairs | SortBy | SortPairsBy => keys::sorting(planner, request, Blocked),
        RankStriped => keys::sorting(planner, request, Striped),
        TopK => keys::top_k(planner, request),
        DigitRank => keys::digit_rank(planner, request, Blocked),
        DigitRankStriped => keys::digit_rank(planner, request, Striped),
        Histogram | WeightedHistogram | WideHistogram => keys::histogram(planner, request),
        BlockedToStriped => rearranging(planner, request, Blocked, Striped),
        StripedToBlocked => rearranging(planner, request, Striped, Blocked),
        RunLengthDecode | RunLengthWindow => Rc::new(Decoding::new(planner, request)),
        Match | MatchBits => Rc::new(Matching {
            ballot: lanes::ballot(planner, request)?,
            has_varying_bits: request.has_varying_operand,
        }),
    })
}

fn routine(planner: &Planner, request: &Request) -> Result<RoutinePlan> {
    match request.collective.kind {
        Kind::Fold(_) | Kind::DivergentFold(_) | Kind::All | Kind::Any => {
            Ok(Rc::new(folds::folding(planner, request)?))
        }
        Kind::Broadcast(axes) => lanes::broadcast(planner, request, axes),
        Kind::Shuffle(direction) | Kind::IntelShuffle(direction) => {
            lanes::shuffle(planner, request, direction)
        }
        Kind::Ballot => Ok(Rc::new(lanes::ballot(planner, request)?)),
        Kind::BallotBitCount => lanes::bit_count(planner, request),
        Kind::Extension(which) => extension(planner, request, which),
        Kind::Polyfill(op) => lanes::polyfill(planner, request, op),
    }
}

/// Where the compiler demands proof of uniformity, passes a call's uniform results through a load
/// that proves it.
fn with_uniform_results(config: &Config, request: &Request, inner: RoutinePlan) -> RoutinePlan {
    let collective = request.collective;
    // A broadcast already goes through such a load.
    let needs_proof = config.features.demands_uniformity
        && collective.scope == Scope::Workgroup
        && !matches!(collective.kind, Kind::Broadcast(_));
    match request.varying_output_scalars() {
        Some(varying_scalars) if needs_proof => {
            let slot =
                Slots::new(config, Region::Uniform, 1, &request.outputs()[varying_scalars..]);
            Rc::new(UniformResults { inner, varying_scalars, slot })
        }
        _ => inner,
    }
}

/// The plan for a request. Scratch that can shrink is kept within the budgets.
pub fn select(config: &Config, budgets: Budgets, request: &Request) -> Result<RoutinePlan> {
    let missing_type =
        request.inputs().into_iter().find(|scalar| !config.features.has_type(*scalar));
    if let Some(scalar) = missing_type {
        return Err(Unsupported::Untranslatable(scalar));
    }
    let planner = Planner {
        config,
        budget: budgets.folds,
        item_budget: budgets.items,
        select_lane_fold: subgroup::linear_lane_fold,
        select_workgroup_fold: workgroup::workgroup_fold,
    };
    Ok(with_uniform_results(config, request, routine(&planner, request)?))
}
