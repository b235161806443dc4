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

impl Flow {
    /// `only_successor` gives the successor of a block whose condition is a known constant.
    pub fn new(blocks: &Blocks, only_successor: impl Fn(usize) -> Option<usize>) -> Self {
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
            let mut successors = match only_successor(block) {
                Some(successor) => vec![successor],
                None => blocks.list[block].successors.clone(),
            };
            flow.is_conditional[block] = successors.len() > 1;
            successors.sort_unstable();
            successors.dedup();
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

    pub fn is_live(&self, block: usize) -> bool {
        block == 0 || !self.predecessors[block].is_empty()
    }
}
