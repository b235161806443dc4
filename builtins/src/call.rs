//! A call site's signature: how the host holds the values that a collective takes and gives.

use crate::{
    catalogue::{
        Collective, Holds, Kind, MAX_ITEMS, Marker, Operand, Operation, Scalar, Scope, Sign, Type,
        Uniform, UserFunction,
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
    Open(OpenArray),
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

/// Scalars or vectors, as many as a specialisation constant says. It counts as one of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OpenArray {
    pub id: Id,
    pub length: Id,
    pub item: Id,
    pub ty: Type,
    pub sign: Sign,
}

impl Form {
    /// What it points to, or else itself.
    fn value(&self) -> &Self {
        if let Self::Pointer { to, .. } = self { to } else { self }
    }

    fn open(&self) -> Option<OpenArray> {
        if let Self::Open(array) = self.value() { Some(*array) } else { None }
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

/// The user's operator or comparator. It has two inputs and one output.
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
    /// The lanes of a subgroup may give a broadcast different ids. At subgroup scope the call
    /// then has a shuffle's meaning: each lane gets the value of the lane that it names.
    pub has_varying_id: bool,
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
            has_varying_id: false,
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
            let items = match (kind.user_function(), forms.first().map(Form::value)) {
                _ if !kind.takes_items() => 1,
                (None, _) => leaves.len(),
                (Some(UserFunction::Operator), _) => leaves.len() / forms.get(1)?.leaves().len(),
                (Some(UserFunction::Comparator), Some(Form::Composite { members, .. })) => {
                    members.len()
                }
                (Some(UserFunction::Comparator), _) => 1,
            };
            let call = Self {
                items: items.max(1) as u32,
                scopes: vec![scope],
                operations: vec![operation],
                ..Self::new(kind, ty, signature)
            };
            let exists = kind.scopes().contains(&scope) && kind.operations().contains(&operation);
            (exists
                && items.max(leaves.len() / items.max(1)) <= MAX_ITEMS as usize
                && call.is_well_typed())
            .then_some(call)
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
        // A Kernel's header passes booleans as words.
        let in_kernel =
            self.signature.inputs().any(|own| matches!(own.form, Form::Elements { .. }));
        let carried =
            |scalar| if in_kernel && scalar == Scalar::Bool { Scalar::I32 } else { scalar };
        self.kind.accepts(self.ty)
            && self.has_sound_open_arrays()
            && given.map(carried).eq(request.inputs().into_iter().map(carried))
            && self.signature.outputs().flat_map(Form::scalars).eq(request.outputs())
    }

    pub fn has_open_items(&self) -> bool {
        self.signature.parameters.first().is_some_and(|first| first.form.open().is_some())
    }

    /// Only a fold's items may be open, and its results for them must be the same array.
    fn has_sound_open_arrays(&self) -> bool {
        let (row, items) = (
            self.kind.row(),
            self.signature.parameters.first().and_then(|first| first.form.open()),
        );
        let open = self
            .signature
            .inputs()
            .map(|own| &own.form)
            .chain(self.signature.outputs())
            .map(Form::open);
        let operands = self.kind.inputs().into_iter().chain(row.outputs.iter().copied());
        let is_fold = row.inputs == [Operand::ITEMS] && self.kind.operator().is_some();
        match items {
            Some(_) => is_fold && open.eq(operands.map(|own| items.filter(|_| own.is_per_item))),
            None => open.flatten().next().is_none(),
        }
    }

    fn collective(&self, scope: Scope, operation: Operation) -> Collective {
        Collective { kind: self.kind, scope, operation, ty: self.ty, items: self.items }
    }

    /// The scalars of one item, if its type is the user's.
    pub fn custom(&self) -> Option<Vec<Scalar>> {
        self.item_of(0).filter(|_| self.kind.is_custom())
    }

    fn item_of(&self, input: usize) -> Option<Vec<Scalar>> {
        let mut scalars = self.signature.inputs().nth(input)?.form.scalars();
        scalars.truncate(scalars.len() / self.items as usize);
        Some(scalars)
    }

    /// By name, the values that each operand may have, of those that shape its body.
    pub fn named_constants(&self) -> impl Iterator<Item = (&'static str, BTreeSet<u32>)> {
        let inputs = if self.constants.is_empty() { Vec::new() } else { self.kind.inputs() };
        let given = inputs.into_iter().filter(Operand::is_coordinate).zip(&self.constants);
        let shapes =
            |own: &Operand| own.uniform == Uniform::Always || own.name == Operand::LENGTH.name;
        given.filter_map(move |(operand, values)| {
            Some((operand.name, values.clone().filter(|_| shapes(&operand))?))
        })
    }

    pub fn request(&self, scope: Scope, operation: Operation) -> Request {
        Request {
            collective: self.collective(scope, operation),
            custom: self.custom(),
            payload: self
                .kind
                .row()
                .inputs
                .iter()
                .position(|own| own.holds == Holds::Payload)
                .and_then(|at| self.item_of(at)),
            constants: self.named_constants().collect(),
            has_open_items: self.has_open_items(),
            reach: if scope == Scope::Subgroup { self.reach } else { Reach::Workgroup },
            has_varying_id: self.has_varying_id && scope == Scope::Subgroup,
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
