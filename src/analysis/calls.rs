//! The call graph. Functions are named by their numbers in the module.
//!
//! Every walk is a loop over a work list, so a deep chain of calls costs no stack.

use petgraph::{algo::kosaraju_scc, graph::DiGraph};
use std::collections::HashSet;

pub struct Graph {
    callees: Vec<Vec<usize>>,
    callers: Vec<Vec<usize>>,
}

/// Gives `label` to `start` and to everything that `neighbours` leads to from there. It stops at
/// functions that already have a label.
fn spread<Label: Copy, Neighbours: Iterator<Item = usize>>(
    labels: &mut [Option<Label>],
    start: usize,
    label: Label,
    neighbours: impl Fn(usize) -> Neighbours,
) {
    let mut work = vec![start];
    while let Some(function) = work.pop() {
        if labels[function].is_none() {
            labels[function] = Some(label);
            work.extend(neighbours(function));
        }
    }
}

/// For each function, the label of the first seed from which `edges` lead to it.
fn flood<Label: Copy>(
    edges: &[Vec<usize>],
    seeds: impl IntoIterator<Item = (usize, Label)>,
) -> Vec<Option<Label>> {
    let mut labels = vec![None; edges.len()];
    for (start, label) in seeds {
        spread(&mut labels, start, label, |function| edges[function].iter().copied());
    }
    labels
}

impl Graph {
    /// Each of `calls` is a caller and its callee.
    pub fn new(function_count: usize, calls: &[(usize, usize)]) -> Self {
        let mut callees = vec![vec![]; function_count];
        let mut callers = vec![vec![]; function_count];
        for &(caller, callee) in calls {
            callees[caller].push(callee);
            callers[callee].push(caller);
        }
        Self { callees, callers }
    }

    pub fn callees(&self, function: usize) -> &[usize] {
        &self.callees[function]
    }

    pub fn has_callers(&self, function: usize) -> bool {
        !self.callers[function].is_empty()
    }

    /// For each function, the label of the first of `roots` that reaches it.
    pub fn reached_from<Label: Copy>(
        &self,
        roots: impl IntoIterator<Item = (usize, Label)>,
    ) -> Vec<Option<Label>> {
        flood(&self.callees, roots)
    }

    /// For each function, whether it is one of `roots` or one of them calls it, directly or not.
    pub fn reachable(&self, roots: impl IntoIterator<Item = usize>) -> Vec<bool> {
        let seeds = roots.into_iter().map(|root| (root, ()));
        flood(&self.callees, seeds).iter().map(Option::is_some).collect()
    }

    /// For each function, whether it is one of `targets` or calls one, directly or not.
    pub fn reaching(&self, targets: impl IntoIterator<Item = usize>) -> Vec<bool> {
        let seeds = targets.into_iter().map(|target| (target, ()));
        flood(&self.callers, seeds).iter().map(Option::is_some).collect()
    }

    /// The functions that `root` reaches. The cost does not grow with the rest of the module.
    pub fn tree(&self, root: usize) -> Vec<usize> {
        let mut seen = HashSet::from([root]);
        let mut tree = vec![root];
        let mut visited = 0;
        while let Some(&function) = tree.get(visited) {
            tree.extend(self.callees[function].iter().filter(|callee| seen.insert(**callee)));
            visited += 1;
        }
        tree
    }

    /// Labels the functions that reach `targets`. Two of them get the same label if a chain of
    /// calls among such functions joins them, in either direction.
    pub fn clusters(&self, targets: impl Iterator<Item = usize> + Clone) -> Vec<Option<usize>> {
        let reaches_target = self.reaching(targets.clone());
        let mut labels = vec![None; reaches_target.len()];
        for target in targets {
            spread(&mut labels, target, target, |function| {
                let neighbours = self.callees[function].iter().chain(&self.callers[function]);
                neighbours.copied().filter(|neighbour| reaches_target[*neighbour])
            });
        }
        labels
    }

    /// The functions that are `relevant`, each after all that it calls. Those on a cycle are left
    /// out, and so are their callers.
    pub fn bottom_up(&self, relevant: &[bool]) -> Vec<usize> {
        let count_relevant =
            |callees: &Vec<usize>| callees.iter().filter(|callee| relevant[**callee]).count();
        let mut unlisted_callees: Vec<usize> = self.callees.iter().map(count_relevant).collect();
        let mut order: Vec<usize> = (0..relevant.len())
            .filter(|function| relevant[*function] && unlisted_callees[*function] == 0)
            .collect();
        let mut visited = 0;
        while let Some(&function) = order.get(visited) {
            visited += 1;
            for &caller in &self.callers[function] {
                unlisted_callees[caller] -= 1;
                if unlisted_callees[caller] == 0 && relevant[caller] {
                    order.push(caller);
                }
            }
        }
        order
    }

    /// For each function, whether it can call itself.
    pub fn recursive(&self) -> Vec<bool> {
        let mut graph = DiGraph::<(), (), usize>::default();
        for _ in &self.callees {
            graph.add_node(());
        }
        for (caller, callees) in self.callees.iter().enumerate() {
            graph.extend_with_edges(callees.iter().map(|callee| (caller, *callee)));
        }
        let mut is_recursive = vec![false; self.callees.len()];
        for component in kosaraju_scc(&graph) {
            for function in component.iter().map(|node| node.index()) {
                is_recursive[function] =
                    component.len() > 1 || self.callees[function].contains(&function);
            }
        }
        is_recursive
    }
}
