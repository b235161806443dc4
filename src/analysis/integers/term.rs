//! A whole number, times some extents of the workgroup whose values are not known.

/// `factor` times each unknown extent in `unknowns`. An unknown extent is at least 1, and nothing
/// else is known of it. In particular, two of them have no known order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Term {
    pub factor: i64,
    /// One bit for each unknown extent. It is empty if the factor is 0.
    unknowns: u16,
}

pub fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a.saturating_abs() } else { gcd(b, a.wrapping_rem(b)) }
}

impl Term {
    /// How many different unknown extents a term can name.
    pub const MAX_UNKNOWNS: usize = u16::BITS as usize;
    pub const ZERO: Self = Self::number(0);
    pub const ONE: Self = Self::number(1);

    pub const fn number(factor: i64) -> Self {
        Self { factor, unknowns: 0 }
    }

    /// The unknown extent with this index, which is below `MAX_UNKNOWNS`.
    pub const fn unknown(index: usize) -> Self {
        Self { factor: 1, unknowns: 1 << index }
    }

    pub fn with_factor(self, factor: i64) -> Self {
        if factor == 0 { Self::ZERO } else { Self { factor, ..self } }
    }

    pub fn as_number(self) -> Option<i64> {
        (self.unknowns == 0).then_some(self.factor)
    }

    /// `None` if the sum is not a single term.
    pub fn plus(self, other: Self) -> Option<Self> {
        match (self, other) {
            (Self::ZERO, only) | (only, Self::ZERO) => Some(only),
            _ if self.unknowns != other.unknowns => None,
            _ => Some(self.with_factor(self.factor.checked_add(other.factor)?)),
        }
    }

    /// `None` if the product has the square of an unknown extent.
    pub fn times(self, other: Self) -> Option<Self> {
        let factor = self.factor.checked_mul(other.factor)?;
        let product = Self { factor: 1, unknowns: self.unknowns | other.unknowns };
        (self.unknowns & other.unknowns == 0).then_some(product.with_factor(factor))
    }

    /// `None` unless the division is certainly exact.
    pub fn divided_by(self, divisor: Self) -> Option<Self> {
        if self == Self::ZERO {
            return Some(self);
        }
        let has_all_unknowns = self.unknowns & divisor.unknowns == divisor.unknowns;
        let is_exact = has_all_unknowns && self.factor.checked_rem(divisor.factor)? == 0;
        let unknowns = self.unknowns & !divisor.unknowns;
        is_exact.then(|| Self { factor: self.factor / divisor.factor, unknowns })
    }

    /// The greatest term that certainly divides both. It is not negative.
    pub fn gcd(self, other: Self) -> Self {
        let unknowns = match (self, other) {
            (Self::ZERO, only) | (only, Self::ZERO) => only.unknowns,
            _ => self.unknowns & other.unknowns,
        };
        Self { factor: gcd(self.factor, other.factor), unknowns }
    }

    /// Whether this positive term is certainly no greater than `other`.
    pub fn is_at_most(self, other: Self) -> bool {
        self.unknowns & other.unknowns == self.unknowns && self.factor <= other.factor
    }

    /// The greatest power of two that certainly divides this nonzero term, up to `2^(bits - 1)`.
    ///
    /// A multiple of it stays a multiple when a `bits`-bit integer wraps, whatever its sign.
    pub fn power_of_two(self, bits: u32) -> Self {
        let exponent = self.factor.trailing_zeros().min(bits - 1).min(i64::BITS - 2);
        Self::number(1 << exponent)
    }
}
