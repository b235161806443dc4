//! Ids, types, constants and annotations: what is added to a host module outside its functions.

use super::host::{Host, Injected};
use crate::{
    call::Id,
    catalogue::{Class, Scalar, Type},
};
use rspirv::spirv::{Capability, Decoration, Op, StorageClass};
use std::collections::HashMap;

pub struct Module {
    pub host: Host,
    pub out: Injected,
    interned: HashMap<(Op, Option<Id>, Vec<u32>), Id>,
}

pub fn encode(words: &mut Vec<u32>, op: Op, operands: &[u32]) {
    words.push((operands.len() as u32 + 1) << 16 | op as u32);
    words.extend(operands);
}

impl Module {
    pub fn new(mut host: Host) -> Self {
        let types = host.types.drain();
        let interned = types.map(|((op, operands), id)| ((op, None, operands), id)).collect();
        let out = Injected { bound: host.bound, ..Injected::default() };
        Self { host, out, interned }
    }

    pub fn fresh(&mut self) -> Id {
        self.out.bound += 1;
        Id(self.out.bound - 1)
    }

    pub fn require(&mut self, capability: Capability) {
        self.out.capabilities.insert(capability);
    }

    pub fn name(&mut self, id: Id, name: &str) {
        // OpenCL drivers take two functions of one name for the same function.
        let mut name = format!("spirv_group_{name}_{}", id.0).replace(['/', '-'], "_").into_bytes();
        // A string ends with at least one zero byte, and is padded to whole words.
        name.resize(name.len() / 4 * 4 + 4, 0);
        let words = name.as_chunks().0.iter().copied().map(u32::from_le_bytes);
        encode(&mut self.out.names, Op::Name, &[id.0].into_iter().chain(words).collect::<Vec<_>>());
    }

    pub fn decorate(&mut self, id: Id, decoration: Decoration, operands: &[u32]) {
        encode(
            &mut self.out.annotations,
            Op::Decorate,
            &[&[id.0, decoration as u32], operands].concat(),
        );
    }

    /// Declares a type, constant or variable that nothing else shares.
    pub fn declare(&mut self, op: Op, ty: Option<Id>, operands: &[u32]) -> Id {
        let id = self.fresh();
        let head: Vec<u32> = ty.into_iter().chain([id]).map(|id| id.0).collect();
        encode(&mut self.out.globals, op, &[&head, operands].concat());
        id
    }

    /// Declares a type or constant, unless an identical one exists already.
    pub fn intern(&mut self, op: Op, ty: Option<Id>, operands: &[u32]) -> Id {
        let key = (op, ty, operands.to_vec());
        if let Some(id) = self.interned.get(&key) {
            return *id;
        }
        let id = self.declare(op, ty, operands);
        self.interned.insert(key, id);
        id
    }

    pub fn void(&mut self) -> Id {
        self.intern(Op::TypeVoid, None, &[])
    }

    pub fn ty(&mut self, ty: impl Into<Type>) -> Id {
        let ty = ty.into();
        self.out.capabilities.extend(ty.scalar.capability());
        let bits = ty.scalar.bits();
        let scalar = match ty.scalar.class() {
            Class::Bool => self.intern(Op::TypeBool, None, &[]),
            Class::Integer => self.intern(Op::TypeInt, None, &[bits, 0]),
            Class::Float => self.intern(Op::TypeFloat, None, &[bits]),
        };
        match ty.components {
            1 => scalar,
            components => self.intern(Op::TypeVector, None, &[scalar.0, components.into()]),
        }
    }

    /// Always declares a new type. An existing one may belong to a buffer and so have an
    /// `ArrayStride`, which an array in shared memory must not have.
    pub fn array(&mut self, element: Scalar, len: u32) -> Id {
        let operands = [self.ty(element).0, self.word(len)];
        self.declare(Op::TypeArray, None, &operands)
    }

    pub fn pointer(&mut self, storage: StorageClass, pointee: Id) -> Id {
        self.intern(Op::TypePointer, None, &[storage as u32, pointee.0])
    }

    /// The id of a constant word, as an operand.
    pub fn word(&mut self, word: u32) -> u32 {
        self.constant(Scalar::I32, word.into()).0
    }

    pub fn constant(&mut self, scalar: Scalar, bits: u64) -> Id {
        let type_id = Some(self.ty(scalar));
        match scalar {
            Scalar::Bool if bits == 0 => self.intern(Op::ConstantFalse, type_id, &[]),
            Scalar::Bool => self.intern(Op::ConstantTrue, type_id, &[]),
            _ => {
                let words = [bits as u32, (bits >> 32) as u32];
                self.intern(Op::Constant, type_id, &words[..Type::from(scalar).words() as usize])
            }
        }
    }

    pub fn variable(&mut self, storage: StorageClass, pointee: Id, start: Option<Id>) -> Id {
        let pointer = self.pointer(storage, pointee);
        let operands: Vec<u32> = [storage as u32].into_iter().chain(start.map(|id| id.0)).collect();
        self.declare(Op::Variable, Some(pointer), &operands)
    }
}
