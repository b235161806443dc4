//! The dependence graph. An edge says that if its start diverges, so may its end.
//!
//! A node is one scalar of a value, one scalar of a variable at some point, a branch, or whether a
//! block runs.

use super::{integers::Affine, sources::Source};
use crate::find::Position;
use spirv_group_builtins::{Id, spirv::Op};
use std::ops::Range;

pub type Node = usize;

/// The range that holds just this node.
pub fn only(node: Node) -> Range<Node> {
    node..node + 1
}

/// How finely variables and calls are followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// A load sees only the stores that can reach it, and each call of a function is judged by its
    /// own arguments. The graph can grow with the product of variables and blocks, or of variables
    /// and calls, so it has a budget.
    Fine,
    /// A load sees every store to its variable, and all the calls of a function are judged
    /// together. The graph grows only with the module.
    Coarse,
}

/// The fine analysis has used up its budget.
pub struct OverBudget;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    /// The end has the start's value, or the value of one of several such starts.
    Copy,
    /// The end is a `Rule::Arithmetic`, and the start is one of its operands.
    Operand,
    /// The end depends on the start in any other way.
    Use,
    /// A copy from a call's argument to the callee's input.
    Enter,
    /// A copy from a callee's output to the call's result.
    Leave,
    /// From an argument to a result of the same call, as the callee's summary says.
    Through,
}

/// An instruction on integers or booleans whose operands have `bits` bits.
#[derive(Clone, Copy, Debug)]
pub struct Arithmetic {
    pub op: Op,
    pub bits: u32,
    /// An instruction with one operand has it twice.
    pub operands: [Node; 2],
}

/// Where a node's value comes from.
#[derive(Clone, Copy, Debug)]
pub enum Rule {
    /// Nothing is known of it.
    Opaque,
    /// Just this node copies to it.
    CopyOf(Node),
    /// Several nodes copy to it.
    Merge,
    /// It is the entry of `Graph::known` with this index.
    Known(usize),
    /// It is the entry of `Graph::arithmetic` with this index.
    Arithmetic(usize),
}

/// One scalar of something that passes between a function and its callers. Parameters are named by
/// their positions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Port {
    Argument { parameter: usize, field: usize },
    Pointee { parameter: usize, field: usize },
    Global { variable: Id, field: usize },
    Result { field: usize },
}

pub struct CallSite<'a> {
    /// The index of the instance that it calls.
    pub callee: usize,
    pub at: Position<'a>,
    /// Whether its block runs.
    pub runs: Node,
    /// One node for each of the callee's inputs.
    pub arguments: Range<Node>,
    /// One node for each of the callee's outputs.
    pub results: Range<Node>,
}

/// A site or a subgroup barrier.
pub struct Watched<'a> {
    pub at: Position<'a>,
    pub runs: Node,
    /// The scalars of the operands that must be uniform, each with its operand's name.
    pub operands: Vec<(&'static str, Node)>,
}

/// A terminator that chooses its successor at run time.
pub struct Branch<'a> {
    pub at: Position<'a>,
    /// The node that diverges with its condition.
    pub node: Node,
    /// The value of its condition.
    pub condition: Node,
    /// Whether its block runs.
    pub runs: Node,
    pub decides_site: bool,
}

/// The part of the graph for one instance of a function.
#[derive(Default)]
pub struct Part<'a> {
    /// It starts with the nodes of its `Control`.
    pub nodes: Range<Node>,
    pub inputs: Vec<(Port, Node)>,
    pub outputs: Vec<(Port, Node)>,
    /// The nodes that diverge whatever else does.
    pub sources: Vec<(Node, Source)>,
    /// Both of these are in the order of their nodes.
    pub branches: Vec<Branch<'a>>,
    pub calls: Vec<CallSite<'a>>,
    pub watched: Vec<Watched<'a>>,
    /// Each terminator that has an exit, with the node that diverges if only some may take that.
    pub exits: Vec<(Position<'a>, Node)>,
}

/// An edge, in the chain of those that start at one node.
struct Link {
    edge: Edge,
    to: u32,
    /// The next link's index plus one, or 0 at the end of the chain.
    next: u32,
}

pub struct Graph<'a> {
    pub precision: Precision,
    /// One for each instance, in the same order.
    pub parts: Vec<Part<'a>>,
    /// One for each node.
    pub rules: Vec<Rule>,
    /// The values of constants and built-ins, each with the built-in that it is.
    pub known: Vec<(Affine, Option<Source>)>,
    pub arithmetic: Vec<Arithmetic>,
    /// For each node, the index of its first link plus one, or 0.
    first_links: Vec<u32>,
    links: Vec<Link>,
    /// How many nodes and edges the fine analysis may have.
    budget: usize,
}

impl Graph<'_> {
    pub fn new(precision: Precision, budget: usize) -> Self {
        Self {
            precision,
            parts: vec![],
            rules: vec![],
            known: vec![],
            arithmetic: vec![],
            first_links: vec![],
            links: vec![],
            budget,
        }
    }

    pub fn check_budget(&self) -> Result<(), OverBudget> {
        let is_over = self.rules.len() + self.links.len() > self.budget;
        if is_over && self.precision == Precision::Fine { Err(OverBudget) } else { Ok(()) }
    }

    pub fn add_nodes(&mut self, count: usize) -> Range<Node> {
        let first = self.rules.len();
        self.rules.resize(first + count, Rule::Opaque);
        self.first_links.resize(first + count, 0);
        first..first + count
    }

    pub fn add_node(&mut self) -> Node {
        self.add_nodes(1).start
    }

    pub fn connect(&mut self, from: Node, edge: Edge, to: Node) {
        if matches!(edge, Edge::Copy | Edge::Enter | Edge::Leave) {
            let is_first_copy = matches!(self.rules[to], Rule::Opaque);
            self.rules[to] = if is_first_copy { Rule::CopyOf(from) } else { Rule::Merge };
        }
        self.links.push(Link { edge, to: to as u32, next: self.first_links[from] });
        self.first_links[from] = self.links.len() as u32;
    }

    /// Makes each of `to` depend on each of `from`, by way of one node where that saves edges.
    pub fn connect_all(&mut self, mut from: Range<Node>, to: Range<Node>) {
        if from.len() > 1 && to.len() > 1 {
            let hub = only(self.add_node());
            self.connect_all(from, hub.clone());
            from = hub;
        }
        for start in from {
            for end in to.clone() {
                self.connect(start, Edge::Use, end);
            }
        }
    }

    /// Connects scalar to scalar if there are as many of each, and otherwise all to all.
    pub fn connect_pairs(&mut self, from: Range<Node>, edge: Edge, to: Range<Node>) {
        if from.len() != to.len() {
            return self.connect_all(from, to);
        }
        for (start, end) in from.zip(to) {
            self.connect(start, edge, end);
        }
    }

    pub fn set_known(&mut self, node: Node, value: Affine, built_in: Option<Source>) {
        self.rules[node] = Rule::Known(self.known.len());
        self.known.push((value, built_in));
    }

    pub fn set_arithmetic(&mut self, node: Node, arithmetic: Arithmetic) {
        self.rules[node] = Rule::Arithmetic(self.arithmetic.len());
        self.arithmetic.push(arithmetic);
        for operand in arithmetic.operands {
            self.connect(operand, Edge::Operand, node);
        }
    }

    /// The edges that start at a node, each with its end.
    pub fn edges(&self, from: Node) -> impl Iterator<Item = (Edge, Node)> {
        let link = |number: u32| self.links.get(number.checked_sub(1)? as usize);
        std::iter::successors(link(self.first_links[from]), move |previous| link(previous.next))
            .map(|link| (link.edge, link.to as Node))
    }

    /// The index of the instance whose part holds a node.
    pub fn owner(&self, node: Node) -> usize {
        self.parts.partition_point(|part| part.nodes.end <= node)
    }
}
