//! Checks the user's operators. A body calls one in only some invocations, so it must work alone.

use crate::{
    analysis::Graph,
    error::Result,
    find::{Found, Site, is_bound_to_lanes},
    module::{Instruction, Module},
};
use spirv_group_builtins::spirv::Op;
use std::collections::BTreeMap;

/// What to call an instruction, if it needs other invocations to run it too.
fn cooperation(module: &Module, found: &Found, instruction: Instruction) -> Option<&'static str> {
    let is_barrier = matches!(
        instruction.op()?,
        Op::ControlBarrier
            | Op::MemoryNamedBarrier
            | Op::ControlBarrierArriveINTEL
            | Op::ControlBarrierWaitINTEL
    );
    if is_barrier {
        return Some("a barrier");
    }
    let is_collective = found.is_site(instruction)
        || instruction.grammar?.opname.starts_with("Group")
        || is_bound_to_lanes(module, instruction);
    is_collective.then_some("a collective")
}

pub fn refuse_cooperation(module: &Module, found: &Found, graph: &Graph) -> Result<()> {
    let mut operators = BTreeMap::<usize, &Site>::new();
    for site in &found.sites {
        let combiner = site.call.combiner.as_ref();
        let operator = combiner.and_then(|combiner| module.function_number(combiner.function));
        operators.extend(operator.map(|operator| (operator, site)));
    }

    // For each function, an operator that calls it.
    let callers = graph.reached_from(operators.keys().map(|operator| (*operator, *operator)));
    for (function, operator) in module.functions.iter().zip(callers) {
        let Some(operator) = operator else { continue };
        let mut code = module.instructions(function.span.clone());
        if let Some(what) = code.find_map(|instruction| cooperation(module, found, instruction)) {
            let name = module.function_name(module.functions[operator].id);
            let cause = format!("has a collective whose operator, `{name}`, holds {what}");
            return Err(operators[&operator].at.error(module, &cause).with_help(
                "make the operator a function of its two operands alone: only some invocations run it",
            ));
        }
    }
    Ok(())
}
