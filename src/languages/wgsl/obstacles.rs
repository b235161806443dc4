//! The SPIR-V that naga would panic on, or translate wrong without a word.

use crate::{
    find::Found,
    module::{Instruction, Module},
};
use spirv_group_builtins::{
    EntryShape, Id, Scope, Sign,
    spirv::{Capability, MemorySemantics, Op},
};

/// Whether an instruction reads its operands as signed, where it has a sign of its own.
fn wanted_sign(module: &Module, instruction: Instruction) -> Option<(bool, Id)> {
    use Op::*;
    let operand = |word| module.type_of(instruction.id(word));
    Some(match instruction.op()? {
        AtomicSMin | AtomicSMax | SDiv | SRem | SMod | ConvertFToS => (true, instruction.id(1)),
        AtomicUMin | AtomicUMax | BitFieldUExtract => (false, instruction.id(1)),
        ConvertSToF | SConvert | BitFieldSExtract | ShiftRightArithmetic => (true, operand(3)?),
        ConvertUToF | UConvert | ShiftRightLogical => (false, operand(3)?),
        ExtInst => (module.extended_sign(instruction)? == Sign::Signed, operand(5)?),
        _ => return None,
    })
}

/// The first construct that naga would panic on or mistranslate.
pub fn obstacle(module: &Module, found: &Found) -> Option<String> {
    if module.has_capability(Capability::Kernel) {
        return Some("it is a Kernel module, and only Shaders translate".to_owned());
    }
    if module
        .shapes()
        .is_ok_and(|all| all.iter().any(|shape| matches!(shape, EntryShape::Constants(_))))
    {
        return Some(
            "its workgroup size is a specialisation constant, which --specialize would fix"
                .to_owned(),
        );
    }
    let is_signed = |ty: Id| module.form(ty).is_some_and(|form| form.leaves()[0].1 == Sign::Signed);
    let components = |ty: Option<Id>| module.ty(ty?).map(|ty| ty.components);
    let wider = MemorySemantics::WORKGROUP_MEMORY
        | MemorySemantics::UNIFORM_MEMORY
        | MemorySemantics::IMAGE_MEMORY;
    module.all().filter(|own| !found.is_site(*own)).find_map(|own| {
        let name = own.grammar?.opname;
        match (own.op()?, wanted_sign(module, own)) {
            (_, Some((signed, ty))) if signed != is_signed(ty) => {
                Some(format!("it has an Op{name} whose sign is not its type's"))
            }
            (Op::Bitcast, _)
                if components(Some(own.id(1))) != components(module.type_of(own.id(3))) =>
            {
                Some("it has an OpBitcast that changes the number of components".to_owned())
            }
            (Op::ControlBarrier, _)
                if module.constant(own.id(1)) == Some(Scope::Subgroup as u32)
                    && module.constant(own.id(3))? & wider.bits() != 0 =>
            {
                Some(
                    "it has a subgroup barrier that naga would turn into a workgroup barrier"
                        .to_owned(),
                )
            }
            _ => None,
        }
    })
}
