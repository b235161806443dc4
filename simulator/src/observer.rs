//! How the timing model watches a subgroup run.

use super::{buffers::Buffers, program::Step, registers::Registers};

/// Each method is called before the step runs. `position` is the step's place in the program.
/// Steps that only move values between registers are not shown.
pub trait Observer {
    /// A block starts.
    fn block(&mut self, _position: usize) {}

    /// An instruction computes a result, within each lane or across the lanes.
    fn compute(&mut self, _position: usize, _step: &Step, _: &mut Registers) {}

    /// A conditional branch or a switch.
    fn branch(&mut self, _position: usize, _step: &Step, _: &Registers) {}

    /// The subgroup is about to pause before an atomic on a buffer.
    fn before_atomic(&mut self, _position: usize, _step: &Step, _: &Registers) {}

    /// A load, a store or an atomic on shared memory or a buffer.
    fn access(&mut self, _position: usize, _step: &Step, _: &mut Registers, _: &Buffers) {}
}

/// Watches nothing.
impl Observer for () {}
