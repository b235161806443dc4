//! The index of a module, and simple look-ups in it.

use super::{entry_point::EntryPoint, instruction::Instruction};
use spirv_group_builtins::{
    Id, Model,
    spirv::{Capability, Decoration, LinkageType, Op},
};
use std::{
    collections::{BTreeSet, HashMap, HashSet},
    ops::Range,
};

/// The length of a module's header: magic number, version, generator, id bound and schema.
pub const HEADER_WORDS: usize = 5;

/// The sections of a module, in order. The linker adds instructions at their ends.
#[derive(Clone, Copy, Debug)]
pub enum Section {
    Capabilities,
    /// Everything from the extensions to the debug names.
    Names,
    Annotations,
    /// Types, constants and global variables.
    Globals,
    Functions,
}

#[derive(Debug)]
pub struct Function {
    pub id: Id,
    /// Its words in the module, from `OpFunction` to `OpFunctionEnd`.
    pub span: Range<usize>,
    /// The offset just after its local variables, where code can be inserted. `None` if the
    /// function is only declared.
    pub code_start: Option<usize>,
}

/// The value of a constant, with specialisation constants at their defaults.
#[derive(Clone, Debug)]
pub struct ConstantValue {
    /// The bits of each component. A scalar has one component.
    pub components: Vec<u64>,
    /// Whether specialisation can change the value.
    pub is_specialisable: bool,
}

/// A SPIR-V module and its index. All offsets count words from the start of the module.
#[derive(Debug, Default)]
pub struct Module<'a> {
    pub words: &'a [u32],
    /// The minor version: 3 for SPIR-V 1.3.
    pub minor: u8,
    /// Every id in the module is below this.
    pub bound: u32,
    pub capabilities: BTreeSet<u32>,
    pub memory_model: Option<Instruction<'a>>,
    pub entry_points: Vec<EntryPoint<'a>>,
    pub functions: Vec<Function>,
    /// Each function's position in `functions`.
    pub(super) function_numbers: HashMap<Id, usize>,
    /// The offset at which each `Section` ends.
    pub(super) section_ends: [usize; 5],
    /// The execution modes of each entry point's function.
    pub(super) modes: HashMap<Id, Vec<Instruction<'a>>>,
    /// For each id, the offset of the instruction that defines it, or 0 if none does.
    pub(super) definitions: Vec<u32>,
    /// The offset of each id's `OpName`.
    pub(super) names: HashMap<Id, u32>,
    /// The offsets of each id's decorations, of the kinds in `INDEXED_DECORATIONS`.
    pub(super) decorations: HashMap<Id, Vec<u32>>,
    /// The values of expressions over specialisation constants.
    pub(super) evaluated: HashMap<Id, ConstantValue>,
    /// For a module that the linker compiled from source text: the source position of each
    /// function's only call, by the function's name.
    pub call_places: HashMap<String, crate::error::Place>,
    /// For a module whose early returns were rewritten: by the result id of a site, the flag that
    /// says whether an invocation is still live there.
    pub live_flags: Option<HashMap<Id, Id>>,
    /// Before that rewrite, part of a subgroup was certain to make some call that needs it all.
    /// The flags hide this from the analysis.
    pub splits_subgroups: bool,
}

impl<'a> Module<'a> {
    /// The decorations that the linker reads. Others cannot be looked up.
    pub(super) const INDEXED_DECORATIONS: [Decoration; 11] = [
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

    /// The offset just after the last instruction of a section.
    pub fn end_of(&self, section: Section) -> usize {
        self.section_ends[section as usize]
    }

    /// The instructions in a range of words, which must start at an instruction.
    pub fn instructions(
        &self,
        span: Range<usize>,
    ) -> impl Iterator<Item = Instruction<'a>> + use<'a> {
        let words = &self.words[..span.end];
        let first = Instruction::at(words, span.start);
        std::iter::successors(first, move |last| Instruction::at(words, last.span().end))
    }

    /// Every instruction of the module.
    pub fn all(&self) -> impl Iterator<Item = Instruction<'a>> + use<'a> {
        self.instructions(HEADER_WORDS..self.words.len())
    }

    /// Types, constants and global variables.
    pub fn globals(&self) -> impl Iterator<Item = Instruction<'a>> + use<'a> {
        self.instructions(self.end_of(Section::Annotations)..self.end_of(Section::Globals))
    }

    /// The instruction at an offset from the index, where 0 means that there is none.
    fn indexed(&self, offset: u32) -> Option<Instruction<'a>> {
        Instruction::at(self.words, offset as usize).filter(|_| offset != 0)
    }

    /// The instruction whose result is `id`.
    pub fn definition(&self, id: Id) -> Option<Instruction<'a>> {
        self.indexed(*self.definitions.get(id.0 as usize)?)
    }

    /// A function's position in `functions`.
    pub fn function_number(&self, id: Id) -> Option<usize> {
        self.function_numbers.get(&id).copied()
    }

    pub(super) fn decorations(&self, id: Id) -> impl Iterator<Item = Instruction<'a>> {
        let offsets = self.decorations.get(&id).into_iter().flatten();
        offsets.filter_map(|offset| self.indexed(*offset))
    }

    /// The `OpDecorate` that applies to `id`, directly or through a decoration group. Only those
    /// in `INDEXED_DECORATIONS` are found.
    pub fn decoration(&self, id: Id, decoration: Decoration) -> Option<Instruction<'a>> {
        self.decorations(id).find(|instruction| {
            instruction.is(Op::Decorate) && instruction.word(2) == decoration as u32
        })
    }

    /// The name that an id is linked under, and whether it is an import.
    pub fn linkage(&self, id: Id) -> Option<(String, bool)> {
        let decoration = self.decoration(id, Decoration::LinkageAttributes)?;
        let (name, linkage_type_word) = decoration.string(3);
        let is_import = decoration.word(linkage_type_word) == LinkageType::Import as u32;
        Some((name, is_import))
    }

    /// Whether an id is defined outside every function.
    pub fn is_global(&self, id: Id) -> bool {
        self.definition(id).is_some_and(|definition| definition.at < self.end_of(Section::Globals))
    }

    /// The functions that are the bodies of kernels, which compilers export beside the kernels.
    pub fn kernel_bodies(&self) -> HashSet<Id> {
        const CLANGS_PREFIX: &str = "__clang_ocl_kern_imp_";
        let kernels: HashSet<&str> = self.entry_points.iter().map(|entry| &*entry.name).collect();
        let is_body = |function: &Id| {
            let linkage = self.linkage(*function);
            linkage
                .is_some_and(|(name, _)| kernels.contains(name.trim_start_matches(CLANGS_PREFIX)))
        };
        self.functions.iter().map(|function| function.id).filter(is_body).collect()
    }

    /// The debug name that `OpName` gives an id.
    pub fn name(&self, id: Id) -> Option<String> {
        let instruction = self.indexed(*self.names.get(&id)?)?;
        let (name, _) = instruction.string(2);
        Some(name)
    }

    /// A function's name for messages: its debug name, linkage name, entry point name or id.
    pub fn function_name(&self, id: Id) -> String {
        let debug_name = self.name(id).unwrap_or_default();
        // glslang appends the parameter types, as in `reduce_tile(u1;`.
        let debug_name = debug_name.split('(').next().unwrap_or_default();
        if !debug_name.is_empty() {
            return debug_name.to_owned();
        }
        if let Some((linkage_name, _)) = self.linkage(id) {
            return linkage_name;
        }
        match self.entry_points.iter().find(|entry| entry.function() == id) {
            Some(entry) => entry.name.clone(),
            None => format!("%{}", id.0),
        }
    }
}
