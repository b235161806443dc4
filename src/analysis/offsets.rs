//! Follows the local id through arithmetic, and makes a source of each place where it is lost.
//!
//! An id is no source by itself, since `global - local` and `global / size` are uniform. It becomes
//! one where it meets an instruction that neither keeps its form nor cancels it.

use super::{
    affine::Affine,
    extents::Extents,
    graph::{Edge, Graph, Node, Rule},
    sources::Source,
};

/// A node's value, with the built-in that its id came from.
type Value = (Affine, Option<Source>);

struct Solver<'a, 'b> {
    graph: &'b Graph<'a>,
    /// Each node's function. A constant has the first that used it.
    owners: Vec<u32>,
    extents: &'b [Extents],
    /// `None` until something reaches it.
    values: Vec<Option<Value>>,
}

impl Solver<'_, '_> {
    fn extents(&self, node: Node) -> Extents {
        self.extents[self.owners[node] as usize]
    }

    /// What an edge brings to its end. Within that, `None` if the form is lost on the way.
    fn carried(&self, from: Node, edge: Edge, to: Node) -> Option<Option<Value>> {
        match (edge, self.graph.rules[to]) {
            (Edge::Operand, Rule::Binary(op, a, b)) => {
                let (a, b) = (self.values[a as usize]?, self.values[b as usize]?);
                let source = if a.0.has_id() { a.1 } else { b.1 };
                Some(Affine::apply(op, a.0, b.0, self.extents(to)).map(|own| (own, source)))
            }
            (Edge::Copy, _) => Some(self.values[from]),
            (Edge::Enter | Edge::Leave, _) => {
                Some(self.values[from].filter(|_| self.extents(from) == self.extents(to)))
            }
            (Edge::Use | Edge::Through | Edge::Operand, _) => None,
        }
    }

    /// A value only ever grows less exact, and each step at least halves its multiple.
    fn settle(&mut self, mut work: Vec<Node>) {
        while let Some(from) = work.pop() {
            for (edge, to) in self.graph.edges(from) {
                let Some(new) = self.carried(from, edge, to) else { continue };
                let (new, source) = new.unwrap_or((Affine::OPAQUE, None));
                let old = self.values[to].map(|(old, _)| old);
                let joined = old.map_or(new, |old| old.join(new));
                if old != Some(joined) {
                    self.values[to] = Some((joined, source));
                    work.push(to);
                }
            }
        }
    }

    /// Whether the end's value accounts for the id that the start has.
    fn keeps(&self, from: Node, edge: Edge, to: Node) -> bool {
        let brought = self.carried(from, edge, to).flatten().zip(self.values[to]);
        edge == Edge::Through
            || brought.is_some_and(|(new, end)| new.0.coefficients == end.0.coefficients)
    }
}

pub fn mark_losses(graph: &mut Graph, extents: &[Extents]) {
    if !graph.known.iter().any(|(value, _)| value.has_id()) {
        return;
    }
    let mut owners = vec![0; graph.rules.len()];
    (0..).zip(&graph.functions).for_each(|(number, own)| owners[own.nodes.clone()].fill(number));
    let start = |rule: &Rule| match *rule {
        Rule::Opaque => Some((Affine::OPAQUE, None)),
        Rule::Known(at) => Some(graph.known[at as usize]),
        Rule::Copies | Rule::Binary(..) => None,
    };
    let mut solver =
        Solver { values: graph.rules.iter().map(start).collect(), graph, owners, extents };
    let nodes = 0..solver.values.len();
    solver.settle(nodes.clone().rev().filter(|node| solver.values[*node].is_some()).collect());
    // What nothing reached is a variable that is never written, and may be anything.
    let unreached: Vec<Node> =
        nodes.clone().filter(|node| solver.values[*node].is_none()).collect();
    unreached.iter().for_each(|node| solver.values[*node] = Some((Affine::OPAQUE, None)));
    solver.settle(unreached);

    let mut losses = Vec::new();
    for from in nodes {
        let Some((_, Some(source))) = solver.values[from].filter(|(own, _)| own.has_id()) else {
            continue;
        };
        for (edge, to) in graph.edges(from).filter(|(edge, to)| !solver.keeps(from, *edge, *to)) {
            // A callee's other callers are not to blame for this one's argument.
            let node = if edge == Edge::Enter { from } else { to };
            losses.push((solver.owners[node], node, source));
        }
    }
    for (function, node, source) in losses {
        graph.functions[function as usize].sources.push((node, source));
    }
}
