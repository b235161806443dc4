//! Finds the capabilities of the input that are no longer needed once it is linked.
//!
//! A header declares its capabilities whether or not the shader calls anything, and a polyfill
//! replaces instructions that the target lacks. A driver refuses a capability that it does not
//! have even if nothing uses it, so these must be removed.

use crate::{
    find::{Found, has_scope, lane_op},
    module::Module,
    options::Options,
};
use spirv_group_builtins::{Kind, LaneOp, Model, SubgroupOps, spirv::Capability};
use std::collections::HashSet;

/// The capabilities that our shader headers declare.
const DECLARED_BY_HEADERS: [Capability; 2] =
    [Capability::Groups, Capability::GroupUniformArithmeticKHR];

/// The capabilities of extensions whose instructions a polyfill replaces.
const POLYFILLED_EXTENSIONS: [Capability; 3] = [
    Capability::GroupNonUniformRotateKHR,
    Capability::SubgroupBallotKHR,
    Capability::SubgroupVoteKHR,
];

/// The capabilities to remove: those that linking may free, less those that something still uses.
pub fn unneeded(module: &Module, found: &Found, options: &Options) -> Vec<Capability> {
    let mut unneeded = candidates(module, found, options);
    if !unneeded.iter().any(|capability| module.has_capability(*capability)) {
        return Vec::new();
    }
    let used = still_used(module, found);
    // The basic class counts as declared, since any other class implies it.
    let is_declared =
        |capability| module.has_capability(capability) || capability == Capability::GroupNonUniform;
    unneeded.retain(|capability| is_declared(*capability) && !used.contains(capability));
    unneeded
}

/// Whether the basic class must now be declared, because a class that implied it is being removed.
pub fn must_declare_basic(unneeded: &[Capability]) -> bool {
    let loses_other_class = SubgroupOps::classes().any(|(class, _, capability)| {
        class != SubgroupOps::BASIC && unneeded.contains(&capability)
    });
    loses_other_class && !unneeded.contains(&Capability::GroupNonUniform)
}

/// The capabilities that this link may leave without a use.
fn candidates(module: &Module, found: &Found, options: &Options) -> Vec<Capability> {
    if found.is_empty() && !options.polyfills() {
        return match module.model() {
            Model::Kernel => Vec::new(),
            Model::Shader => DECLARED_BY_HEADERS.to_vec(),
        };
    }
    let has_polyfills = options.polyfills()
        || found.sites.iter().any(|site| matches!(site.call.kind, Kind::Polyfill(_)));
    let is_emulated = options.emulated_width(Some(module)).is_some();
    let target_lacks = |class| {
        let is_unlisted = |listed: SubgroupOps| {
            listed.is_empty() || !(listed | SubgroupOps::BASIC).contains(class)
        };
        is_emulated || options.target.subgroup_ops.is_some_and(is_unlisted)
    };

    let mut candidates = DECLARED_BY_HEADERS.to_vec();
    candidates.push(Capability::SubgroupShuffleINTEL);
    // A Shader may declare a subgroup class only because the operand `Reduce` requires one.
    for (class, _, capability) in SubgroupOps::classes() {
        if target_lacks(class) || has_polyfills && class == SubgroupOps::CLUSTERED {
            candidates.push(capability);
        }
    }
    if has_polyfills {
        candidates.extend(POLYFILLED_EXTENSIONS);
    }
    candidates
}

/// The capabilities of the instructions and built-ins that linking leaves in place.
fn still_used(module: &Module, found: &Found) -> HashSet<Capability> {
    let sites = found.sites.iter().map(|site| &site.at.instruction);
    let removed: HashSet<usize> =
        sites.chain(&found.leftovers).map(|instruction| instruction.at).collect();

    let mut used = HashSet::new();
    for instruction in module.all() {
        let enablers = instruction.grammar.map_or(&[][..], |grammar| grammar.capabilities);
        if enablers.is_empty() || removed.contains(&instruction.at) {
            continue;
        }
        // The grammar lists every capability that can enable an opcode. For a subgroup
        // instruction, its operands tell which one it needs.
        match lane_op(instruction).filter(|_| has_scope(instruction)) {
            Some(op) => used.extend([capability_of(op)]),
            None => used.extend(enablers),
        }
    }
    let globals = module.globals().filter_map(|global| global.result());
    for id in globals.filter(|id| !found.replaced_builtins.contains(id)) {
        if let Some(op) = module.builtin(id).and_then(|builtin| LaneOp::of_builtin(builtin, false))
        {
            used.extend([capability_of(op), Capability::SubgroupBallotKHR]);
        }
    }
    used
}

/// The capability of an operation's class. Only rotations belong to no class.
fn capability_of(op: LaneOp) -> Capability {
    let class = SubgroupOps::classes().find(|(class, ..)| Some(*class) == op.class());
    class.map_or(Capability::GroupNonUniformRotateKHR, |(.., capability)| capability)
}
