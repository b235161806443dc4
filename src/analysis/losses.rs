//! Gives each node its `Affine`, and makes a source of each place where the local id is lost.
//!
//! An id is not a source of divergence by itself, since `global - local` and `global / size` are
//! uniform. It becomes one where it meets an instruction that neither keeps its description nor
//! cancels it. After this step, to say that a node diverges is to say that its *rest* does.

use super::{
    graph::{Edge, Graph, Node, Rule},
    integers::{Affine, Extents},
    sources::Source,
};
use rustc_hash::FxHashMap;
use spirv_group_builtins::spirv::BuiltIn;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Value {
    affine: Affine,
    /// The built-in that its id came from, for messages.
    built_in: Option<Source>,
}

const OPAQUE: Value = Value { affine: Affine::OPAQUE, built_in: None };

/// What an edge brings to its end.
enum Carried {
    /// Not every operand has a value yet.
    Pending,
    /// The edge carries no values, or the id has no description at its end.
    Lost,
    Value(Value),
}

struct Solver<'a> {
    graph: &'a Graph<'a>,
    /// By instance.
    extents: &'a [Extents],
    /// Each node's instance.
    owners: Vec<u32>,
    /// Each node's index in `distinct_values`. It is `None` until something reaches the node.
    values: Vec<Option<u32>>,
    /// Few values are different, and each is large, so each is stored once.
    distinct_values: Vec<Value>,
    indices: FxHashMap<Value, u32>,
}

impl Solver<'_> {
    fn get(&self, node: Node) -> Option<Value> {
        Some(self.distinct_values[self.values[node]? as usize])
    }

    fn set(&mut self, node: Node, value: Value) {
        let index = *self.indices.entry(value).or_insert_with(|| {
            self.distinct_values.push(value);
            self.distinct_values.len() as u32 - 1
        });
        self.values[node] = Some(index);
    }

    fn extents(&self, node: Node) -> Extents {
        self.extents[self.owners[node] as usize]
    }

    fn carried(&self, from: Node, edge: Edge, to: Node) -> Carried {
        match (edge, self.graph.rules[to]) {
            (Edge::Operand, Rule::Arithmetic(index)) => {
                let arithmetic = self.graph.arithmetic[index];
                let [Some(left), Some(right)] = arithmetic.operands.map(|node| self.get(node))
                else {
                    return Carried::Pending;
                };
                let built_in = if left.affine.has_id() { left.built_in } else { right.built_in };
                let operands = [left.affine, right.affine];
                match Affine::apply(arithmetic.op, operands, arithmetic.bits, self.extents(to)) {
                    Some(affine) => Carried::Value(Value { affine, built_in }),
                    None => Carried::Lost,
                }
            }
            // A description means nothing in a workgroup of another size.
            (Edge::Copy | Edge::Enter | Edge::Leave, _)
                if self.extents(from) == self.extents(to) =>
            {
                self.get(from).map_or(Carried::Pending, Carried::Value)
            }
            _ => Carried::Lost,
        }
    }

    /// This ends, because a value only ever becomes less exact, and can do so only a few times.
    fn settle(&mut self, mut work: Vec<Node>) {
        let graph = self.graph;
        while let Some(from) = work.pop() {
            for (edge, to) in graph.edges(from).filter(|(edge, _)| *edge != Edge::Use) {
                let new = match self.carried(from, edge, to) {
                    Carried::Pending => continue,
                    Carried::Lost => OPAQUE,
                    Carried::Value(value) => value,
                };
                let old = self.get(to).map(|old| old.affine);
                let affine = old.map_or(new.affine, |old| old.join(new.affine));
                if old != Some(affine) {
                    self.set(to, Value { affine, ..new });
                    work.push(to);
                }
            }
        }
    }

    fn solve(&mut self) {
        let mut work = Vec::new();
        for (node, rule) in self.graph.rules.iter().enumerate().rev() {
            let value = match *rule {
                Rule::Opaque => OPAQUE,
                Rule::Known(index) => {
                    let (affine, built_in) = self.graph.known[index];
                    Value { affine, built_in }
                }
                Rule::CopyOf(_) | Rule::Merge | Rule::Arithmetic(_) => continue,
            };
            self.set(node, value);
            work.push(node);
        }
        self.settle(work);

        // Whatever nothing reached comes from a variable that is never written.
        let nodes = 0..self.values.len();
        let unreached: Vec<Node> = nodes.filter(|node| self.values[*node].is_none()).collect();
        for node in &unreached {
            self.set(*node, OPAQUE);
        }
        self.settle(unreached);
    }

    /// Whether the value at an edge's end accounts for the id at its start.
    fn keeps_id(&self, from: Node, edge: Edge, to: Node) -> bool {
        match (self.carried(from, edge, to), self.get(to)) {
            (Carried::Value(brought), Some(end)) => brought.affine.has_same_id(end.affine),
            _ => false,
        }
    }

    fn losses(&self) -> Vec<(Node, Source)> {
        let mut losses = Vec::new();
        for from in 0..self.values.len() {
            let Some(value) = self.get(from).filter(|value| value.affine.has_id()) else {
                continue;
            };
            for (edge, to) in self.graph.edges(from) {
                if !self.keeps_id(from, edge, to) {
                    // A callee's other callers are not to blame for this one's argument.
                    let node = if edge == Edge::Enter { from } else { to };
                    losses.push((
                        node,
                        value.built_in.unwrap_or(Source::BuiltIn(BuiltIn::LocalInvocationId)),
                    ));
                }
            }
        }
        losses
    }
}

/// `extents` has one entry for each instance.
pub fn mark(graph: &mut Graph, extents: &[Extents]) {
    if !graph.known.iter().any(|(value, _)| value.has_id()) {
        return;
    }
    let mut owners = vec![0; graph.rules.len()];
    for (instance, part) in (0..).zip(&graph.parts) {
        owners[part.nodes.clone()].fill(instance);
    }
    let mut solver = Solver {
        graph,
        extents,
        values: vec![None; owners.len()],
        owners,
        distinct_values: Vec::new(),
        indices: FxHashMap::default(),
    };
    solver.solve();
    for (node, source) in solver.losses() {
        let instance = graph.owner(node);
        graph.parts[instance].sources.push((node, source));
    }
}
