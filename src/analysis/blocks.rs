//! A function's basic blocks. A block is named by its place in the function, and block 0 is the entry.

use crate::module::{Function, Instruction, Module};
use spirv_group_builtins::{Id, Scalar, spirv::Op};
use std::ops::Range;

/// How control leaves a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// It goes to one of the block's successors.
    Branch,
    Return,
    /// The invocation ends, and does not go back to its caller.
    Terminate,
    /// A valid program never gets here.
    Unreachable,
}

/// What the header of a structured selection or loop declares.
#[derive(Clone, Copy, Debug)]
pub struct Merge {
    /// The first block after the construct.
    pub block: usize,
    /// Only a loop has one.
    pub continue_target: Option<usize>,
}

pub struct Block<'a> {
    pub label: Id,
    /// The words from its label to its terminator.
    pub span: Range<usize>,
    pub terminator: Instruction<'a>,
    pub exit: Exit,
    pub merge: Option<Merge>,
    /// In the order in which the terminator names them, so a switch's default comes first.
    pub successors: Vec<usize>,
}

pub struct Blocks<'a> {
    pub list: Vec<Block<'a>>,
}

/// How an instruction leaves its block, if it is a terminator.
fn exit_of(instruction: Instruction) -> Option<Exit> {
    Some(match instruction.op()? {
        Op::Branch | Op::BranchConditional | Op::Switch => Exit::Branch,
        // The whole workgroup must emit mesh tasks together, so no caller is left divergent.
        Op::Return | Op::ReturnValue | Op::EmitMeshTasksEXT => Exit::Return,
        Op::Kill | Op::TerminateInvocation | Op::IgnoreIntersectionKHR | Op::TerminateRayKHR => {
            Exit::Terminate
        }
        Op::Unreachable => Exit::Unreachable,
        _ => return None,
    })
}

/// The indices of the words of a terminator that hold labels.
pub fn label_words(
    module: &Module,
    terminator: Instruction,
) -> impl Iterator<Item = usize> + use<> {
    let length = terminator.words.len();
    match terminator.op() {
        Some(Op::Branch) => (1..2).step_by(1),
        Some(Op::BranchConditional) => (2..4).step_by(1),
        Some(Op::Switch) => {
            let selector = module.type_of(terminator.id(1)).and_then(|ty| module.scalar(ty));
            let literal_words = if selector == Some(Scalar::I64) { 2 } else { 1 };
            (2..length).step_by(1 + literal_words)
        }
        _ => (0..0).step_by(1),
    }
}

impl<'a> Blocks<'a> {
    pub fn new(module: &Module<'a>, function: &Function) -> Self {
        let mut list: Vec<Block> = Vec::new();
        let mut merge_instructions = Vec::new();
        for instruction in module.instructions(function.span.clone()) {
            if instruction.is(Op::Label) {
                // A block keeps this exit if its terminator is newer than our grammar.
                list.push(Block {
                    label: instruction.id(1),
                    span: instruction.span(),
                    terminator: instruction,
                    exit: Exit::Terminate,
                    merge: None,
                    successors: vec![],
                });
                continue;
            }
            let Some(block) = list.last_mut() else { continue };
            if block.terminator.is(Op::Label) {
                block.span.end = instruction.span().end;
            }
            if let Some(exit) = exit_of(instruction) {
                block.terminator = instruction;
                block.exit = exit;
            } else if instruction.is(Op::SelectionMerge) || instruction.is(Op::LoopMerge) {
                merge_instructions.push((list.len() - 1, instruction));
            }
        }

        let mut blocks = Self { list };
        for (header, instruction) in merge_instructions {
            blocks.list[header].merge = blocks.read_merge(module, instruction);
        }
        for block in 0..blocks.list.len() {
            let terminator = blocks.list[block].terminator;
            blocks.list[block].successors = label_words(module, terminator)
                .filter_map(|word| blocks.labelled(module, terminator.id(word)))
                .collect();
        }
        blocks
    }

    fn read_merge(&self, module: &Module, instruction: Instruction) -> Option<Merge> {
        let block = self.labelled(module, instruction.id(1))?;
        let is_loop = instruction.is(Op::LoopMerge);
        let continue_target = self.labelled(module, instruction.id(2)).filter(|_| is_loop);
        Some(Merge { block, continue_target })
    }

    pub fn containing(&self, instruction: Instruction) -> Option<usize> {
        let following = self.list.partition_point(|block| block.span.start <= instruction.at);
        let block = following.checked_sub(1)?;
        self.list[block].span.contains(&instruction.at).then_some(block)
    }

    pub fn labelled(&self, module: &Module, label: Id) -> Option<usize> {
        self.containing(module.definition(label)?)
    }

    /// The blocks that the entry leads to. Each comes before its successors, except along the
    /// edges that close a loop.
    pub fn reverse_postorder(&self) -> Vec<usize> {
        let mut postorder = Vec::new();
        let Some(entry) = self.list.first() else { return postorder };
        let mut is_seen = vec![false; self.list.len()];
        is_seen[0] = true;
        let mut path = vec![(0, entry.successors.iter())];
        while let Some((block, successors)) = path.last_mut() {
            match successors.find(|successor| !is_seen[**successor]) {
                Some(&successor) => {
                    is_seen[successor] = true;
                    path.push((successor, self.list[successor].successors.iter()));
                }
                None => {
                    postorder.push(*block);
                    path.pop();
                }
            }
        }
        postorder.reverse();
        postorder
    }
}
