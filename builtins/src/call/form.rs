//! How the host, which is the user's module, holds the values that a call takes and returns.

use crate::catalogue::{Scalar, Sign, Type};

/// Names a type, function or value of the host. In SPIR-V it is an id, and in WGSL a table's key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(pub u32);

/// One of the host's types. Bodies see only its scalars, in order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// A scalar or a vector.
    Plain {
        id: Id,
        ty: Type,
        sign: Sign,
    },
    /// A structure, an array or a matrix.
    Composite {
        id: Id,
        members: Vec<Form>,
    },
    Open(OpenArray),
    Pointer {
        id: Id,
        to: Box<Form>,
    },
    /// A Kernel's pointer, of any type, to `count` consecutive scalars.
    Elements {
        id: Id,
        scalar: Scalar,
        count: u32,
    },
}

/// An array of scalars or vectors whose length is a specialisation constant. Wherever a form's
/// scalars are listed, it stands for a single one of its items.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OpenArray {
    pub id: Id,
    pub length: Id,
    pub item: Id,
    pub ty: Type,
    pub sign: Sign,
}

impl Form {
    pub(super) fn pointee_or_self(&self) -> &Self {
        if let Self::Pointer { to, .. } = self { to } else { self }
    }

    pub(crate) fn open_array(&self) -> Option<OpenArray> {
        if let Self::Open(array) = self.pointee_or_self() { Some(*array) } else { None }
    }

    pub fn id(&self) -> Id {
        let (Self::Plain { id, .. }
        | Self::Composite { id, .. }
        | Self::Open(OpenArray { id, .. })
        | Self::Pointer { id, .. }
        | Self::Elements { id, .. }) = self;
        *id
    }

    pub fn is_pointer(&self) -> bool {
        matches!(self, Self::Pointer { .. } | Self::Elements { .. })
    }

    /// The scalars and vectors that it is made of.
    pub fn leaves(&self) -> Vec<(Type, Sign)> {
        match self {
            Self::Plain { ty, sign, .. } | Self::Open(OpenArray { ty, sign, .. }) => {
                vec![(*ty, *sign)]
            }
            Self::Composite { members, .. } => members.iter().flat_map(Self::leaves).collect(),
            Self::Pointer { to, .. } => to.leaves(),
            Self::Elements { scalar, count, .. } => {
                vec![((*scalar).into(), Sign::Unsigned); *count as usize]
            }
        }
    }

    pub fn scalars(&self) -> Vec<Scalar> {
        self.leaves().into_iter().flat_map(|(ty, _)| ty.scalars()).collect()
    }
}

/// What an operand is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Scope,
    Operation,
    Data,
    /// Integers of any width, which give coordinates, a distance, a length or a range of bits.
    Index,
    /// A pointer through which a result is stored.
    Result,
    /// A pointer to data that a result then replaces.
    Updated,
    /// A boolean that is false in an invocation that has returned. It is always the last parameter.
    Live,
}

impl Role {
    pub fn is_input(self) -> bool {
        matches!(self, Self::Data | Self::Index | Self::Updated | Self::Live)
    }

    pub fn is_output(self) -> bool {
        matches!(self, Self::Result | Self::Updated)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Parameter {
    pub role: Role,
    pub form: Form,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    pub parameters: Vec<Parameter>,
    /// The return value, which is the first output. Without one, every output goes through a parameter.
    pub result: Option<Form>,
}

impl Signature {
    pub fn inputs(&self) -> impl Iterator<Item = &Parameter> {
        self.parameters.iter().filter(|parameter| parameter.role.is_input())
    }

    pub fn outputs(&self) -> impl Iterator<Item = &Form> {
        let parameters = self.parameters.iter().filter(|parameter| parameter.role.is_output());
        self.result.iter().chain(parameters.map(|parameter| &parameter.form))
    }
}

/// The user's operator or comparator. It has two inputs and one output.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Combiner {
    pub function: Id,
    pub signature: Signature,
    /// The type that it returns. If its output goes through a parameter, this may be anything.
    pub returns: Id,
}
