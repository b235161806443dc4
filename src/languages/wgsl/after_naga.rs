//! Puts right a module that naga has read from SPIR-V.

use super::before_naga::LEAVES_LOOP;
use naga::{Binding, Block, BuiltIn, Expression, Handle, Span, Statement};
use std::collections::HashSet;

type Arguments = Vec<Handle<Expression>>;

fn children(statement: &mut Statement) -> Vec<&mut Block> {
    match statement {
        Statement::Block(block) => vec![block],
        Statement::If { accept, reject, .. } => vec![accept, reject],
        Statement::Switch { cases, .. } => cases.iter_mut().map(|case| &mut case.body).collect(),
        Statement::Loop { body, continuing, .. } => vec![body, continuing],
        _ => vec![],
    }
}

/// What a `break` would leave.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Breakable {
    Nothing,
    Loop,
    SwitchInLoop,
}

/// naga reads a branch out of a loop as `break`, which inside a `switch` leaves only that. So after
/// each, the flag passes the `break` on.
fn pass_breaks_on(
    block: &mut Block,
    inside: Breakable,
    expressions: &mut naga::Arena<Expression>,
    flag: Handle<Expression>,
) {
    for (mut statement, span) in std::mem::take(block).span_into_iter() {
        let is_switch =
            matches!(statement, Statement::Switch { .. }) && inside != Breakable::Nothing;
        let inner = match statement {
            Statement::Loop { .. } => Breakable::Loop,
            _ if is_switch => Breakable::SwitchInLoop,
            _ => inside,
        };
        children(&mut statement)
            .into_iter()
            .for_each(|child| pass_breaks_on(child, inner, expressions, flag));
        block.push(statement, span);
        if is_switch {
            let value = expressions.append(Expression::Literal(naga::Literal::Bool(false)), span);
            let condition = expressions.append(Expression::Load { pointer: flag }, span);
            let reset =
                (inside == Breakable::Loop).then_some(Statement::Store { pointer: flag, value });
            let accept = Block::from_vec(reset.into_iter().chain([Statement::Break]).collect());
            block.push(Statement::Emit(expressions.range_from(expressions.len() - 1)), span);
            block.push(Statement::If { condition, accept, reject: Block::new() }, span);
        }
    }
}

fn each_call(block: &mut Block, visit: &mut dyn FnMut(Handle<naga::Function>, &mut Arguments)) {
    for statement in block.iter_mut() {
        if let Statement::Call { function, arguments, .. } = statement {
            visit(*function, arguments);
        }
        children(statement).into_iter().for_each(|child| each_call(child, visit));
    }
}

/// naga keeps built-ins in private variables, which WGSL never counts as uniform. This passes one
/// down as an argument instead. Functions come after those that they call.
fn pass_as_argument(
    module: &mut naga::Module,
    global: Handle<naga::GlobalVariable>,
    builtin: BuiltIn,
) {
    let (ty, mut takers) = (module.global_variables[global].ty, HashSet::new());
    for (handle, function) in module.functions.iter_mut() {
        // naga gives every function an expression for every global, used or not.
        let is_it = |own: &Handle<Expression>| {
            function.expressions[*own] == Expression::GlobalVariable(global)
        };
        let mut takes = function.expressions.iter().any(|(_, own)| match own {
            Expression::Load { pointer: base }
            | Expression::Access { base, .. }
            | Expression::AccessIndex { base, .. } => is_it(base),
            _ => false,
        });
        each_call(&mut function.body, &mut |callee, arguments| {
            takes |= takers.contains(&callee) || arguments.iter().any(is_it)
        });
        if !takes {
            continue;
        }
        let local = function
            .local_variables
            .append(naga::LocalVariable { name: None, ty, init: None }, Span::UNDEFINED);
        let uses = function
            .expressions
            .iter_mut()
            .filter(|(_, own)| **own == Expression::GlobalVariable(global));
        uses.for_each(|(_, own)| *own = Expression::LocalVariable(local));
        let new = [
            Expression::LocalVariable(local),
            Expression::FunctionArgument(function.arguments.len() as u32),
        ];
        let [pointer, value] = new.map(|own| function.expressions.append(own, Span::UNDEFINED));
        function.arguments.push(naga::FunctionArgument { name: None, ty, binding: None });
        function.body.splice(0..0, Block::from_vec(vec![Statement::Store { pointer, value }]));
        each_call(&mut function.body, &mut |callee, arguments| {
            arguments.extend(takers.contains(&callee).then_some(value))
        });
        takers.insert(handle);
    }
    for function in module.entry_points.iter_mut().map(|entry| &mut entry.function) {
        let Some(at) = function
            .arguments
            .iter()
            .position(|own| own.binding == Some(Binding::BuiltIn(builtin)))
        else {
            continue;
        };
        let value =
            function.expressions.append(Expression::FunctionArgument(at as u32), Span::UNDEFINED);
        each_call(&mut function.body, &mut |callee, arguments| {
            arguments.extend(takers.contains(&callee).then_some(value))
        });
    }
}

pub fn repair(module: &mut naga::Module) {
    for (_, function) in module.functions.iter_mut() {
        let flag = function
            .local_variables
            .iter()
            .find(|(_, own)| own.name.as_deref() == Some(LEAVES_LOOP))
            .map(|(own, _)| own);
        if let Some(flag) = flag.map(|flag| {
            function.expressions.append(Expression::LocalVariable(flag), Span::UNDEFINED)
        }) {
            pass_breaks_on(&mut function.body, Breakable::Nothing, &mut function.expressions, flag);
        }
    }
    let mut uniform = Vec::new();
    for function in module.entry_points.iter().map(|entry| &entry.function) {
        for statement in function.body.iter() {
            let Statement::Store { pointer, value } = *statement else { continue };
            let (&Expression::GlobalVariable(global), &Expression::FunctionArgument(at)) =
                (&function.expressions[pointer], &function.expressions[value])
            else {
                continue;
            };
            if let Some(Binding::BuiltIn(
                builtin @ (BuiltIn::WorkGroupId | BuiltIn::NumWorkGroups),
            )) = function.arguments[at as usize].binding
            {
                uniform
                    .extend((!uniform.contains(&(global, builtin))).then_some((global, builtin)));
            }
        }
    }
    uniform.into_iter().for_each(|(global, builtin)| pass_as_argument(module, global, builtin));
}
