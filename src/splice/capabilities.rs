//! Which of the input's capabilities only its collectives needed.

use crate::{
    find::{Found, has_scope, lane_op},
    module::Module,
    options::Options,
};
use spirv_group_builtins::{Kind, LaneOp, Model, SubgroupOps, spirv::Capability};
use std::collections::HashSet;

const OURS: [Capability; 3] =
    [Capability::Groups, Capability::GroupUniformArithmeticKHR, Capability::SubgroupShuffleINTEL];

/// Those whose instructions a polyfill rebuilds, beside Vulkan's classes.
const OF_EXTENSIONS: [Capability; 3] = [
    Capability::GroupNonUniformRotateKHR,
    Capability::SubgroupBallotKHR,
    Capability::SubgroupVoteKHR,
];

fn capability(op: LaneOp) -> Capability {
    let class = SubgroupOps::classes().find(|(class, ..)| Some(*class) == op.class());
    class.map_or(Capability::GroupNonUniformRotateKHR, |(.., capability)| capability)
}

/// A header declares its capabilities whether or not the shader calls anything, and a Shader may
/// declare a subgroup class just to write `Reduce`. So what the target lacks goes, unless something
/// that stays needs it.
pub fn unneeded(module: &Module, found: &Found, options: &Options) -> Vec<Capability> {
    let ops = if options.emulated_width(Some(module)).is_some() {
        Some(SubgroupOps::empty())
    } else {
        options.target.subgroup_ops
    };
    let is_outside = |class| {
        ops.is_some_and(|ops| ops.is_empty() || !(ops | SubgroupOps::BASIC).contains(class))
    };
    let mut unneeded = match found.is_empty() && !options.polyfills() {
        true if module.model() == Model::Kernel => return Vec::new(),
        true => OURS[..2].to_vec(),
        false => {
            let rebuilds = options.polyfills()
                || found.sites.iter().any(|site| matches!(site.call.kind, Kind::Polyfill(_)));
            let outside = SubgroupOps::classes().filter(|(class, ..)| {
                is_outside(*class) || rebuilds && *class == SubgroupOps::CLUSTERED
            });
            let others = OF_EXTENSIONS.into_iter().filter(|_| rebuilds);
            OURS.into_iter()
                .chain(outside.map(|(.., capability)| capability))
                .chain(others)
                .collect()
        }
    };
    if !unneeded.iter().any(|capability| module.has_capability(*capability)) {
        return Vec::new();
    }
    // The other classes imply the basic one.
    unneeded.retain(|own| module.has_capability(*own) || *own == Capability::GroupNonUniform);
    let mut keep =
        |needed: &[Capability]| unneeded.retain(|capability| !needed.contains(capability));
    let sites = found.sites.iter().map(|site| &site.at.instruction);
    let gone: HashSet<usize> =
        sites.chain(&found.leftovers).map(|instruction| instruction.at).collect();
    for kept in module
        .all()
        .filter(|own| own.grammar.is_some_and(|grammar| !grammar.capabilities.is_empty()))
    {
        match lane_op(kept).filter(|_| has_scope(kept)) {
            _ if gone.contains(&kept.at) => {}
            Some(op) => keep(&[capability(op)]),
            None => keep(kept.grammar.map_or(&[], |grammar| grammar.capabilities)),
        }
    }
    let variables = module
        .globals()
        .filter_map(|global| global.result())
        .filter(|id| !found.replaced_builtins.contains(id));
    for op in variables.filter_map(|id| LaneOp::of_builtin(module.builtin(id)?, false)) {
        keep(&[capability(op), Capability::SubgroupBallotKHR]);
    }
    unneeded
}

/// Whether the basic class must be declared, now that a class which implied it has gone.
pub fn loses_basic(unneeded: &[Capability]) -> bool {
    SubgroupOps::classes().skip(1).any(|(.., capability)| unneeded.contains(&capability))
        && !unneeded.contains(&Capability::GroupNonUniform)
}
