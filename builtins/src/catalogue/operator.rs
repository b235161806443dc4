//! The table of operators. Bodies, symbols, headers, docs and cases all derive from its rows.

use super::types::{Class, Scalar, Type};
use rspirv::spirv::Op;

/// What an operator does, whatever the type.
///
/// Markers hold these numbers, so they are fixed. There 7 means the user's operator, so the next
/// verb is 8.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Verb {
    Add = 0,
    Mul = 1,
    Min = 2,
    Max = 3,
    And = 4,
    Or = 5,
    Xor = 6,
}

impl Verb {
    pub const ALL: [Self; 7] =
        [Self::Add, Self::Mul, Self::Min, Self::Max, Self::And, Self::Or, Self::Xor];

    /// Whether the result is always one of the operands.
    pub fn chooses(self) -> bool {
        matches!(self, Self::Min | Self::Max)
    }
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
        const HALF_ONE: u64 = 0x3c00;
        const HALF_INFINITY: u64 = 0x7c00;
        let one = match scalar {
            Scalar::F16 => HALF_ONE,
            Scalar::F32 => 1f32.to_bits().into(),
            Scalar::F64 => 1f64.to_bits(),
            _ => 1,
        };
        let infinity = match scalar {
            Scalar::F16 => HALF_INFINITY,
            Scalar::F32 => f32::INFINITY.to_bits().into(),
            Scalar::F64 => f64::INFINITY.to_bits(),
            _ => 0,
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
pub struct OperatorRow {
    pub verb: Verb,
    pub class: Class,
    pub sign: Option<Sign>,
    pub identity: Identity,
    /// The instruction that combines two values, or for a min or max, that says whether the
    /// first is the better.
    pub(crate) combine: Op,
    /// The uniform group instruction.
    pub group: Option<Op>,
    /// The form that SPV_AMD_shader_ballot has for divergent control flow.
    pub divergent: Option<Op>,
    /// The subgroup instruction that a driver with `arithmetic` has.
    pub native: Option<Op>,
    /// The atomic that does the same job on words that have been xored with the identity.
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
    ($($name:ident $verb:ident $class:ident $sign:tt $identity:ident $combine:ident:
       $group:tt $divergent:tt $native:tt $atomic:tt;)*) => {
        /// An associative way to combine two values.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Operator { $($name),* }

        impl Operator {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            pub fn row(self) -> &'static OperatorRow {
                match self {
                    $(Self::$name => &OperatorRow {
                        verb: Verb::$verb,
                        class: Class::$class,
                        sign: optional!(Sign::$sign),
                        identity: Identity::$identity,
                        combine: Op::$combine,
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

// Each row has two lines, in the order of `OperatorRow`'s fields. `_` means that there is none.
//
//     name  verb  class  sign  identity  combine:
//         group  divergent  native  atomic;
operators! {
    IAdd Add Integer _ Zero IAdd:
        GroupIAdd GroupIAddNonUniformAMD GroupNonUniformIAdd AtomicIAdd;
    FAdd Add Float _ Zero FAdd:
        GroupFAdd GroupFAddNonUniformAMD GroupNonUniformFAdd _;
    IMul Mul Integer _ One IMul:
        GroupIMulKHR _ GroupNonUniformIMul _;
    FMul Mul Float _ One FMul:
        GroupFMulKHR _ GroupNonUniformFMul _;
    SMin Min Integer Signed LargestSigned SLessThan:
        GroupSMin GroupSMinNonUniformAMD GroupNonUniformSMin AtomicUMax;
    UMin Min Integer Unsigned AllOnes ULessThan:
        GroupUMin GroupUMinNonUniformAMD GroupNonUniformUMin AtomicUMax;
    FMin Min Float _ Infinity FOrdLessThan:
        GroupFMin GroupFMinNonUniformAMD GroupNonUniformFMin _;
    SMax Max Integer Signed SmallestSigned SGreaterThan:
        GroupSMax GroupSMaxNonUniformAMD GroupNonUniformSMax AtomicUMax;
    UMax Max Integer Unsigned Zero UGreaterThan:
        GroupUMax GroupUMaxNonUniformAMD GroupNonUniformUMax AtomicUMax;
    FMax Max Float _ NegativeInfinity FOrdGreaterThan:
        GroupFMax GroupFMaxNonUniformAMD GroupNonUniformFMax _;
    BitwiseAnd And Integer _ AllOnes BitwiseAnd:
        GroupBitwiseAndKHR _ GroupNonUniformBitwiseAnd AtomicOr;
    BitwiseOr Or Integer _ Zero BitwiseOr:
        GroupBitwiseOrKHR _ GroupNonUniformBitwiseOr AtomicOr;
    BitwiseXor Xor Integer _ Zero BitwiseXor:
        GroupBitwiseXorKHR _ GroupNonUniformBitwiseXor AtomicXor;
    LogicalAnd And Bool _ One LogicalAnd:
        GroupLogicalAndKHR _ GroupNonUniformLogicalAnd AtomicOr;
    LogicalOr Or Bool _ Zero LogicalOr:
        GroupLogicalOrKHR _ GroupNonUniformLogicalOr AtomicOr;
    LogicalXor Xor Bool _ Zero LogicalNotEqual:
        GroupLogicalXorKHR _ GroupNonUniformLogicalXor AtomicXor;
    CMul Mul Float _ One FMul:
        _ _ _ _;
}

impl Operator {
    /// The operator that a verb means on a class of types, if it has one.
    pub fn new(verb: Verb, class: Class, sign: Sign) -> Option<Self> {
        Self::ALL.iter().copied().find(|operator| {
            let row = operator.row();
            row.verb == verb
                && row.class == class
                && row.sign.is_none_or(|required| required == sign)
        })
    }

    pub fn is_complex(self) -> bool {
        self == Self::CMul
    }

    /// OpenCL C's name for it, as in `work_group_reduce_add`.
    pub fn stem(self) -> String {
        let prefix = match self.row().class {
            _ if self.is_complex() => "complex_",
            Class::Bool => "logical_",
            _ => "",
        };
        format!("{prefix}{:?}", self.row().verb).to_lowercase()
    }

    /// What the manual calls its result, such as "sum" or "signed minimum".
    pub fn result_name(self) -> String {
        let row = self.row();
        let noun = match row.verb {
            Verb::Add => "sum",
            Verb::Mul => "product",
            Verb::Min => "minimum",
            Verb::Max => "maximum",
            Verb::And => "and",
            Verb::Or => "or",
            Verb::Xor => "xor",
        };
        let adjective = match row.sign {
            Some(Sign::Signed) => "signed ",
            Some(Sign::Unsigned) => "unsigned ",
            None if self.is_complex() => "complex ",
            None if row.class == Class::Bool => "logical ",
            None if matches!(row.verb, Verb::And | Verb::Or | Verb::Xor) => "bitwise ",
            None => "",
        };
        format!("{adjective}{noun}")
    }

    pub fn accepts(self, ty: Type) -> bool {
        ty.scalar.class() == self.row().class && (!self.is_complex() || ty.components == 2)
    }

    /// Whether rounding makes the result depend on the order of combination.
    pub fn rounds(self) -> bool {
        self.row().class == Class::Float && !self.row().verb.chooses()
    }

    /// The identity, as the manual gives it.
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
