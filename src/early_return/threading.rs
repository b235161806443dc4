//! Finds the returns that an optimiser has turned into breaks.
//!
//! `spirv-opt` gives a function a single return. It wraps the code in a switch with no cases, or in a
//! loop that runs once, and turns each return into a break from that wrapper. A return inside a loop
//! first breaks from the loop, with a flag that is tested after it.

use crate::{
    analysis::{Blocks, Flow, enclosing_headers, is_annotation, is_pure, result_pointer},
    module::{Instruction, Module},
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

/// Updates the values of the flags that an instruction sets or reads, on a path that came from the
/// block with the label `from`. Gives whether it has no effect that outlasts a return.
fn follow_flags(
    module: &Module,
    instruction: Instruction,
    from: Id,
    flags: &mut FxHashMap<Id, u32>,
) -> bool {
    let is_local = |pointer: Id| {
        module.definition(pointer).is_some_and(|definition| definition.is(Op::Variable))
            && !module.is_global(pointer)
    };
    let (destination, source) = match instruction.op() {
        Some(Op::Phi) => {
            let mut edges = instruction.from(3).as_chunks().0.iter();
            let taken = edges.find(|[_, label]| Id(*label) == from);
            (instruction.id(2), taken.map_or(Id(0), |[value, _]| Id(*value)))
        }
        Some(Op::Load) if is_local(instruction.id(3)) => (instruction.id(2), instruction.id(3)),
        Some(Op::Store) if is_local(instruction.id(1)) => (instruction.id(1), instruction.id(2)),
        _ => {
            // It may write any variable that it names.
            for operand in instruction.operand_ids().filter(|operand| is_local(*operand)) {
                flags.remove(&operand);
            }
            return instruction.is(Op::SelectionMerge)
                || is_annotation(module, instruction)
                || is_pure(module, instruction) && result_pointer(module, instruction).is_none();
        }
    };
    match module.constant(source).or(flags.get(&source).copied()) {
        Some(value) => flags.insert(destination, value),
        None => flags.remove(&destination),
    };
    true
}

/// The blocks that follow an edge, if they are certain to return and have no effect.
fn path_to_return(
    module: &Module,
    blocks: &Blocks,
    (mut from, mut to): Edge,
) -> Option<Vec<usize>> {
    let code = |block: usize| {
        let block = &blocks.list[block];
        module.instructions(block.span.start..block.terminator.at).skip(1)
    };
    let mut flags = FxHashMap::default();
    for instruction in code(from) {
        follow_flags(module, instruction, Id(0), &mut flags);
    }
    let mut path = Vec::new();
    while path.len() < MAX_HOPS {
        path.push(to);
        let from_label = blocks.list[from].label;
        if !code(to).all(|instruction| follow_flags(module, instruction, from_label, &mut flags)) {
            return None;
        }
        let terminator = blocks.list[to].terminator;
        let label = match terminator.op()? {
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

/// The loops at a function's top level whose only way out was a return. `spirv-opt` makes that
/// return's block the loop's merge block, so an `if` in the loop branches straight there.
pub fn loops_that_end_in_returns(blocks: &Blocks, flow: &Flow) -> Vec<usize> {
    let headers = enclosing_headers(blocks);
    let is_selection = |block: usize| {
        blocks.list[block].merge.is_some_and(|merge| merge.continue_target.is_none())
    };
    let ends_in_return = |header: &usize| {
        let merge = blocks.list[*header].merge.filter(|merge| merge.continue_target.is_some());
        headers[*header].is_none()
            && merge.is_some_and(
                |merge| matches!(flow.predecessors[merge.block][..], [only] if is_selection(only)),
            )
    };
    flow.live_blocks.iter().copied().filter(ends_in_return).collect()
}
