//! Finds the SPIR-V that naga would panic on, or would translate wrongly with no error.

use crate::{
    find::Found,
    module::{Instruction, Module},
};
use spirv_group_builtins::{
    EntryShape, Id, Scope, Sign,
    spirv::{Capability, MemorySemantics, Op},
};

/// Describes the first such construct in the user's own code, if there is one.
pub fn unsupported_by_naga(module: &Module, found: &Found) -> Option<String> {
    if module.has_capability(Capability::Kernel) {
        return Some("it is a Kernel module, and only Shaders translate".to_owned());
    }
    let shapes = module.shapes().unwrap_or_default();
    if shapes.iter().any(|shape| matches!(shape, EntryShape::Constants(_))) {
        let cause = "its workgroup size is a specialisation constant, which --specialize would fix";
        return Some(cause.to_owned());
    }
    let mut users_code = module.all().filter(|instruction| !found.is_site(*instruction));
    users_code.find_map(|instruction| mistranslation(module, instruction))
}

fn mistranslation(module: &Module, instruction: Instruction) -> Option<String> {
    // SPIR-V takes the sign from the opcode, and naga takes it from the type.
    if let Some((sign, ty)) = sign_of_opcode(module, instruction)
        && sign != module.form(ty).map_or(Sign::Unsigned, |form| form.leaves()[0].1)
    {
        let name = instruction.grammar?.opname;
        return Some(format!("it has an Op{name} whose sign is not its type's"));
    }
    let cause = match instruction.op()? {
        Op::Bitcast if changes_component_count(module, instruction) => {
            "it has an OpBitcast that changes the number of components"
        }
        Op::ControlBarrier if is_subgroup_barrier_on_wider_memory(module, instruction) => {
            "it has a subgroup barrier that naga would turn into a workgroup barrier"
        }
        _ => return None,
    };
    Some(cause.to_owned())
}

/// For an opcode that has a sign: that sign, and the type from which naga would take it instead.
fn sign_of_opcode(module: &Module, instruction: Instruction) -> Option<(Sign, Id)> {
    use Op::*;
    let result_type = instruction.id(1);
    let operand_type = |word| module.type_of(instruction.id(word));
    Some(match instruction.op()? {
        AtomicSMin | AtomicSMax | SDiv | SRem | SMod | ConvertFToS => (Sign::Signed, result_type),
        AtomicUMin | AtomicUMax | BitFieldUExtract => (Sign::Unsigned, result_type),
        ConvertSToF | SConvert | BitFieldSExtract | ShiftRightArithmetic => {
            (Sign::Signed, operand_type(3)?)
        }
        ConvertUToF | UConvert | ShiftRightLogical => (Sign::Unsigned, operand_type(3)?),
        ExtInst => (module.extended_sign(instruction)?, operand_type(5)?),
        _ => return None,
    })
}

fn changes_component_count(module: &Module, bitcast: Instruction) -> bool {
    let components = |ty: Id| module.ty(ty).map(|ty| ty.components);
    components(bitcast.id(1)) != module.type_of(bitcast.id(3)).and_then(components)
}

fn is_subgroup_barrier_on_wider_memory(module: &Module, barrier: Instruction) -> bool {
    let wider_memory = MemorySemantics::WORKGROUP_MEMORY
        | MemorySemantics::UNIFORM_MEMORY
        | MemorySemantics::IMAGE_MEMORY;
    let execution_scope = module.constant(barrier.id(1));
    let semantics = module.constant(barrier.id(3)).unwrap_or(0);
    execution_scope == Some(Scope::Subgroup as u32) && semantics & wider_memory.bits() != 0
}
