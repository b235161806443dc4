//! Functions that stand for collectives, checked against what their names or markers say.
//!
//! A stub is a function with a variable set to `vec2u(MAGIC, marker)`. It lets a language with
//! neither intrinsics nor imports call a collective, and it survives without debug names.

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

#[derive(Clone)]
pub enum Callee {
    Import(String, Call),
    Stub(Call),
    /// Each call's operands say which collective it is.
    Marked,
}

pub fn all(module: &Module) -> Result<BTreeMap<usize, Callee>> {
    let (markers, mut callees) = (markers(module), BTreeMap::new());
    for (number, function) in module.functions.iter().enumerate() {
        let callee = match function.code_start {
            None => import(module, function)?,
            Some(_) => marker_in(module, function, &markers)
                .map(|own| stub(module, function, own))
                .transpose()?,
        };
        callees.extend(callee.map(|callee| (number, callee)));
    }
    let is_callee = |id| module.function_number(id).is_some_and(|n| callees.contains_key(&n));
    match module.globals().find(|g| g.is(Op::ConstantFunctionPointerINTEL) && is_callee(g.id(3))) {
        Some(pointer) => {
            let name = module.function_name(pointer.id(3));
            Err(Error::input(format!("the input takes the address of the collective `{name}`"))
                .with_help("wrap the call in a function, and take that function's address"))
        }
        None => Ok(callees),
    }
}

fn markers(module: &Module) -> HashMap<Id, Marker> {
    let pairs = module.globals().filter(|g| g.is(Op::ConstantComposite) && g.words.len() == 5);
    let marked = pairs.filter(|pair| module.constant(pair.id(3)) == Some(MAGIC));
    marked.filter_map(|pair| Some((pair.id(2), Marker(module.constant(pair.id(4))?)))).collect()
}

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

fn types(module: &Module, function: &Function) -> (Id, Vec<Id>) {
    let (result, parameters) = module.signature(function);
    (result, parameters.iter().map(|parameter| parameter.id(1)).collect())
}

/// How values of a type stand for one of the catalogue's, and for which. A complex number is a
/// structure of two floats, which C passes through a pointer.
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

fn import(module: &Module, function: &Function) -> Result<Option<Callee>> {
    let Some((name, true)) = module.linkage(function.id) else { return Ok(None) };
    if marked::is_import(&name) {
        return Ok(Some(Callee::Marked));
    }
    let Some(symbol) = spirv_group_mangling::recognise(&name) else { return Ok(None) };
    let (result, parameters) = types(module, function);
    let symbol = match symbol {
        // An overload for a type of the user's own is the user's function.
        Err(_)
            if parameters
                .iter()
                .any(|id| !matches!(module.form(*id), Some(Form::Plain { .. }))) =>
        {
            return Ok(None);
        }
        other => other.map_err(|why| symbols::unknown("the import ", &name, why))?,
    };
    let Some(signature) = match_symbol(module, &symbol, result, &parameters) else {
        let describe = |id: &Id| match c_value(module, *id) {
            Some((_, ty)) => ty.to_string(),
            None => {
                let grammar = module.definition(*id).and_then(|ty| ty.grammar);
                grammar.map_or("?", |g| g.opname).replace("Type", "").to_lowercase()
            }
        };
        let parameters: Vec<String> = parameters.iter().map(describe).collect();
        return Err(Error::input(format!(
            "the type of the import `{name}` contradicts its name: the name means {} {}, and the \
             input declares {} ({})",
            symbol.result,
            symbol.signature,
            describe(&result),
            parameters.join(", "),
        ))
        .with_help("correct the declaration, or find the right name with `spirv-group symbols`"));
    };
    let mut call = Call::new(symbol.kind, symbol.ty, signature);
    call.scopes.retain(|scope| symbol.scope.is_none_or(|only| only == *scope));
    call.operations.retain(|operation| symbol.operation.is_none_or(|only| only == *operation));
    Ok(Some(Callee::Import(name, call)))
}

fn match_symbol(
    module: &Module,
    symbol: &Symbol,
    result: Id,
    parameters: &[Id],
) -> Option<Signature> {
    let fit = |id: Id, role: Role, named: &CType| {
        let ((form, ty), wanted) = (c_value(module, id)?, named.ty().unwrap_or(Type::WORD));
        let fits = match role {
            // The width of `size_t` and of an enum depends on the target, not on the name.
            Role::Scope | Role::Operation | Role::Index => {
                ty.scalar.class() == Class::Integer && ty.components == wanted.components
            }
            _ => ty == wanted,
        };
        fits.then_some(Parameter { role, form })
    };
    let mut named: Vec<_> =
        symbol.roles.iter().copied().zip(&symbol.signature.parameters).collect();
    let returns_void = module.definition(result)?.is(Op::TypeVoid);
    if returns_void {
        named.insert(0, (Role::Result, &symbol.result));
    }
    let fitted = parameters.iter().zip(&named).map(|(id, (role, named))| fit(*id, *role, named));
    let fitted: Vec<Parameter> =
        fitted.collect::<Option<_>>().filter(|_| named.len() == parameters.len())?;
    let result =
        if returns_void { None } else { Some(fit(result, Role::Result, &symbol.result)?.form) };
    let is_pointer = result.as_ref().unwrap_or(&fitted[0].form).is_pointer();
    (is_pointer == returns_void).then_some(Signature { parameters: fitted, result })
}

/// A custom fold's stub calls the user's function, and no other.
fn stub(module: &Module, function: &Function, marker: Marker) -> Result<Callee> {
    let (result, parameters) = types(module, function);
    let call = || {
        let forms: Vec<Form> =
            parameters.iter().map(|id| module.form(*id)).collect::<Option<_>>()?;
        let result = module.form(result).filter(|form| !form.is_pointer());
        let mut call = Call::of_marker(marker, &forms, result, true)?;
        if marker.is_custom() {
            let named =
                module.instructions(function.span.clone()).find(|own| own.is(Op::FunctionCall))?;
            call.combiner = Some(marked::combiner(module, named.id(3), &call)?);
        }
        Some(Callee::Stub(call))
    };
    call().ok_or_else(|| {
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
