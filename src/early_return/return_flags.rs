//! Removes the flags with which an optimiser carried a return out of its loops.
//!
//! Once those returns are restored, nothing that sets such a flag goes on to test it. The tests then
//! always fail, but left in place they would look like breaks that only some invocations take.

use super::{
    code::{Code, branch, view},
    threading::Edge,
};
use crate::{
    analysis::{Blocks, is_annotation},
    module::{Instruction, Module},
};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv_group_builtins::{Id, Scalar, spirv::Op};
use std::collections::BTreeSet;

/// The booleans that are false on every path but the `returns`.
fn false_booleans(module: &Module, blocks: &Blocks, returns: &BTreeSet<Edge>) -> FxHashSet<Id> {
    let is_boolean = |ty: Id| module.scalar(module.pointee(ty).unwrap_or(ty)) == Some(Scalar::Bool);
    let is_candidate = |instruction: Instruction| {
        matches!(instruction.op(), Some(Op::Phi | Op::Load | Op::Variable))
            && is_boolean(instruction.id(1))
    };

    // Every phi, load and variable is taken to be false, until something else can flow into it.
    let mut candidates = FxHashSet::default();
    let mut flows = Vec::new();
    let mut spoilt = Vec::new();
    for (index, block) in blocks.list.iter().enumerate() {
        let goes_on = block.successors.iter().any(|to| !returns.contains(&(index, *to)));
        for instruction in module.instructions(block.span.clone()) {
            candidates.extend(is_candidate(instruction).then(|| instruction.id(2)));
            match instruction.op() {
                Some(Op::Phi) => {
                    for [value, label] in instruction.from(3).as_chunks().0 {
                        let from = blocks.labelled(module, Id(*label));
                        if from.is_none_or(|from| !returns.contains(&(from, index))) {
                            flows.push((Id(*value), instruction.id(2)));
                        }
                    }
                }
                Some(Op::Load) if goes_on => flows.push((instruction.id(3), instruction.id(2))),
                Some(Op::Load) => spoilt.push(instruction.id(2)),
                Some(Op::Store) if goes_on => flows.push((instruction.id(2), instruction.id(1))),
                Some(Op::Variable) if instruction.words.len() > 4 => {
                    flows.push((instruction.id(4), instruction.id(2)));
                }
                Some(Op::Store) => {}
                _ if is_annotation(module, instruction) => {}
                _ => {
                    let is_variable =
                        |id: &Id| module.definition(*id).is_some_and(|used| used.is(Op::Variable));
                    spoilt.extend(instruction.operand_ids().filter(is_variable));
                }
            }
        }
    }

    let mut dependents = FxHashMap::<Id, Vec<Id>>::default();
    for (from, to) in flows {
        if candidates.contains(&from) {
            dependents.entry(from).or_default().push(to);
        } else if module.constant(from) != Some(0) {
            spoilt.push(to);
        }
    }
    while let Some(id) = spoilt.pop() {
        if candidates.remove(&id) {
            spoilt.extend(dependents.remove(&id).unwrap_or_default());
        }
    }
    candidates
}

/// Replaces each `if (flag) break;` whose flag is always false with a plain branch.
pub fn remove_tests(module: &Module, blocks: &Blocks, returns: &BTreeSet<Edge>, code: &mut Code) {
    let always_false = false_booleans(module, blocks, returns);
    let merges = blocks.list.iter().filter_map(|header| header.merge);
    let merge_labels: FxHashSet<Id> = merges.map(|merge| blocks.list[merge.block].label).collect();
    for block in &mut code.blocks {
        let terminator = view(&block.terminator);
        let on_false = terminator.id(3);
        let skips_its_arm = block.merge.as_ref().is_some_and(|merge| {
            view(merge).is(Op::SelectionMerge) && view(merge).id(1) == on_false
        });
        // An arm with blocks of its own would be left outside any construct.
        let only_breaks = merge_labels.contains(&terminator.id(2));
        if terminator.is(Op::BranchConditional)
            && always_false.contains(&terminator.id(1))
            && skips_its_arm
            && only_breaks
        {
            block.end_with(None, branch(on_false));
        }
    }
}
