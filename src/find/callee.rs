//! Finds the functions that stand for collectives, and checks their types against their names or
//! markers.
//!
//! An import is a declared function whose mangled name is a collective's. A stub is a function with
//! a variable set to `vec2u(MAGIC, marker)`. Stubs let a language that has neither intrinsics nor
//! imports call a collective, and they can be recognised without debug names.

use super::marked;
use crate::{
    error::{Error, Result},
    module::{Function, Module},
    symbols,
};
use spirv_group_builtins::{
    Call, Class, Form, Id, MAGIC, Marker, Parameter, Role, Signature, Type, spirv::Op,
};
use spirv_group_mangling::{CType, Symbol};
use std::collections::{BTreeMap, HashMap};

/// A function that stands for a collective.
#[derive(Clone)]
pub enum Callee {
    /// An import, with its mangled name.
    Import(String, Call),
    Stub(Call),
    /// The import that our headers use. Each call's operands say which collective it is.
    Marked,
}

/// Every function that stands for a collective, by its position in `module.functions`.
pub fn all(module: &Module) -> Result<BTreeMap<usize, Callee>> {
    let markers = marker_constants(module);
    let mut callees = BTreeMap::new();
    for (number, function) in module.functions.iter().enumerate() {
        let is_declaration = function.code_start.is_none();
        if is_declaration {
            if let Some(callee) = read_import(module, function)? {
                callees.insert(number, callee);
            }
        } else if let Some(marker) = marker_in(module, function, &markers) {
            callees.insert(number, read_stub(module, function, marker)?);
        }
    }
    check_no_address_is_taken(module, &callees)?;
    Ok(callees)
}

/// These functions are removed from the output, so nothing may point to one.
fn check_no_address_is_taken(module: &Module, callees: &BTreeMap<usize, Callee>) -> Result<()> {
    for pointer in module.globals().filter(|global| global.is(Op::ConstantFunctionPointerINTEL)) {
        let function = pointer.id(3);
        if module.function_number(function).is_some_and(|number| callees.contains_key(&number)) {
            let name = module.function_name(function);
            let message = format!("the input takes the address of the collective `{name}`");
            return Err(Error::input(message)
                .with_help("wrap the call in a function, and take that function's address"));
        }
    }
    Ok(())
}

/// Every constant of the form `vec2u(MAGIC, marker)`, by its id.
fn marker_constants(module: &Module) -> HashMap<Id, Marker> {
    let mut markers = HashMap::new();
    for composite in module.globals().filter(|global| global.is(Op::ConstantComposite)) {
        if let &[first, second] = composite.from(3)
            && module.constant(Id(first)) == Some(MAGIC)
            && let Some(marker) = module.constant(Id(second))
        {
            markers.insert(composite.id(2), Marker(marker));
        }
    }
    markers
}

/// The marker that a function stores in a variable, or initialises a variable with.
fn marker_in(
    module: &Module,
    function: &Function,
    markers: &HashMap<Id, Marker>,
) -> Option<Marker> {
    if markers.is_empty() {
        return None;
    }
    module.instructions(function.span.clone()).find_map(|instruction| {
        let stored = match instruction.op()? {
            Op::Variable => instruction.id(4),
            Op::Store => instruction.id(2),
            _ => return None,
        };
        markers.get(&stored).copied()
    })
}

/// The ids of the types in a function's signature.
struct DeclaredTypes {
    result: Id,
    parameters: Vec<Id>,
}

impl DeclaredTypes {
    fn of(module: &Module, function: &Function) -> Self {
        let (result, parameters) = module.signature(function);
        Self { result, parameters: parameters.iter().map(|parameter| parameter.id(1)).collect() }
    }
}

/// The form of a C type, and the catalogue type that it stands for. A complex number is a struct of
/// two floats, which C passes through a pointer. It stands for a vector of two.
fn c_value(module: &Module, id: Id) -> Option<(Form, Type)> {
    let form = module.form(id)?;
    let ty = match (&form, &form.leaves()[..]) {
        (Form::Plain { ty, .. }, _) => *ty,
        (_, [(real, _), (imaginary, _)])
            if real == imaginary && real.components == 1 && real.scalar.class() == Class::Float =>
        {
            Type::vector(real.scalar, 2)
        }
        _ => return None,
    };
    Some((form, ty))
}

/// `None` if the declared function is not a collective, and so is left for another linker.
fn read_import(module: &Module, function: &Function) -> Result<Option<Callee>> {
    let Some((name, true)) = module.linkage(function.id) else { return Ok(None) };
    if marked::is_import(&name) {
        return Ok(Some(Callee::Marked));
    }
    let Some(recognised) = spirv_group_mangling::recognise(&name) else { return Ok(None) };

    let declared = DeclaredTypes::of(module, function);
    let is_user_type = |id: &Id| !matches!(module.form(*id), Some(Form::Plain { .. }));
    let symbol = match recognised {
        Ok(symbol) => symbol,
        // The user has overloaded a collective's name for one of their types.
        Err(_) if declared.parameters.iter().any(is_user_type) => return Ok(None),
        Err(cause) => return Err(symbols::unknown("the import ", &name, cause)),
    };
    let signature = match_symbol(module, &symbol, &declared)
        .ok_or_else(|| contradicts_name(module, &name, &symbol, &declared))?;

    // Some names fix the scope or the operation, and others take them as arguments.
    let mut call = Call::new(symbol.kind, symbol.ty, signature);
    call.scopes.retain(|scope| symbol.scope.is_none_or(|fixed| fixed == *scope));
    call.operations.retain(|operation| symbol.operation.is_none_or(|fixed| fixed == *operation));
    Ok(Some(Callee::Import(name, call)))
}

/// The error for an import whose declared types are not those in its mangled name.
fn contradicts_name(
    module: &Module,
    name: &str,
    symbol: &Symbol,
    declared: &DeclaredTypes,
) -> Error {
    let describe = |id: &Id| {
        if let Some((_, ty)) = c_value(module, *id) {
            return ty.to_string();
        }
        // `OpTypeImage` becomes "image".
        let grammar = module.definition(*id).and_then(|ty| ty.grammar);
        grammar.map_or("?", |grammar| grammar.opname).replace("Type", "").to_lowercase()
    };
    let parameters: Vec<String> = declared.parameters.iter().map(describe).collect();
    Error::input(format!(
        "the type of the import `{name}` contradicts its name: the name means {} {}, and the \
         input declares {} ({})",
        symbol.result,
        symbol.signature,
        describe(&declared.result),
        parameters.join(", "),
    ))
    .with_help("correct the declaration, or find the right name with `spirv-group symbols`")
}

/// The import's signature, if its declared types are those that its symbol names.
fn match_symbol(module: &Module, symbol: &Symbol, declared: &DeclaredTypes) -> Option<Signature> {
    let roles = symbol.roles.iter().copied();
    let mut expected: Vec<(Role, &CType)> = roles.zip(&symbol.signature.parameters).collect();
    // C returns a struct through a hidden first parameter, and the function then returns void.
    let returns_void = module.definition(declared.result)?.is(Op::TypeVoid);
    if returns_void {
        expected.insert(0, (Role::Result, &symbol.result));
    }
    if expected.len() != declared.parameters.len() {
        return None;
    }

    let mut parameters = Vec::new();
    for (&id, (role, c_type)) in declared.parameters.iter().zip(expected) {
        parameters.push(Parameter { role, form: match_type(module, id, role, c_type)? });
    }
    if returns_void {
        let has_result_pointer = parameters[0].form.is_pointer();
        return has_result_pointer.then_some(Signature { parameters, result: None });
    }
    let result = match_type(module, declared.result, Role::Result, &symbol.result)?;
    (!result.is_pointer()).then_some(Signature { parameters, result: Some(result) })
}

/// The form of a declared type, if that type is what the symbol names for this role.
fn match_type(module: &Module, declared: Id, role: Role, c_type: &CType) -> Option<Form> {
    let (form, ty) = c_value(module, declared)?;
    let expected = c_type.ty().unwrap_or(Type::WORD);
    let matches = match role {
        // The width of `size_t` and of an enum depends on the target, not on the name.
        Role::Scope | Role::Operation | Role::Index => {
            ty.scalar.class() == Class::Integer && ty.components == expected.components
        }
        _ => ty == expected,
    };
    matches.then_some(form)
}

fn read_stub(module: &Module, function: &Function, marker: Marker) -> Result<Callee> {
    stub_call(module, function, marker).map(Callee::Stub).ok_or_else(|| {
        let name = module.function_name(function.id);
        Error::input(format!(
            "`{name}` in the input has a stub's marker ({:#x}), but not its signature",
            marker.0
        ))
        .with_help(
            "use the stubs of `spirv-group header wgsl` unchanged, and link before optimising",
        )
    })
}

/// The collective that a stub stands for. `None` if its signature does not suit its marker.
fn stub_call(module: &Module, function: &Function, marker: Marker) -> Option<Call> {
    let declared = DeclaredTypes::of(module, function);
    let parameters: Vec<Form> =
        declared.parameters.iter().map(|id| module.form(*id)).collect::<Option<_>>()?;
    let result = module.form(declared.result).filter(|form| !form.is_pointer());
    let mut call = Call::of_marker(marker, &parameters, result, true)?;
    if marker.is_custom() {
        // The stub of a custom operator calls exactly one function, which is that operator.
        let mut instructions = module.instructions(function.span.clone());
        let operator_call = instructions.find(|instruction| instruction.is(Op::FunctionCall))?;
        call.combiner = Some(marked::combiner(module, operator_call.id(3), &call)?);
    }
    Some(call)
}
