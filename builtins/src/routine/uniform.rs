//! Makes a result that is the same everywhere provably so, where the compiler demands proof before
//! it lets the result decide whether a barrier is reached.

use crate::{
    build::{Body, Slots, Value},
    plan::{Resources, Routine},
};
use std::rc::Rc;

#[derive(Debug)]
pub struct Uniform {
    pub inner: Rc<dyn Routine>,
    /// How many scalars of the outputs come before the uniform ones.
    pub varying: usize,
    pub slot: Slots,
}

impl Routine for Uniform {
    fn resources(&self) -> Resources {
        self.inner
            .resources()
            .part("then", Resources::new("uniform-load").slots(&self.slot).barriers(2))
    }

    fn emit(&self, b: &Body, inputs: &[Value]) -> Vec<Value> {
        let mut outputs = self.inner.emit(b, inputs);
        let uniform = outputs.split_off(self.varying);
        [outputs, b.announce(&self.slot, b.equal(b.index(), 0), &uniform)].concat()
    }
}
