//! Joins each call's arguments to its results, so that every call is judged by its own arguments.
//!
//! A helper that is given a divergent argument in one call may still give a uniform result in
//! another. So divergence never leaves a function along the edges from its outputs. Instead each
//! function is summed up once, callees first, and every call of it gets a copy of that summary.

use super::{
    graph::{Edge, Graph, Node, OverBudget, Part},
    sources::Source,
};
use std::{collections::VecDeque, ops::Range};

/// A set of a function's inputs. The inputs from `SHARED_BIT` on all have that one bit.
type Inputs = u128;
const SHARED_BIT: usize = Inputs::BITS as usize - 1;

/// What one output of a function depends on.
#[derive(Clone, Copy, Default)]
struct Dependence {
    inputs: Inputs,
    /// A source inside the function that reaches it.
    source: Option<Source>,
}

/// The dependence of each of a function's outputs.
fn summarise(graph: &Graph, part: &Part) -> Vec<Dependence> {
    if part.outputs.is_empty() {
        return Vec::new();
    }
    let from_inputs = part.inputs.iter().enumerate().map(|(position, (_, node))| {
        (*node, Dependence { inputs: 1 << position.min(SHARED_BIT), source: None })
    });
    let from_sources = (part.sources.iter())
        .map(|(node, source)| (*node, Dependence { inputs: 0, source: Some(*source) }));

    // A node's dependence only grows, so each node is passed on a bounded number of times.
    let mut dependences = vec![Dependence::default(); part.nodes.len()];
    let mut work: VecDeque<(Node, Dependence)> = from_inputs.chain(from_sources).collect();
    while let Some((node, new)) = work.pop_front() {
        let known = &mut dependences[node - part.nodes.start];
        // An output that has a source diverges anyway, so its inputs no longer matter.
        let adds_nothing = new.inputs & !known.inputs == 0 && new.source.is_none();
        if known.source.is_some() || adds_nothing {
            continue;
        }
        known.inputs |= new.inputs;
        known.source = new.source;
        let inside =
            graph.edges(node).filter(|(edge, _)| !matches!(edge, Edge::Enter | Edge::Leave));
        work.extend(inside.map(|(_, next)| (next, *known)));
    }
    part.outputs.iter().map(|(_, node)| dependences[node - part.nodes.start]).collect()
}

/// Makes a call's result depend on the arguments that the callee's output does.
fn connect_arguments(graph: &mut Graph, arguments: Range<Node>, inputs: Inputs, result: Node) {
    let mut remaining = inputs;
    while remaining != 0 {
        let position = remaining.trailing_zeros() as usize;
        remaining &= remaining - 1;
        let count = if position == SHARED_BIT { usize::MAX } else { 1 };
        for argument in arguments.clone().skip(position).take(count) {
            graph.connect(argument, Edge::Through, result);
        }
    }
}

pub fn connect_calls(graph: &mut Graph) -> Result<(), OverBudget> {
    let mut summaries: Vec<Vec<Dependence>> = Vec::new();
    for instance in 0..graph.parts.len() {
        let mut part = std::mem::take(&mut graph.parts[instance]);
        for call in &part.calls {
            for (dependence, result) in summaries[call.callee].iter().zip(call.results.clone()) {
                match dependence.source {
                    Some(source) => part.sources.push((result, source)),
                    None => {
                        connect_arguments(graph, call.arguments.clone(), dependence.inputs, result);
                    }
                }
                graph.check_budget()?;
            }
        }
        summaries.push(summarise(graph, &part));
        graph.parts[instance] = part;
    }
    Ok(())
}
