//! The edges between a function's blocks that can really be taken.

use crate::analysis::blocks::Blocks;

pub struct Flow {
    /// The blocks that can run. Each comes after at least one of its predecessors.
    pub live_blocks: Vec<usize>,
    pub successors: Vec<Vec<usize>>,
    pub predecessors: Vec<Vec<usize>>,
    /// For each block, whether its terminator chooses among successors at run time.
    pub is_conditional: Vec<bool>,
}

/// For each node, whether `edges` lead to it from one of `starts`.
pub fn flood(edges: &[Vec<usize>], starts: impl IntoIterator<Item = usize>) -> Vec<bool> {
    let mut is_reached = vec![false; edges.len()];
    let mut work: Vec<usize> = starts.into_iter().collect();
    while let Some(node) = work.pop() {
        if !is_reached[node] {
            is_reached[node] = true;
            work.extend(&edges[node]);
        }
    }
    is_reached
}

impl Flow {
    /// `keeps` says whether the edge from one block to another is a part of the flow.
    pub fn new(blocks: &Blocks, keeps: impl Fn(usize, usize) -> bool) -> Self {
        let count = blocks.list.len();
        let mut flow = Self {
            live_blocks: (0..count.min(1)).collect(),
            successors: vec![vec![]; count],
            predecessors: vec![vec![]; count],
            is_conditional: vec![false; count],
        };
        let mut visited = 0;
        while let Some(&block) = flow.live_blocks.get(visited) {
            visited += 1;
            let mut successors = blocks.list[block].successors.clone();
            successors.retain(|successor| keeps(block, *successor));
            successors.sort_unstable();
            successors.dedup();
            // Even the cases of a switch that share their block need not run together.
            let keeps_all = blocks.list[block].successors.iter().all(|to| keeps(block, *to));
            flow.is_conditional[block] =
                successors.len() > 1 || keeps_all && blocks.list[block].successors.len() > 1;
            for &successor in &successors {
                if !flow.is_live(successor) {
                    flow.live_blocks.push(successor);
                }
                flow.predecessors[successor].push(block);
            }
            flow.successors[block] = successors;
        }
        flow
    }

    /// For each block, whether it is one of `targets` or can lead to one.
    pub fn reaching(&self, targets: impl IntoIterator<Item = usize>) -> Vec<bool> {
        flood(&self.predecessors, targets)
    }

    /// For each block, whether it is one of `starts` or can follow one.
    pub fn reachable(&self, starts: impl IntoIterator<Item = usize>) -> Vec<bool> {
        flood(&self.successors, starts)
    }

    pub fn is_live(&self, block: usize) -> bool {
        block == 0 || !self.predecessors[block].is_empty()
    }
}
