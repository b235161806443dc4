//! The values of constant expressions, as far as sizes and lengths need them.

use super::types::{Length, Number, Ty};
use spirv_group_builtins::{Class, Scalar, Sign};
use std::rc::Rc;

/// A larger array of zeros is not spelled out.
const MAX_ZEROS: u32 = 64;

#[derive(Clone, Debug, PartialEq)]
pub enum Known {
    /// Booleans are 0 and 1.
    Int(i64),
    Float(f64),
    Parts(Rc<[Known]>),
}

impl Known {
    pub fn literal(text: &str) -> Option<(Number, Self)> {
        if let Ok(truth) = text.parse::<bool>() {
            return Some((Number::BOOL, Self::Int(truth.into())));
        }
        let hexadecimal = text.strip_prefix("0x").or(text.strip_prefix("0X"));
        let suffixes = [
            ("lu", "u64"),
            ("li", "i64"),
            ("lf", "f64"),
            ("u", "u32"),
            ("i", "i32"),
            ("h", "f16"),
            ("f", "f32"),
        ];
        let all = hexadecimal.unwrap_or(text);
        let is_digit =
            |suffix: &str| suffix == "f" && hexadecimal.is_some() && !all.contains(['p', 'P']);
        let suffixed = suffixes.into_iter().filter(|(suffix, _)| !is_digit(suffix));
        let (digits, number) = suffixed
            .filter_map(|(suffix, name)| Some((all.strip_suffix(suffix)?, Number::named(name))))
            .next()
            .unwrap_or((all, None));
        let value = match (
            u64::from_str_radix(digits, if hexadecimal.is_some() { 16 } else { 10 }),
            hexadecimal,
        ) {
            (Ok(whole), _) => Self::Int(whole as i64),
            (_, None) => Self::Float(digits.parse().ok()?),
            (_, Some(_)) => {
                let (mantissa, exponent) = digits.split_once(['p', 'P']).unwrap_or((digits, "0"));
                let places = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len());
                let mut nibbles = mantissa.chars().filter(|c| *c != '.');
                let whole = nibbles
                    .try_fold(0.0, |sum, c| Some(sum * 16.0 + f64::from(c.to_digit(16)?)))?;
                Self::Float(whole * (exponent.parse::<f64>().ok()? - 4.0 * places as f64).exp2())
            }
        };
        let number = number.unwrap_or(if value.int().is_some() {
            Number::AbstractInt
        } else {
            Number::AbstractFloat
        });
        Some((number, value.convert(number)))
    }

    pub fn zero(ty: &Ty) -> Option<Self> {
        ty.leaves(&mut { MAX_ZEROS })?;
        let repeat = |count: u32| {
            Some(Self::Parts(vec![Self::zero(&ty.element()?)?; count as usize].into()))
        };
        match ty {
            Ty::Vector(number, 1) => Some(Self::Int(0).convert(*number)),
            Ty::Vector(_, count) | Ty::Matrix(_, count, _) => repeat((*count).into()),
            Ty::Array(_, Length::Fixed(count)) => repeat(*count),
            Ty::Struct(own) => own
                .members
                .iter()
                .map(|(_, ty)| Self::zero(ty))
                .collect::<Option<_>>()
                .map(Self::Parts),
            _ => None,
        }
    }

    pub fn int(&self) -> Option<i64> {
        if let Self::Int(value) = self { Some(*value) } else { None }
    }

    fn float(&self) -> Option<f64> {
        if let Self::Float(value) = self {
            Some(*value)
        } else {
            self.int().map(|value| value as f64)
        }
    }

    /// A scalar is its own only part.
    pub fn parts(&self) -> &[Self] {
        if let Self::Parts(parts) = self { parts } else { std::slice::from_ref(self) }
    }

    pub fn convert(&self, to: Number) -> Self {
        let (scalar, sign) = to.parts();
        let (spare, float) = (64 - scalar.bits(), self.float().unwrap_or(0.0));
        match (self, to, scalar) {
            (Self::Parts(parts), ..) => {
                Self::Parts(parts.iter().map(|part| part.convert(to)).collect())
            }
            (_, Number::AbstractInt, _) => self.clone(),
            (_, Number::AbstractFloat, _) | (.., Scalar::F64) => Self::Float(float),
            (.., Scalar::F32) => Self::Float((float as f32).into()),
            (.., Scalar::F16) => Self::Float(half::f16::from_f64(float).into()),
            (.., Scalar::Bool) => Self::Int((float != 0.0).into()),
            (Self::Int(value), ..) if sign == Sign::Signed => Self::Int(value << spare >> spare),
            (Self::Int(value), ..) => Self::Int(value & scalar.ones() as i64),
            _ if sign == Sign::Signed => {
                Self::Int((float as i64).clamp(i64::MIN >> spare, i64::MAX >> spare))
            }
            _ => Self::Int((float as u64).min(scalar.ones()) as i64),
        }
    }

    /// Applies a function of scalars to each component. A scalar stands for every component.
    fn each(operands: &[Self], apply: &dyn Fn(&[Self]) -> Option<Self>) -> Option<Self> {
        let Some(vector) = operands.iter().find(|own| matches!(own, Self::Parts(_))) else {
            return apply(operands);
        };
        let part = |at: usize| {
            let own =
                operands.iter().map(|own| own.parts().get(at).or(own.parts().first()).cloned());
            apply(&own.collect::<Option<Vec<_>>>()?)
        };
        (0..vector.parts().len()).map(part).collect::<Option<_>>().map(Self::Parts)
    }

    /// An operator or a built-in function, on operands of one kind of number. `None` if it is not known here.
    pub fn apply(name: &str, operands: &[Self], number: Number) -> Option<Self> {
        let truths = || operands.iter().flat_map(Self::parts).map(|part| *part != Self::Int(0));
        match name {
            "all" => Some(Self::Int(truths().all(|truth| truth).into())),
            "any" => Some(Self::Int(truths().any(|truth| truth).into())),
            "dot" => {
                let products = Self::apply("*", operands, number)?;
                products.parts().iter().try_fold(Self::Int(0), |sum, own| {
                    Self::apply("+", &[sum, own.clone()], number)
                })
            }
            _ => Self::each(operands, &|scalars| match number.class() {
                Class::Float => {
                    on_floats(name, &scalars.iter().map(Self::float).collect::<Option<Vec<_>>>()?)
                }
                _ => on_integers(name, &scalars.iter().map(Self::int).collect::<Option<Vec<_>>>()?)
                    .map(Self::Int),
            }),
        }
    }
}

fn compare<T: PartialOrd>(name: &str, a: T, b: T) -> Option<i64> {
    let all = [
        ("<", a < b),
        ("<=", a <= b),
        (">", a > b),
        (">=", a >= b),
        ("==", a == b),
        ("!=", a != b),
    ];
    all.into_iter().find(|(own, _)| *own == name).map(|(_, truth)| truth.into())
}

fn on_integers(name: &str, operands: &[i64]) -> Option<i64> {
    Some(match (name, operands) {
        ("-", &[a]) => a.wrapping_neg(),
        ("~", &[a]) => !a,
        ("!", &[a]) => (a == 0).into(),
        ("abs", &[a]) => a.wrapping_abs(),
        ("sign", &[a]) => a.signum(),
        ("countOneBits", &[a]) => (a as u32).count_ones().into(),
        ("countLeadingZeros", &[a]) => (a as u32).leading_zeros().into(),
        ("countTrailingZeros", &[a]) => (a as u32).trailing_zeros().into(),
        ("firstLeadingBit", &[a]) => a.checked_ilog2()?.into(),
        ("firstTrailingBit", &[a]) if a != 0 => a.trailing_zeros().into(),
        ("+", &[a, b]) => a.wrapping_add(b),
        ("-", &[a, b]) => a.wrapping_sub(b),
        ("*", &[a, b]) => a.wrapping_mul(b),
        ("/", &[a, b]) => a.checked_div(b)?,
        ("%", &[a, b]) => a.checked_rem(b)?,
        ("&" | "&&", &[a, b]) => a & b,
        ("|" | "||", &[a, b]) => a | b,
        ("^", &[a, b]) => a ^ b,
        ("<<", &[a, b]) => a.checked_shl(b.try_into().ok()?)?,
        (">>", &[a, b]) => a.checked_shr(b.try_into().ok()?)?,
        ("min", &[a, b]) => a.min(b),
        ("max", &[a, b]) => a.max(b),
        ("clamp", &[a, low, high]) => a.max(low).min(high),
        ("select", &[no, yes, choice]) => [no, yes][usize::from(choice != 0)],
        (_, &[a, b]) => compare(name, a, b)?,
        _ => return None,
    })
}

fn on_floats(name: &str, operands: &[f64]) -> Option<Known> {
    Some(Known::Float(match (name, operands) {
        ("-", &[a]) => -a,
        ("abs", &[a]) => a.abs(),
        ("floor", &[a]) => a.floor(),
        ("ceil", &[a]) => a.ceil(),
        ("trunc", &[a]) => a.trunc(),
        ("round", &[a]) => a.round_ties_even(),
        ("sqrt", &[a]) => a.sqrt(),
        ("log2", &[a]) => a.log2(),
        ("exp2", &[a]) => a.exp2(),
        ("+", &[a, b]) => a + b,
        ("-", &[a, b]) => a - b,
        ("*", &[a, b]) => a * b,
        ("/", &[a, b]) => a / b,
        ("%", &[a, b]) => a % b,
        ("pow", &[a, b]) => a.powf(b),
        ("min", &[a, b]) => a.min(b),
        ("max", &[a, b]) => a.max(b),
        ("clamp", &[a, low, high]) => a.max(low).min(high),
        ("select", &[no, yes, choice]) => [no, yes][usize::from(choice != 0.0)],
        (_, &[a, b]) => return compare(name, a, b).map(Known::Int),
        _ => return None,
    }))
}
