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

/// Each suffix of a literal, with its type. The longer ones come first.
const SUFFIXES: [(&str, &str); 7] = [
    ("lu", "u64"),
    ("li", "i64"),
    ("lf", "f64"),
    ("u", "u32"),
    ("i", "i32"),
    ("h", "f16"),
    ("f", "f32"),
];

/// Splits a literal into its digits and the type that its suffix names.
fn split_suffix(literal: &str, is_hexadecimal: bool) -> (&str, Option<Number>) {
    // In a hexadecimal literal, an `f` is a digit unless it follows an exponent.
    let is_f_a_digit = is_hexadecimal && !literal.contains(['p', 'P']);
    for (suffix, type_name) in SUFFIXES {
        if let Some(digits) = literal.strip_suffix(suffix)
            && !(suffix == "f" && is_f_a_digit)
        {
            return (digits, Number::named(type_name));
        }
    }
    (literal, None)
}

fn hexadecimal_float(digits: &str) -> Option<f64> {
    let (mantissa, exponent) = digits.split_once(['p', 'P']).unwrap_or((digits, "0"));
    let fraction_digits = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len());
    let mut whole = 0.0;
    for digit in mantissa.chars().filter(|character| *character != '.') {
        whole = whole * 16.0 + f64::from(digit.to_digit(16)?);
    }
    let exponent = exponent.parse::<f64>().ok()? - 4.0 * fraction_digits as f64;
    Some(whole * exponent.exp2())
}

impl Known {
    /// The type and the value of a literal.
    pub fn literal(text: &str) -> Option<(Number, Self)> {
        if let Ok(truth) = text.parse::<bool>() {
            return Some((Number::BOOL, Self::Int(truth.into())));
        }
        let after_prefix = text.strip_prefix("0x").or(text.strip_prefix("0X"));
        let is_hexadecimal = after_prefix.is_some();
        let (digits, stated) = split_suffix(after_prefix.unwrap_or(text), is_hexadecimal);
        let radix = if is_hexadecimal { 16 } else { 10 };
        let (value, unstated) = match u64::from_str_radix(digits, radix) {
            Ok(whole) => (Self::Int(whole as i64), Number::AbstractInt),
            Err(_) if is_hexadecimal => {
                (Self::Float(hexadecimal_float(digits)?), Number::AbstractFloat)
            }
            Err(_) => (Self::Float(digits.parse().ok()?), Number::AbstractFloat),
        };
        let number = stated.unwrap_or(unstated);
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
            Ty::Struct(structure) => structure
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
        let spare = u64::BITS - scalar.bits();
        let float = self.float().unwrap_or(0.0);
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
        let Some(vector) = operands.iter().find(|operand| matches!(operand, Self::Parts(_))) else {
            return apply(operands);
        };
        let component = |index: usize| {
            let scalars = operands
                .iter()
                .map(|operand| operand.parts().get(index).or(operand.parts().first()).cloned());
            apply(&scalars.collect::<Option<Vec<_>>>()?)
        };
        (0..vector.parts().len()).map(component).collect::<Option<_>>().map(Self::Parts)
    }

    /// An operator or a built-in function, on operands of one kind of number. `None` if it is not known here.
    pub fn apply(name: &str, operands: &[Self], number: Number) -> Option<Self> {
        let truths = || operands.iter().flat_map(Self::parts).map(|part| *part != Self::Int(0));
        match name {
            "all" => Some(Self::Int(truths().all(|truth| truth).into())),
            "any" => Some(Self::Int(truths().any(|truth| truth).into())),
            "dot" => {
                let products = Self::apply("*", operands, number)?;
                products.parts().iter().try_fold(Self::Int(0), |sum, product| {
                    Self::apply("+", &[sum, product.clone()], number)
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
    let comparisons = [
        ("<", a < b),
        ("<=", a <= b),
        (">", a > b),
        (">=", a >= b),
        ("==", a == b),
        ("!=", a != b),
    ];
    comparisons.into_iter().find(|(operator, _)| *operator == name).map(|(_, truth)| truth.into())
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
