//! Arithmetic on unsigned integers and booleans. Constants are folded at link time.

use super::{body::Body, value::Value};
use crate::{
    catalogue::{Scalar, Type},
    target::Workaround,
};
use rspirv::spirv::Op;

impl Body<'_> {
    /// Applies an integer operator, or evaluates it now if both operands are known. `neutral` is
    /// the right operand that leaves the left one unchanged, if there is one.
    fn binary(
        &self,
        op: Op,
        left: impl Into<Value>,
        right: impl Into<Value>,
        neutral: Option<u32>,
        evaluate: fn(u32, u32) -> u32,
    ) -> Value {
        let left: Value = left.into();
        let right: Value = right.into();
        match left.known().zip(right.known()) {
            Some((left, right)) => evaluate(left, right).into(),
            None if neutral.is_some() && right.known() == neutral => left,
            None => self.apply(op, left.ty, &[left, right]),
        }
    }

    pub fn add(&self, left: impl Into<Value>, right: impl Into<Value>) -> Value {
        let left: Value = left.into();
        if left.known() == Some(0) {
            return right.into();
        }
        self.binary(Op::IAdd, left, right, Some(0), u32::wrapping_add)
    }

    pub fn sub(&self, left: impl Into<Value>, right: impl Into<Value>) -> Value {
        self.binary(Op::ISub, left, right, Some(0), u32::wrapping_sub)
    }

    pub fn mul(&self, left: impl Into<Value>, right: impl Into<Value>) -> Value {
        let left: Value = left.into();
        let right: Value = right.into();
        if left.known() == Some(0) || right.known() == Some(0) {
            return 0.into();
        }
        self.binary(Op::IMul, left, right, Some(1), u32::wrapping_mul)
    }

    pub fn div(&self, number: impl Into<Value>, divisor: impl Into<Value>) -> Value {
        self.binary(Op::UDiv, number, divisor, Some(1), |number, divisor| number / divisor.max(1))
    }

    pub fn rem(&self, number: impl Into<Value>, divisor: impl Into<Value>) -> Value {
        let divisor: Value = divisor.into();
        if divisor.known() == Some(1) {
            return 0.into();
        }
        self.binary(Op::UMod, number, divisor, None, |number, divisor| number % divisor.max(1))
    }

    pub fn div_ceil(&self, number: impl Into<Value>, divisor: impl Into<Value> + Copy) -> Value {
        self.div(self.add(number, self.sub(divisor, 1)), divisor)
    }

    /// Whether `number` is a multiple of `divisor`.
    pub fn divides(&self, divisor: impl Into<Value>, number: impl Into<Value>) -> Value {
        self.equal(self.rem(number, divisor), 0)
    }

    pub fn xor(&self, left: impl Into<Value>, right: impl Into<Value>) -> Value {
        self.binary(Op::BitwiseXor, left, right, Some(0), |left, right| left ^ right)
    }

    pub fn bit_or(&self, left: impl Into<Value>, right: impl Into<Value>) -> Value {
        self.binary(Op::BitwiseOr, left, right, Some(0), |left, right| left | right)
    }

    pub fn bit_and(&self, left: impl Into<Value>, right: impl Into<Value>) -> Value {
        self.binary(Op::BitwiseAnd, left, right, Some(u32::MAX), |left, right| left & right)
    }

    pub fn shift_left(&self, number: impl Into<Value>, bits: impl Into<Value>) -> Value {
        self.binary(Op::ShiftLeftLogical, number, bits, Some(0), u32::wrapping_shl)
    }

    pub fn shift_right(&self, number: impl Into<Value>, bits: impl Into<Value>) -> Value {
        self.binary(Op::ShiftRightLogical, number, bits, Some(0), u32::wrapping_shr)
    }

    /// One word of a long mask whose bits below `end` are set. Word 0 is the lowest.
    ///
    /// For an `end` of 40, word 0 is 0xffffffff, word 1 is 0xff and word 2 is 0.
    pub fn bits_below(&self, end: Value, word: u32) -> Value {
        let first_bit = 32 * word;
        let low_bits = self.sub(self.shift_left(1, self.bit_and(end, 31)), 1);
        let if_not_full = self.select(self.less(first_bit, end), low_bits, 0);
        self.select(self.at_least(end, first_bit + 32), u32::MAX, if_not_full)
    }

    /// The number of bits that are set in all of the words together.
    pub fn count_bits(&self, words: &[Value]) -> Value {
        let count = |word: &Value| match word.known() {
            Some(word) => word.count_ones().into(),
            None => self.apply(Op::BitCount, Type::WORD, &[*word]),
        };
        words.iter().map(count).fold(0.into(), |sum, count| self.add(sum, count))
    }

    /// Sets every bit below the highest set bit, so that 0b10010 becomes 0b11111.
    pub fn fill_below_highest_bit(&self, mut word: Value) -> Value {
        for distance in [1u32, 2, 4, 8, 16] {
            word = self.bit_or(word, self.shift_right(word, distance));
        }
        word
    }

    /// The position of the highest set bit, or `limit` if that is less. It is 0 for 0. This takes a
    /// comparison for each position, so it is for numbers that the driver knows.
    pub fn floor_log2(&self, number: Value, limit: u32) -> Value {
        let if_reached = |log: Value, position| {
            self.select(self.at_least(number, 1u32 << position), position, log)
        };
        (1..=limit).fold(0.into(), if_reached)
    }

    fn compare(&self, op: Op, left: Value, right: Value, holds: fn(&u32, &u32) -> bool) -> Value {
        match left.known().zip(right.known()) {
            Some((left, right)) => holds(&left, &right).into(),
            None => self.apply(op, Type::BOOL, &[left, right]),
        }
    }

    pub fn less(&self, left: impl Into<Value>, right: impl Into<Value>) -> Value {
        self.compare(Op::ULessThan, left.into(), right.into(), u32::lt)
    }

    pub fn at_least(&self, left: impl Into<Value>, right: impl Into<Value>) -> Value {
        self.compare(Op::UGreaterThanEqual, left.into(), right.into(), u32::ge)
    }

    pub fn equal(&self, left: impl Into<Value>, right: impl Into<Value>) -> Value {
        self.compare(Op::IEqual, left.into(), right.into(), u32::eq)
    }

    pub fn differs(&self, left: impl Into<Value>, right: impl Into<Value>) -> Value {
        self.compare(Op::INotEqual, left.into(), right.into(), u32::ne)
    }

    /// Whether one long number is less than another. Each is given from its highest word down.
    pub fn long_less(&self, left: &[Value], right: &[Value]) -> Value {
        // This is the answer for the words that have been seen so far, from the lowest up.
        let mut is_less = Value::from(false);
        for (&left, &right) in left.iter().zip(right).rev() {
            let is_less_by_lower_words = match is_less.known() {
                Some(0) => is_less,
                _ => self.both(self.equal(left, right), is_less),
            };
            is_less = self.either(self.less(left, right), is_less_by_lower_words);
        }
        is_less
    }

    pub fn min(&self, left: impl Into<Value> + Copy, right: impl Into<Value> + Copy) -> Value {
        self.select(self.less(left, right), left, right)
    }

    pub fn max(&self, left: impl Into<Value> + Copy, right: impl Into<Value> + Copy) -> Value {
        self.select(self.less(left, right), right, left)
    }

    pub fn not(&self, condition: Value) -> Value {
        match condition.known() {
            Some(truth) => (truth == 0).into(),
            None => self.apply(Op::LogicalNot, Type::BOOL, &[condition]),
        }
    }

    /// Logical and.
    pub fn both(&self, left: Value, right: Value) -> Value {
        self.logical(Op::LogicalAnd, true, left, right)
    }

    /// Logical or.
    pub fn either(&self, left: Value, right: Value) -> Value {
        self.logical(Op::LogicalOr, false, left, right)
    }

    /// An operand that equals `neutral` changes nothing, and any other known one decides the result.
    fn logical(&self, op: Op, neutral: bool, left: Value, right: Value) -> Value {
        match (left.known(), right.known()) {
            (Some(known), _) if known == u32::from(neutral) => right,
            (_, Some(known)) if known == u32::from(neutral) => left,
            (None, None) => self.apply(op, Type::BOOL, &[left, right]),
            _ => (!neutral).into(),
        }
    }

    /// `yes` where the condition holds and `no` elsewhere, with no branch.
    pub fn select(&self, condition: Value, yes: impl Into<Value>, no: impl Into<Value>) -> Value {
        let yes: Value = yes.into();
        let no: Value = no.into();
        let must_be_integers =
            yes.ty.scalar == Scalar::F16 && self.config.needs(Workaround::HalvesAsIntegers);
        match condition.known() {
            Some(0) => no,
            Some(_) => yes,
            None if yes == no => yes,
            None if must_be_integers => {
                let yes = self.bitcast(yes, Scalar::I16);
                let no = self.bitcast(no, Scalar::I16);
                self.bitcast(self.select(condition, yes, no), Scalar::F16)
            }
            None => self.apply(Op::Select, yes.ty, &[condition, yes, no]),
        }
    }

    /// `select` for two whole elements.
    pub fn select_each(&self, condition: Value, yes: &[Value], no: &[Value]) -> Vec<Value> {
        yes.iter().zip(no).map(|(yes, no)| self.select(condition, *yes, *no)).collect()
    }

    /// Subtracts one element of integers from another, scalar by scalar.
    pub fn sub_each(&self, left: &[Value], right: &[Value]) -> Vec<Value> {
        let subtract =
            |(left, right): (&Value, &Value)| self.apply(Op::ISub, left.ty, &[*left, *right]);
        left.iter().zip(right).map(subtract).collect()
    }
}
