//! `uniform-load`: makes a result that is the same in every invocation provably so.
//!
//! A WGSL compiler refuses a barrier under a condition that it cannot prove uniform. Users branch on
//! reductions and totals, so those results go through `workgroupUniformLoad`.
//!
//! - **Barriers and scratch:** two barriers and one slot, on top of the inner routine's.

use crate::{
    build::{Body, Slots, Value},
    plan::{Resources, Routine, RoutinePlan},
};

#[derive(Debug)]
pub struct UniformResults {
    pub inner: RoutinePlan,
    /// How many scalars of the outputs come before the uniform ones.
    pub varying_scalars: usize,
    pub slot: Slots,
}

impl Routine for UniformResults {
    fn resources(&self) -> Resources {
        let load = Resources::new("uniform-load").with_slots(&self.slot);
        self.inner.resources().with_part("then", load)
    }

    fn emit(&self, b: &Body, inputs: &[Value]) -> Vec<Value> {
        let outputs = self.inner.emit(b, inputs);
        let (varying, uniform) = outputs.split_at(self.varying_scalars);
        [varying, &b.prove_uniform(&self.slot, uniform)].concat()
    }
}
