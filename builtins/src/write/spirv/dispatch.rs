//! The function for a site whose scope or operation is not a constant. It tests the arguments that
//! give those, and calls the body that matches.

use super::function::Function;
use crate::{
    call::{Id, Role, Signature},
    catalogue::{Operation, Scope, Type},
};
use rspirv::spirv::Op;

/// One of the bodies that the site may need.
#[derive(Clone, Copy)]
pub struct Variant {
    pub scope: Scope,
    pub operation: Operation,
    pub body: Id,
}

/// Whether a parameter chooses the body, instead of being passed on to it.
pub fn is_selector(role: Role) -> bool {
    matches!(role, Role::Scope | Role::Operation)
}

pub struct Dispatch {
    /// The scope and the operation as words, each with its role, if the site has them.
    selectors: Vec<(Role, Id)>,
    /// The other arguments.
    forwarded: Vec<u32>,
    result_type: Option<Id>,
}

impl Dispatch {
    pub fn new(function: &mut Function, signature: &Signature, arguments: &[Id]) -> Self {
        let mut selectors = Vec::new();
        let mut forwarded = Vec::new();
        for (parameter, argument) in signature.parameters.iter().zip(arguments) {
            if !is_selector(parameter.role) {
                forwarded.push(argument.0);
                continue;
            }
            let mut selector = function.take(&parameter.form, *argument)[0];
            if Type::from(parameter.form.scalars()[0]) != Type::WORD {
                selector = function.typed(Op::UConvert, Type::WORD, &[selector.0]);
            }
            selectors.push((parameter.role, selector));
        }
        Self { selectors, forwarded, result_type: signature.result.as_ref().map(|form| form.id()) }
    }

    /// Calls the variant that the selectors name, or the last one if they name none. The variants
    /// must be grouped by scope. It returns the call's result, if there is one.
    pub fn emit(&self, function: &mut Function, variants: &[Variant]) -> Option<Id> {
        let first = variants[0];
        if variants.len() == 1 {
            let ty = self.result_type.unwrap_or_else(|| function.module.void());
            let operands = [&[first.body.0], &self.forwarded[..]].concat();
            let result = function.instruction(Op::FunctionCall, ty, &operands);
            return self.result_type.map(|_| result);
        }
        // The scope is settled first, and then the operation.
        let in_first_scope =
            variants.iter().take_while(|variant| variant.scope == first.scope).count();
        let has_several_scopes = in_first_scope < variants.len();
        let condition = if has_several_scopes {
            self.selector_equals(function, Role::Scope, first.scope as u32)
        } else {
            self.selector_equals(function, Role::Operation, first.operation as u32)
        };
        let (matching, others) =
            variants.split_at(if has_several_scopes { in_first_scope } else { 1 });
        let mut results =
            function.fork(condition, self.result_type.as_slice(), true, |function, arm| {
                self.emit(function, [matching, others][arm]).into_iter().collect()
            });
        results.pop()
    }

    fn selector_equals(&self, function: &mut Function, wanted: Role, number: u32) -> Id {
        let selector = self.selectors.iter().find(|(role, _)| *role == wanted);
        let operands = [selector.map_or(0, |(_, id)| id.0), function.module.word(number)];
        function.typed(Op::IEqual, Type::BOOL, &operands)
    }
}
