//! Unary and binary operators.

use super::{
    known::Known,
    lowering::Lowering,
    types::{Number, Ty},
    value::{Held, Value},
};
use crate::{error::Result, languages::wgsl::syntax::Expression};
use spirv_group_builtins::{Class, Sign, spirv::Op};

/// The instructions for unsigned and for signed integers that the analysis follows.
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
    let product = operator == "*";
    Some(match (left, right) {
        (Ty::Vector(..) | Ty::Matrix(..), Ty::Vector(_, 1)) => left.clone(),
        (Ty::Vector(_, 1), Ty::Vector(..) | Ty::Matrix(..)) => right.clone(),
        (Ty::Vector(_, a), Ty::Vector(_, b)) if a == b => left.clone(),
        (&Ty::Matrix(number, _, size), Ty::Vector(..))
        | (Ty::Vector(..), &Ty::Matrix(number, size, _))
            if product =>
        {
            Ty::Vector(number, size)
        }
        (&Ty::Matrix(number, _, rows), &Ty::Matrix(_, columns, _)) => {
            Ty::Matrix(number, columns, rows)
        }
        _ => return None,
    })
}

impl Lowering<'_> {
    pub fn unary(&mut self, operator: &str, operand: Value) -> Value {
        let known = operand.known.clone().zip(operand.ty.number());
        let known = known.and_then(|(own, number)| {
            Some(Known::apply(operator, &[own], number)?.convert(number))
        });
        self.derive(&operand.ty.clone(), &[operand], known, true)
    }

    pub fn chain(
        &mut self,
        first: &Expression,
        rest: &[(&'static str, Expression)],
    ) -> Result<Value> {
        let (mut left, mut tokens) = (self.value(first)?, first.tokens.clone());
        for (operator, operand) in rest {
            left = if matches!(*operator, "&&" | "||") && matches!(left.held, Held::Computed(_)) {
                let [then, merge] = [(); 2].map(|()| self.out.fresh());
                let (skipped, start) = (self.out.id(&left), self.label);
                self.fork(left, tokens.clone(), [then, merge])?;
                let right = self.value(operand)?;
                let operands = [skipped, start, self.out.id(&right), self.label].map(|id| id.0);
                self.jump(merge, merge);
                Value::computed(&Ty::BOOL, self.out.instruction(Op::Phi, &Ty::BOOL, &operands))
            } else {
                let right = self.value(operand)?;
                self.binary(operator, left, right, tokens.end)?
            };
            tokens.end = operand.tokens.end;
        }
        Ok(left)
    }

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
        let number = left
            .ty
            .number()
            .zip(right.ty.number())
            .and_then(|(a, b)| if is_shift { Some(a) } else { a.unify(b) });
        let Some((number, ty)) = number.zip(shape(operator, &left.ty, &right.ty)) else {
            return Err(self.tree.text.invalid(
                token,
                format!("`{operator}` does not take {} and {}", left.ty, right.ty),
            ));
        };
        let is_comparison = matches!(operator, "<" | "<=" | ">" | ">=" | "==" | "!=");
        let result = if is_comparison { Number::BOOL } else { number };
        let (ty, operands) = (
            ty.with(result),
            [
                left.with_number(number),
                right.with_number(if is_shift { Number::U32 } else { number }),
            ],
        );
        let is_componentwise = operands.iter().all(|own| matches!(own.ty, Ty::Vector(..)));
        let known: Option<Vec<Known>> =
            operands.iter().map(|own| own.known.clone().filter(|_| is_componentwise)).collect();
        let known =
            known.and_then(|all| Some(Known::apply(operator, &all, number)?.convert(result)));
        let op = instructions(operator).filter(|_| number.class() == Class::Integer);
        let op = op.map(|both| both[usize::from(number.parts().1 == Sign::Signed)]);
        let has = |wanted: fn(Held) -> bool| operands.iter().any(|own| wanted(own.held));
        Ok(match (op, &ty) {
            (Some(op), &Ty::Vector(_, size)) if has(|held| matches!(held, Held::Computed(_))) => {
                let operands = operands.map(|own| self.splat(own, size));
                self.emit(op, &ty, &operands)
            }
            (Some(op), Ty::Vector(_, 1)) if has(|held| matches!(held, Held::Open(_))) => {
                let (type_id, operands) =
                    (self.out.ty(&ty), [vec![op as u32], self.ids(&operands)].concat());
                let held =
                    Held::Open(self.out.intern(Op::SpecConstantOp, Some(type_id), &operands));
                Value { ty: ty.concrete(), known, held }
            }
            _ => self.derive(&ty, &operands, known, is_componentwise),
        })
    }
}
