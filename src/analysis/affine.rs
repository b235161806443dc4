//! Integers as "a multiple of the local id, plus a rest", and how arithmetic moves them.
//!
//! Whether the rest differs between invocations is not decided here. Each rule says what follows if
//! it does not. Ids, and sums and products of them, are taken not to overflow.

use super::extents::{Extents, is_stand_in};
use spirv_group_builtins::spirv::Op;

/// `coefficients · LocalInvocationId + residue + multiple · n`, for some whole number `n`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Affine {
    pub coefficients: [i64; 3],
    residue: i64,
    /// 0 if the rest is a constant.
    multiple: i64,
    /// The rest is not negative.
    is_natural: bool,
}

fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a.saturating_abs() } else { gcd(b, a.wrapping_rem(b)) }
}

impl Affine {
    /// Nothing is known of it.
    pub const OPAQUE: Self =
        Self { coefficients: [0; 3], residue: 0, multiple: 1, is_natural: false };

    pub fn constant(value: i64) -> Self {
        Self { coefficients: [0; 3], residue: value, multiple: 0, is_natural: value >= 0 }
    }

    /// A sum of ids, plus a natural number of `multiple`s.
    pub fn id(coefficients: [i64; 3], multiple: i64) -> Self {
        Self { coefficients, residue: 0, multiple, is_natural: true }
    }

    pub fn has_id(self) -> bool {
        self.coefficients != [0; 3]
    }

    fn as_constant(self) -> Option<i64> {
        (!self.has_id() && self.multiple == 0).then_some(self.residue)
    }

    fn reduced(self) -> Self {
        Self {
            residue: self.residue.checked_rem_euclid(self.multiple).unwrap_or(self.residue),
            ..self
        }
    }

    /// What is true of both.
    pub fn join(self, other: Self) -> Self {
        let gap = self.residue.checked_sub(other.residue);
        let Some(gap) = gap.filter(|_| self.coefficients == other.coefficients) else {
            return Self::OPAQUE;
        };
        let multiple = gcd(gcd(self.multiple, other.multiple), gap);
        Self { multiple, is_natural: self.is_natural && other.is_natural, ..self }.reduced()
    }

    fn plus(self, other: Self) -> Option<Self> {
        let [x, y, z] =
            [0, 1, 2].map(|at| self.coefficients[at].checked_add(other.coefficients[at]));
        let (a, b) = (self.residue, other.residue);
        // A stand-in says nothing of how a size compares with a number.
        let is_mixed = a != 0 && b != 0 && is_stand_in(a) != is_stand_in(b);
        let multiple = if is_mixed { 1 } else { gcd(self.multiple, other.multiple) };
        let is_natural = self.is_natural && other.is_natural;
        Some(
            Self { coefficients: [x?, y?, z?], residue: a.checked_add(b)?, multiple, is_natural }
                .reduced(),
        )
    }

    fn scaled(self, by: i64) -> Option<Self> {
        let [x, y, z] = self.coefficients.map(|own| own.checked_mul(by));
        let (residue, multiple) =
            (self.residue.checked_mul(by)?, self.multiple.checked_mul(by)?.checked_abs()?);
        let is_natural = self.is_natural && by >= 0 || (residue, multiple) == (0, 0);
        Some(Self { coefficients: [x?, y?, z?], residue, multiple, is_natural }.reduced())
    }

    fn times(self, other: Self) -> Option<Self> {
        match (self.as_constant(), other.as_constant()) {
            (_, Some(by)) => self.scaled(by),
            (Some(by), _) => other.scaled(by),
            _ if self.has_id() || other.has_id() => None,
            _ => Some(Self {
                multiple: gcd(self.residue, self.multiple)
                    .checked_mul(gcd(other.residue, other.multiple))?,
                is_natural: self.is_natural && other.is_natural,
                ..Self::OPAQUE
            }),
        }
    }

    /// The least and the greatest that it is in one workgroup, less the multiple.
    fn span(self, extents: Extents) -> Option<[i64; 2]> {
        self.coefficients.into_iter().zip(extents).try_fold(
            [self.residue; 2],
            |[low, high], (by, extent)| {
                let far = by.checked_mul(extent - 1)?;
                Some([low.checked_add(far.min(0))?, high.checked_add(far.max(0))?])
            },
        )
    }

    /// Whether no multiple of `step` parts a workgroup's values. With a step of 0, that is 0 alone.
    fn stays_between(self, step: i64, extents: Extents) -> bool {
        self.span(extents).is_some_and(|[low, high]| match gcd(self.multiple, step) {
            0 => (low < 0) == (high < 0),
            step => low.div_euclid(step) == high.div_euclid(step),
        })
    }

    /// `is_floor` says that wrapping round and rounding toward 0 cannot part a workgroup's values.
    fn quotient(self, divisor: i64, is_floor: bool, extents: Extents) -> Option<Self> {
        let is_natural = self.is_natural && self.span(extents)?[0] >= 0;
        let parts = || self.coefficients.into_iter().chain([self.residue, self.multiple]);
        if is_natural && parts().all(|part| part % divisor == 0) {
            let coefficients = self.coefficients.map(|own| own / divisor);
            return Some(Self {
                coefficients,
                residue: self.residue / divisor,
                multiple: self.multiple / divisor,
                is_natural,
            });
        }
        (!self.has_id() || (is_natural || is_floor) && self.stays_between(divisor, extents))
            .then_some(Self { is_natural, ..Self::OPAQUE })
    }

    fn remainder(self, divisor: i64, is_floor: bool, extents: Extents) -> Option<Self> {
        let own = Self { multiple: 0, is_natural: true, ..self };
        let [low, high] = own.span(extents)?;
        let is_id = (self.is_natural || is_floor)
            && self.multiple % divisor == 0
            && low >= 0
            && high < divisor;
        is_id.then_some(own)
    }

    fn masked(self, mask: i64, extents: Extents) -> Option<Self> {
        let step = 1i64.checked_shl(mask.trailing_zeros()).filter(|step| *step > 0)?;
        match mask.checked_add(1).filter(|end| end.count_ones() == 1 && *end > 0) {
            Some(end) if end > u32::MAX.into() => Some(self),
            Some(end) => self.remainder(end, true, extents),
            None => self.stays_between(step, extents).then_some(Self {
                multiple: step,
                is_natural: self.is_natural,
                ..Self::OPAQUE
            }),
        }
    }

    /// `self < other + slack`.
    fn compared(self, other: Self, slack: i64, extents: Extents) -> Option<Self> {
        let gap = self.plus(other.scaled(-1)?)?.plus(Self::constant(-slack))?;
        [self, other, gap].iter().all(|own| own.stays_between(0, extents)).then_some(Self::OPAQUE)
    }

    /// Whether `apply` has a rule for an instruction.
    pub fn follows(op: Op) -> bool {
        use Op::*;
        matches!(op, IAdd | ISub | IMul | UDiv | SDiv | UMod | SMod | SRem | BitwiseAnd)
            || (IEqual as u32..=SLessThanEqual as u32).contains(&(op as u32))
            || (ShiftRightLogical as u32..=ShiftLeftLogical as u32).contains(&(op as u32))
    }

    /// `None` if the result depends on the id in a way that this form cannot hold.
    pub fn apply(op: Op, a: Self, b: Self, extents: Extents) -> Option<Self> {
        let divisor = || b.as_constant().filter(|divisor| *divisor > 0);
        let power =
            || b.as_constant().filter(|shift| (0..=32).contains(shift)).map(|shift| 1 << shift);
        let is_floor =
            |divisor: i64| matches!(op, Op::UDiv | Op::UMod) && divisor.count_ones() == 1;
        let exact = || match op {
            Op::IAdd => a.plus(b),
            Op::ISub => a.plus(b.scaled(-1)?),
            Op::IMul => a.times(b),
            Op::ShiftLeftLogical => a.scaled(power()?),
            Op::ShiftRightLogical | Op::ShiftRightArithmetic => a.quotient(power()?, true, extents),
            Op::UDiv | Op::SDiv => a.quotient(divisor()?, is_floor(divisor()?), extents),
            Op::UMod | Op::SMod | Op::SRem => {
                a.remainder(divisor()?, is_floor(divisor()?), extents)
            }
            Op::BitwiseAnd => match b.as_constant() {
                Some(mask) => a.masked(mask, extents),
                None => b.masked(a.as_constant()?, extents),
            },
            Op::ULessThan | Op::SLessThan | Op::UGreaterThanEqual | Op::SGreaterThanEqual => {
                a.compared(b, 0, extents)
            }
            Op::ULessThanEqual | Op::SLessThanEqual | Op::UGreaterThan | Op::SGreaterThan => {
                a.compared(b, 1, extents)
            }
            _ => (a.coefficients == b.coefficients).then_some(Self::OPAQUE),
        };
        exact().or((!a.has_id() && !b.has_id()).then_some(Self::OPAQUE))
    }
}
