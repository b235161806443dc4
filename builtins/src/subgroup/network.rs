//! `shuffle-network`: a doubling scan. A reduction reads the last lane's result.
//!
//! Needs shuffles, and running lanes numbered from 0 without gaps: a lane only ever uses lanes
//! below it, so short subgroups are safe. No scratch, unless `lanes::count` needs it.

use super::lanes;
use crate::{
    Operation, Operator,
    build::{Body, Value},
    catalogue::Fold,
};

pub fn fold(b: &Body, Fold { operator, operation }: Fold, value: Value) -> Value {
    let inclusive = inclusive_scan(b, operator, value);
    match operation {
        Operation::InclusiveScan => inclusive,
        Operation::Reduce => lanes::shuffle(b, inclusive, b.sub(lanes::count(b), 1)),
        Operation::ExclusiveScan => {
            let below = lanes::shuffle_up(b, inclusive, 1.into());
            b.select(b.equal(b.lane(), 0), b.identity(operator, value.ty), below)
        }
    }
}

/// After the step at `distance`, a lane holds the fold of the `2 * distance` lanes that end at it.
fn inclusive_scan(b: &Body, operator: Operator, value: Value) -> Value {
    b.fold_doubling(b.width(), value, |distance, value| {
        let joined = b.combine(operator, lanes::shuffle_up(b, value, distance), value);
        b.select(b.at_least(b.lane(), distance), joined, value)
    })
}
