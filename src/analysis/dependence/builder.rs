//! The state of one function's part of the graph while it is built.

use super::fields::Fields;
use crate::{
    analysis::{
        extents::Workgroups,
        graph::{Function, Graph, Node},
        sources::{Among, Source},
    },
    find::Found,
    module::Module,
};
use rustc_hash::FxHashMap;
use spirv_group_builtins::Id;
use std::ops::Range;

/// What is the same for every function.
pub struct Context<'a, 'b> {
    pub module: &'b Module<'a>,
    pub found: &'b Found<'a>,
    pub workgroups: &'b Workgroups,
    /// Whether each function leads to a site.
    pub reaches: &'b [bool],
    pub among: Among,
}

/// A field of a variable of one invocation's own.
pub type Cell = (Id, usize);

/// What a pointer points into.
#[derive(Clone)]
pub struct Target {
    pub variable: Id,
    pub fields: Range<usize>,
    /// What it points to, if that covers those fields whole, and is not some part of them.
    pub ty: Option<Id>,
}

/// What is known of a function's own variables.
#[derive(Default)]
pub struct Memory {
    pub parameters: FxHashMap<Id, usize>,
    pub targets: FxHashMap<Id, Target>,
    /// A cell's latest value in a block, and its value on entry to one.
    pub latest: FxHashMap<(Cell, usize), Node>,
    pub entering: FxHashMap<(Cell, usize), Node>,
    pub unresolved: Vec<(Cell, usize, Node)>,
}

pub struct Builder<'a, 'b> {
    pub context: &'b Context<'a, 'b>,
    pub fields: Fields,
    pub graph: Graph<'a>,
    /// Each id's first node, plus one.
    pub first_nodes: Vec<u32>,
    /// Values that have nodes and no edges yet. A value that nothing asks about gets neither.
    pub pending: Vec<Id>,
    pub number: usize,
    pub function: Function<'a>,
    pub memory: Memory,
    /// The block being read.
    pub block: usize,
}

impl Builder<'_, '_> {
    /// Whether a block runs. The next node is the block's branch.
    pub fn runs(&self, block: usize) -> Range<Node> {
        let node = self.function.nodes.start + 2 * block;
        node..node + 1
    }

    /// Whether a block runs, and its branch.
    pub fn exit(&self, block: usize) -> Range<Node> {
        let node = self.runs(block).start;
        node..node + 2
    }

    pub fn value(&mut self, id: Id) -> Range<Node> {
        let count = self.context.module.type_of(id).map_or(1, |ty| self.fields.count(ty));
        let Some(first) = self.first_nodes.get_mut(id.0 as usize) else { return 0..0 };
        if *first == 0 {
            *first = self.graph.add(count).start as u32 + 1;
            self.pending.push(id);
        }
        *first as Node - 1..*first as Node - 1 + count
    }

    pub fn mark(&mut self, nodes: Range<Node>, source: Source) {
        self.function.sources.extend(nodes.map(|node| (node, source)));
    }
}
