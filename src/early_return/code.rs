//! One function's blocks, in a form that can be changed.

use crate::{
    analysis::{Blocks, label_words},
    module::{Instruction, Module, encode},
};
use spirv_group_builtins::{Id, spirv::Op};

/// The words of one instruction.
pub type Words = Vec<u32>;

pub fn view(words: &[u32]) -> Instruction<'_> {
    Instruction::at(words, 0).unwrap_or(Instruction { at: 0, words, grammar: None })
}

pub fn branch(to: Id) -> Words {
    encode(Op::Branch, [to.0])
}

pub fn selection_merge(merge: Id) -> Words {
    encode(Op::SelectionMerge, [merge.0, 0])
}

pub fn branch_conditional(condition: Id, then: Id, otherwise: Id) -> Words {
    encode(Op::BranchConditional, [condition.0, then.0, otherwise.0])
}

/// The indices of the words of an instruction that may name values or labels.
pub fn id_words(instruction: Instruction) -> Vec<usize> {
    let mut words: Vec<usize> = instruction.id_words().collect();
    // The grammar does not list the ids that follow a mask of image operands.
    if instruction.grammar.is_some_and(|grammar| grammar.opname.starts_with("Image"))
        && let Some(last) = words.last()
    {
        words.extend(last + 2..instruction.words.len());
    }
    words
}

#[derive(Clone)]
pub struct Block {
    pub label: Id,
    pub code: Vec<Words>,
    /// Its `OpSelectionMerge` or `OpLoopMerge`.
    pub merge: Option<Words>,
    pub terminator: Words,
    /// The indices of the terminator's words that are labels.
    pub label_words: Vec<usize>,
}

impl Block {
    /// A block that only has a terminator, which is not a switch.
    pub fn new(label: Id, terminator: Words) -> Self {
        let mut block =
            Self { label, code: vec![], merge: None, terminator: vec![], label_words: vec![] };
        block.end_with(None, terminator);
        block
    }

    /// Replaces its end. The new terminator is not a switch.
    pub fn end_with(&mut self, merge: Option<Words>, terminator: Words) {
        self.label_words = match view(&terminator).op() {
            Some(Op::Branch) => vec![1],
            Some(Op::BranchConditional) => vec![2, 3],
            _ => vec![],
        };
        self.merge = merge;
        self.terminator = terminator;
    }

    /// A new block that takes over this one's end, while this one now branches to it.
    pub fn split_end(&mut self, label: Id) -> Self {
        let end = Self { label, code: vec![], ..self.clone_end() };
        self.end_with(None, branch(label));
        end
    }

    /// A copy with no code.
    pub fn clone_end(&self) -> Self {
        Self {
            label: self.label,
            code: vec![],
            merge: self.merge.clone(),
            terminator: self.terminator.clone(),
            label_words: self.label_words.clone(),
        }
    }

    pub fn successors(&self) -> impl Iterator<Item = Id> {
        self.label_words.iter().map(|word| Id(self.terminator[*word]))
    }

    pub fn retarget(&mut self, mut new_target: impl FnMut(Id) -> Id) {
        for &word in &self.label_words {
            self.terminator[word] = new_target(Id(self.terminator[word])).0;
        }
    }

    pub fn replace_target(&mut self, old: Id, new: Id) {
        self.retarget(|target| if target == old { new } else { target });
    }
}

pub struct Code {
    /// The function's number in the module.
    pub function: usize,
    /// Its `OpFunction` and its parameters.
    pub head: Vec<Words>,
    pub variables: Vec<Words>,
    /// The entry is first. The rest may be in any order.
    pub blocks: Vec<Block>,
}

impl Code {
    /// Each block has the same index as in `blocks`.
    pub fn read(module: &Module, function: usize, blocks: &Blocks) -> Self {
        let span = module.functions[function].span.clone();
        let head = module.instructions(span).take_while(|instruction| !instruction.is(Op::Label));
        let head = head.map(|instruction| instruction.words.to_vec()).collect();
        let mut code = Self { function, head, variables: vec![], blocks: vec![] };
        for original in &blocks.list {
            let terminator = original.terminator;
            let mut block = Block::new(original.label, terminator.words.to_vec());
            block.label_words = label_words(module, terminator).collect();
            for instruction in module.instructions(original.span.start..terminator.at).skip(1) {
                let words = instruction.words.to_vec();
                match instruction.op() {
                    Some(Op::Variable | Op::UntypedVariableKHR) => code.variables.push(words),
                    Some(Op::SelectionMerge | Op::LoopMerge) => block.merge = Some(words),
                    _ => block.code.push(words),
                }
            }
            code.blocks.push(block);
        }
        code
    }

    /// The function, with its blocks in this order.
    pub fn words(self, order: &[usize]) -> Vec<u32> {
        let mut words = self.head.concat();
        let mut variables = self.variables.concat();
        for block in order.iter().map(|index| &self.blocks[*index]) {
            words.extend(encode(Op::Label, [block.label.0]));
            words.append(&mut variables);
            words.extend(block.code.concat());
            words.extend(block.merge.iter().flatten());
            words.extend(&block.terminator);
        }
        words.extend(encode(Op::FunctionEnd, []));
        words
    }
}
