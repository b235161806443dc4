//! `butterfly`: a reduction in log2(width) shuffles, with no masks and no final broadcast.
//!
//! Needs shuffles, a width that is a power of two, and every lane running. No scratch.

use super::lanes;
use crate::{
    Operator,
    build::{Body, Value},
};

/// After the step at `distance`, a lane holds the fold of its aligned block of `2 * distance`.
pub fn reduce(b: &Body, operator: Operator, value: Value) -> Value {
    b.fold_doubling(b.width(), value, |distance, value| {
        b.combine(operator, value, lanes::shuffle_xor(b, value, distance))
    })
}
