//! The facts about a whole module that every question of divergence needs.

use super::{
    blocks::{Blocks, Exit},
    calls::Graph as CallGraph,
    control::{self, Control, Flow},
    integers::Workgroups,
    private_variables::PrivateVariables,
    races::Races,
};
use crate::{
    find::Found,
    module::{Instruction, Module},
};
use spirv_group_builtins::{Model, spirv::Op};

/// The control flow of the functions that matter to some site. It is cheap to find, and often
/// shows that no branch decides any site.
pub struct Outline<'a, 'b> {
    pub module: &'b Module<'a>,
    pub found: &'b Found<'a>,
    pub calls: &'b CallGraph,
    /// The functions that are analysed, each after those that it calls. Imports and recursive
    /// functions are left out, and a call of one may do anything.
    pub functions: Vec<usize>,
    /// The rest are by function number. A function that is not analysed has no blocks.
    pub blocks: Vec<Blocks<'a>>,
    /// Whether it leads to a site or to a subgroup barrier.
    pub reaches_site: Vec<bool>,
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
        let terminates =
            |number: &usize| blocks[*number].list.iter().any(|block| block.exit == Exit::Terminate);
        Self {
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
        let live_blocks = flow.live_blocks.iter().copied();
        let decides =
            control.deciding(live_blocks.filter(|block| self.leads_to_site(function, *block)));
        (flow.is_conditional.iter().enumerate())
            .map(|(block, is_conditional)| *is_conditional && decides[control::branch(block)])
            .collect()
    }

    /// Whether any value can matter to a site. It cannot if no site has an operand that must be
    /// uniform, and no branch decides whether a site is reached.
    pub fn may_diverge(&self) -> bool {
        let has_deciding_branch = |function: usize| {
            let flow = Flow::new(&self.blocks[function], |_| None);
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
