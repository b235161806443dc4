//! Brings the functions that lead to workgroup calls to a plain shape. Their meaning does not change.
//!
//! - Phis become variables, so that later steps can add edges freely.
//! - Each early return gets blocks of its own, which end in `OpReturn`.
//! - Each loop starts with an empty block before it, and an empty header. It has one back edge.

use super::{
    code::{Block, Code, branch, selection_merge, view},
    return_flags, tails,
    threading::{self, Edge},
    writer::Writer,
};
use crate::{
    analysis::{Blocks, Flow, Outline, TailCalls, exits},
    module::encode,
};
use spirv_group_builtins::{Id, Model, spirv::Op};
use std::collections::BTreeSet;

pub struct Normalised {
    pub words: Vec<u32>,
    /// The first labels of the exits whose code had an effect in common with other paths.
    pub shared_tails: BTreeSet<Id>,
}

/// `None` if such a function has an instruction that is newer than our grammar.
pub fn normalise(outline: &Outline) -> Option<Normalised> {
    let module = outline.module;
    let is_final = exits::final_functions(outline, TailCalls::Followed);
    let mut writer = Writer::new(module);
    let mut shared_tails = BTreeSet::new();
    for &function in &outline.functions {
        let blocks = &outline.blocks[function];
        if !(0..blocks.list.len()).any(|block| outline.has_workgroup_call(function, block)) {
            continue;
        }
        let mut instructions = module.instructions(module.functions[function].span.clone());
        if instructions.any(|instruction| instruction.grammar.is_none()) {
            return None;
        }

        let flow = outline.flow(function, |_| None);
        let mut code = Code::read(module, function, blocks);
        if module.model() == Model::Kernel {
            lower_phis(&mut writer, &mut code, blocks, &BTreeSet::new());
            drop_hints(&mut code);
            if is_final[function] {
                tails::separate(&mut writer, outline, &mut code, &flow, &mut shared_tails);
            }
        } else if is_final[function] {
            restore_returns(&mut writer, outline, &mut code, &flow);
        } else {
            lower_phis(&mut writer, &mut code, blocks, &BTreeSet::new());
        }
        split_loop_headers(&mut writer, &mut code, blocks);
        writer.replace_function(code);
    }
    Some(Normalised { words: writer.finish(), shared_tails })
}

/// Each predecessor stores to a variable, except along the edges that will become `returns`.
fn lower_phis(writer: &mut Writer, code: &mut Code, blocks: &Blocks, returns: &BTreeSet<Edge>) {
    for block in 0..code.blocks.len() {
        for position in 0..code.blocks[block].code.len() {
            let words = code.blocks[block].code[position].clone();
            let phi = view(&words);
            if !phi.is(Op::Phi) {
                continue;
            }
            let variable = writer.variable(code, phi.id(1), None);
            code.blocks[block].code[position] = encode(Op::Load, [words[1], words[2], variable.0]);
            for [value, label] in phi.from(3).as_chunks().0 {
                let Some(from) = blocks.labelled(writer.module, Id(*label)) else { continue };
                if !returns.contains(&(from, block)) {
                    code.blocks[from].code.push(encode(Op::Store, [variable.0, *value]));
                }
            }
        }
    }
}

/// In a Kernel, merge instructions and lifetimes are only hints, and new edges would make them wrong.
fn drop_hints(code: &mut Code) {
    for block in &mut code.blocks {
        block.merge = None;
        block.code.retain(|words| {
            !matches!(view(words).op(), Some(Op::LifetimeStart | Op::LifetimeStop))
        });
    }
}

/// Undoes what an optimiser has made of a Shader's returns. It lowers the phis on the way.
fn restore_returns(writer: &mut Writer, outline: &Outline, code: &mut Code, flow: &Flow) {
    let blocks = &outline.blocks[code.function];
    let returns = threading::disguised_returns(outline.module, blocks, flow);
    lower_phis(writer, code, blocks, &returns);
    if !returns.is_empty() {
        return_flags::remove_tests(outline.module, blocks, &returns, code);
    }
    for edge in returns {
        restore_return(writer, code, edge);
    }

    // With a new merge block, the old one is the arm of an `if` again.
    let precedes_call = outline.blocks_before_workgroup_calls(code.function, flow);
    for header in threading::loops_that_end_in_returns(blocks, flow) {
        if blocks.list[header].merge.is_some_and(|merge| !precedes_call[merge.block]) {
            let unreached = Block::new(writer.fresh(), encode(Op::Unreachable, []));
            if let Some(merge) = &mut code.blocks[header].merge {
                merge[1] = unreached.label.0;
            }
            code.blocks.push(unreached);
        }
    }
}

/// Makes an edge return.
fn restore_return(writer: &mut Writer, code: &mut Code, (from, to): Edge) {
    let target = code.blocks[to].label;
    let source = &mut code.blocks[from];
    if !source.successors().any(|successor| successor == target) {
        return;
    }
    let other = source.successors().find(|successor| *successor != target);
    if other.is_none() && source.merge.is_none() {
        return source.end_with(None, encode(Op::Return, []));
    }
    let returning = Block::new(writer.fresh(), encode(Op::Return, []));
    source.replace_target(target, returning.label);

    // A conditional break needs no selection of its own, but a conditional return does.
    let has_selection =
        source.merge.as_ref().is_some_and(|merge| view(merge).is(Op::SelectionMerge));
    let is_conditional = view(&source.terminator).is(Op::BranchConditional);
    if let Some(other) = other.filter(|_| is_conditional && !has_selection) {
        let mut selection = source.split_end(writer.fresh());
        let join = Block::new(writer.fresh(), branch(other));
        // If the source is a loop's header, it stays one.
        source.merge = selection.merge.replace(selection_merge(join.label));
        selection.replace_target(other, join.label);
        code.blocks.extend([selection, join]);
    }
    code.blocks.push(returning);
}

/// Splits the first block of each loop in three: one that is entered from outside, the header, and
/// one with the code.
fn split_loop_headers(writer: &mut Writer, code: &mut Code, blocks: &Blocks) {
    // An unreachable block counts as last, since it may be the continue target of any loop.
    let mut ranks = vec![usize::MAX; blocks.list.len()];
    for (rank, block) in blocks.reverse_postorder().into_iter().enumerate() {
        ranks[block] = rank;
    }
    let mut latches = vec![Vec::new(); blocks.list.len()];
    for (from, block) in blocks.list.iter().enumerate() {
        for &to in &block.successors {
            let is_loop =
                blocks.list[to].merge.is_some_and(|merge| merge.continue_target.is_some());
            let goes_back = match ranks[from] {
                usize::MAX => is_loop && from > to,
                rank => rank >= ranks[to],
            };
            latches[to].extend(goes_back.then_some(from));
        }
    }

    // Every back edge is moved first, while each block still has its own terminator.
    let mut headers = Vec::new();
    for (first, latches) in latches.iter().enumerate().filter(|(_, latches)| !latches.is_empty()) {
        let old_label = code.blocks[first].label;
        let header_label = writer.fresh();
        let mut target = header_label;
        let merge = code.blocks[first].merge.take();
        let mut header = Block { merge, ..Block::new(header_label, branch(writer.fresh())) };
        // A loop of one block is its own continue target, and needs a new one.
        if let Some(merge) = header.merge.as_mut().filter(|merge| view(merge).id(2) == old_label) {
            target = writer.fresh();
            merge[2] = target.0;
            code.blocks.push(Block::new(target, branch(header_label)));
        } else if header.merge.is_none() {
            // A Kernel's ghosts must have one place to meet the others before the next iteration.
            target = writer.fresh();
            code.blocks.push(Block::new(target, branch(header_label)));
        }
        for &latch in latches {
            code.blocks[latch].replace_target(old_label, target);
        }
        headers.push((first, header));
    }

    for (first, header) in headers {
        let preheader = Block::new(code.blocks[first].label, branch(header.label));
        let mut body = std::mem::replace(&mut code.blocks[first], preheader);
        body.label = view(&header.terminator).id(1);
        code.blocks.extend([header, body]);
    }
}
