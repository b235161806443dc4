//! Copies a module through, with edits. Whatever no edit covers comes out word for word.

use super::{
    index::{Module, Section},
    instruction::Instruction,
};
#[cfg(any(feature = "naga", feature = "spirv-tools"))]
use spirv_group_builtins::spirv::Op;
use std::ops::Range;

pub struct Edits<'a> {
    module: &'a Module<'a>,
    edits: Vec<(Range<usize>, Vec<u32>)>,
}

impl<'a> Edits<'a> {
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

    pub fn remove_span(&mut self, span: Range<usize>) {
        self.edits.push((span, Vec::new()));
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
