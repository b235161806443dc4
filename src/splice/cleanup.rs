//! Removes what only the unlinked collectives needed: imports and stubs, their names and
//! decorations, and the capabilities, extensions and instruction sets that came with them.

use crate::{
    find::{BORROWED_NUMBER, BORROWED_SET, Found, INSTRUCTION_SET},
    module::{Edits, HEADER_WORDS, Instruction, Module, Section, encode},
};
use spirv_group_builtins::{
    Id,
    spirv::{Capability, Decoration, Op},
};
use std::collections::HashSet;

/// The extensions that come with collectives. Each stays as long as one of its capabilities does.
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

/// The extension that allows any instruction set whose name starts with `NonSemantic.`.
pub const NON_SEMANTIC_EXTENSION: &str = "SPV_KHR_non_semantic_info";

pub fn remove_unlinked_parts(
    edits: &mut Edits,
    module: &Module,
    found: &Found,
    unneeded: &[Capability],
) {
    let mut removed_ids = remove_code(edits, module, found);
    let unused_groups = shrink_decoration_groups(edits, module, &removed_ids);
    removed_ids.extend(unused_groups);
    remove_annotations(edits, module, &removed_ids);

    let mut unneeded = unneeded.to_vec();
    let is_library = module.entry_points.is_empty();
    if !is_library && !found.is_empty() && !keeps_linkage(module, &removed_ids) {
        unneeded.push(Capability::Linkage);
    }
    remove_declarations(edits, module, found, &unneeded);
}

/// Removes the imports, the stubs and the instructions that only served a site. Returns their ids.
fn remove_code(edits: &mut Edits, module: &Module, found: &Found) -> HashSet<Id> {
    let mut removed_ids = HashSet::new();
    for number in found.callees.keys() {
        let span = &module.functions[*number].span;
        removed_ids.extend(module.instructions(span.clone()).filter_map(Instruction::result));
        edits.remove_span(span.clone());
    }
    let builtins = found.replaced_builtins.iter().filter_map(|id| module.definition(*id));
    for instruction in found.leftovers.iter().copied().chain(builtins) {
        removed_ids.extend(instruction.result());
        edits.remove(instruction);
    }
    // A probe is a call that only names the user's operator. Other instructions may still mention
    // its result, so that becomes an undefined value. Several sites can share one probe.
    let mut seen = HashSet::new();
    for probe in found.probes.iter().filter(|probe| seen.insert(probe.at)) {
        edits.remove(*probe);
        edits.append(Section::Globals, encode(Op::Undef, [probe.word(1), probe.word(2)]));
    }
    removed_ids
}

/// Every instruction up to the end of the decorations.
fn annotations<'a>(module: &Module<'a>) -> impl Iterator<Item = Instruction<'a>> + use<'a> {
    module.instructions(HEADER_WORDS..module.end_of(Section::Annotations))
}

/// Takes removed ids out of decoration groups, and returns the groups that are left with no member.
fn shrink_decoration_groups(
    edits: &mut Edits,
    module: &Module,
    removed_ids: &HashSet<Id>,
) -> HashSet<Id> {
    let mut emptied = HashSet::new();
    let mut in_use = HashSet::new();
    for instruction in annotations(module) {
        let group = instruction.id(1);
        if instruction.is(Op::GroupMemberDecorate) {
            in_use.insert(group);
        } else if instruction.is(Op::GroupDecorate) {
            let members = instruction.from(2);
            let mut kept = members.to_vec();
            kept.retain(|id| !removed_ids.contains(&Id(*id)));
            if kept.is_empty() {
                emptied.insert(group);
                edits.remove(instruction);
                continue;
            }
            in_use.insert(group);
            if kept.len() < members.len() {
                let operands = [group.0].into_iter().chain(kept);
                edits.replace(instruction, encode(Op::GroupDecorate, operands));
            }
        }
    }
    &emptied - &in_use
}

fn remove_annotations(edits: &mut Edits, module: &Module, removed_ids: &HashSet<Id>) {
    const ANNOTATIONS: [Op; 5] =
        [Op::Name, Op::Decorate, Op::DecorateId, Op::DecorateString, Op::DecorationGroup];
    for instruction in annotations(module) {
        let is_annotation = ANNOTATIONS.iter().any(|op| instruction.is(*op));
        if is_annotation && removed_ids.contains(&instruction.id(1)) {
            edits.remove(instruction);
        }
    }
}

/// Whether the module still imports or exports something.
fn keeps_linkage(module: &Module, removed_ids: &HashSet<Id>) -> bool {
    annotations(module).any(|instruction| {
        instruction.is(Op::Decorate)
            && instruction.word(2) == Decoration::LinkageAttributes as u32
            && !removed_ids.contains(&instruction.id(1))
    })
}

/// Whether an instruction set was imported only for marked calls.
fn is_only_for_marked_calls(module: &Module, found: &Found, set: &str) -> bool {
    // Slang's marked calls borrow a number from the set for debug printing, which the shader may
    // also use to print.
    let prints = |instruction: Instruction| {
        instruction.is(Op::ExtInst)
            && instruction.word(4) != BORROWED_NUMBER
            && module.imports_set(instruction.id(3), BORROWED_SET)
    };
    set == INSTRUCTION_SET || set == BORROWED_SET && !found.is_empty() && !module.all().any(prints)
}

/// Removes the unneeded capabilities, and the instruction sets and extensions that go with them.
fn remove_declarations(edits: &mut Edits, module: &Module, found: &Found, unneeded: &[Capability]) {
    let preamble = || module.instructions(HEADER_WORDS..module.end_of(Section::Names));
    let imports = preamble().filter(|instruction| instruction.is(Op::ExtInstImport));
    let (removed_sets, kept_sets): (Vec<String>, Vec<String>) = imports
        .map(|import| import.string(2).0)
        .partition(|set| is_only_for_marked_calls(module, found, set));
    // Earlier headers declare the non-semantic extension even if the shader makes no marked call.
    let has_our_header = !removed_sets.is_empty() || unneeded.contains(&Capability::Groups);

    let is_unneeded_extension = |name: &str| match name {
        // Older versions of glslang also declare each instruction set as an extension.
        INSTRUCTION_SET => true,
        NON_SEMANTIC_EXTENSION => {
            has_our_header && !kept_sets.iter().any(|set| set.starts_with("NonSemantic."))
        }
        _ => EXTENSIONS.iter().any(|(known, capabilities)| {
            let is_removed = |capability: &Capability| unneeded.contains(capability);
            let is_kept = |capability: &Capability| {
                module.has_capability(*capability) && !is_removed(capability)
            };
            let is_affected = !found.is_empty() || capabilities.iter().any(is_removed);
            let is_in_use =
                capabilities.iter().any(is_kept) || kept_sets.iter().any(|set| set == name);
            *known == name && is_affected && !is_in_use
        }),
    };
    for instruction in preamble() {
        let is_unneeded = match instruction.op() {
            Some(Op::Capability) => {
                unneeded.iter().any(|capability| *capability as u32 == instruction.word(1))
            }
            Some(Op::Extension) => is_unneeded_extension(&instruction.string(1).0),
            Some(Op::ExtInstImport) => removed_sets.contains(&instruction.string(2).0),
            _ => false,
        };
        if is_unneeded {
            edits.remove(instruction);
        }
    }
}
