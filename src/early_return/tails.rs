//! Gives each early return of a Kernel its own copy of the code that it still runs.
//!
//! LLVM gives a function a single return, and moves the last stores of all its paths there. An
//! invocation that returns early must run that tail before it becomes a ghost.

use super::{
    code::{Block, Code, id_words, view},
    writer::Writer,
};
use crate::analysis::{Flow, Outline, is_annotation, is_pure};
use rustc_hash::FxHashMap;
use spirv_group_builtins::{Id, spirv::Op};
use std::collections::BTreeSet;

/// The copies may together be this many times as long as the function.
const MAX_GROWTH: usize = 8;

/// The blocks that can follow `start`, itself included.
fn tail_from(flow: &Flow, start: usize) -> BTreeSet<usize> {
    let mut tail = BTreeSet::new();
    let mut work = vec![start];
    while let Some(block) = work.pop() {
        if tail.insert(block) {
            work.extend(&flow.successors[block]);
        }
    }
    tail
}

/// The blocks of a tail that can also be reached other than by its edge from `branch`.
fn shared_blocks(
    flow: &Flow,
    branch: usize,
    start: usize,
    tail: &BTreeSet<usize>,
) -> BTreeSet<usize> {
    let has_other_entry = |block: &&usize| {
        let mut entries = flow.predecessors[**block].iter().filter(|from| !tail.contains(from));
        entries.any(|from| *from != branch || **block != start)
    };
    let mut shared = BTreeSet::new();
    for block in tail.iter().filter(has_other_entry) {
        if !shared.contains(block) {
            shared.extend(tail_from(flow, *block));
        }
    }
    shared
}

fn has_effect(outline: &Outline, function: usize, block: usize) -> bool {
    let terminator = outline.blocks[function].list[block].terminator;
    outline.code(function, block).skip(1).any(|instruction| {
        instruction.at != terminator.at
            && !instruction.is(Op::Phi)
            && !is_annotation(outline.module, instruction)
            && !is_pure(outline.module, instruction)
    })
}

/// Copies blocks, with new labels and new results. Gives the copy of `start`'s label too.
fn copy(
    writer: &mut Writer,
    code: &Code,
    start: usize,
    tail: &BTreeSet<usize>,
) -> (Id, Vec<Block>) {
    let mut copies: Vec<Block> = tail.iter().map(|block| code.blocks[*block].clone()).collect();
    let mut new_ids = FxHashMap::<Id, Id>::default();
    for block in &copies {
        let results = block.code.iter().filter_map(|words| view(words).result());
        for id in results.chain([block.label]) {
            new_ids.insert(id, writer.fresh_like(id));
        }
    }
    let renamed = |id: Id| new_ids.get(&id).copied().unwrap_or(id);
    for block in &mut copies {
        block.label = renamed(block.label);
        for words in block.code.iter_mut().chain([&mut block.terminator]) {
            let instruction = view(words);
            let result_word =
                instruction.result().map(|_| 1 + usize::from(instruction.result_type().is_some()));
            for word in id_words(instruction).into_iter().chain(result_word) {
                words[word] = renamed(Id(words[word])).0;
            }
        }
        block.retarget(renamed);
    }
    (renamed(code.blocks[start].label), copies)
}

/// Copies the tails of a function that has no phis. The first label of each copy that had an effect in
/// common with other paths is added to `shared_tails`.
pub fn separate(
    writer: &mut Writer,
    outline: &Outline,
    code: &mut Code,
    flow: &Flow,
    shared_tails: &mut BTreeSet<Id>,
) {
    let function = code.function;
    let precedes_call = outline.blocks_before_workgroup_calls(function, flow);
    let spans = &outline.blocks[function].list;
    let mut spare_words = MAX_GROWTH * outline.module.functions[function].span.len();
    for &branch in &flow.live_blocks {
        let successors = &flow.successors[branch];
        let may_stay = successors.iter().any(|successor| precedes_call[*successor]);
        for &start in successors.iter().filter(|start| may_stay && !precedes_call[**start]) {
            let tail = tail_from(flow, start);
            let words: usize = tail.iter().map(|block| spans[*block].span.len()).sum();
            let Some(left) = spare_words.checked_sub(words) else { return };
            spare_words = left;
            let shared = shared_blocks(flow, branch, start, &tail);
            if shared.is_empty() {
                continue;
            }
            let (label, copies) = copy(writer, code, start, &tail);
            if shared.iter().any(|block| has_effect(outline, function, *block)) {
                shared_tails.insert(label);
            }
            code.blocks[branch].replace_target(spans[start].label, label);
            code.blocks.extend(copies);
        }
    }
}
