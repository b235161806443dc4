//! Checks a module's structure and builds its index, in one pass.

use super::{
    entry_point::EntryPoint,
    index::{Function, HEADER_WORDS, Module, Section},
    instruction::Instruction,
};
use crate::error::{Error, Result};
use spirv_group_builtins::{
    Id,
    spirv::{Capability, Decoration, MAGIC_NUMBER, Op},
};

/// Subgroup operations need SPIR-V 1.3.
pub const SUBGROUP_MINOR: u8 = 3;
/// The largest input that is read: 256 MiB.
pub const MAX_MODULE_BYTES: usize = 256 << 20;
/// The SPIR-V specification's limit on the id bound.
pub const MAX_ID_BOUND: u32 = 0x3f_ffff;
/// The newest version that the linker reads is SPIR-V 1.6.
pub const NEWEST_MINOR: u8 = 6;

/// The error for a malformed module.
pub fn corrupt(cause: impl std::fmt::Display) -> Error {
    Error::input(format!("the input is not a valid SPIR-V module: {cause}"))
}

/// Checks the header, and returns the minor version and the id bound.
fn header(words: &[u32]) -> Result<(u8, u32)> {
    let &[magic, version, _, bound, _, ..] = words else {
        return Err(corrupt(match words.len() {
            0 => "it is empty",
            _ => "it is truncated inside its header",
        }));
    };
    let [_, major, minor, _] = version.to_be_bytes();
    if magic != MAGIC_NUMBER {
        Err(corrupt(format!("its magic number is {magic:#010x}, not {MAGIC_NUMBER:#010x}")))
    } else if size_of_val(words) > MAX_MODULE_BYTES {
        Err(Error::input(format!("the input is over the limit of {} MiB", MAX_MODULE_BYTES >> 20)))
    } else if major != 1 || minor > NEWEST_MINOR {
        Err(corrupt(format!("its version is {major}.{minor}, not 1.0 to 1.{NEWEST_MINOR}")))
    } else if bound == 0 || bound > MAX_ID_BOUND {
        Err(corrupt(format!("its id bound is {bound}, not 1 to {MAX_ID_BOUND}")))
    } else {
        Ok((minor, bound))
    }
}

/// The section in which an instruction belongs, if it comes before the first function.
fn section(op: Op) -> Section {
    match op {
        Op::Capability | Op::ConditionalCapabilityINTEL => Section::Capabilities,
        Op::Extension
        | Op::ConditionalExtensionINTEL
        | Op::ExtInstImport
        | Op::MemoryModel
        | Op::SamplerImageAddressingModeNV
        | Op::EntryPoint
        | Op::ConditionalEntryPointINTEL
        | Op::ExecutionMode
        | Op::ExecutionModeId
        | Op::String
        | Op::Source
        | Op::SourceContinued
        | Op::SourceExtension
        | Op::Name
        | Op::MemberName => Section::Names,
        Op::ModuleProcessed
        | Op::AliasDomainDeclINTEL
        | Op::AliasScopeDeclINTEL
        | Op::AliasScopeListDeclINTEL
        | Op::Decorate
        | Op::DecorateId
        | Op::DecorateString
        | Op::MemberDecorate
        | Op::MemberDecorateIdEXT
        | Op::MemberDecorateString
        | Op::DecorationGroup
        | Op::GroupDecorate
        | Op::GroupMemberDecorate => Section::Annotations,
        Op::Function => Section::Functions,
        _ => Section::Globals,
    }
}

impl<'a> Module<'a> {
    /// Indexes a module. It checks only the structure that the index relies on, and is not a
    /// validator.
    pub fn read(words: &'a [u32]) -> Result<Self> {
        let (minor, bound) = header(words)?;
        let definitions = vec![0; bound as usize];
        let mut module = Self { words, minor, bound, definitions, ..Self::default() };

        let mut at = HEADER_WORDS;
        let mut current_section = Section::Capabilities as usize;
        let mut current_function = None;
        // An `OpLine` belongs with the instruction after it, so a section ends before such lines.
        let mut start_with_lines = at;
        while at < words.len() {
            let instruction = module.read_instruction(at)?;
            if let Some(op) = instruction.op() {
                let section = section(op) as usize;
                if section > current_section {
                    module.section_ends[current_section..section].fill(start_with_lines);
                    current_section = section;
                }
                if current_section == Section::Functions as usize {
                    module.index_code(instruction, op, &mut current_function)?;
                } else if section < current_section && op != Op::Nop {
                    return Err(corrupt(format!("Op{op:?} at word {at} is out of order")));
                } else {
                    module.index_declaration(instruction, op);
                }
            }
            at += instruction.words.len();
            if !instruction.is(Op::Line) {
                start_with_lines = at;
            }
        }
        let end = module.functions.last().map_or(at, |function| function.span.end);
        module.section_ends[current_section..].fill(end);

        if current_function.is_some() {
            return Err(corrupt("it is truncated inside a function"));
        }
        module.check_completeness()?;
        module.evaluate_constants();
        Ok(module)
    }

    /// Checks the length of the instruction at an offset, and records the id that it defines.
    fn read_instruction(&mut self, at: usize) -> Result<Instruction<'a>> {
        let instruction = Instruction::at(self.words, at).ok_or_else(|| {
            corrupt(match self.words[at] >> 16 {
                0 => format!("the instruction at word {at} has a word count of 0"),
                count => format!(
                    "it is truncated or corrupt: the instruction at word {at} has a word count of \
                     {count}, and {} words are left",
                    self.words.len() - at
                ),
            })
        })?;
        let name = || instruction.grammar.map_or("", |grammar| grammar.opname);
        if instruction.words.len() < instruction.fewest_words() {
            return Err(corrupt(format!("Op{} at word {at} lacks operands", name())));
        }
        if let Some(Id(id)) = instruction.result() {
            let fault = match self.definitions.get_mut(id as usize).filter(|_| id != 0) {
                Some(definition @ 0) => {
                    *definition = at as u32;
                    return Ok(instruction);
                }
                Some(_) => "is defined twice".to_owned(),
                None => format!("is outside the id bound of {}", self.bound),
            };
            return Err(corrupt(format!(
                "%{id}, the result of Op{} at word {at}, {fault}",
                name()
            )));
        }
        Ok(instruction)
    }

    /// Indexes an instruction that comes before the first function.
    fn index_declaration(&mut self, instruction: Instruction<'a>, op: Op) {
        let target = instruction.id(1);
        match op {
            Op::Capability => {
                self.capabilities.insert(instruction.word(1));
            }
            Op::MemoryModel => self.memory_model = Some(instruction),
            Op::EntryPoint => {
                let (name, interface_from) = instruction.string(3);
                let interface = instruction.from(interface_from);
                self.entry_points.push(EntryPoint { instruction, name, interface });
            }
            Op::ExecutionMode | Op::ExecutionModeId => {
                self.modes.entry(target).or_default().push(instruction);
            }
            Op::Name => {
                self.names.insert(target, instruction.at as u32);
            }
            Op::Decorate | Op::MemberDecorate => {
                let decoration = instruction.word(if op == Op::Decorate { 2 } else { 3 });
                if Self::INDEXED_DECORATIONS.iter().any(|indexed| *indexed as u32 == decoration) {
                    self.decorations.entry(target).or_default().push(instruction.at as u32);
                }
            }
            Op::GroupDecorate => {
                // A valid group has at most one decoration of each kind. Without that limit, a
                // malformed module could make this copy take quadratic time.
                let group = self.decorations.get(&target).into_iter().flatten().copied();
                let group: Vec<u32> = group.take(Self::INDEXED_DECORATIONS.len()).collect();
                if group.is_empty() {
                    return;
                }
                for member in instruction.from(2) {
                    self.decorations.entry(Id(*member)).or_default().extend(&group);
                }
            }
            _ => {}
        }
    }

    /// Indexes an instruction of the functions' section. `current` is the function being read.
    fn index_code(
        &mut self,
        instruction: Instruction,
        op: Op,
        current: &mut Option<Function>,
    ) -> Result<()> {
        let span = instruction.span();
        match (op, current.as_mut()) {
            (Op::Function, None) => {
                *current = Some(Function { id: instruction.id(2), span, code_start: None });
            }
            (Op::FunctionEnd, Some(function)) => {
                function.span.end = span.end;
                self.function_numbers.insert(function.id, self.functions.len());
                self.functions.extend(current.take());
            }
            // Code starts after the first label, and after the variables that follow that label.
            (Op::Label, Some(function)) if function.code_start.is_none() => {
                function.code_start = Some(span.end);
            }
            (Op::Variable | Op::UntypedVariableKHR, Some(function))
                if function.code_start.is_some() =>
            {
                function.code_start = Some(span.end);
            }
            (Op::Function, Some(_)) | (Op::FunctionEnd, None) => {
                return Err(corrupt(format!("Op{op:?} at word {} is unpaired", instruction.at)));
            }
            _ => {}
        }
        Ok(())
    }

    /// Refuses a module that was truncated exactly between two instructions.
    fn check_completeness(&self) -> Result<()> {
        if self.memory_model.is_none() {
            return Err(corrupt("it is truncated or has no OpMemoryModel"));
        }
        if self.entry_points.is_empty() && !self.has_capability(Capability::Linkage) {
            return Err(corrupt("it is truncated, or has neither an entry point nor Linkage"));
        }
        // A library that was truncated before its decorations looks valid, except that it has
        // names for ids that it never defines.
        if self.functions.is_empty() && self.names.keys().any(|id| self.definition(*id).is_none()) {
            return Err(corrupt("it is truncated: it names ids that it never defines"));
        }
        for entry in &self.entry_points {
            let number = self.function_number(entry.function());
            let function = number.map(|number| &self.functions[number]);
            if function.is_none_or(|function| function.code_start.is_none()) {
                let name = &entry.name;
                return Err(corrupt(format!(
                    "it is truncated, or entry point `{name}` has no body"
                )));
            }
        }
        let is_linked = |id| self.decoration(id, Decoration::LinkageAttributes).is_some();
        let decorated = self.decorations.keys().copied();
        let undefined = decorated.filter(|&id| is_linked(id) && self.definition(id).is_none());
        // The lowest id is reported, so that the message does not depend on the hash map's order.
        match undefined.min() {
            Some(Id(id)) => Err(corrupt(format!("it is truncated, or %{id} is never defined"))),
            None => Ok(()),
        }
    }
}
