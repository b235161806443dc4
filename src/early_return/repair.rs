//! Makes every use of a value valid again, after guards were added that may skip its definition.
//!
//! Such a value is passed through a variable, which starts as zero. Drivers turn that back into a
//! phi. Pointers and images cannot be kept in variables, so they are computed again at each use.

use super::{
    code::{Code, Words, id_words, view},
    writer::Writer,
};
use crate::{analysis::pointers, module::encode};
use petgraph::{algo::dominators, graph::DiGraph};
use rustc_hash::FxHashMap;
use spirv_group_builtins::{Id, Model, spirv::Op};
use std::ops::Range;

/// The longest chain of pointers that is computed again. The rest of a longer one goes in a variable.
const MAX_DEPTH: usize = 64;

/// For each block, its interval in a walk of the dominator tree. A block dominates those whose
/// intervals start inside its own. An unreachable block has none.
fn dominance_intervals(code: &Code) -> Vec<Option<Range<usize>>> {
    let count = code.blocks.len();
    let indices: FxHashMap<Id, usize> =
        code.blocks.iter().map(|block| block.label).zip(0..).collect();
    let mut graph = DiGraph::<(), (), usize>::default();
    for _ in 0..count {
        graph.add_node(());
    }
    for (from, block) in code.blocks.iter().enumerate() {
        graph.extend_with_edges(
            block.successors().filter_map(|to| Some((from, *indices.get(&to)?))),
        );
    }
    let tree = dominators::simple_fast(&graph, 0.into());
    let mut children = vec![Vec::new(); count];
    for block in 0..count {
        if let Some(parent) = tree.immediate_dominator(block.into()) {
            children[parent.index()].push(block);
        }
    }

    let mut intervals: Vec<Option<Range<usize>>> = vec![None; count];
    let mut visits = 0;
    // Each block is on the stack twice: once to enter it, and once to leave it.
    let mut stack = vec![0];
    while let Some(block) = stack.pop() {
        match &mut intervals[block] {
            Some(interval) => interval.end = visits,
            unvisited => {
                *unvisited = Some(visits..visits);
                visits += 1;
                stack.push(block);
                stack.extend(&children[block]);
            }
        }
    }
    intervals
}

struct Repair<'a, 'b> {
    writer: &'b mut Writer<'a>,
    code: &'b mut Code,
    intervals: Vec<Option<Range<usize>>>,
    /// Each value's block and instruction.
    definitions: FxHashMap<Id, (usize, Words)>,
    /// The variable of each value that needs one.
    variables: FxHashMap<Id, Id>,
}

pub fn repair(writer: &mut Writer, code: &mut Code) {
    let mut definitions = FxHashMap::default();
    for (index, block) in code.blocks.iter().enumerate() {
        for words in &block.code {
            definitions.extend(view(words).result().map(|result| (result, (index, words.clone()))));
        }
    }
    let intervals = dominance_intervals(code);
    let mut repair =
        Repair { writer, code, intervals, definitions, variables: FxHashMap::default() };
    for block in 0..repair.code.blocks.len() {
        let mut repaired = Vec::new();
        for mut words in std::mem::take(&mut repair.code.blocks[block].code) {
            repair.mend_operands(&mut words, block, &mut repaired, MAX_DEPTH);
            repaired.push(words);
        }
        let mut terminator = std::mem::take(&mut repair.code.blocks[block].terminator);
        repair.mend_operands(&mut terminator, block, &mut repaired, MAX_DEPTH);
        repair.code.blocks[block].terminator = terminator;
        repair.code.blocks[block].code = repaired;
    }

    // A value cannot change within its block, so it is stored at the block's end.
    let mut stored: Vec<(Id, Id)> = repair.variables.into_iter().collect();
    stored.sort_unstable();
    for (value, variable) in stored {
        let (block, _) = repair.definitions[&value];
        repair.code.blocks[block].code.push(encode(Op::Store, [variable.0, value.0]));
    }
}

impl Repair<'_, '_> {
    fn dominates(&self, first: usize, second: usize) -> bool {
        match (&self.intervals[first], &self.intervals[second]) {
            (Some(first), Some(second)) => first.contains(&second.start),
            (_, second) => second.is_none(),
        }
    }

    /// Replaces the operands that `block` cannot use. The new instructions are added to `before`.
    fn mend_operands(
        &mut self,
        words: &mut Words,
        block: usize,
        before: &mut Vec<Words>,
        depth: usize,
    ) {
        for word in id_words(view(words)) {
            let Some((home, definition)) = self.definitions.get(&Id(words[word])) else { continue };
            // A sampled image may only be used in its own block.
            let is_usable = self.dominates(*home, block) && !view(definition).is(Op::SampledImage);
            if *home != block && !is_usable {
                words[word] = self.bring(definition.clone(), block, before, depth).0;
            }
        }
    }

    /// Gives a value that is the same as the result of `definition`, and that `block` can use.
    fn bring(
        &mut self,
        mut definition: Words,
        block: usize,
        before: &mut Vec<Words>,
        depth: usize,
    ) -> Id {
        let module = self.writer.module;
        let ty = view(&definition).id(1);
        let value = view(&definition).id(2);
        let is_handle = module.definition(ty).is_some_and(|ty| {
            matches!(
                ty.op(),
                Some(
                    Op::TypeImage
                        | Op::TypeSampler
                        | Op::TypeSampledImage
                        | Op::TypeAccelerationStructureKHR
                )
            )
        });
        let is_derived_pointer = pointers::derivation(module, view(&definition)).is_some()
            || view(&definition).is(Op::ImageTexelPointer);
        // A Kernel may load its handles from variables that change.
        let reads_handle = is_handle
            && module.model() == Model::Shader
            && matches!(view(&definition).op(), Some(Op::Load | Op::CopyObject | Op::Image));
        let is_repeatable =
            is_derived_pointer || reads_handle || view(&definition).is(Op::SampledImage);
        if is_repeatable && depth > 0 {
            self.mend_operands(&mut definition, block, before, depth - 1);
            definition[2] = self.writer.fresh_like(value).0;
            let copy = Id(definition[2]);
            before.push(definition);
            return copy;
        }
        let variable = *self.variables.entry(value).or_insert_with(|| {
            let zero = self.writer.zero(ty);
            self.writer.variable(self.code, ty, zero)
        });
        let copy = self.writer.fresh();
        before.push(encode(Op::Load, [ty.0, copy.0, variable.0]));
        copy
    }
}
