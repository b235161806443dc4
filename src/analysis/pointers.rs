//! What the instructions that make a pointer say about where it leads.

use crate::module::{Instruction, Module};
use spirv_group_builtins::{
    Id,
    spirv::{Op, StorageClass},
};

/// A pointer that is derived in more steps than this is taken to lead anywhere.
const MAX_STEPS: usize = 64;

/// How an instruction makes a pointer from the pointer in its word 3.
pub enum Derivation<'a> {
    /// It leads to the part of the pointee that these ids index. With none, it leads to the whole.
    Indexed(&'a [u32]),
    /// It may lead anywhere in the same variable.
    Anywhere,
}

/// The variable, parameter or other value from which a pointer was derived, and the way from there.
pub struct Origin {
    pub root: Id,
    /// The ids that index the root's pointee. `None` if the pointer may lead anywhere in it.
    pub indices: Option<Vec<Id>>,
}

/// `None` if the value is not a pointer.
pub fn storage_class(module: &Module, pointer: Id) -> Option<StorageClass> {
    let ty = module.definition(module.type_of(pointer)?)?;
    let is_pointer = ty.is(Op::TypePointer) || ty.is(Op::TypeUntypedPointerKHR);
    StorageClass::from_u32(ty.word(2)).filter(|_| is_pointer)
}

/// Whether each invocation has its own copy of the variables in a storage class.
pub fn is_private(class: StorageClass) -> bool {
    matches!(class, StorageClass::Function | StorageClass::Private)
}

/// `None` if the instruction does not make a pointer from another.
pub fn derivation<'a>(module: &Module, instruction: Instruction<'a>) -> Option<Derivation<'a>> {
    let derivation = match instruction.op()? {
        Op::AccessChain | Op::InBoundsAccessChain => Derivation::Indexed(instruction.from(4)),
        Op::CopyObject | Op::PtrCastToGeneric | Op::GenericCastToPtr => Derivation::Indexed(&[]),
        // The first index steps over whole pointees.
        Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
            match module.constant(instruction.id(4)) {
                Some(0) => Derivation::Indexed(instruction.from(5)),
                _ => Derivation::Anywhere,
            }
        }
        Op::Bitcast => Derivation::Anywhere,
        _ => return None,
    };
    storage_class(module, instruction.id(2))?;
    storage_class(module, instruction.id(3))?;
    Some(derivation)
}

pub fn origin(module: &Module, pointer: Id) -> Origin {
    let mut origin = Origin { root: pointer, indices: Some(Vec::new()) };
    for _ in 0..MAX_STEPS {
        let Some(instruction) = module.definition(origin.root) else { break };
        match (derivation(module, instruction), &mut origin.indices) {
            (None, _) => break,
            (Some(Derivation::Indexed(outer)), Some(indices)) => {
                indices.splice(0..0, outer.iter().copied().map(Id));
            }
            (Some(_), indices) => *indices = None,
        }
        origin.root = instruction.id(3);
    }
    origin
}
