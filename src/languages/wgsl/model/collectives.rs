//! Calls of collectives. Each is checked against its signature, and calls a stub in the skeleton.

use super::{
    lowering::{Lowering, Named, View},
    names::{OURS, OWN, implied_argument, lane_op},
    signatures::{arity, function_place, parameters, result, signature, stated_type},
    types::{Length, Number, Space, Ty},
    uses::{Adapter, Instance, Meaning, Piece, Use},
    value::{Held, Value},
};
use crate::{
    error::{Error, Place, Result},
    find::Usage,
    header::functions::Function,
    languages::wgsl::syntax::{Expression, Shape},
};
use spirv_group_builtins::{
    Class, Holds, Id, LaneOp, MAGIC, MAX_ITEMS, Operation, Scope, SubgroupOps, Type, WgslWriter,
    spirv::{Op, StorageClass},
};

/// A call, once its overload is known.
struct Called<'b> {
    call: &'b Expression,
    function: &'static Function,
    /// Without a custom fold's function.
    arguments: Vec<&'b Expression>,
    values: Vec<Value>,
}

impl<'a> Lowering<'a> {
    pub fn note_use(
        &mut self,
        call: &Expression,
        id: Id,
        meaning: Meaning<'a>,
        (pieces, adapter): (Option<Vec<Piece>>, Option<Adapter>),
    ) {
        let (text, function) = (
            &self.tree.text,
            self.function.as_ref().map(|own| self.word(own.declaration.name).to_owned()),
        );
        let place = Place { function, ..text.origin.place(text.line(call.tokens.start)) };
        self.model.uses.push(Use {
            tokens: call.tokens.clone(),
            place,
            id,
            meaning,
            pieces,
            adapter,
        });
    }

    fn misuse(&self, token: usize, cause: &str, overloads: &[Function]) -> Error {
        let name = self.word(token);
        let all: Vec<String> = overloads.iter().map(|own| signature(name, own)).collect();
        self.tree
            .text
            .error(token, format!("`{name}` {cause}"))
            .with_help(format!("call it as {}", all.join("\n           or ")))
    }

    /// `None` if the name is no collective's.
    pub fn collective(&mut self, call: &Expression, all: &[Expression]) -> Result<Option<Value>> {
        let (token, name) = (call.tokens.start, self.word(call.tokens.start));
        let ((stem, stated), implied) = (stated_type(name), implied_argument(name, all.len()));
        let (overloads, is_own) = match (OURS.get(stem), OWN.get(name)) {
            (Some(overloads), _) => (&overloads[..], false),
            (None, Some(own)) => (std::slice::from_ref(own), true),
            (None, None) => return Ok(None),
        };
        let function =
            overloads.iter().find(|own| arity(own) == all.len() + usize::from(implied.is_some()));
        let plural = if all.len() == 1 { "" } else { "s" };
        let function = function.ok_or_else(|| {
            self.misuse(token, &format!("does not take {} argument{plural}", all.len()), overloads)
        })?;
        let mut arguments: Vec<&Expression> = all.iter().collect();
        let combine = function_place(function).map(|at| arguments.remove(at));
        let mut values = arguments.iter().map(|own| self.value(own)).collect::<Result<Vec<_>>>()?;
        values.extend(
            implied.map(|_| Value::constant(if all.is_empty() { Ty::BOOL } else { Ty::U32 }, None)),
        );
        let called = Called { call, function, arguments, values };
        let (data, items) = self.data_type(&called, stated, combine)?;
        let (scalar, sign) = data.number().unwrap_or(Number::U32).parts();
        let is_scan = function.marker.operation() != Some(Operation::Reduce);
        // naga has no election.
        let is_lacking = |op| {
            self.lacking.is_some_and(|own| {
                own.lacks(Usage { op, is_scan, scalar, sign, has_constant_lane: true })
            }) || op == LaneOp::Elect && !self.options.is_standard_wgsl()
        };
        if is_own && data == Ty::Unknown {
            self.model.uses_subgroups = true;
            return Ok(Some(self.anything(&Ty::Unknown)));
        }
        if let Some(op) = lane_op(function, scalar.class(), sign)
            .filter(|op| is_own && op.opcode().is_some() && !is_lacking(*op))
        {
            return Ok(Some(self.native(&called, op, &data)));
        }
        let operator = combine
            .map(|named| self.operator(named, &data, function.has_identity()))
            .transpose()?;
        self.site(called, (data, items), operator, (is_own, implied)).map(Some)
    }

    /// A call's `T` and `K`.
    fn data_type(
        &self,
        called: &Called,
        stated: Option<Ty>,
        combine: Option<&Expression>,
    ) -> Result<(Ty, u32)> {
        let Called { call, function, values, .. } = called;
        let misuse =
            |cause: String| self.misuse(call.tokens.start, &cause, std::slice::from_ref(function));
        let pointee = |value: &Value| {
            if let Ty::Pointer(_, to) = &value.ty { Some((**to).clone()) } else { None }
        };
        let (data, items) = match (function.slots.first(), values.first()) {
            (Some(slot), _) if slot.holds == Holds::Bool => return Ok((Ty::BOOL, 1)),
            (Some(slot), Some(first)) if !slot.is_array => {
                let by_operator =
                    combine.and_then(|own| match self.lookup(self.word(own.tokens.start))? {
                        Named::Function(function) => function.result.clone(),
                        _ => None,
                    });
                let gives_data =
                    function.slots.last().is_some_and(|last| last.holds == Holds::Data);
                let by_others =
                    || by_operator.or(values.last().filter(|_| gives_data).and_then(pointee));
                (
                    stated
                        .or_else(|| by_others().filter(|_| first.ty.is_abstract()))
                        .unwrap_or(first.ty.concrete()),
                    1,
                )
            }
            (Some(_), Some(first)) => match pointee(first).unwrap_or(first.ty.concrete()) {
                Ty::Array(item, Length::Fixed(count @ ..=MAX_ITEMS)) => ((*item).clone(), count),
                Ty::Array(_, Length::Fixed(count)) => {
                    return Err(misuse(format!("takes at most {MAX_ITEMS} items, not {count}")));
                }
                other => {
                    return Err(misuse(format!("takes an array of a fixed length, not {other}")));
                }
            },
            _ => return Ok((Ty::U32, 1)),
        };
        let takes = match data {
            _ if function.is_custom() => data
                .leaves(&mut (4 * MAX_ITEMS))
                .is_some_and(|count| (1..=MAX_ITEMS).contains(&count)),
            Ty::Vector(number, size) => {
                let (scalar, sign) = number.parts();
                function
                    .marker
                    .kinds(scalar.class(), sign)
                    .iter()
                    .any(|kind| kind.accepts(Type::vector(scalar, size)))
            }
            _ => {
                data == Ty::Unknown
                    && OWN.contains_key(self.word(call.tokens.start))
                    && !self.options.polyfills()
            }
        };
        match (takes, &data) {
            (true, _) => Ok((data, items)),
            (_, Ty::Unknown) => {
                Err(misuse("has a value whose type the linker cannot work out".to_owned())
                    .with_help("give it one with `let x: T = ...;`"))
            }
            _ if function.is_custom() => Err(misuse(format!(
                "takes a type of at most {MAX_ITEMS} scalars and vectors, not {data}"
            ))),
            _ => Err(misuse(format!("does not take this type, {data}"))),
        }
    }

    /// One of WGSL's own that stays as it is.
    fn native(&mut self, called: &Called, op: LaneOp, data: &Ty) -> Value {
        let ty = result(called.function, data).unwrap_or(Ty::Unknown);
        self.model.uses_subgroups = true;
        let classes = SubgroupOps::classes()
            .filter(|(class, ..)| *class == SubgroupOps::BASIC || Some(*class) == op.class());
        self.out.capabilities.extend(classes.map(|(.., capability)| capability));
        let lanes = called
            .arguments
            .iter()
            .zip(&called.values)
            .skip(1)
            .filter(|(_, value)| value.ty != Ty::U32);
        self.model.odd_lanes.extend(lanes.map(|(argument, _)| argument.tokens.clone()));
        if self.view == View::Language {
            return self.anything(&ty);
        }
        let operation = op
            .operator()
            .filter(|_| matches!(op, LaneOp::Fold(_)))
            .map(|_| called.function.marker.operation().unwrap_or(Operation::Reduce));
        let head = [self.out.word(Scope::Subgroup as u32)]
            .into_iter()
            .chain(operation.map(|own| own as u32));
        // WGSL has only constants for the lane of a broadcast.
        let values = called.values.iter().map(|own| {
            if own.held == Held::Constant && own.fixed().is_none() {
                Value::word(0)
            } else {
                own.clone()
            }
        });
        let operands: Vec<u32> = head.chain(self.ids(&values.collect::<Vec<_>>())).collect();
        Value::computed(&ty, self.out.instruction(op.opcode().unwrap_or(Op::Nop), &ty, &operands))
    }

    /// The id and the name of the user's operator, or else their comparator.
    fn operator(&mut self, named: &Expression, data: &Ty, folds: bool) -> Result<(Id, String)> {
        let (token, name) = (named.tokens.start, self.word(named.tokens.start));
        let gives = if folds { data } else { &Ty::BOOL };
        match self.lookup(name) {
            _ if !matches!(named.shape, Shape::Name(_)) => {}
            Some(Named::Function(own))
                if own.parameters == [data.clone(), data.clone()]
                    && own.result.as_ref() == Some(gives) =>
            {
                return Ok((own.id, name.to_owned()));
            }
            None if folds
                && matches!((name, data), ("min" | "max", Ty::Vector(number, _)) if number.class() != Class::Bool) =>
            {
                let wrapper = format!(
                    "{}{name}_{}",
                    WgslWriter::PREFIX,
                    data.to_string().replace(['<', '>'], "")
                );
                let source = format!(
                    "fn {wrapper}(a: {data}, b: {data}) -> {data} {{ return {name}(a, b); }}\n"
                );
                self.model.operators.insert(wrapper.clone(), source);
                let id = self.hollow_function(
                    &[data.clone(), data.clone()],
                    Some(data),
                    [u32::from(name == "max"), 0],
                    None,
                );
                self.out.say(Op::Name, &[id.0], &wrapper);
                return Ok((id, wrapper));
            }
            _ => {}
        }
        let (what, help) = match folds {
            true => ("operator", "`min`, `max`, or a function of your own: fn combine"),
            false => ("comparator", "a function of your own: fn less"),
        };
        let cause =
            format!("`{}` is no {what} for {data}", self.tree.text.spell(named.tokens.clone()));
        Err(self
            .tree
            .text
            .error(token, cause)
            .with_help(format!("name {help}(a: {data}, b: {data}) -> {gives}")))
    }

    /// A function that holds a pair of words and calls `operator`, and does nothing else.
    fn hollow_function(
        &mut self,
        parameters: &[Ty],
        result: Option<&Ty>,
        pair: [u32; 2],
        operator: Option<Id>,
    ) -> Id {
        let result = result.unwrap_or(&Ty::Unknown);
        let types = parameters.iter().chain([result]).map(|ty| self.out.ty(ty).0);
        let key: Vec<u32> = pair.into_iter().chain(operator.map(|id| id.0)).chain(types).collect();
        if let Some(id) = self.stubs.get(&key) {
            return *id;
        }
        let (caller, label) = (std::mem::take(&mut self.out.code), self.out.fresh());
        let id = self.out.instruction(Op::Function, result, &[0, 0]);
        parameters.iter().for_each(|ty| _ = self.out.instruction(Op::FunctionParameter, ty, &[]));
        self.out.statement(Op::Label, &[label.0]);
        let pair = self.construct(&Ty::Vector(Number::U32, 2), pair.map(Value::word).into());
        let operands = [StorageClass::Function as u32, self.out.id(&pair).0];
        self.out.instruction(
            Op::Variable,
            &self.pointer_type(Space::Function, &pair.ty),
            &operands,
        );
        operator
            .inspect(|operator| _ = self.out.instruction(Op::FunctionCall, result, &[operator.0]));
        self.out.statement(Op::Unreachable, &[]);
        self.out.statement(Op::FunctionEnd, &[]);
        let stub = std::mem::replace(&mut self.out.code, caller);
        self.out.functions.extend(stub);
        *self.stubs.entry(key).or_insert(id)
    }

    fn site(
        &mut self,
        called: Called,
        (data, items): (Ty, u32),
        operator: Option<(Id, String)>,
        (is_own, implied): (bool, Option<&'static str>),
    ) -> Result<Value> {
        let Called { call, function, arguments, values } = called;
        let payload = match values.get(1).map(|value| &value.ty) {
            Some(Ty::Pointer(_, to)) if let Ty::Array(item, _) = &**to => (**item).clone(),
            _ => Ty::U32,
        };
        let mut wanted = parameters(
            function,
            |holds| if holds == Holds::Data { data.clone() } else { payload.clone() },
            |ty| ty,
            |item| Ty::Array(item.into(), Length::Fixed(items)),
        );
        wanted
            .iter_mut()
            .filter(|(slot, _)| slot.is_output)
            .for_each(|(_, ty)| *ty = self.pointer_type(Space::Function, ty));
        let mut given = Vec::new();
        for ((slot, ty), value) in wanted.iter().zip(&values) {
            let is_signed_word =
                *ty == Ty::U32 && slot.holds != Holds::Data && value.ty == Number::I32.into();
            if !is_signed_word && !ty.accepts(&value.ty)
                || matches!(value.ty, Ty::Pointer(Space::ReadOnly, _))
            {
                let cause = format!("takes {ty} for `{}`, not {}", slot.name, value.ty);
                return Err(self.misuse(call.tokens.start, &cause, std::slice::from_ref(function)));
            }
            given.push(value.clone().with_type(ty));
        }
        let (types, gives) =
            (wanted.iter().map(|(_, ty)| ty.clone()).collect::<Vec<_>>(), result(function, &data));
        let stub = self.hollow_function(
            &types,
            gives.as_ref(),
            [MAGIC, function.marker.0],
            operator.as_ref().map(|(id, _)| *id),
        );
        let (operands, ty) =
            ([vec![stub.0], self.ids(&given)].concat(), gives.clone().unwrap_or(Ty::Unknown));
        self.mark_line(call.tokens.start);
        let id = self.out.instruction(Op::FunctionCall, &ty, &operands);
        let passing = self.passing(&wanted, &arguments, &values, implied, operator.is_some());
        let instance = Instance {
            function,
            parameters: types.iter().map(Ty::to_string).collect(),
            result: gives.map(|ty| ty.to_string()),
            operator: operator.map(|(_, name)| name),
        };
        self.note_use(
            call,
            id,
            if is_own { Meaning::Polyfill(instance) } else { Meaning::Collective(instance) },
            passing,
        );
        Ok(Value::computed(&ty, id))
    }
}
