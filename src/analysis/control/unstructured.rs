//! Reconvergence in Kernels, whose control flow need not be structured.
//!
//! Invocations that split at a branch meet again at its nearest post-dominator, which is the first
//! block that every path from the branch passes. So a block is uniform if all the branches that it
//! is control dependent on are.

use super::{
    flow::Flow,
    graph::{Control, runs},
};
use crate::analysis::blocks::{Blocks, Exit};
use petgraph::{algo::dominators, graph::DiGraph};

/// The budget for control dependences, for each block of a function. Real code has one or two, but
/// a ladder of nested loops can have as many as it has blocks.
const DEPENDENCES_PER_BLOCK: usize = 64;

pub fn control(blocks: &Blocks, flow: &Flow) -> Control {
    let mut control = Control::new(blocks.list.len());
    for (block, deciders) in deciders(blocks, flow).into_iter().enumerate() {
        for decider in deciders {
            control.connect_exit(decider, runs(block));
        }
    }
    control
}

/// For each block, the blocks whose terminators decide whether it runs.
///
/// Past the budget these are simply its predecessors, as if invocations never met again.
pub fn deciders(blocks: &Blocks, flow: &Flow) -> Vec<Vec<usize>> {
    let post_dominators = immediate_post_dominators(blocks, flow);
    let exit = blocks.list.len();
    let mut deciders = vec![Vec::new(); exit];
    let mut budget = DEPENDENCES_PER_BLOCK * exit;
    for &from in &flow.live_blocks {
        for &to in &flow.successors[from] {
            // This walks up from the edge's end to where both sides have met. A block that never
            // returns has no post-dominator, so it depends on each of its predecessors.
            let mut next = Some(to);
            while let Some(block) = next.filter(|_| next != post_dominators[from]) {
                if block == exit || deciders[block].last() == Some(&from) {
                    break;
                }
                if budget == 0 {
                    return flow.predecessors.clone();
                }
                budget -= 1;
                deciders[block].push(from);
                next = post_dominators[block];
            }
        }
    }
    deciders
}

/// The blocks that leave the function. A loop that never ends counts as leaving at its last block,
/// so that the branches inside it still have post-dominators.
fn last_blocks(blocks: &Blocks, flow: &Flow) -> Vec<usize> {
    let leaves = |block: &usize| matches!(blocks.list[*block].exit, Exit::Return | Exit::Terminate);
    let mut last: Vec<usize> = flow.live_blocks.iter().copied().filter(leaves).collect();
    let mut can_leave = flow.reaching(last.iter().copied());
    let mut is_earlier = vec![false; blocks.list.len()];
    for header in blocks.reverse_postorder() {
        let mut latches = flow.predecessors[header].iter().filter(|block| !is_earlier[**block]);
        if let Some(&latch) = latches.next().filter(|_| !can_leave[header]) {
            last.push(latch);
            let mut work = vec![latch];
            while let Some(block) = work.pop() {
                if !std::mem::replace(&mut can_leave[block], true) {
                    work.extend(&flow.predecessors[block]);
                }
            }
        }
        is_earlier[header] = true;
    }
    last
}

/// They are the dominators of the reversed graph. Its root is one more node, after the last block,
/// which stands for leaving the function.
fn immediate_post_dominators(blocks: &Blocks, flow: &Flow) -> Vec<Option<usize>> {
    let exit = blocks.list.len();
    let mut reversed = DiGraph::<(), (), usize>::default();
    for _ in 0..=exit {
        reversed.add_node(());
    }
    for &block in &flow.live_blocks {
        reversed.extend_with_edges(flow.successors[block].iter().map(|to| (*to, block)));
    }
    for block in last_blocks(blocks, flow) {
        reversed.add_edge(exit.into(), block.into(), ());
    }
    let tree = dominators::simple_fast(&reversed, exit.into());
    (0..exit).map(|block| Some(tree.immediate_dominator(block.into())?.index())).collect()
}
