//! Computes each pointer again in the block that uses it.
//!
//! An optimiser reuses an access chain wherever its block dominates: after a loop, for one computed
//! in the loop's header. naga carries a value out of a nested block in a local variable, and WGSL
//! has no variable that can hold a pointer, a texture or a sampler. Computing them again has no
//! side effect, and their indices are plain values, which naga can carry.

use crate::{
    module::{Edits, Instruction, Module},
    splice::FreshIds,
};
use rustc_hash::FxHashMap;
use spirv_group_builtins::{Id, spirv::Op};

/// The longest chain of pointers that is followed. It bounds the recursion.
const MAX_DEPTH: u32 = 64;

/// The block that is being edited.
struct Block<'a, 'b> {
    module: &'b Module<'a>,
    ids: &'b mut FreshIds,
    /// The offset of the block's label. A block comes after every block that dominates it, so a
    /// definition before this offset is in another block.
    start: usize,
    /// The copies that this block has made so far, by the id of the original.
    copies: FxHashMap<Id, u32>,
}

pub fn sink(module: &Module, edits: &mut Edits, ids: &mut FreshIds) {
    let mut block = Block { module, ids, start: 0, copies: FxHashMap::default() };
    for function in &module.functions {
        for instruction in module.instructions(function.span.clone()) {
            match instruction.op() {
                Some(Op::Function | Op::Label) => {
                    block.start = instruction.at;
                    block.copies.clear();
                }
                // A phi uses its operands in the blocks before it, and nothing may precede it.
                Some(Op::Phi) => {}
                _ => {
                    let mut code = Vec::new();
                    let edited = block.with_copies(instruction, &mut code, 0);
                    if edited != instruction.words {
                        edits.replace(instruction, [code, edited].concat());
                    }
                }
            }
        }
    }
}

/// Whether an instruction computes something that no WGSL variable can hold.
fn is_unstorable(module: &Module, definition: Instruction) -> bool {
    let ty = definition.result_type().and_then(|ty| module.definition(ty)).and_then(|ty| ty.op());
    match definition.op() {
        Some(Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject) => {
            ty == Some(Op::TypePointer)
        }
        Some(Op::Load | Op::Image | Op::SampledImage) => {
            matches!(ty, Some(Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage))
        }
        _ => false,
    }
}

impl Block<'_, '_> {
    /// An instruction's words, with a copy in place of each unstorable operand from another block.
    /// The instructions that make new copies are added to `code`.
    fn with_copies(
        &mut self,
        instruction: Instruction,
        code: &mut Vec<u32>,
        depth: u32,
    ) -> Vec<u32> {
        let mut words = instruction.words.to_vec();
        // The arguments of an extended instruction may be literals, and are never pointers for naga.
        if instruction.is(Op::ExtInst) || depth == MAX_DEPTH {
            return words;
        }
        for word in instruction.id_words() {
            let id = instruction.id(word);
            let Some(definition) = self.module.definition(id) else { continue };
            if definition.at > self.start || !is_unstorable(self.module, definition) {
                continue;
            }
            if !self.copies.contains_key(&id) {
                let mut copy = self.with_copies(definition, code, depth + 1);
                copy[2] = self.ids.take();
                self.copies.insert(id, copy[2]);
                code.extend(copy);
            }
            words[word] = self.copies[&id];
        }
        words
    }
}
