//! `native`: the driver's own subgroup instruction, once for each scalar of the element.
//!
//! A type that the instruction does not take is folded as 32-bit words, where the operator allows
//! that. For example, a 64-bit xor is two 32-bit xors, and a sum of halves is a sum of floats.
//!
//! - **Preconditions:** arithmetic, or votes for the and and the or of booleans. It is right for
//!   any set of running lanes.
//! - **Barriers and scratch:** none.

use crate::{
    build::{Body, Value},
    catalogue::{Class, Operation, Operator, Scalar, Sign, Type, Verb},
    monoid::{Factor, Folder},
    plan::{Fold, FoldPlan, Resources, Task},
    target::{Config, SubgroupOps},
};
use rspirv::spirv::Op;
use std::rc::Rc;

#[derive(Debug)]
pub struct Native {
    operation: Operation,
    /// A reduction of booleans uses a vote, if there is one for its operator.
    uses_votes: bool,
}

fn vote(operator: Operator) -> Option<Op> {
    match operator {
        Operator::LogicalAnd => Some(Op::GroupNonUniformAll),
        Operator::LogicalOr => Some(Op::GroupNonUniformAny),
        _ => None,
    }
}

/// Whether the target's arithmetic can fold one scalar, either whole or as words.
fn has_arithmetic_for(config: &Config, task: &Task, operator: Operator, scalar: Scalar) -> bool {
    let row = operator.row();
    let has_operation =
        config.features.every_fold || !task.is_scan() || matches!(row.verb, Verb::Add | Verb::Mul);
    let works_on_words = match scalar {
        Scalar::I64 => !matches!(row.verb, Verb::Mul | Verb::Min | Verb::Max),
        // Widening a narrow integer to a word does not extend its sign.
        _ => scalar.bits() < 32 && row.sign != Some(Sign::Signed),
    };
    has_operation && (config.features.folds(row.verb, scalar) || works_on_words)
}

/// Sums 64-bit integers with three 32-bit sums. The low word is split into two halves, whose sums
/// over 128 lanes cannot overflow, and so show the carry.
fn sum_in_pieces(b: &Body, value: Value, sum: impl Fn(Value) -> Value) -> Value {
    let words = b.split_words(value);
    let pieces = [b.bit_and(words[0], 0xffff), b.shift_right(words[0], 16), words[1]];
    let [low, middle, high] = pieces.map(sum);
    let carry = b.shift_right(b.add(middle, b.shift_right(low, 16)), 16);
    let low_word = b.add(low, b.shift_left(middle, 16));
    let high_word = b.add(high, carry);
    b.join_words(Scalar::I64, &[low_word, high_word])
}

impl Native {
    pub fn plan(config: &Config, task: &Task) -> Option<FoldPlan> {
        let uses_votes = config.has(SubgroupOps::VOTE) && !task.is_scan();
        let has_instruction = |factor: &Factor| match *factor {
            Factor::BuiltIn(operator, _) if uses_votes && vote(operator).is_some() => true,
            _ if !config.has(SubgroupOps::ARITHMETIC) => false,
            Factor::BuiltIn(operator, scalar) => has_arithmetic_for(config, task, operator, scalar),
            // `Folder::reduce_with` turns this into a minimum of each word.
            Factor::Least { payload: None, .. } => {
                !task.is_scan() && task.monoid.factors.len() == 1
            }
            _ => false,
        };
        if !task.is_whole_group() || !task.monoid.factors.iter().all(has_instruction) {
            return None;
        }
        Some(Rc::new(Self { operation: task.operation, uses_votes }))
    }

    fn fold_scalar(&self, b: &Body, operator: Operator, value: Value) -> Value {
        if let Some(op) = vote(operator).filter(|_| self.uses_votes) {
            return b.subgroup_op(op, Type::BOOL, &[value]);
        }
        // Every API has the bitwise folds, and not all have the logical ones.
        if operator.row().class == Class::Bool {
            let bitwise = match operator {
                Operator::LogicalAnd => Operator::BitwiseAnd,
                Operator::LogicalOr => Operator::BitwiseOr,
                _ => Operator::BitwiseXor,
            };
            let folded = self.fold_scalar(b, bitwise, b.convert(value, Scalar::I32));
            return b.convert(folded, Scalar::Bool);
        }
        // Only complex multiplication has no instruction, and it is never a built-in factor.
        let op = operator.row().native.unwrap_or(Op::Nop);
        let fold = |value| b.native_fold(op, self.operation, value);
        match value.ty.scalar {
            scalar if b.config.features.folds(operator.row().verb, scalar) => fold(value),
            Scalar::F16 => b.convert(fold(b.convert(value, Scalar::F32)), Scalar::F16),
            Scalar::I64 if operator == Operator::IAdd => sum_in_pieces(b, value, fold),
            _ => b.map_words(value, fold),
        }
    }
}

impl Fold for Native {
    fn resources(&self) -> Resources {
        Resources::new("native")
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        folder.reduce_with(b, value, |folder, value| {
            // By now every factor is a built-in one, with one scalar.
            let fold = |(factor, scalar): (&Factor, &Value)| match factor {
                Factor::BuiltIn(operator, _) => self.fold_scalar(b, *operator, *scalar),
                _ => *scalar,
            };
            folder.monoid.factors.iter().zip(value).map(fold).collect()
        })
    }
}
