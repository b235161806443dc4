//! `lane-rows`, for a strided reduction over rows that each lie within one subgroup.
//!
//! It is the later steps of a butterfly: those from the stride up to the row's length. With rows of
//! 8 and a stride of 2, the steps are at distances 2 and 4, and a sum of `1 2 3 4 5 6 7 8` gives
//! 16 in the even lanes and 20 in the odd ones.
//!
//! - **Preconditions:** a linear layout, shuffles, and an operator that commutes. A guard checks
//!   that the stride and the length are powers of two, and that every row is whole and fits.
//! - **Barriers and scratch:** none.

use crate::{
    build::{Body, Value},
    monoid::Folder,
    plan::{Fold, FoldPlan, Planner, Resources, Task},
    target::MAX_WIDTH,
};
use std::rc::Rc;

#[derive(Debug)]
pub struct LaneStrides;

impl LaneStrides {
    /// The caller must make sure of the linear layout, as `IfLinear` does.
    pub fn plan(planner: &Planner, task: &Task) -> Option<FoldPlan> {
        let is_legal = planner.config.can_shuffle() && task.monoid.commutes();
        is_legal.then(|| Rc::new(Self) as FoldPlan)
    }
}

impl Fold for LaneStrides {
    fn resources(&self) -> Resources {
        Resources::new("lane-rows")
    }

    fn is_guarded(&self) -> bool {
        true
    }

    fn guard(&self, b: &Body, folder: &Folder) -> Value {
        let length = folder.length.unwrap_or(1.into());
        let stride = folder.stride.unwrap_or(1.into());
        // Whatever divides `MAX_WIDTH` is a power of two.
        let multiples_of_length = [MAX_WIDTH.into(), b.width(), b.invocations()];
        let mut fits = b.divides(stride, length);
        for multiple in multiples_of_length {
            fits = b.both(fits, b.divides(length, multiple));
        }
        fits
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let length = folder.length.unwrap_or(1.into());
        let stride = folder.stride.unwrap_or(1.into());
        b.fold_doubling(MAX_WIDTH.into(), value, |distance, value| {
            let is_needed = b.both(b.at_least(distance, stride), b.less(distance, length));
            b.update_if(is_needed, value, || {
                folder.combine(b, &b.shuffle_xor(value, distance), value)
            })
        })
    }
}
