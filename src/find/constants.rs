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

    /// Every value that an operand can have. `None` if any of them is not a constant.
    fn possible_values(&self, module: &Module, operand: Id) -> Option<BTreeSet<u32>> {
        let mut pending = vec![operand];
        let mut values = BTreeSet::new();
        let mut steps_left = MAX_PARAMETERS_FOLLOWED;
        while let Some(id) = pending.pop() {
            if let Some(value) = module.constant(id) {
                values.insert(value);
            } else {
                steps_left = steps_left.checked_sub(1)?;
                pending.extend(self.by_parameter.get(&id)?);
            }
        }
        Some(values)
    }
}

/// Sets `call.constants` at each site whose plan can depend on the values of its index operands.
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
        site.call.constants =
            indices.map(|(_, id)| call_arguments.possible_values(module, *id)).collect();
    }
}
