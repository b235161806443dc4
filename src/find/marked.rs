//! Calls that a header marks with a number, for collectives that SPIR-V has no instruction for.
//!
//! # In a Shader
//!
//! The call is instruction 1 of the set `NonSemantic.SpirvGroup`. Its operands are a marker, the
//! inputs, and pointers for the outputs. The GLSL and HLSL headers spell it as a chain of other
//! instructions, which `prepare/chains.rs` has joined by now. Slang cannot name a set, so it uses a
//! spare number of `NonSemantic.DebugPrintf`.
//!
//! Tools may strip non-semantic instructions, so a *tripwire* follows each call: a group sum of the
//! magic number. A tripwire with no call before it shows that the call has been lost.
//!
//! # In a Kernel
//!
//! The call is one of the import `spirv_group_call`. The data come through untyped pointers, so two
//! operands after the marker describe them:
//!
//! | | Second operand | Third operand |
//! |---|---|---|
//! | Built-in types | the number of items | a value of the items' type |
//! | The user's type | the words in that type | the number of items minus 1 in the low 16 bits, and the words in a key's value in the high 16 |
//!
//! # The user's function
//!
//! In both models, a call that takes an operator or a comparator has one more operand before its
//! inputs. That is the result of a sample call of the function, which is how the function is named.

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
/// The number of a marked call in that set.
pub const CALL: u32 = 1;
/// The two instructions of that set that go around a sample call of the user's function.
/// `prepare/operators.rs` takes them out.
pub const OPEN: u32 = 2;
pub const CLOSE: u32 = 3;
/// The set and the instruction number that Slang uses for a marked call.
pub const BORROWED_SET: &str = "NonSemantic.DebugPrintf";
pub const BORROWED_NUMBER: u32 = MAGIC >> 16;
/// The tripwire is one of the extension's own instructions. Otherwise DXC would drop the extension,
/// which Vulkan's validator wants for the `Groups` capability.
pub const TRIPWIRE: Op = Op::GroupIAddNonUniformAMD;
pub const IMPORT: &str = "spirv_group_call";

pub fn is_import(symbol: &str) -> bool {
    symbol.starts_with(&format!("_Z{}{IMPORT}", IMPORT.len()))
}

/// Whether an `OpExtInst` is a marked call.
pub fn is_call(module: &Module, instruction: Instruction) -> bool {
    let set = if instruction.word(4) == BORROWED_NUMBER { BORROWED_SET } else { INSTRUCTION_SET };
    module.imports_set(instruction.id(3), set)
}

pub fn is_tripwire(module: &Module, instruction: Instruction) -> bool {
    instruction.is(TRIPWIRE) && module.constant(instruction.id(5)) == Some(MAGIC)
}

/// The error for a call that an optimiser has damaged.
pub fn destroyed(module: &Module, at: Position, what: &str) -> Error {
    at.error(module, &format!("has a collective whose {what}")).with_help(
        "compile with the current header, or without optimisation, and run spirv-opt after linking",
    )
}

/// Describes the user's function, if its signature suits the call. An operator takes two items and
/// gives a third, and a comparator takes two keys and gives a boolean. Either may return its result,
/// or store it through a third parameter.
pub fn combiner(module: &Module, function: Id, call: &Call) -> Option<Combiner> {
    let item = call.custom()?;
    let data = &call.signature.parameters.first()?.form;
    let is_comparator = call.kind.user_function() == Some(UserFunction::Comparator);
    let (returns, parameters) =
        module.signature(&module.functions[module.function_number(function)?]);

    // The form of the type `id`, if that type suits the role.
    let checked_form = |role: Role, id: Id| {
        let wanted =
            if role == Role::Result && is_comparator { &[Scalar::Bool] } else { &item[..] };
        match *data {
            // A Kernel's wrapper takes pointers to words, whatever they stand for.
            Form::Elements { scalar, .. } => module.pointee(id).map(|_| Form::Elements {
                id,
                scalar,
                count: wanted.len() as u32,
            }),
            _ => module.form(id).filter(|form| form.scalars() == wanted),
        }
    };
    let mut signature = Signature { parameters: Vec::new(), result: None };
    for (role, parameter) in [Role::Data, Role::Data, Role::Result].into_iter().zip(&parameters) {
        signature.parameters.push(Parameter { role, form: checked_form(role, parameter.id(1))? });
    }
    match parameters.len() {
        2 => {
            let result = checked_form(Role::Result, returns).filter(|form| !form.is_pointer())?;
            signature.result = Some(result);
        }
        3 if signature.parameters[2].form.is_pointer() => {}
        _ => return None,
    }
    Some(Combiner { function, signature, returns })
}

fn shader_call(module: &Module, marker: Marker, arguments: &[Id]) -> Option<Call> {
    let forms: Option<Vec<Form>> =
        arguments.iter().map(|id| module.form(module.type_of(*id)?)).collect();
    Call::of_marker(marker, &forms?, None, false)
}

/// What the second and third operands of a Kernel's call say about its data.
struct KernelData {
    /// The type that the data are passed as. For a type of the user's, that is a word.
    carrier: Type,
    items: u32,
    /// How many values of the carrier make one item.
    carriers_per_item: u32,
    /// The words in the value that goes with each key, if there is one.
    payload_words: Option<u32>,
}

impl KernelData {
    fn read(module: &Module, marker: Marker, second: Id, third: Id) -> Option<Self> {
        let checked = |count: u32| (1..=MAX_ITEMS).contains(&count).then_some(count);
        let count = checked(module.constant(second)?)?;
        let carrier = module.ty(module.type_of(third)?)?;
        if !marker.is_custom() {
            return Some(Self { carrier, items: count, carriers_per_item: 1, payload_words: None });
        }
        let sizes = module.constant(third).unwrap_or(0);
        Some(Self {
            carrier,
            items: checked((sizes & 0xffff) + 1)?,
            carriers_per_item: count,
            payload_words: checked(sizes >> 16),
        })
    }

    /// The parameter for one operand or result, whose argument has the type `id`.
    fn parameter(&self, module: &Module, role: Role, port: Port, id: Id) -> Option<Parameter> {
        let scalars_per_item = match port.operand.holds {
            Holds::Data => self.carriers_per_item * u32::from(self.carrier.components),
            Holds::Payload => self.payload_words?,
            Holds::Bool | Holds::Word | Holds::Ballot | Holds::Id(_) => port.ty.words(),
        };
        if module.pointee(id).is_some() {
            let is_data = port.operand.holds == Holds::Data;
            let scalar = if is_data { self.carrier.scalar } else { Scalar::I32 };
            let form = Form::Elements { id, scalar, count: port.count * scalars_per_item };
            return Some(Parameter { role, form });
        }
        if role == Role::Result {
            return None;
        }
        let role = if port.operand.is_coordinate() { Role::Index } else { role };
        Some(Parameter { role, form: module.form(id)? })
    }

    /// The call of this kind, if the arguments suit it.
    fn call(&self, module: &Module, marker: Marker, kind: Kind, arguments: &[Id]) -> Option<Call> {
        // Booleans are passed as words.
        let takes_booleans = kind.row().types == Types::Only(Type::BOOL);
        let ty =
            if takes_booleans && self.carrier == Type::WORD { Type::BOOL } else { self.carrier };
        let collective = Collective {
            items: self.items,
            ..Collective::new(kind, marker.scope()?, marker.operation()?, ty)
        };
        let inputs = collective.inputs().into_iter().map(|port| (Role::Data, port));
        let outputs = collective.outputs().into_iter().map(|port| (Role::Result, port));
        let ports: Vec<(Role, Port)> = inputs.chain(outputs).collect();
        if ports.len() != arguments.len() || (self.items > 1 && !kind.takes_items()) {
            return None;
        }
        let mut parameters = Vec::new();
        for ((role, port), argument) in ports.into_iter().zip(arguments) {
            parameters.push(self.parameter(module, role, port, module.type_of(*argument)?)?);
        }
        let signature = Signature { parameters, result: None };
        let call = Call { items: self.items, ..Call::marked(marker, kind, ty, signature)? };
        call.is_well_typed().then_some(call)
    }
}

/// `operands` are all the call's, from the marker on. `arguments` are its inputs and outputs.
fn kernel_call(module: &Module, marker: Marker, operands: &[Id], arguments: &[Id]) -> Option<Call> {
    let data = KernelData::read(module, marker, *operands.get(1)?, *operands.get(2)?)?;
    let kinds = marker.kinds(data.carrier.scalar.class(), Sign::Unsigned);
    kinds.into_iter().find_map(|kind| data.call(module, marker, kind, arguments))
}

/// The error for a marked call that matches no collective.
fn unrecognised(module: &Module, at: Position, marker: Marker) -> Error {
    let call = format!("calls a collective (marker {:#x})", marker.0);
    if marker.is_from_later_version() {
        return at
            .error(module, &format!("{call} that this version of spirv-group does not have"))
            .with_help("link with the version that the header came from, or a later one");
    }
    at.error(module, &format!("{call} with types that it does not take")).with_help(format!(
        "give an operator a type that has it, sort scalars, and keep to {MAX_ITEMS} items or \
         members, in arrays whose size is no specialisation constant if a function of yours combines or \
         compares them"
    ))
}

/// Reads a marked call. It returns the site, and any sample call that only names the user's function.
pub fn site<'a>(
    module: &Module<'a>,
    at: Position<'a>,
) -> Result<(Site<'a>, Option<Instruction<'a>>)> {
    let in_kernel = at.instruction.is(Op::FunctionCall);
    // `OpFunctionCall` has the function before its arguments, and `OpExtInst` has a set and a number.
    let marker_word = if in_kernel { 4 } else { 5 };
    let operands: Vec<Id> = at.instruction.from(marker_word).iter().copied().map(Id).collect();
    let marker = operands.first().and_then(|id| module.constant(*id)).map(Marker);
    let marker = marker.ok_or_else(|| destroyed(module, at, "marker is no longer a constant"))?;

    let leading_operands = if in_kernel { 3 } else { 1 };
    let first_argument = leading_operands + usize::from(marker.is_custom());
    let arguments = operands.get(first_argument..).unwrap_or_default().to_vec();
    let call = if in_kernel {
        kernel_call(module, marker, &operands, &arguments)
    } else {
        shader_call(module, marker, &arguments)
    };
    let mut call = call.ok_or_else(|| unrecognised(module, at, marker))?;

    let mut sample_call = None;
    if marker.is_custom() {
        let sample = module
            .definition(operands[leading_operands])
            .filter(|definition| definition.is(Op::FunctionCall))
            .ok_or_else(|| destroyed(module, at, "operator an optimiser has inlined or removed"))?;
        let mismatch = "has an operator that does not take two values of its type and give a third, \
                        or a comparator that gives no bool";
        let combiner = combiner(module, sample.id(3), &call);
        call.combiner = Some(combiner.ok_or_else(|| at.error(module, mismatch))?);
        sample_call = Some(sample);
    }
    Ok((Site { at, symbol: None, call, arguments, component: None }, sample_call))
}
