//! A call site's signature: how the host holds the values that a collective takes and gives.

use crate::{
    catalogue::{
        Collective, Kind, MAX_ITEMS, Marker, Operand, Operation, Scalar, Scope, Sign, Type,
    },
    request::{Reach, Request},
};
use std::collections::BTreeSet;

/// Names something of the host's: in SPIR-V by its id, and in WGSL by its place in a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(pub u32);

/// A type of the host's. Bodies see only its scalars, in order.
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
    Pointer {
        id: Id,
        to: Box<Form>,
    },
    /// A Kernel's pointer, of whatever type, to `count` scalars in a row.
    Elements {
        id: Id,
        scalar: Scalar,
        count: u32,
    },
}

impl Form {
    pub fn id(&self) -> Id {
        let (Self::Plain { id, .. }
        | Self::Composite { id, .. }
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
            Self::Plain { ty, sign, .. } => vec![(*ty, *sign)],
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
    /// Words of any width: coordinates, a distance, a length or a range of bits.
    Index,
    /// Where to store a result.
    Result,
    /// Both data and a result.
    Updated,
}

impl Role {
    pub fn is_input(self) -> bool {
        matches!(self, Self::Data | Self::Index | Self::Updated)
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
    /// The first output, unless a parameter takes that too.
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

/// The user's function for a custom fold. It has two inputs and one output.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Combiner {
    pub function: Id,
    pub signature: Signature,
    /// Its own result type, which may carry nothing.
    pub returns: Id,
}

/// A call site, with its constant scope and operation already taken out.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    pub kind: Kind,
    pub ty: Type,
    pub items: u32,
    /// What each may be. With more than one, a parameter decides.
    pub scopes: Vec<Scope>,
    pub operations: Vec<Operation>,
    pub signature: Signature,
    pub combiner: Option<Combiner>,
    /// For each coordinate, the values that it may have, if they are all constants.
    pub constants: Vec<Option<BTreeSet<u32>>>,
    pub reach: Reach,
}

impl Call {
    /// With every scope and operation that the kind has.
    pub fn new(kind: Kind, ty: Type, signature: Signature) -> Self {
        let (scopes, operations) = (kind.scopes().to_vec(), kind.operations().to_vec());
        Self {
            kind,
            ty,
            items: 1,
            scopes,
            operations,
            signature,
            combiner: None,
            constants: Vec::new(),
            reach: Reach::of(kind),
        }
    }

    /// The call that a marker means with these operands, if they suit it.
    ///
    /// The inputs come first and then pointers for the outputs, each in the catalogue's order. A
    /// pointer among the inputs also takes the next output, if `in_place`.
    pub fn of_marker(
        marker: Marker,
        forms: &[Form],
        result: Option<Form>,
        in_place: bool,
    ) -> Option<Self> {
        let leaves = forms.first().or(result.as_ref())?.leaves();
        let &(ty, sign) = leaves.first()?;
        let (scope, operation) = (marker.scope()?, marker.operation()?);
        marker.kinds(ty.scalar.class(), sign).into_iter().find_map(|kind| {
            let (inputs, outputs) = (kind.inputs(), kind.row().outputs);
            let parameter = |(at, form): (usize, &Form)| {
                let is_updated = |input: &Operand| {
                    input.is_per_item && outputs.iter().any(|own| own.name == input.name)
                };
                let role = match (inputs.get(at), form.is_pointer()) {
                    (Some(input), false) if input.is_coordinate() => Role::Index,
                    (Some(input), true) if in_place && is_updated(input) => Role::Updated,
                    (Some(input), _) if !input.is_coordinate() => Role::Data,
                    (_, true) => Role::Result,
                    (_, false) => Role::Index,
                };
                Parameter { role, form: form.clone() }
            };
            let signature = Signature {
                parameters: forms.iter().enumerate().map(parameter).collect(),
                result: result.clone(),
            };
            let call = Self {
                items: if kind.takes_items() { leaves.len() as u32 } else { 1 },
                scopes: vec![scope],
                operations: vec![operation],
                ..Self::new(kind, ty, signature)
            };
            let exists = kind.scopes().contains(&scope) && kind.operations().contains(&operation);
            (exists && leaves.len() <= MAX_ITEMS as usize && call.is_well_typed()).then_some(call)
        })
    }

    /// Whether its operands and results are those of its kind.
    pub fn is_well_typed(&self) -> bool {
        let request = self.request(self.scopes[0], self.operations[0]);
        let given = self.signature.inputs().flat_map(|Parameter { role, form }| {
            let is_index =
                |scalar: Scalar| *role == Role::Index && scalar.class() == Scalar::I32.class();
            form.scalars()
                .into_iter()
                .map(move |scalar| if is_index(scalar) { Scalar::I32 } else { scalar })
        });
        self.kind.accepts(self.ty)
            && given.eq(request.inputs())
            && self.signature.outputs().flat_map(Form::scalars).eq(request.outputs())
    }

    fn collective(&self, scope: Scope, operation: Operation) -> Collective {
        Collective { kind: self.kind, scope, operation, ty: self.ty, items: self.items }
    }

    /// The scalars of one item, if its type is the user's.
    pub fn custom(&self) -> Option<Vec<Scalar>> {
        let mut scalars =
            self.signature.inputs().next().filter(|_| self.kind.is_custom())?.form.scalars();
        scalars.truncate(scalars.len() / self.items as usize);
        Some(scalars)
    }

    pub fn request(&self, scope: Scope, operation: Operation) -> Request {
        Request {
            collective: self.collective(scope, operation),
            custom: self.custom(),
            lengths: self.constants.first().filter(|_| self.kind.has_length()).cloned().flatten(),
            reach: if scope == Scope::Subgroup { self.reach } else { Reach::Workgroup },
        }
    }

    /// Everything that the site may turn out to be.
    pub fn collectives(&self) -> impl Iterator<Item = Collective> {
        let in_scope = move |&scope| {
            self.operations.iter().map(move |&operation| self.collective(scope, operation))
        };
        self.scopes.iter().flat_map(in_scope)
    }

    pub fn requests(&self) -> impl Iterator<Item = Request> {
        self.collectives().map(|own| self.request(own.scope, own.operation))
    }
}
