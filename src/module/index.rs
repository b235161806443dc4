//! The index of a module, and plain look-ups in it.

use super::{entry_point::EntryPoint, instruction::Instruction};
use spirv_group_builtins::{
    Id, Model,
    spirv::{Capability, Decoration, LinkageType},
};
use std::{
    collections::{BTreeSet, HashMap},
    ops::Range,
};

pub const HEADER_WORDS: usize = 5;

/// The stretches of a module that the linker adds to, at their ends.
#[derive(Clone, Copy, Debug)]
pub enum Section {
    Capabilities,
    /// Everything from the extensions to the debug names.
    Names,
    Annotations,
    Globals,
    Functions,
}

#[derive(Debug)]
pub struct Function {
    pub id: Id,
    pub span: Range<usize>,
    /// The offset after its variables. `None` for a declaration.
    pub code_start: Option<usize>,
}

/// The components of a constant, with specialisation constants at their defaults.
#[derive(Clone, Debug)]
pub struct Computed {
    pub components: Vec<u64>,
    /// Specialisation may change it.
    pub is_open: bool,
}

#[derive(Debug, Default)]
pub struct Module<'a> {
    pub words: &'a [u32],
    pub minor: u8,
    pub bound: u32,
    pub capabilities: BTreeSet<u32>,
    pub memory_model: Option<Instruction<'a>>,
    pub entry_points: Vec<EntryPoint<'a>>,
    pub functions: Vec<Function>,
    pub(super) function_numbers: HashMap<Id, usize>,
    pub(super) section_ends: [usize; 5],
    pub(super) modes: HashMap<Id, Vec<Instruction<'a>>>,
    /// These three hold offsets of instructions, with 0 for none.
    pub(super) definitions: Vec<u32>,
    pub(super) names: HashMap<Id, u32>,
    pub(super) decorations: HashMap<Id, Vec<u32>>,
    /// The values of specialisation constants and of expressions over them.
    pub(super) computed: HashMap<Id, Computed>,
    /// For a module compiled from text here: where the only call of a function is, by its name.
    pub call_places: HashMap<String, crate::error::Place>,
}

impl<'a> Module<'a> {
    pub(super) const DECORATIONS_READ: [Decoration; 11] = [
        Decoration::SpecId,
        Decoration::Volatile,
        Decoration::Binding,
        Decoration::DescriptorSet,
        Decoration::BuiltIn,
        Decoration::LinkageAttributes,
        Decoration::Block,
        Decoration::Aliased,
        Decoration::Offset,
        Decoration::ArrayStride,
        Decoration::MatrixStride,
    ];

    pub fn model(&self) -> Model {
        if self.has_capability(Capability::Kernel) { Model::Kernel } else { Model::Shader }
    }

    pub fn has_capability(&self, capability: Capability) -> bool {
        self.capabilities.contains(&(capability as u32))
    }

    pub fn end_of(&self, section: Section) -> usize {
        self.section_ends[section as usize]
    }

    pub fn instructions(
        &self,
        span: Range<usize>,
    ) -> impl Iterator<Item = Instruction<'a>> + use<'a> {
        let words = &self.words[..span.end];
        let first = Instruction::at(words, span.start);
        std::iter::successors(first, move |last| Instruction::at(words, last.span().end))
    }

    pub fn all(&self) -> impl Iterator<Item = Instruction<'a>> + use<'a> {
        self.instructions(HEADER_WORDS..self.words.len())
    }

    /// Types, constants and global variables.
    pub fn globals(&self) -> impl Iterator<Item = Instruction<'a>> + use<'a> {
        self.instructions(self.end_of(Section::Annotations)..self.end_of(Section::Globals))
    }

    fn indexed(&self, at: u32) -> Option<Instruction<'a>> {
        Instruction::at(self.words, at as usize).filter(|_| at != 0)
    }

    pub fn definition(&self, id: Id) -> Option<Instruction<'a>> {
        self.indexed(*self.definitions.get(id.0 as usize)?)
    }

    pub fn function_number(&self, id: Id) -> Option<usize> {
        self.function_numbers.get(&id).copied()
    }

    pub(super) fn decorations(&self, id: Id) -> impl Iterator<Item = Instruction<'a>> {
        self.decorations.get(&id).into_iter().flatten().filter_map(|at| self.indexed(*at))
    }

    /// The `OpDecorate` for one of `DECORATIONS_READ`, given directly or through a group.
    pub fn decoration(&self, id: Id, decoration: Decoration) -> Option<Instruction<'a>> {
        let op = spirv_group_builtins::spirv::Op::Decorate;
        self.decorations(id).find(|found| found.is(op) && found.word(2) == decoration as u32)
    }

    /// The name that an id is linked under, and whether it is an import.
    pub fn linkage(&self, id: Id) -> Option<(String, bool)> {
        let decoration = self.decoration(id, Decoration::LinkageAttributes)?;
        let (name, next) = decoration.string(3);
        Some((name, decoration.word(next) == LinkageType::Import as u32))
    }

    pub fn name(&self, id: Id) -> Option<String> {
        self.names.get(&id).and_then(|at| self.indexed(*at)).map(|name| name.string(2).0)
    }

    /// What to call a function in a message.
    pub fn function_name(&self, id: Id) -> String {
        let named = self.name(id);
        // glslang appends the parameter types, as in `reduce_tile(u1;`.
        let named = named.and_then(|name| name.split('(').next().map(str::to_owned));
        let entry = || self.entry_points.iter().find(|entry| entry.function() == id);
        (named.filter(|name| !name.is_empty()))
            .or_else(|| self.linkage(id).map(|(name, _)| name))
            .or_else(|| entry().map(|entry| entry.name.clone()))
            .unwrap_or_else(|| format!("%{}", id.0))
    }
}
