//! Finds the values of index operands, such as a row's length, that are known at link time.
//!
//! Such an operand is either a constant, or a parameter to which every caller passes a constant.

use super::site::Site;
use crate::module::Module;
use spirv_group_builtins::{Id, Role, spirv::Op};
use std::collections::{BTreeSet, HashMap};

/// How many parameters are followed to their callers for one operand. A header wraps a site in one
/// function, and this leaves room for the user's wrappers. It also stops at recursion.
const MAX_PARAMETERS_FOLLOWED: u32 = 64;

/// For each function parameter, the arguments that the module's calls pass to it.
struct CallArguments {
    by_parameter: HashMap<Id, Vec<Id>>,
}

impl CallArguments {
    fn new(module: &Module) -> Self {
        let parameters_by_function: Vec<_> =
            module.functions.iter().map(|function| module.signature(function).1).collect();
        let mut by_parameter: HashMap<Id, Vec<Id>> = HashMap::new();
        for call in module.all().filter(|instruction| instruction.is(Op::FunctionCall)) {
            let callee = call.id(3);
            let Some(number) = module.function_number(callee) else { continue };
            // Other modules may call an exported function with any arguments.
            if module.linkage(callee).is_some() {
                continue;
            }
            for (parameter, argument) in parameters_by_function[number].iter().zip(call.from(4)) {
                by_parameter.entry(parameter.id(2)).or_default().push(Id(*argument));
            }
        }
        Self { by_parameter }
    }

    /// The constants and specialisation constants that an operand can be. `None` if it can be
    /// anything else.
    fn sources(&self, module: &Module, operand: Id) -> Option<Vec<Id>> {
        let mut pending = vec![operand];
        let mut sources = Vec::new();
        let mut steps_left = MAX_PARAMETERS_FOLLOWED;
        while let Some(id) = pending.pop() {
            let is_constant = module.definition(id).is_some_and(|definition| {
                definition.is(Op::SpecConstantOp) || module.default_value(id).is_some()
            });
            if is_constant {
                sources.push(id);
            } else {
                steps_left = steps_left.checked_sub(1)?;
                pending.extend(self.by_parameter.get(&id)?);
            }
        }
        Some(sources)
    }
}

/// The values of these constants. `None` if specialisation can change any of them.
fn fixed_values(module: &Module, sources: &[Id]) -> Option<BTreeSet<u32>> {
    sources.iter().map(|id| module.constant(*id)).collect()
}

/// Sets `call.constants` and `call.are_settled` at each site whose plan can depend on the values of
/// its index operands.
pub fn find(module: &Module, sites: &mut [Site]) {
    // Most modules have no such site, so the calls are indexed only on first use.
    let mut call_arguments = None;
    for site in sites {
        let kind = site.call.kind;
        let uses_constants = kind.has_length() || (kind.is_extension() && kind.coordinates() > 0);
        if !uses_constants {
            continue;
        }
        let call_arguments = call_arguments.get_or_insert_with(|| CallArguments::new(module));
        let operands = site.call.signature.parameters.iter().zip(&site.arguments);
        let indices = operands.filter(|(parameter, _)| parameter.role == Role::Index);
        let sources: Vec<_> = indices.map(|(_, id)| call_arguments.sources(module, *id)).collect();
        site.call.are_settled = sources.iter().map(Option::is_some).collect();
        site.call.constants =
            sources.iter().map(|ids| fixed_values(module, ids.as_ref()?)).collect();
    }
}
