//! One place where a collective is used.

use super::callee::Callee;
use crate::{
    Error,
    error::Result,
    module::{Instruction, Module},
};
use spirv_group_builtins::{
    Call, Class, Id, Kind, Operation, Parameter, Passing, Role, Scope, spirv,
};

#[derive(Clone, Copy)]
pub struct Place<'a> {
    /// The number of the function that holds it.
    pub function: usize,
    pub instruction: Instruction<'a>,
    pub line: Option<Instruction<'a>>,
}

pub struct Site<'a> {
    pub place: Place<'a>,
    pub symbol: Option<String>,
    pub call: Call,
    /// One for each of the call's parameters.
    pub arguments: Vec<Id>,
}

impl Place<'_> {
    pub fn function_name(&self, module: &Module) -> String {
        module.function_name(module.functions[self.function].id)
    }

    pub fn location(&self, module: &Module) -> Option<String> {
        module.location(self.line?)
    }

    /// The start of a message about it.
    pub fn describe(&self, module: &Module) -> String {
        let location = self.location(module).map(|at| format!(" ({at})")).unwrap_or_default();
        format!("`{}`{location}", self.function_name(module))
    }

    fn invalid(&self, module: &Module, kind: Kind, cause: &str) -> Error {
        Error::input(format!("{} uses Op{} with {cause}", self.describe(module), kind.name()))
    }
}

impl<'a> Site<'a> {
    pub fn of_instruction(module: &Module, place: Place<'a>, kind: Kind) -> Result<Self> {
        let instruction = place.instruction;
        let first = 3 + usize::from(kind.takes_scope()) + usize::from(kind.takes_operation());
        let operation = if kind.takes_operation() { instruction.word(4) } else { 0 };
        let operation = operation_numbered(module, place, kind, operation)?;
        let mut arguments: Vec<Id> = instruction.from(first).iter().copied().map(Id).collect();
        let bad_types = || {
            place.invalid(module, kind, "operand types that it does not take").with_help(
                "the value and the result must have one type: a bool, an 8- to 64-bit integer, a \
                 half, float or double, or a vector of them, of the class that the opcode names",
            )
        };
        let types: Option<Vec<Id>> = arguments.iter().map(|id| module.type_of(*id)).collect();
        let callee =
            types.and_then(|types| Callee::from_types(module, kind, instruction.id(1), &types));
        let mut callee = Callee { operation: Some(operation), ..callee.ok_or_else(bad_types)? };
        if kind.takes_scope() {
            let type_id = module.type_of(instruction.id(3)).ok_or_else(bad_types)?;
            let ty = module.ty(type_id).filter(|ty| ty.scalar.class() == Class::Integer);
            let passing = Passing::Plain { type_id, ty: ty.ok_or_else(bad_types)? };
            callee.parameters.push(Parameter { role: Role::Scope, passing });
            arguments.push(instruction.id(3));
        } else {
            callee.scope = Some(Scope::Subgroup);
        }
        Self::new(module, place, &callee, &arguments)
    }

    pub fn of_call(module: &Module, place: Place<'a>, callee: &Callee) -> Result<Self> {
        let arguments: Vec<Id> = place.instruction.from(4).iter().copied().map(Id).collect();
        if arguments.len() != callee.parameters.len() {
            let cause = format!("{} arguments, not {}", arguments.len(), callee.parameters.len());
            return Err(place.invalid(module, callee.kind, &cause));
        }
        Self::new(module, place, callee, &arguments)
    }

    /// Takes constant scopes and operations out of the arguments.
    fn new(module: &Module, place: Place<'a>, callee: &Callee, given: &[Id]) -> Result<Self> {
        let (kind, mut scope, mut operation) = (callee.kind, callee.scope, callee.operation);
        let (mut parameters, mut arguments) = (Vec::new(), Vec::new());
        for (parameter, argument) in callee.parameters.iter().zip(given) {
            match (parameter.role, module.constant(*argument)) {
                (Role::Scope, Some(n)) => scope = Some(scope_numbered(module, place, kind, n)?),
                (Role::Operation, Some(n)) => {
                    operation = Some(operation_numbered(module, place, kind, n)?);
                }
                _ => {
                    parameters.push(parameter.clone());
                    arguments.push(*argument);
                }
            }
        }
        let call = Call {
            kind,
            ty: callee.ty,
            scopes: scope.map_or_else(|| kind.scopes().to_vec(), |scope| vec![scope]),
            operations: operation.map_or_else(|| kind.operations().to_vec(), |only| vec![only]),
            parameters,
            result: callee.result.clone(),
        };
        Ok(Self { place, symbol: callee.symbol.clone(), call, arguments })
    }

    /// As in "`blur` (blur.comp:41) calls a workgroup reduction".
    pub fn describe(&self, module: &Module, scope: Scope) -> String {
        let what = match (self.call.kind, &self.call.operations[..]) {
            (Kind::All | Kind::Any, _) => "vote",
            (Kind::Broadcast(_), _) => "broadcast",
            (Kind::Shuffle(_) | Kind::IntelShuffle(_), _) => "shuffle",
            (Kind::Ballot | Kind::BallotBitCount, _) => "ballot",
            (_, [Operation::Reduce]) => "reduction",
            (_, [_]) => "scan",
            _ => "reduction or scan",
        };
        let verb = if self.call.scopes.len() > 1 { "may call" } else { "calls" };
        format!("{} {verb} a {scope} {what}", self.place.describe(module))
    }
}

fn scope_numbered(module: &Module, place: Place, kind: Kind, number: u32) -> Result<Scope> {
    kind.scopes().iter().copied().find(|scope| *scope as u32 == number).ok_or_else(|| {
        let name = spirv::Scope::from_u32(number).map_or(number.to_string(), |s| format!("{s:?}"));
        let allowed = kind.scopes().iter().map(|scope| format!("{scope:?} ({})", *scope as u32));
        place
            .invalid(module, kind, &format!("the unsupported scope {name}"))
            .with_help(format!("use {} scope", allowed.collect::<Vec<_>>().join(" or ")))
    })
}

fn operation_numbered(module: &Module, place: Place, kind: Kind, number: u32) -> Result<Operation> {
    Operation::ALL.into_iter().find(|operation| *operation as u32 == number).ok_or_else(|| {
        let known = spirv::GroupOperation::from_u32(number);
        let name = known.map_or(number.to_string(), |operation| format!("{operation:?}"));
        place.invalid(module, kind, &format!("the unsupported group operation {name}")).with_help(
            "use Reduce, InclusiveScan or ExclusiveScan; clustered and partitioned operations \
             exist only for the OpGroupNonUniform instructions",
        )
    })
}
