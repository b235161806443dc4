//! Repairs two things in naga's SPIR-V that Vulkan refuses.
//!
//! - naga gives every array and structure an explicit layout, which shared memory may not have.
//!   Each such type gets a plain copy with no layout, and shared memory uses the copies. A value
//!   that is loaded or stored whole is then converted between the two, member by member.
//! - naga declares every 16-bit storage capability as soon as a module has halves. A device may
//!   lack some of them, so those that nothing uses are removed.

use crate::{
    error::Result,
    module::{Edits, HEADER_WORDS, Instruction, Module, Section, encode},
    splice::FreshIds,
};
use spirv_group_builtins::{
    Id,
    spirv::{Capability, Op, StorageClass},
};
use std::collections::{HashMap, HashSet};

/// The most members that one `OpCompositeConstruct` can list, after its three other words.
const MAX_MEMBERS: u32 = u16::MAX as u32 - 3;

/// The capability that each kind of buffer needs in order to hold 16-bit values.
const STORAGE_CAPABILITIES: [(StorageClass, Capability); 3] = [
    (StorageClass::StorageBuffer, Capability::StorageBuffer16BitAccess),
    (StorageClass::Uniform, Capability::UniformAndStorageBuffer16BitAccess),
    (StorageClass::PushConstant, Capability::StoragePushConstant16),
];

/// Which of its two versions a type is in.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Version {
    LaidOut,
    Plain,
}

struct Repair<'a> {
    module: &'a Module<'a>,
    edits: Edits<'a>,
    ids: FreshIds,
    /// The plain copy of each array or structure that is used in shared memory.
    plain_copies: HashMap<Id, Id>,
}

pub fn repair(words: &[u32]) -> Result<Vec<u32>> {
    let module = Module::read(words)?;
    let mut repair = Repair {
        module: &module,
        edits: Edits::new(&module),
        ids: FreshIds::new(&module),
        plain_copies: HashMap::new(),
    };
    for pointer_type in module.globals().filter(|global| is_shared_pointer(*global)) {
        let mut declarations = Vec::new();
        let pointee = repair.plain_type(pointer_type.id(3), &mut declarations);
        declarations.extend(pointer_type.with_word(3, pointee.0));
        repair.edits.replace(pointer_type, declarations);
    }
    for instruction in module.all() {
        match instruction.op() {
            Some(Op::Load) => repair.convert_load(instruction),
            Some(Op::Store) => repair.convert_store(instruction),
            _ => {}
        }
    }
    remove_unused_storage_capabilities(&mut repair.edits, &module);
    Ok(repair.ids.finish(repair.edits))
}

fn is_shared_pointer(ty: Instruction) -> bool {
    ty.is(Op::TypePointer) && ty.word(2) == StorageClass::Workgroup as u32
}

/// The types of a structure's members, or of each of an array's elements.
fn member_types(module: &Module, ty: Id) -> Vec<Id> {
    let Some(definition) = module.definition(ty) else { return Vec::new() };
    match definition.op() {
        Some(Op::TypeStruct) => definition.from(2).iter().copied().map(Id).collect(),
        Some(Op::TypeArray) => {
            let length = module.constant(definition.id(3)).unwrap_or(0).min(MAX_MEMBERS);
            vec![definition.id(2); length as usize]
        }
        _ => Vec::new(),
    }
}

impl Repair<'_> {
    /// The plain copy of an array or a structure. Any other id comes back as it is.
    ///
    /// Copies that do not exist yet are added to `declarations`.
    fn plain_type(&mut self, id: Id, declarations: &mut Vec<u32>) -> Id {
        let is_aggregate = |ty: &Instruction| ty.is(Op::TypeStruct) || ty.is(Op::TypeArray);
        let Some(ty) = self.module.definition(id).filter(is_aggregate) else { return id };
        if let Some(copy) = self.plain_copies.get(&id) {
            return *copy;
        }
        // The operands are member types, or an element type and a length.
        let operands: Vec<u32> = ty
            .from(2)
            .iter()
            .map(|operand| self.plain_type(Id(*operand), declarations).0)
            .collect();
        let copy = Id(self.ids.take());
        declarations.extend([ty.word(0), copy.0]);
        declarations.extend(operands);
        self.plain_copies.insert(id, copy);
        copy
    }

    /// The id of one version of a type. A type with no plain copy has the same id in both.
    fn type_id(&self, ty: Id, version: Version) -> u32 {
        match version {
            Version::Plain => self.plain_copies.get(&ty).unwrap_or(&ty).0,
            Version::LaidOut => ty.0,
        }
    }

    /// The laid-out type that a pointer had, if it now points to a plain copy in shared memory.
    fn shared_aggregate(&self, pointer: Id) -> Option<Id> {
        let pointer_type = self.module.definition(self.module.type_of(pointer)?)?;
        let pointee = pointer_type.id(3);
        (is_shared_pointer(pointer_type) && self.plain_copies.contains_key(&pointee))
            .then_some(pointee)
    }

    fn convert_load(&mut self, load: Instruction) {
        let pointer = load.id(3);
        let Some(ty) = self.shared_aggregate(pointer) else { return };
        let loaded = self.ids.take();
        let mut code = encode(Op::Load, [self.type_id(ty, Version::Plain), loaded, pointer.0]);
        self.convert(loaded, ty, Version::LaidOut, load.word(2), &mut code);
        self.edits.replace(load, code);
    }

    fn convert_store(&mut self, store: Instruction) {
        let Some(ty) = self.shared_aggregate(store.id(1)) else { return };
        let value = store.id(2);
        let converted = self.ids.take();
        let mut code = Vec::new();
        // naga zeroes shared memory by storing a null constant, which needs no conversion.
        if self.module.definition(value).is_some_and(|constant| constant.is(Op::ConstantNull)) {
            let null = encode(Op::ConstantNull, [self.type_id(ty, Version::Plain), converted]);
            self.edits.append(Section::Globals, null);
        } else {
            self.convert(value.0, ty, Version::Plain, converted, &mut code);
        }
        code.extend(store.with_word(2, converted));
        self.edits.replace(store, code);
    }

    /// Adds code that defines `result` as `value` in the version `to` of its type.
    fn convert(&mut self, value: u32, ty: Id, to: Version, result: u32, code: &mut Vec<u32>) {
        let from = if to == Version::Plain { Version::LaidOut } else { Version::Plain };
        let mut operands = vec![self.type_id(ty, to), result];
        for (index, member_type) in (0..).zip(member_types(self.module, ty)) {
            let member = self.ids.take();
            let extract = [self.type_id(member_type, from), member, value, index];
            code.extend(encode(Op::CompositeExtract, extract));
            if self.plain_copies.contains_key(&member_type) {
                let converted = self.ids.take();
                self.convert(member, member_type, to, converted, code);
                operands.push(converted);
            } else {
                operands.push(member);
            }
        }
        code.extend(encode(Op::CompositeConstruct, operands));
    }
}

fn remove_unused_storage_capabilities(edits: &mut Edits, module: &Module) {
    // Types are declared after their parts, so one pass finds all that hold a 16-bit value.
    let mut narrow_types = HashSet::new();
    let mut narrow_classes = HashSet::new();
    for ty in module.globals() {
        let is_narrow = match ty.op() {
            Some(Op::TypeInt | Op::TypeFloat) => ty.word(2) == 16,
            Some(Op::TypeStruct) => ty.from(2).iter().any(|member| narrow_types.contains(member)),
            Some(Op::TypeVector | Op::TypeMatrix | Op::TypeArray | Op::TypeRuntimeArray) => {
                narrow_types.contains(&ty.word(2))
            }
            _ => false,
        };
        if is_narrow {
            narrow_types.insert(ty.word(1));
        } else if ty.is(Op::TypePointer) && narrow_types.contains(&ty.word(3)) {
            narrow_classes.insert(ty.word(2));
        }
    }
    for declared in module.instructions(HEADER_WORDS..module.end_of(Section::Capabilities)) {
        let is_unused = STORAGE_CAPABILITIES.iter().any(|(class, capability)| {
            *capability as u32 == declared.word(1) && !narrow_classes.contains(&(*class as u32))
        });
        if is_unused {
            edits.remove(declared);
        }
    }
}
