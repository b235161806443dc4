//! Makes each early return clear the flag `live`, and go on with the invocations that remain.
//!
//! ```text
//! if (c) { A; return; } else { B; }     becomes     if (c) { A; live = false; }  B;
//! ```
//!
//! The result is not yet right, since nothing keeps a ghost from running `B`.

use super::{
    code::{Block, Code, branch, branch_conditional, selection_merge, view},
    writer::Writer,
};
use crate::{
    analysis::{Blocks, Flow, Outline, enclosing_headers},
    module::encode,
    plan::EarlyReturns,
};
use rustc_hash::FxHashSet;
use spirv_group_builtins::{Id, Model, spirv::Op};
use std::collections::BTreeMap;

pub struct Rejoined {
    pub words: Vec<u32>,
    /// By function number, the variable `live` of each function that has early returns.
    pub flags: BTreeMap<usize, Id>,
}

/// One function while it is changed.
struct Rejoiner<'a> {
    blocks: &'a Blocks<'a>,
    flow: Flow,
    /// By block. A Kernel has no constructs.
    headers: Option<Vec<Option<usize>>>,
    code: Code,
    live: Id,
}

pub fn rejoin(outline: &Outline, returns: &EarlyReturns) -> Rejoined {
    let module = outline.module;
    let mut writer = Writer::new(module);
    let mut flags = BTreeMap::new();
    for returns in returns.list.chunk_by(|a, b| a.branch.function == b.branch.function) {
        let function = returns[0].branch.function;
        let blocks = &outline.blocks[function];
        let mut code = Code::read(module, function, blocks);
        let bool_type = writer.bool_type();
        let initial = writer.boolean(true);
        let live = writer.variable(&mut code, bool_type, Some(initial));
        flags.insert(function, live);

        let mut rejoiner = Rejoiner {
            blocks,
            flow: outline.flow(function, |_| None),
            headers: (module.model() == Model::Shader).then(|| enclosing_headers(blocks)),
            code,
            live,
        };
        for early_return in returns {
            let Some(block) = blocks.containing(early_return.branch.instruction) else { continue };
            let join_label = writer.fresh();
            let starts =
                early_return.exits.iter().filter_map(|label| blocks.labelled(module, *label));
            let region = rejoiner.rejoin_region(&mut writer, starts.collect(), join_label);
            let mut join = Block { label: join_label, ..rejoiner.code.blocks[block].clone_end() };
            // If only the exits lead to the construct's end, the other arms need a new one.
            if blocks.list[block].merge.is_some_and(|merge| region.contains(&merge.block)) {
                let unreached = Block::new(writer.fresh(), encode(Op::Unreachable, []));
                join.merge = Some(selection_merge(unreached.label));
                rejoiner.code.blocks.push(unreached);
            }
            rejoiner.split_branch(&mut writer, block, &early_return.exits, &mut join);
            rejoiner.code.blocks.push(join);
        }
        writer.replace_function(rejoiner.code);
    }
    Rejoined { words: writer.finish(), flags }
}

impl Rejoiner<'_> {
    /// Makes a branch choose only between its exits and `join`. That starts as a copy of the branch,
    /// and is left to choose among the other successors.
    fn split_branch(&mut self, writer: &mut Writer, block: usize, exits: &[Id], join: &mut Block) {
        let first = &mut self.code.blocks[block];
        let others: Vec<Id> = first.successors().filter(|target| !exits.contains(target)).collect();
        first.retarget(|target| if exits.contains(&target) { target } else { join.label });
        first.merge = self.headers.is_some().then(|| selection_merge(join.label));

        let Some(&other) = others.first() else { return };
        let is_switch = view(&join.terminator).is(Op::Switch);
        let merge_block = join.merge.as_ref().map(|merge| view(merge).id(1));
        match merge_block.filter(|merge_block| *merge_block != other) {
            _ if others.iter().any(|target| *target != other) => {
                join.retarget(|target| if exits.contains(&target) { other } else { target });
            }
            None => join.end_with(None, branch(other)),
            // The construct stays, with one arm, since that arm may break to its end.
            Some(_) if is_switch => {
                join.terminator = encode(Op::Switch, [writer.word(0).0, other.0]);
                join.label_words = vec![2];
            }
            Some(merge_block) => {
                let terminator = branch_conditional(writer.boolean(true), other, merge_block);
                join.end_with(Some(selection_merge(merge_block)), terminator);
            }
        }
    }

    /// Makes every return of the region that begins at `starts` clear the flag, and lead on to `join`.
    ///
    /// A Shader may not jump out of several constructs at once. So there a return goes to the end of
    /// its innermost construct, and an end that nothing reached before goes on to the next. Gives
    /// the region's blocks.
    fn rejoin_region(
        &mut self,
        writer: &mut Writer,
        starts: Vec<usize>,
        join: Id,
    ) -> FxHashSet<usize> {
        let mut region = FxHashSet::default();
        let mut work = starts;
        while let Some(block) = work.pop() {
            if !region.insert(block) {
                continue;
            }
            let original = &self.blocks.list[block];
            if self.flow.is_live(block) && !original.successors.is_empty() {
                work.extend(&original.successors);
                work.extend(original.merge.map(|merge| merge.block));
                continue;
            }
            let header = self.headers.as_ref().and_then(|headers| headers[block]);
            let inner_merge = (header.filter(|header| region.contains(header)))
                .and_then(|header| self.blocks.list[header].merge);
            let end = inner_merge.map_or(join, |merge| self.blocks.list[merge.block].label);
            let leaving = &mut self.code.blocks[block];
            leaving.code.push(encode(Op::Store, [self.live.0, writer.boolean(false).0]));
            leaving.end_with(None, branch(end));
        }
        region
    }
}
