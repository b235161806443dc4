//! Whether something in a Kernel is certain to diverge, and not merely unproved.
//!
//! A value is certain to diverge if it follows from the local id and constants alone, and comes out
//! differently for two invocations. If the kernel does not require a size, only the first two
//! invocations along each axis are compared, since a launch may have no more.

use super::{
    control::unstructured,
    graph::{Graph, Node, Rule},
    instances::Instance,
    integers::Extents,
    program::Program,
};
use crate::{find::Position, module::integers};
use rustc_hash::FxHashMap;
use spirv_group_builtins::spirv::Op;

/// The most nodes that one value may be worked out from.
const MAX_NODES: usize = 64;
/// The most branches around one call that are tried.
const MAX_BRANCHES: usize = 16;
/// The most invocations along one axis that are compared. No device has larger workgroups.
const MAX_EXTENT: i64 = 8192;

pub struct Certainty<'a> {
    program: &'a Program<'a, 'a>,
    instances: &'a [Instance],
    graph: &'a Graph<'a>,
    /// By instance, the blocks that decide whether each block runs.
    deciders: FxHashMap<usize, Vec<Vec<usize>>>,
    /// The answers of `differs`.
    answers: FxHashMap<Node, bool>,
}

/// The local ids along each axis of a workgroup.
fn sample_ids(extents: Extents) -> impl Iterator<Item = [i64; 3]> {
    extents.into_iter().enumerate().flat_map(|(axis, extent)| {
        let count = extent.as_number().map_or(2, |count| count.min(MAX_EXTENT));
        (1..count).map(move |id| std::array::from_fn(|other| if other == axis { id } else { 0 }))
    })
}

impl<'a> Certainty<'a> {
    pub fn new(program: &'a Program, instances: &'a [Instance], graph: &'a Graph) -> Self {
        let deciders = FxHashMap::default();
        Self { program, instances, graph, deciders, answers: FxHashMap::default() }
    }

    /// A node's bits in one invocation. Only as many are meaningful as its type has.
    fn evaluate(&self, node: Node, local_id: [i64; 3], allowance: &mut usize) -> Option<u64> {
        *allowance = allowance.checked_sub(1)?;
        match self.graph.rules[node] {
            Rule::Opaque | Rule::Merge => None,
            Rule::CopyOf(original) => self.evaluate(original, local_id, allowance),
            Rule::Known(index) => {
                let (value, _) = self.graph.known[index];
                Some(value.value_at(local_id)? as u64)
            }
            Rule::Arithmetic(index) => {
                let arithmetic = self.graph.arithmetic[index];
                let [left, right] = arithmetic.operands;
                let left_bits = self.evaluate(left, local_id, allowance)?;
                let right_bits = match right == left {
                    true => left_bits,
                    false => self.evaluate(right, local_id, allowance)?,
                };
                integers::evaluate(arithmetic.op, left_bits, right_bits, arithmetic.bits)
            }
        }
    }

    /// Whether two invocations certainly have different values at a node.
    pub fn differs(&mut self, instance: usize, node: Node) -> bool {
        if let Some(answer) = self.answers.get(&node) {
            return *answer;
        }
        let extents = self.program.workgroups.extents[self.instances[instance].function];
        let low_word = |local_id| Some(self.evaluate(node, local_id, &mut { MAX_NODES })? as u32);
        let answer = low_word([0; 3]).is_some_and(|first| {
            sample_ids(extents)
                .any(|local_id| low_word(local_id).is_some_and(|other| other != first))
        });
        self.answers.insert(node, answer);
        answer
    }

    /// The index of a branch that certainly keeps some invocations from a call whenever others make it.
    pub fn splitting_branch(&mut self, instance: usize, call: Position) -> Option<usize> {
        let Instance { function, flow, .. } = &self.instances[instance];
        let blocks = &self.program.outline.blocks[*function];
        let branches = &self.graph.parts[instance].branches;
        let mut block = blocks.containing(call.instruction)?;
        for _ in 0..MAX_BRANCHES {
            let deciders = self
                .deciders
                .entry(instance)
                .or_insert_with(|| unstructured::deciders(blocks, flow));
            // With several deciders, the invocations that one turns away may come by another.
            let [decider] = deciders[block][..] else { return None };
            let terminator = blocks.list[decider].terminator;
            let index =
                branches.binary_search_by_key(&terminator.at, |branch| branch.at.instruction.at);
            let index = index.ok()?;
            if terminator.is(Op::BranchConditional)
                && self.differs(instance, branches[index].condition)
            {
                return Some(index);
            }
            block = decider;
        }
        None
    }
}
