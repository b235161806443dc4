//! A call of a collective, checked against the catalogue.

use super::form::{Combiner, Form, Id, Parameter, Role, Signature};
use crate::{
    catalogue::{
        Choices, Class, Collective, Family, Holds, Kind, MAX_ITEMS, Marker, Modifier, Operand,
        Operation, ReturnedInvocations, Scalar, Scope, Type, Uniform, UserFunction,
    },
    request::{Reach, Request},
};
use std::collections::BTreeSet;

/// A call site. A scope or an operation that is a constant is no longer among its parameters.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    pub kind: Kind,
    pub ty: Type,
    pub items: u32,
    /// The scopes that it may have. If there are several, a parameter decides at run time.
    pub scopes: Vec<Scope>,
    /// The same for its operation.
    pub operations: Vec<Operation>,
    pub signature: Signature,
    pub combiner: Option<Combiner>,
    /// For each coordinate, the values that it may have, if they are all constants.
    pub constants: Vec<Option<BTreeSet<u32>>>,
    /// For each coordinate, whether its values are all constants or specialisation constants.
    pub are_settled: Vec<bool>,
    pub reach: Reach,
    /// The lanes of a subgroup may give different ids, or values of `k` or `bits`. Each lane then
    /// gets the result for its own, so a broadcast has a shuffle's meaning.
    pub has_varying_operand: bool,
    /// The user has promised that their operator commutes.
    pub commutes: bool,
}

/// The role of a marked call's argument number `position`.
fn role_of(kind: Kind, position: usize, form: &Form, in_place: bool) -> Role {
    let is_also_output = |input: &Operand| {
        input.is_per_item && kind.row().outputs.iter().any(|output| output.name == input.name)
    };
    match (kind.inputs().get(position), form.is_pointer()) {
        (Some(input), true) if in_place && is_also_output(input) => Role::Updated,
        (Some(input), _) if !input.is_coordinate() => Role::Data,
        (_, true) => Role::Result,
        (_, false) => Role::Index,
    }
}

/// The number of items in a marked call's first argument, which has `leaves` scalars and vectors.
fn item_count(kind: Kind, forms: &[Form], leaves: usize) -> Option<usize> {
    if !kind.takes_items() {
        return Some(1);
    }
    Some(match (kind.user_function(), forms.first().map(Form::pointee_or_self)) {
        (None, _) => leaves,
        // The second argument is the identity, which has the type of one item.
        (Some(UserFunction::Operator), _) => leaves / forms.get(1)?.leaves().len(),
        (Some(UserFunction::Comparator), Some(Form::Composite { members, .. })) => members.len(),
        (Some(UserFunction::Comparator), _) => 1,
    })
}

impl Call {
    /// A call that may have every scope and operation of its kind.
    pub fn new(kind: Kind, ty: Type, signature: Signature) -> Self {
        Self {
            kind,
            ty,
            items: 1,
            scopes: kind.scopes().to_vec(),
            operations: kind.operations().to_vec(),
            signature,
            combiner: None,
            constants: Vec::new(),
            are_settled: Vec::new(),
            reach: Reach::of(kind),
            has_varying_operand: false,
            commutes: false,
        }
    }

    /// A call with a marker's scope, operation and modifiers, if its kind has that scope and operation.
    pub fn marked(marker: Marker, kind: Kind, ty: Type, signature: Signature) -> Option<Self> {
        let scope = marker.scope().filter(|scope| kind.scopes().contains(scope))?;
        let operation =
            marker.operation().filter(|operation| kind.operations().contains(operation))?;
        Some(Self {
            scopes: vec![scope],
            operations: vec![operation],
            commutes: marker.has(Modifier::Commutes),
            ..Self::new(kind, ty, signature)
        })
    }

    /// The call that a marker means with arguments of these forms, if they suit it.
    ///
    /// The inputs come first, and then pointers for the outputs, each in the catalogue's order. With
    /// `in_place`, an input that is a pointer also receives the output of the same name. One more
    /// boolean after them all is a live flag.
    pub fn of_marker(
        marker: Marker,
        forms: &[Form],
        result: Option<Form>,
        in_place: bool,
    ) -> Option<Self> {
        Self::without_live_flag(marker, forms, result.clone(), in_place).or_else(|| {
            let (flag, others) = forms.split_last().filter(|(last, _)| !last.is_pointer())?;
            let call = Self::without_live_flag(marker, others, result, in_place)?;
            Some(call.with_live_flag(flag.clone())).filter(Self::is_well_typed)
        })
    }

    fn without_live_flag(
        marker: Marker,
        forms: &[Form],
        result: Option<Form>,
        in_place: bool,
    ) -> Option<Self> {
        let leaves = forms.first().or(result.as_ref())?.leaves();
        let &(ty, sign) = leaves.first()?;
        marker.kinds(ty.scalar.class(), sign).into_iter().find_map(|kind| {
            let parameter = |(position, form): (usize, &Form)| Parameter {
                role: role_of(kind, position, form, in_place),
                form: form.clone(),
            };
            let parameters = forms.iter().enumerate().map(parameter).collect();
            let signature = Signature { parameters, result: result.clone() };
            let items = item_count(kind, forms, leaves.len())?.max(1);
            let leaves_per_item = leaves.len() / items;
            if items.max(leaves_per_item) > MAX_ITEMS as usize {
                return None;
            }
            let call = Self { items: items as u32, ..Self::marked(marker, kind, ty, signature)? };
            call.is_well_typed().then_some(call)
        })
    }

    /// The same call with one more parameter, a boolean of this form, which is false in the
    /// invocations that have returned. The kind must be `ReturnedInvocations::Masked`.
    ///
    /// Those invocations' items count as absent, and may hold anything. Their uniform operands and
    /// the identity of a user's operator must still be right. In a Kernel their other pointers may be
    /// null, so there they get only the result that is returned by value.
    #[must_use]
    pub fn with_live_flag(mut self, form: Form) -> Self {
        self.signature.parameters.push(Parameter { role: Role::Live, form });
        self
    }

    pub fn has_live_flag(&self) -> bool {
        self.signature.parameters.last().is_some_and(|last| last.role == Role::Live)
    }

    /// Whether its operands and results have the types that its kind takes.
    pub fn is_well_typed(&self) -> bool {
        let request = self.request(self.scopes[0], self.operations[0]);
        // An index may be an integer of any width.
        let given = self.signature.inputs().flat_map(|parameter| {
            parameter.form.scalars().into_iter().map(|scalar| {
                let is_index = parameter.role == Role::Index && scalar.class() == Class::Integer;
                if is_index { Scalar::I32 } else { scalar }
            })
        });
        // A Kernel's header passes booleans as words.
        let is_from_kernel = self
            .signature
            .inputs()
            .any(|parameter| matches!(parameter.form, Form::Elements { .. }));
        let as_passed =
            |scalar| if is_from_kernel && scalar == Scalar::Bool { Scalar::I32 } else { scalar };

        let inputs_match = given.map(as_passed).eq(request.inputs().into_iter().map(as_passed));
        let received = self.signature.outputs().flat_map(Form::scalars);
        let outputs_match =
            received.map(as_passed).eq(request.outputs().into_iter().map(as_passed));
        let allows_flag = self.kind.returned_invocations() == ReturnedInvocations::Masked;
        self.kind.accepts(self.ty)
            && (allows_flag || !self.has_live_flag())
            && self.has_valid_open_arrays()
            && inputs_match
            && outputs_match
    }

    /// Whether the number of its items is a specialisation constant.
    pub fn has_open_items(&self) -> bool {
        self.open_item_count().is_some()
    }

    /// The specialisation constant that gives the number of its items, if one does.
    pub fn open_item_count(&self) -> Option<Id> {
        Some(self.signature.parameters.first()?.form.open_array()?.length)
    }

    /// If a call's items are an open array, then everything that it has for each item must be one of
    /// the same length. Nothing else may be open.
    fn has_valid_open_arrays(&self) -> bool {
        let inputs = self.signature.inputs().filter(|parameter| parameter.role != Role::Live);
        let input_forms = inputs.map(|parameter| &parameter.form);
        let given: Vec<_> =
            input_forms.chain(self.signature.outputs()).map(Form::open_array).collect();
        let first = self.signature.parameters.first();
        let Some(items) = first.and_then(|first| first.form.open_array()) else {
            return given.iter().all(Option::is_none);
        };
        let row = self.kind.row();
        let is_plain_fold = row.inputs == [Operand::ITEMS] || self.kind.reduces_each();
        let is_built_in_fold = is_plain_fold && self.kind.operator().is_some();
        let combines_nothing =
            row.choices == Choices::None && self.kind.family() != Some(Family::Compact);
        let takes_open_items = is_built_in_fold || self.kind.keys().is_some() || combines_nothing;
        let operands = self.kind.inputs().into_iter().chain(row.outputs.iter().copied());
        let expected_lengths = operands.map(|operand| operand.is_per_item.then_some(items.length));
        // A fold's results replace its items, so they must have the very same type.
        let keeps_type = !is_built_in_fold || given.iter().flatten().all(|array| *array == items);
        takes_open_items
            && keeps_type
            && given.iter().map(|array| array.map(|array| array.length)).eq(expected_lengths)
    }

    fn collective(&self, scope: Scope, operation: Operation) -> Collective {
        Collective { kind: self.kind, scope, operation, ty: self.ty, items: self.items }
    }

    /// The scalars of one item, if its type is the user's own.
    pub fn custom(&self) -> Option<Vec<Scalar>> {
        self.item_scalars(0).filter(|_| self.kind.is_custom())
    }

    /// The scalars of one item of the input that has this number.
    fn item_scalars(&self, input: usize) -> Option<Vec<Scalar>> {
        let mut scalars = self.signature.inputs().nth(input)?.form.scalars();
        scalars.truncate(scalars.len() / self.items as usize);
        Some(scalars)
    }

    /// The names and possible values of the constant operands that a plan may depend on.
    pub fn named_constants(&self) -> impl Iterator<Item = (&'static str, BTreeSet<u32>)> {
        let inputs = if self.constants.is_empty() { Vec::new() } else { self.kind.inputs() };
        let coordinates = inputs.into_iter().filter(Operand::is_coordinate);
        coordinates.zip(&self.constants).filter_map(|(operand, values)| {
            // A polyfill's cluster size is a length, though the catalogue does not call it uniform.
            let shapes_plan =
                operand.uniform == Uniform::Always || operand.name == Operand::LENGTH.name;
            values.clone().filter(|_| shapes_plan).map(|values| (operand.name, values))
        })
    }

    fn settled_names(&self) -> BTreeSet<&'static str> {
        let coordinates = self.kind.inputs().into_iter().filter(Operand::is_coordinate);
        let settled = coordinates.zip(&self.are_settled).filter(|(_, is_settled)| **is_settled);
        settled.map(|(operand, _)| operand.name).collect()
    }

    /// What it asks for when it has this scope and operation.
    pub fn request(&self, scope: Scope, operation: Operation) -> Request {
        let payload_input =
            self.kind.row().inputs.iter().position(|input| input.holds == Holds::Payload);
        Request {
            collective: self.collective(scope, operation),
            custom: self.custom(),
            payload: payload_input.and_then(|input| self.item_scalars(input)),
            constants: self.named_constants().collect(),
            settled: self.settled_names(),
            has_open_items: self.has_open_items(),
            reach: if scope == Scope::Subgroup { self.reach } else { Reach::Workgroup },
            has_varying_operand: self.has_varying_operand && scope == Scope::Subgroup,
            commutes: self.commutes,
            has_live_flag: self.has_live_flag(),
        }
    }

    /// Every collective that the site may turn out to be at run time.
    pub fn collectives(&self) -> impl Iterator<Item = Collective> {
        self.scopes.iter().flat_map(move |&scope| {
            self.operations.iter().map(move |&operation| self.collective(scope, operation))
        })
    }

    pub fn requests(&self) -> impl Iterator<Item = Request> {
        self.collectives().map(|collective| self.request(collective.scope, collective.operation))
    }
}
