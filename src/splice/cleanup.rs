//! Removes the imports and stubs, what refers to them, and the capabilities and extensions that only
//! the sites needed.

use crate::{
    find::{BORROWED_NUMBER, BORROWED_SET, Found, INSTRUCTION_SET},
    module::{Edits, HEADER_WORDS, Instruction, Module, Section, encode},
};
use spirv_group_builtins::{
    Id,
    spirv::{Capability, Decoration, Op},
};
use std::collections::HashSet;

/// Each extension that collectives bring, with the capabilities that keep it.
const EXTENSIONS: [(&str, &[Capability]); 6] = [
    ("SPV_KHR_shader_ballot", &[Capability::SubgroupBallotKHR]),
    ("SPV_KHR_subgroup_vote", &[Capability::SubgroupVoteKHR]),
    ("SPV_KHR_subgroup_rotate", &[Capability::GroupNonUniformRotateKHR]),
    ("SPV_AMD_shader_ballot", &[Capability::Groups]),
    ("SPV_KHR_uniform_group_instructions", &[Capability::GroupUniformArithmeticKHR]),
    (
        "SPV_INTEL_subgroups",
        &[
            Capability::SubgroupShuffleINTEL,
            Capability::SubgroupBufferBlockIOINTEL,
            Capability::SubgroupImageBlockIOINTEL,
        ],
    ),
];

pub fn remove_unlinked_parts(
    edits: &mut Edits,
    module: &Module,
    found: &Found,
    unneeded: &[Capability],
) {
    let mut gone = HashSet::new();
    for function in found.callees.keys().map(|number| &module.functions[*number]) {
        gone.extend(module.instructions(function.span.clone()).filter_map(Instruction::result));
        edits.remove_span(function.span.clone());
    }
    let variables = found.replaced_builtins.iter().filter_map(|id| module.definition(*id));
    for instruction in found.leftovers.iter().copied().chain(variables) {
        gone.extend(instruction.result());
        edits.remove(instruction);
    }
    for probe in &found.probes {
        edits.remove(*probe);
        edits.append(Section::Globals, encode(Op::Undef, [probe.word(1), probe.word(2)]));
    }
    let has_linkage = remove_annotations(edits, module, gone);

    let mut unneeded = unneeded.to_vec();
    if !has_linkage && !module.entry_points.is_empty() && !found.is_empty() {
        unneeded.push(Capability::Linkage);
    }
    let preamble = || module.instructions(HEADER_WORDS..module.end_of(Section::Names));
    let mut sets: Vec<String> =
        preamble().filter(|set| set.is(Op::ExtInstImport)).map(|set| set.string(2).0).collect();
    let prints = |own: Instruction| {
        own.is(Op::ExtInst)
            && own.word(4) != BORROWED_NUMBER
            && module.imports_set(own.id(3), BORROWED_SET)
    };
    let set_goes = |set: &str| {
        set == INSTRUCTION_SET
            || set == BORROWED_SET && !found.is_empty() && !module.all().any(prints)
    };
    // The header asks for the sets' extension whether or not the shader makes a marked call.
    let had_header = sets.iter().any(|set| set_goes(set)) || unneeded.contains(&Capability::Groups);
    sets.retain(|set| !set_goes(set));
    let extension_goes = |name: &str| match EXTENSIONS.iter().find(|(known, _)| *known == name) {
        Some((_, needs)) => {
            let stays = |c: &Capability| module.has_capability(*c) && !unneeded.contains(c);
            let is_ours = !found.is_empty() || needs.iter().any(|own| unneeded.contains(own));
            is_ours && !needs.iter().any(stays) && !sets.iter().any(|set| set == name)
        }
        None => {
            name == "SPV_KHR_non_semantic_info"
                && had_header
                && !sets.iter().any(|set| set.starts_with("NonSemantic."))
        }
    };
    for instruction in preamble() {
        let goes = match instruction.op() {
            Some(Op::Capability) => unneeded.iter().any(|c| *c as u32 == instruction.word(1)),
            Some(Op::Extension) => extension_goes(&instruction.string(1).0),
            Some(Op::ExtInstImport) => set_goes(&instruction.string(2).0),
            _ => false,
        };
        if goes {
            edits.remove(instruction);
        }
    }
}

/// Says whether some linkage decoration stays.
fn remove_annotations(edits: &mut Edits, module: &Module, mut gone: HashSet<Id>) -> bool {
    let annotations = || module.instructions(HEADER_WORDS..module.end_of(Section::Annotations));
    let (mut emptied, mut in_use) = (HashSet::new(), HashSet::new());
    for group in annotations().filter(|group| group.is(Op::GroupDecorate)) {
        let members = group.from(2).iter().copied();
        let kept: Vec<u32> = members.filter(|id| !gone.contains(&Id(*id))).collect();
        if kept.is_empty() { &mut emptied } else { &mut in_use }.insert(group.id(1));
        if kept.is_empty() {
            edits.remove(group);
        } else if kept.len() < group.from(2).len() {
            edits
                .replace(group, encode(Op::GroupDecorate, [group.word(1)].into_iter().chain(kept)));
        }
    }
    let members = annotations().filter(|group| group.is(Op::GroupMemberDecorate));
    in_use.extend(members.map(|group| group.id(1)));
    gone.extend(emptied.difference(&in_use));

    let mut has_linkage = false;
    for instruction in annotations() {
        let Some(
            Op::Name | Op::Decorate | Op::DecorateId | Op::DecorateString | Op::DecorationGroup,
        ) = instruction.op()
        else {
            continue;
        };
        if gone.contains(&instruction.id(1)) {
            edits.remove(instruction);
        } else {
            has_linkage |= instruction.is(Op::Decorate)
                && instruction.word(2) == Decoration::LinkageAttributes as u32;
        }
    }
    has_linkage
}
