//! `native`: the driver's own subgroup instruction.
//!
//! Needs the instruction's class of operations. Right for any set of lanes. No scratch. A type
//! that the instruction does not take goes as 32-bit words, where the operator allows.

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
    /// Reductions of booleans use a vote where there is one.
    votes: bool,
}

fn vote(operator: Operator) -> Option<Op> {
    match operator {
        Operator::LogicalAnd => Some(Op::GroupNonUniformAll),
        Operator::LogicalOr => Some(Op::GroupNonUniformAny),
        _ => None,
    }
}

impl Native {
    pub fn plan(config: &Config, task: &Task) -> Option<FoldPlan> {
        let (features, votes) =
            (&config.features, config.has(SubgroupOps::VOTE) && !task.is_scan());
        let has_instruction = |factor: &Factor| match *factor {
            Factor::Row(operator, _) if votes && vote(operator).is_some() => true,
            _ if !config.has(SubgroupOps::ARITHMETIC) => false,
            Factor::Row(operator, scalar) => {
                let row = operator.row();
                let has_fold = features.every_fold
                    || !task.is_scan()
                    || matches!(row.verb, Verb::Add | Verb::Mul);
                let goes_as_words = match scalar {
                    Scalar::I64 => !matches!(row.verb, Verb::Mul | Verb::Min | Verb::Max),
                    _ => scalar.bits() < 32 && row.sign != Some(Sign::Signed),
                };
                has_fold && (features.folds(row.verb, scalar) || goes_as_words)
            }
            Factor::Least { payload: None, .. } => !task.is_scan() && task.monoid.0.len() == 1,
            _ => false,
        };
        let suits = task.is_whole() && task.monoid.0.iter().all(has_instruction);
        suits.then(|| Rc::new(Self { operation: task.operation, votes }) as _)
    }

    fn fold(&self, b: &Body, operator: Operator, value: Value) -> Value {
        if let Some(op) = vote(operator).filter(|_| self.votes) {
            return b.subgroup(op, Type::BOOL, &[value]);
        }
        // Every consumer has the bitwise folds, and not all have the logical ones.
        if operator.row().class == Class::Bool {
            let bitwise = match operator {
                Operator::LogicalAnd => Operator::BitwiseAnd,
                Operator::LogicalOr => Operator::BitwiseOr,
                _ => Operator::BitwiseXor,
            };
            return b.convert(self.fold(b, bitwise, b.convert(value, Scalar::I32)), Scalar::Bool);
        }
        let (scalar, fold) = (value.ty.scalar, |part| {
            b.native_fold(operator.row().native.unwrap_or(Op::Nop), self.operation, part)
        });
        match scalar {
            _ if b.config.features.folds(operator.row().verb, scalar) => fold(value),
            Scalar::F16 => b.convert(fold(b.convert(value, Scalar::F32)), scalar),
            // The sums of the low word's halves cannot overflow, and so give the carry.
            Scalar::I64 if operator == Operator::IAdd => {
                let words = b.split(value);
                let [low, middle, high] =
                    [b.mask(words[0], 0xffff), b.shift_right(words[0], 16), words[1]].map(fold);
                let carry = b.shift_right(b.add(middle, b.shift_right(low, 16)), 16);
                b.join(scalar, &[b.add(low, b.shift_left(middle, 16)), b.add(high, carry)])
            }
            _ => b.each_word(value, fold),
        }
    }
}

impl Fold for Native {
    fn resources(&self) -> Resources {
        Resources::new("native")
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        folder.reduce_with(b, value, |folder, value| {
            let fold = |(factor, part): (&Factor, &Value)| match factor {
                Factor::Row(operator, _) => self.fold(b, *operator, *part),
                _ => *part,
            };
            folder.monoid.0.iter().zip(value).map(fold).collect()
        })
    }
}
