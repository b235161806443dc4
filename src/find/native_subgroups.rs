//! Recognises instructions and built-ins that depend on the device's native subgroups. When
//! subgroups are emulated, any of these that no polyfill replaces must be refused.
//!
//! They are recognised by their names in the grammar, so a new extension needs no change here.

use crate::module::{Instruction, Module};
use rspirv::grammar::OperandKind;
use spirv_group_builtins::{
    Scope,
    spirv::{BuiltIn, Capability, Op},
};

/// An instruction that needs no capability and is no longer than this is ordinary arithmetic or
/// control flow. Skipping those avoids searching the name of nearly every instruction.
const MAX_ORDINARY_WORDS: usize = 5;

fn name_implies_subgroups(name: &str) -> bool {
    ["Subgroup", "GroupNonUniform", "Quad", "CooperativeMatrix", "Warp"]
        .iter()
        .any(|word| name.contains(word))
}

/// Whether an instruction depends on the device's native subgroups. It is false for an opcode that
/// the grammar does not know, so the caller must decide about those.
pub fn is_bound_to_lanes(module: &Module, instruction: Instruction) -> bool {
    let Some(grammar) = instruction.grammar else { return false };
    let capabilities = grammar.capabilities;
    if capabilities.is_empty() && instruction.words.len() <= MAX_ORDINARY_WORDS {
        return false;
    }

    // Any one of the listed capabilities enables the instruction, so all must imply subgroups.
    let implies_subgroups =
        |capability: &Capability| name_implies_subgroups(&format!("{capability:?}"));
    let needs_subgroup_capability =
        !capabilities.is_empty() && capabilities.iter().all(implies_subgroups);

    // In a group instruction the first scope is the execution scope. In others, such as atomics,
    // it is a memory scope, which does not tie the instruction to lanes.
    let scope_operand =
        grammar.operands.iter().position(|operand| operand.kind == OperandKind::IdScope);
    let first_scope = scope_operand.and_then(|index| module.constant(instruction.id(index + 1)));
    let executes_in_subgroup =
        grammar.opname.contains("Group") && first_scope == Some(Scope::Subgroup as u32);

    let is_extended_ballot = instruction.is(Op::ExtInst)
        && module.imports_set(instruction.id(3), "SPV_AMD_shader_ballot");

    name_implies_subgroups(grammar.opname)
        || needs_subgroup_capability
        || executes_in_subgroup
        || is_extended_ballot
}

/// Whether a built-in describes the device's native subgroups.
pub fn is_subgroup_builtin(builtin: BuiltIn) -> bool {
    name_implies_subgroups(&format!("{builtin:?}"))
}
