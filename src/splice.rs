//! Copies the module through, with edits. Whatever no edit covers comes out word for word.

use crate::{
    Error,
    error::Result,
    find::Found,
    module::{HEADER_WORDS, Instruction, Module, Section, encode},
};
use spirv_group_builtins::{
    Id,
    spirv::{Capability, Decoration, Op},
};
use std::{collections::HashSet, ops::Range};

pub struct Splice<'a> {
    module: &'a Module<'a>,
    edits: Vec<(Range<usize>, Vec<u32>)>,
}

/// Each extension that collectives bring, with the capabilities that keep it.
const EXTENSIONS: [(&str, &[Capability]); 3] = [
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

impl<'a> Splice<'a> {
    pub fn new(module: &'a Module<'a>) -> Self {
        Self { module, edits: Vec::new() }
    }

    pub fn replace(&mut self, instruction: Instruction, words: Vec<u32>) {
        self.edits.push((instruction.span(), words));
    }

    pub fn remove(&mut self, instruction: Instruction) {
        self.replace(instruction, Vec::new());
    }

    pub fn insert(&mut self, at: usize, words: Vec<u32>) {
        self.edits.push((at..at, words));
    }

    pub fn append(&mut self, section: Section, words: Vec<u32>) {
        self.insert(self.module.end_of(section), words);
    }

    /// Adds operands to an instruction.
    pub fn extend(&mut self, instruction: Instruction, more: Vec<u32>) -> Result<()> {
        let count = u16::try_from(instruction.words.len() + more.len())
            .map_err(|_| Error::input("an entry point's interface would exceed 65,535 words"))?;
        let first = u32::from(count) << 16 | instruction.word(0) & 0xffff;
        self.replace(instruction, [&[first], instruction.from(1), &more].concat());
        Ok(())
    }

    /// Removes debug information and the like, on which nothing else may depend.
    #[cfg(any(feature = "naga", feature = "spirv-tools"))]
    pub fn remove_non_semantic(&mut self) {
        for instruction in self.module.all() {
            let set = match instruction.op() {
                Some(Op::ExtInstImport) => instruction.id(1),
                Some(Op::ExtInst | Op::ExtInstWithForwardRefsKHR) => instruction.id(3),
                _ => continue,
            };
            if self.module.imports_set(set, "NonSemantic.") {
                self.remove(instruction);
            }
        }
    }

    /// Removes the imports and stubs, what refers to them, and the capabilities and extensions
    /// that only the sites needed.
    pub fn remove_unlinked_parts(&mut self, found: &Found, unneeded: &[Capability]) {
        let module = self.module;
        let mut gone = HashSet::new();
        for function in found.callees.keys().map(|number| &module.functions[*number]) {
            gone.extend(module.instructions(function.span.clone()).filter_map(Instruction::result));
            self.edits.push((function.span.clone(), Vec::new()));
        }
        let has_linkage = self.remove_annotations(gone);

        let mut unneeded = unneeded.to_vec();
        if !has_linkage && !module.entry_points.is_empty() {
            unneeded.push(Capability::Linkage);
        }
        let stays = |c: &Capability| module.has_capability(*c) && !unneeded.contains(c);
        let preamble = || module.instructions(HEADER_WORDS..module.end_of(Section::Names));
        let sets: Vec<String> =
            preamble().filter(|set| set.is(Op::ExtInstImport)).map(|set| set.string(2).0).collect();
        for instruction in preamble() {
            let goes = match instruction.op() {
                Some(Op::Capability) => unneeded.iter().any(|c| *c as u32 == instruction.word(1)),
                Some(Op::Extension) => {
                    let name = instruction.string(1).0;
                    let ours = EXTENSIONS.iter().find(|(known, _)| *known == name);
                    ours.is_some_and(|(_, needs)| !needs.iter().any(stays)) && !sets.contains(&name)
                }
                _ => false,
            };
            if goes {
                self.remove(instruction);
            }
        }
    }

    /// Says whether some linkage decoration stays.
    fn remove_annotations(&mut self, mut gone: HashSet<Id>) -> bool {
        let module = self.module;
        let annotations = || module.instructions(HEADER_WORDS..module.end_of(Section::Annotations));
        let (mut emptied, mut in_use) = (HashSet::new(), HashSet::new());
        for group in annotations().filter(|group| group.is(Op::GroupDecorate)) {
            let members = group.from(2).iter().copied();
            let kept: Vec<u32> = members.filter(|id| !gone.contains(&Id(*id))).collect();
            if kept.is_empty() { &mut emptied } else { &mut in_use }.insert(group.id(1));
            if kept.is_empty() {
                self.remove(group);
            } else if kept.len() < group.from(2).len() {
                self.replace(
                    group,
                    encode(Op::GroupDecorate, [group.word(1)].into_iter().chain(kept)),
                );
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
                self.remove(instruction);
            } else {
                has_linkage |= instruction.is(Op::Decorate)
                    && instruction.word(2) == Decoration::LinkageAttributes as u32;
            }
        }
        has_linkage
    }

    pub fn finish(mut self) -> Vec<u32> {
        let words = self.module.words;
        // Stable, so insertions at one place keep their order, ahead of a replacement there.
        self.edits.sort_by_key(|(span, _)| (span.start, span.end));
        let added: usize = self.edits.iter().map(|(_, words)| words.len()).sum();
        let (mut out, mut copied) = (Vec::with_capacity(words.len() + added), 0);
        for (span, replacement) in self.edits {
            // An edit inside a removed function goes with it.
            if span.start >= copied {
                out.extend(&words[copied..span.start]);
                out.extend(replacement);
                copied = span.end;
            }
        }
        out.extend(&words[copied..]);
        out
    }
}
