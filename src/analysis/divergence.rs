//! Finds the sites that only part of a workgroup may reach.
//!
//! Each function is read once. On the way up the call graph it is summed up for its callers, so that
//! a helper which gets a varying argument in one call is not blamed in another. On the way down,
//! what varies at each call spreads into the callee.

use super::{
    calls::Graph as Calls,
    dependence::{self, CallSite, Context, Dependence, Graph, Input, Node, Summary},
    sources::Sources,
};
use crate::{
    find::{Found, Position},
    module::Module,
};
use spirv_group_builtins::spirv::Op;
use std::collections::{HashMap, VecDeque};

/// Why invocations may part.
#[derive(Clone, Copy)]
struct Cause<'a, 'b> {
    value: &'b str,
    branch: Option<Position<'a>>,
}

pub struct Divergence<'a> {
    pub branch: Position<'a>,
    /// What makes its condition differ, as in "the built-in LocalInvocationIndex".
    pub value: String,
    /// The call that the branch decides: the site itself, or one that leads to it.
    pub call: Position<'a>,
}

/// For each node, the nearest seed that reaches it, with the last branch on the way.
fn spread<'a, 'b>(
    graph: &Graph<'a>,
    seeds: impl Iterator<Item = (Node, &'b str)>,
) -> Vec<Option<Cause<'a, 'b>>> {
    let mut causes = vec![None; graph.edges.len()];
    let mut work: VecDeque<_> =
        seeds.map(|(node, value)| (node, Cause { value, branch: None })).collect();
    while let Some((node, cause)) = work.pop_front() {
        if causes[node].is_none() {
            let cause =
                Cause { branch: graph.branches.get(&node).copied().or(cause.branch), ..cause };
            causes[node] = Some(cause);
            work.extend(graph.edges[node].iter().map(|next| (*next, cause)));
        }
    }
    causes
}

fn own_sources<'b>(graph: &'b Graph) -> impl Iterator<Item = (Node, &'b str)> {
    graph.sources.iter().map(|(node, name)| (*node, name.as_str()))
}

/// Each input has a bit, and those past the last bit share it. A node's bits only grow, so it is
/// visited a bounded number of times.
fn summarise(graph: &Graph) -> Summary {
    let bit = |number: usize| 1u128 << number.min(127);
    let mut masks = vec![0u128; graph.edges.len()];
    let mut work: VecDeque<(Node, u128)> =
        graph.inputs.values().enumerate().map(|(at, node)| (*node, bit(at))).collect();
    while let Some((node, mask)) = work.pop_front() {
        if masks[node] | mask != masks[node] {
            masks[node] |= mask;
            work.extend(graph.edges[node].iter().map(|next| (*next, masks[node])));
        }
    }
    let causes = spread(graph, own_sources(graph));
    let dependence = |node: Node| Dependence {
        inputs: graph
            .inputs
            .keys()
            .enumerate()
            .filter(|(at, _)| masks[node] & bit(*at) != 0)
            .map(|(_, own)| *own)
            .collect(),
        source: causes[node].map(|cause| cause.value.to_owned()),
    };
    Summary {
        inputs: graph.inputs.keys().copied().collect(),
        result: graph.result.iter().copied().map(dependence).collect(),
        writes: graph.writes.iter().map(|(input, node)| (*input, dependence(*node))).collect(),
    }
}

/// By the offset of the site or subgroup barrier.
pub fn divergence<'a>(
    module: &Module<'a>,
    found: &Found<'a>,
    calls: &Calls,
) -> HashMap<usize, Divergence<'a>> {
    let positions = || found.sites.iter().map(|site| &site.at).chain(&found.subgroup_barriers);
    let reaches = calls.reaching(positions().map(|at| at.function));
    let callers = || (0..reaches.len()).filter(|function| reaches[*function]);
    let branches = |function: usize| {
        let mut code = module.instructions(module.functions[function].span.clone());
        code.any(|instruction| matches!(instruction.op(), Some(Op::BranchConditional | Op::Switch)))
    };
    if !callers().any(branches) {
        return HashMap::new();
    }
    let is_relevant = calls.reached_from(callers().map(|function| (function, ())));
    let has_code = module.functions.iter().map(|function| function.code_start.is_some());
    let is_relevant: Vec<bool> = is_relevant
        .iter()
        .zip(has_code)
        .map(|(reached, has_code)| reached.is_some() && has_code)
        .collect();
    let sites = found.sites.iter().map(|site| (site.at.instruction.at, Some(site)));
    let watched =
        sites.chain(found.subgroup_barriers.iter().map(|at| (at.instruction.at, None))).collect();
    let mut context =
        Context { module, sources: Sources::new(module), watched, summaries: HashMap::new() };
    let mut graphs = Vec::new();
    for function in calls.bottom_up(&is_relevant) {
        let graph = dependence::build(&context, function);
        context.summaries.insert(function, summarise(&graph));
        graphs.extend(reaches[function].then_some((function, graph)));
    }

    let mut entries = HashMap::<usize, (Option<(Cause, Position)>, Vec<(Input, &str)>)>::new();
    let mut divergent = HashMap::new();
    for (function, graph) in graphs.iter().rev() {
        let (entered, varying) = entries.remove(function).unwrap_or_default();
        let seeds = varying
            .into_iter()
            .filter_map(|(input, value)| Some((*graph.inputs.get(&input)?, value)));
        let causes = spread(graph, own_sources(graph).chain(seeds));
        let parted =
            |at: &Position<'a>, runs: Node| entered.or(causes[runs].map(|cause| (cause, *at)));
        for CallSite { callee, at, runs, given } in &graph.calls {
            let (control, inputs) = entries.entry(*callee).or_default();
            *control = control.or(parted(at, *runs));
            inputs.extend(
                given.iter().filter_map(|(input, node)| Some((*input, causes[*node]?.value))),
            );
        }
        for (at, runs) in &graph.watched {
            if let Some((Cause { value, branch: Some(branch) }, call)) = parted(at, *runs) {
                divergent.insert(
                    at.instruction.at,
                    Divergence { branch, value: value.to_owned(), call },
                );
            }
        }
    }
    divergent
}
