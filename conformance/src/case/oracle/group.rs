//! The invocations that make a call together.

use super::expected::Expected;
use crate::case::number;
use spirv_group_builtins::Collective;

/// One invocation's view of one call.
pub struct Member<'a> {
    pub index: usize,
    pub lane: u32,
    pub width: u32,
    /// The width, or where that is understated, the power of two that holds its subgroup's lanes.
    pub extent: u32,
    pub input: &'a [u32],
    pub output: &'a [u32],
}

/// For each member, each scalar of its outputs.
pub type Results = Vec<Vec<Expected>>;

impl Member<'_> {
    /// A scalar of its data, counting through components, then items, then operands.
    pub fn scalar(&self, call: &Collective, at: usize) -> u64 {
        number::read(call.ty.scalar, self.input, at)
    }

    /// The words after its data: a sort's values, and then the coordinates.
    pub fn words(&self, call: &Collective) -> &[u32] {
        &self.input[call.kind.data_operands() * (call.ty.words() * call.items) as usize..]
    }
}
