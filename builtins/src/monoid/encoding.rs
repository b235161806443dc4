//! How the values of a call become the elements that are folded, and back.

use super::{
    factor::{Factor, Monoid},
    keys::{self, SIGN},
};
use crate::{
    build::{Body, Value},
    catalogue::{Class, Identity, Operator, Order, Scalar, Sign, Verb},
};
use rspirv::spirv::Op;

/// What a float's flipped bits are at -inf and at +inf. NaNs lie outside, at both ends.
const LOWEST_FLOAT: u32 = 0x007f_ffff;
const HIGHEST_FLOAT: u32 = 0xff80_0000;

/// An argmin's key for either zero. A float's is its magnitude away, so NaNs fall past both ends.
const MIDDLE: u32 = 0x7f80_0000;

/// The encoding of each scalar of a call's data.
#[derive(Clone, Debug)]
pub enum Encoding {
    /// As they are.
    Plain(Monoid),
    /// A boolean, as a count.
    Count,
    /// A signed min or max, as an unsigned one with the sign bit flipped.
    Biased(Operator, Scalar),
    /// A half's or float's min or max, as the least of one-word keys.
    Float(Operator, Scalar),
    /// A double's, as the least of two-word keys. The double comes along whole.
    Double(Operator),
    /// A value and an index, as the least of the value's key followed by the index.
    Arg(Operator, Scalar),
}

fn order(operator: Operator) -> Order {
    if operator.row().verb == Verb::Max { Order::Descending } else { Order::Ascending }
}

fn sign(operator: Operator) -> Sign {
    operator.row().sign.unwrap_or(Sign::Unsigned)
}

/// The greatest float is the least of their negations. This goes into the keys' masks: flipping a
/// float's sign bit on its own gave wrong results after a subgroup barrier on Intel's CPU runtime.
fn negation(operator: Operator) -> u32 {
    if order(operator) == Order::Descending { SIGN } else { 0 }
}

impl Encoding {
    pub fn new(operator: Operator, scalar: Scalar) -> Self {
        let row = operator.row();
        match (row.verb.chooses(), row.class) {
            _ if operator.is_complex() => Self::Plain(Monoid(vec![Factor::Complex(scalar)])),
            (true, Class::Float) if scalar == Scalar::F64 => Self::Double(operator),
            (true, Class::Float) => Self::Float(operator, scalar),
            _ if row.sign == Some(Sign::Signed) => Self::Biased(operator, scalar),
            _ => Self::Plain(Monoid::of(operator, scalar)),
        }
    }

    fn one(&self) -> Monoid {
        match self {
            Self::Plain(monoid) => monoid.clone(),
            Self::Count => Monoid::of(Operator::IAdd, Scalar::I32),
            Self::Biased(Operator::SMin, scalar) => Monoid::of(Operator::UMin, *scalar),
            Self::Biased(_, scalar) => Monoid::of(Operator::UMax, *scalar),
            Self::Float(..) => Monoid::of(Operator::UMin, Scalar::I32),
            Self::Double(_) => Monoid(vec![Factor::Least { words: 2, payload: Some(Scalar::F64) }]),
            Self::Arg(_, scalar) => {
                let payload = Some(*scalar).filter(|scalar| *scalar == Scalar::F64);
                Monoid(vec![Factor::Least { words: keys::words(*scalar) + 1, payload }])
            }
        }
    }

    /// The monoid for data of this many scalars.
    pub fn monoid(&self, scalars: usize) -> Monoid {
        let one = self.one();
        let copies = match self {
            Self::Plain(_) => scalars / one.parts().len(),
            Self::Arg(..) => 1,
            _ => scalars,
        };
        Monoid(std::iter::repeat_n(one.0, copies).flatten().collect())
    }

    pub fn lift(&self, b: &Body, data: &[Value]) -> Vec<Value> {
        let each =
            |lift: &dyn Fn(Value) -> Vec<Value>| data.iter().copied().flat_map(lift).collect();
        match *self {
            Self::Plain(_) => data.to_vec(),
            Self::Count => each(&|x| vec![b.convert(x, Scalar::I32)]),
            // Adding the bit flips it. lavapipe turns a 64-bit xor into a join of words, and crashes.
            Self::Biased(_, scalar) => each(&|x| {
                vec![b.apply(Op::IAdd, scalar, &[x, Value::constant(scalar, scalar.sign_bit())])]
            }),
            // Starting the keys at -inf wraps the low NaNs round to the top, where all NaNs lose.
            Self::Float(operator, _) => each(&|x| {
                let bits = b.split(keys::widen(b, x))[0];
                let [negative, positive] =
                    [u32::MAX, SIGN].map(|mask| if negation(operator) == 0 { mask } else { !mask });
                let flipped = b.xor(bits, b.select(b.at_least(bits, SIGN), negative, positive));
                vec![b.sub(flipped, LOWEST_FLOAT)]
            }),
            Self::Double(operator) => {
                each(&|x| [keys::of(b, x, Sign::Signed, order(operator)), vec![x]].concat())
            }
            Self::Arg(operator, Scalar::F16 | Scalar::F32) => {
                let bits = b.split(keys::widen(b, data[0]))[0];
                let start = |is_negative| if is_negative { SIGN } else { 0 };
                let grows = order(operator) == Order::Descending;
                let [rising, falling] = [
                    b.add(bits, MIDDLE.wrapping_sub(start(grows))),
                    b.sub(MIDDLE.wrapping_add(start(!grows)), bits),
                ];
                let [negative, positive] =
                    if grows { [rising, falling] } else { [falling, rising] };
                vec![
                    b.min(b.select(b.at_least(bits, SIGN), negative, positive), 2 * MIDDLE + 1),
                    data[1],
                ]
            }
            Self::Arg(operator, scalar) => {
                let mut element = keys::of(b, data[0], sign(operator), order(operator));
                element.push(data[1]);
                element.extend((scalar == Scalar::F64).then_some(data[0]));
                element
            }
        }
    }

    /// For `Arg`, it gives the index and then the value.
    pub fn lower(&self, b: &Body, element: &[Value]) -> Vec<Value> {
        let each = |lower: &dyn Fn(&[Value]) -> Value| {
            element.chunks(self.one().parts().len()).map(lower).collect()
        };
        match *self {
            Self::Plain(_) | Self::Count | Self::Biased(..) => self.lift(b, element),
            Self::Float(operator, scalar) => each(&|key| {
                let flipped = b.add(b.min(key[0], HIGHEST_FLOAT - LOWEST_FLOAT), LOWEST_FLOAT);
                let [high, low] = [SIGN, u32::MAX].map(|mask| mask ^ negation(operator));
                let bits = b.xor(flipped, b.select(b.at_least(flipped, SIGN), high, low));
                b.convert(b.join(Scalar::F32, &[bits]), scalar)
            }),
            Self::Double(operator) => each(&|least| {
                let identity: Identity = operator.row().identity;
                let nothing = Value::constant(Scalar::F64, identity.bits(Scalar::F64));
                b.select(b.equal(least[0], u32::MAX), nothing, least[2])
            }),
            Self::Arg(_, Scalar::F64) => element[2..].to_vec(),
            Self::Arg(operator, scalar @ (Scalar::F16 | Scalar::F32)) => {
                let (key, above) = (element[0], negation(operator));
                let bits = b.select(
                    b.at_least(key, MIDDLE + u32::from(above == SIGN)),
                    b.add(key, above.wrapping_sub(MIDDLE)),
                    b.sub(MIDDLE + (above ^ SIGN), key),
                );
                vec![element[1], b.convert(b.join(Scalar::F32, &[bits]), scalar)]
            }
            Self::Arg(operator, scalar) => {
                let (key, index) = element.split_at(keys::words(scalar));
                vec![index[0], keys::value(b, key, scalar, sign(operator), order(operator))]
            }
        }
    }
}
