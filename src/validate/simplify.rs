//! Makes the copy of a module that the embedded validator sees.
//!
//! The copy leaves out what that validator gets wrong or is too slow on. It is valid exactly when
//! the rest of the module is.

use crate::module::{Edits, Instruction, Module, encode};
use spirv_group_builtins::spirv::{Capability, Decoration, MemoryAccess, Op};
use std::collections::VecDeque;

/// Chains of calls are cut at every multiple of this depth, because the validator's time is
/// quadratic in their length.
const MAX_CALL_DEPTH: usize = 256;

pub fn copy(module: &Module, strips_debug_info: bool) -> Vec<u32> {
    let mut edits = Edits::new(module);
    remove_aliasing_hints(&mut edits, module);
    cut_deep_calls(&mut edits, module);
    if strips_debug_info {
        edits.remove_non_semantic();
    }
    edits.finish()
}

/// Removes all that SPV_INTEL_memory_access_aliasing adds, which is only hints. The validator
/// expects their declarations in the wrong section.
fn remove_aliasing_hints(edits: &mut Edits, module: &Module) {
    if !module.has_capability(Capability::MemoryAccessAliasingINTEL) {
        return;
    }
    let decorations = [Decoration::AliasScopeINTEL as u32, Decoration::NoAliasINTEL as u32];
    for instruction in module.all() {
        match instruction.op() {
            Some(
                Op::AliasDomainDeclINTEL | Op::AliasScopeDeclINTEL | Op::AliasScopeListDeclINTEL,
            ) => edits.remove(instruction),
            Some(Op::Decorate | Op::DecorateId) if decorations.contains(&instruction.word(2)) => {
                edits.remove(instruction)
            }
            Some(op @ (Op::Store | Op::CopyMemory)) => {
                remove_access_hints(edits, instruction, op, 3)
            }
            Some(op @ (Op::Load | Op::CopyMemorySized)) => {
                remove_access_hints(edits, instruction, op, 4)
            }
            _ => {}
        }
    }
}

/// Removes the aliasing hints from one access, whose `MemoryAccess` mask is in `mask_word`.
fn remove_access_hints(edits: &mut Edits, access: Instruction, op: Op, mask_word: usize) {
    let hint_bits = MemoryAccess::ALIAS_SCOPE_INTEL_MASK | MemoryAccess::NO_ALIAS_INTEL_MASK;
    let hints = access.word(mask_word) & hint_bits.bits();
    // Each hint has one operand. The hints are the mask's highest bits, so those operands come last.
    let kept_length = access.words.len().saturating_sub(hints.count_ones() as usize);
    if hints != 0 && kept_length > mask_word {
        let mut kept = access.words[..kept_length].to_vec();
        kept[mask_word] &= !hints;
        edits.replace(access, encode(op, kept.into_iter().skip(1)));
    }
}

/// Replaces some calls in a very long chain with undefined values, which cuts it into short pieces.
fn cut_deep_calls(edits: &mut Edits, module: &Module) {
    let entry_functions =
        module.entry_points.iter().filter_map(|entry| module.function_number(entry.function()));
    let mut is_visited = vec![false; module.functions.len()];
    for root in entry_functions.chain(0..module.functions.len()) {
        let mut queue = VecDeque::from([(root, 1)]);
        while let Some((function, depth)) = queue.pop_front() {
            if std::mem::replace(&mut is_visited[function], true) {
                continue;
            }
            let code = module.instructions(module.functions[function].span.clone());
            for call in code.filter(|instruction| instruction.is(Op::FunctionCall)) {
                if let Some(callee) = module.function_number(call.id(3)) {
                    queue.push_back((callee, depth + 1));
                }
                if depth % MAX_CALL_DEPTH != 0 {
                    continue;
                }
                if module.definition(call.id(1)).is_some_and(|ty| ty.is(Op::TypeVoid)) {
                    edits.remove(call);
                } else {
                    edits.replace(call, encode(Op::Undef, [call.word(1), call.word(2)]));
                }
            }
        }
    }
}
