//! Copies a module with edits. Everything that no edit covers is copied word for word.

use super::{
    index::{Module, Section},
    instruction::Instruction,
};
#[cfg(any(feature = "naga", feature = "spirv-tools"))]
use spirv_group_builtins::spirv::Op;
use std::ops::Range;

/// Changes to a module, which `finish` applies. Every offset refers to the unedited module.
pub struct Edits<'a> {
    module: &'a Module<'a>,
    /// Each range of words, with what replaces it. An insertion has an empty range.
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

    /// Inserts words before the word at offset `at`.
    pub fn insert(&mut self, at: usize, words: Vec<u32>) {
        self.edits.push((at..at, words));
    }

    /// Inserts words at the end of a section.
    pub fn append(&mut self, section: Section, words: Vec<u32>) {
        self.insert(self.module.end_of(section), words);
    }

    pub fn remove_span(&mut self, span: Range<usize>) {
        self.edits.push((span, Vec::new()));
    }

    /// Removes the `NonSemantic` instruction sets, such as debug information, and their uses.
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

    /// The words of the edited module.
    pub fn finish(mut self) -> Vec<u32> {
        let words = self.module.words;
        // The sort is stable, so insertions at one offset keep their order. They come before a
        // replacement that starts there.
        self.edits.sort_by_key(|(span, _)| (span.start, span.end));
        let added: usize = self.edits.iter().map(|(_, words)| words.len()).sum();
        let mut output = Vec::with_capacity(words.len() + added);
        let mut copied = 0;
        for (span, replacement) in self.edits {
            // An edit that starts inside an earlier one, such as a removed function, is dropped.
            if span.start >= copied {
                output.extend(&words[copied..span.start]);
                output.extend(replacement);
                copied = span.end;
            }
        }
        output.extend(&words[copied..]);
        output
    }
}
