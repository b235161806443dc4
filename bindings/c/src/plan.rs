//! Plans for whole buffers, as plain structures.

use crate::{
    error::{SpirvGroupError, c_string, given, guarded, misuse, or_null, text},
    options::SpirvGroupOptions,
};
use spirv_group::{Launch, Module, Program, Spelling, plan_request};
use std::{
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
    /// It is not the caller's.
    is_scratch: bool,
}

/// Where a step finds a buffer.
#[repr(C)]
pub struct SpirvGroupBinding {
    binding: u32,
    /// Its place among the plan's buffers.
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
    /// What those point into. Moving these does not move what they hold.
    _kept: (Program, Vec<CString>, Vec<Vec<SpirvGroupBinding>>),
}

fn describe(program: Program, json: CString) -> SpirvGroupPlan {
    let (plan, mut strings, mut bindings) = (&program.plan, Vec::<CString>::new(), Vec::new());
    let mut keep = |text: &str| {
        let new = c_string(text);
        strings
            .iter()
            .find(|own| **own == new)
            .map(|own| own.as_ptr())
            .unwrap_or_else(|| strings.push_mut(new).as_ptr())
    };
    let place = |name: &str| plan.buffers.iter().position(|own| own.name == name).unwrap_or(0);
    let buffers = plan
        .buffers
        .iter()
        .map(|own| SpirvGroupBuffer {
            name: keep(&own.name),
            bytes: own.bytes,
            initial: own.initial.as_ptr(),
            initial_count: own.initial.len(),
            is_scratch: own.scratch,
        })
        .collect();
    let mut steps = Vec::new();
    for step in &plan.steps {
        let (words, size, text) = match &program.modules[&step.module] {
            Module::Words(words) => (words.as_ptr(), size_of_val(&words[..]), ptr::null()),
            Module::Text(text) => (ptr::null(), 0, keep(text)),
        };
        let (workgroups, indirect) = match &step.launch {
            Launch::Workgroups(counts) => (*counts, None),
            Launch::Indirect(own) => ([0; 3], Some((place(&own.buffer), own.offset))),
        };
        let (indirect_buffer, indirect_offset) = indirect.unwrap_or_default();
        let own: &Vec<_> = bindings.push_mut(
            step.bindings
                .iter()
                .map(|own| SpirvGroupBinding {
                    binding: own.binding,
                    buffer: place(&own.buffer),
                    offset: own.offset,
                })
                .collect(),
        );
        steps.push(SpirvGroupStep {
            words,
            size,
            text,
            entry_point: keep(&step.entry_point),
            bindings: own.as_ptr(),
            binding_count: own.len(),
            workgroups,
            is_indirect: indirect.is_some(),
            indirect_buffer,
            indirect_offset,
        });
    }
    SpirvGroupPlan { buffers, steps, json, _kept: (program, strings, bindings) }
}

/// Does what `spirv-group plan` does. `request` is JSON, with a field for each of that command's own
/// flags: {"algorithm": "sort", "type": "f32", "values": "u32", "max_count": 1000000}.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_group_plan(
    request: *const c_char,
    options: Option<&SpirvGroupOptions>,
    plan: Option<&mut MaybeUninit<Option<Box<SpirvGroupPlan>>>>,
) -> Option<Box<SpirvGroupError>> {
    guarded(|| {
        let plan = given("plan", plan)?.write(None);
        // SAFETY: the header's rule.
        let request = unsafe { text("request", request) }?;
        let spelling =
            if cfg!(target_family = "wasm") { Spelling::CamelCase } else { Spelling::SnakeCase };
        let program = plan_request(request, &options.unwrap_or(&Default::default()).0, spelling)?;
        let json = serde_json::to_string(&program).map_err(|cause| misuse(&cause.to_string()))?;
        let json = c_string(&json);
        *plan = Some(Box::new(describe(program, json)));
        Ok(())
    })
}

fn list<T>(all: Option<&Vec<T>>, count: Option<&mut MaybeUninit<usize>>) -> *const T {
    count.map(|count| count.write(all.map_or(0, Vec::len)));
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
