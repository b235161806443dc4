//! Decides how ghosts come by what they must know, and where they must check that anyone is left.
//!
//! A ghost must take the same side of each deciding branch as the live invocations, and pass the
//! same uniform operands. It computes such a value itself if it has a harmless `slices::Slice`.
//! Otherwise the live invocations tell it by a vote, which costs a barrier.

use super::{
    slices::{Item, Slice, Slicer},
    spine::{Spine, Spines},
};
use crate::{
    analysis::Program,
    error::Result,
    find::Site,
    module::{Instruction, Module},
    options::{Options, Route},
};
use rustc_hash::FxHashSet;
use spirv_group_builtins::{Id, Kind, Model, Operand, Scope, SubgroupOps, spirv::Op};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub struct Needs {
    /// The offsets of the instructions that stay outside the guards, beside the workgroup calls.
    pub kept: FxHashSet<usize>,
    /// By the offset of a terminator or a site, the operands of it that go through a vote.
    pub votes: BTreeMap<usize, BTreeSet<Id>>,
    /// The labels of the blocks that start by returning if no invocation is live.
    pub checks: FxHashSet<Id>,
    /// The labels of the headers of the loops that a ghost leaves at once, since no call needs them.
    pub skipped_loops: FxHashSet<Id>,
    /// Each vote is followed by a subgroup's vote on its result. That changes nothing, but it shows a
    /// driver that the result is uniform, so that the code after the branch keeps its fast forms.
    pub shows_votes_uniform: bool,
}

/// What a deciding branch goes on doing once every invocation is a ghost, from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Course {
    /// It follows from constants, so a loop on it ends as soon as it always does.
    Fixed,
    /// It follows from data that no live invocation may ever have met, such as a count of 0 less 1.
    FromData,
    /// It follows from what the live invocations say, so a loop on it may never end.
    FromVotes,
}

struct Finder<'a> {
    program: &'a Program<'a, 'a>,
    slicer: Slicer<'a>,
    needs: Needs,
}

pub fn find(program: &Program, spines: &Spines, options: &Options) -> Result<Needs> {
    let outline = &program.outline;
    let mut finder =
        Finder { program, slicer: Slicer::new(program, spines), needs: Needs::default() };
    for (&function, spine) in spines {
        let mut courses = vec![None; spine.roles.len()];
        for (block, role) in spine.roles.iter().enumerate().filter(|(_, role)| role.has_ghosts) {
            for instruction in outline.code(function, block) {
                let site = outline.found.site(instruction);
                if let Some(site) = site.filter(|_| outline.is_workgroup_call(instruction)) {
                    finder.serve_site(site)?;
                }
            }
            if role.decides {
                let terminator = outline.blocks[function].list[block].terminator;
                courses[block] = Some(finder.serve_operand(terminator, terminator.id(1)));
            }
        }
        finder.watch_loops(function, spine, &courses);
    }
    Ok(Needs {
        shows_votes_uniform: votes_end_in_shuffles(outline.module, options),
        ..finder.needs
    })
}

/// With a promised layout a vote's result comes from shuffles, which drivers take to be divergent.
fn votes_end_in_shuffles(module: &Module, options: &Options) -> bool {
    let config = options.config(module.model(), module.minor, &Route::default(), Scope::Workgroup);
    options.target.assume_linear_layout
        && config.features.ops.contains(SubgroupOps::VOTE)
        && options.emulated_width(Some(module)).is_none()
}

impl Finder<'_> {
    /// Makes ghosts compute an item, if they can.
    fn compute(&mut self, item: Item) -> Option<Slice> {
        let slice = self.slicer.slice(item)?;
        self.needs.kept.extend(&slice.instructions);
        Some(slice)
    }

    fn serve_operand(&mut self, user: Instruction, operand: Id) -> Course {
        match self.compute(Item::Value(operand)) {
            Some(Slice { uses_calls: true, .. }) => Course::FromVotes,
            Some(Slice { uses_data: true, .. }) => Course::FromData,
            Some(_) => Course::Fixed,
            None => {
                self.needs.votes.entry(user.at).or_default().insert(operand);
                Course::FromVotes
            }
        }
    }

    fn serve_site(&mut self, site: &Site) -> Result<()> {
        let module = self.program.outline.module;
        for (_, operand) in site.uniform_arguments() {
            self.serve_operand(site.at.instruction, operand);
        }
        let Some(combiner) = &site.call.combiner else { return Ok(()) };

        // The call that only names the operator goes wherever its site does.
        let operands = site.at.instruction.operand_ids().filter_map(|id| module.definition(id));
        let probes =
            operands.filter(|call| call.is(Op::FunctionCall) && call.id(3) == combiner.function);
        let is_probe = |call: &Instruction| {
            self.program.outline.found.probes.iter().any(|probe| probe.at == call.at)
        };
        self.needs.kept.extend(probes.filter(is_probe).map(|probe| probe.at));

        // A body may have a ghost apply the operator to the values of live invocations.
        let mut items = self.variables_read_by(combiner.function);
        let identity = site.call.kind.inputs().iter().position(|input| *input == Operand::IDENTITY);
        if let Some(&identity) = identity.and_then(|position| site.arguments.get(position)) {
            items.push(Item::Value(identity));
            items.extend(self.slicer.pointee(identity));
        }
        if items.into_iter().all(|item| self.compute(item).is_some()) {
            return Ok(());
        }
        let cause = format!(
            "{} after an early return, and the invocations that have returned cannot work out its \
             operator's identity, or a variable that its operator reads",
            site.action(Scope::Workgroup)
        );
        Err(site
            .at
            .error(module, &cause)
            .with_help("set that value before the return, or make it a constant"))
    }

    /// The global variables of the invocation's own that a function loads, directly or not.
    fn variables_read_by(&self, function: Id) -> Vec<Item> {
        let outline = &self.program.outline;
        let module = outline.module;
        let functions =
            module.function_number(function).into_iter().flat_map(|root| outline.calls.tree(root));
        let code = functions
            .flat_map(|function| module.instructions(module.functions[function].span.clone()));
        let loads = code.filter(|instruction| instruction.is(Op::Load));
        let variables = loads.filter_map(|load| self.program.variables.root(module, load.id(3)));
        variables.filter(|variable| module.is_global(*variable)).map(Item::Variable).collect()
    }

    /// Makes sure that ghosts alone keep no loop running.
    fn watch_loops(&mut self, function: usize, spine: &Spine, courses: &[Option<Course>]) {
        let outline = &self.program.outline;
        let blocks = &outline.blocks[function];
        let mut is_earlier = vec![false; blocks.list.len()];
        // The blocks of the loops before which someone is known to be live, and stays so.
        let mut is_watched = vec![false; blocks.list.len()];
        for header in blocks.reverse_postorder() {
            let (entries, latches): (Vec<usize>, Vec<usize>) =
                spine.flow.predecessors[header].iter().partition(|block| is_earlier[**block]);
            is_earlier[header] = true;
            let role = spine.roles[header];
            if latches.is_empty() || !role.has_ghosts || !role.is_on_spine {
                continue;
            }
            let members = loop_members(spine, header, latches);
            let has_call = members.iter().any(|block| outline.has_workgroup_call(function, *block));
            let worst_course = members.iter().filter_map(|block| courses[*block]).max();
            if !has_call && worst_course.is_none() && outline.module.model() == Model::Shader {
                self.needs.skipped_loops.insert(blocks.list[header].label);
                continue;
            }

            let has_returns = members.iter().any(|block| spine.roles[*block].clears_flag);
            let checked_blocks = match worst_course {
                _ if is_watched[header] || self.ends_by_a_vote(function, header, &members) => {
                    &[][..]
                }
                Some(Course::Fixed) if !has_returns => continue,
                Some(Course::FromData) if !has_returns => &entries,
                _ => &spine.flow.successors[header],
            };
            self.needs.checks.extend(checked_blocks.iter().map(|block| blocks.list[*block].label));
            for block in members.iter().filter(|_| !has_returns) {
                is_watched[*block] = true;
            }
        }
    }

    /// Whether each iteration starts by asking if any live invocation wants to go on.
    fn ends_by_a_vote(&self, function: usize, header: usize, members: &BTreeSet<usize>) -> bool {
        let outline = &self.program.outline;
        let blocks = &outline.blocks[function].list;
        let chain =
            std::iter::successors(Some(header), |block| match blocks[*block].successors[..] {
                [only] => Some(only),
                _ => None,
            });
        let Some(first_branch) = chain.take(members.len()).last() else { return false };
        let terminator = blocks[first_branch].terminator;
        let condition = outline.module.definition(terminator.id(1));
        let is_users_vote = condition
            .and_then(|condition| outline.found.site(condition))
            .is_some_and(|site| site.call.kind == Kind::Any);
        terminator.is(Op::BranchConditional)
            && (is_users_vote || self.needs.votes.contains_key(&terminator.at))
            && blocks[first_branch]
                .successors
                .last()
                .is_some_and(|on_false| !members.contains(on_false))
    }
}

/// The blocks from which an iteration can go round again.
fn loop_members(spine: &Spine, header: usize, latches: Vec<usize>) -> BTreeSet<usize> {
    let mut members = BTreeSet::from([header]);
    let mut work = latches;
    while let Some(block) = work.pop() {
        if members.insert(block) {
            work.extend(&spine.flow.predecessors[block]);
        }
    }
    members
}
