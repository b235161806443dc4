//! The values of constants, and of expressions over specialisation constants.

use super::{
    index::{ConstantValue, Module},
    instruction::Instruction,
    integers::{self, sign_extend},
};
use spirv_group_builtins::{Class, Id, spirv::Op};

/// The length of an `OpSpecConstantComposite` with four components: the opcode, the type, the
/// result and the components. Longer composites are not evaluated.
const MAX_COMPOSITE_WORDS: usize = 3 + 4;

impl Module<'_> {
    /// Evaluates every expression over specialisation constants, with those at their defaults.
    /// A constant is defined after its operands, so one pass is enough.
    pub(super) fn evaluate_constants(&mut self) {
        for global in self.globals() {
            let value = match global.op() {
                Some(Op::SpecConstantOp) => self.evaluate(global),
                Some(Op::SpecConstantComposite) if global.words.len() <= MAX_COMPOSITE_WORDS => {
                    self.vector_of(global.from(3))
                }
                _ => None,
            };
            if let Some(value) = value {
                self.evaluated.insert(global.id(2), value);
            }
        }
    }

    /// The values of several scalar constants, as the components of one value.
    fn vector_of(&self, scalar_ids: &[u32]) -> Option<ConstantValue> {
        let mut vector = ConstantValue { components: Vec::new(), is_specialisable: false };
        for &id in scalar_ids {
            let scalar = self.value(Id(id)).filter(|value| value.components.len() == 1)?;
            vector.components.extend(scalar.components);
            vector.is_specialisable |= scalar.is_specialisable;
        }
        Some(vector)
    }

    /// The value of a scalar or vector constant.
    fn value(&self, id: Id) -> Option<ConstantValue> {
        let constant = self.definition(id)?;
        let op = constant.op()?;
        let ty = self.ty(constant.result_type()?)?;
        let bits = match op {
            Op::Constant | Op::SpecConstant => {
                u64::from(constant.word(3)) | u64::from(constant.word(4)) << 32
            }
            Op::ConstantTrue | Op::SpecConstantTrue => 1,
            Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull => 0,
            Op::ConstantComposite if ty.components > 1 => {
                // Checking for scalars first bounds the recursion, even in a malformed module.
                let components = constant.from(3);
                let is_scalar =
                    |&id: &u32| self.type_of(Id(id)).and_then(|ty| self.scalar(ty)).is_some();
                if !components.iter().all(is_scalar) {
                    return None;
                }
                return self.vector_of(components);
            }
            _ => return self.evaluated.get(&id).cloned(),
        };
        let is_specialisable =
            matches!(op, Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse);
        let components = vec![bits & ty.scalar.ones(); ty.components.into()];
        Some(ConstantValue { components, is_specialisable })
    }

    /// The value of an `OpSpecConstantOp` with a scalar result.
    fn evaluate(&self, expression: Instruction) -> Option<ConstantValue> {
        let op = Op::from_u32(expression.word(3))?;
        let result_type = self.scalar(expression.id(1))?;
        if op == Op::CompositeExtract {
            let vector = self.value(expression.id(4))?;
            let component = *vector.components.get(expression.word(5) as usize)?;
            return Some(ConstantValue { components: vec![component], ..vector });
        }
        let operands = self.vector_of(expression.from(4))?;
        let operand = |index: usize| operands.components.get(index).copied().unwrap_or(0);
        let operand_width = self.scalar(self.type_of(expression.id(4))?)?.bits();
        let value = match op {
            Op::Select if operand(0) != 0 => operand(1),
            Op::Select => operand(2),
            _ => integers::evaluate(op, operand(0), operand(1), operand_width)?,
        };
        Some(ConstantValue { components: vec![value & result_type.ones()], ..operands })
    }

    /// The value of an integer constant that fits in 32 bits. `None` if specialisation can change it.
    pub fn constant(&self, id: Id) -> Option<u32> {
        if self.value(id)?.is_specialisable {
            return None;
        }
        self.default_value(id)
    }

    /// The value of an integer constant of any width, read as signed. `None` if specialisation can
    /// change it.
    pub fn signed_constant(&self, id: Id) -> Option<i64> {
        let ty = self.ty(self.type_of(id)?).filter(|ty| ty.scalar.class() == Class::Integer)?;
        let value = self.value(id).filter(|value| !value.is_specialisable)?;
        Some(sign_extend(*value.components.first()?, ty.scalar.bits()))
    }

    /// The largest value that a constant expression can take, however it is specialised.
    ///
    /// `known_bound` gives the bounds of the specialisation constants that have one. At most
    /// `steps_left` operations are visited. The result is `None` if no bound can be shown.
    pub fn upper_bound(
        &self,
        id: Id,
        known_bound: &dyn Fn(Id) -> Option<u32>,
        steps_left: &mut u32,
    ) -> Option<u32> {
        *steps_left = steps_left.checked_sub(1)?;
        if let Some(bound) = self.constant(id).or_else(|| known_bound(id)) {
            return Some(bound);
        }
        let expression = self.definition(id).filter(|constant| constant.is(Op::SpecConstantOp))?;
        let mut bound = |id| self.upper_bound(id, known_bound, steps_left);
        let is_negative = |id| self.signed_constant(id).is_some_and(|value| value < 0);
        let left = expression.id(4);
        let right = expression.id(5);
        match Op::from_u32(expression.word(3))? {
            Op::IAdd if is_negative(right) => bound(left),
            Op::IAdd => bound(left)?.checked_add(bound(right)?),
            Op::ISub if !is_negative(right) => bound(left),
            Op::IMul => bound(left)?.checked_mul(bound(right)?),
            Op::ShiftLeftLogical => bound(left)?.checked_mul(1u32.checked_shl(bound(right)?)?),
            // An unknown divisor or shift is taken at the value that leaves the most.
            Op::UDiv | Op::SDiv => bound(left)?.checked_div(self.constant(right).unwrap_or(1)),
            Op::ShiftRightLogical | Op::ShiftRightArithmetic => {
                bound(left)?.checked_shr(self.constant(right).unwrap_or(0))
            }
            Op::UConvert | Op::SConvert => bound(left),
            Op::CompositeExtract => {
                let index = expression.word(5) as usize;
                bound(self.definition(left)?.id(3 + index))
            }
            Op::Select => {
                let if_true = bound(expression.id(5))?;
                let if_false = bound(expression.id(6))?;
                Some(if_true.max(if_false))
            }
            _ => None,
        }
    }

    /// The same as `constant`, with specialisation constants at their defaults.
    pub fn default_value(&self, id: Id) -> Option<u32> {
        self.scalar(self.type_of(id)?).filter(|scalar| scalar.class() != Class::Float)?;
        let value = self.value(id)?;
        u32::try_from(*value.components.first()?).ok()
    }
}
