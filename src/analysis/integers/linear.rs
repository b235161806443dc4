//! An integer as a multiple of the local id plus a rest, in whole numbers that never overflow.

use super::term::Term;

/// The size of a workgroup along each axis.
pub type Extents = [Term; 3];

/// `coefficients · LocalInvocationId + residue + step · n`, for some whole number `n`.
///
/// For example, the global id in a workgroup of 64 has a coefficient of 1 and a step of 64. Whether
/// `n` is uniform is not decided here. Each rule says what follows if it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Linear {
    pub coefficients: [Term; 3],
    pub residue: Term,
    /// It is 0 if the rest is known exactly.
    pub step: Term,
}

fn map_axes(each: impl Fn(usize) -> Option<Term>) -> Option<[Term; 3]> {
    Some([each(0)?, each(1)?, each(2)?])
}

impl Linear {
    pub const NO_ID: [Term; 3] = [Term::ZERO; 3];

    pub const fn exact(value: Term) -> Self {
        Self { coefficients: Self::NO_ID, residue: value, step: Term::ZERO }
    }

    pub const fn multiple_of(step: Term) -> Self {
        Self { coefficients: Self::NO_ID, residue: Term::ZERO, step }
    }

    pub fn has_id(self) -> bool {
        self.coefficients != Self::NO_ID
    }

    pub fn has_exact_rest(self) -> bool {
        self.step == Term::ZERO
    }

    /// Its value, if that is the same known term in every invocation.
    pub fn as_exact(self) -> Option<Term> {
        (!self.has_id() && self.has_exact_rest()).then_some(self.residue)
    }

    /// The same with another step, which must divide the old one. The residue becomes as small as
    /// it can, so that equal descriptions compare equal.
    pub fn with_step(self, step: Term) -> Self {
        if step == Term::ZERO {
            return self;
        }
        match (self.residue.as_number(), step.as_number()) {
            (Some(residue), Some(modulus)) => {
                Self { residue: Term::number(residue.rem_euclid(modulus)), step, ..self }
            }
            _ => Self { residue: Term::ZERO, step: step.gcd(self.residue), ..self },
        }
    }

    pub fn plus(self, other: Self) -> Option<Self> {
        let coefficients = map_axes(|axis| self.coefficients[axis].plus(other.coefficients[axis]))?;
        let step = self.step.gcd(other.step);
        Some(match self.residue.plus(other.residue) {
            Some(residue) => Self { coefficients, residue, step }.with_step(step),
            None => {
                let step = step.gcd(self.residue).gcd(other.residue);
                Self { coefficients, residue: Term::ZERO, step }
            }
        })
    }

    pub fn minus(self, other: Self) -> Option<Self> {
        self.plus(other.times(Term::number(-1))?)
    }

    pub fn times(self, multiplier: Term) -> Option<Self> {
        let coefficients = map_axes(|axis| self.coefficients[axis].times(multiplier))?;
        let residue = self.residue.times(multiplier)?;
        let step = self.step.times(multiplier)?.gcd(Term::ZERO);
        Some(Self { coefficients, residue, step }.with_step(step))
    }

    /// `None` unless every part divides exactly. The divisor is positive.
    pub fn divided_by(self, divisor: Term) -> Option<Self> {
        Some(Self {
            coefficients: map_axes(|axis| self.coefficients[axis].divided_by(divisor))?,
            residue: self.residue.divided_by(divisor)?,
            step: self.step.divided_by(divisor)?,
        })
    }

    /// What is true of both. `None` if they have different multiples of the id.
    pub fn join(self, other: Self) -> Option<Self> {
        let gap = self.minus(other).filter(|gap| !gap.has_id())?;
        Some(self.with_step(gap.step.gcd(gap.residue)))
    }

    /// The least and the greatest value of `coefficients · id + residue` in a workgroup. `None` if
    /// they depend on an unknown extent.
    pub fn range(self, extents: Extents) -> Option<[i64; 2]> {
        let mut least = self.residue.as_number()?;
        let mut greatest = least;
        for (coefficient, extent) in self.axes(extents) {
            let farthest = coefficient.as_number()?.checked_mul(extent.as_number()? - 1)?;
            least = least.checked_add(farthest.min(0))?;
            greatest = greatest.checked_add(farthest.max(0))?;
        }
        Some([least, greatest])
    }

    /// The coefficient and the extent of each axis whose id it uses.
    pub fn axes(self, extents: Extents) -> impl Iterator<Item = (Term, Term)> {
        let axes = self.coefficients.into_iter().zip(extents);
        axes.filter(|(coefficient, _)| *coefficient != Term::ZERO)
    }

    /// A term that `coefficients · id` is below, where it is never negative either.
    ///
    /// It exists when the ids are like the digits of a number, as in `x + X * y`: each coefficient
    /// is beyond all that the earlier axes can add up to.
    fn bound(self, extents: Extents) -> Option<Term> {
        let mut bound = Term::ONE;
        for (coefficient, extent) in self.axes(extents) {
            if !bound.is_at_most(coefficient) {
                return None;
            }
            bound = coefficient.times(extent)?;
        }
        Some(bound)
    }

    /// Whether a workgroup's values all lie between the same two multiples of the positive `block`.
    pub fn stays_in_block(self, block: Term, extents: Extents) -> bool {
        // Adding a multiple of the step may move the values to any multiple of this.
        let block = block.gcd(self.step);
        if let (Some([least, greatest]), Some(block)) = (self.range(extents), block.as_number()) {
            return least.div_euclid(block) == greatest.div_euclid(block);
        }
        let start = block.gcd(self.residue);
        self.bound(extents).is_some_and(|bound| bound.is_at_most(start))
    }

    /// Whether a workgroup's values are either all negative or all not negative.
    pub fn keeps_sign(self, extents: Extents) -> bool {
        if !self.has_exact_rest() {
            return self.stays_in_block(self.step, extents);
        }
        if let Some([least, greatest]) = self.range(extents) {
            return (least < 0) == (greatest < 0);
        }
        let distance_to_zero = self.residue.gcd(Term::ZERO);
        self.is_never_negative()
            || distance_to_zero != Term::ZERO && self.stays_in_block(distance_to_zero, extents)
    }

    /// Whether its rest is exact, and neither that nor any coefficient is negative.
    pub fn is_never_negative(self) -> bool {
        let mut parts = self.coefficients.into_iter().chain([self.residue]);
        self.has_exact_rest() && parts.all(|part| part.factor >= 0)
    }
}
