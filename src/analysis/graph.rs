//! The dependence graph. An edge says that if its start differs between invocations, so may its end.
//!
//! A node is one scalar of a value or of a variable at some point, a branch, or whether a block runs.

use super::{affine::Affine, sources::Source};
use crate::find::Position;
use spirv_group_builtins::{Id, spirv::Op};
use std::ops::Range;

pub type Node = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    /// The end is the start, or one of several such.
    Copy,
    /// The end's `Rule::Binary` names the start.
    Operand,
    /// The end depends on the start in any other way.
    Use,
    /// From an argument to the callee's input. Only values cross it: `Through` does the rest.
    Enter,
    /// From a callee's output to the call's result, likewise.
    Leave,
    /// From an argument to a result of the same call, as the callee's summary says.
    Through,
}

/// Where a node's value comes from.
#[derive(Clone, Copy, Debug)]
pub enum Rule {
    Opaque,
    /// From the edges that copy to it.
    Copies,
    /// The entry of `Graph::known` with this number.
    Known(u32),
    Binary(Op, u32, u32),
}

/// A scalar of something that a function gets from its caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Port {
    Argument(usize, usize),
    Pointee(usize, usize),
    Global(Id, usize),
    Result(usize),
}

pub struct CallSite<'a> {
    pub callee: usize,
    pub at: Position<'a>,
    /// Whether its block runs.
    pub runs: Node,
    /// One for each of the callee's inputs.
    pub given: Range<Node>,
    /// One for each of its outputs.
    pub taken: Range<Node>,
}

/// A site or a subgroup barrier.
pub struct Watched<'a> {
    pub at: Position<'a>,
    pub runs: Node,
    /// The operands that must be the same everywhere, by their names.
    pub operands: Vec<(&'static str, Node)>,
}

#[derive(Default)]
pub struct Function<'a> {
    pub nodes: Range<Node>,
    pub inputs: Vec<(Port, Node)>,
    pub outputs: Vec<(Port, Node)>,
    pub sources: Vec<(Node, Source)>,
    /// In the order of their nodes, each with whether it decides if a site is reached.
    pub branches: Vec<(Node, Position<'a>, bool)>,
    pub calls: Vec<CallSite<'a>>,
    pub watched: Vec<Watched<'a>>,
}

#[derive(Default)]
pub struct Graph<'a> {
    /// By function number. Those that matter to no site are empty.
    pub functions: Vec<Function<'a>>,
    pub rules: Vec<Rule>,
    /// Constants and built-ins.
    pub known: Vec<(Affine, Option<Source>)>,
    /// Each node's edges are a chain through `edges`, whose links count from 1.
    heads: Vec<u32>,
    edges: Vec<(u32, Edge, u32)>,
}

impl Graph<'_> {
    pub fn add(&mut self, count: usize) -> Range<Node> {
        let first = self.rules.len();
        self.rules.resize(first + count, Rule::Opaque);
        self.heads.resize(first + count, 0);
        first..first + count
    }

    pub fn connect(&mut self, from: Node, edge: Edge, to: Node) {
        if matches!(edge, Edge::Copy | Edge::Enter | Edge::Leave) {
            self.rules[to] = Rule::Copies;
        }
        self.edges.push((to as u32, edge, self.heads[from]));
        self.heads[from] = self.edges.len() as u32;
    }

    /// Makes each of `to` depend on each of `from`, by way of one node where that saves edges.
    pub fn uses(&mut self, from: Range<Node>, to: Range<Node>) {
        if from.len() > 1 && to.len() > 1 {
            let hub = self.add(1);
            self.uses(from, hub.clone());
            return self.uses(hub, to);
        }
        from.for_each(|from| to.clone().for_each(|to| self.connect(from, Edge::Use, to)));
    }

    /// Scalar to scalar, if they have as many.
    pub fn pairs(&mut self, from: Range<Node>, edge: Edge, to: Range<Node>) {
        match from.len() == to.len() {
            true => from.zip(to).for_each(|(from, to)| self.connect(from, edge, to)),
            false => self.uses(from, to),
        }
    }

    pub fn know(&mut self, node: Node, value: Affine, source: Option<Source>) {
        self.rules[node] = Rule::Known(self.known.len() as u32);
        self.known.push((value, source));
    }

    pub fn edges(&self, from: Node) -> impl Iterator<Item = (Edge, Node)> {
        let link = |number: u32| self.edges.get(number.checked_sub(1)? as usize);
        std::iter::successors(link(self.heads[from]), move |(.., next)| link(*next))
            .map(|(to, edge, _)| (*edge, *to as Node))
    }

    /// The ends of the edges that stay within a function.
    pub fn dependents(&self, from: Node) -> impl Iterator<Item = Node> {
        self.edges(from)
            .filter(|(edge, _)| !matches!(edge, Edge::Enter | Edge::Leave))
            .map(|(_, to)| to)
    }
}
