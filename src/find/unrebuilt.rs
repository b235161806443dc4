//! Whatever ties an instruction or a built-in to the device's own subgroups.
//!
//! It is read off the grammar's names, so that a new extension is caught with no change here.

use crate::module::{Instruction, Module};
use rspirv::grammar::OperandKind;
use spirv_group_builtins::{
    Scope,
    spirv::{BuiltIn, Capability},
};

fn names_lanes(name: &str) -> bool {
    ["Subgroup", "GroupNonUniform", "Quad", "CooperativeMatrix", "Warp"]
        .iter()
        .any(|word| name.contains(word))
}

/// An instruction that the grammar does not know may be one too, but that is the caller's to judge.
pub fn is_bound_to_lanes(module: &Module, instruction: Instruction) -> bool {
    let Some(grammar) = instruction
        .grammar
        .filter(|own| !own.capabilities.is_empty() || instruction.words.len() > 5)
    else {
        return false;
    };
    let is_named = |capability: &Capability| names_lanes(&format!("{capability:?}"));
    // The first scope is the execution's, except in an atomic, which has only memory's.
    let scope = grammar
        .operands
        .iter()
        .position(|own| own.kind == OperandKind::IdScope)
        .filter(|_| grammar.opname.contains("Group"));
    names_lanes(grammar.opname)
        || !grammar.capabilities.is_empty() && grammar.capabilities.iter().all(is_named)
        || scope.is_some_and(|at| {
            module.constant(instruction.id(at + 1)) == Some(Scope::Subgroup as u32)
        })
        || instruction.is(spirv_group_builtins::spirv::Op::ExtInst)
            && module.imports_set(instruction.id(3), "SPV_AMD_shader_ballot")
}

pub fn is_builtin_of_lanes(builtin: BuiltIn) -> bool {
    names_lanes(&format!("{builtin:?}"))
}
