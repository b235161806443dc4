//! A program's pipelines and scratch, and how a caller's buffers are bound to them.

use super::{
    dispatch::{self, Bound, Bytes, Dispatch, Size},
    requirements, staging,
};
use crate::{
    error::Error,
    plan::{Access, Module, Plan, Program},
    recorder::{
        arguments::{self, Given, SCRATCH},
        slots::{Role, Slot, SlotBinding, SlotLaunch, SlotStep, Slots},
    },
};
use std::{collections::BTreeMap, sync::OnceLock};
use wgpu::{BufferUsages as Usage, util::DeviceExt};

/// What to use as one of a plan's buffers.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Argument<'a> {
    /// A whole buffer.
    Buffer(&'a wgpu::Buffer),
    /// A part of a buffer, which starts at a multiple of 4 bytes.
    Range {
        /// The buffer.
        buffer: &'a wgpu::Buffer,
        /// Where the part starts, in bytes.
        offset: u64,
        /// Its length in bytes, or `None` for the rest of the buffer.
        size: Option<u64>,
    },
    /// A count that the host knows. It must not be past the plan's capacity.
    Count(u32),
}

/// A program's pipelines and scratch.
#[derive(Debug)]
pub struct Recorder {
    device: wgpu::Device,
    plan: Plan,
    slots: Slots,
    /// One for each step.
    pipelines: Vec<wgpu::ComputePipeline>,
    copy_pipeline: OnceLock<wgpu::ComputePipeline>,
    /// One for each slot. It is made when first needed, since the caller may lend scratch instead.
    scratch: Vec<OnceLock<wgpu::Buffer>>,
}

impl Recorder {
    /// Compiles the modules.
    ///
    /// # Errors
    ///
    /// If the modules are not WGSL, or the device lacks a feature or a limit that the plan needs.
    pub fn new(device: &wgpu::Device, program: &Program) -> Result<Self, Error> {
        let slots = Slots::new(&program.plan)?;
        requirements::check(device, &program.plan, &slots)?;

        let mut compiled = BTreeMap::new();
        let mut pipelines = Vec::new();
        for step in &program.plan.steps {
            let module =
                program.modules.get(&step.module).filter(|_| step.module.ends_with(".wgsl"));
            let Some(Module::Text(source)) = module else {
                return Err(Error(format!(
                    "`{}` is no WGSL module: plan with `emit` set to `Format::Wgsl`",
                    step.module
                )));
            };
            let pipeline = compiled.entry((&step.module, &step.entry_point)).or_insert_with(|| {
                dispatch::compile(device, &step.module, source, &step.entry_point)
            });
            pipelines.push(pipeline.clone());
        }
        Ok(Self {
            device: device.clone(),
            plan: program.plan.clone(),
            scratch: vec![OnceLock::new(); slots.all.len()],
            slots,
            pipelines,
            copy_pipeline: OnceLock::new(),
        })
    }

    /// The plan, with the sizes of the present capacities.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Changes capacities, as in `&[("max_count", 2_000_000)]`, and compiles nothing. What was
    /// bound before keeps its capacities and its scratch.
    ///
    /// # Errors
    ///
    /// If the plan has no such capacity, or its modules or the device cannot serve the value.
    pub fn resize(&mut self, capacities: &[(&str, u32)]) -> Result<(), Error> {
        let plan = self.plan.resized(capacities)?;
        let slots = Slots::new(&plan)?;
        requirements::check(&self.device, &plan, &slots)?;
        self.scratch = vec![OnceLock::new(); slots.all.len()];
        self.slots = slots;
        self.plan = plan;
        Ok(())
    }

    /// The size of a buffer that can be bound as `scratch`. Any number of recorders can share one.
    pub fn scratch_bytes(&self) -> u64 {
        self.pack_scratch().1
    }

    /// One of the recorder's own scratch buffers, by its name in the plan.
    pub fn scratch(&self, name: &str) -> Option<&wgpu::Buffer> {
        let is_named = |slot: &Slot| slot.role == Role::Scratch && slot.name == name;
        self.slots.all.iter().position(is_named).map(|slot| self.private_scratch(slot))
    }

    /// Takes the caller's whole buffers, by their names in the plan.
    ///
    /// # Errors
    ///
    /// As [`bind_with`](Self::bind_with).
    pub fn bind(&self, buffers: &[(&str, &wgpu::Buffer)]) -> Result<Bound, Error> {
        let is_private = |name: &str, buffer: &wgpu::Buffer| self.scratch(name) == Some(buffer);
        let callers = buffers.iter().filter(|(name, buffer)| !is_private(name, buffer));
        let arguments = callers.map(|(name, buffer)| (*name, Argument::Buffer(buffer)));
        self.bind_with(&arguments.collect::<Vec<_>>())
    }

    /// Takes buffers, ranges and counts by their names in the plan, the resources of a source by
    /// their names there, and perhaps `scratch`.
    ///
    /// # Errors
    ///
    /// If one is missing, is too small, overlaps another, or lacks a usage, or if a count is past
    /// its capacity. The error names it.
    pub fn bind_with(&self, arguments: &[(&str, Argument)]) -> Result<Bound, Error> {
        let mut ranges = self.place_slots(arguments)?;
        let limits = self.device.limits();

        let mut dispatches = Vec::new();
        let mut copies_back = Vec::new();
        for (index, slot) in self.slots.all.iter().enumerate() {
            if slot.role == Role::Scratch
                || !staging::is_needed(&self.slots, &ranges, index, &limits)
            {
                continue;
            }
            let original = ranges[index].clone();
            require_usage(&slot.name, &original, Usage::STORAGE)?;
            let staged = whole(&self.make_buffer(&slot.name, original.size, &[]));
            let copy = self.copy_pipeline.get_or_init(|| staging::compile_copy(&self.device));
            // Even an output is copied in, so that what the steps leave alone stays as it was.
            dispatches.push(staging::copy(&self.device, copy, &original, &staged));
            if slot.is_written {
                copies_back.push(staging::copy(&self.device, copy, &staged, &original));
            }
            ranges[index] = staged;
        }
        for (step, pipeline) in self.slots.steps.iter().zip(&self.pipelines) {
            dispatches.push(self.bind_step(step, pipeline, &ranges));
        }
        dispatches.extend(copies_back);
        Ok(Bound { dispatches })
    }

    /// Checks the arguments, and gives the bytes of every slot.
    fn place_slots(&self, arguments: &[(&str, Argument)]) -> Result<Vec<Bytes>, Error> {
        let mut given = Vec::new();
        for (name, argument) in arguments {
            given.push((*name, argument.measure(name)?));
        }
        let (scratch_offsets, scratch_bytes) = self.pack_scratch();
        let checked = arguments::check(&self.slots, scratch_bytes, &given)?;
        if let Some(scratch) = &checked.scratch {
            require_usage(SCRATCH, scratch, Usage::STORAGE)?;
        }

        let mut ranges = Vec::new();
        for (index, (slot, argument)) in self.slots.all.iter().zip(checked.by_slot).enumerate() {
            ranges.push(match (argument, checked.scratch.as_ref().zip(scratch_offsets[index])) {
                (Some(Given::Range(range)), _) => {
                    let usage = if slot.is_uniform() { Usage::UNIFORM } else { Usage::STORAGE };
                    require_usage(&slot.name, &range, usage)?;
                    range
                }
                // Each number has a buffer of its own, so two in one submission do not meet.
                (Some(Given::Count(count)), _) => {
                    whole(&self.make_buffer(&slot.name, slot.bytes, &[count]))
                }
                (None, Some((lent, offset))) => Bytes {
                    buffer: lent.buffer.clone(),
                    offset: lent.offset + offset,
                    size: slot.bytes,
                },
                (None, None) => whole(self.private_scratch(index)),
            });
        }
        Ok(ranges)
    }

    fn bind_step(
        &self,
        step: &SlotStep,
        pipeline: &wgpu::ComputePipeline,
        ranges: &[Bytes],
    ) -> Dispatch {
        let entry = |binding: &SlotBinding| {
            let mut range = ranges[binding.slot].clone();
            range.offset += binding.offset;
            range.size -= binding.offset;
            (binding.binding, range)
        };
        let bind_group = |group| {
            let entries: Vec<_> = step.bindings_in(group).map(entry).collect();
            dispatch::bind_group(&self.device, pipeline, group, &entries)
        };
        let size = match step.launch {
            SlotLaunch::Direct(counts) => Size::Direct(counts),
            SlotLaunch::Indirect { slot, offset } => {
                Size::Indirect(ranges[slot].buffer.clone(), ranges[slot].offset + offset)
            }
        };
        let groups = (0..step.group_count()).map(bind_group).collect();
        Dispatch { pipeline: pipeline.clone(), groups, size }
    }

    /// Lays out the scratch that may share one buffer: what has no initial words, and is only ever
    /// bound as writable. WebGPU forbids any other use of that buffer in the same dispatch.
    fn pack_scratch(&self) -> (Vec<Option<u64>>, u64) {
        let only_writes = |step: &SlotStep, index: usize| {
            let mut bindings = step.bindings.iter().filter(|binding| binding.slot == index);
            bindings.all(|binding| binding.access == Some(Access::ReadWrite))
                && !matches!(step.launch, SlotLaunch::Indirect { slot, .. } if slot == index)
        };
        self.slots.pack(|index, slot| {
            slot.role == Role::Scratch
                && slot.initial.is_empty()
                && self.slots.steps.iter().all(|step| only_writes(step, index))
        })
    }

    fn private_scratch(&self, index: usize) -> &wgpu::Buffer {
        let slot = &self.slots.all[index];
        self.scratch[index].get_or_init(|| self.make_buffer(&slot.name, slot.bytes, &slot.initial))
    }

    fn make_buffer(&self, name: &str, size: u64, initial: &[u32]) -> wgpu::Buffer {
        let label = Some(name);
        let usage = Usage::STORAGE | Usage::UNIFORM | Usage::INDIRECT | Usage::COPY_DST;
        if initial.is_empty() {
            let descriptor =
                wgpu::BufferDescriptor { label, size, usage, mapped_at_creation: false };
            return self.device.create_buffer(&descriptor);
        }
        let mut contents: Vec<u8> = initial.iter().flat_map(|word| word.to_le_bytes()).collect();
        contents.resize(size as usize, 0);
        let descriptor = wgpu::util::BufferInitDescriptor { label, contents: &contents, usage };
        self.device.create_buffer_init(&descriptor)
    }
}

impl Argument<'_> {
    /// Fills in a range's size, and checks that it lies inside its buffer.
    fn measure(self, name: &str) -> Result<Given<wgpu::Buffer>, Error> {
        match self {
            Self::Count(count) => Ok(Given::Count(count)),
            Self::Buffer(buffer) => Ok(Given::Range(whole(buffer))),
            Self::Range { buffer, offset, size } => {
                let rest = buffer.size().checked_sub(offset);
                let size = size.or(rest).filter(|size| Some(*size) <= rest).ok_or_else(|| {
                    let bytes = buffer.size();
                    Error(format!("the range `{name}` runs past its buffer's {bytes} bytes"))
                })?;
                Ok(Given::Range(Bytes { buffer: buffer.clone(), offset, size }))
            }
        }
    }
}

fn whole(buffer: &wgpu::Buffer) -> Bytes {
    Bytes { buffer: buffer.clone(), offset: 0, size: buffer.size() }
}

fn require_usage(name: &str, range: &Bytes, usage: Usage) -> Result<(), Error> {
    match usage.difference(range.buffer.usage()).iter_names().next() {
        Some((lacking, _)) => Err(Error(format!("the buffer `{name}` lacks the usage {lacking}"))),
        None => Ok(()),
    }
}
