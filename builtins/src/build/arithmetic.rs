//! Arithmetic on words, which folds constants, and the catalogue's operators on any type.

use super::{Body, Value, Variable};
use crate::{Class, Identity, Operator, Scalar, Type, catalogue::Combine};
use rspirv::spirv::{Decoration, FPFastMathMode, Op};

impl Body<'_> {
    /// `neutral` is the right operand that leaves the left one as it is.
    fn on_words(
        &self,
        op: Op,
        (a, b): (impl Into<Value>, impl Into<Value>),
        neutral: Option<u32>,
        evaluate: fn(u32, u32) -> Option<u32>,
    ) -> Value {
        let (a, b) = (a.into(), b.into());
        match a.known().zip(b.known()).and_then(|(a, b)| evaluate(a, b)) {
            Some(word) => word.into(),
            None if neutral.is_some() && b.known() == neutral => a,
            None => self.apply(op, a.ty, &[a, b]),
        }
    }

    pub fn add(&self, a: impl Into<Value>, b: impl Into<Value>) -> Value {
        match (a.into(), b.into()) {
            (zero, b) if zero.known() == Some(0) => b,
            pair => self.on_words(Op::IAdd, pair, Some(0), u32::checked_add),
        }
    }

    pub fn sub(&self, a: impl Into<Value>, b: impl Into<Value>) -> Value {
        self.on_words(Op::ISub, (a, b), Some(0), u32::checked_sub)
    }

    pub fn mul(&self, a: impl Into<Value>, b: impl Into<Value>) -> Value {
        self.on_words(Op::IMul, (a, b), Some(1), u32::checked_mul)
    }

    pub fn div(&self, a: impl Into<Value>, b: impl Into<Value>) -> Value {
        self.on_words(Op::UDiv, (a, b), Some(1), u32::checked_div)
    }

    pub fn div_ceil(&self, a: impl Into<Value>, b: impl Into<Value> + Copy) -> Value {
        self.div(self.add(a, self.sub(b, 1)), b)
    }

    pub fn xor(&self, a: impl Into<Value>, b: impl Into<Value>) -> Value {
        self.on_words(Op::BitwiseXor, (a, b), Some(0), |a, b| Some(a ^ b))
    }

    pub fn mask(&self, a: impl Into<Value>, b: impl Into<Value>) -> Value {
        self.on_words(Op::BitwiseAnd, (a, b), None, |a, b| Some(a & b))
    }

    pub fn shift_left(&self, a: impl Into<Value>, b: impl Into<Value>) -> Value {
        self.on_words(Op::ShiftLeftLogical, (a, b), Some(0), u32::checked_shl)
    }

    fn compare(&self, op: Op, a: Value, b: Value, evaluate: fn(&u32, &u32) -> bool) -> Value {
        match a.known().zip(b.known()) {
            Some((a, b)) => evaluate(&a, &b).into(),
            None => self.apply(op, a.ty.with(Scalar::Bool), &[a, b]),
        }
    }

    pub fn less(&self, a: impl Into<Value>, b: impl Into<Value>) -> Value {
        self.compare(Op::ULessThan, a.into(), b.into(), u32::lt)
    }

    pub fn at_least(&self, a: impl Into<Value>, b: impl Into<Value>) -> Value {
        self.compare(Op::UGreaterThanEqual, a.into(), b.into(), u32::ge)
    }

    pub fn equal(&self, a: impl Into<Value>, b: impl Into<Value>) -> Value {
        self.compare(Op::IEqual, a.into(), b.into(), u32::eq)
    }

    pub fn differs(&self, a: impl Into<Value>, b: impl Into<Value>) -> Value {
        self.compare(Op::INotEqual, a.into(), b.into(), u32::ne)
    }

    pub fn min(&self, a: impl Into<Value> + Copy, b: impl Into<Value> + Copy) -> Value {
        self.select(self.less(a, b), a, b)
    }

    pub fn both(&self, a: Value, b: Value) -> Value {
        self.connect(Op::LogicalAnd, true, a, b)
    }

    pub fn either(&self, a: Value, b: Value) -> Value {
        self.connect(Op::LogicalOr, false, a, b)
    }

    fn connect(&self, op: Op, neutral: bool, a: Value, b: Value) -> Value {
        match (a.known(), b.known()) {
            (Some(known), _) if known == u32::from(neutral) => b,
            (_, Some(known)) if known == u32::from(neutral) => a,
            (None, None) => self.apply(op, a.ty, &[a, b]),
            _ => (!neutral).into(),
        }
    }

    pub fn select(&self, condition: Value, yes: impl Into<Value>, no: impl Into<Value>) -> Value {
        let (yes, no) = (yes.into(), no.into());
        match condition.known() {
            Some(0) => no,
            Some(_) => yes,
            // Before SPIR-V 1.4, vectors are chosen by a vector of conditions.
            None if condition.ty.components < yes.ty.components => {
                self.select(self.vector(&vec![condition; yes.ty.components.into()]), yes, no)
            }
            // Intel's CPU compiler can crash on a choice between halves.
            None if yes.ty.scalar == Scalar::F16 && self.target.is_kernel() => {
                let [yes_bits, no_bits] = [yes, no]
                    .map(|half| self.apply(Op::Bitcast, half.ty.with(Scalar::I16), &[half]));
                self.apply(Op::Bitcast, yes.ty, &[self.select(condition, yes_bits, no_bits)])
            }
            None => self.apply(Op::Select, yes.ty, &[condition, yes, no]),
        }
    }

    pub fn identity(&self, operator: Operator, ty: Type) -> Value {
        let identity = operator.row().identity;
        if operator.is_complex() {
            let parts = [identity.bits(ty.scalar), 0];
            return self.vector(&parts.map(|bits| Value::constant(ty.scalar.into(), bits)));
        }
        let infinite = matches!(identity, Identity::Infinity | Identity::NegativeInfinity);
        if infinite && self.target.through_naga() {
            // naga refuses an infinite literal, and WGSL an infinite constant expression.
            let bits = self.load(Variable::Opaque(identity.bits(Scalar::F32) as u32));
            let float =
                self.convert(self.apply(Op::Bitcast, Scalar::F32.into(), &[bits]), ty.scalar);
            return self.vector(&vec![float; ty.components.into()]);
        }
        Value::constant(ty, identity.bits(ty.scalar))
    }

    /// Combines two values, `left` being from the earlier invocations.
    pub fn combine(&self, operator: Operator, left: Value, right: Value) -> Value {
        // naga has no logical operations on vectors.
        let is_logical =
            left.ty.scalar == Scalar::Bool || matches!(operator, Operator::FMin | Operator::FMax);
        if is_logical && left.ty.components > 1 && self.target.through_naga() {
            let pairs = self.components(left).into_iter().zip(self.components(right));
            return self
                .vector(&pairs.map(|(a, b)| self.combine(operator, a, b)).collect::<Vec<_>>());
        }
        match operator.row().combine {
            Combine::Instruction(op) => self.rounded(op, left, right),
            Combine::Prefer(comparison) => {
                let flags = left.ty.with(Scalar::Bool);
                let mut wins = self.apply(comparison, flags, &[right, left]);
                if left.ty.scalar.class() == Class::Float {
                    wins = self.either(wins, self.is_nan(left));
                }
                self.select(wins, right, left)
            }
            Combine::ComplexProduct => {
                let [a, b, c, d] = [(left, 0), (left, 1), (right, 0), (right, 1)]
                    .map(|(number, part)| self.component(number, part));
                let times = |x, y| self.rounded(Op::FMul, x, y);
                let real = self.rounded(Op::FSub, times(a, c), times(b, d));
                self.vector(&[real, self.rounded(Op::FAdd, times(a, d), times(b, c))])
            }
        }
    }

    pub fn is_nan(&self, value: Value) -> Value {
        let flags = value.ty.with(Scalar::Bool);
        if !self.target.through_naga() {
            return self.apply(Op::IsNan, flags, &[value]);
        }
        // These languages may assume that no float is NaN, so the test is on the bits.
        let words = value.ty.with(Scalar::I32);
        let bits = self.apply(Op::Bitcast, words, &[self.convert(value, Scalar::F32)]);
        let magnitude = self.mask(bits, Value::constant(words, Scalar::I32.ones() >> 1));
        self.less(Value::constant(words, Identity::Infinity.bits(Scalar::F32)), magnitude)
    }

    /// An operation that a deterministic target keeps the driver from fusing or reordering.
    fn rounded(&self, op: Op, left: Value, right: Value) -> Value {
        let result = self.apply(op, left.ty, &[left, right]);
        let is_float = left.ty.scalar.class() == Class::Float;
        if is_float && self.target.deterministic {
            let id = self.id(result);
            let (decoration, operand) = match self.target.is_kernel() {
                true => (Decoration::FPFastMathMode, Some(FPFastMathMode::NONE.into())),
                false => (Decoration::NoContraction, None),
            };
            self.module().decorate(id, decoration, operand);
        }
        result
    }
}
