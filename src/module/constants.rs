//! The values of constants, and of expressions over specialisation constants.

use super::{
    index::{Computed, Module},
    instruction::Instruction,
};
use spirv_group_builtins::{Class, Id, spirv::Op};

impl Module<'_> {
    /// A constant is defined after its operands, so one pass works them all out.
    pub(super) fn compute_constants(&mut self) {
        for global in self.globals() {
            let computed = match global.op() {
                Some(Op::SpecConstantOp) => self.compute(global),
                Some(Op::SpecConstantComposite) if global.words.len() <= 7 => {
                    self.join(global.from(3))
                }
                _ => continue,
            };
            self.computed.extend(computed.map(|computed| (global.id(2), computed)));
        }
    }

    fn join(&self, parts: &[u32]) -> Option<Computed> {
        let scalar = |id: &u32| self.value(Id(*id)).filter(|part| part.components.len() == 1);
        let parts: Vec<Computed> = parts.iter().map(scalar).collect::<Option<_>>()?;
        let is_open = parts.iter().any(|part| part.is_open);
        Some(Computed {
            components: parts.into_iter().flat_map(|part| part.components).collect(),
            is_open,
        })
    }

    fn value(&self, id: Id) -> Option<Computed> {
        let constant = self.definition(id)?;
        let (op, ty) = (constant.op()?, self.ty(constant.result_type()?)?);
        let bits = match op {
            Op::Constant | Op::SpecConstant => {
                u64::from(constant.word(3)) | u64::from(constant.word(4)) << 32
            }
            Op::ConstantTrue | Op::SpecConstantTrue => 1,
            Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull => 0,
            // Its parts are scalars, so this goes one level down and no further.
            Op::ConstantComposite if ty.components > 1 => {
                let is_scalar =
                    |part: &u32| self.type_of(Id(*part)).and_then(|ty| self.scalar(ty)).is_some();
                return self
                    .join(constant.from(3).iter().all(is_scalar).then_some(constant.from(3))?);
            }
            _ => return self.computed.get(&id).cloned(),
        };
        let is_open = matches!(op, Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse);
        Some(Computed { components: vec![bits & ty.scalar.ones(); ty.components.into()], is_open })
    }

    fn compute(&self, expression: Instruction) -> Option<Computed> {
        let (op, result) = (Op::from_u32(expression.word(3))?, self.scalar(expression.id(1))?);
        if op == Op::CompositeExtract {
            let Computed { components, is_open } = self.value(expression.id(4))?;
            return Some(Computed {
                components: vec![*components.get(expression.word(5) as usize)?],
                is_open,
            });
        }
        let Computed { components, is_open } = self.join(expression.from(4))?;
        let spare = 64 - self.scalar(self.type_of(expression.id(4))?)?.bits();
        let [a, b, c] = [0, 1, 2].map(|at| components.get(at).copied().unwrap_or(0));
        let [x, y] = [a, b].map(|bits| (bits << spare) as i64 >> spare);
        let value = match op {
            Op::IAdd => a.wrapping_add(b),
            Op::ISub => a.wrapping_sub(b),
            Op::IMul => a.wrapping_mul(b),
            Op::UDiv => a.checked_div(b)?,
            Op::UMod => a.checked_rem(b)?,
            Op::SDiv => x.checked_div(y)? as u64,
            Op::SRem => x.checked_rem(y)? as u64,
            Op::SMod => x.checked_rem(y)?.wrapping_add(y).checked_rem(y)? as u64,
            Op::SNegate => a.wrapping_neg(),
            Op::Not | Op::LogicalNot => !a,
            Op::UConvert => a,
            Op::SConvert => x as u64,
            Op::ShiftLeftLogical => a.wrapping_shl(b as u32),
            Op::ShiftRightLogical => a.wrapping_shr(b as u32),
            Op::ShiftRightArithmetic => x.wrapping_shr(b as u32) as u64,
            Op::BitwiseAnd | Op::LogicalAnd => a & b,
            Op::BitwiseOr | Op::LogicalOr => a | b,
            Op::BitwiseXor => a ^ b,
            Op::IEqual | Op::LogicalEqual => (a == b).into(),
            Op::INotEqual | Op::LogicalNotEqual => (a != b).into(),
            Op::ULessThan => (a < b).into(),
            Op::ULessThanEqual => (a <= b).into(),
            Op::UGreaterThan => (a > b).into(),
            Op::UGreaterThanEqual => (a >= b).into(),
            Op::SLessThan => (x < y).into(),
            Op::SLessThanEqual => (x <= y).into(),
            Op::SGreaterThan => (x > y).into(),
            Op::SGreaterThanEqual => (x >= y).into(),
            Op::Select => [c, b][usize::from(a != 0)],
            _ => return None,
        };
        Some(Computed { components: vec![value & result.ones()], is_open })
    }

    fn word_value(&self, id: Id) -> Option<(u32, bool)> {
        self.scalar(self.type_of(id)?).filter(|scalar| scalar.class() != Class::Float)?;
        let value = self.value(id)?;
        Some((u32::try_from(*value.components.first()?).ok()?, value.is_open))
    }

    /// The value of an integer constant that fits a word and that specialisation cannot change.
    pub fn constant(&self, id: Id) -> Option<u32> {
        self.word_value(id).filter(|(_, is_open)| !is_open).map(|(word, _)| word)
    }

    /// The value of an integer constant of any width, read as signed.
    pub fn signed_constant(&self, id: Id) -> Option<i64> {
        let ty = self.ty(self.type_of(id)?).filter(|ty| ty.scalar.class() == Class::Integer)?;
        let (value, spare) =
            (self.value(id).filter(|value| !value.is_open)?, 64 - ty.scalar.bits());
        Some((value.components.first()? << spare) as i64 >> spare)
    }

    /// The most that a word can be, if it only grows with constants whose own `most` is known.
    pub fn upper_bound(
        &self,
        id: Id,
        most: &dyn Fn(Id) -> Option<u32>,
        steps: &mut u32,
    ) -> Option<u32> {
        *steps = steps.checked_sub(1)?;
        if let Some(known) = self.constant(id).or_else(|| most(id)) {
            return Some(known);
        }
        let own = self.definition(id).filter(|own| own.is(Op::SpecConstantOp))?;
        let mut bound = |id| self.upper_bound(id, most, steps);
        let is_natural = |id| self.signed_constant(id).is_none_or(|value| value >= 0);
        let (left, right) = (own.id(4), own.id(5));
        match Op::from_u32(own.word(3))? {
            Op::IAdd if is_natural(right) => bound(left)?.checked_add(bound(right)?),
            Op::IMul => bound(left)?.checked_mul(bound(right)?),
            Op::ShiftLeftLogical => bound(left)?.checked_mul(1u32.checked_shl(bound(right)?)?),
            Op::UDiv | Op::SDiv => bound(left)?.checked_div(self.constant(right).unwrap_or(1)),
            Op::ShiftRightLogical | Op::ShiftRightArithmetic => {
                bound(left)?.checked_shr(self.constant(right).unwrap_or(0))
            }
            Op::ISub if is_natural(right) => bound(left),
            Op::IAdd | Op::UConvert | Op::SConvert => bound(left),
            Op::CompositeExtract => bound(self.definition(left)?.id(3 + own.word(5) as usize)),
            Op::Select => Some(bound(right)?.max(bound(own.id(6))?)),
            _ => None,
        }
    }

    /// The same as `constant`, with specialisation constants at their defaults.
    pub fn default_value(&self, id: Id) -> Option<u32> {
        self.word_value(id).map(|(word, _)| word)
    }
}
