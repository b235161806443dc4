//! Finds the branches by which an invocation may return from its entry point before a workgroup call.
//!
//! An *exit* is an edge from a branch into a region of blocks that makes no workgroup call, that
//! nothing else enters, and that only ends by returning. In `if (id >= n) { o[id] = 0; return; }`
//! it is the edge into the braces. With the exits taken out of the control flow, the divergence
//! analysis speaks of just the invocations that remain.

use super::{
    blocks::{Blocks, Exit as Terminator},
    control::Flow,
    nesting::enclosing_headers,
    private_variables::is_annotation,
    program::{Exit, Outline},
};
use petgraph::{algo::dominators, graph::DiGraph};
use spirv_group_builtins::{Id, spirv::Op};
use std::collections::HashSet;

/// Whether a return from a function that an entry point calls last of all counts as an early return.
///
/// Compilers wrap an entry point's code in such a function. In WGSL the user wrote the helper.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TailCalls {
    Followed,
    #[cfg_attr(not(feature = "naga"), allow(dead_code))]
    Ignored,
}

/// For each function, whether returning from it ends the invocation.
pub fn final_functions(outline: &Outline, tail_calls: TailCalls) -> Vec<bool> {
    let module = outline.module;
    let mut is_final = vec![false; module.functions.len()];
    let mut is_followed_by_code = vec![false; module.functions.len()];
    let entry_points: HashSet<Id> =
        module.entry_points.iter().map(|entry| entry.function()).collect();
    let kernel_bodies = module.kernel_bodies();
    for &function in outline.functions.iter().rev() {
        let id = module.functions[function].id;
        let is_entry = entry_points.contains(&id);
        let is_helper = outline.calls.has_callers(function) && module.linkage(id).is_none();
        let is_wrapped =
            tail_calls == TailCalls::Followed && (is_helper || kernel_bodies.contains(&id));
        is_final[function] = (is_entry || is_wrapped) && !is_followed_by_code[function];

        for block in 0..outline.blocks[function].list.len() {
            let tail_call = tail_call(outline, function, block).filter(|_| is_final[function]);
            for call in outline.code(function, block) {
                if let Some(callee) = outline.callee(call) {
                    is_followed_by_code[callee] |= tail_call != Some(call.at);
                }
            }
        }
    }
    is_final
}

/// The offset of the instruction after which a block only returns.
fn tail_call(outline: &Outline, function: usize, block: usize) -> Option<usize> {
    let code = outline.code(function, block);
    let effects: Vec<_> =
        code.filter(|instruction| !is_annotation(outline.module, *instruction)).collect();
    let [.., last, terminator] = effects[..] else { return None };
    terminator.is(Op::Return).then_some(last.at)
}

/// For each block, whether it heads a region that nothing else enters and that no edge leaves.
fn closed_regions(blocks: &Blocks, flow: &Flow) -> Vec<bool> {
    let headers = enclosing_headers(blocks);
    let is_loop = |header: usize| {
        blocks.list[header].merge.is_some_and(|merge| merge.continue_target.is_some())
    };
    let mut is_in_loop = vec![false; blocks.list.len()];
    let mut edges = Vec::new();
    for &block in &flow.live_blocks {
        is_in_loop[block] =
            headers[block].is_some_and(|header| is_in_loop[header] || is_loop(header));
        edges.extend(flow.successors[block].iter().map(|successor| (block, *successor)));
        let Some(merge) = blocks.list[block].merge else { continue };
        // A header counts as a predecessor of its merge block, so that reaching the end of the
        // function is not taken for an early return. No such mistake is possible inside a loop, as in
        // `if (more) continue; return;`, or after an arm that never gets to the merge block, as in
        // `if (wanted) { call; return; } return;`.
        let has_one_way_on = blocks.list[block].terminator.is(Op::BranchConditional)
            && flow.predecessors[merge.block].len() == 1;
        if !is_loop(block) && (is_in_loop[block] || has_one_way_on) {
            continue;
        }
        let ends = [merge.block].into_iter().chain(merge.continue_target);
        edges.extend(ends.filter(|end| flow.is_live(*end)).map(|end| (block, end)));
    }
    let mut graph = DiGraph::<(), (), usize>::from_edges(&edges);
    graph.add_node(());
    let tree = dominators::simple_fast(&graph, 0.into());
    let dominator = |block: usize| tree.immediate_dominator(block.into()).map(|node| node.index());

    // A block comes after its dominators in `live_blocks`, so its place there can stand for its depth.
    let mut places = vec![0; blocks.list.len()];
    let mut entries = vec![0; blocks.list.len()];
    for (place, block) in flow.live_blocks.iter().enumerate() {
        places[*block] = place;
    }
    // For each block, the outermost block that dominates where some edge from its region leads.
    let mut outermost = places.clone();
    for &(from, to) in &edges {
        entries[to] += 1;
        outermost[from] = outermost[from].min(dominator(to).map_or(0, |block| places[block]));
    }
    for &block in flow.live_blocks.iter().rev() {
        if let Some(parent) = dominator(block) {
            outermost[parent] = outermost[parent].min(outermost[block]);
        }
    }
    (0..blocks.list.len())
        .map(|block| entries[block] == 1 && outermost[block] == places[block])
        .collect()
}

/// For each block, whether a workgroup call may follow the end of some construct around it.
fn calls_after_enclosing_constructs(
    blocks: &Blocks,
    flow: &Flow,
    precedes_call: &[bool],
) -> Vec<bool> {
    let headers = enclosing_headers(blocks);
    let mut has_call = vec![false; blocks.list.len()];
    for &block in &flow.live_blocks {
        let Some(header) = headers[block] else { continue };
        let Some(merge) = blocks.list[header].merge else { continue };
        let mut ends = [merge.block].into_iter().chain(merge.continue_target);
        has_call[block] = has_call[header] || ends.any(|end| precedes_call[end]);
    }
    has_call
}

/// The exits of a function whose return ends the invocation. Some may turn out to be uniform.
pub fn of_function(outline: &Outline, function: usize) -> Vec<Exit> {
    let blocks = &outline.blocks[function];
    let flow = Flow::new(blocks, |_, _| true);
    let precedes_call = outline.blocks_before_workgroup_calls(function, &flow);
    let is_closed = closed_regions(blocks, &flow);
    let is_call_outside = calls_after_enclosing_constructs(blocks, &flow, &precedes_call);
    let mut is_in_exit = vec![false; blocks.list.len()];
    let mut exits = Vec::new();
    for &branch in &flow.live_blocks {
        // An exit's region is entered only through its first block.
        is_in_exit[branch] |= flow.predecessors[branch].iter().any(|block| is_in_exit[*block]);
        let successors = &flow.successors[branch];
        let may_stay = successors.iter().any(|successor| precedes_call[*successor]);
        // If every side returns, one that returns first still splits the constructs around it.
        let splits_construct = flow.is_conditional[branch] && is_call_outside[branch];
        if is_in_exit[branch] || !may_stay && !splits_construct {
            continue;
        }
        let is_exit = |target: &&usize| {
            is_closed[**target]
                && !precedes_call[**target]
                && blocks.list[**target].exit != Terminator::Unreachable
        };
        // One side always remains.
        for &target in successors.iter().filter(is_exit).take(successors.len() - 1) {
            is_in_exit[target] = true;
            exits.push(Exit { function, branch, target });
        }
    }
    exits
}
