//! A decoded module: steps over numbered registers.
//!
//! Every value is a run of scalars, and each scalar has a register with a 64-bit word for each lane.

use super::arithmetic::Operation;
use rspirv::spirv::{BuiltIn, Op};
use std::ops::Range;

/// Register numbers from here on name constants, which all subgroups share.
pub const FIRST_CONSTANT: usize = 1 << 30;

/// The consecutive registers that hold one value.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place {
    pub first: usize,
    pub count: usize,
    /// The bit width of the value's first scalar.
    pub bits: u32,
}

impl Place {
    /// The registers from `first`, for a copy, which needs no bit width.
    pub fn run(first: usize, count: usize) -> Self {
        Self { first, count, bits: 0 }
    }

    pub fn scalar(register: usize) -> Self {
        Self::run(register, 1)
    }

    pub fn registers(self) -> Range<usize> {
        self.first..self.first + self.count
    }

    /// The register of one component. A scalar stands for every component of a vector.
    pub fn component(self, index: usize) -> usize {
        self.first + index.min(self.count.saturating_sub(1))
    }
}

/// Where a pipeline finds a buffer: its descriptor set and binding, as one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot(pub usize);

impl Slot {
    const BINDINGS_PER_SET: usize = 1 << 10;

    pub fn new(set: u32, binding: u32) -> Self {
        Self(set as usize * Self::BINDINGS_PER_SET + binding as usize)
    }
}

/// The object that a pointer points into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    /// An invocation's variables, which are registers. The offset is a register's number.
    Registers,
    /// One shared variable, by its place in `Program::shared`. The offset counts scalars.
    Shared(usize),
    /// A buffer. The offset counts bytes.
    Buffer(Slot),
}

/// A pointer, as a register holds it: the space in the high half, and the offset in the low half.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pointer(pub u64);

impl Pointer {
    const FIRST_SHARED: u64 = 1;
    const FIRST_BUFFER: u64 = 1 << 16;
    /// Offsets stop here, so that a wild index is out of bounds and never changes the space.
    const LAST_OFFSET: u64 = u32::MAX as u64;

    pub fn new(space: Space, offset: usize) -> Self {
        let high = match space {
            Space::Registers => 0,
            Space::Shared(variable) => Self::FIRST_SHARED + variable as u64,
            Space::Buffer(Slot(slot)) => Self::FIRST_BUFFER + slot as u64,
        };
        Self(high << 32).advanced(offset as u64)
    }

    pub fn space(self) -> Space {
        match self.0 >> 32 {
            0 => Space::Registers,
            high @ ..Self::FIRST_BUFFER => Space::Shared((high - Self::FIRST_SHARED) as usize),
            high => Space::Buffer(Slot((high - Self::FIRST_BUFFER) as usize)),
        }
    }

    pub fn offset(self) -> usize {
        (self.0 & Self::LAST_OFFSET) as usize
    }

    pub fn advanced(self, by: u64) -> Self {
        let offset = (self.0 & Self::LAST_OFFSET).saturating_add(by).min(Self::LAST_OFFSET);
        Self(self.0 & !Self::LAST_OFFSET | offset)
    }
}

/// Where one scalar of a value lies in a buffer.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    /// In bytes from the value's start.
    pub offset: usize,
    pub bits: u32,
}

/// An index that is not a constant, and how far each unit of it moves a pointer.
#[derive(Clone, Copy, Debug)]
pub struct Stride {
    pub operand: usize,
    pub size: usize,
}

/// One instruction of a function.
#[derive(Debug)]
pub struct Step {
    pub op: Op,
    pub result: Place,
    /// The operands after the result, as the module has them.
    pub words: Vec<u32>,
    /// The place that each of `words` names. It is empty for a word that names no value.
    pub operands: Vec<Place>,
    /// For `OpExtInst`: the number of the GLSL.std.450 instruction.
    pub extended: u32,
    /// Set if each component of the result depends only on that component of the operands.
    pub operation: Option<Operation>,
    /// For an instruction that names a part of something: what its constant indices add up to.
    pub offset: usize,
    pub strides: Vec<Stride>,
    /// For an access to a buffer: the layout of the value.
    pub fields: Vec<Field>,
}

impl Step {
    pub fn is_atomic(&self) -> bool {
        let core = Op::AtomicLoad as u32..=Op::AtomicXor as u32;
        core.contains(&(self.op as u32)) || self.op == Op::AtomicFAddEXT
    }

    pub fn accesses_memory(&self) -> bool {
        matches!(self.op, Op::Load | Op::Store) || self.is_atomic()
    }

    /// The labels that a branch may go to.
    pub fn successors(&self) -> Vec<u32> {
        match self.op {
            Op::Branch => vec![self.words[0]],
            Op::BranchConditional => vec![self.words[1], self.words[2]],
            Op::Switch => self.words.iter().skip(1).step_by(2).copied().collect(),
            _ => Vec::new(),
        }
    }
}

/// One entry point of a module, ready to run at one subgroup width.
#[derive(Default)]
pub struct Program {
    pub steps: Vec<Step>,
    /// The step at which the entry point starts.
    pub entry: usize,
    /// By id, the step at which each label and function starts.
    pub targets: Vec<Option<usize>>,
    /// Each function's first step and debug name, in order.
    pub functions: Vec<(usize, String)>,
    pub width: usize,
    pub register_count: usize,
    /// Each constant register's value, repeated for each lane.
    pub constants: Vec<u64>,
    /// The registers of private variables that have an initial value. All others start undefined.
    pub initial_values: Vec<(usize, u64)>,
    pub builtins: Vec<(Place, BuiltIn)>,
    /// The scalars that each shared variable takes in the workgroup's memory.
    pub shared: Vec<Range<usize>>,
    /// The workgroup's shape, if the module gives it as literals.
    pub shape: Option<[u32; 3]>,
    pub is_kernel: bool,
    pub has_vulkan_memory_model: bool,
}

impl Program {
    pub fn target(&self, id: u32) -> Result<usize, String> {
        let start = self.targets.get(id as usize).copied().flatten();
        start.ok_or_else(|| format!("%{id} is not defined"))
    }

    pub fn shared_scalars(&self) -> usize {
        self.shared.last().map_or(0, |variable| variable.end)
    }

    /// The place in `functions` of the function that holds a step.
    pub fn function_of(&self, step: usize) -> usize {
        self.functions.partition_point(|(start, _)| *start <= step).saturating_sub(1)
    }
}
