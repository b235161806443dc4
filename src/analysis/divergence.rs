//! Finds the sites that only part of a group may reach, and the operands that differ within one.
//!
//! Each function is read once. On the way up the call graph it is summed up for its callers, so that
//! a helper which gets a varying argument in one call is not blamed in another. On the way down,
//! what varies at each call spreads into the callee.

use super::{
    blocks::Blocks,
    calls::Graph as Calls,
    dependence::{self, Context},
    extents::Workgroups,
    graph::{Edge, Function, Graph, Node},
    offsets,
    sources::{Among, Source},
};
use crate::{
    find::{Found, Position, Site},
    module::{Instruction, Module},
};
use spirv_group_builtins::spirv::Op;
use std::collections::{BTreeMap, VecDeque};

/// Why something may differ between invocations.
#[derive(Clone, Copy)]
pub struct Cause<'a> {
    pub source: Source,
    /// The last branch on its way.
    pub branch: Option<Position<'a>>,
    /// The call that it decides or is given to: the site itself, or one that leads to it.
    pub call: Position<'a>,
}

/// The maps are by the offset of a site or a subgroup barrier.
#[derive(Default)]
pub struct Divergence<'a> {
    pub control: BTreeMap<usize, Cause<'a>>,
    /// With the operand's name.
    pub operands: BTreeMap<usize, (&'static str, Cause<'a>)>,
    /// The branches that the group may not take together, each with whether it decides if a site is reached.
    #[cfg_attr(not(feature = "naga"), allow(dead_code))]
    pub branches: Vec<(Position<'a>, bool)>,
}

#[derive(Clone, Copy)]
struct Taint<'a, 'b> {
    source: Source,
    branch: Option<&'b Position<'a>>,
    /// The call by which it left the function where it arose.
    call: Option<&'b Position<'a>>,
}

impl<'a> Taint<'a, '_> {
    fn cause(self, call: Position<'a>) -> Cause<'a> {
        Cause { source: self.source, branch: self.branch.copied(), call }
    }
}

/// For each of a function's nodes, the nearest seed that reaches it.
fn spread<'a, 'b>(
    graph: &Graph,
    function: &'b Function<'a>,
    given: &[(Node, Taint<'a, 'b>)],
) -> impl Fn(Node) -> Option<Taint<'a, 'b>> + use<'a, 'b> {
    let own = function
        .sources
        .iter()
        .map(|&(node, source)| (node, Taint { source, branch: None, call: None }));
    let (mut work, first): (VecDeque<_>, _) =
        (own.chain(given.iter().copied()).collect(), function.nodes.start);
    let mut taints = vec![None; if work.is_empty() { 0 } else { function.nodes.len() }];
    while let Some((node, mut taint)) = work.pop_front() {
        if let Some(slot @ None) = taints.get_mut(node.wrapping_sub(first)) {
            let branch = function.branches.binary_search_by_key(&node, |own| own.0);
            taint.branch = branch.map_or(taint.branch, |at| Some(&function.branches[at].1));
            *slot = Some(taint);
            work.extend(graph.dependents(node).map(|next| (next, taint)));
        }
    }
    move |node| *taints.get(node.wrapping_sub(first))?
}

/// Each input has a bit, and those past the last bit share it.
fn bit(input: usize) -> u128 {
    1 << input.min(127)
}

/// For each output, the inputs that it depends on, and any source of the function's own. A node's
/// bits only grow, so it is visited a bounded number of times.
fn summarise(graph: &Graph, function: &Function) -> Vec<(u128, Option<Source>)> {
    if function.outputs.is_empty() {
        return Vec::new();
    }
    let (mut masks, first) = (vec![0u128; function.nodes.len()], function.nodes.start);
    let mut work: VecDeque<(Node, u128)> =
        function.inputs.iter().enumerate().map(|(at, (_, node))| (*node, bit(at))).collect();
    while let Some((node, new)) = work.pop_front() {
        if let Some(mask) =
            masks.get_mut(node.wrapping_sub(first)).filter(|mask| **mask | new != **mask)
        {
            *mask |= new;
            work.extend(graph.dependents(node).map(|next| (next, *mask)));
        }
    }
    let taint = spread(graph, function, &[]);
    function
        .outputs
        .iter()
        .map(|(_, node)| (masks[node - first], taint(*node).map(|own| own.source)))
        .collect()
}

/// Joins each call's arguments to its results.
fn pass_through_calls(graph: &mut Graph, order: &[usize]) {
    let mut summaries = vec![Vec::new(); graph.functions.len()];
    for &number in order {
        let mut function = std::mem::take(&mut graph.functions[number]);
        for call in &function.calls {
            for (&(mask, source), result) in summaries[call.callee].iter().zip(call.taken.clone()) {
                let given =
                    call.given.clone().enumerate().filter(|(at, _)| mask & bit(*at) != 0u128);
                given.for_each(|(_, argument)| graph.connect(argument, Edge::Through, result));
                function.sources.extend(Option::map(source, |source| (result, source)));
            }
        }
        summaries[number] = summarise(graph, &function);
        graph.functions[number] = function;
    }
}

/// Whether each function leads to a site or a subgroup barrier.
fn reaching(found: &Found, calls: &Calls) -> Vec<bool> {
    let positions = found.sites.iter().map(|site| &site.at).chain(&found.subgroup_barriers);
    calls.reaching(positions.map(|at| at.function))
}

fn has_uniform_operands(found: &Found) -> bool {
    found.sites.iter().any(|site| site.uniform_arguments().next().is_some())
}

impl<'a> Divergence<'a> {
    /// False if no value can matter to a site: none has an operand that must be uniform, and no branch
    /// decides whether one is reached. That is much quicker to find than what varies.
    pub fn is_possible(module: &Module, found: &Found, calls: &Calls) -> bool {
        let reaches = reaching(found, calls);
        let leads_to_site = |own: Instruction| {
            found.site(own).is_some()
                || found.is_subgroup_barrier(own)
                || own.is(Op::FunctionCall)
                    && module.function_number(own.id(3)).is_some_and(|callee| reaches[callee])
        };
        let has_conditional_call = |function| {
            let blocks = Blocks::new(module, function).list.into_iter();
            blocks
                .filter(|block| !block.deciders.is_empty())
                .any(|block| module.instructions(block.span).any(leads_to_site))
        };
        let mut callers = module.functions.iter().zip(&reaches).filter(|(_, reaches)| **reaches);
        has_uniform_operands(found) || callers.any(|(function, _)| has_conditional_call(function))
    }
    /// `runs` says which functions can run at all.
    pub fn new(
        module: &Module<'a>,
        found: &Found<'a>,
        calls: &Calls,
        runs: &[bool],
        among: Among,
    ) -> Self {
        let reaches = reaching(found, calls);
        let callers =
            || (0..reaches.len()).filter(|function| reaches[*function] && runs[*function]);
        let branches = |function: usize| {
            let mut code = module.instructions(module.functions[function].span.clone());
            code.any(|instruction| {
                matches!(instruction.op(), Some(Op::BranchConditional | Op::Switch))
            })
        };
        if !has_uniform_operands(found) && !callers().any(branches) {
            return Self::default();
        }
        let is_called = calls.reached_from(callers().map(|function| (function, ())));
        let is_relevant = is_called
            .iter()
            .zip(&module.functions)
            .map(|(called, own)| called.and(own.code_start).is_some());
        let order = calls.bottom_up(&is_relevant.collect::<Vec<_>>());
        let workgroups = &Workgroups::new(module, calls, &order);
        let mut graph = dependence::build(
            &Context { module, found, workgroups, reaches: &reaches, among },
            &order,
        );
        offsets::mark_losses(&mut graph, &workgroups.extents);
        pass_through_calls(&mut graph, &order);
        Self::descend(&graph, order.into_iter().rev().filter(|function| reaches[*function]))
    }

    pub fn affects(&self, site: &Site) -> bool {
        self.control.contains_key(&site.at.instruction.at)
            || self.operands.contains_key(&site.at.instruction.at)
    }

    fn descend(graph: &Graph<'a>, callers_first: impl Iterator<Item = usize>) -> Self {
        let mut entries = vec![(None::<Cause>, Vec::new()); graph.functions.len()];
        let mut this = Self::default();
        for number in callers_first {
            let (function, (entered, given)) =
                (&graph.functions[number], std::mem::take(&mut entries[number]));
            let taint = spread(graph, function, &given);
            let parted =
                |at: Position<'a>, runs: Node| entered.or_else(|| Some(taint(runs)?.cause(at)));
            for call in &function.calls {
                let (control, inputs) = &mut entries[call.callee];
                *control = control.or_else(|| parted(call.at, call.runs));
                for ((_, inside), argument) in
                    graph.functions[call.callee].inputs.iter().zip(call.given.clone())
                {
                    inputs.extend(taint(argument).map(|own| {
                        (*inside, Taint { branch: None, call: own.call.or(Some(&call.at)), ..own })
                    }));
                }
            }
            for watched in &function.watched {
                let (at, offset) = (watched.at, watched.at.instruction.at);
                this.control.extend(parted(at, watched.runs).map(|cause| (offset, cause)));
                let varying =
                    watched.operands.iter().find_map(|(name, node)| Some((*name, taint(*node)?)));
                this.operands.extend(
                    varying
                        .map(|(name, own)| (offset, (name, own.cause(*own.call.unwrap_or(&at))))),
                );
            }
            let parting = function.branches.iter().filter(|(node, _, decides)| {
                taint(*node).or(taint(node - 1).filter(|_| !decides)).is_some()
            });
            this.branches.extend(parting.map(|(_, at, decides)| (*at, *decides)));
        }
        this
    }
}
