//! The C types and function signatures that appear in symbols.

use spirv_group_builtins::{Scalar, Sign, Type};
use std::fmt;

/// A built-in C type. Several of them can map to the same SPIR-V type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Primitive {
    /// Its code in an Itanium mangled name.
    pub code: &'static str,
    /// Its name in source code.
    pub name: &'static str,
    pub scalar: Scalar,
    pub sign: Option<Sign>,
}

impl Primitive {
    const fn new(
        code: &'static str,
        name: &'static str,
        scalar: Scalar,
        sign: Option<Sign>,
    ) -> Self {
        Self { code, name, scalar, sign }
    }

    pub const BOOL: Self = Self::new("b", "bool", Scalar::Bool, None);
    pub const INT: Self = Self::new("i", "int", Scalar::I32, Some(Sign::Signed));
    pub const UINT: Self = Self::new("j", "uint", Scalar::I32, Some(Sign::Unsigned));
    pub const ULONG: Self = Self::new("m", "ulong", Scalar::I64, Some(Sign::Unsigned));
    const ULONG_LONG: Self =
        Self::new("y", "unsigned long long", Scalar::I64, Some(Sign::Unsigned));
    /// The types that `size_t` can be, depending on the target.
    pub const SIZES: [Self; 3] = [Self::UINT, Self::ULONG, Self::ULONG_LONG];

    /// Every primitive. Where two have the same meaning, the one that OpenCL C uses comes first.
    pub const ALL: [Self; 16] = [
        Self::BOOL,
        Self::new("c", "char", Scalar::I8, Some(Sign::Signed)),
        Self::new("a", "signed char", Scalar::I8, Some(Sign::Signed)),
        Self::new("h", "uchar", Scalar::I8, Some(Sign::Unsigned)),
        Self::new("s", "short", Scalar::I16, Some(Sign::Signed)),
        Self::new("t", "ushort", Scalar::I16, Some(Sign::Unsigned)),
        Self::INT,
        Self::UINT,
        Self::new("l", "long", Scalar::I64, Some(Sign::Signed)),
        Self::new("x", "long long", Scalar::I64, Some(Sign::Signed)),
        Self::ULONG,
        Self::ULONG_LONG,
        Self::new("Dh", "half", Scalar::F16, None),
        Self::new("DF16_", "_Float16", Scalar::F16, None),
        Self::new("f", "float", Scalar::F32, None),
        Self::new("d", "double", Scalar::F64, None),
    ];
}

/// The type of a parameter or a result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CType {
    /// A scalar, or a vector with this many components.
    Number(Primitive, u8),
    /// An enum or a struct, as its namespaces followed by its name.
    Named(Vec<String>),
}

impl CType {
    const COMPLEX: [(&str, Scalar); 3] =
        [("half", Scalar::F16), ("float", Scalar::F32), ("double", Scalar::F64)];

    /// A type in `__spv`, the namespace in which SYCL declares its SPIR-V types.
    fn in_spv(path: &[&str]) -> Self {
        Self::Named(["__spv"].iter().chain(path).map(|name| (*name).to_owned()).collect())
    }

    pub(crate) fn scope_enum() -> Self {
        Self::in_spv(&["Scope", "Flag"])
    }

    pub(crate) fn operation_enum() -> Self {
        Self::in_spv(&["GroupOperation"])
    }

    /// SYCL's complex types, each with the two-component vector that stands for it.
    pub(crate) fn complex() -> impl Iterator<Item = (Self, Type)> {
        Self::COMPLEX.into_iter().map(|(name, scalar)| {
            (Self::in_spv(&[&format!("complex_{name}")]), Type::vector(scalar, 2))
        })
    }

    /// The catalogue's type for a value of this type.
    pub fn ty(&self) -> Option<Type> {
        match self {
            Self::Number(primitive, size) => Some(Type::vector(primitive.scalar, *size)),
            Self::Named(_) => Self::complex().find(|(name, _)| name == self).map(|(_, ty)| ty),
        }
    }

    pub fn sign(&self) -> Option<Sign> {
        match self {
            Self::Number(primitive, _) => primitive.sign,
            Self::Named(_) => None,
        }
    }
}

impl From<Primitive> for CType {
    fn from(primitive: Primitive) -> Self {
        Self::Number(primitive, 1)
    }
}

impl fmt::Display for CType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(primitive, 1) => f.write_str(primitive.name),
            // A name such as `long long` has no short vector form like `int4`.
            Self::Number(primitive, size) if primitive.name.contains([' ', '_']) => {
                write!(f, "{} vector[{size}]", primitive.name)
            }
            Self::Number(primitive, size) => write!(f, "{}{size}", primitive.name),
            Self::Named(path) => f.write_str(&path.join("::")),
        }
    }
}

/// A function's name and parameter types.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub name: String,
    pub parameters: Vec<CType>,
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parameters: Vec<String> = self.parameters.iter().map(CType::to_string).collect();
        write!(f, "{}({})", self.name, parameters.join(", "))
    }
}
