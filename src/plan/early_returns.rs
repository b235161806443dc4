//! Decides whether a module's divergent workgroup calls are only due to early returns.
//!
//! If so, a pass for the input's language rewrites the returns, so that the whole workgroup makes
//! each call again. This file finds what those passes need, and refuses what they cannot do.

use super::{messages, reach, uniformity::Uniformity};
use crate::{
    analysis::{Flow, Graph, Outline, Program, TailCalls, exits},
    error::Result,
    find::{Found, Position},
    module::{Instruction, Module},
};
use rustc_hash::FxHashSet;
use spirv_group_builtins::{Id, Model, ReturnedInvocations, Scope, spirv::Op};

/// A branch at which only part of the workgroup may leave for good.
pub struct EarlyReturn<'a> {
    /// Its terminator. In the skeleton of a WGSL source, the label in word 2 names its condition.
    pub branch: Position<'a>,
    /// The labels of its successors that end by returning.
    pub exits: Vec<Id>,
}

pub struct EarlyReturns<'a> {
    pub list: Vec<EarlyReturn<'a>>,
    /// The first label of each branch that may split the remaining invocations.
    pub divergent_branches: FxHashSet<Id>,
}

impl<'a> EarlyReturns<'a> {
    /// `None` if no divergent return comes before a workgroup call.
    pub fn find(
        module: &Module<'a>,
        found: &Found<'a>,
        tail_calls: TailCalls,
    ) -> Result<Option<Self>> {
        let graph = Graph::new(module.functions.len(), &found.calls);
        let mut outline = Outline::new(module, found, &graph, &reach::running(module, &graph));
        let is_final = exits::final_functions(&outline, tail_calls);
        let final_functions = outline.functions.iter().filter(|function| is_final[**function]);
        outline.exits =
            final_functions.flat_map(|function| exits::of_function(&outline, *function)).collect();
        if outline.exits.is_empty() {
            return Ok(None);
        }

        let mut program = Program::new(outline);
        let remaining = Uniformity::new(&program);
        let divergent_exits = &remaining.in_workgroup.exits;
        if divergent_exits.is_empty() {
            return Ok(None);
        }
        let doubts = (found.sites.iter())
            .filter(|site| site.call.scopes.contains(&Scope::Workgroup))
            .filter_map(|site| remaining.doubt(module, site));
        let refusals: Vec<_> =
            doubts.filter(|doubt| doubt.is_refusal).map(|doubt| doubt.warning).collect();
        messages::refuse(&refusals)?;

        // An exit that all the remaining invocations take together is an ordinary branch.
        let outline = &mut program.outline;
        let blocks = &outline.blocks;
        outline.exits.retain(|exit| {
            divergent_exits.contains_key(&blocks[exit.function].list[exit.branch].terminator.at)
        });
        let list: Vec<EarlyReturn> = (divergent_exits.values())
            .map(|branch| EarlyReturn { branch: *branch, exits: exit_labels(outline, *branch) })
            .collect();
        let flows = module.functions.iter().map(|_| None).collect();
        let mut aftermath = Aftermath { outline, seen: FxHashSet::default(), flows };
        for early_return in &list {
            aftermath.check(early_return.branch)?;
        }
        let branches = remaining.in_workgroup.branches.iter();
        Ok(Some(Self {
            list,
            divergent_branches: branches
                .filter(|_| module.model() == Model::Shader)
                .map(|branch| branch.at.instruction.id(2))
                .collect(),
        }))
    }

    /// What the report says about the rewrite.
    pub fn notes(&self, module: &Module) -> Vec<String> {
        let note = |early_return: &EarlyReturn| {
            format!(
                "early return: invocations that leave at the branch in {} take no part in later workgroup calls",
                early_return.branch.place(module)
            )
        };
        self.list.iter().map(note).collect()
    }
}

fn exit_labels(outline: &Outline, branch: Position) -> Vec<Id> {
    let blocks = &outline.blocks[branch.function];
    let Some(block) = blocks.containing(branch.instruction) else { return Vec::new() };
    let successors = blocks.list[block].successors.iter();
    let exits = successors.filter(|target| outline.is_exit(branch.function, block, **target));
    exits.map(|target| blocks.list[*target].label).collect()
}

/// The search of the code that the remaining invocations run after the early returns.
struct Aftermath<'a, 'b> {
    outline: &'b Outline<'a, 'b>,
    /// Each is a function and one of its blocks.
    seen: FxHashSet<(usize, usize)>,
    flows: Vec<Option<Flow>>,
}

impl Aftermath<'_, '_> {
    /// Refuses the barriers and the collectives after a return that need every invocation.
    fn check(&mut self, early_return: Position) -> Result<()> {
        let outline = self.outline;
        let function = early_return.function;
        let Some(branch) = outline.blocks[function].containing(early_return.instruction) else {
            return Ok(());
        };
        // Each block comes with the call in the returning function that leads to it, which is the
        // place that the user wrote.
        let after_branch = self.successors(function, branch).into_iter();
        let mut work: Vec<_> = after_branch.map(|block| (function, block, None)).collect();
        while let Some((function, block, outer_call)) = work.pop() {
            if !self.seen.insert((function, block)) {
                continue;
            }
            let successors = self.successors(function, block).into_iter();
            work.extend(successors.map(|successor| (function, successor, outer_call)));
            for at in outline.positions(function, block) {
                let written_at = outer_call.unwrap_or(at);
                work.extend(
                    outline.callee(at.instruction).map(|callee| (callee, 0, Some(written_at))),
                );
                self.check_instruction(at.instruction, written_at, early_return)?;
            }
        }
        Ok(())
    }

    fn successors(&mut self, function: usize, block: usize) -> Vec<usize> {
        let flow =
            self.flows[function].get_or_insert_with(|| self.outline.flow(function, |_| None));
        flow.successors[block].clone()
    }

    fn check_instruction(
        &self,
        instruction: Instruction,
        at: Position,
        early_return: Position,
    ) -> Result<()> {
        let Outline { module, found, .. } = *self.outline;
        let after_return = || {
            format!(
                "after some invocations may have returned at the branch in {}",
                early_return.place(module)
            )
        };
        if instruction.is(Op::ControlBarrier)
            && module.constant(instruction.id(1)) == Some(Scope::Workgroup as u32)
        {
            let cause = format!("has a barrier of its own {}, which is invalid", after_return());
            return Err(at.error(module, &cause).with_help(
                "every invocation must reach your own barriers: move the barrier before the return, \
                 or replace the return with a flag",
            ));
        }
        let Some(site) = found.site(instruction) else { return Ok(()) };
        let needs_every_item = site.call.scopes.contains(&Scope::Workgroup)
            && site.call.kind.returned_invocations() == ReturnedInvocations::Unsupported;
        if !needs_every_item {
            return Ok(());
        }
        let cause = format!(
            "{} {}, and it needs every invocation's items",
            site.action(Scope::Workgroup),
            after_return()
        );
        Err(at.error(module, &cause).with_help(
            "move the return after the call; until then, leave out the unwanted items with a `Partial` form's count, or give them keys that sort last",
        ))
    }
}
