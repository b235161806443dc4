//! The booleans of a function that are constant, given the constant booleans that a call passes.
//!
//! Helpers often take a flag such as `const bool full`, and have a divergent branch only where it is
//! false and a collective only where it is true. Knowing the flag removes one of the two.

use super::{blocks::Blocks, private_variables::PrivateVariables};
use crate::module::{Instruction, Module};
use rustc_hash::FxHashMap;
use spirv_group_builtins::{Id, Scalar, spirv::Op};

pub struct Flags<'a> {
    module: &'a Module<'a>,
    blocks: &'a Blocks<'a>,
    variables: &'a PrivateVariables,
    /// The known booleans, and the pointers to known booleans.
    values: FxHashMap<Id, bool>,
}

impl<'a> Flags<'a> {
    /// `arguments` has the parameters whose values, or whose pointees, are known.
    pub fn new(
        module: &'a Module<'a>,
        blocks: &'a Blocks<'a>,
        variables: &'a PrivateVariables,
        arguments: impl Iterator<Item = (Id, bool)>,
    ) -> Self {
        let unchanging = arguments.filter(|(parameter, _)| variables.is_never_written(*parameter));
        let mut flags = Self { module, blocks, variables, values: unchanging.collect() };
        flags.propagate();
        flags
    }

    /// The value of a boolean, or of the boolean that a pointer leads to.
    pub fn get(&self, id: Id) -> Option<bool> {
        let stored = self.variables.only_value(id).unwrap_or(id);
        if let Some(value) = self.values.get(&stored) {
            return Some(*value);
        }
        let is_boolean = self.module.scalar(self.module.type_of(stored)?) == Some(Scalar::Bool);
        self.module.constant(stored).filter(|_| is_boolean).map(|value| value != 0)
    }

    /// The successor of a block whose condition is known.
    pub fn only_successor(&self, block: usize) -> Option<usize> {
        let terminator = self.blocks.list[block].terminator;
        if !terminator.is(Op::BranchConditional) {
            return None;
        }
        let label_word = if self.get(terminator.id(1))? { 2 } else { 3 };
        self.blocks.labelled(self.module, terminator.id(label_word))
    }

    /// One pass is enough, since nothing is assumed about what comes round a loop.
    fn propagate(&mut self) {
        let order = self.blocks.reverse_postorder();
        let mut may_run = vec![false; self.blocks.list.len()];
        let mut is_visited = vec![false; self.blocks.list.len()];
        for &block in &order {
            is_visited[block] = true;
            may_run[block] |= block == 0;
            for &successor in &self.blocks.list[block].successors {
                may_run[successor] |= is_visited[successor];
            }
        }

        let mut is_dead = vec![false; self.blocks.list.len()];
        for &block in &order {
            if !may_run[block] {
                is_dead[block] = true;
                continue;
            }
            for instruction in self.module.instructions(self.blocks.list[block].span.clone()) {
                if let Some(value) = self.evaluate(instruction, block, &is_dead) {
                    self.values.insert(instruction.id(2), value);
                }
            }
            match self.only_successor(block) {
                Some(successor) => may_run[successor] = true,
                None => {
                    for &successor in &self.blocks.list[block].successors {
                        may_run[successor] = true;
                    }
                }
            }
        }
    }

    fn evaluate(&self, instruction: Instruction, block: usize, is_dead: &[bool]) -> Option<bool> {
        let operand = |word: usize| self.get(instruction.id(word));
        // One operand that is false decides an `and`, and one that is true decides an `or`.
        let short_circuit = |deciding: bool| match [operand(3), operand(4)] {
            known if known.contains(&Some(deciding)) => Some(deciding),
            [first, second] => first.and(second),
        };
        match instruction.op()? {
            Op::Load => operand(3),
            Op::LogicalNot => Some(!operand(3)?),
            Op::LogicalAnd => short_circuit(false),
            Op::LogicalOr => short_circuit(true),
            Op::LogicalEqual => Some(operand(3)? == operand(4)?),
            Op::LogicalNotEqual => Some(operand(3)? != operand(4)?),
            Op::Phi => self.evaluate_phi(instruction, block, is_dead),
            _ => None,
        }
    }

    /// A phi is known if every edge that may be taken brings the same boolean.
    fn evaluate_phi(&self, phi: Instruction, block: usize, is_dead: &[bool]) -> Option<bool> {
        if self.module.scalar(phi.id(1)) != Some(Scalar::Bool) {
            return None;
        }
        let mut agreed = None;
        for [value, label] in phi.from(3).as_chunks().0 {
            let from = self.blocks.labelled(self.module, Id(*label))?;
            let goes_elsewhere = self.only_successor(from).is_some_and(|to| to != block);
            if is_dead[from] || goes_elsewhere {
                continue;
            }
            let value = self.get(Id(*value))?;
            if *agreed.get_or_insert(value) != value {
                return None;
            }
        }
        agreed
    }
}
