//! Finds the blocks that ghosts pass through, and what they do there.

use crate::{
    analysis::{Flow, Outline, enclosing_headers},
    plan::EarlyReturns,
};
use spirv_group_builtins::{Id, Model, spirv::Op};
use std::collections::BTreeMap;

/// The part that one block plays.
#[derive(Clone, Copy, Default)]
pub struct Role {
    /// A ghost may come to it, or to the guard that skips it.
    pub has_ghosts: bool,
    /// It ends by clearing the flag.
    pub clears_flag: bool,
    /// Its branch decides whether a workgroup call is made, so ghosts must take the same side as
    /// the live invocations.
    pub decides: bool,
    /// Ghosts pass through it, although they may skip some of its instructions. Any other block
    /// lies wholly under a guard.
    pub is_on_spine: bool,
    /// Ghosts run it exactly when the live invocations do.
    pub is_in_step: bool,
    /// Ghosts run its terminator. That is not so where it starts a construct that lies under a guard.
    pub shares_terminator: bool,
    /// Ghosts may jump to it, so a guard must end before it.
    pub is_anchor: bool,
}

/// One function that ghosts run.
pub struct Spine {
    pub flow: Flow,
    /// By block.
    pub roles: Vec<Role>,
    /// Ghosts call it, so it needs the flag as a parameter.
    pub takes_flag: bool,
    /// Its variable `live`, if it has early returns of its own.
    pub flag: Option<Id>,
}

/// By function number.
pub type Spines = BTreeMap<usize, Spine>;

/// `None` if ghosts cannot follow the module's calls.
pub fn find(
    outline: &Outline,
    flags: &BTreeMap<usize, Id>,
    returns: &EarlyReturns,
) -> Option<Spines> {
    let module = outline.module;
    let mut spines = Spines::new();
    let mut takes_flag = vec![false; module.functions.len()];
    for &function in outline.functions.iter().rev() {
        let flag = flags.get(&function).copied();
        if flag.is_none() && !takes_flag[function] {
            continue;
        }
        let spine = Spine::new(outline, function, flag, takes_flag[function]);
        for (block, role) in spine.roles.iter().enumerate().filter(|(_, role)| role.has_ghosts) {
            // A constant argument may keep a divergent branch from the calls that it seems to decide.
            let first_label = outline.blocks[function].list[block].terminator.id(2);
            if role.decides && returns.divergent_branches.contains(&first_label) {
                return None;
            }
            let calls =
                outline.code(function, block).filter(|call| outline.is_workgroup_call(*call));
            for callee in calls.filter_map(|call| outline.callee(call)) {
                takes_flag[callee] = true;
            }
        }
        spines.insert(function, spine);
    }
    let mut entries =
        module.entry_points.iter().filter_map(|entry| module.function_number(entry.function()));
    (!entries.any(|entry| takes_flag[entry])).then_some(spines)
}

impl Spine {
    fn new(outline: &Outline, function: usize, flag: Option<Id>, takes_flag: bool) -> Self {
        let flow = outline.flow(function, |_| None);
        let clears_flag = |block: usize| {
            let mut code = outline.code(function, block);
            code.any(|instruction| instruction.is(Op::Store) && Some(instruction.id(1)) == flag)
        };
        let clearing: Vec<usize> =
            flow.live_blocks.iter().copied().filter(|block| clears_flag(*block)).collect();
        let after_clearing =
            clearing.iter().flat_map(|block| flow.successors[*block].iter().copied());
        let has_ghosts = flow.reachable(after_clearing.chain(takes_flag.then_some(0)));

        let decides = outline.branches_deciding_workgroup_calls(function, &flow);
        let other_branches: Vec<usize> = (0..decides.len())
            .filter(|block| flow.is_conditional[*block] && !decides[*block])
            .collect();
        let is_out_of_step = outline.blocks_decided_by(function, &flow, &other_branches);

        // This is all that a Kernel needs, since its guards can jump to any block.
        let role = |block: usize| Role {
            has_ghosts: has_ghosts[block],
            clears_flag: clears_flag(block),
            decides: decides[block],
            is_on_spine: !is_out_of_step[block],
            is_in_step: !is_out_of_step[block],
            shares_terminator: decides[block] || !flow.is_conditional[block],
            is_anchor: !is_out_of_step[block],
        };
        let roles = (0..decides.len()).map(role).collect();
        let mut spine = Self { flow, roles, takes_flag, flag };
        if outline.module.model() == Model::Shader {
            spine.follow_constructs(outline, function);
        }
        spine
    }

    /// A Shader's guard must hold whole constructs. So ghosts pass through each construct that has
    /// a workgroup call, a deciding branch or an early return somewhere inside. If its branch decides
    /// no call, it does not matter which side they take.
    fn follow_constructs(&mut self, outline: &Outline, function: usize) {
        let blocks = &outline.blocks[function].list;
        let headers = enclosing_headers(&outline.blocks[function]);
        let mut is_open = vec![false; blocks.len()];
        for &block in &self.flow.live_blocks {
            let role = self.roles[block];
            if !role.decides && !role.clears_flag && !outline.has_workgroup_call(function, block) {
                continue;
            }
            let headed_construct = blocks[block].merge.filter(|_| role.decides).map(|_| block);
            let mut next = headed_construct.or(headers[block]);
            while let Some(header) = next.filter(|header| !is_open[*header]) {
                is_open[header] = true;
                next = headers[header];
            }
        }

        let mut is_anchor = vec![false; blocks.len()];
        is_anchor[0] = true;
        for &block in &self.flow.live_blocks {
            let merge = blocks[block].merge;
            let continue_target = merge.and_then(|merge| merge.continue_target);
            let is_closed_loop = continue_target.is_some() && !is_open[block];
            let role = &mut self.roles[block];
            role.is_on_spine =
                headers[block].is_none_or(|header| is_open[header]) && !is_closed_loop;
            role.is_in_step &= role.is_on_spine;
            role.shares_terminator = role.is_on_spine && (merge.is_none() || is_open[block]);
            if role.shares_terminator && !blocks[block].terminator.is(Op::Branch) || is_open[block]
            {
                let ends = merge.map(|merge| merge.block).into_iter().chain(continue_target);
                let repeated = continue_target.map(|_| block);
                for target in ends.chain(repeated).chain(blocks[block].successors.iter().copied()) {
                    is_anchor[target] = true;
                }
            }
        }
        for (role, is_anchor) in self.roles.iter_mut().zip(is_anchor) {
            role.is_anchor = is_anchor;
        }
    }
}
