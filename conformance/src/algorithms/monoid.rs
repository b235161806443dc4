//! The host's arithmetic for scans and reductions, and inputs that make its results exact.

use super::{
    case::{Buffers, Case, Pattern, Run, Source},
    element::{Class, Type, Value},
};
use crate::backend::Fault;
use std::cmp::Ordering;

/// The elements of a run that differ from an operator's identity, where too many would hide faults.
const RARE_ELEMENTS: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Mul,
    Min,
    Max,
    And,
    Or,
    Xor,
}

/// What a case folds with: a built-in operator, or its source's `combine`.
pub struct Monoid {
    pub ty: Type,
    pub operator: Operator,
    source: Source,
}

impl Monoid {
    /// The case's operator, on elements of this type. One that the oracle lacks is an error.
    pub fn new(case: &Case, ty: Type) -> Result<Self, Fault> {
        let operator = match case.text("operator").unwrap_or("add") {
            "add" => Operator::Add,
            "mul" => Operator::Mul,
            "min" | "argmin" => Operator::Min,
            "max" | "argmax" => Operator::Max,
            "and" => Operator::And,
            "or" => Operator::Or,
            "xor" => Operator::Xor,
            other => return Err(Fault(format!("the oracle has no operator `{other}`"))),
        };
        Ok(Self { ty, operator, source: case.source })
    }

    /// The fold of no elements.
    pub fn identity(&self) -> Value {
        if self.source.combine.is_some() {
            return self.source.identity;
        }
        let ty = self.ty;
        let greatest_signed = ty.mask() >> 1;
        ty.compose(|_| match (self.operator, ty.class) {
            (Operator::Add | Operator::Or | Operator::Xor, _) => 0,
            (Operator::Mul, Class::Float) => ty.float_bits(1.0),
            (Operator::Mul, Class::Unsigned | Class::Signed) => 1,
            (Operator::And, _) | (Operator::Min, Class::Unsigned) => ty.mask(),
            (Operator::Min, Class::Signed) => greatest_signed,
            (Operator::Min, Class::Float) => ty.float_bits(f64::INFINITY),
            (Operator::Max, Class::Unsigned) => 0,
            (Operator::Max, Class::Signed) => greatest_signed + 1,
            (Operator::Max, Class::Float) => ty.float_bits(f64::NEG_INFINITY),
        })
    }

    /// Adds an element after a fold, which is `None` while it is of no elements. That differs from
    /// starting at the identity, because the least of some NaNs is a NaN, and not infinity.
    pub fn append(&self, fold: Option<Value>, element: &Value, given: &Buffers) -> Value {
        match fold {
            Some(fold) => self.combine(&fold, element, given),
            None if self.is_choice() => self.combine(element, element, given),
            None => *element,
        }
    }

    pub fn fold(&self, elements: impl Iterator<Item = Value>, given: &Buffers) -> Value {
        let fold = elements.fold(None, |fold, element| Some(self.append(fold, &element, given)));
        fold.unwrap_or_else(|| self.identity())
    }

    fn is_choice(&self) -> bool {
        self.source.combine.is_none() && matches!(self.operator, Operator::Min | Operator::Max)
    }

    pub fn combine(&self, earlier: &Value, later: &Value, given: &Buffers) -> Value {
        if let Some(combine) = self.source.combine {
            return combine(earlier, later, given);
        }
        let ty = self.ty;
        ty.compose(|index| self.scalar(ty.component(earlier, index), ty.component(later, index)))
    }

    fn scalar(&self, a: u64, b: u64) -> u64 {
        let ty = self.ty;
        let is_float = ty.class == Class::Float;
        match self.operator {
            Operator::Add if is_float => ty.float_bits(ty.as_float(a) + ty.as_float(b)),
            Operator::Mul if is_float => ty.float_bits(ty.as_float(a) * ty.as_float(b)),
            Operator::Add => a.wrapping_add(b),
            Operator::Mul => a.wrapping_mul(b),
            Operator::Min => self.choose(a, b, Ordering::Less),
            Operator::Max => self.choose(a, b, Ordering::Greater),
            Operator::And => a & b,
            Operator::Or => a | b,
            Operator::Xor => a ^ b,
        }
    }

    /// A number beats a NaN, two NaNs give the quiet one, and -0 is below +0.
    fn choose(&self, a: u64, b: u64, wanted: Ordering) -> u64 {
        let ty = self.ty;
        let order = match (ty.is_nan(a), ty.is_nan(b)) {
            (true, true) => return ty.float_bits(f64::NAN),
            (true, false) => return b,
            (false, true) => return a,
            _ if ty.class == Class::Float => ty.as_float(a).total_cmp(&ty.as_float(b)),
            _ => ty.compare(a, b),
        };
        if order == wanted { a } else { b }
    }

    /// Elements whose fold is the same in any order of association, and keeps changing to the end.
    pub fn inputs(&self, run: &mut Run) -> Vec<u32> {
        let ty = self.ty;
        ty.buffer(run.capacity, |index| match self.source.element {
            Some(element) => element(&mut run.rng),
            None => ty.compose(|_| self.input(index, run)),
        })
    }

    fn input(&self, index: usize, run: &mut Run) -> u64 {
        let ty = self.ty;
        let is_float = ty.class == Class::Float;
        let is_rare = run.rng.usize(..run.capacity) < RARE_ELEMENTS;
        let rare_bit = u64::from(is_rare) << run.rng.u32(..ty.bits);
        match self.operator {
            Operator::Add if is_float => ty.float_bits(run.rng.i32(-3..=3).into()),
            Operator::Mul if is_float => {
                let sizes = if is_rare { [0.5, 2.0] } else { [1.0, 1.0] };
                let sign = if run.rng.bool() { 1.0 } else { -1.0 };
                ty.float_bits(sign * sizes[run.rng.usize(..2)])
            }
            Operator::Add | Operator::Xor => run.rng.u64(..),
            // A product of odd numbers never becomes zero.
            Operator::Mul => run.rng.u64(..) | 1,
            Operator::And => !rare_bit,
            Operator::Or => rare_bit,
            Operator::Min | Operator::Max => self.contender(index, run),
        }
    }

    /// For `min` and `max`. Random elements drift past zero, so that new winners keep coming. The
    /// other patterns are for floats: only NaNs, NaNs and then zeros, and any edge values.
    fn contender(&self, index: usize, run: &mut Run) -> u64 {
        /// The noise around the drift. It is wide enough that a winner often lasts for a tile.
        const SPREAD: i64 = 1 << 20;
        let ty = self.ty;
        let edges = ty.edges();
        let [zero, _, negative_zero, .., nan, negative_nan] = edges;
        let mut either = |a: u64, b: u64| if run.rng.bool() { a } else { b };
        match run.pattern {
            Pattern::Equal => return either(nan, negative_nan),
            Pattern::Sorted if index < run.capacity / 2 => return either(nan, negative_nan),
            Pattern::Sorted => return either(zero, negative_zero),
            Pattern::Reversed => return edges[run.rng.usize(..edges.len())],
            Pattern::Random | Pattern::Uniform => {}
        }
        let drift = (index as i64 - run.capacity as i64 / 2) * 64;
        let number = run.rng.i64(..).rem_euclid(SPREAD) + drift;
        let number = if self.operator == Operator::Min { -number } else { number };
        match ty.class {
            Class::Float if run.pattern == Pattern::Random && run.rng.u8(..8) == 0 => negative_nan,
            Class::Float => ty.float_bits(number as f64),
            Class::Signed => number.cast_unsigned(),
            Class::Unsigned => number.cast_unsigned() ^ 1 << (ty.bits - 1),
        }
    }
}
