//! The buffers and images that other invocations may be writing while an entry point reads them.
//!
//! A plain load from one address normally gives every invocation the same value, since anything
//! else would be a data race. Programs do race on purpose in two ways, and such a load is divergent:
//!
//! - the same entry point writes the memory atomically;
//! - the memory is coherent, and the same entry point writes it at all.
//!
//! Two different bindings are taken to be different buffers, and so are two different types of
//! buffer reference.

use super::{
    calls::Graph as CallGraph,
    pointers::{origin, storage_class},
    private_variables::result_pointer,
};
use crate::module::{Instruction, Module, Section};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv_group_builtins::{
    Id,
    spirv::{Decoration, ImageOperands, MemoryAccess, Op, StorageClass},
};
use std::collections::BTreeMap;

/// How many different parts of one buffer are told apart. Past that the buffer is one part.
const MAX_PARTS: usize = 64;
/// How many writes are tied to their own entry points. The rest count for every entry point.
const MAX_TIED_WRITES: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Buffer {
    /// A variable, or a kernel's parameter.
    Named(Id),
    /// A descriptor set and a binding that several variables share.
    Aliased(Descriptor),
    /// Whatever a device address of this type points to.
    Addressed(Id),
    /// All storage images together.
    Images,
    /// The pointer cannot be traced, so it may lead into any buffer.
    Unknown,
}

type Descriptor = (u32, u32);

/// The constant indices that lead to a part of a buffer. `None` stands for any index.
type Path = Vec<Option<u32>>;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Write {
    path: Path,
    is_atomic: bool,
}

/// For each function, whether an entry point reaches both it and some write. `None` means all.
type Concurrent = Option<Vec<bool>>;

pub struct Races<'a> {
    module: &'a Module<'a>,
    /// The variables, and the types of blocks, that are decorated `Coherent` or `Volatile`.
    coherent: FxHashSet<Id>,
    /// How many variables each descriptor has.
    descriptors: FxHashMap<Descriptor, u32>,
    kernel_parameters: FxHashSet<Id>,
    writes: BTreeMap<Buffer, Vec<(Write, Concurrent)>>,
}

fn overlap(first: &Path, second: &Path) -> bool {
    first.iter().zip(second).all(|pair| match pair {
        (Some(first), Some(second)) => first == second,
        _ => true,
    })
}

fn descriptor(module: &Module, variable: Id) -> Option<Descriptor> {
    let set = module.decoration(variable, Decoration::DescriptorSet)?.word(3);
    let binding = module.decoration(variable, Decoration::Binding)?.word(3);
    Some((set, binding))
}

fn coherent_ids(module: &Module) -> FxHashSet<Id> {
    let annotations = module.end_of(Section::Names)..module.end_of(Section::Annotations);
    let marks_coherent = |annotation: &Instruction| {
        let decoration = match annotation.op() {
            Some(Op::Decorate) => annotation.word(2),
            Some(Op::MemberDecorate) => annotation.word(3),
            _ => return false,
        };
        decoration == Decoration::Coherent as u32 || decoration == Decoration::Volatile as u32
    };
    module.instructions(annotations).filter(marks_coherent).map(|mark| mark.id(1)).collect()
}

/// If an instruction writes through a pointer, that pointer, and whether the write is atomic.
pub fn written_pointer(module: &Module, instruction: Instruction) -> Option<(Id, bool)> {
    match instruction.op()? {
        Op::Store | Op::CopyMemory | Op::CopyMemorySized => Some((instruction.id(1), false)),
        Op::AtomicLoad => None,
        Op::AtomicStore | Op::AtomicFlagClear => Some((instruction.id(1), true)),
        Op::ExtInst => Some((result_pointer(module, instruction)?, false)),
        _ if instruction.grammar?.opname.starts_with("Atomic") => Some((instruction.id(3), true)),
        _ => None,
    }
}

impl<'a> Races<'a> {
    pub fn new(module: &'a Module<'a>, calls: &CallGraph, functions: &[usize]) -> Self {
        let mut races = Self {
            module,
            coherent: coherent_ids(module),
            descriptors: FxHashMap::default(),
            kernel_parameters: FxHashSet::default(),
            writes: BTreeMap::new(),
        };
        for variable in module.globals().filter(|global| global.is(Op::Variable)) {
            if let Some(descriptor) = descriptor(module, variable.id(2)) {
                *races.descriptors.entry(descriptor).or_default() += 1;
            }
        }
        let entries: Vec<usize> = (module.entry_points.iter())
            .filter_map(|entry| module.function_number(entry.function()))
            .collect();
        for entry in &entries {
            let (_, parameters) = module.signature(&module.functions[*entry]);
            races.kernel_parameters.extend(parameters.iter().map(|parameter| parameter.id(2)));
        }

        let all_writes = races.find_writers(functions).into_iter().flat_map(|(buffer, writes)| {
            writes.into_iter().map(move |(write, writers)| (buffer, write, writers))
        });
        for (number, (buffer, write, writers)) in all_writes.enumerate() {
            let concurrent = (number < MAX_TIED_WRITES && entries.len() > 1).then(|| {
                let reaches_writer = calls.reaching(writers);
                calls.reachable(entries.iter().copied().filter(|entry| reaches_writer[*entry]))
            });
            races.writes.entry(buffer).or_default().push((write, concurrent));
        }
        races
    }

    /// For each write of each buffer, the functions that make it.
    fn find_writers(&self, functions: &[usize]) -> BTreeMap<Buffer, BTreeMap<Write, Vec<usize>>> {
        let module = self.module;
        let mut writers = BTreeMap::<Buffer, BTreeMap<Write, Vec<usize>>>::new();
        for &function in functions {
            for instruction in module.instructions(module.functions[function].span.clone()) {
                let Some((buffer, mut write)) = self.write_of(instruction) else { continue };
                let parts = writers.entry(buffer).or_default();
                if parts.len() >= MAX_PARTS {
                    write.path.clear();
                }
                parts.entry(write).or_default().push(function);
            }
        }
        writers
    }

    fn write_of(&self, instruction: Instruction) -> Option<(Buffer, Write)> {
        if instruction.is(Op::ImageWrite) {
            return Some((Buffer::Images, Write { path: vec![], is_atomic: false }));
        }
        let (pointer, is_atomic) = written_pointer(self.module, instruction)?;
        let (buffer, path) = self.locate(pointer)?;
        Some((buffer, Write { path, is_atomic }))
    }

    /// `None` if the pointer does not lead into a buffer or an image.
    fn locate(&self, pointer: Id) -> Option<(Buffer, Path)> {
        let module = self.module;
        let origin = origin(module, pointer);
        let root = origin.root;
        let is_named =
            module.definition(root)?.is(Op::Variable) || self.kernel_parameters.contains(&root);
        let buffer = match storage_class(module, root)? {
            StorageClass::Image => return Some((Buffer::Images, vec![])),
            StorageClass::PhysicalStorageBuffer => Buffer::Addressed(module.type_of(root)?),
            StorageClass::StorageBuffer
            | StorageClass::Uniform
            | StorageClass::CrossWorkgroup
            | StorageClass::Generic => match descriptor(module, root) {
                Some(shared) if self.descriptors.get(&shared) > Some(&1) => {
                    return Some((Buffer::Aliased(shared), vec![]));
                }
                _ if is_named => Buffer::Named(root),
                _ => return Some((Buffer::Unknown, vec![])),
            },
            _ => return None,
        };
        let indices = origin.indices.into_iter().flatten();
        Some((buffer, indices.map(|index| module.constant(index)).collect()))
    }

    fn is_coherent(&self, pointer: Id, access: MemoryAccess) -> bool {
        let module = self.module;
        let root = origin(module, pointer).root;
        let pointee = module.type_of(root).and_then(|ty| module.pointee(ty));
        let array = pointee
            .and_then(|ty| module.definition(ty))
            .filter(|ty| ty.is(Op::TypeArray) || ty.is(Op::TypeRuntimeArray));
        let block = array.map(|array| array.id(2)).or(pointee);
        // The Vulkan memory model marks each access, in place of the variable.
        access.intersects(MemoryAccess::MAKE_POINTER_VISIBLE | MemoryAccess::NON_PRIVATE_POINTER)
            || self.coherent.contains(&root)
            || block.is_some_and(|block| self.coherent.contains(&block))
    }

    fn is_written(&self, function: usize, buffer: Buffer, path: &Path, is_coherent: bool) -> bool {
        self.writes.get(&buffer).into_iter().flatten().any(|(write, concurrent)| {
            (write.is_atomic || is_coherent)
                && overlap(&write.path, path)
                && concurrent.as_ref().is_none_or(|functions| functions[function])
        })
    }

    /// Whether other invocations may be writing what a plain load in `function` reads.
    pub fn affects_load(&self, function: usize, pointer: Id, access: MemoryAccess) -> bool {
        let Some((buffer, path)) = self.locate(pointer) else { return false };
        let is_coherent = self.is_coherent(pointer, access);
        let is_written = |buffer| self.is_written(function, buffer, &path, is_coherent);
        match buffer {
            Buffer::Unknown => self.writes.keys().copied().any(is_written),
            _ => is_written(buffer) || is_written(Buffer::Unknown),
        }
    }

    /// The same, for an `OpImageRead`.
    pub fn affects_image_read(&self, function: usize, read: Instruction) -> bool {
        let coherent_operands = ImageOperands::MAKE_TEXEL_VISIBLE
            | ImageOperands::NON_PRIVATE_TEXEL
            | ImageOperands::VOLATILE_TEXEL;
        let image_load = self.module.definition(read.id(3)).filter(|image| image.is(Op::Load));
        let is_coherent = read.word(5) & coherent_operands.bits() != 0
            || match image_load {
                Some(load) => self.is_coherent(load.id(3), MemoryAccess::NONE),
                None => !self.coherent.is_empty(),
            };
        self.is_written(function, Buffer::Images, &vec![], is_coherent)
    }
}
