//! Reads calls of our collectives, and of WGSL's own subgroup functions.
//!
//! A call that needs a body is checked against its signature, and becomes a call of a stub in the
//! skeleton. One of WGSL's own that the target has becomes the matching SPIR-V instruction.

use super::{
    inference::Called,
    live_calls,
    lowering::{Lowering, View},
    names::{BUILTIN_FUNCTIONS, COMMUTATIVE, implied_argument, lane_op},
    signatures::{self, Generics, arity, split_stated_type, user_function_index},
    types::{Number, Space, Ty},
    uses::{Instance, Meaning, Passing, Use},
    value::{Held, Value},
};
use crate::{
    error::{Place, Result},
    find::Usage,
    header::functions::Slot,
    languages::wgsl::syntax::{Expression, Shape},
};
use spirv_group_builtins::{
    Holds, Id, LaneOp, MAGIC, Modifier, Operation, Scope, SubgroupOps, spirv::Op,
};

impl<'a> Lowering<'a> {
    /// Records a call that gets a body. `id` is its result in the skeleton.
    pub fn note_use(&mut self, call: &Expression, id: Id, meaning: Meaning<'a>, passing: Passing) {
        let text = &self.tree.text;
        let caller =
            self.function.as_ref().map(|caller| self.word(caller.declaration.name).to_owned());
        let place = Place { function: caller, ..text.origin.place(text.line(call.tokens.start)) };
        self.model.uses.push(Use { tokens: call.tokens.clone(), place, id, meaning, passing });
    }

    /// The result of a call. `None` if its name is not that of a collective.
    pub fn collective(
        &mut self,
        call: &Expression,
        arguments: &[Expression],
    ) -> Result<Option<Value>> {
        let Some(called) = self.choose_overload(call, arguments)? else { return Ok(None) };
        let (_, stated_type) = split_stated_type(self.word(call.tokens.start));
        let generics = self.infer(&called, stated_type)?;
        if called.is_builtin && generics.data == Ty::Unknown {
            self.model.uses_subgroups = true;
            return Ok(Some(self.anything(&Ty::Unknown)));
        }
        match self.native_operation(&called, &generics.data) {
            Some(op) => Ok(Some(self.native_call(&called, op, &generics.data))),
            None => self.call_of_body(&called, &generics).map(Some),
        }
    }

    /// Picks the overload that has this many arguments, and evaluates them.
    fn choose_overload<'e>(
        &mut self,
        call: &'e Expression,
        written: &'e [Expression],
    ) -> Result<Option<Called<'e>>> {
        let name = self.word(call.tokens.start);
        let (stem, _) = split_stated_type(name);
        let overloads = match (live_calls::overloads(stem), BUILTIN_FUNCTIONS.get(name)) {
            (Some(overloads), _) => &overloads[..],
            (None, Some(builtin)) => std::slice::from_ref(builtin),
            (None, None) => return Ok(None),
        };
        let implied = implied_argument(name, written.len());
        let count = written.len() + usize::from(implied.is_some());
        let Some(function) = overloads.iter().find(|overload| arity(overload) == count) else {
            let plural = if written.len() == 1 { "" } else { "s" };
            let cause = format!("does not take {} argument{plural}", written.len());
            return Err(self.misuse(call.tokens.start, &cause, overloads));
        };

        let mut arguments: Vec<&Expression> = written.iter().collect();
        let user_function = user_function_index(function).map(|index| arguments.remove(index));
        let commutative_operator = user_function
            .filter(|_| function.has_identity())
            .and_then(|argument| self.commutative_operator(argument));
        let mut values = Vec::new();
        for argument in &arguments {
            values.push(self.value(argument)?);
        }
        if implied.is_some() {
            // It is a ballot's predicate, or a quad swap's direction.
            let ty = if written.is_empty() { Ty::BOOL } else { Ty::U32 };
            values.push(Value::constant(ty, None));
        }
        let is_builtin = live_calls::overloads(stem).is_none();
        Ok(Some(Called {
            call,
            function,
            is_builtin,
            user_function: commutative_operator.or(user_function),
            commutes: commutative_operator.is_some(),
            arguments,
            implied,
            values,
        }))
    }

    /// The `combine` of an argument that is written as `commutative(combine)`.
    pub fn commutative_operator<'e>(&self, argument: &'e Expression) -> Option<&'e Expression> {
        let Shape::Call(template, inner) = &argument.shape else { return None };
        let is_promise = self.word(argument.tokens.start) == COMMUTATIVE && template.is_empty();
        inner.first().filter(|_| is_promise && inner.len() == 1)
    }

    /// The operation of one of WGSL's own calls, if the target has it and the call can stay.
    fn native_operation(&self, called: &Called, data: &Ty) -> Option<LaneOp> {
        let (scalar, sign) = data.number().unwrap_or(Number::U32).parts();
        let op = lane_op(called.function, scalar.class(), sign).filter(|_| called.is_builtin)?;
        let is_scan = called.function.marker.operation() != Some(Operation::Reduce);
        let usage = Usage { op, is_scan, scalar, sign, has_constant_lane: true };
        let target_lacks_it = self.lacking.is_some_and(|lacking| lacking.lacks(usage));
        let naga_lacks_it = op == LaneOp::Elect && !self.options.is_standard_wgsl();
        (op.opcode().is_some() && !target_lacks_it && !naga_lacks_it).then_some(op)
    }

    /// Lowers one of WGSL's own calls that stays as it is.
    fn native_call(&mut self, called: &Called, op: LaneOp, data: &Ty) -> Value {
        self.model.uses_subgroups = true;
        for (class, _, capability) in SubgroupOps::classes() {
            if class == SubgroupOps::BASIC || Some(class) == op.class() {
                self.out.capabilities.insert(capability);
            }
        }
        // Any argument after the data names a lane.
        for (argument, value) in called.arguments.iter().zip(&called.values).skip(1) {
            if value.ty != Ty::U32 {
                self.model.odd_lanes.push(argument.tokens.clone());
            }
        }
        let ty = signatures::result(called.function, data).unwrap_or(Ty::Unknown);
        if self.view == View::Language {
            return self.anything(&ty);
        }

        let mut operands = vec![self.out.word(Scope::Subgroup as u32)];
        if matches!(op, LaneOp::Fold(_)) {
            operands.push(called.function.operation() as u32);
        }
        // The lane of a broadcast must be a constant. Where its value is not known here, 0 stands for it.
        let known_or_zero = |value: &Value| {
            let is_unknown_constant = value.held == Held::Constant && value.fixed().is_none();
            if is_unknown_constant { Value::word(0) } else { value.clone() }
        };
        let values: Vec<Value> = called.values.iter().map(known_or_zero).collect();
        operands.extend(self.ids(&values));
        Value::computed(&ty, self.out.instruction(op.opcode().unwrap_or(Op::Nop), &ty, &operands))
    }

    /// Lowers a call that gets a body, as a call of a stub.
    fn call_of_body(&mut self, called: &Called, generics: &Generics) -> Result<Value> {
        let Called { call, function, .. } = *called;
        let operator = match called.user_function {
            Some(name) => {
                Some(self.user_function(name, &generics.data, function.has_identity())?)
            }
            None => None,
        };
        let parameters = signatures::parameters(function, generics);
        let arguments = self.converted_arguments(called, &parameters)?;
        let parameter_types: Vec<Ty> = parameters.iter().map(|(_, ty)| ty.clone()).collect();
        let result = signatures::result(function, &generics.data);

        let marker = if called.commutes {
            function.marker.with(Modifier::Commutes)
        } else {
            function.marker
        };
        let tag = [MAGIC, marker.0];
        let operator_id = operator.as_ref().map(|operator| operator.id);
        let stub = self.tagged_function(&parameter_types, result.as_ref(), tag, operator_id);
        let operands = [vec![stub.0], self.ids(&arguments)].concat();
        let result_type = result.clone().unwrap_or(Ty::Unknown);
        self.mark_line(call.tokens.start);
        let id = self.out.instruction(Op::FunctionCall, &result_type, &operands);

        let had_operator = operator.is_some();
        let passing = self.passing(
            &parameters,
            &called.arguments,
            &called.values,
            called.implied,
            had_operator,
        );
        let instance = Instance {
            function,
            marker,
            parameters: parameter_types.iter().map(Ty::to_string).collect(),
            result: result.map(|ty| ty.to_string()),
            operator: operator.map(|operator| operator.name),
        };
        let meaning = if called.is_builtin {
            Meaning::Polyfill(instance)
        } else {
            Meaning::Collective(instance)
        };
        self.note_use(call, id, meaning, passing);
        Ok(Value::computed(&result_type, id))
    }

    /// Checks each argument against its parameter, and gives it that parameter's type.
    fn converted_arguments(
        &self,
        called: &Called,
        parameters: &[(Slot, Ty)],
    ) -> Result<Vec<Value>> {
        let mut converted = Vec::new();
        for ((slot, ty), value) in parameters.iter().zip(&called.values) {
            // A length or an id may be signed, as it may in WGSL's own functions.
            let is_signed_word =
                *ty == Ty::U32 && slot.holds != Holds::Data && value.ty == Number::I32.into();
            let is_read_only = matches!(value.ty, Ty::Pointer(Space::ReadOnly, _));
            if is_read_only || !(is_signed_word || ty.accepts(&value.ty)) {
                let cause = format!("takes {ty} for `{}`, not {}", slot.name, value.ty);
                let overload = std::slice::from_ref(called.function);
                return Err(self.misuse(called.call.tokens.start, &cause, overload));
            }
            converted.push(value.clone().with_type(ty));
        }
        Ok(converted)
    }
}
