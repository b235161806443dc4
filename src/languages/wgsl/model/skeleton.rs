//! Writes the skeleton's words.

use super::{
    known::Known,
    types::{Length, Number, Space, Ty},
    value::{Held, Value},
};
use crate::module::{encode, encode_string};
use rustc_hash::FxHashMap;
use spirv_group_builtins::{
    Class, Id, Scalar, Sign,
    spirv::{AddressingModel, Capability, Decoration, MAGIC_NUMBER, MemoryModel, Op, StorageClass},
};
use std::collections::BTreeSet;

/// Ids start above the small literals, so that a search for a variable's id does not find those.
const FIRST_ID: u32 = 256;

/// An instruction has at most this many operands. A constructor may have more, and is then split.
pub const MAX_OPERANDS: usize = 60_000;

#[derive(Default)]
pub struct Skeleton {
    /// Whether `true` and `false` are written as such, so that a branch on one has just one side.
    has_constant_booleans: bool,
    id_count: u32,
    pub capabilities: BTreeSet<Capability>,
    /// Imports, entry points, modes, strings and names.
    pub preamble: Vec<u32>,
    annotations: Vec<u32>,
    globals: Vec<u32>,
    pub functions: Vec<u32>,
    /// The function being written.
    pub code: Vec<u32>,
    interned: FxHashMap<(Op, u32, Vec<u32>), Id>,
    types: FxHashMap<Ty, Id>,
}

pub fn storage_class(space: Space) -> StorageClass {
    match space {
        Space::Function => StorageClass::Function,
        Space::Private => StorageClass::Private,
        Space::Workgroup => StorageClass::Workgroup,
        Space::Storage | Space::ReadOnly => StorageClass::StorageBuffer,
    }
}

impl Skeleton {
    pub fn new(has_constant_booleans: bool) -> Self {
        Self { has_constant_booleans, ..Self::default() }
    }

    pub fn fresh(&mut self) -> Id {
        self.id_count += 1;
        Id(FIRST_ID + self.id_count)
    }

    /// An instruction of the preamble whose last operand is a string.
    pub fn say(&mut self, op: Op, operands: &[u32], text: &str) {
        let text = &text[..text.floor_char_boundary(MAX_OPERANDS)];
        self.preamble.extend(encode(op, [operands, &encode_string(text)].concat()));
    }

    pub fn decorate(&mut self, id: Id, decoration: Decoration, operand: u32) {
        self.annotations.extend(encode(Op::Decorate, [id.0, decoration as u32, operand]));
    }

    /// Adds a constant, a global variable, or with no `ty` a type.
    pub fn declare(&mut self, op: Op, ty: Option<Id>, operands: &[u32]) -> Id {
        let id = self.fresh();
        let head = ty.into_iter().chain([id]).map(|id| id.0);
        self.globals.extend(encode(op, head.chain(operands.iter().copied().take(MAX_OPERANDS))));
        id
    }

    /// The same as `declare`, unless an equal declaration is already there.
    pub fn intern(&mut self, op: Op, ty: Option<Id>, operands: &[u32]) -> Id {
        let key = (op, ty.map_or(0, |ty| ty.0), operands.to_vec());
        self.interned.get(&key).copied().unwrap_or_else(|| {
            let id = self.declare(op, ty, operands);
            *self.interned.entry(key).or_insert(id)
        })
    }

    /// Adds an instruction that has no result to the current function.
    pub fn statement(&mut self, op: Op, operands: &[u32]) {
        self.code.extend(encode(op, operands.iter().copied().take(MAX_OPERANDS + 4)));
    }

    pub fn instruction(&mut self, op: Op, ty: &Ty, operands: &[u32]) -> Id {
        let ty = self.ty(ty);
        let id = self.fresh();
        self.statement(op, &[&[ty.0, id.0], operands].concat());
        id
    }

    /// The id of a `u32` constant.
    pub fn word(&mut self, word: u32) -> u32 {
        self.id(&Value::word(word)).0
    }

    fn scalar(&mut self, number: Number) -> Id {
        let (scalar, sign) = number.parts();
        self.capabilities.extend(scalar.capability());
        match scalar.class() {
            Class::Bool => self.intern(Op::TypeBool, None, &[]),
            Class::Integer => {
                self.intern(Op::TypeInt, None, &[scalar.bits(), (sign == Sign::Signed).into()])
            }
            Class::Float => self.intern(Op::TypeFloat, None, &[scalar.bits()]),
        }
    }

    pub fn ty(&mut self, ty: &Ty) -> Id {
        if let Some(id) = self.types.get(ty) {
            return *id;
        }
        let id = match ty {
            Ty::Vector(number, 1) | Ty::Atomic(number) => self.scalar(*number),
            Ty::Vector(_, count) | Ty::Matrix(_, count, _) => {
                let op = if matches!(ty, Ty::Vector(..)) { Op::TypeVector } else { Op::TypeMatrix };
                let part = self.ty(&ty.element().unwrap_or(Ty::Unknown));
                self.intern(op, None, &[part.0, (*count).into()])
            }
            Ty::Array(element, Length::Fixed(count)) => {
                let operands = [self.ty(element).0, self.word(*count)];
                self.intern(Op::TypeArray, None, &operands)
            }
            Ty::Struct(structure) => {
                let members: Vec<u32> =
                    structure.members.iter().map(|(_, ty)| self.ty(ty).0).collect();
                let id = self.declare(Op::TypeStruct, None, &members);
                self.say(Op::Name, &[id.0], &structure.name);
                for (index, (name, _)) in (0..).zip(&structure.members) {
                    self.say(Op::MemberName, &[id.0, index], name);
                }
                id
            }
            Ty::Pointer(space, to) => {
                let operands = [storage_class(*space) as u32, self.ty(to).0];
                self.intern(Op::TypePointer, None, &operands)
            }
            // Nothing looks inside these, so any opaque type will do.
            Ty::Array(..) | Ty::Texture { .. } | Ty::Unknown => {
                self.intern(Op::TypeSampler, None, &[])
            }
        };
        *self.types.entry(ty.clone()).or_insert(id)
    }

    pub fn variable(&mut self, class: StorageClass, pointee: Id) -> Id {
        let ty = self.intern(Op::TypePointer, None, &[class as u32, pointee.0]);
        self.declare(Op::Variable, Some(ty), &[class as u32])
    }

    /// Nothing looks inside shared memory, so its type only has to have WGSL's size.
    pub fn shared_variable(&mut self, name: &str, ty: &Ty) -> Id {
        let (stride, count) = match ty {
            Ty::Array(element, Length::Open(count, _)) => (element.layout().stride(), count.0),
            _ => (ty.layout().size, self.word(1)),
        };
        let word = self.ty(&Ty::U32);
        let array = self.declare(Op::TypeArray, None, &[word.0, count]);
        self.decorate(array, Decoration::ArrayStride, stride);
        let variable = self.variable(StorageClass::Workgroup, array);
        self.say(Op::Name, &[variable.0], name);
        variable
    }

    /// A constant that may be anything, with this default if it is an integer.
    pub fn open_constant(&mut self, ty: &Ty, default: Option<&Known>) -> Id {
        let type_id = Some(self.ty(ty));
        if !matches!(ty, Ty::Vector(_, 1)) {
            return self.declare(Op::Undef, type_id, &[]);
        }
        let default = default.and_then(Known::int).unwrap_or(1);
        self.declare(Op::SpecConstant, type_id, &[default as u32])
    }

    /// The id of a value, or of a reference's pointer.
    pub fn id(&mut self, value: &Value) -> Id {
        if let Held::Open(id) | Held::Computed(id) | Held::Reference(id, _) = value.held {
            return id;
        }
        let ty = Some(self.ty(&value.ty));
        match (&value.ty, &value.known) {
            (Ty::Vector(number, 1), Some(Known::Int(bits))) if number.class() == Class::Integer => {
                let words = [*bits as u32, (bits >> 32) as u32];
                let word_count = if number.parts().0 == Scalar::I64 { 2 } else { 1 };
                self.intern(Op::Constant, ty, &words[..word_count])
            }
            (Ty::Vector(number, 1), Some(Known::Int(truth)))
                if number.class() == Class::Bool && self.has_constant_booleans =>
            {
                self.intern(if *truth == 0 { Op::ConstantFalse } else { Op::ConstantTrue }, ty, &[])
            }
            (Ty::Vector(number, _), Some(Known::Parts(parts))) => {
                let scalars =
                    parts.iter().map(|part| Value::constant((*number).into(), Some(part.clone())));
                let scalars: Vec<u32> = scalars.map(|scalar| self.id(&scalar).0).collect();
                self.intern(Op::ConstantComposite, ty, &scalars)
            }
            _ => self.intern(Op::Undef, ty, &[]),
        }
    }

    pub fn finish(self) -> Vec<u32> {
        let capabilities =
            [Capability::Shader, Capability::Linkage].into_iter().chain(self.capabilities);
        let mut words = vec![MAGIC_NUMBER, 0x1_0300, 0, FIRST_ID + self.id_count + 1, 0];
        words.extend(
            capabilities.flat_map(|capability| encode(Op::Capability, [capability as u32])),
        );
        words.extend(encode(
            Op::MemoryModel,
            [AddressingModel::Logical as u32, MemoryModel::GLSL450 as u32],
        ));
        [words, self.preamble, self.annotations, self.globals, self.functions].concat()
    }
}
