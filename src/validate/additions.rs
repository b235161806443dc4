//! A module of only what the linker added, for an input that the validator cannot judge.

use crate::{
    analysis::Graph,
    module::{Edits, Function, HEADER_WORDS, Instruction, Module, Section, encode},
};
use spirv_group_builtins::{
    Id,
    spirv::{Op, StorageClass},
};
use std::collections::{BTreeSet, HashSet};

struct Extract<'a> {
    module: &'a Module<'a>,
    bound: u32,
    /// The globals that what is kept names.
    used: HashSet<Id>,
}

impl Extract<'_> {
    fn fresh(&mut self) -> u32 {
        self.bound += 1;
        self.bound - 1
    }

    fn keep(&mut self, words: &[u32]) {
        let all = std::iter::successors(Instruction::at(words, 0), |last| {
            Instruction::at(words, last.span().end)
        });
        let named = |own: Instruction| {
            own.result_type()
                .into_iter()
                .chain(own.id_words().map(move |at| own.id(at)))
                .collect::<Vec<_>>()
        };
        let mut work: Vec<Id> = all.flat_map(named).collect();
        while let Some(id) = work.pop() {
            let global = self
                .module
                .definition(id)
                .filter(|own| own.at < self.module.end_of(Section::Globals));
            work.extend(global.filter(|_| self.used.insert(id)).into_iter().flat_map(named));
        }
    }

    /// A function of the user's with its own code gone. It runs `prologue`, and then calls `bodies`.
    fn hollow(
        &mut self,
        function: &Function,
        prologue: &[u32],
        bodies: &BTreeSet<usize>,
    ) -> Vec<u32> {
        let module = self.module;
        let head = module.instructions(function.span.clone()).take_while(|own| !own.is(Op::Label));
        let head = head
            .filter(|own| own.is(Op::Function) || own.is(Op::FunctionParameter))
            .flat_map(|own| own.words.to_vec())
            .collect();
        let (mut variables, mut calls) = (encode(Op::Label, [self.fresh()]), Vec::new());
        for body in bodies.iter().map(|number| &module.functions[*number]) {
            let (result, parameters) = module.signature(body);
            let mut operands = vec![result.0, self.fresh(), body.id.0];
            for ty in parameters.iter().map(|own| own.id(1)) {
                let (id, is_local) = (
                    self.fresh(),
                    module.definition(ty).is_some_and(|ty| {
                        ty.is(Op::TypePointer) && ty.word(2) == StorageClass::Function as u32
                    }),
                );
                match is_local {
                    true => variables
                        .extend(encode(Op::Variable, [ty.0, id, StorageClass::Function as u32])),
                    false => calls.extend(encode(Op::Undef, [ty.0, id])),
                }
                operands.push(id);
            }
            calls.extend(encode(Op::FunctionCall, operands));
        }
        [
            head,
            variables,
            prologue.to_vec(),
            calls,
            encode(Op::Unreachable, []),
            encode(Op::FunctionEnd, []),
        ]
        .concat()
    }
}

/// The linker's ids are those from `first_added` up. `is_known` says whether the validator knows a
/// capability or an execution mode.
pub fn extract(module: &Module, first_added: u32, is_known: impl Fn(u32) -> bool) -> Vec<u32> {
    let is_added = |function: usize| module.functions[function].id.0 >= first_added;
    let code = |function: usize| module.instructions(module.functions[function].span.clone());
    let calls_in = |function| {
        code(function)
            .filter(|own| own.is(Op::FunctionCall))
            .filter_map(|own| module.function_number(own.id(3)))
    };
    let calls: Vec<(usize, usize)> = (0..module.functions.len())
        .flat_map(|from| calls_in(from).map(move |to| (from, to)))
        .collect();
    let graph = Graph::new(module.functions.len(), &calls);
    let operators: HashSet<usize> =
        calls.iter().filter(|(from, _)| is_added(*from)).map(|(_, to)| *to).collect();
    let entries: HashSet<Id> = module.entry_points.iter().map(|entry| entry.function()).collect();

    let (mut extract, mut edits) =
        (Extract { module, bound: module.bound, used: HashSet::new() }, Edits::new(module));
    for (number, function) in module.functions.iter().enumerate() {
        let words = if is_added(number) {
            module.words[function.span.clone()].to_vec()
        } else if entries.contains(&function.id) {
            let is_ours = |own: &Instruction| own.result().unwrap_or(own.id(1)).0 >= first_added;
            let start = module
                .instructions(function.code_start.unwrap_or(function.span.end)..function.span.end);
            let prologue: Vec<u32> =
                start.take_while(is_ours).flat_map(|own| own.words.to_vec()).collect();
            extract.hollow(
                function,
                &prologue,
                &graph.tree(number).into_iter().filter(|own| is_added(*own)).collect(),
            )
        } else if operators.contains(&number) {
            extract.hollow(function, &[], &BTreeSet::new())
        } else {
            Vec::new()
        };
        extract.keep(&words);
        extract.used.extend((!words.is_empty()).then_some(function.id));
        edits.remove_span(function.span.clone());
        edits.append(Section::Functions, words);
    }
    let declarations = || module.instructions(HEADER_WORDS..module.end_of(Section::Globals));
    declarations().filter(|own| own.is(Op::ExecutionModeId) && is_known(own.word(2))).for_each(
        |mode| {
            mode.from(3).iter().filter_map(|id| module.definition(Id(*id))).for_each(|own| {
                extract.used.extend(own.result());
                extract.keep(own.words)
            })
        },
    );
    let is_kept = |id: Id| extract.used.contains(&id) || id.0 >= first_added;
    for own in declarations() {
        let stays = match own.op() {
            Some(Op::Capability) => is_known(own.word(1)),
            Some(Op::ExecutionMode | Op::ExecutionModeId) => is_known(own.word(2)),
            Some(Op::Extension | Op::MemoryModel | Op::EntryPoint) => true,
            Some(Op::Decorate | Op::MemberDecorate) => is_kept(own.id(1)),
            _ => own.result().is_some_and(|id| extract.used.contains(&id)),
        };
        if !stays {
            edits.remove(own);
        }
    }
    for entry in &module.entry_points {
        let head =
            &entry.instruction.words[1..entry.instruction.words.len() - entry.interface.len()];
        let interface = entry.interface.iter().filter(|id| extract.used.contains(&Id(**id)));
        edits.replace(
            entry.instruction,
            encode(Op::EntryPoint, head.iter().chain(interface).copied()),
        );
    }
    let mut words = edits.finish();
    words[3] = extract.bound;
    words
}
