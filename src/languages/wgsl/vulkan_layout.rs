//! Makes naga's SPIR-V fit for Vulkan.
//!
//! naga gives every array and structure an explicit layout, which shared memory may not have, and
//! declares every 16-bit storage capability as soon as a module has halves.

use crate::{
    error::Result,
    module::{Edits, HEADER_WORDS, Instruction, Module, Section, encode},
};
use spirv_group_builtins::{
    Id,
    spirv::{Capability, Op, StorageClass},
};
use std::collections::{HashMap, HashSet};

struct Repair<'a> {
    module: &'a Module<'a>,
    bound: u32,
    /// For each array or structure in shared memory, its copy with no layout.
    plain: HashMap<Id, Id>,
}

fn members(module: &Module, ty: Instruction) -> Vec<Id> {
    match ty.op() {
        Some(Op::TypeStruct) => ty.from(2).iter().copied().map(Id).collect(),
        Some(Op::TypeArray) => {
            vec![ty.id(2); module.constant(ty.id(3)).unwrap_or(0).min(u16::MAX as u32 - 3) as usize]
        }
        _ => Vec::new(),
    }
}

impl Repair<'_> {
    fn fresh(&mut self) -> Id {
        self.bound += 1;
        Id(self.bound - 1)
    }

    /// Adds the declarations of any new copies to `words`.
    fn plain_type(&mut self, id: Id, words: &mut Vec<u32>) -> Id {
        let Some(ty) =
            self.module.definition(id).filter(|ty| ty.is(Op::TypeStruct) || ty.is(Op::TypeArray))
        else {
            return id;
        };
        if let Some(known) = self.plain.get(&id) {
            return *known;
        }
        // An array's length is no type, and so comes through as it is.
        let parts: Vec<u32> =
            ty.from(2).iter().map(|part| self.plain_type(Id(*part), words).0).collect();
        let copy = self.fresh();
        words.extend([ty.word(0), copy.0].into_iter().chain(parts));
        self.plain.insert(id, copy);
        copy
    }

    /// Copies a value between a type and its plain copy, member by member.
    fn convert(&mut self, value: Id, ty: Id, to_plain: bool, result: Id, words: &mut Vec<u32>) {
        let spelled = |this: &Self, ty: Id, plain: bool| {
            this.plain.get(&ty).filter(|_| plain).map_or(ty.0, |copy| copy.0)
        };
        let mut operands = vec![spelled(self, ty, to_plain), result.0];
        for (at, member) in
            (0..).zip(self.module.definition(ty).map_or(vec![], |ty| members(self.module, ty)))
        {
            let mut part = self.fresh();
            words.extend(encode(
                Op::CompositeExtract,
                [spelled(self, member, !to_plain), part.0, value.0, at],
            ));
            if self.plain.contains_key(&member) {
                let converted = self.fresh();
                self.convert(
                    std::mem::replace(&mut part, converted),
                    member,
                    to_plain,
                    converted,
                    words,
                );
            }
            operands.push(part.0);
        }
        words.extend(encode(Op::CompositeConstruct, operands));
    }

    /// What a pointer points to and its plain copy, if that is what it now points to.
    fn shared(&self, pointer: Id) -> Option<(Id, Id)> {
        let ty = self.module.definition(self.module.type_of(pointer)?)?;
        self.plain.get(&ty.id(3)).filter(|_| is_shared_pointer(ty)).map(|copy| (ty.id(3), *copy))
    }

    fn access(&mut self, edits: &mut Edits, access: Instruction) {
        let (mut words, is_load) = (Vec::new(), access.is(Op::Load));
        let Some((ty, copy)) = self.shared(access.id(if is_load { 3 } else { 1 })) else { return };
        let value = self.fresh();
        if is_load {
            words.extend(encode(Op::Load, [copy.0, value.0, access.word(3)]));
            self.convert(value, ty, false, access.id(2), &mut words);
            return edits.replace(access, words);
        }
        match self.module.definition(access.id(2)).is_some_and(|own| own.is(Op::ConstantNull)) {
            true => edits.append(Section::Globals, encode(Op::ConstantNull, [copy.0, value.0])),
            false => self.convert(access.id(2), ty, true, value, &mut words),
        }
        edits.replace(access, [words, access.with_word(2, value.0)].concat());
    }
}

fn is_shared_pointer(ty: Instruction) -> bool {
    ty.is(Op::TypePointer) && ty.word(2) == StorageClass::Workgroup as u32
}

fn unused_storage_capabilities(module: &Module) -> Vec<Capability> {
    let (mut narrow, mut classes) = (HashSet::new(), HashSet::new());
    for ty in module.globals() {
        let is_narrow = match ty.op() {
            Some(Op::TypeInt | Op::TypeFloat) => ty.word(2) == 16,
            Some(Op::TypeStruct) => ty.from(2).iter().any(|member| narrow.contains(member)),
            Some(Op::TypeVector | Op::TypeMatrix | Op::TypeArray | Op::TypeRuntimeArray) => {
                narrow.contains(&ty.word(2))
            }
            _ => false,
        };
        narrow.extend(is_narrow.then_some(ty.word(1)));
        classes
            .extend((ty.is(Op::TypePointer) && narrow.contains(&ty.word(3))).then_some(ty.word(2)));
    }
    let all = [
        (StorageClass::StorageBuffer, Capability::StorageBuffer16BitAccess),
        (StorageClass::Uniform, Capability::UniformAndStorageBuffer16BitAccess),
        (StorageClass::PushConstant, Capability::StoragePushConstant16),
    ];
    all.into_iter()
        .filter(|(class, _)| !classes.contains(&(*class as u32)))
        .map(|(_, capability)| capability)
        .collect()
}

pub fn repair(words: Vec<u32>) -> Result<Vec<u32>> {
    let module = Module::read(&words)?;
    let (mut edits, mut repair) = (
        Edits::new(&module),
        Repair { module: &module, bound: module.bound, plain: HashMap::new() },
    );
    for pointer in module.globals().filter(|ty| is_shared_pointer(*ty)) {
        let mut copies = Vec::new();
        let plain = repair.plain_type(pointer.id(3), &mut copies);
        edits.replace(pointer, [copies, pointer.with_word(3, plain.0)].concat());
    }
    module
        .all()
        .filter(|own| own.is(Op::Load) || own.is(Op::Store))
        .for_each(|access| repair.access(&mut edits, access));
    let unused = unused_storage_capabilities(&module);
    let capabilities = module.instructions(HEADER_WORDS..module.end_of(Section::Capabilities));
    capabilities
        .filter(|own| unused.iter().any(|unused| *unused as u32 == own.word(1)))
        .for_each(|own| edits.remove(own));
    let mut words = edits.finish();
    words[3] = repair.bound;
    Ok(words)
}
