//! Calls that a header marks with a number, for collectives that SPIR-V has no instruction for.
//!
//! In a Shader such a call is instruction 1 of the set `NonSemantic.SpirvGroup`, which optimisers
//! leave alone. Its operands are a marker, the inputs, and pointers for the outputs. A tripwire
//! follows it, so that a call that was stripped does not go unnoticed: a sum of the magic number.
//! Slang can name no set of its own, so there it is a spare number of `NonSemantic.DebugPrintf`.
//!
//! In a Kernel it is a call of the import `spirv_group_call`. The marker is followed by the number
//! of items and a value of their type, since the data come through pointers that have no type.
//!
//! Before the inputs, a custom fold has the result of a call of the user's function. In a Kernel its
//! marker is followed by the words in the user's type, and a word with one less than the number of items
//! in its low half, and the words in any value of a pair in its high half.

use super::site::{Position, Site};
use crate::{
    error::{Error, Result},
    module::{Instruction, Module},
};
use spirv_group_builtins::{
    Call, Collective, Combiner, Form, Holds, Id, Kind, MAGIC, MAX_ITEMS, Marker, Parameter, Port,
    Role, Scalar, Sign, Signature, Type, Types, UserFunction, spirv::Op,
};

pub const INSTRUCTION_SET: &str = "NonSemantic.SpirvGroup";
/// The numbers of the set's instructions that `prepare/operators.rs` takes out.
pub const OPEN: u32 = 2;
pub const CLOSE: u32 = 3;
pub const BORROWED_SET: &str = "NonSemantic.DebugPrintf";
pub const BORROWED_NUMBER: u32 = MAGIC >> 16;
/// DXC drops the extension that Vulkan's validator wants for `Groups`, unless an instruction is its own.
pub const TRIPWIRE: Op = Op::GroupIAddNonUniformAMD;
pub const IMPORT: &str = "spirv_group_call";

pub fn is_import(symbol: &str) -> bool {
    symbol.starts_with(&format!("_Z{}{IMPORT}", IMPORT.len()))
}

/// For an `OpExtInst`.
pub fn is_call(module: &Module, instruction: Instruction) -> bool {
    let set = if instruction.word(4) == BORROWED_NUMBER { BORROWED_SET } else { INSTRUCTION_SET };
    module.imports_set(instruction.id(3), set)
}

pub fn is_tripwire(module: &Module, instruction: Instruction) -> bool {
    instruction.is(TRIPWIRE) && module.constant(instruction.id(5)) == Some(MAGIC)
}

pub fn destroyed(module: &Module, at: Position, what: &str) -> Error {
    at.error(module, &format!("has a collective whose {what}")).with_help(
        "compile with the current header, or without optimisation, and run spirv-opt after linking",
    )
}

/// The user's function, if it takes two of a call's items and gives a third, or for a comparator a boolean.
pub fn combiner(module: &Module, function: Id, call: &Call) -> Option<Combiner> {
    let (item, data) = (call.custom()?, &call.signature.parameters.first()?.form);
    let (returns, parameters) =
        module.signature(&module.functions[module.function_number(function)?]);
    let form = |role: Role, id: Id| {
        let compares =
            role == Role::Result && call.kind.user_function() == Some(UserFunction::Comparator);
        let wanted = if compares { &[Scalar::Bool] } else { &item[..] };
        match *data {
            Form::Elements { scalar, .. } => module.pointee(id).map(|_| Form::Elements {
                id,
                scalar,
                count: wanted.len() as u32,
            }),
            _ => module.form(id).filter(|form| form.scalars() == wanted),
        }
    };
    let roles = [Role::Data, Role::Data, Role::Result].into_iter().zip(&parameters);
    let typed = roles.map(|(role, own)| Some(Parameter { role, form: form(role, own.id(1))? }));
    let result = match parameters.len() {
        2 => Some(form(Role::Result, returns).filter(|form| !form.is_pointer())?),
        3 => None,
        _ => return None,
    };
    let signature = Signature { parameters: typed.collect::<Option<_>>()?, result };
    let gives = signature.outputs().all(|form| form.is_pointer() != signature.result.is_some());
    gives.then_some(Combiner { function, signature, returns })
}

fn shader_call(module: &Module, marker: Marker, arguments: &[Id]) -> Option<Call> {
    let forms: Option<Vec<Form>> =
        arguments.iter().map(|id| module.form(module.type_of(*id)?)).collect();
    Call::of_marker(marker, &forms?, None, false)
}

fn kernel_call(
    module: &Module,
    marker: Marker,
    (count, sample): (Id, Id),
    arguments: &[Id],
) -> Option<Call> {
    let in_range = |count: &u32| (1..=MAX_ITEMS).contains(count);
    let (count, ty) =
        (module.constant(count).filter(in_range)?, module.ty(module.type_of(sample)?)?);
    let sizes = module.constant(sample).unwrap_or(0);
    let (items, words) = if marker.is_custom() {
        (Some((sizes & 0xffff) + 1).filter(in_range)?, count)
    } else {
        (count, 1)
    };
    let (scope, operation, carrier) = (marker.scope()?, marker.operation()?, ty.scalar);
    let call = |kind: Kind| {
        let ty = if ty == Type::WORD && kind.row().types == Types::Only(Type::BOOL) {
            Type::BOOL
        } else {
            ty
        };
        let collective = Collective { kind, scope, operation, ty, items };
        let inputs = collective.inputs().into_iter().map(|port| (Role::Data, port));
        let ports: Vec<_> = inputs
            .chain(collective.outputs().into_iter().map(|port| (Role::Result, port)))
            .collect();
        let parameter = |(&(role, port), argument): (&(Role, Port), &Id)| {
            let (scalar, each) = match port.operand.holds {
                Holds::Data => (carrier, words * u32::from(ty.components)),
                Holds::Payload => (Scalar::I32, Some(sizes >> 16).filter(in_range)?),
                Holds::Bool | Holds::Word | Holds::Ballot | Holds::Id(_) => {
                    (Scalar::I32, port.ty.words())
                }
            };
            let id = module.type_of(*argument)?;
            Some(match module.pointee(id) {
                Some(_) => Parameter {
                    role,
                    form: Form::Elements { id, scalar, count: port.count * each },
                },
                None if role == Role::Result => return None,
                None => Parameter {
                    role: if port.operand.is_coordinate() { Role::Index } else { role },
                    form: module.form(id)?,
                },
            })
        };
        let parameters = ports.iter().zip(arguments).map(parameter).collect::<Option<_>>()?;
        let call = Call::new(kind, ty, Signature { parameters, result: None });
        let call = Call { items, scopes: vec![scope], operations: vec![operation], ..call };
        let exists = kind.scopes().contains(&scope) && kind.operations().contains(&operation);
        let has_items = items == 1 || kind.takes_items();
        (exists && has_items && ports.len() == arguments.len() && call.is_well_typed())
            .then_some(call)
    };
    marker.kinds(ty.scalar.class(), Sign::Unsigned).into_iter().find_map(call)
}

/// The site, and for a custom fold the call that only named the user's function.
pub fn site<'a>(
    module: &Module<'a>,
    at: Position<'a>,
) -> Result<(Site<'a>, Option<Instruction<'a>>)> {
    let in_kernel = at.instruction.is(Op::FunctionCall);
    let operands: Vec<Id> =
        at.instruction.from(if in_kernel { 4 } else { 5 }).iter().copied().map(Id).collect();
    let marker = operands.first().and_then(|id| module.constant(*id)).map(Marker);
    let marker = marker.ok_or_else(|| destroyed(module, at, "marker is no longer a constant"))?;
    let head = if in_kernel { 3 } else { 1 };
    let arguments =
        operands.get(head + usize::from(marker.is_custom())..).unwrap_or_default().to_vec();
    let call = match operands[..] {
        [_, items, sample, ..] if in_kernel => {
            kernel_call(module, marker, (items, sample), &arguments)
        }
        _ => shader_call(module, marker, &arguments),
    };
    let mut call = call.ok_or_else(|| {
        at.error(
            module,
            &format!(
                "calls a collective (marker {:#x}) with types that it does not take",
                marker.0
            ),
        )
        .with_help(format!(
            "give an operator a type that has it, sort scalars, and keep to {MAX_ITEMS} items or \
             members, in arrays whose size is no specialisation constant unless a built-in operator folds them"
        ))
    })?;
    let mut probe = None;
    if marker.is_custom() {
        let named = module.definition(operands[head]).filter(|own| own.is(Op::FunctionCall));
        let named = named
            .ok_or_else(|| destroyed(module, at, "operator an optimiser has inlined or removed"))?;
        let combiner = combiner(module, named.id(3), &call);
        let cause = "has an operator that does not take two values of its type and give a third, or a comparator that gives no bool";
        (call.combiner, probe) =
            (Some(combiner.ok_or_else(|| at.error(module, cause))?), Some(named));
    }
    Ok((Site { at, symbol: None, call, arguments, component: None }, probe))
}
