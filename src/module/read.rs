//! The one pass that checks a module's structure and indexes it.

use super::{
    entry_point::EntryPoint,
    index::{Function, HEADER_WORDS, Module, Section},
    instruction::Instruction,
};
use crate::error::{Error, Result};
use spirv_group_builtins::{
    Id,
    spirv::{Decoration, MAGIC_NUMBER, Op},
};

/// The minor version that brought subgroup operations.
pub const SUBGROUP_MINOR: u8 = 3;
/// The largest input that is read: 256 MiB.
pub const MAX_MODULE_BYTES: usize = 256 << 20;
/// The limit that the SPIR-V specification sets.
pub const MAX_ID_BOUND: u32 = 0x3f_ffff;
pub const NEWEST_MINOR: u8 = 6;

pub fn corrupt(cause: impl std::fmt::Display) -> Error {
    Error::input(format!("the input is not a valid SPIR-V module: {cause}"))
}

/// The minor version and the id bound.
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
    pub fn read(words: &'a [u32]) -> Result<Self> {
        let (minor, bound) = header(words)?;
        let definitions = vec![0; bound as usize];
        let mut module = Self { words, minor, bound, definitions, ..Self::default() };
        let (mut at, mut open, mut reached) = (HEADER_WORDS, None, 0);
        // Where the lines directly before this instruction start. They belong with it.
        let mut lines_from = at;
        while at < words.len() {
            let instruction = module.checked_instruction(at)?;
            if let Some(op) = instruction.op() {
                let section = section(op) as usize;
                module.section_ends[reached..section.max(reached)].fill(lines_from);
                reached = reached.max(section);
                if reached == Section::Functions as usize {
                    module.index_code(instruction, op, &mut open)?;
                } else if section < reached && op != Op::Nop {
                    return Err(corrupt(format!("Op{op:?} at word {at} is out of order")));
                } else {
                    module.index_declaration(instruction, op);
                }
            }
            at += instruction.words.len();
            if !instruction.is(Op::Line) {
                lines_from = at;
            }
        }
        module.section_ends[reached..].fill(module.functions.last().map_or(at, |f| f.span.end));
        if open.is_some() {
            return Err(corrupt("it is truncated inside a function"));
        }
        module.check_completeness()?;
        module.compute_constants();
        Ok(module)
    }

    fn checked_instruction(&mut self, at: usize) -> Result<Instruction<'a>> {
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

    fn index_declaration(&mut self, instruction: Instruction<'a>, op: Op) {
        let target = instruction.id(1);
        match op {
            Op::Capability => drop(self.capabilities.insert(instruction.word(1))),
            Op::MemoryModel => self.memory_model = Some(instruction),
            Op::EntryPoint => {
                let (name, interface_from) = instruction.string(3);
                let interface = instruction.from(interface_from);
                self.entry_points.push(EntryPoint { instruction, name, interface });
            }
            Op::ExecutionMode | Op::ExecutionModeId => {
                self.modes.entry(target).or_default().push(instruction);
            }
            Op::Name => drop(self.names.insert(target, instruction.at as u32)),
            Op::Decorate | Op::MemberDecorate => {
                let decoration = instruction.word(if op == Op::Decorate { 2 } else { 3 });
                if Self::DECORATIONS_READ.iter().any(|read| *read as u32 == decoration) {
                    self.decorations.entry(target).or_default().push(instruction.at as u32);
                }
            }
            Op::GroupDecorate => {
                // More than one of each kind would be invalid, and copying them is quadratic.
                let group = self.decorations.get(&target).into_iter().flatten().copied();
                let group: Vec<u32> = group.take(Self::DECORATIONS_READ.len()).collect();
                for member in instruction.from(2).iter().filter(|_| !group.is_empty()) {
                    self.decorations.entry(Id(*member)).or_default().extend(&group);
                }
            }
            _ => {}
        }
    }

    fn index_code(&mut self, next: Instruction, op: Op, open: &mut Option<Function>) -> Result<()> {
        let end = next.span().end;
        match (op, open.as_mut()) {
            (Op::Function, None) => {
                *open = Some(Function { id: next.id(2), span: next.span(), code_start: None });
            }
            (Op::FunctionEnd, Some(function)) => {
                function.span.end = end;
                self.function_numbers.insert(function.id, self.functions.len());
                self.functions.extend(open.take());
            }
            (Op::Label, Some(function)) => _ = function.code_start.get_or_insert(end),
            (Op::Variable | Op::UntypedVariableKHR, Some(function)) => {
                function.code_start = function.code_start.map(|_| end);
            }
            (Op::Function, Some(_)) | (Op::FunctionEnd, None) => {
                return Err(corrupt(format!("Op{op:?} at word {} is unpaired", next.at)));
            }
            _ => {}
        }
        Ok(())
    }

    /// Finds modules that were cut between two instructions.
    fn check_completeness(&self) -> Result<()> {
        if self.memory_model.is_none() {
            return Err(corrupt("it is truncated or has no OpMemoryModel"));
        }
        if self.entry_points.is_empty()
            && !self.has_capability(spirv_group_builtins::spirv::Capability::Linkage)
        {
            return Err(corrupt("it is truncated, or has neither an entry point nor Linkage"));
        }
        // A library cut before its decorations would be valid, but for names of what it lacks.
        if self.functions.is_empty() && self.names.keys().any(|id| self.definition(*id).is_none()) {
            return Err(corrupt("it is truncated: it names ids that it never defines"));
        }
        for entry in &self.entry_points {
            let function = self.function_number(entry.function()).map(|n| &self.functions[n]);
            if function.is_none_or(|function| function.code_start.is_none()) {
                let name = &entry.name;
                return Err(corrupt(format!(
                    "it is truncated, or entry point `{name}` has no body"
                )));
            }
        }
        let linked = self.decorations.keys().copied();
        let linked =
            linked.filter(|id| self.decoration(*id, Decoration::LinkageAttributes).is_some());
        match linked.filter(|id| self.definition(*id).is_none()).min() {
            Some(Id(id)) => Err(corrupt(format!("it is truncated, or %{id} is never defined"))),
            None => Ok(()),
        }
    }
}
