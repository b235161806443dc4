//! Finds the instructions that a ghost must run to compute a value as the live invocations do.
//!
//! That is only possible if they are all harmless: arithmetic, the invocation's own variables at
//! fixed places, and loads that cannot be out of bounds.

use super::spine::{Role, Spines};
use crate::{
    analysis::{Program, is_annotation, is_pure, pointers, result_pointer},
    module::{Instruction, Module},
};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv_group_builtins::{Id, Model, spirv::Op};

/// A larger slice is given up on. A vote is then cheaper than repeating it in any case.
const MAX_ITEMS: usize = 512;

/// What a ghost must have right.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Item {
    Value(Id),
    /// The contents of a variable of the invocation's own, or of a parameter that points to one.
    Variable(Id),
}

#[derive(Default)]
pub struct Slice {
    /// The offsets of the instructions that must stay outside the guards.
    pub instructions: Vec<usize>,
    /// It uses the result of a workgroup call, which changes once every invocation has returned.
    pub uses_calls: bool,
    /// It uses something other than constants and ids, such as a push constant.
    pub uses_data: bool,
}

pub struct Slicer<'a> {
    program: &'a Program<'a, 'a>,
    spines: &'a Spines,
    /// By variable, the instructions that may write it while there are ghosts.
    writes: FxHashMap<Id, Vec<Instruction<'a>>>,
    /// By parameter, what the calls that ghosts make pass for it.
    arguments: FxHashMap<Id, Vec<Id>>,
}

/// Whether a pointer leads to the same place in every run, inside its variable.
fn is_fixed(module: &Module, pointer: Id) -> bool {
    let origin = pointers::origin(module, pointer);
    let mut ty = module.type_of(origin.root).and_then(|ty| module.pointee(ty));
    let Some(indices) = origin.indices else {
        // LLVM casts the pointers to its own variables to the type of each access.
        let cast = module.definition(pointer).filter(|cast| cast.is(Op::Bitcast));
        return cast.is_some_and(|cast| cast.id(3) == origin.root);
    };
    indices.into_iter().all(|index| {
        let composite = ty.and_then(|ty| module.definition(ty));
        let Some((composite, index)) = composite.zip(module.constant(index)) else { return false };
        ty = Some(composite.id(if composite.is(Op::TypeStruct) { 2 + index as usize } else { 2 }));
        match composite.op() {
            Some(Op::TypeRuntimeArray) => false,
            // An array whose length is not yet specialised has at least one element.
            Some(Op::TypeArray) => index < module.constant(composite.id(3)).unwrap_or(1),
            _ => true,
        }
    })
}

/// Whether a ghost may run an instruction, whatever values it has.
pub fn is_harmless(program: &Program, instruction: Instruction) -> bool {
    let module = program.outline.module;
    let is_private = |pointer| program.variables.root(module, pointer).is_some();
    let is_global = |pointer| {
        let root = module.definition(pointers::origin(module, pointer).root);
        root.is_some_and(|root| root.is(Op::Variable))
    };
    let is_readable =
        |pointer| (is_private(pointer) || is_global(pointer)) && is_fixed(module, pointer);
    let is_writable = |pointer| is_private(pointer) && is_fixed(module, pointer);
    if program.outline.found.is_site(instruction) {
        return false;
    }
    match instruction.op() {
        Some(Op::Load) => is_readable(instruction.id(3)),
        Some(Op::Store) => is_writable(instruction.id(1)),
        Some(Op::CopyMemory | Op::CopyMemorySized) => {
            is_writable(instruction.id(1)) && is_readable(instruction.id(2))
        }
        // A processor may trap on a division by zero.
        Some(Op::UDiv | Op::SDiv | Op::UMod | Op::SRem | Op::SMod)
            if module.model() == Model::Kernel =>
        {
            module.signed_constant(instruction.id(4)).is_some_and(|divisor| divisor > 0)
        }
        // Another non-semantic instruction may print.
        Some(Op::ExtInst) if module.imports_set(instruction.id(3), "NonSemantic.") => {
            module.imports_set(instruction.id(3), "NonSemantic.Shader.DebugInfo")
        }
        _ if instruction.grammar.is_some_and(|grammar| grammar.opname.starts_with("Image")) => {
            false
        }
        _ => {
            is_annotation(module, instruction)
                || is_pure(module, instruction) && result_pointer(module, instruction).is_none()
        }
    }
}

impl<'a> Slicer<'a> {
    pub fn new(program: &'a Program<'a, 'a>, spines: &'a Spines) -> Self {
        let outline = &program.outline;
        let mut slicer =
            Self { program, spines, writes: FxHashMap::default(), arguments: FxHashMap::default() };
        let mut guarded_callees = Vec::new();
        for (&function, spine) in spines {
            let blocks = (0..spine.roles.len()).filter(|block| spine.roles[*block].has_ghosts);
            for instruction in blocks.flat_map(|block| outline.code(function, block)) {
                slicer.note_writes(instruction);
                match outline.callee(instruction) {
                    Some(callee) if outline.is_workgroup_call(instruction) => {
                        slicer.note_arguments(callee, instruction);
                    }
                    callee => guarded_callees.extend(callee),
                }
            }
        }
        let module = outline.module;
        for (function, is_called) in
            module.functions.iter().zip(outline.calls.reachable(guarded_callees))
        {
            for instruction in module.instructions(function.span.clone()).filter(|_| is_called) {
                slicer.note_writes(instruction);
            }
        }
        slicer
    }

    fn note_arguments(&mut self, callee: usize, call: Instruction) {
        let module = self.program.outline.module;
        let (_, parameters) = module.signature(&module.functions[callee]);
        for (parameter, argument) in parameters.iter().zip(call.from(4)) {
            self.arguments.entry(parameter.id(2)).or_default().push(Id(*argument));
        }
    }

    fn note_writes(&mut self, instruction: Instruction<'a>) {
        let Program { outline, variables, .. } = self.program;
        let module = outline.module;
        let written: Vec<Id> = if let Some(site) = outline.found.site(instruction) {
            let arguments = site.call.signature.parameters.iter().zip(&site.arguments);
            arguments
                .filter(|(parameter, _)| parameter.role.is_output())
                .map(|(_, id)| *id)
                .collect()
        } else if let Some(callee) = outline.callee(instruction) {
            let (_, parameters) = module.signature(&module.functions[callee]);
            let arguments = parameters.iter().zip(instruction.from(4));
            let written =
                arguments.filter(|(parameter, _)| !variables.is_never_written(parameter.id(2)));
            written.map(|(_, argument)| Id(*argument)).collect()
        } else if matches!(instruction.op(), Some(Op::Store | Op::CopyMemory | Op::CopyMemorySized))
        {
            vec![instruction.id(1)]
        } else {
            result_pointer(module, instruction).into_iter().collect()
        };
        for variable in written.into_iter().filter_map(|pointer| variables.root(module, pointer)) {
            self.writes.entry(variable).or_default().push(instruction);
        }
    }

    /// The role of an instruction's block. `None` if no ghost runs its function.
    fn role(&self, instruction: Instruction) -> Option<Role> {
        let outline = &self.program.outline;
        let functions = &outline.module.functions;
        let function = functions.partition_point(|function| function.span.end <= instruction.at);
        let spine = self.spines.get(&function)?;
        Some(spine.roles[outline.blocks[function].containing(instruction)?])
    }

    /// `None` if a ghost cannot compute the item.
    pub fn slice(&self, item: Item) -> Option<Slice> {
        let mut slice = Slice::default();
        let mut seen = FxHashSet::default();
        let mut work = vec![item];
        while let Some(item) = work.pop() {
            if !seen.insert(item) {
                continue;
            }
            if seen.len() > MAX_ITEMS {
                return None;
            }
            match item {
                Item::Value(id) => self.follow_value(id, &mut slice, &mut work)?,
                Item::Variable(id) => self.follow_variable(id, &mut slice, &mut work)?,
            }
        }
        Some(slice)
    }

    /// The item for what a pointer leads to, if that is a variable of the invocation's own.
    pub fn pointee(&self, pointer: Id) -> Option<Item> {
        self.program.variables.root(self.program.outline.module, pointer).map(Item::Variable)
    }

    fn follow_variable(&self, variable: Id, slice: &mut Slice, work: &mut Vec<Item>) -> Option<()> {
        if self.program.variables.escapes(variable) {
            return None;
        }
        // What was stored before there were ghosts is not followed, so it may be anything.
        let writes = self.writes.get(&variable).map_or(&[][..], Vec::as_slice);
        slice.uses_data |= writes.is_empty() && !self.arguments.contains_key(&variable);
        for &argument in self.arguments.get(&variable).into_iter().flatten() {
            work.extend([Item::Value(argument), self.pointee(argument)?]);
        }
        writes.iter().try_for_each(|write| self.keep(*write, slice, work))
    }

    fn follow_value(&self, id: Id, slice: &mut Slice, work: &mut Vec<Item>) -> Option<()> {
        let definition = self.program.outline.module.definition(id)?;
        if let Some(arguments) = self.arguments.get(&id) {
            work.extend(arguments.iter().copied().map(Item::Value));
            return Some(());
        }
        match self.role(definition) {
            _ if definition.is(Op::Variable) => Some(()),
            Some(role) if role.has_ghosts => self.keep(definition, slice, work),
            // Every invocation computed it before any returned.
            role => {
                slice.uses_data |= role.is_some() || definition.is(Op::FunctionParameter);
                Some(())
            }
        }
    }

    /// Adds an instruction that ghosts would otherwise skip, and goes on to what it reads.
    fn keep(
        &self,
        instruction: Instruction,
        slice: &mut Slice,
        work: &mut Vec<Item>,
    ) -> Option<()> {
        let outline = &self.program.outline;
        if !self.role(instruction)?.is_in_step {
            return None;
        }
        if let Some(site) = outline.found.site(instruction) {
            // A ghost gets what the call returns, if the whole workgroup gets the same.
            let is_uniform = site.call.collectives().all(|call| call.uniform_outputs() == Some(0));
            let has_one_output =
                site.call.signature.result.is_some() && site.call.signature.outputs().count() == 1;
            slice.uses_calls = true;
            return (is_uniform && has_one_output && outline.is_workgroup_call(instruction))
                .then_some(());
        }
        if let Some(callee) = outline.callee(instruction) {
            self.follow_callee(callee, instruction, slice, work)?;
        } else if !is_harmless(self.program, instruction) {
            return None;
        }
        self.follow_read(instruction, slice, work);
        slice.instructions.push(instruction.at);
        let operands = instruction.operand_ids().filter(|id| outline.module.type_of(*id).is_some());
        work.extend(operands.map(Item::Value));
        Some(())
    }

    fn follow_read(&self, instruction: Instruction, slice: &mut Slice, work: &mut Vec<Item>) {
        let pointer = match instruction.op() {
            Some(Op::Load) => instruction.id(3),
            Some(Op::CopyMemory | Op::CopyMemorySized) => instruction.id(2),
            _ => return,
        };
        let module = self.program.outline.module;
        match self.pointee(pointer) {
            Some(variable) => work.push(variable),
            None => {
                slice.uses_data |= module.builtin(pointers::origin(module, pointer).root).is_none()
            }
        }
    }

    /// A ghost may call a function of one block that is all harmless, such as the headers' function
    /// for an operator's identity. That function may call others of the same kind.
    fn follow_callee(
        &self,
        callee: usize,
        call: Instruction,
        slice: &mut Slice,
        work: &mut Vec<Item>,
    ) -> Option<()> {
        let outline = &self.program.outline;
        let module = outline.module;
        let is_global = |item: &Item| {
            let (Item::Variable(id) | Item::Value(id)) = *item;
            module.is_global(id)
        };
        for function in outline.calls.tree(callee) {
            let [block] = &outline.blocks[function].list[..] else { return None };
            for instruction in module.instructions(block.span.start..block.terminator.at).skip(1) {
                let mut reads = Vec::new();
                if outline.callee(instruction).is_some() && !outline.found.is_site(instruction) {
                    let arguments = instruction.from(4).iter();
                    reads.extend(arguments.filter_map(|argument| self.pointee(Id(*argument))));
                } else if instruction.is(Op::Variable) || is_harmless(self.program, instruction) {
                    self.follow_read(instruction, slice, &mut reads);
                } else {
                    return None;
                }
                work.extend(reads.into_iter().filter(is_global));
            }
        }
        work.extend(call.from(4).iter().filter_map(|argument| self.pointee(Id(*argument))));
        Some(())
    }
}
