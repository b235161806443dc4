//! How the values of a call become the elements that are folded, and how the results come back.
//!
//! Most values are folded as they are. A signed or floating-point min or max is folded as an
//! unsigned one, which every target has, and which treats NaN the same on every driver.

use super::{
    factor::{Factor, Monoid},
    float_keys, keys,
};
use crate::{
    build::{Body, Value},
    catalogue::{Class, Operator, Order, Scalar, Sign, Verb},
};
use rspirv::spirv::Op;

/// The encoding of each scalar of a call's data.
#[derive(Clone, Debug)]
pub enum Encoding {
    /// The values are folded as they are.
    Plain(Monoid),
    /// A boolean is counted as 0 or 1.
    Count,
    /// A signed min or max is an unsigned one, with the sign bit flipped.
    Biased(Operator, Scalar),
    /// The min or max of halves or floats is the least of one-word keys.
    Float(Operator, Scalar),
    /// The min or max of doubles is the least of two-word keys, with the double as a payload.
    Double(Operator),
    /// An argmin or argmax is the least of long numbers, each a value's key followed by its index.
    /// So a tie goes to the lowest index.
    Arg(Operator, Scalar),
}

/// The order in which the operator's best value comes first.
fn order(operator: Operator) -> Order {
    if operator.row().verb == Verb::Max { Order::Descending } else { Order::Ascending }
}

fn sign(operator: Operator) -> Sign {
    operator.row().sign.unwrap_or(Sign::Unsigned)
}

/// Adding the sign bit flips it. An xor would do too, but a driver with the bug of
/// `whole-wide-values` turns a 64-bit xor into a join of two words, and crashes.
fn flip_sign_bit(b: &Body, value: Value, scalar: Scalar) -> Value {
    b.apply(Op::IAdd, scalar, &[value, Value::constant(scalar, scalar.sign_bit())])
}

impl Encoding {
    pub fn new(operator: Operator, scalar: Scalar) -> Self {
        let row = operator.row();
        let is_float_extremum = row.verb.chooses() && row.class == Class::Float;
        if operator.is_complex() {
            Self::Plain(Factor::Complex(scalar).into())
        } else if is_float_extremum && scalar == Scalar::F64 {
            Self::Double(operator)
        } else if is_float_extremum {
            Self::Float(operator, scalar)
        } else if row.sign == Some(Sign::Signed) {
            Self::Biased(operator, scalar)
        } else {
            Self::Plain(Monoid::built_in(operator, scalar))
        }
    }

    /// The monoid of one encoded value.
    fn unit(&self) -> Monoid {
        match self {
            Self::Plain(monoid) => monoid.clone(),
            Self::Count => Monoid::built_in(Operator::IAdd, Scalar::I32),
            Self::Biased(Operator::SMin, scalar) => Monoid::built_in(Operator::UMin, *scalar),
            Self::Biased(_, scalar) => Monoid::built_in(Operator::UMax, *scalar),
            Self::Float(..) => Monoid::built_in(Operator::UMin, Scalar::I32),
            Self::Double(_) => Factor::Least { words: 2, payload: Some(Scalar::F64) }.into(),
            Self::Arg(_, scalar) => {
                // A double cannot be rebuilt from its key, so it comes along.
                let payload = (*scalar == Scalar::F64).then_some(Scalar::F64);
                Factor::Least { words: keys::words(*scalar) + 1, payload }.into()
            }
        }
    }

    /// The monoid for data that have this many scalars.
    pub fn monoid(&self, scalars: usize) -> Monoid {
        let unit = self.unit();
        let copies = match self {
            Self::Plain(_) => scalars / unit.parts().len(),
            Self::Arg(..) => 1,
            Self::Count | Self::Biased(..) | Self::Float(..) | Self::Double(_) => scalars,
        };
        Monoid { factors: std::iter::repeat_n(unit.factors, copies).flatten().collect() }
    }

    /// Turns the scalars of a call's data into an element. For `Arg` they are a value and its index.
    pub fn encode(&self, b: &Body, data: &[Value]) -> Vec<Value> {
        let values = data.iter().copied();
        match *self {
            Self::Plain(_) => data.to_vec(),
            Self::Count => values.map(|value| b.convert(value, Scalar::I32)).collect(),
            Self::Biased(_, scalar) => {
                values.map(|value| flip_sign_bit(b, value, scalar)).collect()
            }
            Self::Float(operator, _) => {
                values.map(|value| float_keys::extremum_key(b, value, order(operator))).collect()
            }
            Self::Double(operator) => {
                let with_key = |value| {
                    [keys::of(b, value, Sign::Signed, order(operator)), vec![value]].concat()
                };
                values.flat_map(with_key).collect()
            }
            Self::Arg(operator, Scalar::F16 | Scalar::F32) => {
                vec![float_keys::arg_key(b, data[0], order(operator)), data[1]]
            }
            Self::Arg(operator, scalar) => {
                let mut element = keys::of(b, data[0], sign(operator), order(operator));
                element.push(data[1]);
                if scalar == Scalar::F64 {
                    element.push(data[0]);
                }
                element
            }
        }
    }

    /// Turns folded elements into a call's results. For `Arg` they are the index and then the value.
    pub fn decode(&self, b: &Body, element: &[Value]) -> Vec<Value> {
        match *self {
            Self::Plain(_) | Self::Count => element.to_vec(),
            // Flipping the bit again restores it.
            Self::Biased(..) => self.encode(b, element),
            Self::Float(operator, scalar) => {
                let decode =
                    |key: &Value| float_keys::extremum_value(b, *key, scalar, order(operator));
                element.iter().map(decode).collect()
            }
            Self::Double(operator) => {
                let identity =
                    Value::constant(Scalar::F64, operator.row().identity.bits(Scalar::F64));
                // Each is two words of key and the double. The largest key means that no number won.
                let decode =
                    |least: &[Value]| b.select(b.equal(least[0], u32::MAX), identity, least[2]);
                element.chunks(3).map(decode).collect()
            }
            Self::Arg(_, Scalar::F64) => element[2..].to_vec(),
            Self::Arg(operator, scalar @ (Scalar::F16 | Scalar::F32)) => {
                vec![element[1], float_keys::arg_value(b, element[0], scalar, order(operator))]
            }
            Self::Arg(operator, scalar) => {
                let (key, index) = element.split_at(keys::words(scalar));
                vec![index[0], keys::value(b, key, scalar, sign(operator), order(operator))]
            }
        }
    }
}
