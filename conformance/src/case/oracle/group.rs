//! The invocations that make a call together.

use super::expected::Expected;
use crate::case::number;
use spirv_group_builtins::{Collective, Operand};

/// One invocation's part in one call. A group is a slice of members, sorted by `lane`.
pub struct Member<'a> {
    /// The invocation's `LocalInvocationIndex`.
    pub index: usize,
    /// Its position in the group: its lane at subgroup scope, and its index at workgroup scope.
    pub lane: u32,
    /// The subgroup width that was promised to the linker, or else the one that the driver reported.
    pub width: u32,
    /// The same as `width`, unless the subgroup really has more lanes than that. It is then the smallest
    /// power of two that covers them all.
    pub true_width: u32,
    /// The input buffer, from this invocation's first operand onwards.
    pub input: &'a [u32],
    /// The output buffer, from this invocation's first result onwards.
    pub output: &'a [u32],
}

/// The expected results of a call. For each member, there is one entry for each scalar that it receives.
pub type Results = Vec<Vec<Expected>>;

impl Member<'_> {
    /// One scalar of the member's data. The scalars are numbered through the components of an item, then
    /// through the items of an operand, and then through the data operands.
    pub fn scalar(&self, call: &Collective, position: usize) -> u64 {
        number::read(call.ty.scalar, self.input, position)
    }

    /// The words of an operand. The slice is empty if the call does not have that operand.
    pub fn operand(&self, call: &Collective, operand: Operand) -> &[u32] {
        let mut start = 0;
        for port in call.inputs() {
            let end = start + port.words();
            if port.operand.name == operand.name {
                return &self.input[start..end];
            }
            start = end;
        }
        &[]
    }

    /// The value of a one-word operand, if the call has it.
    pub fn word(&self, call: &Collective, operand: Operand) -> Option<u32> {
        self.operand(call, operand).first().copied()
    }

    /// The words that follow the data, such as a broadcast's id or an argmax's index.
    pub fn coordinates(&self, call: &Collective) -> &[u32] {
        let words_per_operand = (call.ty.words() * call.items) as usize;
        &self.input[call.kind.data_operands() * words_per_operand..]
    }
}

/// Divides each output among the members. An output is a list of exact values for the whole group, and
/// each member receives an equal, consecutive share of it.
pub fn distribute(member_count: usize, outputs: &[Vec<u64>]) -> Results {
    let mut results = vec![Vec::new(); member_count];
    for output in outputs {
        for (member, result) in results.iter_mut().enumerate() {
            let start = member * output.len() / member_count;
            let end = (member + 1) * output.len() / member_count;
            result.extend(output[start..end].iter().copied().map(Expected::Bits));
        }
    }
    results
}

/// The four words of a ballot in which these lanes' bits are set.
pub fn ballot_words(lanes: impl Iterator<Item = u32>) -> Vec<u64> {
    let mask: u128 = lanes.filter(|lane| *lane < u128::BITS).map(|lane| 1 << lane).sum();
    (0..4).map(|word| u64::from((mask >> (u32::BITS * word)) as u32)).collect()
}
