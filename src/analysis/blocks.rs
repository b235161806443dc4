//! A function's blocks, and which branches decide whether each one runs.

use crate::module::{Function, Instruction, Module};
use petgraph::{algo::dominators, graph::DiGraph};
use spirv_group_builtins::{Id, Scalar, spirv::Op};
use std::collections::HashMap;

pub struct Block<'a> {
    /// From its label to its terminator.
    pub code: Vec<Instruction<'a>>,
    pub predecessors: Vec<usize>,
    /// The blocks whose branches can go either so that this one must run, or so that it need not.
    pub deciders: Vec<usize>,
}

pub struct Blocks<'a> {
    pub list: Vec<Block<'a>>,
    pub numbers: HashMap<Id, usize>,
}

fn targets(module: &Module, end: Instruction) -> Vec<Id> {
    match end.op() {
        Some(Op::Branch) => vec![end.id(1)],
        Some(Op::BranchConditional) => vec![end.id(2), end.id(3)],
        Some(Op::Switch) => {
            let is_wide =
                module.type_of(end.id(1)).and_then(|ty| module.scalar(ty)) == Some(Scalar::I64);
            end.from(2).iter().step_by(2 + usize::from(is_wide)).copied().map(Id).collect()
        }
        _ => Vec::new(),
    }
}

pub fn returns(instruction: Instruction) -> bool {
    matches!(instruction.op(), Some(Op::Return | Op::ReturnValue))
}

impl<'a> Blocks<'a> {
    pub fn new(module: &Module<'a>, function: &Function) -> Self {
        let mut list: Vec<Block> = Vec::new();
        for instruction in module.instructions(function.span.clone()) {
            if instruction.is(Op::Label) {
                list.push(Block { code: vec![], predecessors: vec![], deciders: vec![] });
            }
            list.last_mut().into_iter().for_each(|block| block.code.push(instruction));
        }
        let numbers: HashMap<Id, usize> =
            list.iter().enumerate().map(|(at, block)| (block.code[0].id(1), at)).collect();
        let successors = |block: &Block| {
            let ends = block.code.iter().flat_map(|instruction| targets(module, *instruction));
            ends.filter_map(|label| numbers.get(&label).copied()).collect::<Vec<usize>>()
        };
        let successors: Vec<Vec<usize>> = list.iter().map(successors).collect();

        // Post-dominators are the dominators of the reversed graph, whose root is the exit.
        let (exit, mut reversed) = (list.len(), DiGraph::<(), (), usize>::default());
        (0..=exit).for_each(|_| _ = reversed.add_node(()));
        for (from, successors) in successors.iter().enumerate() {
            let leaves = list[from].code.iter().copied().any(returns).then_some(exit);
            successors
                .iter()
                .copied()
                .chain(leaves)
                .for_each(|to| _ = reversed.add_edge(to.into(), from.into(), ()));
            successors.iter().for_each(|to| list[*to].predecessors.push(from));
        }
        let tree = dominators::simple_fast(&reversed, exit.into());
        let parent =
            |block: usize| tree.immediate_dominator(block.into()).map(|parent| parent.index());
        for (from, successors) in
            successors.iter().enumerate().filter(|(_, successors)| successors.len() > 1)
        {
            for to in successors {
                let path = std::iter::successors(Some(*to), |block| parent(*block));
                for block in path.take_while(|block| Some(*block) != parent(from) && *block != exit)
                {
                    if list[block].deciders.last() == Some(&from) {
                        break;
                    }
                    list[block].deciders.push(from);
                }
            }
        }
        Self { list, numbers }
    }
}
