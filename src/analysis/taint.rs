//! Spreads divergence from its sources along the graph's edges.

use super::{
    graph::{Edge, Graph, Node, Precision},
    sources::Source,
};
use crate::find::Position;
use std::collections::VecDeque;

/// How divergence came to a node, by the shortest way.
#[derive(Clone, Copy)]
pub struct Taint<'a, 'b> {
    pub source: Source,
    /// The last branch on its way, within the node's own function.
    pub branch: Option<&'b Position<'a>>,
    /// The call by which it left the function where it arose.
    pub call: Option<&'b Position<'a>>,
}

fn branch_at<'a, 'b>(graph: &'b Graph<'a>, node: Node) -> Option<&'b Position<'a>> {
    let branches = &graph.parts[graph.owner(node)].branches;
    let index = branches.binary_search_by_key(&node, |branch| branch.node).ok()?;
    Some(&branches[index].at)
}

/// The call of which a node is an argument.
fn call_at<'a, 'b>(graph: &'b Graph<'a>, argument: Node) -> Option<&'b Position<'a>> {
    let calls = &graph.parts[graph.owner(argument)].calls;
    let index = calls.partition_point(|call| call.arguments.end <= argument);
    Some(&calls.get(index)?.at)
}

/// The taint of each node that may diverge.
pub fn spread<'a, 'b>(graph: &'b Graph<'a>) -> Vec<Option<Taint<'a, 'b>>> {
    let sources = graph.parts.iter().flat_map(|part| &part.sources);
    let mut work: VecDeque<(Node, Taint)> =
        sources.map(|&(node, source)| (node, Taint { source, branch: None, call: None })).collect();
    let mut taints = vec![None; graph.rules.len()];
    while let Some((node, mut taint)) = work.pop_front() {
        if taints[node].is_some() {
            continue;
        }
        taint.branch = branch_at(graph, node).or(taint.branch);
        taints[node] = Some(taint);
        for (edge, next) in graph.edges(node) {
            let next_taint = match edge {
                Edge::Enter => {
                    let call = taint.call.or_else(|| call_at(graph, node));
                    Taint { branch: None, call, ..taint }
                }
                // In the fine analysis, the callee's summary has already done this edge's work.
                Edge::Leave if graph.precision == Precision::Fine => continue,
                Edge::Leave => Taint { branch: None, call: None, ..taint },
                Edge::Copy | Edge::Operand | Edge::Use | Edge::Through => taint,
            };
            work.push_back((next, next_taint));
        }
    }
    taints
}
