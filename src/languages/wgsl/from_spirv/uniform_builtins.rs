//! Keeps the workgroup's id and the number of workgroups uniform in WGSL.
//!
//! naga's entry point copies each built-in into a private variable, which the other functions read.
//! WGSL never counts a private variable as uniform, so a barrier under a branch on the workgroup's
//! id would be refused. Here those two built-ins are passed down as arguments instead.

use super::statements::for_each_call;
use naga::{
    Binding, Block, BuiltIn, Expression, Function, FunctionArgument, GlobalVariable, Handle,
    LocalVariable, Module, Span, Statement, Type,
};
use std::collections::HashSet;

pub fn pass_as_arguments(module: &mut Module) {
    for (variable, builtin) in private_copies(module) {
        pass_one(module, variable, builtin);
    }
}

/// The private variables in which entry points store a uniform built-in.
fn private_copies(module: &Module) -> Vec<(Handle<GlobalVariable>, BuiltIn)> {
    let mut copies = Vec::new();
    for function in module.entry_points.iter().map(|entry| &entry.function) {
        for statement in function.body.iter() {
            if let Statement::Store { pointer, value } = *statement
                && let Expression::GlobalVariable(variable) = function.expressions[pointer]
                && let Expression::FunctionArgument(index) = function.expressions[value]
                && let Some(Binding::BuiltIn(builtin)) = function.arguments[index as usize].binding
                && matches!(builtin, BuiltIn::WorkGroupId | BuiltIn::NumWorkGroups)
                && !copies.contains(&(variable, builtin))
            {
                copies.push((variable, builtin));
            }
        }
    }
    copies
}

fn pass_one(module: &mut Module, variable: Handle<GlobalVariable>, builtin: BuiltIn) {
    let ty = module.global_variables[variable].ty;
    // The functions that have gained the argument. naga lists a function after those that it calls.
    let mut extended = HashSet::new();
    for (handle, function) in module.functions.iter_mut() {
        if needs_value(function, variable, &extended) {
            let value = replace_with_argument(function, variable, ty);
            pass_to_callees(function, value, &extended);
            extended.insert(handle);
        }
    }
    for function in module.entry_points.iter_mut().map(|entry| &mut entry.function) {
        let binding = Some(Binding::BuiltIn(builtin));
        if let Some(index) = function.arguments.iter().position(|input| input.binding == binding) {
            let argument = Expression::FunctionArgument(index as u32);
            let value = function.expressions.append(argument, Span::UNDEFINED);
            pass_to_callees(function, value, &extended);
        }
    }
}

/// Whether a function uses the variable, or calls a function that now takes its value.
fn needs_value(
    function: &mut Function,
    variable: Handle<GlobalVariable>,
    extended: &HashSet<Handle<Function>>,
) -> bool {
    // naga gives every function an expression for every global, so only its uses count.
    let expressions = &function.expressions;
    let is_variable =
        |handle: &Handle<Expression>| expressions[*handle] == Expression::GlobalVariable(variable);
    let mut is_needed = expressions.iter().any(|(_, expression)| match expression {
        Expression::Load { pointer } => is_variable(pointer),
        Expression::Access { base, .. } | Expression::AccessIndex { base, .. } => is_variable(base),
        _ => false,
    });
    for_each_call(&mut function.body, &mut |callee, arguments| {
        is_needed |= extended.contains(&callee) || arguments.iter().any(is_variable);
    });
    is_needed
}

/// Gives a function one more argument, and returns the expression for it.
///
/// The function's code expects a pointer, so the argument is stored in a local variable that takes
/// the place of the private one.
fn replace_with_argument(
    function: &mut Function,
    variable: Handle<GlobalVariable>,
    ty: Handle<Type>,
) -> Handle<Expression> {
    let span = Span::UNDEFINED;
    let local = function.local_variables.append(LocalVariable { name: None, ty, init: None }, span);
    for (_, expression) in function.expressions.iter_mut() {
        if *expression == Expression::GlobalVariable(variable) {
            *expression = Expression::LocalVariable(local);
        }
    }
    let index = function.arguments.len() as u32;
    function.arguments.push(FunctionArgument { name: None, ty, binding: None });
    let pointer = function.expressions.append(Expression::LocalVariable(local), span);
    let value = function.expressions.append(Expression::FunctionArgument(index), span);
    function.body.splice(0..0, Block::from_vec(vec![Statement::Store { pointer, value }]));
    value
}

fn pass_to_callees(
    function: &mut Function,
    value: Handle<Expression>,
    extended: &HashSet<Handle<Function>>,
) {
    for_each_call(&mut function.body, &mut |callee, arguments| {
        if extended.contains(&callee) {
            arguments.push(value);
        }
    });
}
