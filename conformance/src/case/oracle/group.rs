//! The invocations that make a call together.

use super::expected::Expected;
use crate::case::number;
use spirv_group_builtins::{Collective, Operand};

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

    /// An operand's words. There are none if the call lacks it.
    pub fn operand(&self, call: &Collective, operand: Operand) -> &[u32] {
        let mut rest = self.input;
        for port in call.inputs() {
            let own;
            (own, rest) = rest.split_at(port.words());
            if port.operand.name == operand.name {
                return own;
            }
        }
        &[]
    }

    pub fn word(&self, call: &Collective, operand: Operand) -> Option<u32> {
        self.operand(call, operand).first().copied()
    }

    /// An instruction's coordinates.
    pub fn words(&self, call: &Collective) -> &[u32] {
        &self.input[call.kind.data_operands() * (call.ty.words() * call.items) as usize..]
    }
}

/// Gives each member its consecutive share of each list.
pub fn share(members: usize, lists: &[Vec<u64>]) -> Results {
    let own = |at: usize| {
        lists
            .iter()
            .flat_map(move |list| &list[at * list.len() / members..(at + 1) * list.len() / members])
    };
    (0..members).map(|at| own(at).copied().map(Expected::Bits).collect()).collect()
}
