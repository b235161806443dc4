//! The module-level half of the builder: what is added to a host module, section by section.

use super::Variable;
use crate::{Class, Scalar, Type};
use rspirv::{
    binary::Assemble,
    dr::{Instruction, Operand},
    spirv::{BuiltIn, Capability, Decoration, Op, StorageClass},
};
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// A SPIR-V result id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(pub u32);

impl From<Id> for Operand {
    fn from(id: Id) -> Self {
        Operand::IdRef(id.0)
    }
}

/// A variable or constant of the host, whose integers may be signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct HostValue {
    pub id: Id,
    /// For a variable, the type that it points to.
    pub type_id: Id,
    pub ty: Type,
}

/// What the builder must know of the module that it adds to.
#[derive(Clone, Debug, Default)]
pub struct Host {
    /// The first free id.
    pub bound: u32,
    /// The types that SPIR-V forbids declaring twice, by opcode and operands.
    pub types: HashMap<(Op, Vec<u32>), Id>,
    pub builtins: BTreeMap<BuiltIn, Vec<HostValue>>,
    pub vulkan_memory_model: bool,
    pub has_64_bit_addresses: bool,
    pub has_int64: bool,
    /// Fragment entry points stand beside others, and only their inputs may be `Flat`.
    pub mixes_fragment_stage: bool,
    pub is_all_fragment: bool,
    /// A ray may move to another subgroup while its shader runs.
    pub has_ray_stage: bool,
}

/// The words to add to each section of the host.
#[derive(Debug, Default)]
pub struct Injected {
    pub bound: u32,
    pub capabilities: BTreeSet<Capability>,
    pub names: Vec<u32>,
    pub annotations: Vec<u32>,
    pub globals: Vec<u32>,
    pub functions: Vec<u32>,
    /// Some body reads a subgroup built-in or runs a subgroup operation.
    pub uses_subgroups: bool,
    /// Some subgroup operation takes an 8-, 16- or 64-bit integer or a half.
    pub uses_extended_types: bool,
}

pub struct Module {
    pub host: Host,
    pub out: Injected,
    interned: HashMap<(Op, Option<Id>, Vec<u32>), Id>,
    /// Built-in and Private variables, which every body in the module shares.
    pub(super) variables: HashMap<Variable, HostValue>,
}

pub(super) fn encode(
    words: &mut Vec<u32>,
    op: Op,
    ty: Option<Id>,
    id: Option<Id>,
    operands: Vec<Operand>,
) {
    Instruction::new(op, ty.map(|ty| ty.0), id.map(|id| id.0), operands).assemble_into(words);
}

impl Module {
    pub fn new(mut host: Host) -> Self {
        let types = host.types.drain();
        let interned = types.map(|((op, operands), id)| ((op, None, operands), id)).collect();
        let out = Injected { bound: host.bound, ..Injected::default() };
        Self { host, out, interned, variables: HashMap::new() }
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
        let name = format!("spirv_group_{name}_{}", id.0).replace(['/', '-'], "_");
        encode(&mut self.out.names, Op::Name, None, None, vec![id.into(), name.into()]);
    }

    pub fn annotate(&mut self, op: Op, operands: Vec<Operand>) {
        encode(&mut self.out.annotations, op, None, None, operands);
    }

    pub fn decorate(&mut self, id: Id, decoration: Decoration, value: Option<Operand>) {
        let operands = [id.into(), decoration.into()].into_iter().chain(value);
        self.annotate(Op::Decorate, operands.collect());
    }

    /// Declares a type or constant that nothing else shares, so that it can be decorated.
    pub fn declare(&mut self, op: Op, ty: Option<Id>, operands: &[u32]) -> Id {
        let id = self.fresh();
        let operands = operands.iter().copied().map(Operand::LiteralBit32).collect();
        encode(&mut self.out.globals, op, ty, Some(id), operands);
        id
    }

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

    pub fn ty(&mut self, ty: Type) -> Id {
        self.type_with_sign(ty, false)
    }

    pub fn type_with_sign(&mut self, ty: Type, signed: bool) -> Id {
        self.out.capabilities.extend(ty.scalar.capability());
        let bits = ty.scalar.bits();
        let scalar = match ty.scalar.class() {
            Class::Bool => self.intern(Op::TypeBool, None, &[]),
            Class::Integer => self.intern(Op::TypeInt, None, &[bits, signed.into()]),
            Class::Float => self.intern(Op::TypeFloat, None, &[bits]),
        };
        match ty.components {
            1 => scalar,
            components => self.intern(Op::TypeVector, None, &[scalar.0, components.into()]),
        }
    }

    pub fn pointer(&mut self, storage: StorageClass, pointee: Id) -> Id {
        self.intern(Op::TypePointer, None, &[storage as u32, pointee.0])
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Id {
        let type_id = Some(self.ty(ty));
        if ty.components > 1 {
            let part = self.constant(ty.scalar.into(), bits).0;
            return self.intern(Op::ConstantComposite, type_id, &vec![part; ty.components.into()]);
        }
        match ty.scalar {
            Scalar::Bool if bits == 0 => self.intern(Op::ConstantFalse, type_id, &[]),
            Scalar::Bool => self.intern(Op::ConstantTrue, type_id, &[]),
            _ => {
                let words = [bits as u32, (bits >> 32) as u32];
                self.intern(Op::Constant, type_id, &words[..ty.words() as usize])
            }
        }
    }

    pub fn variable(&mut self, id: Id, storage: StorageClass, pointee: Id, start: Option<Id>) {
        let pointer = self.pointer(storage, pointee);
        let operands = [storage.into()].into_iter().chain(start.map(Operand::from)).collect();
        encode(&mut self.out.globals, Op::Variable, Some(pointer), Some(id), operands);
    }
}
