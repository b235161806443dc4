//! A site: one place where a module uses a collective.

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
    /// The position in `Module::functions` of the function that contains it.
    pub function: usize,
    pub instruction: Instruction<'a>,
    /// The `OpLine` or `DebugLine` that gives its source line.
    pub line: Option<Instruction<'a>>,
}

/// One use of a collective. The linker replaces its instruction with a call of a generated body.
#[derive(Clone)]
pub struct Site<'a> {
    pub at: Position<'a>,
    /// The mangled name, if the site calls an import.
    pub symbol: Option<String>,
    /// Which collective it is, and its signature.
    pub call: Call,
    /// The value for each of the call's parameters.
    pub arguments: Vec<Id>,
    /// The index of the component, if the site loads one component of a built-in.
    pub component: Option<Id>,
}

impl Position<'_> {
    /// Where the instruction is in the user's source, for messages.
    pub fn place(&self, module: &Module) -> Place {
        if self.instruction.is(Op::FunctionCall)
            && let Some(callee) = module.name(self.instruction.id(3))
            && let Some(place) = module.call_places.get(&callee)
        {
            return place.clone();
        }
        let function = module.function_name(module.functions[self.function].id);
        let location = self.line.and_then(|line| module.location(line));
        Place::new(Some(function), location)
    }

    /// An error in the input. Its message is this position's place, followed by `rest`.
    pub fn error(&self, module: &Module, rest: &str) -> Error {
        let place = self.place(module);
        Error::input(format!("{place} {rest}")).at(place)
    }

    /// The error "... uses `kind` with `cause`".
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

/// The form of a scalar or vector type. `None` for any other type.
fn plain_form(module: &Module, ty: Id) -> Option<Form> {
    module.form(ty).filter(|form| matches!(form, Form::Plain { .. }))
}

fn is_integer_scalar(form: &Form) -> bool {
    let Form::Plain { ty, .. } = form else { return false };
    ty.scalar.class() == Class::Integer && ty.components == 1
}

/// The call that an instruction makes. `None` if the collective does not take these types.
fn call_of_operands(
    module: &Module,
    mut kind: Kind,
    result_type: Id,
    arguments: &[Id],
) -> Option<Call> {
    let mut parameters = Vec::new();
    for (index, &argument) in arguments.iter().enumerate() {
        let role = if index < kind.data_operands() { Role::Data } else { Role::Index };
        let form = plain_form(module, module.type_of(argument)?)?;
        parameters.push(Parameter { role, form });
    }
    // One opcode serves for a broadcast from an invocation with one, two or three coordinates.
    if let Kind::Broadcast(_) = kind {
        let coordinates = parameters.last().map_or(0, |source| source.form.scalars().len());
        kind = Kind::Broadcast(coordinates.clamp(1, 3) as u8);
    }

    let result = plain_form(module, result_type)?;
    let data = parameters.first().map_or(&result, |parameter| &parameter.form);
    let (ty, _) = data.leaves()[0];
    let call = Call::new(kind, ty, Signature { parameters, result: Some(result) });
    call.is_well_typed().then_some(call)
}

impl<'a> Site<'a> {
    /// The site for an instruction whose data operands start at `first_word`, and are followed by
    /// its index operands. The caller sets the scope and the operation.
    pub(super) fn of_operands(
        module: &Module,
        at: Position<'a>,
        kind: Kind,
        first_word: usize,
    ) -> Result<Self> {
        let arguments: Vec<Id> = at.instruction.from(first_word).iter().copied().map(Id).collect();
        let call = call_of_operands(module, kind, at.instruction.id(1), &arguments)
            .ok_or_else(|| at.bad_types(module, kind))?;
        Ok(Self { at, symbol: None, call, arguments, component: None })
    }

    /// The site for a bare instruction, such as `OpGroupIAdd`.
    pub(super) fn of_instruction(module: &Module, at: Position<'a>, kind: Kind) -> Result<Self> {
        let instruction = at.instruction;
        let operation = if kind.takes_operation() {
            operation_numbered(module, at, kind, instruction.word(4))?
        } else {
            Operation::Reduce
        };
        let first_word = 3 + usize::from(kind.takes_scope()) + usize::from(kind.takes_operation());
        let mut site = Self::of_operands(module, at, kind, first_word)?;
        site.call.operations = vec![operation];

        // The scope is an id, which need not be a constant, so it starts as an argument.
        if kind.takes_scope() {
            let scope = instruction.id(3);
            let form = module.type_of(scope).and_then(|ty| module.form(ty));
            let form = form.filter(is_integer_scalar).ok_or_else(|| at.bad_types(module, kind))?;
            site.call.signature.parameters.push(Parameter { role: Role::Scope, form });
            site.arguments.push(scope);
        }
        site.resolve_constant_selectors(module)
    }

    /// The site for an `OpFunctionCall` of an import or a stub.
    pub(super) fn of_call(
        module: &Module,
        at: Position<'a>,
        call: &Call,
        symbol: Option<String>,
    ) -> Result<Self> {
        let arguments: Vec<Id> = at.instruction.from(4).iter().copied().map(Id).collect();
        let expected = call.signature.parameters.len();
        if arguments.len() != expected {
            let cause = format!("{} arguments, not {expected}", arguments.len());
            return Err(at.invalid(module, call.kind, &cause));
        }
        let site = Self { at, symbol, call: call.clone(), arguments, component: None };
        site.resolve_constant_selectors(module)
    }

    /// A selector is an argument that chooses the scope or the operation. This makes the choice at
    /// link time for each selector that is a constant, and removes that argument.
    fn resolve_constant_selectors(mut self, module: &Module) -> Result<Self> {
        let call = &mut self.call;
        let parameters = std::mem::take(&mut call.signature.parameters);
        let arguments = std::mem::take(&mut self.arguments);
        for (parameter, argument) in parameters.into_iter().zip(arguments) {
            match (parameter.role, module.constant(argument)) {
                (Role::Scope, Some(number)) => {
                    call.scopes = vec![scope_numbered(module, self.at, call.kind, number)?];
                }
                (Role::Operation, Some(number)) => {
                    call.operations = vec![operation_numbered(module, self.at, call.kind, number)?];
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

    /// Gives the call one more argument, if invocations that have returned early also make it.
    pub(super) fn add_live_flag(&mut self, module: &Module) {
        let flags = module.live_flags.as_ref();
        let Some(&flag) = flags.and_then(|flags| flags.get(&self.at.instruction.id(2))) else {
            return;
        };
        if let Some(form) = module.type_of(flag).and_then(|ty| module.form(ty)) {
            self.call = self.call.clone().with_live_flag(form);
            self.arguments.push(flag);
        }
    }

    /// Removes the scope argument if only one scope is possible, and likewise the operation's.
    pub fn drop_settled_selectors(&mut self) {
        if self.call.scopes.len() == 1 {
            self.remove_argument(Role::Scope);
        }
        if self.call.operations.len() == 1 {
            self.remove_argument(Role::Operation);
        }
    }

    fn remove_argument(&mut self, role: Role) {
        let parameters = &mut self.call.signature.parameters;
        if let Some(index) = parameters.iter().position(|parameter| parameter.role == role) {
            parameters.remove(index);
            self.arguments.remove(index);
        }
    }

    /// The arguments that must be uniform across the group, each with its name for messages.
    pub fn uniform_arguments(&self) -> impl Iterator<Item = (&'static str, Id)> {
        let mut index_numbers = 0..;
        let operands = self.call.signature.parameters.iter().zip(&self.arguments);
        operands.filter_map(move |(parameter, &argument)| {
            let name = match parameter.role {
                Role::Scope => "scope",
                Role::Operation => "operation",
                Role::Index => self.call.kind.uniform_coordinate(index_numbers.next()?)?,
                Role::Data | Role::Result | Role::Updated | Role::Live => return None,
            };
            Some((name, argument))
        })
    }

    /// What the site does, as a phrase for messages, such as "calls a workgroup reduction".
    pub fn action(&self, scope: Scope) -> String {
        if self.call.kind.lane_op().is_some() {
            return format!("uses Op{}", self.call.kind.name());
        }
        let noun = self.call.kind.row().noun.unwrap_or(match self.call.operations[..] {
            [Operation::Reduce] => "reduction",
            [_] => "scan",
            _ => "reduction or scan",
        });
        let verb = if self.call.scopes.len() > 1 { "may call" } else { "calls" };
        format!("{verb} a {scope} {noun}")
    }
}

/// The scope with this SPIR-V number, or an error if the collective does not support it.
fn scope_numbered(module: &Module, at: Position, kind: Kind, number: u32) -> Result<Scope> {
    if let Some(scope) = kind.scopes().iter().find(|scope| **scope as u32 == number) {
        return Ok(*scope);
    }
    let standard = spirv::Scope::from_u32(number);
    let name = standard.map_or(number.to_string(), |scope| format!("{scope:?}"));
    let supported: Vec<String> =
        kind.scopes().iter().map(|scope| format!("{scope:?} ({})", *scope as u32)).collect();
    let error = at.invalid(module, kind, &format!("the unsupported scope {name}"));
    Err(error.with_help(format!("use {} scope", supported.join(" or "))))
}

/// The group operation with this SPIR-V number, or an error if it is not a reduction or a scan.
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
