//! The types that collectives carry.

use rspirv::spirv::Capability;
use std::fmt;

/// A scalar type. Integers have no sign: that belongs to the operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scalar {
    Bool,
    I8,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
}

/// The family of scalars that an operator takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Bool,
    Integer,
    Float,
}

impl Scalar {
    pub const ALL: [Self; 8] =
        [Self::Bool, Self::I8, Self::I16, Self::I32, Self::I64, Self::F16, Self::F32, Self::F64];

    pub fn new(class: Class, bits: u32) -> Option<Self> {
        Self::ALL.into_iter().find(|scalar| scalar.class() == class && scalar.bits() == bits)
    }

    pub fn class(self) -> Class {
        match self {
            Self::Bool => Class::Bool,
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => Class::Integer,
            Self::F16 | Self::F32 | Self::F64 => Class::Float,
        }
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::I8 => 8,
            Self::I16 | Self::F16 => 16,
            Self::I32 | Self::F32 => 32,
            Self::I64 | Self::F64 => 64,
        }
    }

    /// The number of 32-bit words that carry it.
    pub fn words(self) -> u32 {
        self.bits().div_ceil(32)
    }

    /// The value that has all of the type's bits set.
    pub fn ones(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    pub fn sign_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }

    /// The capability that a module needs to compute with it.
    pub fn capability(self) -> Option<Capability> {
        match self {
            Self::I8 => Some(Capability::Int8),
            Self::I16 => Some(Capability::Int16),
            Self::I64 => Some(Capability::Int64),
            Self::F16 => Some(Capability::Float16),
            Self::F64 => Some(Capability::Float64),
            Self::Bool | Self::I32 | Self::F32 => None,
        }
    }

    /// Whether subgroup operations need `shaderSubgroupExtendedTypes` to take it.
    pub fn is_extended(self) -> bool {
        !self.is_plain() && self != Self::F64
    }

    /// Whether every device has it.
    pub fn is_plain(self) -> bool {
        matches!(self, Self::Bool | Self::I32 | Self::F32)
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.class() {
            Class::Bool => f.write_str("bool"),
            Class::Integer => write!(f, "i{}", self.bits()),
            Class::Float => write!(f, "f{}", self.bits()),
        }
    }
}

/// A scalar, or a vector of them. A complex number is a vector of two floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Type {
    pub scalar: Scalar,
    pub components: u8,
}

impl Type {
    pub const BOOL: Self = Self::vector(Scalar::Bool, 1);
    pub const WORD: Self = Self::vector(Scalar::I32, 1);
    /// One bit for each of 128 lanes.
    pub const BALLOT: Self = Self::vector(Scalar::I32, 4);
    pub const VECTOR_SIZES: [u8; 5] = [2, 3, 4, 8, 16];

    pub const fn vector(scalar: Scalar, components: u8) -> Self {
        Self { scalar, components }
    }

    /// The type with the same number of components, and another scalar.
    pub fn with(self, scalar: Scalar) -> Self {
        Self { scalar, ..self }
    }

    /// Each component's type.
    pub fn scalars(self) -> impl Iterator<Item = Scalar> {
        std::iter::repeat_n(self.scalar, self.components.into())
    }

    /// The 32-bit words that carry it: one per component, or two for 64 bits.
    pub fn words(self) -> u32 {
        u32::from(self.components) * self.scalar.words()
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        Self::vector(scalar, 1)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.components {
            1 => write!(f, "{}", self.scalar),
            components => write!(f, "{}x{components}", self.scalar),
        }
    }
}
