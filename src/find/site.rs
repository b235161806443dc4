//! One place where a collective is used.

use crate::{
    error::{Error, Place, Result},
    module::{Instruction, Module},
};
use spirv_group_builtins::{
    Call, Class, Form, Id, Kind, Operation, Parameter, Role, Scope, Signature,
    spirv::{self, Op},
};

/// An instruction inside a function.
#[derive(Clone, Copy)]
pub struct Position<'a> {
    /// The number of the function that holds it.
    pub function: usize,
    pub instruction: Instruction<'a>,
    pub line: Option<Instruction<'a>>,
}

#[derive(Clone)]
pub struct Site<'a> {
    pub at: Position<'a>,
    pub symbol: Option<String>,
    pub call: Call,
    /// One for each of the call's parameters.
    pub arguments: Vec<Id>,
    /// For a read of one component of a built-in: which.
    pub component: Option<Id>,
}

impl Position<'_> {
    pub fn place(&self, module: &Module) -> Place {
        let callee = self
            .instruction
            .is(Op::FunctionCall)
            .then(|| module.name(self.instruction.id(3)))
            .flatten();
        let known = callee.and_then(|name| module.call_places.get(&name).cloned());
        let name = || module.function_name(module.functions[self.function].id);
        known.unwrap_or_else(|| {
            Place::new(Some(name()), self.line.and_then(|line| module.location(line)))
        })
    }

    /// An error in the input, whose message starts with the place.
    pub fn error(&self, module: &Module, rest: &str) -> Error {
        let place = self.place(module);
        Error::input(format!("{place} {rest}")).at(place)
    }

    pub(super) fn invalid(&self, module: &Module, kind: Kind, cause: &str) -> Error {
        self.error(module, &format!("uses Op{} with {cause}", kind.name()))
    }

    pub(super) fn bad_types(&self, module: &Module, kind: Kind) -> Error {
        self.invalid(module, kind, "operand types that it does not take").with_help(
            "the value and the result must have one type: a bool, an 8- to 64-bit integer, a \
             half, float or double, or a vector of them, of the class that the opcode names",
        )
    }
}

impl<'a> Site<'a> {
    /// For an instruction whose operands from word `first` on are its data and its coordinates.
    pub(super) fn of_operands(
        module: &Module,
        at: Position<'a>,
        kind: Kind,
        first: usize,
    ) -> Result<Self> {
        let arguments: Vec<Id> = at.instruction.from(first).iter().copied().map(Id).collect();
        let plain = |ty: Id| module.form(ty).filter(|form| matches!(form, Form::Plain { .. }));
        let call = || {
            let role =
                |place: usize| if place < kind.data_operands() { Role::Data } else { Role::Index };
            let parameter = |(place, id): (usize, &Id)| {
                Some(Parameter { role: role(place), form: plain(module.type_of(*id)?)? })
            };
            let parameters: Vec<Parameter> =
                arguments.iter().enumerate().map(parameter).collect::<Option<_>>()?;
            let coordinates = parameters.last().map_or(0, |last| last.form.scalars().len());
            let kind = if let Kind::Broadcast(_) = kind {
                Kind::Broadcast(coordinates.clamp(1, 3) as u8)
            } else {
                kind
            };
            let result = plain(at.instruction.id(1))?;
            let (ty, _) = parameters.first().map_or(&result, |data| &data.form).leaves()[0];
            Some(Call::new(kind, ty, Signature { parameters, result: Some(result) }))
                .filter(Call::is_well_typed)
        };
        let call = call().ok_or_else(|| at.bad_types(module, kind))?;
        Ok(Self { at, symbol: None, call, arguments, component: None })
    }

    /// For one of the catalogue's bare instructions.
    pub(super) fn of_instruction(module: &Module, at: Position<'a>, kind: Kind) -> Result<Self> {
        let instruction = at.instruction;
        let operation = if kind.takes_operation() { instruction.word(4) } else { 0 };
        let operation = operation_numbered(module, at, kind, operation)?;
        let first = 3 + usize::from(kind.takes_scope()) + usize::from(kind.takes_operation());
        let mut site = Self::of_operands(module, at, kind, first)?;
        site.call.operations = vec![operation];
        if kind.takes_scope() {
            let form = module.type_of(instruction.id(3)).and_then(|ty| module.form(ty));
            let is_integer = |form: &Form| matches!(form, Form::Plain { ty, .. } if ty.scalar.class() == Class::Integer && ty.components == 1);
            let form = form.filter(is_integer).ok_or_else(|| at.bad_types(module, kind))?;
            site.call.signature.parameters.push(Parameter { role: Role::Scope, form });
            site.arguments.push(instruction.id(3));
        }
        site.settled(module)
    }

    pub(super) fn of_call(
        module: &Module,
        at: Position<'a>,
        call: &Call,
        symbol: Option<String>,
    ) -> Result<Self> {
        let arguments: Vec<Id> = at.instruction.from(4).iter().copied().map(Id).collect();
        if arguments.len() != call.signature.parameters.len() {
            let cause =
                format!("{} arguments, not {}", arguments.len(), call.signature.parameters.len());
            return Err(at.invalid(module, call.kind, &cause));
        }
        Self { at, symbol, call: call.clone(), arguments, component: None }.settled(module)
    }

    /// Takes constant scopes and operations out of the arguments.
    fn settled(mut self, module: &Module) -> Result<Self> {
        let (call, at) = (&mut self.call, self.at);
        let given = std::mem::take(&mut call.signature.parameters)
            .into_iter()
            .zip(std::mem::take(&mut self.arguments));
        for (parameter, argument) in given {
            match (parameter.role, module.constant(argument)) {
                (Role::Scope, Some(n)) => {
                    call.scopes = vec![scope_numbered(module, at, call.kind, n)?]
                }
                (Role::Operation, Some(n)) => {
                    call.operations = vec![operation_numbered(module, at, call.kind, n)?]
                }
                _ => {
                    call.signature.parameters.push(parameter);
                    self.arguments.push(argument);
                }
            }
        }
        self.drop_settled_selectors();
        Ok(self)
    }

    /// A scope or an operation that has one possibility needs no argument.
    pub fn drop_settled_selectors(&mut self) {
        let call = &mut self.call;
        for (role, choices) in
            [(Role::Scope, call.scopes.len()), (Role::Operation, call.operations.len())]
        {
            let place = call.signature.parameters.iter().position(|own| own.role == role);
            if let Some(place) = place.filter(|_| choices == 1) {
                call.signature.parameters.remove(place);
                self.arguments.remove(place);
            }
        }
    }

    /// The arguments that the whole group must agree on, each with what to call it.
    pub fn uniform_arguments(&self) -> impl Iterator<Item = (&'static str, Id)> {
        let mut coordinates = 0..;
        let mut name = move |role| match role {
            Role::Scope => Some("scope"),
            Role::Operation => Some("operation"),
            Role::Index => self.call.kind.uniform_coordinate(coordinates.next()?),
            Role::Data | Role::Result | Role::Updated => None,
        };
        self.call
            .signature
            .parameters
            .iter()
            .zip(&self.arguments)
            .filter_map(move |(own, id)| Some((name(own.role)?, *id)))
    }

    /// As in "calls a workgroup reduction".
    pub fn action(&self, scope: Scope) -> String {
        if self.call.kind.lane_op().is_some() {
            return format!("uses Op{}", self.call.kind.name());
        }
        let what = self.call.kind.row().noun.unwrap_or(match self.call.operations[..] {
            [Operation::Reduce] => "reduction",
            [_] => "scan",
            _ => "reduction or scan",
        });
        let verb = if self.call.scopes.len() > 1 { "may call" } else { "calls" };
        format!("{verb} a {scope} {what}")
    }
}

fn scope_numbered(module: &Module, at: Position, kind: Kind, number: u32) -> Result<Scope> {
    kind.scopes().iter().copied().find(|scope| *scope as u32 == number).ok_or_else(|| {
        let name = spirv::Scope::from_u32(number).map_or(number.to_string(), |s| format!("{s:?}"));
        let allowed = kind.scopes().iter().map(|scope| format!("{scope:?} ({})", *scope as u32));
        at.invalid(module, kind, &format!("the unsupported scope {name}"))
            .with_help(format!("use {} scope", allowed.collect::<Vec<_>>().join(" or ")))
    })
}

pub(super) fn operation_numbered(
    module: &Module,
    at: Position,
    kind: Kind,
    number: u32,
) -> Result<Operation> {
    Operation::ALL.into_iter().find(|operation| *operation as u32 == number).ok_or_else(|| {
        let known = spirv::GroupOperation::from_u32(number);
        let name = known.map_or(number.to_string(), |operation| format!("{operation:?}"));
        at.invalid(module, kind, &format!("the unsupported group operation {name}")).with_help(
            "use Reduce, InclusiveScan or ExclusiveScan; for clusters, use ClusteredReduce on an \
             OpGroupNonUniform instruction, which has an operand for their size",
        )
    })
}
