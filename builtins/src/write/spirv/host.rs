//! What the writer must know about the module that it adds to, and what it returns.

use crate::{call::Id, catalogue::Type};
use rspirv::spirv::{BuiltIn, Capability, Op};
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// A variable or constant of the host, whose integers may be signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct HostValue {
    pub id: Id,
    /// For a variable, the type that it points to.
    pub type_id: Id,
    pub ty: Type,
}

#[derive(Clone, Debug, Default)]
pub struct Host {
    /// The first free id.
    pub bound: u32,
    /// The types that SPIR-V forbids declaring twice, by opcode and operands.
    pub types: HashMap<(Op, Vec<u32>), Id>,
    pub builtins: BTreeMap<BuiltIn, Vec<HostValue>>,
    /// The built-in variables that are decorated `Volatile`.
    pub volatile: BTreeSet<Id>,
    pub is_kernel: bool,
    pub vulkan_memory_model: bool,
    /// OpenCL 1.2 wants barriers to be sequentially consistent. OpenCL 3.0 need not have that order.
    pub wants_sequential_barriers: bool,
    pub has_64_bit_addresses: bool,
    /// The module has both fragment and other entry points. Only a fragment's inputs may be `Flat`.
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
}

/// Where an entry point's workgroup extents are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EntryShape {
    Unknown,
    Fixed([u32; 3]),
    /// Specialisation constants: one vector, or three scalars.
    Constants(Vec<HostValue>),
}

/// What the writer must know of an entry point.
pub struct Entry<'a> {
    pub shape: &'a EntryShape,
    /// The specialisation constant that holds the promised width.
    pub width: Option<HostValue>,
    pub is_fragment: bool,
    /// The built-in variables that its interface already lists.
    pub builtins: BTreeMap<BuiltIn, HostValue>,
}

/// What an entry point gains.
#[derive(Debug, Default)]
pub struct EntryCode {
    /// Instructions to run first.
    pub prologue: Vec<u32>,
    /// Built-in variables, which the interface lists in every version.
    pub inputs: BTreeSet<Id>,
    /// Other variables, which it lists from SPIR-V 1.4.
    pub globals: BTreeSet<Id>,
}
