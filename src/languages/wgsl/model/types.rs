//! WGSL's types: their sizes, how they convert, and how they are spelled.

use spirv_group_builtins::{Class, Id, Scalar, Sign};
use std::{fmt, hash::Hash, rc::Rc};

/// The type of a scalar, or of each component of a vector or a matrix. `bool` counts as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Number {
    /// That of a literal such as `1`, which converts to any integer or float type.
    AbstractInt,
    /// That of a literal such as `1.0`, which converts to any float type.
    AbstractFloat,
    /// Only an integer can be `Sign::Signed`.
    Concrete(Scalar, Sign),
}

impl Number {
    pub const BOOL: Self = Self::Concrete(Scalar::Bool, Sign::Unsigned);
    pub const U32: Self = Self::Concrete(Scalar::I32, Sign::Unsigned);
    pub const I32: Self = Self::Concrete(Scalar::I32, Sign::Signed);
    pub const F32: Self = Self::Concrete(Scalar::F32, Sign::Unsigned);
    pub const F16: Self = Self::Concrete(Scalar::F16, Sign::Unsigned);

    /// The scalar type with this name, such as `u32`.
    pub fn named(name: &str) -> Option<Self> {
        let (class, sign) = match name.chars().next()? {
            'b' => return (name == "bool").then_some(Self::BOOL),
            'i' => (Class::Integer, Sign::Signed),
            'u' => (Class::Integer, Sign::Unsigned),
            'f' => (Class::Float, Sign::Unsigned),
            _ => return None,
        };
        let bits = name[1..].parse().ok()?;
        Some(Self::Concrete(Scalar::new(class, bits)?, sign))
    }

    /// Its scalar and its sign. An abstract number gives those that it has by default at run time.
    pub fn parts(self) -> (Scalar, Sign) {
        match self {
            Self::AbstractInt => (Scalar::I32, Sign::Signed),
            Self::AbstractFloat => (Scalar::F32, Sign::Unsigned),
            Self::Concrete(scalar, sign) => (scalar, sign),
        }
    }

    pub fn class(self) -> Class {
        self.parts().0.class()
    }

    /// An abstract number's default type, `i32` or `f32`. Any other is already concrete.
    pub fn concrete(self) -> Self {
        let (scalar, sign) = self.parts();
        Self::Concrete(scalar, sign)
    }

    fn converts_to(self, other: Self) -> bool {
        match self {
            Self::AbstractInt => other != Self::BOOL,
            Self::AbstractFloat => other.class() == Class::Float,
            Self::Concrete(..) => self == other,
        }
    }

    /// Whichever of the two the other converts to.
    pub fn unify(self, other: Self) -> Option<Self> {
        if self.converts_to(other) { Some(other) } else { other.converts_to(self).then_some(self) }
    }
}

/// An address space. Those that the linker need not tell apart share a variant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Function,
    Private,
    Workgroup,
    /// Storage that the shader can write.
    Storage,
    /// Read-only storage, uniforms, textures and the like.
    ReadOnly,
}

/// The number of elements in an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Length {
    Fixed(u32),
    /// It depends on overrides. This has the skeleton's constant for it, and its default value.
    Open(Id, u32),
    Runtime,
}

/// A type's size and alignment in bytes, by WGSL's rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub size: u32,
    pub align: u32,
}

impl Layout {
    /// The size, rounded up to the alignment.
    pub fn stride(self) -> u32 {
        self.size.checked_next_multiple_of(self.align).unwrap_or(u32::MAX)
    }
}

/// A structure. Two are equal if their names are.
///
/// Its layout, depth and use of halves are worked out once, so that deep nesting stays cheap.
#[derive(Debug)]
pub struct Struct {
    pub name: String,
    pub members: Vec<(String, Ty)>,
    pub layout: Layout,
    pub depth: u32,
    pub has_halves: bool,
}

impl Struct {
    /// Whether it is the result of a built-in function such as `frexp`. The source cannot name those.
    pub fn is_builtin(&self) -> bool {
        self.name.starts_with("__")
    }
}

impl PartialEq for Struct {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Struct {}

impl Hash for Struct {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    /// A vector with this many components. A scalar is a vector of one.
    Vector(Number, u8),
    /// A matrix with this many columns and rows.
    Matrix(Number, u8, u8),
    Array(Rc<Ty>, Length),
    Struct(Rc<Struct>),
    Atomic(Number),
    Pointer(Space, Rc<Ty>),
    Texture {
        texel: Rc<Ty>,
        dimensions: u8,
        is_writable: bool,
    },
    /// A sampler, a type of some extension, or a value computed from one. It is accepted anywhere.
    Unknown,
}

impl From<Number> for Ty {
    fn from(number: Number) -> Self {
        Self::Vector(number, 1)
    }
}

impl Ty {
    pub const BOOL: Self = Self::Vector(Number::BOOL, 1);
    pub const U32: Self = Self::Vector(Number::U32, 1);

    /// Reads the name of a scalar, vector or matrix type, as its shape and its number type.
    ///
    /// The number is `None` for a name such as `vec3`, which leaves it to a template list.
    pub fn numeric(name: &str) -> Option<(Self, Option<Number>)> {
        let size = |digit: &u8| digit - b'0';
        let (shape, suffix) = match name.as_bytes() {
            [b'v', b'e', b'c', components @ b'2'..=b'4', suffix @ ..] => {
                (Self::Vector(Number::F32, size(components)), suffix)
            }
            [b'm', b'a', b't', columns @ b'2'..=b'4', b'x', rows @ b'2'..=b'4', suffix @ ..] => {
                (Self::Matrix(Number::F32, size(columns), size(rows)), suffix)
            }
            _ => return Number::named(name).map(|number| (number.into(), Some(number))),
        };
        let number = match suffix {
            b"" => None,
            b"f" => Some(Number::F32),
            b"h" => Some(Number::F16),
            b"i" => Some(Number::I32),
            b"u" => Some(Number::U32),
            _ => return None,
        };
        Some((shape, number))
    }

    /// The number type of a scalar, a vector, a matrix, an atomic, or an array of those.
    pub fn number(&self) -> Option<Number> {
        match self {
            Self::Vector(number, _) | Self::Matrix(number, ..) | Self::Atomic(number) => {
                Some(*number)
            }
            Self::Array(element, _) => element.number(),
            _ => None,
        }
    }

    /// The same shape, with another number type.
    pub fn with(&self, number: Number) -> Self {
        match self {
            Self::Vector(_, size) => Self::Vector(number, *size),
            Self::Matrix(_, columns, rows) => Self::Matrix(number, *columns, *rows),
            Self::Array(element, length) => Self::Array(element.with(number).into(), *length),
            other => other.clone(),
        }
    }

    /// The type that a value of this one has at run time.
    pub fn concrete(&self) -> Self {
        self.number().map_or_else(|| self.clone(), |number| self.with(number.concrete()))
    }

    pub fn is_abstract(&self) -> bool {
        self.number().is_some_and(|number| number != number.concrete())
    }

    /// Whether a value of type `given` can be used as this type. If that is not known, it can.
    pub fn accepts(&self, given: &Self) -> bool {
        match (self, given) {
            (Self::Vector(to, size), Self::Vector(from, given_size)) => {
                size == given_size && from.converts_to(*to)
            }
            (Self::Matrix(to, ..), Self::Matrix(from, ..)) => {
                from.converts_to(*to) && *self == given.with(*to)
            }
            (Self::Array(to, length), Self::Array(from, given_length)) => {
                let are_fixed =
                    matches!((length, given_length), (Length::Fixed(_), Length::Fixed(_)));
                to.accepts(from) && (length == given_length || !are_fixed)
            }
            (Self::Struct(to), Self::Struct(from)) => to == from || to.is_builtin(),
            (Self::Pointer(_, to), Self::Pointer(_, from)) => to.accepts(from),
            (Self::Unknown, _)
            | (_, Self::Unknown)
            | (Self::Texture { .. }, Self::Texture { .. }) => true,
            _ => self == given,
        }
    }

    /// The type that indexing gives. `None` if it cannot be indexed.
    pub fn element(&self) -> Option<Self> {
        match self {
            Self::Vector(number, 2..) => Some((*number).into()),
            Self::Matrix(number, _, rows) => Some(Self::Vector(*number, *rows)),
            Self::Array(element, _) => Some((**element).clone()),
            Self::Unknown => Some(Self::Unknown),
            _ => None,
        }
    }

    /// How many types nest inside each other here, this one included.
    pub fn depth(&self) -> u32 {
        match self {
            Self::Array(inner, _) | Self::Pointer(_, inner) => 1 + inner.depth(),
            Self::Struct(structure) => structure.depth,
            _ => 1,
        }
    }

    /// Whether displaying it gives valid WGSL for the same type.
    pub fn is_spelled(&self) -> bool {
        match self {
            Self::Array(inner, Length::Fixed(_) | Length::Runtime) | Self::Pointer(_, inner) => {
                inner.is_spelled()
            }
            Self::Array(..) | Self::Texture { .. } | Self::Unknown => false,
            Self::Vector(..) | Self::Matrix(..) | Self::Struct(_) | Self::Atomic(_) => true,
        }
    }

    pub fn has_halves(&self) -> bool {
        match self {
            Self::Array(element, _) => element.has_halves(),
            Self::Struct(structure) => structure.has_halves,
            _ => self.number() == Some(Number::F16),
        }
    }

    pub fn layout(&self) -> Layout {
        let repeat =
            |part: Layout, count: u32| Layout { size: part.stride().saturating_mul(count), ..part };
        match self {
            Self::Vector(number, size) => {
                let bytes = if *number == Number::BOOL { 4 } else { number.parts().0.bits() / 8 };
                Layout {
                    size: bytes * u32::from(*size),
                    align: bytes * u32::from(*size).next_power_of_two(),
                }
            }
            Self::Atomic(number) => Self::from(*number).layout(),
            Self::Matrix(number, columns, rows) => {
                repeat(Self::Vector(*number, *rows).layout(), (*columns).into())
            }
            Self::Array(element, Length::Fixed(count) | Length::Open(_, count)) => {
                repeat(element.layout(), *count)
            }
            Self::Array(element, Length::Runtime) => repeat(element.layout(), 1),
            Self::Struct(structure) => structure.layout,
            // These are never in shared memory, so any size will do.
            Self::Pointer(..) | Self::Texture { .. } | Self::Unknown => {
                Layout { size: 4, align: 4 }
            }
        }
    }

    /// The number of scalars and vectors in it. `None` if it holds anything else.
    ///
    /// Each part that is visited takes one from `parts_left`, and it is also `None` if that runs out.
    pub fn leaves(&self, parts_left: &mut u32) -> Option<u32> {
        *parts_left = parts_left.checked_sub(1)?;
        match self {
            Self::Vector(..) => Some(1),
            Self::Matrix(_, columns, _) => {
                (0..*columns).map(|_| Self::U32.leaves(parts_left)).sum()
            }
            Self::Array(element, Length::Fixed(count)) => {
                (0..*count).map(|_| element.leaves(parts_left)).sum()
            }
            Self::Struct(structure) if !structure.is_builtin() => {
                structure.members.iter().map(|(_, ty)| ty.leaves(parts_left)).sum()
            }
            _ => None,
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.parts() {
            (scalar, Sign::Unsigned) if scalar.class() == Class::Integer => {
                write!(f, "u{}", scalar.bits())
            }
            (scalar, _) => write!(f, "{scalar}"),
        }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Vector(number, 1) => write!(f, "{number}"),
            Self::Vector(number, size) => write!(f, "vec{size}<{number}>"),
            Self::Matrix(number, columns, rows) => write!(f, "mat{columns}x{rows}<{number}>"),
            Self::Array(element, Length::Fixed(count)) => write!(f, "array<{element}, {count}>"),
            Self::Array(element, _) => write!(f, "array<{element}>"),
            Self::Struct(structure) => f.write_str(&structure.name),
            Self::Atomic(number) => write!(f, "atomic<{number}>"),
            Self::Pointer(Space::Storage, to) => write!(f, "ptr<storage, {to}, read_write>"),
            Self::Pointer(Space::ReadOnly, to) => write!(f, "ptr<storage, {to}>"),
            Self::Pointer(space, to) => {
                write!(f, "ptr<{}, {to}>", format!("{space:?}").to_lowercase())
            }
            Self::Texture { .. } => f.write_str("a texture"),
            Self::Unknown => f.write_str("a type that the linker does not know"),
        }
    }
}
