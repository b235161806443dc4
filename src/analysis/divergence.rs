//! Finds the sites that only part of a group may reach, and the operands that may differ within one.

use super::{
    certainty::Certainty,
    dependence,
    graph::{Graph, Node, OverBudget, Precision},
    instances::{self, Instance},
    losses,
    program::Program,
    sources::{Among, Source},
    summaries,
    taint::{self, Taint},
};
use crate::find::{Position, Site};
use spirv_group_builtins::Model;
use std::collections::BTreeMap;

/// The fine analysis may have this many nodes and edges for each word of the module. Ordinary
/// shaders need fewer than ten.
const BUDGET_PER_WORD: usize = 64;
/// It may have this many more, so that no small module is ever analysed coarsely.
const BUDGET_BASE: usize = 1 << 19;

/// Why something may differ between invocations.
#[derive(Clone, Copy)]
pub struct Cause<'a> {
    pub source: Source,
    /// The last branch on its way.
    pub branch: Option<Position<'a>>,
    /// The call that it decides or is passed to: the site itself, or a call that leads to it.
    pub call: Position<'a>,
    /// In a Kernel, whether it does differ, whatever the data. It is false in a Shader.
    pub is_certain: bool,
}

/// An operand that must be uniform, and may not be.
#[derive(Clone, Copy)]
pub struct DivergentOperand<'a> {
    pub name: &'static str,
    pub cause: Cause<'a>,
}

/// A branch that the group may not take together.
#[cfg_attr(not(feature = "naga"), allow(dead_code))]
pub struct DivergentBranch<'a> {
    pub at: Position<'a>,
    pub decides_site: bool,
}

/// The maps are by the offset of a site, a subgroup barrier or a terminator.
#[derive(Default)]
pub struct Divergence<'a> {
    pub control: BTreeMap<usize, Cause<'a>>,
    pub operands: BTreeMap<usize, DivergentOperand<'a>>,
    /// A branch is listed once for each instance of its function in which it diverges.
    pub branches: Vec<DivergentBranch<'a>>,
    /// The terminators at which only part of the group may take one of the outline's exits.
    pub exits: BTreeMap<usize, Position<'a>>,
    /// The module was too tangled for the fine analysis.
    pub is_coarse: bool,
}

fn build_graph<'a>(
    program: &Program<'a, '_>,
    instances: &[Instance],
    among: Among,
    precision: Precision,
) -> Result<Graph<'a>, OverBudget> {
    let budget = BUDGET_BASE + BUDGET_PER_WORD * program.outline.module.words.len();
    let mut graph = dependence::build(program, instances, among, Graph::new(precision, budget))?;
    let extents: Vec<_> = instances
        .iter()
        .map(|instance| among.extents(program.workgroups.extents[instance.function]))
        .collect();
    losses::mark(&mut graph, &extents);
    if precision == Precision::Fine {
        summaries::connect_calls(&mut graph)?;
    }
    Ok(graph)
}

/// Keeps the first cause, unless a later one is certain.
fn keep_best<'a>(known: &mut Cause<'a>, new: Cause<'a>) {
    if new.is_certain && !known.is_certain {
        *known = new;
    }
}

impl<'a> Divergence<'a> {
    pub fn new(program: &Program<'a, '_>, among: Among) -> Self {
        let instances = instances::find(program);
        let graph = build_graph(program, &instances, among, Precision::Fine)
            .or_else(|OverBudget| build_graph(program, &instances, among, Precision::Coarse))
            .unwrap_or_else(|OverBudget| unreachable!("the coarse analysis has no budget"));
        let is_kernel = program.outline.module.model() == Model::Kernel;
        let mut reader = Reader {
            graph: &graph,
            taints: taint::spread(&graph),
            certainty: is_kernel.then(|| Certainty::new(program, &instances, &graph)),
            entry_causes: vec![None; instances.len()],
            divergence: Self { is_coarse: graph.precision == Precision::Coarse, ..Self::default() },
        };
        for (index, instance) in instances.iter().enumerate().rev() {
            if program.outline.reaches_site[instance.function] {
                reader.read_calls(index);
                reader.read_sites(index);
                reader.read_branches(index);
            }
        }
        reader.divergence
    }

    pub fn affects(&self, site: &Site) -> bool {
        let offset = site.at.instruction.at;
        self.control.contains_key(&offset) || self.operands.contains_key(&offset)
    }
}

/// Reads the answers off the graph, one instance at a time and callers first.
struct Reader<'a, 'b> {
    graph: &'b Graph<'a>,
    taints: Vec<Option<Taint<'a, 'b>>>,
    certainty: Option<Certainty<'b>>,
    /// For each instance, why only part of the group may call it.
    entry_causes: Vec<Option<Cause<'a>>>,
    divergence: Divergence<'a>,
}

impl<'a> Reader<'a, '_> {
    /// Why only part of the group may make a call, in a block with the node `runs`.
    fn control_cause(
        &mut self,
        instance: usize,
        call: Position<'a>,
        runs: Node,
    ) -> Option<Cause<'a>> {
        let entry_cause = self.entry_causes[instance];
        let Some(taint) = self.taints[runs] else { return entry_cause };
        let certainty = self.certainty.as_mut();
        let splitting = certainty.and_then(|certainty| certainty.splitting_branch(instance, call));
        let branch = match splitting {
            Some(index) => Some(self.graph.parts[instance].branches[index].at),
            None => taint.branch.copied(),
        };
        let local = Cause { source: taint.source, branch, call, is_certain: splitting.is_some() };
        let mut cause = entry_cause.unwrap_or(local);
        keep_best(&mut cause, local);
        Some(cause)
    }

    fn read_calls(&mut self, instance: usize) {
        for call in &self.graph.parts[instance].calls {
            if let Some(cause) = self.control_cause(instance, call.at, call.runs) {
                keep_best(self.entry_causes[call.callee].get_or_insert(cause), cause);
            }
        }
    }

    fn read_sites(&mut self, instance: usize) {
        for watched in &self.graph.parts[instance].watched {
            let offset = watched.at.instruction.at;
            if let Some(cause) = self.control_cause(instance, watched.at, watched.runs) {
                keep_best(self.divergence.control.entry(offset).or_insert(cause), cause);
            }
            for &(name, node) in &watched.operands {
                let Some(taint) = self.taints[node] else { continue };
                let certainty = self.certainty.as_mut();
                let cause = Cause {
                    source: taint.source,
                    branch: taint.branch.copied(),
                    call: *taint.call.unwrap_or(&watched.at),
                    is_certain: certainty
                        .is_some_and(|certainty| certainty.differs(instance, node)),
                };
                let operand = DivergentOperand { name, cause };
                let known = self.divergence.operands.entry(offset).or_insert(operand);
                if cause.is_certain && !known.cause.is_certain {
                    *known = operand;
                }
            }
        }
    }

    fn read_branches(&mut self, instance: usize) {
        for &(at, node) in &self.graph.parts[instance].exits {
            if self.taints[node].is_some() || self.entry_causes[instance].is_some() {
                self.divergence.exits.insert(at.instruction.at, at);
            }
        }
        for branch in &self.graph.parts[instance].branches {
            // A branch that decides a site passes the divergence of its own block on to that site,
            // so there the branch that caused it is listed already.
            let is_in_divergent_block = self.taints[branch.runs].is_some() && !branch.decides_site;
            if self.taints[branch.node].is_some() || is_in_divergent_block {
                let decides_site = branch.decides_site;
                self.divergence.branches.push(DivergentBranch { at: branch.at, decides_site });
            }
        }
    }
}
