//! WGSL's types, with their sizes and how they convert.

use spirv_group_builtins::{Class, Id, Scalar, Sign};
use std::{fmt, hash::Hash, rc::Rc};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Number {
    AbstractInt,
    AbstractFloat,
    Concrete(Scalar, Sign),
}

impl Number {
    pub const BOOL: Self = Self::Concrete(Scalar::Bool, Sign::Unsigned);
    pub const U32: Self = Self::Concrete(Scalar::I32, Sign::Unsigned);
    pub const I32: Self = Self::Concrete(Scalar::I32, Sign::Signed);
    pub const F32: Self = Self::Concrete(Scalar::F32, Sign::Unsigned);
    pub const F16: Self = Self::Concrete(Scalar::F16, Sign::Unsigned);

    pub fn named(name: &str) -> Option<Self> {
        let (class, sign) = match name.chars().next()? {
            'b' => return (name == "bool").then_some(Self::BOOL),
            'i' => (Class::Integer, Sign::Signed),
            'u' => (Class::Integer, Sign::Unsigned),
            'f' => (Class::Float, Sign::Unsigned),
            _ => return None,
        };
        Some(Self::Concrete(Scalar::new(class, name[1..].parse().ok()?)?, sign))
    }

    /// What it is, or becomes at run time.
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

    pub fn concrete(self) -> Self {
        Self::Concrete(self.parts().0, self.parts().1)
    }

    fn converts_to(self, other: Self) -> bool {
        match self {
            Self::AbstractInt => other != Self::BOOL,
            Self::AbstractFloat => other.class() == Class::Float,
            Self::Concrete(..) => self == other,
        }
    }

    /// The one that both convert to.
    pub fn unify(self, other: Self) -> Option<Self> {
        [(self, other), (other, self)]
            .into_iter()
            .find(|(from, to)| from.converts_to(*to))
            .map(|(_, to)| to)
    }
}

/// Address spaces, as far as they differ here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Function,
    Private,
    Workgroup,
    Storage,
    /// Read-only storage, uniforms, textures and the like.
    ReadOnly,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Length {
    Fixed(u32),
    /// It depends on overrides, as this constant of the skeleton says. With its default.
    Open(Id, u32),
    Runtime,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub size: u32,
    pub align: u32,
}

impl Layout {
    pub fn stride(self) -> u32 {
        self.size.checked_next_multiple_of(self.align).unwrap_or(u32::MAX)
    }
}

/// Its name is its identity.
#[derive(Debug)]
pub struct Struct {
    pub name: String,
    pub members: Vec<(String, Ty)>,
    pub layout: Layout,
    pub depth: u32,
    pub has_halves: bool,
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
    /// A scalar has one component.
    Vector(Number, u8),
    /// With its columns and its rows.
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
    /// A sampler, a type of some extension, or what comes of one. It suits every use.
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

    /// What a scalar, a vector, a matrix or an array of them is made of.
    pub fn number(&self) -> Option<Number> {
        match self {
            Self::Vector(number, _) | Self::Matrix(number, ..) | Self::Atomic(number) => {
                Some(*number)
            }
            Self::Array(element, _) => element.number(),
            _ => None,
        }
    }

    pub fn with(&self, number: Number) -> Self {
        match self {
            Self::Vector(_, size) => Self::Vector(number, *size),
            Self::Matrix(_, columns, rows) => Self::Matrix(number, *columns, *rows),
            Self::Array(element, length) => Self::Array(element.with(number).into(), *length),
            other => other.clone(),
        }
    }

    pub fn concrete(&self) -> Self {
        self.number().map_or_else(|| self.clone(), |number| self.with(number.concrete()))
    }

    pub fn is_abstract(&self) -> bool {
        self.number().is_some_and(|number| number != number.concrete())
    }

    /// False only where a value of `given` is sure not to be one of these.
    pub fn accepts(&self, given: &Self) -> bool {
        match (self, given) {
            (Self::Vector(to, a), Self::Vector(from, b)) => a == b && from.converts_to(*to),
            (Self::Matrix(to, ..), Self::Matrix(from, ..)) => {
                from.converts_to(*to) && *self == given.with(*to)
            }
            (Self::Array(to, a), Self::Array(from, b)) => {
                to.accepts(from)
                    && !matches!((a, b), (Length::Fixed(a), Length::Fixed(b)) if a != b)
            }
            (Self::Struct(a), Self::Struct(b)) => a == b || a.name.starts_with("__"),
            (Self::Pointer(_, to), Self::Pointer(_, from)) => to.accepts(from),
            (Self::Unknown, _)
            | (_, Self::Unknown)
            | (Self::Texture { .. }, Self::Texture { .. }) => true,
            _ => self == given,
        }
    }

    /// What an index gives.
    pub fn element(&self) -> Option<Self> {
        match self {
            Self::Vector(number, 2..) => Some((*number).into()),
            Self::Matrix(number, _, rows) => Some(Self::Vector(*number, *rows)),
            Self::Array(element, _) => Some((**element).clone()),
            Self::Unknown => Some(Self::Unknown),
            _ => None,
        }
    }

    pub fn depth(&self) -> u32 {
        match self {
            Self::Array(inner, _) | Self::Pointer(_, inner) => 1 + inner.depth(),
            Self::Struct(own) => own.depth,
            _ => 1,
        }
    }

    /// Whether it displays as WGSL that means it.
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
            Self::Struct(own) => own.has_halves,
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
            Self::Struct(own) => own.layout,
            Self::Pointer(..) | Self::Texture { .. } | Self::Unknown => {
                Layout { size: 4, align: 4 }
            }
        }
    }

    /// How many scalars and vectors it has, if it has nothing else, and at most `steps` parts in all.
    pub fn leaves(&self, steps: &mut u32) -> Option<u32> {
        *steps = steps.checked_sub(1)?;
        match self {
            Self::Vector(..) => Some(1),
            Self::Matrix(_, columns, _) => (0..*columns).map(|_| Self::U32.leaves(steps)).sum(),
            Self::Array(element, Length::Fixed(count)) => {
                (0..*count).map(|_| element.leaves(steps)).sum()
            }
            Self::Struct(own) if !own.name.starts_with("__") => {
                own.members.iter().map(|(_, ty)| ty.leaves(steps)).sum()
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
            Self::Struct(own) => f.write_str(&own.name),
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
