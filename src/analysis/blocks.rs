//! A function's blocks, and which branches decide whether each one runs.

use crate::module::{Function, Instruction, Module};
use petgraph::{algo::dominators, graph::DiGraph};
use spirv_group_builtins::{Id, Scalar, spirv::Op};
use std::ops::Range;

pub struct Block<'a> {
    /// From its label to its terminator.
    pub span: Range<usize>,
    pub end: Instruction<'a>,
    pub predecessors: Vec<usize>,
    /// The blocks whose branches can go either so that this one must run, or so that it need not.
    pub deciders: Vec<usize>,
}

pub struct Blocks<'a> {
    pub list: Vec<Block<'a>>,
}

fn targets<'a>(module: &Module, end: Instruction<'a>) -> impl Iterator<Item = Id> + use<'a> {
    let (labels, step) = match end.op() {
        Some(Op::Branch) => (end.from(1), 1),
        Some(Op::BranchConditional) => (&end.words[2..4], 1),
        Some(Op::Switch) => {
            let is_wide =
                module.type_of(end.id(1)).and_then(|ty| module.scalar(ty)) == Some(Scalar::I64);
            (end.from(2), 2 + usize::from(is_wide))
        }
        _ => (&[][..], 1),
    };
    labels.iter().step_by(step).copied().map(Id)
}

pub fn returns(instruction: Instruction) -> bool {
    matches!(instruction.op(), Some(Op::Return | Op::ReturnValue))
}

/// Whether the invocation ends there, or goes back to its caller.
fn leaves(instruction: Instruction) -> bool {
    returns(instruction)
        || matches!(
            instruction.op(),
            Some(Op::EmitMeshTasksEXT | Op::Kill | Op::TerminateInvocation)
        )
}

impl<'a> Blocks<'a> {
    pub fn new(module: &Module<'a>, function: &Function) -> Self {
        let mut list: Vec<Block> = Vec::new();
        for end in module.instructions(function.span.clone()) {
            match (end.op(), list.last_mut()) {
                (Some(Op::Label), _) => list.push(Block {
                    span: end.span(),
                    end,
                    predecessors: vec![],
                    deciders: vec![],
                }),
                (Some(Op::Branch | Op::BranchConditional | Op::Switch), Some(last)) => {
                    (last.span.end, last.end) = (end.span().end, end)
                }
                (_, Some(last)) if leaves(end) || end.is(Op::Unreachable) => {
                    (last.span.end, last.end) = (end.span().end, end)
                }
                _ => {}
            }
        }
        let mut blocks = Self { list };
        if blocks.list.len() > 1 {
            blocks.connect(module);
        }
        blocks
    }

    pub fn containing(&self, instruction: Instruction) -> Option<usize> {
        let after = self.list.partition_point(|block| block.span.start <= instruction.at);
        after.checked_sub(1).filter(|at| instruction.at < self.list[*at].span.end)
    }

    pub fn labelled(&self, module: &Module, label: Id) -> Option<usize> {
        self.containing(module.definition(label)?)
    }

    fn connect(&mut self, module: &Module) {
        let from =
            |(at, block): (usize, &Block<'a>)| targets(module, block.end).map(move |to| (at, to));
        let edges = self.list.iter().enumerate().flat_map(from);
        let edges: Vec<(usize, usize)> =
            edges.filter_map(|(at, to)| Some((at, self.labelled(module, to)?))).collect();
        edges.iter().for_each(|(from, to)| self.list[*to].predecessors.push(*from));

        // Post-dominators are the dominators of the reversed graph, whose root is the exit.
        let exit = self.list.len();
        let exits = (0..exit).filter(|at| leaves(self.list[*at].end)).map(|at| (at, exit));
        let mut reversed = DiGraph::<(), (), usize>::with_capacity(exit + 1, edges.len() + 1);
        (0..=exit).for_each(|_| _ = reversed.add_node(()));
        reversed.extend_with_edges(edges.iter().copied().chain(exits).map(|(from, to)| (to, from)));
        let tree = dominators::simple_fast(&reversed, exit.into());
        let parent =
            |block: usize| tree.immediate_dominator(block.into()).map(|parent| parent.index());
        for &(from, to) in edges.chunk_by(|a, b| a.0 == b.0).filter(|ways| ways.len() > 1).flatten()
        {
            let path = std::iter::successors(Some(to), |block| parent(*block));
            for block in path.take_while(|block| Some(*block) != parent(from) && *block != exit) {
                if self.list[block].deciders.last() == Some(&from) {
                    break;
                }
                self.list[block].deciders.push(from);
            }
        }
    }
}
