//! Which of the input's capabilities only its collectives needed.

use crate::{find::Found, module::Module};
use spirv_group_builtins::{
    SubgroupOps,
    spirv::{BuiltIn, Capability},
};

/// The capability that a built-in variable keeps.
fn needed_by(builtin: BuiltIn) -> Option<Capability> {
    use BuiltIn::*;
    match builtin {
        SubgroupSize | NumSubgroups | SubgroupId | SubgroupLocalInvocationId => {
            Some(Capability::GroupNonUniform)
        }
        SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask => {
            Some(Capability::GroupNonUniformBallot)
        }
        _ => None,
    }
}

/// A Shader may declare a subgroup class just to write `Reduce`, so those outside `ops` go too.
pub fn unneeded(module: &Module, found: &Found, ops: Option<SubgroupOps>) -> Vec<Capability> {
    if found.is_empty() {
        return Vec::new();
    }
    let mut unneeded = vec![
        Capability::Groups,
        Capability::GroupUniformArithmeticKHR,
        Capability::SubgroupShuffleINTEL,
    ];
    let is_outside = |class| {
        ops.is_some_and(|ops| ops.is_empty() || !(ops | SubgroupOps::BASIC).contains(class))
    };
    let outside = SubgroupOps::CLASSES.into_iter().filter(|(class, ..)| is_outside(*class));
    unneeded.extend(outside.map(|(.., capability)| capability));

    let mut keep =
        |needed: &[Capability]| unneeded.retain(|capability| !needed.contains(capability));
    let mut sites = found.sites.iter().map(|site| site.place.instruction.at).peekable();
    for kept in module.all().filter(|kept| sites.next_if_eq(&kept.at).is_none()) {
        kept.grammar
            .filter(|grammar| !grammar.capabilities.is_empty())
            .inspect(|grammar| keep(grammar.capabilities));
    }
    for builtin in module.globals().filter_map(|global| module.builtin(global.result()?)) {
        keep(needed_by(builtin).as_slice());
    }
    unneeded
}

/// Whether the basic class must be declared, now that a class which implied it has gone.
pub fn loses_basic(module: &Module, unneeded: &[Capability]) -> bool {
    let goes = |capability| module.has_capability(capability) && unneeded.contains(&capability);
    SubgroupOps::CLASSES[1..].iter().any(|(.., capability)| goes(*capability))
        && !unneeded.contains(&Capability::GroupNonUniform)
}
