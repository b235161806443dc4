//! Cuts a linked module down to what the linker added, for when the validator cannot judge the rest.
//!
//! The bodies are kept whole. Entry points and the user's operators become empty shells, and the
//! user's other functions are dropped. A type, constant or variable stays only if kept code uses it.

use crate::{
    analysis::Graph,
    module::{Edits, Function, HEADER_WORDS, Instruction, Module, Section, encode},
    splice::{FreshIds, with_interface},
};
use spirv_group_builtins::{
    Id,
    spirv::{Op, StorageClass},
};
use std::collections::{BTreeSet, HashSet};

struct Extraction<'a> {
    module: &'a Module<'a>,
    /// The lowest id that the linker added.
    first_added: u32,
    ids: FreshIds,
    /// The functions that are kept, and the globals that they use.
    used: HashSet<Id>,
}

/// The module with only the linker's code, which has the ids from `first_added` up.
///
/// `is_known` says whether the validator knows a capability or an execution mode, by its number.
pub fn extract(module: &Module, first_added: u32, is_known: impl Fn(u32) -> bool) -> Vec<u32> {
    let mut extraction =
        Extraction { module, first_added, ids: FreshIds::new(module), used: HashSet::new() };
    let mut edits = Edits::new(module);
    extraction.cut_functions(&mut edits);
    extraction.cut_declarations(&mut edits, is_known);
    for entry in &module.entry_points {
        let interface = entry.interface.iter().copied();
        let kept = interface.filter(|id| extraction.used.contains(&Id(*id)));
        edits.replace(entry.instruction, with_interface(entry, kept));
    }
    extraction.ids.finish(edits)
}

/// Every call in the module, as the numbers of its caller and its callee.
fn calls(module: &Module) -> Vec<(usize, usize)> {
    let mut calls = Vec::new();
    for (caller, function) in module.functions.iter().enumerate() {
        let code = module.instructions(function.span.clone());
        for call in code.filter(|instruction| instruction.is(Op::FunctionCall)) {
            calls.extend(module.function_number(call.id(3)).map(|callee| (caller, callee)));
        }
    }
    calls
}

/// The ids that an instruction refers to, its result type included.
fn references(instruction: Instruction) -> impl Iterator<Item = Id> {
    let operands = instruction.id_words().map(move |word| instruction.id(word));
    instruction.result_type().into_iter().chain(operands)
}

impl Extraction<'_> {
    fn cut_functions(&mut self, edits: &mut Edits) {
        let module = self.module;
        let first_added = self.first_added;
        let is_added = |number: usize| module.functions[number].id.0 >= first_added;
        let calls = calls(module);
        let graph = Graph::new(module.functions.len(), &calls);
        let called_by_bodies: HashSet<usize> = calls
            .iter()
            .filter(|(caller, _)| is_added(*caller))
            .map(|(_, callee)| *callee)
            .collect();
        let entry_functions: HashSet<Id> =
            module.entry_points.iter().map(|entry| entry.function()).collect();

        for (number, function) in module.functions.iter().enumerate() {
            edits.remove_span(function.span.clone());
            let words = if is_added(number) {
                module.words[function.span.clone()].to_vec()
            } else if entry_functions.contains(&function.id) {
                let bodies = graph.tree(number).into_iter().filter(|callee| is_added(*callee));
                self.shell(function, self.prologue_of(function), bodies.collect())
            } else if called_by_bodies.contains(&number) {
                self.shell(function, Vec::new(), BTreeSet::new())
            } else {
                continue;
            };
            self.used.insert(function.id);
            self.mark_globals_used_by(&words);
            edits.append(Section::Functions, words);
        }
    }

    fn cut_declarations(&mut self, edits: &mut Edits, is_known: impl Fn(u32) -> bool) {
        let module = self.module;
        let declarations = || module.instructions(HEADER_WORDS..module.end_of(Section::Globals));
        // An execution mode such as `LocalSizeId` names constants.
        for mode in declarations().filter(|mode| mode.is(Op::ExecutionModeId)) {
            if is_known(mode.word(2)) {
                self.mark_used(mode.from(3).iter().copied().map(Id).collect());
            }
        }
        for declaration in declarations() {
            let is_kept = match declaration.op() {
                Some(Op::Capability) => is_known(declaration.word(1)),
                Some(Op::ExecutionMode | Op::ExecutionModeId) => is_known(declaration.word(2)),
                Some(Op::Extension | Op::MemoryModel | Op::EntryPoint) => true,
                Some(Op::Decorate | Op::MemberDecorate) => {
                    let target = declaration.id(1);
                    self.used.contains(&target) || target.0 >= self.first_added
                }
                _ => declaration.result().is_some_and(|id| self.used.contains(&id)),
            };
            if !is_kept {
                edits.remove(declaration);
            }
        }
    }

    fn mark_globals_used_by(&mut self, code: &[u32]) {
        let mut next = 0;
        while let Some(instruction) = Instruction::at(code, next) {
            self.mark_used(references(instruction).collect());
            next = instruction.span().end;
        }
    }

    /// Marks the globals among these ids as used, along with every global that they refer to.
    fn mark_used(&mut self, mut pending: Vec<Id>) {
        let globals_end = self.module.end_of(Section::Globals);
        while let Some(id) = pending.pop() {
            if let Some(definition) = self.module.definition(id)
                && definition.at < globals_end
                && self.used.insert(id)
            {
                pending.extend(references(definition));
            }
        }
    }

    /// The instructions that the linker put at the start of an entry point.
    fn prologue_of(&self, function: &Function) -> Vec<u32> {
        let end = function.span.end;
        let code = self.module.instructions(function.code_start.unwrap_or(end)..end);
        // An instruction with no result, such as a store, is judged by its first operand.
        let is_added = |instruction: &Instruction| {
            instruction.result().unwrap_or(instruction.id(1)).0 >= self.first_added
        };
        code.take_while(is_added).flat_map(|instruction| instruction.words.to_vec()).collect()
    }

    /// A function with the signature of one of the user's. It runs `prologue`, and then calls each
    /// of `bodies` with placeholder arguments.
    fn shell(
        &mut self,
        function: &Function,
        prologue: Vec<u32>,
        bodies: BTreeSet<usize>,
    ) -> Vec<u32> {
        let module = self.module;
        let mut words = Vec::new();
        for instruction in module.instructions(function.span.clone()) {
            match instruction.op() {
                Some(Op::Label) => break,
                Some(Op::Function | Op::FunctionParameter) => words.extend(instruction.words),
                _ => {}
            }
        }
        words.extend(encode(Op::Label, [self.ids.take()]));

        // Variables must come first in the block, so the other instructions are collected apart.
        let mut code = prologue;
        let local = StorageClass::Function as u32;
        for body in bodies.iter().map(|number| &module.functions[*number]) {
            let (result_type, parameters) = module.signature(body);
            let mut call = vec![result_type.0, self.ids.take(), body.id.0];
            for parameter in parameters {
                let ty = parameter.id(1);
                let argument = self.ids.take();
                let is_local_pointer = module
                    .definition(ty)
                    .is_some_and(|ty| ty.is(Op::TypePointer) && ty.word(2) == local);
                if is_local_pointer {
                    words.extend(encode(Op::Variable, [ty.0, argument, local]));
                } else {
                    code.extend(encode(Op::Undef, [ty.0, argument]));
                }
                call.push(argument);
            }
            code.extend(encode(Op::FunctionCall, call));
        }
        words.extend(code);
        words.extend(encode(Op::Unreachable, []));
        words.extend(encode(Op::FunctionEnd, []));
        words
    }
}
