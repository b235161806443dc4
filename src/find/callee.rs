//! Functions that stand for collectives, checked against what their names or markers say.

use super::stub::{self, Markers};
use crate::{
    Error,
    error::Result,
    module::{Function, Module},
};
use spirv_group_builtins::{
    Class, Id, Kind, Operation, Parameter, Passing, Role, Scope, Type, spirv::Op,
};
use spirv_group_mangling::{CType, Symbol};
use std::collections::BTreeMap;

/// The shape of a collective's operands, as a function or an instruction has them.
pub struct Callee {
    pub symbol: Option<String>,
    pub kind: Kind,
    pub ty: Type,
    /// `None` where an operand gives it.
    pub scope: Option<Scope>,
    pub operation: Option<Operation>,
    pub parameters: Vec<Parameter>,
    pub result: Option<Passing>,
}

pub fn all(module: &Module) -> Result<BTreeMap<usize, Callee>> {
    let (markers, mut callees) = (Markers::new(module), BTreeMap::new());
    for (number, function) in module.functions.iter().enumerate() {
        let callee = match function.code_start {
            None => import(module, function)?,
            Some(_) => markers
                .code_in(module, function)
                .map(|code| stub(module, function, code))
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

/// The result type, then the parameter types.
fn signature(module: &Module, function: &Function) -> (Id, Vec<Id>) {
    let mut instructions = module.instructions(function.span.clone());
    let result = instructions.next().map_or(Id(0), |start| start.id(1));
    let parameters = instructions.filter(|instruction| instruction.is(Op::FunctionParameter));
    (result, parameters.map(|parameter| parameter.id(1)).collect())
}

fn import(module: &Module, function: &Function) -> Result<Option<Callee>> {
    let Some((name, true)) = module.linkage(function.id) else { return Ok(None) };
    let Some(symbol) = spirv_group_mangling::recognise(&name) else { return Ok(None) };
    let symbol = symbol.map_err(|why| crate::symbols::unknown("the import ", &name, why))?;
    let (result, parameters) = signature(module, function);
    let Some((parameters, result)) = match_symbol(module, &symbol, result, &parameters) else {
        let describe = |id: &Id| match module.passing(*id) {
            Some((_, ty)) => ty.to_string(),
            None => module
                .definition(*id)
                .and_then(|ty| ty.grammar)
                .map_or("?", |g| g.opname)
                .replace("Type", "")
                .to_lowercase(),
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
    let Symbol { kind, ty, scope, operation, .. } = symbol;
    Ok(Some(Callee { symbol: Some(name), kind, ty, scope, operation, parameters, result }))
}

fn match_symbol(
    module: &Module,
    symbol: &Symbol,
    result: Id,
    parameters: &[Id],
) -> Option<(Vec<Parameter>, Option<Passing>)> {
    let fit = |id: Id, role: Role, named: &CType| {
        let (passing, ty) = module.passing(id)?;
        let (wanted, is_integer) =
            (named.ty().unwrap_or(Type::WORD), ty.scalar.class() == Class::Integer);
        let fits = match role {
            // The width of `size_t` and of an enum depends on the target, not on the name.
            Role::Scope | Role::Operation | Role::Index => {
                is_integer && ty.components == wanted.components
            }
            Role::Data | Role::Result => ty == wanted,
        };
        fits.then_some(Parameter { role, passing })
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
        if returns_void { None } else { Some(fit(result, Role::Result, &symbol.result)?.passing) };
    let is_pointer =
        matches!(result.as_ref().unwrap_or(&fitted[0].passing), Passing::Pointer { .. });
    (is_pointer == returns_void).then_some((fitted, result))
}

fn stub(module: &Module, function: &Function, code: u32) -> Result<Callee> {
    let (result, parameters) = signature(module, function);
    let callee = stub::decode(code).and_then(|(kind, scope, operation)| {
        let callee = Callee::from_types(module, kind, result, &parameters)?;
        Some(Callee { scope: Some(scope), operation: Some(operation), ..callee })
    });
    callee.ok_or_else(|| {
        let name = module.function_name(function.id);
        Error::input(format!(
            "`{name}` in the input has a stub's marker ({code:#x}), but not its signature"
        ))
        .with_help(
            "use the stubs of `spirv-group header wgsl` unchanged, and link before optimising",
        )
    })
}

impl Callee {
    /// For a result type and the types of the data and index operands, if they suit the kind.
    pub fn from_types(module: &Module, kind: Kind, result: Id, operands: &[Id]) -> Option<Self> {
        let plain = |type_id| module.ty(type_id).map(|ty| (Passing::Plain { type_id, ty }, ty));
        let (data, index) = operands.split_at_checked(kind.data_operands())?;
        let (passing, ty) = plain(data[0]).filter(|_| data.iter().all(|id| *id == data[0]))?;
        let mut parameters = vec![Parameter { role: Role::Data, passing }; data.len()];
        let mut coordinates = 0;
        for id in index {
            let (passing, ty) = plain(*id).filter(|(_, ty)| ty.scalar.class() == Class::Integer)?;
            coordinates += usize::from(ty.components);
            parameters.push(Parameter { role: Role::Index, passing });
        }
        let kind = match kind {
            Kind::Broadcast(_) => Kind::Broadcast(coordinates.clamp(1, 3) as u8),
            _ => kind,
        };
        let (result, returns) = plain(result)?;
        let fits =
            kind.accepts(ty) && kind.result(ty) == returns && kind.coordinates() == coordinates;
        let (symbol, scope, operation, result) = (None, None, None, Some(result));
        fits.then_some(Self { symbol, kind, ty, scope, operation, parameters, result })
    }
}
