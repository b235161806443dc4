//! Finds the returns that an optimiser has turned into breaks.
//!
//! `spirv-opt` gives a function a single return. It wraps the code in a switch with no cases, or in a
//! loop that runs once, and turns each return into a break from that wrapper. A return inside a loop
//! first breaks from the loop, with a flag that is tested after it.

use crate::{
    analysis::{Blocks, Flow, is_annotation, is_pure},
    module::Module,
};
use rustc_hash::FxHashMap;
use spirv_group_builtins::{Id, spirv::Op};
use std::collections::BTreeSet;

/// The most blocks that a return may pass on its way out. It needs two for each loop around it.
const MAX_HOPS: usize = 64;

/// A source block and a target block.
pub type Edge = (usize, usize);

/// The edges that are really returns: they break from a construct, and lead with no effect through
/// the end of a wrapper to the function's return.
pub fn disguised_returns(module: &Module, blocks: &Blocks, flow: &Flow) -> BTreeSet<Edge> {
    let mut break_targets = BTreeSet::new();
    let mut wrapper_ends = BTreeSet::new();
    let mut loop_headers = BTreeSet::new();
    for (index, header) in blocks.list.iter().enumerate() {
        let Some(merge) = header.merge else { continue };
        let is_wrapper = match merge.continue_target {
            Some(continue_target) => {
                loop_headers.insert(index);
                !flow.is_live(continue_target)
            }
            None if header.terminator.is(Op::Switch) => header.successors.len() == 1,
            None => continue,
        };
        break_targets.insert(merge.block);
        wrapper_ends.extend(is_wrapper.then_some(merge.block));
    }

    let mut returns = BTreeSet::new();
    for &from in flow.live_blocks.iter().filter(|_| !wrapper_ends.is_empty()) {
        let successors = &flow.successors[from];
        // The last block of a loop may not return.
        let closes_loop = successors.iter().any(|to| *to <= from && loop_headers.contains(to));
        for &to in successors.iter().filter(|to| break_targets.contains(to) && !closes_loop) {
            let path = path_to_return(module, blocks, (from, to));
            if path.is_some_and(|path| path.iter().any(|block| wrapper_ends.contains(block))) {
                returns.insert((from, to));
            }
        }
    }
    returns
}

/// The blocks that follow an edge, if they are certain to return and have no effect.
fn path_to_return(
    module: &Module,
    blocks: &Blocks,
    (mut from, mut to): Edge,
) -> Option<Vec<usize>> {
    let mut flags = FxHashMap::<Id, u32>::default();
    let mut path = Vec::new();
    while path.len() < MAX_HOPS {
        path.push(to);
        let block = &blocks.list[to];
        let mut code = module.instructions(block.span.start..block.terminator.at).skip(1);
        let has_no_effect = code.all(|instruction| {
            if instruction.is(Op::Phi) {
                let edges = instruction.from(3).as_chunks().0.iter();
                let mut taken = edges.filter(|[_, label]| Id(*label) == blocks.list[from].label);
                let value = taken.next().map(|[value, _]| Id(*value));
                let known = value.and_then(|id| module.constant(id).or(flags.get(&id).copied()));
                flags.extend(known.map(|known| (instruction.id(2), known)));
                return true;
            }
            instruction.is(Op::SelectionMerge)
                || is_annotation(module, instruction)
                || is_pure(module, instruction)
        });
        let terminator = block.terminator;
        let label = match terminator.op().filter(|_| has_no_effect)? {
            Op::Return => return Some(path),
            Op::Branch => terminator.id(1),
            Op::BranchConditional if *flags.get(&terminator.id(1))? != 0 => terminator.id(2),
            Op::BranchConditional => terminator.id(3),
            _ => return None,
        };
        from = to;
        to = blocks.labelled(module, label)?;
    }
    None
}
