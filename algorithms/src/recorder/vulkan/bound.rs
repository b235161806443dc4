//! A plan on some buffers: its descriptor sets, and the commands that run it.

use super::{
    context::{Context, failed},
    pipelines::{Pipeline, descriptor_type},
    scratch::Scratch,
};
use crate::{
    error::Error,
    recorder::{
        arguments::Range,
        slots::{SlotLaunch, SlotStep, Slots},
    },
};
use ash::vk::{self, AccessFlags as Access, PipelineStageFlags as Stage};
use std::{ffi::CStr, sync::Arc};

/// The most bytes that one `vkCmdUpdateBuffer` writes.
const MAX_UPDATE_BYTES: usize = 65_536;
/// The stages in which a plan's commands run.
const OUR_STAGES: Stage = Stage::from_raw(
    Stage::TRANSFER.as_raw() | Stage::DRAW_INDIRECT.as_raw() | Stage::COMPUTE_SHADER.as_raw(),
);

/// Some bytes of a Vulkan buffer.
pub type Bytes = Range<vk::Buffer>;

/// A transfer command before or after the steps.
pub(super) enum Transfer {
    Write { words: Vec<u32>, destination: Bytes },
    Copy { source: Bytes, destination: Bytes },
}

/// What a profiler or a debugger should see of one recording.
#[derive(Clone, Copy, Default)]
pub struct Annotations<'a> {
    /// It is ignored unless the context has `debug_utils`.
    pub label: Option<&'a CStr>,
    /// A pool, and the first of two queries that the caller has reset. They get the times before
    /// and after the plan.
    pub timestamps: Option<(vk::QueryPool, u32)>,
}

struct Dispatch {
    pipeline: Arc<Pipeline>,
    sets: Vec<vk::DescriptorSet>,
    launch: SlotLaunch,
}

/// It must outlive the commands that it records, but its recorder need not.
pub struct Bound {
    context: Arc<Context>,
    pool: vk::DescriptorPool,
    /// The bytes of each slot.
    ranges: Vec<Bytes>,
    dispatches: Vec<Dispatch>,
    pub(super) before: Vec<Transfer>,
    pub(super) after: Vec<Transfer>,
    /// Keeps the recorder's scratch alive, if the ranges are in it.
    pub(super) scratch: Option<Arc<Scratch>>,
}

impl Bound {
    /// Makes the descriptor sets of every step.
    ///
    /// # Safety
    ///
    /// The context's handles and the buffers must be valid.
    pub(super) unsafe fn new(
        context: &Arc<Context>,
        slots: &Slots,
        pipelines: &[Arc<Pipeline>],
        ranges: Vec<Bytes>,
    ) -> Result<Self, Error> {
        let bindings: usize = slots.steps.iter().map(|step| step.bindings.len()).sum();
        let sizes = [vk::DescriptorType::STORAGE_BUFFER, vk::DescriptorType::UNIFORM_BUFFER]
            .map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: bindings.max(1) as u32 });
        let sets: u32 = slots.steps.iter().map(SlotStep::group_count).sum();
        let create =
            vk::DescriptorPoolCreateInfo::default().max_sets(sets.max(1)).pool_sizes(&sizes);
        // SAFETY: the device is valid, and `create` outlives the call.
        let pool = unsafe { context.device.create_descriptor_pool(&create, None) };

        let mut bound = Self {
            context: Arc::clone(context),
            pool: pool.map_err(failed("vkCreateDescriptorPool"))?,
            ranges,
            dispatches: Vec::new(),
            before: Vec::new(),
            after: Vec::new(),
            scratch: None,
        };
        for (step, pipeline) in slots.steps.iter().zip(pipelines) {
            // SAFETY: the caller's promise.
            let sets = unsafe { bound.make_sets(slots, step, pipeline) }?;
            bound.dispatches.push(Dispatch {
                pipeline: Arc::clone(pipeline),
                sets,
                launch: step.launch,
            });
        }
        Ok(bound)
    }

    unsafe fn make_sets(
        &self,
        slots: &Slots,
        step: &SlotStep,
        pipeline: &Pipeline,
    ) -> Result<Vec<vk::DescriptorSet>, Error> {
        let device = &self.context.device;
        let allocate = vk::DescriptorSetAllocateInfo::default()
            .descriptor_pool(self.pool)
            .set_layouts(&pipeline.set_layouts);
        // SAFETY: the pool and the layouts belong to the device.
        let sets = unsafe { device.allocate_descriptor_sets(&allocate) };
        let sets = sets.map_err(failed("vkAllocateDescriptorSets"))?;

        for (group, set) in (0..).zip(&sets) {
            for binding in step.bindings_in(group) {
                let range = self.ranges[binding.slot];
                let buffer = [vk::DescriptorBufferInfo {
                    buffer: range.buffer,
                    offset: range.offset + binding.offset,
                    range: range.size - binding.offset,
                }];
                let write = vk::WriteDescriptorSet::default()
                    .dst_set(*set)
                    .dst_binding(binding.binding)
                    .descriptor_type(descriptor_type(&slots.all[binding.slot]))
                    .buffer_info(&buffer);
                // SAFETY: the set is new, and the range was checked against the plan.
                unsafe { device.update_descriptor_sets(&[write], &[]) };
            }
        }
        Ok(sets)
    }

    /// Records the plan, after a barrier against all earlier commands. It allocates nothing. To
    /// read the results, the caller adds a barrier from the compute shader stage.
    ///
    /// # Safety
    ///
    /// The command buffer must be recording, outside a render pass, and the buffers still valid.
    pub unsafe fn record(&self, commands: vk::CommandBuffer, annotations: Annotations) {
        let device = &self.context.device;
        let label = self.context.debug_utils.as_ref().zip(annotations.label);
        // SAFETY: the caller's promise, and every handle belongs to the device.
        unsafe {
            if let Some((debug_utils, name)) = label {
                let label = vk::DebugUtilsLabelEXT::default().label_name(name);
                (debug_utils.cmd_begin_debug_utils_label_ext)(commands, &label);
            }
            // Draws too may still be reading the buffers that the plan is about to write.
            self.barrier(commands, Stage::ALL_COMMANDS);
            if let Some((pool, first)) = annotations.timestamps {
                device.cmd_write_timestamp(commands, Stage::BOTTOM_OF_PIPE, pool, first);
            }

            self.before.iter().for_each(|transfer| self.transfer(commands, transfer));
            for (position, dispatch) in self.dispatches.iter().enumerate() {
                if position > 0 || !self.before.is_empty() {
                    self.barrier(commands, OUR_STAGES);
                }
                self.dispatch(commands, dispatch);
            }
            if !self.after.is_empty() {
                self.barrier(commands, OUR_STAGES);
                self.after.iter().for_each(|transfer| self.transfer(commands, transfer));
                // The caller's barrier names only the compute stage, and chains with this one.
                self.barrier(commands, OUR_STAGES);
            }

            if let Some((pool, first)) = annotations.timestamps {
                let second = first.saturating_add(1);
                device.cmd_write_timestamp(commands, Stage::BOTTOM_OF_PIPE, pool, second);
            }
            if let Some((debug_utils, _)) = label {
                (debug_utils.cmd_end_debug_utils_label_ext)(commands);
            }
        }
    }

    unsafe fn barrier(&self, commands: vk::CommandBuffer, earlier: Stage) {
        let memory = [vk::MemoryBarrier::default()
            .src_access_mask(Access::MEMORY_WRITE)
            .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE)];
        let flags = vk::DependencyFlags::empty();
        let device = &self.context.device;
        // SAFETY: the command buffer is recording.
        unsafe {
            device.cmd_pipeline_barrier(commands, earlier, OUR_STAGES, flags, &memory, &[], &[])
        }
    }

    unsafe fn transfer(&self, commands: vk::CommandBuffer, transfer: &Transfer) {
        let device = &self.context.device;
        match transfer {
            Transfer::Write { words, destination } => {
                // SAFETY: any words may be read as bytes.
                let (_, bytes, _) = unsafe { words.align_to::<u8>() };
                let offsets = (destination.offset..).step_by(MAX_UPDATE_BYTES);
                for (offset, part) in offsets.zip(bytes.chunks(MAX_UPDATE_BYTES)) {
                    // SAFETY: the command buffer is recording, and the words fit their slot.
                    unsafe { device.cmd_update_buffer(commands, destination.buffer, offset, part) };
                }
            }
            Transfer::Copy { source, destination } => {
                let region = [vk::BufferCopy {
                    src_offset: source.offset,
                    dst_offset: destination.offset,
                    size: source.size,
                }];
                // SAFETY: the command buffer is recording, and both ranges have the same size.
                unsafe {
                    device.cmd_copy_buffer(commands, source.buffer, destination.buffer, &region)
                };
            }
        }
    }

    unsafe fn dispatch(&self, commands: vk::CommandBuffer, dispatch: &Dispatch) {
        let device = &self.context.device;
        let pipeline = &dispatch.pipeline;
        let compute = vk::PipelineBindPoint::COMPUTE;
        // SAFETY: the command buffer is recording, and the sets have the pipeline's layouts.
        unsafe {
            device.cmd_bind_pipeline(commands, compute, pipeline.handle);
            device.cmd_bind_descriptor_sets(
                commands,
                compute,
                pipeline.layout,
                0,
                &dispatch.sets,
                &[],
            );
            match dispatch.launch {
                SlotLaunch::Direct([x, y, z]) => device.cmd_dispatch(commands, x, y, z),
                SlotLaunch::Indirect { slot, offset } => {
                    let range = self.ranges[slot];
                    device.cmd_dispatch_indirect(commands, range.buffer, range.offset + offset);
                }
            }
        }
    }
}

impl Drop for Bound {
    fn drop(&mut self) {
        // SAFETY: the caller keeps it until the commands that it recorded have finished.
        unsafe { self.context.device.destroy_descriptor_pool(self.pool, None) }
    }
}
