//! A branch between two ways to sort, for a workgroup whose size is a specialisation constant.
//!
//! The driver knows the size when it compiles the pipeline, and so drops one of the two.

use crate::{
    build::{Body, Value},
    plan::{Resources, Routine, RoutinePlan},
};

#[derive(Debug)]
pub struct BySize {
    /// This plan needs at most `max_invocations`, and a number of items that is a multiple of 32.
    pub bounded: RoutinePlan,
    pub max_invocations: u32,
    /// The number of items in each invocation.
    pub items: u32,
    pub otherwise: RoutinePlan,
}

impl Routine for BySize {
    fn resources(&self) -> Resources {
        self.bounded.resources().with_fallback(self.otherwise.resources())
    }

    fn emit(&self, b: &Body, inputs: &[Value]) -> Vec<Value> {
        let fills_words = b.divides(u32::BITS, b.mul(b.invocations(), self.items));
        let is_small_enough = b.at_least(self.max_invocations, b.invocations());
        b.branch(
            b.both(is_small_enough, fills_words),
            || self.bounded.emit(b, inputs),
            || self.otherwise.emit(b, inputs),
        )
    }
}
