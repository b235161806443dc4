//! Sizes in terms of a plan's capacities, so that a recorder can resize a plan without the planner.

use serde::{Deserialize, Serialize};
use std::ops;

/// Arithmetic on whole numbers. In JSON it is `4`, `"max_count"` or `{"mul": ["max_count", 4]}`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Formula {
    /// The sum.
    Add(Box<[Formula; 2]>),
    /// The product.
    Mul(Box<[Formula; 2]>),
    /// The quotient, rounded up.
    DivCeil(Box<[Formula; 2]>),
    /// The lesser.
    Min(Box<[Formula; 2]>),
    /// The greater.
    Max(Box<[Formula; 2]>),
    /// A fixed number.
    #[serde(untagged)]
    Number(u64),
    /// One of the plan's capacities, by name.
    #[serde(untagged)]
    Capacity(String),
}

impl Formula {
    /// Its value, given each capacity's. It is `None` if a capacity is unknown, a divisor is 0, or
    /// the result overflows.
    pub fn evaluate(&self, capacity: &dyn Fn(&str) -> Option<u32>) -> Option<u64> {
        let apply = |operands: &[Self; 2], operation: fn(u64, u64) -> Option<u64>| {
            operation(operands[0].evaluate(capacity)?, operands[1].evaluate(capacity)?)
        };
        match self {
            Self::Number(number) => Some(*number),
            Self::Capacity(name) => capacity(name).map(u64::from),
            Self::Add(operands) => apply(operands, u64::checked_add),
            Self::Mul(operands) => apply(operands, u64::checked_mul),
            Self::DivCeil(operands) => apply(operands, |a, b| (b > 0).then(|| a.div_ceil(b))),
            Self::Min(operands) => apply(operands, |a, b| Some(a.min(b))),
            Self::Max(operands) => apply(operands, |a, b| Some(a.max(b))),
        }
    }

    pub(crate) fn div_ceil(self, divisor: impl Into<Self>) -> Self {
        Self::DivCeil(Box::new([self, divisor.into()]))
    }

    pub(crate) fn at_most(self, bound: impl Into<Self>) -> Self {
        Self::Min(Box::new([self, bound.into()]))
    }

    pub(crate) fn at_least(self, bound: impl Into<Self>) -> Self {
        Self::Max(Box::new([self, bound.into()]))
    }

    /// The capacities that it names, in order.
    pub(crate) fn capacities(&self) -> Vec<&str> {
        match self {
            Self::Number(_) => Vec::new(),
            Self::Capacity(name) => vec![name],
            Self::Add(operands)
            | Self::Mul(operands)
            | Self::DivCeil(operands)
            | Self::Min(operands)
            | Self::Max(operands) => operands.iter().flat_map(Self::capacities).collect(),
        }
    }

    /// Puts another formula in the place of a capacity.
    pub(crate) fn substitute(&mut self, capacity: &str, replacement: &Self) {
        match self {
            Self::Capacity(name) if name == capacity => *self = replacement.clone(),
            Self::Number(_) | Self::Capacity(_) => {}
            Self::Add(operands)
            | Self::Mul(operands)
            | Self::DivCeil(operands)
            | Self::Min(operands)
            | Self::Max(operands) => {
                operands.iter_mut().for_each(|operand| operand.substitute(capacity, replacement));
            }
        }
    }
}

impl From<u32> for Formula {
    fn from(number: u32) -> Self {
        Self::Number(number.into())
    }
}

impl<T: Into<Formula>> ops::Add<T> for Formula {
    type Output = Self;

    fn add(self, addend: T) -> Self {
        Self::Add(Box::new([self, addend.into()]))
    }
}

impl<T: Into<Formula>> ops::Mul<T> for Formula {
    type Output = Self;

    fn mul(self, factor: T) -> Self {
        Self::Mul(Box::new([self, factor.into()]))
    }
}
