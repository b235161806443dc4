//! Arithmetic on scalars. What is known at link time is worked out there.

use super::{body::Body, value::Value};
use crate::{
    catalogue::{Scalar, Type},
    target::Workaround,
};
use rspirv::spirv::Op;

impl Body<'_> {
    /// `neutral` is the right operand that leaves the left one as it is.
    fn on_words(
        &self,
        op: Op,
        (a, b): (impl Into<Value>, impl Into<Value>),
        neutral: Option<u32>,
        evaluate: fn(u32, u32) -> u32,
    ) -> Value {
        let (a, b) = (a.into(), b.into());
        match a.known().zip(b.known()) {
            Some((a, b)) => evaluate(a, b).into(),
            None if neutral.is_some() && b.known() == neutral => a,
            None => self.apply(op, a.ty, &[a, b]),
        }
    }

    pub fn add(&self, a: impl Into<Value>, b: impl Into<Value>) -> Value {
        match (a.into(), b.into()) {
            (zero, b) if zero.known() == Some(0) => b,
            pair => self.on_words(Op::IAdd, pair, Some(0), u32::wrapping_add),
        }
    }

    pub fn sub(&self, a: impl Into<Value>, b: impl Into<Value>) -> Value {
        self.on_words(Op::ISub, (a, b), Some(0), u32::wrapping_sub)
    }

    pub fn mul(&self, a: impl Into<Value>, b: impl Into<Value>) -> Value {
        match (a.into(), b.into()) {
            (a, b) if a.known() == Some(0) || b.known() == Some(0) => 0.into(),
            pair => self.on_words(Op::IMul, pair, Some(1), u32::wrapping_mul),
        }
    }

    pub fn div(&self, a: impl Into<Value>, b: impl Into<Value>) -> Value {
        self.on_words(Op::UDiv, (a, b), Some(1), |a, b| a / b.max(1))
    }

    pub fn rem(&self, a: impl Into<Value>, b: impl Into<Value>) -> Value {
        match b.into() {
            one if one.known() == Some(1) => 0.into(),
            b => self.on_words(Op::UMod, (a, b), None, |a, b| a % b.max(1)),
        }
    }

    pub fn div_ceil(&self, a: impl Into<Value>, b: impl Into<Value> + Copy) -> Value {
        self.div(self.add(a, self.sub(b, 1)), b)
    }

    pub fn divides(&self, divisor: impl Into<Value>, number: impl Into<Value>) -> Value {
        self.equal(self.rem(number, divisor), 0)
    }

    pub fn xor(&self, a: impl Into<Value>, b: impl Into<Value>) -> Value {
        self.on_words(Op::BitwiseXor, (a, b), Some(0), |a, b| a ^ b)
    }

    pub fn or(&self, a: impl Into<Value>, b: impl Into<Value>) -> Value {
        self.on_words(Op::BitwiseOr, (a, b), Some(0), |a, b| a | b)
    }

    pub fn mask(&self, a: impl Into<Value>, b: impl Into<Value>) -> Value {
        self.on_words(Op::BitwiseAnd, (a, b), Some(u32::MAX), |a, b| a & b)
    }

    pub fn shift_left(&self, a: impl Into<Value>, b: impl Into<Value>) -> Value {
        self.on_words(Op::ShiftLeftLogical, (a, b), Some(0), u32::wrapping_shl)
    }

    pub fn shift_right(&self, a: impl Into<Value>, b: impl Into<Value>) -> Value {
        self.on_words(Op::ShiftRightLogical, (a, b), Some(0), u32::wrapping_shr)
    }

    /// The bits that word number `word` of a long number has below bit `end`.
    pub fn bits_below(&self, end: Value, word: u32) -> Value {
        let partial = self.sub(self.shift_left(1, self.mask(end, 31)), 1);
        let partial = self.select(self.less(32 * word, end), partial, 0);
        self.select(self.at_least(end, 32 * word + 32), u32::MAX, partial)
    }

    /// How many bits are set in all of the words.
    pub fn count_bits(&self, words: &[Value]) -> Value {
        let count = |word: &Value| match word.known() {
            Some(word) => word.count_ones().into(),
            None => self.apply(Op::BitCount, Type::WORD, &[*word]),
        };
        words.iter().map(count).fold(0.into(), |sum, count| self.add(sum, count))
    }

    /// The word with every bit below its highest set too.
    pub fn smear(&self, word: Value) -> Value {
        [1, 2, 4, 8, 16]
            .into_iter()
            .fold(word, |word, by: u32| self.or(word, self.shift_right(word, by)))
    }

    fn compare(&self, op: Op, a: Value, b: Value, evaluate: fn(&u32, &u32) -> bool) -> Value {
        match a.known().zip(b.known()) {
            Some((a, b)) => evaluate(&a, &b).into(),
            None => self.apply(op, Type::BOOL, &[a, b]),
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

    /// Compares two long numbers, each given from its highest word down.
    pub fn precedes(&self, a: &[Value], b: &[Value]) -> Value {
        a.iter().zip(b).rev().fold(false.into(), |lower_decides: Value, (a, b)| {
            let by_lower = match lower_decides.known() {
                Some(0) => lower_decides,
                _ => self.both(self.equal(*a, *b), lower_decides),
            };
            self.either(self.less(*a, *b), by_lower)
        })
    }

    pub fn min(&self, a: impl Into<Value> + Copy, b: impl Into<Value> + Copy) -> Value {
        self.select(self.less(a, b), a, b)
    }

    pub fn max(&self, a: impl Into<Value> + Copy, b: impl Into<Value> + Copy) -> Value {
        self.select(self.less(a, b), b, a)
    }

    pub fn not(&self, condition: Value) -> Value {
        match condition.known() {
            Some(truth) => (truth == 0).into(),
            None => self.apply(Op::LogicalNot, Type::BOOL, &[condition]),
        }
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
            (None, None) => self.apply(op, Type::BOOL, &[a, b]),
            _ => (!neutral).into(),
        }
    }

    pub fn select(&self, condition: Value, yes: impl Into<Value>, no: impl Into<Value>) -> Value {
        let (yes, no) = (yes.into(), no.into());
        match condition.known() {
            Some(0) => no,
            Some(_) => yes,
            None if yes == no => yes,
            None if yes.ty.scalar == Scalar::F16
                && self.config.needs(Workaround::HalvesAsIntegers) =>
            {
                let [yes, no] = [yes, no].map(|half| self.apply(Op::Bitcast, Scalar::I16, &[half]));
                self.apply(Op::Bitcast, Scalar::F16, &[self.select(condition, yes, no)])
            }
            None => self.apply(Op::Select, yes.ty, &[condition, yes, no]),
        }
    }

    /// `select`, on each part of two elements.
    pub fn choose(&self, condition: Value, yes: &[Value], no: &[Value]) -> Vec<Value> {
        yes.iter().zip(no).map(|(yes, no)| self.select(condition, *yes, *no)).collect()
    }
}
