//! How divergence passes between one function's branches and blocks.

use super::flow::flood;

/// A small graph whose edges say "if this diverges, so may that".
///
/// Each block has two nodes, [`runs`] and [`branch`]. Any further nodes only join edges.
pub struct Control {
    pub node_count: usize,
    pub edges: Vec<(usize, usize)>,
}

/// The node that diverges if only part of the group may run a block together.
pub fn runs(block: usize) -> usize {
    2 * block
}

/// The node that diverges if the condition of a block's terminator may differ.
pub fn branch(block: usize) -> usize {
    2 * block + 1
}

impl Control {
    pub fn new(block_count: usize) -> Self {
        Self { node_count: 2 * block_count, edges: Vec::new() }
    }

    pub fn add_node(&mut self) -> usize {
        self.node_count += 1;
        self.node_count - 1
    }

    pub fn connect(&mut self, from: usize, to: usize) {
        self.edges.push((from, to));
    }

    /// Makes `node` diverge if only part of the group may leave `block` by any one edge.
    pub fn connect_exit(&mut self, block: usize, node: usize) {
        self.connect(runs(block), node);
        self.connect(branch(block), node);
    }

    /// For each node, whether its divergence would reach one of `blocks`.
    pub fn deciding(&self, blocks: impl IntoIterator<Item = usize>) -> Vec<bool> {
        let mut causes = vec![Vec::new(); self.node_count];
        for &(from, to) in &self.edges {
            causes[to].push(from);
        }
        flood(&causes, blocks.into_iter().map(runs))
    }

    /// For each node, whether the divergence of the branch of one of `blocks` would reach it.
    pub fn decided_by(&self, blocks: impl IntoIterator<Item = usize>) -> Vec<bool> {
        let mut effects = vec![Vec::new(); self.node_count];
        for &(from, to) in &self.edges {
            effects[from].push(to);
        }
        flood(&effects, blocks.into_iter().map(branch))
    }
}
