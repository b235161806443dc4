//! Decides which entry points to unswitch.
//!
//! Normally each call of a body branches on the test of the lane layout. An unswitched entry point
//! branches on it once, around all of its code, and the driver compiles that code for each arm.

use crate::{
    module::{Instruction, Module},
    plan::{Domains, EntryUse, Survey},
};
use spirv_group_builtins::{Id, spirv::Op};
use std::collections::HashSet;

/// Up to this many words, an entry point is unswitched if it has a loop or makes several calls.
const MAX_SMALL_WORDS: usize = 8 << 10;
/// Up to this many, it is unswitched only if it makes a call inside a loop. There a branch in each
/// call also stops the driver from unrolling the loop. A larger one would take too long to compile.
const MAX_LARGE_WORDS: usize = 128 << 10;

pub struct Unswitching {
    /// The domain whose test decides the branch.
    pub domain: usize,
    /// A function that has an array makes a call in a loop. The array can probably stay in registers
    /// only if the driver unrolls that loop.
    pub needs_unrolling: bool,
}

fn declares_array(module: &Module, instruction: Instruction) -> bool {
    if !instruction.is(Op::Variable) {
        return false;
    }
    let pointer_type = module.definition(instruction.id(1));
    let pointee = pointer_type.and_then(|pointer| module.definition(pointer.id(3)));
    pointee.is_some_and(|pointee| pointee.is(Op::TypeArray))
}

/// Whether a function has an instruction that `is_call` between a loop's header and its merge block.
fn calls_in_loop<'a>(
    code: impl Iterator<Item = Instruction<'a>>,
    is_call: impl Fn(Instruction) -> bool,
) -> bool {
    let mut awaited_merges: HashSet<Id> = HashSet::new();
    for instruction in code {
        if instruction.is(Op::LoopMerge) {
            awaited_merges.insert(instruction.id(1));
        } else if instruction.is(Op::Label) {
            awaited_merges.remove(&instruction.id(1));
        } else if !awaited_merges.is_empty() && is_call(instruction) {
            return true;
        }
    }
    false
}

/// Decides whether and how to unswitch an entry point. `reaches_site` says, for each function,
/// whether it leads to a collective.
pub fn unswitching(
    module: &Module,
    survey: &Survey,
    domains: &Domains,
    entry: &EntryUse,
    reaches_site: &[bool],
) -> Option<Unswitching> {
    let gains = |domain: &usize| domains.list[*domain].gains_from_unswitching();
    let domain = entry.domains.iter().copied().find(gains)?;
    let code = |number: &usize| module.instructions(module.functions[*number].span.clone());

    // Debug information ties a function's code to its id, and unswitching changes the id.
    let is_debug_info = |instruction: Instruction| {
        instruction.is(Op::ExtInst) && module.imports_set(instruction.id(3), "NonSemantic.Shader")
    };
    if code(&entry.function).any(is_debug_info) {
        return None;
    }

    let call_tree = survey.graph.tree(entry.function);
    let words: usize = call_tree.iter().map(|number| module.functions[*number].span.len()).sum();
    let callers = || call_tree.iter().filter(|number| reaches_site[**number]);
    let leads_to_site = |instruction: Instruction| {
        let calls_caller = instruction.is(Op::FunctionCall)
            && module.function_number(instruction.id(3)).is_some_and(|callee| reaches_site[callee]);
        calls_caller || survey.found.is_site(instruction)
    };
    let loops_over_call = |caller: &usize| calls_in_loop(code(caller), leads_to_site);
    let pays = if words <= MAX_SMALL_WORDS {
        let instructions = || callers().flat_map(code);
        let has_loop = instructions().any(|instruction| instruction.is(Op::LoopMerge));
        let sites = instructions().filter(|instruction| survey.found.is_site(*instruction));
        has_loop || sites.count() > 1
    } else {
        words <= MAX_LARGE_WORDS && callers().any(loops_over_call)
    };
    let has_array = |caller: &&usize| code(caller).any(|found| declares_array(module, found));
    pays.then(|| Unswitching {
        domain,
        needs_unrolling: callers().filter(has_array).any(loops_over_call),
    })
}
