//! The facts about a whole module that every question of divergence needs.

use super::{
    blocks::{self, Blocks},
    calls::Graph as CallGraph,
    control::{self, Control, Flow},
    integers::Workgroups,
    private_variables::PrivateVariables,
    races::Races,
};
use crate::{
    find::{Found, Position},
    module::{Instruction, Module},
};
use spirv_group_builtins::{Model, Scope, spirv::Op};
use std::collections::BTreeSet;

/// An edge by which an invocation leaves for good. See `exits`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Exit {
    pub function: usize,
    /// The blocks at its two ends.
    pub branch: usize,
    pub target: usize,
}

/// The control flow of the functions that matter to some site. It is cheap to find, and often
/// shows that no branch decides any site.
pub struct Outline<'a, 'b> {
    pub module: &'b Module<'a>,
    pub found: &'b Found<'a>,
    pub calls: &'b CallGraph,
    /// The functions that are analysed, each after those that it calls. Imports and recursive
    /// functions are left out, and a call of one may do anything.
    pub functions: Vec<usize>,
    /// These edges are left out of the control flow. There are none at first.
    pub exits: BTreeSet<Exit>,
    /// The rest are by function number. A function that is not analysed has no blocks.
    pub blocks: Vec<Blocks<'a>>,
    /// Whether it leads to a site or to a subgroup barrier.
    pub reaches_site: Vec<bool>,
    reaches_workgroup_site: Vec<bool>,
    /// Whether it may end the invocation, as a fragment shader's `discard` does.
    may_terminate: Vec<bool>,
}

/// An outline, with what is known about memory and about the sizes of workgroups.
pub struct Program<'a, 'b> {
    pub outline: Outline<'a, 'b>,
    pub variables: PrivateVariables,
    pub races: Races<'b>,
    pub workgroups: Workgroups,
}

/// For each block, whether its branch decides if some block that `matters` runs.
fn branches_deciding(flow: &Flow, control: &Control, matters: impl Fn(usize) -> bool) -> Vec<bool> {
    let decides =
        control.deciding(flow.live_blocks.iter().copied().filter(|block| matters(*block)));
    (flow.is_conditional.iter().enumerate())
        .map(|(block, is_conditional)| *is_conditional && decides[control::branch(block)])
        .collect()
}

impl<'a, 'b> Outline<'a, 'b> {
    /// `can_run` says which functions can run at all.
    pub fn new(
        module: &'b Module<'a>,
        found: &'b Found<'a>,
        calls: &'b CallGraph,
        can_run: &[bool],
    ) -> Self {
        let watched = found.sites.iter().map(|site| &site.at).chain(&found.subgroup_barriers);
        let reaches_site = calls.reaching(watched.map(|at| at.function));
        let numbers = 0..module.functions.len();
        let callers = numbers.clone().filter(|number| reaches_site[*number] && can_run[*number]);
        let is_called = calls.reachable(callers);
        let is_recursive = calls.recursive();
        let has_body = |number: usize| module.functions[number].code_start.is_some();
        let is_analysed: Vec<bool> = (numbers.clone())
            .map(|number| is_called[number] && has_body(number) && !is_recursive[number])
            .collect();

        let read_blocks = |number: usize| match is_analysed[number] {
            true => Blocks::new(module, &module.functions[number]),
            false => Blocks { list: Vec::new() },
        };
        let blocks: Vec<Blocks> = numbers.clone().map(read_blocks).collect();
        let terminates = |number: &usize| {
            blocks[*number].list.iter().any(|block| block.exit == blocks::Exit::Terminate)
        };
        let workgroup_sites = (found.sites.iter())
            .filter(|site| site.call.scopes.contains(&Scope::Workgroup))
            .map(|site| site.at.function);
        Self {
            exits: BTreeSet::new(),
            reaches_workgroup_site: calls.reaching(workgroup_sites),
            module,
            found,
            calls,
            functions: calls.bottom_up(&is_analysed),
            may_terminate: calls.reaching(numbers.filter(terminates)),
            blocks,
            reaches_site,
        }
    }

    /// If an instruction calls a function that is analysed, that function's number.
    pub fn callee(&self, instruction: Instruction) -> Option<usize> {
        if !instruction.is(Op::FunctionCall) {
            return None;
        }
        let callee = self.module.function_number(instruction.id(3))?;
        (!self.blocks[callee].list.is_empty()).then_some(callee)
    }

    pub fn code(&self, function: usize, block: usize) -> impl Iterator<Item = Instruction<'a>> {
        self.module.instructions(self.blocks[function].list[block].span.clone())
    }

    /// The same as `code`, with each instruction's source line.
    pub fn positions(&self, function: usize, block: usize) -> impl Iterator<Item = Position<'a>> {
        let mut line = None;
        self.code(function, block).map(move |instruction| {
            if self.module.marks_line(instruction) {
                line = Some(instruction);
            }
            Position { function, instruction, line }
        })
    }

    pub fn is_exit(&self, function: usize, branch: usize, target: usize) -> bool {
        self.exits.contains(&Exit { function, branch, target })
    }

    /// A function's control flow without its exits. `only_successor` gives the successor of a block
    /// whose condition is a known constant.
    pub fn flow(&self, function: usize, only_successor: impl Fn(usize) -> Option<usize>) -> Flow {
        Flow::new(&self.blocks[function], |from, to| match only_successor(from) {
            Some(only) => to == only,
            None => !self.is_exit(function, from, to),
        })
    }

    /// Whether an instruction is a workgroup site, or calls a function that leads to one.
    pub fn is_workgroup_call(&self, instruction: Instruction) -> bool {
        match self.found.site(instruction) {
            Some(site) => site.call.scopes.contains(&Scope::Workgroup),
            None => {
                self.callee(instruction).is_some_and(|callee| self.reaches_workgroup_site[callee])
            }
        }
    }

    pub fn has_workgroup_call(&self, function: usize, block: usize) -> bool {
        self.code(function, block).any(|instruction| self.is_workgroup_call(instruction))
    }

    /// For each block, whether it has a workgroup call or can lead to one.
    pub fn blocks_before_workgroup_calls(&self, function: usize, flow: &Flow) -> Vec<bool> {
        let live_blocks = flow.live_blocks.iter().copied();
        flow.reaching(live_blocks.filter(|block| self.has_workgroup_call(function, *block)))
    }

    /// For each block, whether its branch decides if a workgroup call is made.
    pub fn branches_deciding_workgroup_calls(&self, function: usize, flow: &Flow) -> Vec<bool> {
        let control = self.control(function, flow);
        branches_deciding(flow, &control, |block| self.has_workgroup_call(function, block))
    }

    /// For each block, whether it depends on the branch of one of `branches` whether it runs.
    pub fn blocks_decided_by(&self, function: usize, flow: &Flow, branches: &[usize]) -> Vec<bool> {
        let is_decided = self.control(function, flow).decided_by(branches.iter().copied());
        (0..flow.successors.len()).map(|block| is_decided[control::runs(block)]).collect()
    }

    /// Whether a block holds a site or a subgroup barrier, or calls a function that leads to one.
    pub fn leads_to_site(&self, function: usize, block: usize) -> bool {
        self.code(function, block).any(|instruction| {
            self.found.is_site(instruction)
                || self.found.is_subgroup_barrier(instruction)
                || self.callee(instruction).is_some_and(|callee| self.reaches_site[callee])
        })
    }

    /// Whether a block calls a function that may end the invocation.
    pub fn calls_terminator(&self, function: usize, block: usize) -> bool {
        self.may_terminate[function]
            && self.code(function, block).any(|instruction| {
                self.callee(instruction).is_some_and(|callee| self.may_terminate[callee])
            })
    }

    pub fn control(&self, function: usize, flow: &Flow) -> Control {
        let blocks = &self.blocks[function];
        match self.module.model() {
            Model::Kernel => control::unstructured::control(blocks, flow),
            Model::Shader => control::structured::control(blocks, flow, |block| {
                self.calls_terminator(function, block)
            }),
        }
    }

    /// For each block, whether its branch decides if a site is reached.
    pub fn deciding_branches(&self, function: usize, flow: &Flow, control: &Control) -> Vec<bool> {
        branches_deciding(flow, control, |block| self.leads_to_site(function, block))
    }

    /// Whether any value can matter to a site. It cannot if no site has an operand that must be
    /// uniform, and no branch decides whether a site is reached.
    pub fn may_diverge(&self) -> bool {
        let has_deciding_branch = |function: usize| {
            let flow = self.flow(function, |_| None);
            let control = self.control(function, &flow);
            self.deciding_branches(function, &flow, &control).contains(&true)
        };
        let mut callers = self.functions.iter().filter(|function| self.reaches_site[**function]);
        self.found.sites.iter().any(|site| site.uniform_arguments().next().is_some())
            || callers
                .any(|function| self.may_terminate[*function] || has_deciding_branch(*function))
    }
}

impl<'a, 'b> Program<'a, 'b> {
    pub fn new(outline: Outline<'a, 'b>) -> Self {
        let Outline { module, found, calls, .. } = outline;
        let operators = (found.sites.iter())
            .filter_map(|site| module.function_number(site.call.combiner.as_ref()?.function));
        let runs_in_bodies = calls.reachable(operators);
        Self {
            variables: PrivateVariables::new(module, found, &outline.functions, &runs_in_bodies),
            races: Races::new(module, calls, &outline.functions),
            workgroups: Workgroups::new(module, calls, &outline.functions),
            outline,
        }
    }
}
