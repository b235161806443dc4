//! Monoids, as products of factors that combine independently.
//!
//! A sum of `vec3` has three factors, each one a float under addition. An argmin has one factor,
//! whose scalars are a key and an index.

use crate::{
    build::{Body, Value},
    catalogue::{Operator, Scalar, Type, Verb},
};
use rspirv::spirv::Op;
use std::ops::Range;

/// The user's own operator. Its identity is an operand of the call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UserOperator {
    /// The scalars of the user's type.
    pub scalars: Vec<Scalar>,
    /// The list is being folded back to front, so the operands must be swapped.
    pub is_flipped: bool,
    /// The user has promised that the order of its two operands makes no difference.
    pub commutes: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Factor {
    /// One scalar, under an operator of the catalogue.
    BuiltIn(Operator, Scalar),
    /// A real and an imaginary part, under multiplication.
    Complex(Scalar),
    /// An unsigned number of several words, from the highest down, and perhaps one more scalar.
    /// The smaller number wins, and brings that payload along.
    Least {
        words: usize,
        payload: Option<Scalar>,
    },
    Custom(UserOperator),
    /// A word that is 1 where a segment starts, followed by an element. Nothing before a start is
    /// folded into anything after it.
    Segmented(Monoid),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Monoid {
    pub factors: Vec<Factor>,
}

impl Factor {
    /// The types of its scalars.
    pub fn parts(&self) -> Vec<Scalar> {
        match self {
            Self::BuiltIn(_, scalar) => vec![*scalar],
            Self::Complex(scalar) => vec![*scalar; 2],
            Self::Least { words, payload } => {
                std::iter::repeat_n(Scalar::I32, *words).chain(*payload).collect()
            }
            Self::Custom(operator) => operator.scalars.clone(),
            Self::Segmented(inner) => [vec![Scalar::I32], inner.parts()].concat(),
        }
    }

    /// This is empty for the user's operator, whose identity only the call knows.
    fn identity(&self) -> Vec<Value> {
        let identity_of = |operator: Operator, scalar| {
            Value::constant(scalar, operator.row().identity.bits(scalar))
        };
        match self {
            Self::BuiltIn(operator, scalar) => vec![identity_of(*operator, *scalar)],
            Self::Complex(scalar) => {
                vec![identity_of(Operator::CMul, *scalar), Value::constant(*scalar, 0)]
            }
            Self::Least { words, payload } => {
                let payload = payload.map(|scalar| Value::constant(scalar, 0));
                std::iter::repeat_n(u32::MAX.into(), *words).chain(payload).collect()
            }
            Self::Custom(_) => Vec::new(),
            Self::Segmented(inner) => [vec![0.into()], inner.identity()].concat(),
        }
    }

    fn combine(&self, b: &Body, left: &[Value], right: &[Value]) -> Vec<Value> {
        let apply = |op, x: Value, y| b.apply(op, x.ty, &[x, y]);
        match self {
            Self::BuiltIn(operator, _) if operator.row().verb.chooses() => {
                let right_wins = b.apply(operator.row().combine, Type::BOOL, &[right[0], left[0]]);
                b.select_each(right_wins, right, left)
            }
            Self::BuiltIn(operator, _) => vec![apply(operator.row().combine, left[0], right[0])],
            Self::Complex(_) => {
                const REAL: usize = 0;
                const IMAGINARY: usize = 1;
                let times = |x: usize, y: usize| apply(Op::FMul, left[x], right[y]);
                let real = apply(Op::FSub, times(REAL, REAL), times(IMAGINARY, IMAGINARY));
                let imaginary = apply(Op::FAdd, times(REAL, IMAGINARY), times(IMAGINARY, REAL));
                vec![real, imaginary]
            }
            Self::Least { words, .. } => {
                let right_wins = b.long_less(&right[..*words], &left[..*words]);
                b.select_each(right_wins, right, left)
            }
            Self::Custom(operator) => {
                let results = b.fresh_like(left);
                if operator.is_flipped {
                    b.call_user_function(right, left, &results);
                } else {
                    b.call_user_function(left, right, &results);
                }
                results
            }
            Self::Segmented(inner) => {
                let joined = inner.combine(b, &left[1..], &right[1..]);
                let right_has_start = b.differs(right[0], 0);
                let value = b.select_each(right_has_start, &right[1..], &joined);
                [vec![b.bit_or(left[0], right[0])], value].concat()
            }
        }
    }
}

impl From<Factor> for Monoid {
    fn from(factor: Factor) -> Self {
        Self { factors: vec![factor] }
    }
}

impl Monoid {
    pub fn built_in(operator: Operator, scalar: Scalar) -> Self {
        Factor::BuiltIn(operator, scalar).into()
    }

    /// The types of an element's scalars.
    pub fn parts(&self) -> Vec<Scalar> {
        self.factors.iter().flat_map(Factor::parts).collect()
    }

    /// The number of 32-bit words that carry an element.
    pub fn words(&self) -> u32 {
        self.parts().into_iter().map(Scalar::words).sum()
    }

    pub fn identity(&self) -> Vec<Value> {
        self.factors.iter().flat_map(Factor::identity).collect()
    }

    /// Whether the order of two operands makes no difference.
    pub fn commutes(&self) -> bool {
        self.factors.iter().all(|factor| match factor {
            Factor::BuiltIn(..) | Factor::Complex(_) | Factor::Least { .. } => true,
            Factor::Custom(operator) => operator.commutes,
            Factor::Segmented(_) => false,
        })
    }

    /// Whether rounding may make the result depend on how the values are grouped.
    pub fn rounds(&self) -> bool {
        self.factors.iter().any(|factor| match factor {
            Factor::BuiltIn(operator, _) => operator.rounds(),
            Factor::Complex(_) | Factor::Custom(_) => true,
            Factor::Least { .. } => false,
            Factor::Segmented(inner) => inner.rounds(),
        })
    }

    /// Whether counting an element twice changes nothing.
    pub fn is_idempotent(&self) -> bool {
        self.factors.iter().all(|factor| match factor {
            Factor::BuiltIn(operator, _) => {
                !matches!(operator.row().verb, Verb::Add | Verb::Mul | Verb::Xor)
            }
            Factor::Least { .. } => true,
            Factor::Complex(_) | Factor::Custom(_) | Factor::Segmented(_) => false,
        })
    }

    /// Whether combining runs the user's code, which must never be given an undefined value.
    pub fn is_custom(&self) -> bool {
        self.factors.iter().any(|factor| match factor {
            Factor::Custom(_) => true,
            Factor::Segmented(inner) => inner.is_custom(),
            Factor::BuiltIn(..) | Factor::Complex(_) | Factor::Least { .. } => false,
        })
    }

    /// Whether it is a sum of integers, from which a value can be subtracted again exactly.
    pub fn is_integer_sum(&self) -> bool {
        self.factors.iter().all(|factor| matches!(factor, Factor::BuiltIn(Operator::IAdd, _)))
    }

    /// The monoid of a scan that starts again at each segment.
    pub fn segmented(&self) -> Self {
        Factor::Segmented(self.clone()).into()
    }

    /// Each factor, with the range of an element's scalars that belongs to it.
    pub fn spans(&self) -> impl Iterator<Item = (&Factor, Range<usize>)> {
        self.factors.iter().scan(0, |end, factor| {
            let start = *end;
            *end += factor.parts().len();
            Some((factor, start..*end))
        })
    }

    /// Combines two elements. `left` must be the one from the earlier invocations.
    pub fn combine(&self, b: &Body, left: &[Value], right: &[Value]) -> Vec<Value> {
        self.spans()
            .flat_map(|(factor, span)| factor.combine(b, &left[span.clone()], &right[span]))
            .collect()
    }
}
