//! Chooses a plan for a request. This is the only place that knows every strategy.
//!
//! Each list is in order of preference, and each strategy's constructor says whether it suits.

mod folds;
mod keys;
mod lanes;
mod subgroup;
mod workgroup;

use crate::{
    build::{Region, Slots},
    catalogue::{Collective, Extension, Family, Keys, Kind, Scope},
    plan::{Planner, Routine},
    request::{Request, Result, Unsupported},
    routine::{
        decoding::Decoding,
        items::{Arrangement, Rearranging},
        matching::Matching,
        uniform::Uniform,
    },
    target::Config,
    workgroup::{exchange::Exchange, histogram},
};
use std::rc::Rc;
use {subgroup::quick_fold, workgroup::workgroup_fold};

fn extension(
    planner: &Planner,
    request: &Request,
    extension: Extension,
) -> Result<Rc<dyn Routine>> {
    use Family::*;
    let items = request.collective.items;
    let rearranging = |from, to| Rearranging {
        exchange: Exchange::of_items(planner, &request.element(), items),
        items: items as usize,
        from,
        to,
    };
    Ok(match extension.family {
        Scan | ScanItems | ReduceItems | Each if request.has_open_items => {
            Rc::new(folds::open_items(planner, request)?)
        }
        Scan | ScanItems | ReduceItems | Each | Arg | Row | Column | Strided | Segmented
        | Reverse | Compact | Custom | CustomWithTotal => {
            Rc::new(folds::folding(planner, request)?)
        }
        Rank | Sort | SortPairs | SortBy | SortPairsBy => {
            keys::sorting(planner, request, Arrangement::Blocked)
        }
        RankStriped => keys::sorting(planner, request, Arrangement::Striped),
        TopK => keys::top_k(planner, request),
        Histogram | WeightedHistogram | WideHistogram => {
            histogram::Histogram::plan(planner, request, extension.keys().unwrap_or(Keys::PLAIN))
        }
        BlockedToStriped => Rc::new(rearranging(Arrangement::Blocked, Arrangement::Striped)),
        StripedToBlocked => Rc::new(rearranging(Arrangement::Striped, Arrangement::Blocked)),
        RunLengthDecode => Rc::new(Decoding::new(planner, request)),
        Match | MatchBits => Rc::new(Matching { ballot: lanes::ballot(planner, request)? }),
    })
}

fn routine(planner: &Planner, request: &Request) -> Result<Rc<dyn Routine>> {
    Ok(match request.collective.kind {
        Kind::Fold(_) | Kind::DivergentFold(_) | Kind::All | Kind::Any => {
            Rc::new(folds::folding(planner, request)?)
        }
        Kind::Broadcast(axes) => Rc::new(lanes::broadcast(planner, request, axes)?),
        Kind::Shuffle(way) | Kind::IntelShuffle(way) => {
            Rc::new(lanes::shuffle(planner, request, way)?)
        }
        Kind::Ballot => Rc::new(lanes::ballot(planner, request)?),
        Kind::BallotBitCount => Rc::new(lanes::bit_count(planner, request)?),
        Kind::Extension(own) => extension(planner, request, own)?,
        Kind::Polyfill(op) => lanes::polyfill(planner, request, op)?,
    })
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
