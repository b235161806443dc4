//! A machine integer as a multiple of the local id plus a rest, and how each instruction changes it.
//!
//! Machine integers wrap. The `Linear` of a value is true modulo `2^bits`, which is enough for sums,
//! products and equality. A division or a comparison reads the bits as a signed or an unsigned
//! number, and [`Affine::read_as`] says what is known of that number.
//!
//! Steps that are powers of two survive wrapping, so what follows from them is proved. Beyond that,
//! just two things are taken not to overflow:
//!
//! - an id that is added to a uniform value, as in `first + id`;
//! - a count times the workgroup's size, as in the global id itself.

use super::{
    linear::{Extents, Linear},
    term::{Term, gcd},
};
use crate::module::integers;
use spirv_group_builtins::{Sign, spirv::Op};

/// The largest multiplier, step, or spread of ids that counts as part of an index. Anything larger
/// is more likely to be part of a hash, which wraps on purpose. Times the 65,535 workgroups that
/// every device allows along an axis, it still fits a signed word.
const MAX_FACTOR: u64 = 1 << 15;
/// The largest constant that can be added to an index, in the same sense.
const MAX_ADDEND: u64 = 1 << 24;

/// What is known of the sign of the whole number that a value stands for, from most to least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Range {
    /// It comes straight from built-ins and small constants, so it is small and not negative.
    Count,
    /// It is not negative, but a loop may have made it too large to multiply.
    Natural,
    /// It is whatever the type that reads it makes of its bits.
    Unknown,
    /// Something was subtracted, so as an unsigned number it may have wrapped.
    MayBeNegative,
}

/// When the rest may be so near to where the integer wraps that adding an id takes it across.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Wraps {
    Never,
    /// Something was subtracted.
    IfUnsigned,
    /// A large constant had a part in it.
    Always,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Affine {
    linear: Linear,
    range: Range,
    wraps: Wraps,
}

/// The width of the integers in an operation, and the workgroup that runs it.
#[derive(Clone, Copy)]
struct Setting {
    bits: u32,
    extents: Extents,
}

impl Affine {
    /// Nothing is known of it, and it does not depend on the id by itself.
    pub const OPAQUE: Self = Self::new(Linear::multiple_of(Term::ONE), Range::Unknown);

    const fn new(linear: Linear, range: Range) -> Self {
        Self { linear, range, wraps: Wraps::Never }
    }

    /// A constant is given as a signed number. Its bits are what counts.
    pub fn constant(value: Term) -> Self {
        let is_large = value.factor.unsigned_abs() > MAX_ADDEND;
        let (range, wraps) = match (value.factor < 0, is_large) {
            (false, false) => (Range::Count, Wraps::Never),
            (true, false) => (Range::MayBeNegative, Wraps::IfUnsigned),
            (false, true) => (Range::Unknown, Wraps::Always),
            (true, true) => (Range::MayBeNegative, Wraps::Always),
        };
        Self { linear: Linear::exact(value), range, wraps }
    }

    /// A built-in: a sum of ids, plus a count of `step`s.
    pub fn built_in(coefficients: [Term; 3], step: Term) -> Self {
        Self::new(Linear { coefficients, residue: Term::ZERO, step }, Range::Count)
    }

    pub fn has_id(self) -> bool {
        self.linear.has_id()
    }

    pub fn has_same_id(self, other: Self) -> bool {
        self.linear.coefficients == other.linear.coefficients
    }

    /// Its value in one invocation, if its rest is a known number.
    pub fn value_at(self, local_id: [i64; 3]) -> Option<i64> {
        let mut value = self.linear.residue.as_number().filter(|_| self.linear.has_exact_rest())?;
        for (coefficient, id) in self.linear.coefficients.into_iter().zip(local_id) {
            if id != 0 {
                value = value.checked_add(coefficient.as_number()?.checked_mul(id)?)?;
            }
        }
        Some(value)
    }

    /// What is true of both.
    pub fn join(self, other: Self) -> Self {
        if self == other {
            return self;
        }
        let range = self.range.max(other.range).max(Range::Natural);
        let wraps = self.wraps.max(other.wraps);
        let Some(linear) = self.linear.join(other.linear) else {
            return Self { range: range.max(Range::Unknown), wraps, ..Self::OPAQUE };
        };
        let joined = Self { linear, range, wraps };
        if linear.step.factor.unsigned_abs() > MAX_FACTOR {
            joined.wrapped(u32::BITS)
        } else {
            joined
        }
    }

    /// What remains known of the rest if it has overflowed.
    fn wrapped(self, bits: u32) -> Self {
        let step = match self.linear.step {
            Term::ZERO => self.linear.residue,
            step => step,
        };
        let linear = self.linear.with_step(step.power_of_two(bits));
        Self { linear, range: self.range.max(Range::Unknown), wraps: Wraps::Always }
    }

    /// The result of an instruction on integers of `bits` bits. An instruction with one operand
    /// gets it twice. `None` if the result depends on the id in a way that has no such description.
    pub fn apply(op: Op, operands: [Self; 2], bits: u32, extents: Extents) -> Option<Self> {
        let setting = Setting { bits, extents };
        let described = Self::fold(op, operands, bits)
            .or_else(|| Self::describe(op, operands, setting))
            .and_then(|result| result.within_limits(setting));
        let has_id = operands.iter().any(|operand| operand.has_id());
        // Bitwise operations, for example, can carry a large constant's high bits into the result.
        let is_bitwise = matches!(op, Op::BitwiseOr | Op::BitwiseXor | Op::ShiftLeftLogical);
        let wraps =
            if is_bitwise { operands[0].wraps.max(operands[1].wraps) } else { Wraps::Never };
        described.or((!has_id).then_some(Self { wraps, ..Self::OPAQUE }))
    }

    /// The result of arithmetic on two known numbers.
    fn fold(op: Op, operands: [Self; 2], bits: u32) -> Option<Self> {
        if matches!(op, Op::UConvert | Op::SConvert) {
            return None;
        }
        let [left, right] = operands.map(|operand| operand.linear.as_exact()?.as_number());
        let result = integers::evaluate(op, left? as u64, right? as u64, bits)?;
        Some(Self::constant(Term::number(integers::sign_extend(result, bits))))
    }

    fn describe(op: Op, [left, right]: [Self; 2], setting: Setting) -> Option<Self> {
        let shift = || {
            let distance = right.linear.as_exact()?.as_number()?;
            let limit = setting.bits.min(i64::BITS - 1);
            (0..limit.into()).contains(&distance).then(|| Term::number(1 << distance))
        };
        let divisor = || right.linear.as_exact().filter(|divisor| divisor.factor > 0);
        // A signed division rounds toward zero, which is only down for a natural number.
        let natural = || Some(left).filter(|_| left.range <= Range::Natural);
        match op {
            Op::IAdd => left.plus(right, setting),
            Op::ISub => left.plus(right.times(Term::number(-1), setting)?, setting),
            Op::SNegate => left.times(Term::number(-1), setting),
            Op::Not => left
                .times(Term::number(-1), setting)?
                .plus(Self::constant(Term::number(-1)), setting),
            Op::IMul => left.product(right, setting),
            Op::ShiftLeftLogical => left.times(shift()?, setting),
            Op::ShiftRightLogical => left.quotient(shift()?, Sign::Unsigned, setting),
            Op::ShiftRightArithmetic => left.quotient(shift()?, Sign::Signed, setting),
            Op::UDiv => left.quotient(divisor()?, Sign::Unsigned, setting),
            Op::SDiv => natural()?.quotient(divisor()?, Sign::Signed, setting),
            Op::UMod => left.remainder(divisor()?, Sign::Unsigned, setting),
            Op::SMod | Op::SRem => natural()?.remainder(divisor()?, Sign::Signed, setting),
            Op::BitwiseAnd => left.masked(right, setting).or_else(|| right.masked(left, setting)),
            Op::IEqual | Op::INotEqual => left.has_same_id(right).then_some(Self::OPAQUE),
            // `a >= b` is `!(a < b)`, and the one is uniform whenever the other is.
            Op::ULessThan | Op::UGreaterThanEqual => left.less(right, Sign::Unsigned, setting),
            Op::SLessThan | Op::SGreaterThanEqual => left.less(right, Sign::Signed, setting),
            Op::UGreaterThan | Op::ULessThanEqual => right.less(left, Sign::Unsigned, setting),
            Op::SGreaterThan | Op::SLessThanEqual => right.less(left, Sign::Signed, setting),
            // These are only conversions between 32 and 64 bits. Narrowing keeps the low bits.
            Op::UConvert | Op::SConvert if setting.bits > u32::BITS => {
                left.within_limits(Setting { bits: u32::BITS, ..setting })
            }
            Op::UConvert => left.widened(Sign::Unsigned, setting),
            Op::SConvert => left.widened(Sign::Signed, setting),
            _ => None,
        }
    }

    /// Drops what is too large to be part of an index. `None` if that includes the id.
    fn within_limits(mut self, setting: Setting) -> Option<Self> {
        let spread = |(coefficient, extent): (Term, Term)| {
            coefficient.factor.unsigned_abs().saturating_mul(extent.factor.unsigned_abs())
        };
        if self.linear.axes(setting.extents).any(|axis| spread(axis) > MAX_FACTOR) {
            return None;
        }
        let Linear { residue, step, .. } = self.linear;
        if let Some(number) = residue.as_number().filter(|_| step == Term::ZERO) {
            let bits = integers::sign_extend(number as u64, setting.bits);
            self.linear.residue = Term::number(bits);
            let rest = Self::constant(self.linear.residue);
            self.range = self.range.max(rest.range);
            self.wraps = self.wraps.max(rest.wraps);
        } else if step.factor.unsigned_abs().max(residue.factor.unsigned_abs()) > MAX_FACTOR {
            self = self.wrapped(setting.bits);
        }
        Some(self)
    }

    fn plus(self, other: Self, setting: Setting) -> Option<Self> {
        let linear = self.linear.plus(other.linear)?;
        let range = match self.range.max(other.range) {
            // A loop that doubles a number overflows at once.
            Range::Natural if self.range == other.range => Range::Unknown,
            range => range,
        };
        let sum = Self { linear, range, wraps: self.wraps.max(other.wraps) };
        let has_overflowed = sum.wraps == Wraps::Always && !linear.has_exact_rest();
        Some(if has_overflowed { sum.wrapped(setting.bits) } else { sum })
    }

    fn product(self, other: Self, setting: Setting) -> Option<Self> {
        match (self.linear.as_exact(), other.linear.as_exact()) {
            (_, Some(multiplier)) => self.times(multiplier, setting),
            (Some(multiplier), _) => other.times(multiplier, setting),
            _ if self.has_id() || other.has_id() => None,
            _ => {
                let [first, second] =
                    [self, other].map(|operand| operand.linear.step.gcd(operand.linear.residue));
                let range = self.range.max(other.range).max(Range::Unknown);
                let wraps = self.wraps.max(other.wraps);
                Self { linear: Linear::multiple_of(first), range, wraps }.times(second, setting)
            }
        }
    }

    fn times(self, multiplier: Term, setting: Setting) -> Option<Self> {
        let linear = self.linear.times(multiplier)?;
        let range = match self.range {
            _ if multiplier.factor < 0 => Range::MayBeNegative,
            Range::Natural => Range::Unknown,
            range => range,
        };
        let wraps = self.wraps.max(Self::constant(multiplier).wraps);
        let product = Self { linear, range, wraps };
        if linear.has_exact_rest() {
            return Some(product);
        }
        if linear.step.factor.unsigned_abs() > MAX_FACTOR {
            return Some(product.wrapped(setting.bits));
        }
        // An unknown rest may overflow. Only a count times the workgroup's size is taken not to.
        let size = (setting.extents.iter())
            .fold(1, |size: i64, extent| size.saturating_mul(extent.factor));
        let power_of_two = linear.step.power_of_two(setting.bits).factor;
        let odd_part = linear.step.factor / power_of_two;
        let step = linear.step.with_factor(power_of_two * gcd(odd_part, size));
        if step == linear.step {
            return Some(product);
        }
        Some(Self { linear: linear.with_step(step), range: range.max(Range::Unknown), wraps })
    }

    /// The number that its bits are, when they are read with this sign. `None` if it may wrap
    /// between one invocation and another.
    fn read_as(self, sign: Sign, setting: Setting) -> Option<Linear> {
        let Setting { bits, extents } = setting;
        let linear = self.linear;
        if let Some(range) = linear.range(extents).filter(|_| linear.has_exact_rest()) {
            let lowest: i128 = if sign == Sign::Signed { -(1 << (bits - 1)) } else { 0 };
            let [first, last] = range.map(|value| (i128::from(value) - lowest) >> bits);
            let shift = i64::try_from(-(first << bits)).ok().filter(|_| first == last)?;
            return linear.plus(Linear::exact(Term::number(shift)));
        }
        if linear.has_exact_rest() {
            let is_small = linear.residue.factor.unsigned_abs() <= MAX_ADDEND;
            let fits = is_small && (sign == Sign::Signed || linear.is_never_negative());
            return fits.then_some(linear);
        }

        let wrapped = self.wrapped(bits).linear;
        let cannot_wrap = match self.wraps {
            Wraps::Never => true,
            Wraps::IfUnsigned => sign == Sign::Signed,
            Wraps::Always => false,
        };
        let is_whole = cannot_wrap && (sign == Sign::Signed || self.range < Range::MayBeNegative);
        if is_whole {
            return Some(linear);
        }
        // The integer wraps at a multiple of every power of two.
        (cannot_wrap || wrapped.stays_in_block(wrapped.step, extents)).then_some(wrapped)
    }

    fn widened(self, sign: Sign, setting: Setting) -> Option<Self> {
        let linear = self.read_as(sign, setting)?;
        Some(match sign {
            Sign::Unsigned => Self::new(linear, self.range.min(Range::Unknown)),
            Sign::Signed => Self { linear, ..self },
        })
    }

    /// The division rounds down.
    fn quotient(self, divisor: Term, sign: Sign, setting: Setting) -> Option<Self> {
        let dividend = self.read_as(sign, setting)?;
        if let Some(linear) = dividend.divided_by(divisor) {
            return Some(Self { linear, ..self });
        }
        let uniform = Self { range: self.range.min(Range::Unknown), ..Self::OPAQUE };
        dividend.stays_in_block(divisor, setting.extents).then_some(uniform)
    }

    /// The remainder of a division that rounds down.
    fn remainder(self, divisor: Term, sign: Sign, setting: Setting) -> Option<Self> {
        let dividend = self.read_as(sign, setting)?;
        if !dividend.stays_in_block(divisor, setting.extents) {
            return None;
        }
        // Every invocation subtracts the same multiple of the divisor.
        let is_rest_known = dividend.step.divided_by(divisor).is_some();
        let subtracted = match (dividend.range(setting.extents), divisor.as_number()) {
            (Some([least, _]), Some(divisor)) => {
                Some(Term::number(least - least.rem_euclid(divisor)))
            }
            _ => dividend.residue.divided_by(divisor).map(|_| dividend.residue),
        };
        Some(match subtracted.filter(|_| is_rest_known) {
            Some(subtracted) => {
                let exact = Linear { step: Term::ZERO, ..dividend };
                Self::new(exact.minus(Linear::exact(subtracted))?, Range::Count)
            }
            None => Self::new(dividend.with_step(dividend.step.gcd(divisor)), Range::Natural),
        })
    }

    fn masked(self, mask: Self, setting: Setting) -> Option<Self> {
        let mask = mask.linear.as_exact()?.as_number()?;
        match mask {
            0 => return Some(Self::constant(Term::ZERO)),
            -1 => return Some(self),
            _ => {}
        }
        let low_bits_end = mask.checked_add(1).filter(|end| *end > 0 && end.count_ones() == 1);
        if let Some(end) = low_bits_end {
            return self.remainder(Term::number(end), Sign::Unsigned, setting);
        }
        // The result is uniform if the ids only change bits that the mask clears.
        let lowest_bit = Term::number(mask).power_of_two(setting.bits);
        let uniform = Self::new(Linear::multiple_of(lowest_bit), self.range.min(Range::Unknown));
        let number = self.read_as(Sign::Unsigned, setting)?;
        number.stays_in_block(lowest_bit, setting.extents).then_some(uniform)
    }

    /// `self < other`.
    fn less(self, other: Self, sign: Sign, setting: Setting) -> Option<Self> {
        let gap = self.read_as(sign, setting)?.minus(other.read_as(sign, setting)?)?;
        (!gap.has_id() || gap.keeps_sign(setting.extents)).then_some(Self::OPAQUE)
    }
}
