//! The state of the graph while one instance's part of it is built.

use super::fields::Fields;
use crate::{
    analysis::{
        blocks::Blocks,
        control,
        graph::{Graph, Node, Part, only},
        instances::Instance,
        program::Program,
        sources::{Among, Source},
    },
    module::Module,
};
use rustc_hash::FxHashMap;
use spirv_group_builtins::Id;
use std::ops::Range;

/// One field of a variable of which each invocation has its own copy.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cell {
    pub variable: Id,
    pub field: usize,
}

/// The cells that a pointer leads to.
#[derive(Clone)]
pub struct Target {
    pub variable: Id,
    pub fields: Range<usize>,
    /// The pointee's type, if it covers exactly those fields. `None` if it is some part of them.
    pub ty: Option<Id>,
}

/// What outlives one instance.
pub struct Shared<'a> {
    pub graph: Graph<'a>,
    pub fields: Fields,
    /// In the coarse analysis, the one node that each cell has.
    pub coarse_cells: FxHashMap<Cell, Node>,
}

/// What is known of the variables in one instance.
#[derive(Default)]
pub struct Memory {
    /// Each parameter's position.
    pub parameters: FxHashMap<Id, usize>,
    /// The targets of the pointers that were derived from variables.
    pub targets: FxHashMap<Id, Target>,
    /// By a cell and a block, the value that the block has stored last.
    pub stored: FxHashMap<(Cell, usize), Node>,
    /// By a cell and a block, the value on entry to the block.
    pub on_entry: FxHashMap<(Cell, usize), Node>,
    /// The entries of `on_entry` that are not yet joined to the stores that reach them.
    pub unresolved: Vec<(Cell, usize)>,
}

pub struct Builder<'a, 'b> {
    pub module: &'b Module<'a>,
    pub program: &'b Program<'a, 'b>,
    pub instance: &'b Instance,
    pub blocks: &'b Blocks<'a>,
    pub among: Among,
    pub graph: &'b mut Graph<'a>,
    pub fields: &'b Fields,
    pub coarse_cells: &'b mut FxHashMap<Cell, Node>,
    pub part: Part<'a>,
    /// The nodes of each value that has been asked for. A value that nothing needs gets none.
    pub values: FxHashMap<Id, Range<Node>>,
    /// The values that have nodes, and no edges yet.
    pub unexpanded: Vec<Id>,
    pub memory: Memory,
    /// The block that is being read.
    pub block: usize,
}

impl Builder<'_, '_> {
    /// The node that diverges if only part of the group may run a block together.
    pub fn runs(&self, block: usize) -> Node {
        self.part.nodes.start + control::runs(block)
    }

    /// The node that diverges with the condition of a block's terminator.
    pub fn branch(&self, block: usize) -> Node {
        self.part.nodes.start + control::branch(block)
    }

    /// Makes nodes diverge if only part of the group may run the current block.
    pub fn depend_on_block(&mut self, nodes: Range<Node>) {
        self.graph.connect_all(only(self.runs(self.block)), nodes);
    }

    pub fn value(&mut self, id: Id) -> Range<Node> {
        let nodes = self.values.entry(id).or_insert_with(|| {
            self.unexpanded.push(id);
            let count = self.module.type_of(id).map_or(1, |ty| self.fields.count(ty));
            self.graph.add_nodes(count)
        });
        nodes.clone()
    }

    pub fn mark(&mut self, nodes: Range<Node>, source: Source) {
        self.part.sources.extend(nodes.map(|node| (node, source)));
    }
}
