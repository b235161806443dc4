//! A body calls the user's operator in only some invocations, so that must work alone.

use crate::{
    analysis::Graph,
    error::Result,
    find::{Found, is_bound_to_lanes},
    module::{Instruction, Module},
};
use spirv_group_builtins::spirv::Op;
use std::collections::BTreeMap;

pub fn refuse_cooperation(module: &Module, found: &Found, graph: &Graph) -> Result<()> {
    let operators = found.sites.iter().filter_map(|site| {
        Some((module.function_number(site.call.combiner.as_ref()?.function)?, site))
    });
    let operators: BTreeMap<usize, _> = operators.collect();
    let cooperation = |own: Instruction| match own.grammar?.opname {
        _ if own.is(Op::ControlBarrier) => Some("a barrier"),
        name if found.is_site(own)
            || name.starts_with("Group")
            || is_bound_to_lanes(module, own) =>
        {
            Some("a collective")
        }
        _ => None,
    };
    let users = graph
        .reached_from(operators.iter().map(|(operator, site)| (*operator, (*operator, *site))));
    for (function, (operator, site)) in
        module.functions.iter().zip(users).filter_map(|(own, user)| Some((own, user?)))
    {
        if let Some(what) = module.instructions(function.span.clone()).find_map(cooperation) {
            let name = module.function_name(module.functions[operator].id);
            return Err(site.at.error(module, &format!("has a collective whose operator, `{name}`, holds {what}"))
                .with_help("make the operator a function of its two operands alone: only some invocations run it"));
        }
    }
    Ok(())
}
