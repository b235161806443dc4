//! Plans for whole buffers, as plain structures.

use crate::error::{Result, c_string, misuse, or_null};
use spirv_group_algorithms::{Launch, Module, Program, Step};
use std::{
    collections::BTreeMap,
    ffi::{CString, c_char},
    mem::MaybeUninit,
    ptr,
};

/// A storage buffer of a plan.
#[repr(C)]
pub struct SpirvGroupBuffer {
    name: *const c_char,
    bytes: u64,
    /// Its first words.
    initial: *const u32,
    initial_count: usize,
    /// It is scratch, and not one of the caller's.
    is_scratch: bool,
}

/// Where a step finds a buffer.
#[repr(C)]
pub struct SpirvGroupBinding {
    binding: u32,
    /// Its position among the plan's buffers.
    buffer: usize,
    offset: u64,
}

/// One dispatch. Steps that share a module have the same `words` and `text`.
#[repr(C)]
pub struct SpirvGroupStep {
    /// Binary SPIR-V of `size` bytes, or null.
    words: *const u32,
    size: usize,
    /// The module in another language, or null.
    text: *const c_char,
    entry_point: *const c_char,
    bindings: *const SpirvGroupBinding,
    binding_count: usize,
    workgroups: [u32; 3],
    /// The number of workgroups is in `indirect_buffer` instead.
    is_indirect: bool,
    indirect_buffer: usize,
    indirect_offset: u64,
}

/// Buffers, and the dispatches to run on them.
pub struct SpirvGroupPlan {
    buffers: Vec<SpirvGroupBuffer>,
    steps: Vec<SpirvGroupStep>,
    json: CString,
    // The buffers and the steps point into these two. Moving them does not move what they hold.
    #[cfg_attr(not(feature = "vulkan"), expect(dead_code))]
    pub(crate) program: Program,
    _storage: Storage,
}

/// The strings and arrays that C sees, which a `Program` does not have in that form.
#[derive(Default)]
struct Storage {
    strings: BTreeMap<String, CString>,
    bindings: Vec<Vec<SpirvGroupBinding>>,
}

impl Storage {
    /// Equal strings have the same address.
    fn string(&mut self, text: &str) -> *const c_char {
        self.strings.entry(text.to_owned()).or_insert_with(|| c_string(text)).as_ptr()
    }
}

impl SpirvGroupPlan {
    pub(crate) fn new(program: Program) -> Result<Self> {
        let json = serde_json::to_string(&program).map_err(|cause| misuse(&cause.to_string()))?;
        let mut storage = Storage::default();
        let buffers = program.plan.buffers.iter().map(|buffer| SpirvGroupBuffer {
            name: storage.string(&buffer.name),
            bytes: buffer.bytes,
            initial: buffer.initial.as_ptr(),
            initial_count: buffer.initial.len(),
            is_scratch: buffer.scratch,
        });
        let buffers = buffers.collect();
        let steps =
            program.plan.steps.iter().map(|step| describe_step(&program, step, &mut storage));
        let steps = steps.collect::<Result<_>>()?;
        Ok(Self { buffers, steps, json: c_string(&json), program, _storage: storage })
    }
}

fn describe_step(program: &Program, step: &Step, storage: &mut Storage) -> Result<SpirvGroupStep> {
    let unlisted =
        |name: &str| misuse(&format!("a step uses `{name}`, which the plan does not list"));
    let position_of = |name: &str| {
        let position = program.plan.buffers.iter().position(|buffer| buffer.name == name);
        position.ok_or_else(|| unlisted(name))
    };

    let mut bindings = Vec::new();
    for binding in &step.bindings {
        let buffer = position_of(&binding.buffer)?;
        bindings.push(SpirvGroupBinding {
            binding: binding.binding,
            buffer,
            offset: binding.offset,
        });
    }
    let mut described = SpirvGroupStep {
        words: ptr::null(),
        size: 0,
        text: ptr::null(),
        entry_point: storage.string(&step.entry_point),
        bindings: bindings.as_ptr(),
        binding_count: bindings.len(),
        workgroups: [0; 3],
        is_indirect: false,
        indirect_buffer: 0,
        indirect_offset: 0,
    };
    storage.bindings.push(bindings);

    match program.modules.get(&step.module).ok_or_else(|| unlisted(&step.module))? {
        Module::Words(words) => {
            described.words = words.as_ptr();
            described.size = size_of_val(words.as_slice());
        }
        Module::Text(text) => described.text = storage.string(text),
    }
    match &step.launch {
        Launch::Workgroups(counts) => described.workgroups = *counts,
        Launch::Indirect(indirect) => {
            described.is_indirect = true;
            described.indirect_buffer = position_of(&indirect.buffer)?;
            described.indirect_offset = indirect.offset;
        }
    }
    Ok(described)
}

/// Gives a list's first element, and stores its length.
fn list<T>(all: Option<&Vec<T>>, count: Option<&mut MaybeUninit<usize>>) -> *const T {
    if let Some(count) = count {
        count.write(all.map_or(0, Vec::len));
    }
    all.map_or(ptr::null(), |all| all.as_ptr())
}

/// The caller's buffers and the scratch, and how many there are.
#[unsafe(no_mangle)]
pub extern "C" fn spirv_group_plan_buffers(
    plan: Option<&SpirvGroupPlan>,
    count: Option<&mut MaybeUninit<usize>>,
) -> *const SpirvGroupBuffer {
    list(plan.map(|plan| &plan.buffers), count)
}

/// The steps in order, and how many there are.
#[unsafe(no_mangle)]
pub extern "C" fn spirv_group_plan_steps(
    plan: Option<&SpirvGroupPlan>,
    count: Option<&mut MaybeUninit<usize>>,
) -> *const SpirvGroupStep {
    list(plan.map(|plan| &plan.steps), count)
}

/// As JSON: `plan`, which is what plan.json holds, and `modules`.
#[unsafe(no_mangle)]
pub extern "C" fn spirv_group_plan_json(plan: Option<&SpirvGroupPlan>) -> *const c_char {
    or_null(plan.map(|plan| &plan.json))
}

#[unsafe(no_mangle)]
pub extern "C" fn spirv_group_plan_free(plan: Option<Box<SpirvGroupPlan>>) {
    drop(plan);
}
