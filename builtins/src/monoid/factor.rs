//! Monoids, as products of factors that combine independently.

use crate::{
    build::{Body, Value, code::Statement},
    catalogue::{Operator, Scalar, Type, Verb},
};
use rspirv::spirv::Op;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Factor {
    /// One scalar, under a row of the catalogue.
    Row(Operator, Scalar),
    /// A real and an imaginary part, under multiplication.
    Complex(Scalar),
    /// A number of this many words, highest first. The least wins, and brings its payload.
    Least { words: usize, payload: Option<Scalar> },
    /// The user's function, on these scalars.
    Custom(Vec<Scalar>),
    /// The same, for a list that is back to front.
    Flipped(Vec<Scalar>),
    /// A word that is 1 where a segment starts, and then an element. Folds stop at a start.
    Segmented(Monoid),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Monoid(pub Vec<Factor>);

impl Factor {
    pub fn parts(&self) -> Vec<Scalar> {
        match self {
            Self::Row(_, scalar) => vec![*scalar],
            Self::Complex(scalar) => vec![*scalar; 2],
            Self::Least { words, payload } => {
                std::iter::repeat_n(Scalar::I32, *words).chain(*payload).collect()
            }
            Self::Custom(parts) | Self::Flipped(parts) => parts.clone(),
            Self::Segmented(inner) => [vec![Scalar::I32], inner.parts()].concat(),
        }
    }

    /// Empty for the user's function, whose identity is an operand of the call.
    fn identity(&self) -> Vec<Value> {
        let of = |operator: Operator, scalar| {
            Value::constant(scalar, operator.row().identity.bits(scalar))
        };
        match self {
            Self::Row(operator, scalar) => vec![of(*operator, *scalar)],
            Self::Complex(scalar) => vec![of(Operator::CMul, *scalar), Value::constant(*scalar, 0)],
            Self::Least { words, payload } => {
                let payload = payload.map(|scalar| Value::constant(scalar, 0));
                std::iter::repeat_n(u32::MAX.into(), *words).chain(payload).collect()
            }
            Self::Custom(_) | Self::Flipped(_) => Vec::new(),
            Self::Segmented(inner) => [vec![0.into()], inner.identity()].concat(),
        }
    }

    fn combine(&self, b: &Body, left: &[Value], right: &[Value]) -> Vec<Value> {
        let apply = |op, x: Value, y| b.apply(op, x.ty, &[x, y]);
        match self {
            Self::Row(operator, _) if operator.row().verb.chooses() => {
                let right_wins = b.apply(operator.row().combine, Type::BOOL, &[right[0], left[0]]);
                b.choose(right_wins, right, left)
            }
            Self::Row(operator, _) => vec![apply(operator.row().combine, left[0], right[0])],
            Self::Complex(_) => {
                let times = |x: usize, y: usize| apply(Op::FMul, left[x], right[y]);
                let real = apply(Op::FSub, times(0, 0), times(1, 1));
                vec![real, apply(Op::FAdd, times(0, 1), times(1, 0))]
            }
            Self::Least { words, .. } => {
                b.choose(b.precedes(&right[..*words], &left[..*words]), right, left)
            }
            Self::Custom(_) => {
                let (operands, results) = ([left.to_vec(), right.to_vec()], b.fresh_like(left));
                b.push(Statement::Combine { operands, results: results.clone() });
                results
            }
            Self::Flipped(parts) => Self::Custom(parts.clone()).combine(b, right, left),
            Self::Segmented(inner) => {
                let joined = inner.combine(b, &left[1..], &right[1..]);
                let value = b.choose(b.differs(right[0], 0), &right[1..], &joined);
                [vec![b.or(left[0], right[0])], value].concat()
            }
        }
    }
}

impl Monoid {
    pub fn of(operator: Operator, scalar: Scalar) -> Self {
        Self(vec![Factor::Row(operator, scalar)])
    }

    pub fn parts(&self) -> Vec<Scalar> {
        self.0.iter().flat_map(Factor::parts).collect()
    }

    /// The 32-bit words that carry an element.
    pub fn words(&self) -> u32 {
        self.parts().into_iter().map(|part| Type::from(part).words()).sum()
    }

    pub fn identity(&self) -> Vec<Value> {
        self.0.iter().flat_map(Factor::identity).collect()
    }

    /// Whether the order of two operands makes no difference.
    pub fn commutes(&self) -> bool {
        !self.0.iter().any(|factor| {
            matches!(factor, Factor::Custom(_) | Factor::Flipped(_) | Factor::Segmented(_))
        })
    }

    /// Whether rounding makes the result depend on the order of combination.
    pub fn rounds(&self) -> bool {
        self.0.iter().any(|factor| match factor {
            Factor::Row(operator, _) => operator.rounds(),
            Factor::Complex(_) | Factor::Custom(_) | Factor::Flipped(_) => true,
            Factor::Least { .. } => false,
            Factor::Segmented(inner) => inner.rounds(),
        })
    }

    /// Whether an element that is counted twice changes nothing.
    pub fn is_idempotent(&self) -> bool {
        self.0.iter().all(|factor| match factor {
            Factor::Row(operator, _) => {
                !matches!(operator.row().verb, Verb::Add | Verb::Mul | Verb::Xor)
            }
            Factor::Least { .. } => true,
            Factor::Complex(_) | Factor::Custom(_) | Factor::Flipped(_) | Factor::Segmented(_) => {
                false
            }
        })
    }

    /// Whether combining runs the user's code, which must never see an undefined value.
    pub fn is_custom(&self) -> bool {
        self.0.iter().any(|factor| match factor {
            Factor::Segmented(inner) => inner.is_custom(),
            _ => matches!(factor, Factor::Custom(_) | Factor::Flipped(_)),
        })
    }

    /// Whether an element can be taken out of a fold again.
    pub fn is_integer_sum(&self) -> bool {
        self.0.iter().all(|factor| matches!(factor, Factor::Row(Operator::IAdd, _)))
    }

    pub fn segmented(&self) -> Self {
        Self(vec![Factor::Segmented(self.clone())])
    }

    /// Each factor with the range of an element that is its own.
    pub fn spans(&self) -> impl Iterator<Item = (&Factor, std::ops::Range<usize>)> {
        self.0.iter().scan(0, |end, factor| {
            let start = std::mem::replace(end, *end + factor.parts().len());
            Some((factor, start..*end))
        })
    }

    /// `left` is from the earlier invocations.
    pub fn combine(&self, b: &Body, left: &[Value], right: &[Value]) -> Vec<Value> {
        self.spans()
            .flat_map(|(factor, at)| factor.combine(b, &left[at.clone()], &right[at]))
            .collect()
    }
}
