//! Subgroup scope. No strategy here uses a workgroup barrier in a body.

mod ballot;
mod butterfly;
pub(crate) mod lanes;
pub(crate) mod native;
mod network;
mod serial;
mod shuffle;

use crate::{
    Collective, Kind, Strategy, Unsupported,
    build::{Body, Value},
    catalogue::Fold,
    plan,
};

/// Writes the body of a subgroup collective.
pub fn emit(b: &Body, strategy: Strategy, collective: Collective, arguments: &[Value]) -> Value {
    let value = arguments[0];
    match (collective.fold(), collective.kind) {
        (Some(fold), _) => fold_by(b, strategy, fold, value),
        (_, Kind::Ballot) => ballot::ballot(b, strategy, value),
        (_, Kind::BallotBitCount) => ballot::bit_count(b, collective.operation, value),
        (_, Kind::IntelShuffle(direction)) if collective.kind.data_operands() == 2 => {
            shuffle::across_two(b, strategy, direction, [value, arguments[1]], arguments[2])
        }
        (_, Kind::Shuffle(direction) | Kind::IntelShuffle(direction)) => {
            shuffle::shuffle(b, strategy, direction, value, arguments[1])
        }
        _ => shuffle::broadcast(b, strategy, value, arguments[1]),
    }
}

/// A fold that the whole subgroup reaches, as a step of a workgroup strategy.
///
/// The planner offers those strategies only where such a fold exists.
pub fn fold(b: &Body, fold: Fold, value: Value) -> Value {
    let chosen: Result<_, Unsupported> = plan::choose_fold(b.setting, fold, value.ty, false);
    fold_by(b, chosen.unwrap_or(Strategy::Serial), fold, value)
}

fn fold_by(b: &Body, strategy: Strategy, fold: Fold, value: Value) -> Value {
    match strategy {
        Strategy::Native => native::fold(b, fold, value),
        Strategy::Butterfly => butterfly::reduce(b, fold.operator, value),
        Strategy::ShuffleNetwork => network::fold(b, fold, value),
        _ => serial::fold(b, strategy, fold, value),
    }
}
