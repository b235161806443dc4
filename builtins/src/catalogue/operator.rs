//! The table of operators. Bodies, symbols, headers, docs and cases all derive from its rows.

use super::{Class, Scalar, Type};
use rspirv::spirv::Op;

/// How two values become one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Combine {
    Instruction(Op),
    /// The right operand wins when this comparison of it with the left one holds.
    Prefer(Op),
    ComplexProduct,
}

/// The value that changes nothing, and so an exclusive scan's first result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Identity {
    Zero,
    One,
    AllOnes,
    LargestSigned,
    SmallestSigned,
    Infinity,
    NegativeInfinity,
}

impl Identity {
    pub fn bits(self, scalar: Scalar) -> u64 {
        let (one, infinity) = match scalar {
            Scalar::F16 => (0x3c00, 0x7c00),
            Scalar::F32 => (1f32.to_bits().into(), f32::INFINITY.to_bits().into()),
            Scalar::F64 => (1f64.to_bits(), f64::INFINITY.to_bits()),
            _ => (1, 0),
        };
        match self {
            Self::Zero => 0,
            Self::One => one,
            Self::AllOnes => scalar.ones(),
            Self::LargestSigned => scalar.ones() >> 1,
            Self::SmallestSigned => scalar.sign_bit(),
            Self::Infinity => infinity,
            Self::NegativeInfinity => infinity | scalar.sign_bit(),
        }
    }
}

/// How an operator reads integers, where that matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Sign {
    Signed,
    Unsigned,
}

/// Everything known about one operator.
#[derive(Debug)]
pub struct Row {
    /// OpenCL C's name for it, as in `work_group_reduce_add`.
    pub stem: &'static str,
    pub class: Class,
    pub sign: Option<Sign>,
    pub identity: Identity,
    pub(crate) combine: Combine,
    /// The uniform group instruction.
    pub group: Option<Op>,
    /// The form that SPV_AMD_shader_ballot has for divergent control flow.
    pub divergent: Option<Op>,
    /// The subgroup instruction that a driver with `arithmetic` has.
    pub native: Option<Op>,
    /// The atomic that folds values once each is xored with the identity.
    pub(crate) atomic: Option<Op>,
}

macro_rules! optional {
    ($_:ident::_) => {
        None
    };
    ($enum:ident::$name:ident) => {
        Some($enum::$name)
    };
}

macro_rules! operators {
    ($($name:ident $stem:literal $class:ident $sign:tt $identity:ident $combine:ident$(($op:ident))?:
       $group:tt $divergent:tt $native:tt $atomic:tt;)*) => {
        /// An associative way to combine two values.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Operator { $($name),* }

        impl Operator {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            pub fn row(self) -> &'static Row {
                match self {
                    $(Self::$name => &Row {
                        stem: $stem,
                        class: Class::$class,
                        sign: optional!(Sign::$sign),
                        identity: Identity::$identity,
                        combine: Combine::$combine$((Op::$op))?,
                        group: optional!(Op::$group),
                        divergent: optional!(Op::$divergent),
                        native: optional!(Op::$native),
                        atomic: optional!(Op::$atomic),
                    }),*
                }
            }
        }
    };
}

// name, stem, class, sign, identity, combination:
//     group, divergent, native and atomic instructions; `_` for none.
operators! {
    IAdd "add" Integer _ Zero Instruction(IAdd):
        GroupIAdd GroupIAddNonUniformAMD GroupNonUniformIAdd AtomicIAdd;
    FAdd "add" Float _ Zero Instruction(FAdd):
        GroupFAdd GroupFAddNonUniformAMD GroupNonUniformFAdd _;
    IMul "mul" Integer _ One Instruction(IMul):
        GroupIMulKHR _ GroupNonUniformIMul _;
    FMul "mul" Float _ One Instruction(FMul):
        GroupFMulKHR _ GroupNonUniformFMul _;
    SMin "min" Integer Signed LargestSigned Prefer(SLessThan):
        GroupSMin GroupSMinNonUniformAMD GroupNonUniformSMin AtomicUMax;
    UMin "min" Integer Unsigned AllOnes Prefer(ULessThan):
        GroupUMin GroupUMinNonUniformAMD GroupNonUniformUMin AtomicUMax;
    FMin "min" Float _ Infinity Prefer(FOrdLessThan):
        GroupFMin GroupFMinNonUniformAMD GroupNonUniformFMin _;
    SMax "max" Integer Signed SmallestSigned Prefer(SGreaterThan):
        GroupSMax GroupSMaxNonUniformAMD GroupNonUniformSMax AtomicUMax;
    UMax "max" Integer Unsigned Zero Prefer(UGreaterThan):
        GroupUMax GroupUMaxNonUniformAMD GroupNonUniformUMax AtomicUMax;
    FMax "max" Float _ NegativeInfinity Prefer(FOrdGreaterThan):
        GroupFMax GroupFMaxNonUniformAMD GroupNonUniformFMax _;
    BitwiseAnd "and" Integer _ AllOnes Instruction(BitwiseAnd):
        GroupBitwiseAndKHR _ GroupNonUniformBitwiseAnd AtomicOr;
    BitwiseOr "or" Integer _ Zero Instruction(BitwiseOr):
        GroupBitwiseOrKHR _ GroupNonUniformBitwiseOr AtomicOr;
    BitwiseXor "xor" Integer _ Zero Instruction(BitwiseXor):
        GroupBitwiseXorKHR _ GroupNonUniformBitwiseXor AtomicXor;
    LogicalAnd "logical_and" Bool _ One Instruction(LogicalAnd):
        GroupLogicalAndKHR _ GroupNonUniformLogicalAnd AtomicOr;
    LogicalOr "logical_or" Bool _ Zero Instruction(LogicalOr):
        GroupLogicalOrKHR _ GroupNonUniformLogicalOr AtomicOr;
    LogicalXor "logical_xor" Bool _ Zero Instruction(LogicalNotEqual):
        GroupLogicalXorKHR _ GroupNonUniformLogicalXor AtomicXor;
    CMul "complex_mul" Float _ One ComplexProduct:
        _ _ _ _;
}

impl Operator {
    pub fn is_complex(self) -> bool {
        self.row().combine == Combine::ComplexProduct
    }

    pub fn accepts(self, ty: Type) -> bool {
        ty.scalar.class() == self.row().class && (!self.is_complex() || ty.components == 2)
    }

    /// Whether rounding makes the result depend on the order of combination.
    pub fn rounds(self) -> bool {
        self.row().class == Class::Float && !matches!(self.row().combine, Combine::Prefer(_))
    }

    /// The identity in words, for people.
    pub fn identity_text(self) -> &'static str {
        match (self.row().class, self.row().identity) {
            (Class::Bool, Identity::Zero) => "false",
            (Class::Bool, _) => "true",
            _ if self.is_complex() => "1 + 0i",
            (_, Identity::Zero) => "0",
            (_, Identity::One) => "1",
            (_, Identity::AllOnes) => "all bits set",
            (_, Identity::LargestSigned) => "the type's largest signed value",
            (_, Identity::SmallestSigned) => "the type's smallest signed value",
            (_, Identity::Infinity) => "+inf",
            (_, Identity::NegativeInfinity) => "-inf",
        }
    }
}
