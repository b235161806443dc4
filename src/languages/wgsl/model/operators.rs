//! Unary and binary operators.

use super::{
    known::Known,
    lowering::Lowering,
    statements::Fork,
    types::{Number, Ty},
    value::{Held, Value},
};
use crate::{
    error::Result,
    languages::wgsl::syntax::{Expression, Tokens},
};
use spirv_group_builtins::{Class, Sign, spirv::Op};

/// The instructions that the analysis follows for an operator: on unsigned and on signed integers.
fn instructions(operator: &str) -> Option<[Op; 2]> {
    Some(match operator {
        "+" => [Op::IAdd; 2],
        "-" => [Op::ISub; 2],
        "*" => [Op::IMul; 2],
        "/" => [Op::UDiv, Op::SDiv],
        "%" => [Op::UMod, Op::SRem],
        "&" => [Op::BitwiseAnd; 2],
        "<<" => [Op::ShiftLeftLogical; 2],
        ">>" => [Op::ShiftRightLogical, Op::ShiftRightArithmetic],
        "==" => [Op::IEqual; 2],
        "!=" => [Op::INotEqual; 2],
        "<" => [Op::ULessThan, Op::SLessThan],
        "<=" => [Op::ULessThanEqual, Op::SLessThanEqual],
        ">" => [Op::UGreaterThan, Op::SGreaterThan],
        ">=" => [Op::UGreaterThanEqual, Op::SGreaterThanEqual],
        _ => return None,
    })
}

/// The shape of a result, whatever its numbers.
fn shape(operator: &str, left: &Ty, right: &Ty) -> Option<Ty> {
    let is_product = operator == "*";
    Some(match (left, right) {
        (Ty::Vector(..) | Ty::Matrix(..), Ty::Vector(_, 1)) => left.clone(),
        (Ty::Vector(_, 1), Ty::Vector(..) | Ty::Matrix(..)) => right.clone(),
        (Ty::Vector(_, a), Ty::Vector(_, b)) if a == b => left.clone(),
        (&Ty::Matrix(number, _, size), Ty::Vector(..))
        | (Ty::Vector(..), &Ty::Matrix(number, size, _))
            if is_product =>
        {
            Ty::Vector(number, size)
        }
        (&Ty::Matrix(number, _, rows), &Ty::Matrix(_, columns, _)) => {
            Ty::Matrix(number, columns, rows)
        }
        _ => return None,
    })
}

/// The instruction for an operator on this kind of number, if the analysis follows it.
fn instruction(operator: &str, number: Number) -> Option<Op> {
    let (_, sign) = number.parts();
    match (number.class(), operator) {
        (Class::Integer, _) => {
            let [unsigned, signed] = instructions(operator)?;
            Some(if sign == Sign::Signed { signed } else { unsigned })
        }
        (Class::Bool, "&" | "&&") => Some(Op::LogicalAnd),
        (Class::Bool, "|" | "||") => Some(Op::LogicalOr),
        (Class::Bool | Class::Float, _) => None,
    }
}

fn is_computed(value: &Value) -> bool {
    matches!(value.held, Held::Computed(_))
}

impl Lowering<'_> {
    pub fn unary(&mut self, operator: &str, operand: Value) -> Value {
        let ty = operand.ty.clone();
        let is_integer = ty.number().is_some_and(|number| number.class() == Class::Integer);
        let followed = match operator {
            "!" => Some(Op::LogicalNot),
            "-" if is_integer => Some(Op::SNegate),
            "~" => Some(Op::Not),
            _ => None,
        };
        if let Some(op) = followed.filter(|_| is_computed(&operand)) {
            return self.emit(op, &ty, &[operand]);
        }
        let known = operand.known.clone().zip(ty.number()).and_then(|(known, number)| {
            Some(Known::apply(operator, &[known], number)?.convert(number))
        });
        self.derive(&ty, &[operand], known, true)
    }

    /// Applies binary operators from left to right.
    pub fn chain(
        &mut self,
        first: &Expression,
        rest: &[(&'static str, Expression)],
    ) -> Result<Value> {
        let mut left = self.value(first)?;
        let mut left_tokens = first.tokens.clone();
        for (operator, operand) in rest {
            left = if matches!(*operator, "&&" | "||") && is_computed(&left) {
                self.short_circuit(operator, left, left_tokens.clone(), operand)?
            } else {
                let right = self.value(operand)?;
                self.binary(operator, left, right, left_tokens.end)?
            };
            left_tokens.end = operand.tokens.end;
        }
        Ok(left)
    }

    /// `&&` or `||`, which evaluates its right side only if the left does not decide the result.
    fn short_circuit(
        &mut self,
        operator: &str,
        left: Value,
        left_tokens: Tokens,
        right: &Expression,
    ) -> Result<Value> {
        let left_id = self.out.id(&left);
        let left_block = self.label;
        let needs_right = if operator == "&&" { left } else { self.unary("!", left) };
        let then = self.out.fresh();
        let merge = self.out.fresh();
        self.fork(needs_right, left_tokens, Fork { then, otherwise: merge, merge: Some(merge) })?;
        let right = self.value(right)?;
        let operands = [left_id, left_block, self.out.id(&right), self.label].map(|id| id.0);
        self.jump(merge, merge);
        Ok(Value::computed(&Ty::BOOL, self.out.instruction(Op::Phi, &Ty::BOOL, &operands)))
    }

    /// `token` is where an error is reported.
    pub fn binary(
        &mut self,
        operator: &str,
        left: Value,
        right: Value,
        token: usize,
    ) -> Result<Value> {
        if left.ty == Ty::Unknown || right.ty == Ty::Unknown {
            return Ok(self.derive(&Ty::Unknown, &[left, right], None, false));
        }
        let is_shift = matches!(operator, "<<" | ">>");
        let numbers = left.ty.number().zip(right.ty.number());
        let number = numbers.and_then(|(a, b)| if is_shift { Some(a) } else { a.unify(b) });
        let Some((number, shape)) = number.zip(shape(operator, &left.ty, &right.ty)) else {
            let cause = format!("`{operator}` does not take {} and {}", left.ty, right.ty);
            return Err(self.tree.text.invalid(token, cause));
        };
        let is_comparison = matches!(operator, "<" | "<=" | ">" | ">=" | "==" | "!=");
        let result_number = if is_comparison { Number::BOOL } else { number };
        let ty = shape.with(result_number);
        let right_number = if is_shift { Number::U32 } else { number };
        let operands = [left.with_number(number), right.with_number(right_number)];

        let is_componentwise = operands.iter().all(|operand| matches!(operand.ty, Ty::Vector(..)));
        let known_operands: Option<Vec<Known>> =
            operands.iter().map(|operand| operand.known.clone()).collect();
        let known = known_operands
            .filter(|_| is_componentwise)
            .and_then(|known| Some(Known::apply(operator, &known, number)?.convert(result_number)));

        let uses_override = operands.iter().any(|operand| matches!(operand.held, Held::Open(_)));
        Ok(match (instruction(operator, number), &ty) {
            (Some(op), &Ty::Vector(_, size)) if operands.iter().any(is_computed) => {
                let operands = operands.map(|operand| self.splat(operand, size));
                self.emit(op, &ty, &operands)
            }
            (Some(op), Ty::Vector(_, 1)) if uses_override => {
                let type_id = self.out.ty(&ty);
                let words = [vec![op as u32], self.ids(&operands)].concat();
                let held = Held::Open(self.out.intern(Op::SpecConstantOp, Some(type_id), &words));
                Value { ty: ty.concrete(), known, held }
            }
            _ => self.derive(&ty, &operands, known, is_componentwise),
        })
    }
}
