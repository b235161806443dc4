//! One compute pipeline with its two buffers and a recorded command buffer.

use super::handles::{Logical, Queue};
use crate::backend::device::{Fault, Job, Loaded};
use ash::vk;
use std::{
    ffi::CString,
    rc::Rc,
    time::{Duration, Instant},
};

#[derive(Clone, Copy, Default)]
struct Buffer {
    handle: vk::Buffer,
    memory: vk::DeviceMemory,
}

/// Handles start null, and Vulkan ignores a null handle, so `Drop` is right after any failure.
#[derive(Default)]
struct Objects {
    buffers: [Buffer; 2],
    shader: vk::ShaderModule,
    set_layout: vk::DescriptorSetLayout,
    layout: vk::PipelineLayout,
    pipeline: vk::Pipeline,
    descriptors: vk::DescriptorPool,
    queries: vk::QueryPool,
    pool: vk::CommandPool,
    commands: vk::CommandBuffer,
}

pub struct Dispatch<'a> {
    queue: &'a Queue,
    device: Rc<Logical>,
    objects: Objects,
    output_words: usize,
}

impl<'a> Dispatch<'a> {
    pub(super) fn new(
        queue: &'a Queue,
        device: Rc<Logical>,
        job: &Job,
        width: Option<u32>,
    ) -> Result<Self, Fault> {
        let mut this =
            Self { queue, device, objects: Objects::default(), output_words: job.output.len() };
        this.create_buffer(0, &job.input)?;
        this.create_buffer(1, &job.output)?;
        this.create_pipeline(job, width)?;
        let set = this.bind_buffers()?;
        this.record(set, job.groups)?;
        Ok(this)
    }

    fn create_buffer(&mut self, binding: usize, words: &[u32]) -> Result<(), Fault> {
        use vk::MemoryPropertyFlags as Memory;
        let (device, buffer) = (&self.device.raw, &mut self.objects.buffers[binding]);
        let create = vk::BufferCreateInfo::default()
            .size(size_of_val(words).max(4) as u64)
            .usage(vk::BufferUsageFlags::STORAGE_BUFFER);
        // SAFETY: all handles belong to `device`, and the mapping is at least `words` long.
        unsafe {
            buffer.handle = device.create_buffer(&create, None)?;
            let needs = device.get_buffer_memory_requirements(buffer.handle);
            let instance = &self.queue.instance.raw;
            let memory = instance.get_physical_device_memory_properties(self.queue.handle);
            // Device-local memory first, so that a benchmark on a GPU does not time the bus.
            let mappable = Memory::HOST_VISIBLE | Memory::HOST_COHERENT;
            buffer.memory = [mappable | Memory::DEVICE_LOCAL, mappable]
                .into_iter()
                .flat_map(|wanted| {
                    (0..).zip(memory.memory_types_as_slice()).filter(move |(index, kind)| {
                        needs.memory_type_bits >> index & 1 == 1
                            && kind.property_flags.contains(wanted)
                    })
                })
                .find_map(|(index, _)| {
                    let allocate = vk::MemoryAllocateInfo::default()
                        .allocation_size(needs.size)
                        .memory_type_index(index);
                    device.allocate_memory(&allocate, None).ok()
                })
                .ok_or_else(|| Fault(format!("cannot allocate {} mappable bytes", needs.size)))?;
            device.bind_buffer_memory(buffer.handle, buffer.memory, 0)?;
            let mapped = device.map_memory(buffer.memory, 0, vk::WHOLE_SIZE, Default::default())?;
            mapped.cast::<u32>().copy_from_nonoverlapping(words.as_ptr(), words.len());
            device.unmap_memory(buffer.memory);
        }
        Ok(())
    }

    fn create_pipeline(&mut self, job: &Job, width: Option<u32>) -> Result<(), Fault> {
        let (device, objects) = (&self.device.raw, &mut self.objects);
        let name = CString::new(&*job.entry_point).map_err(|error| Fault(error.to_string()))?;
        let bindings = [0, 1].map(|binding| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(binding)
                .descriptor_type(vk::DescriptorType::STORAGE_BUFFER)
                .descriptor_count(1)
                .stage_flags(vk::ShaderStageFlags::COMPUTE)
        });
        let entries = [0, 1, 2].map(|id| vk::SpecializationMapEntry {
            constant_id: id,
            offset: 4 * id,
            size: 4,
        });
        let shape = job.shape.map(u32::to_ne_bytes);
        let constants =
            vk::SpecializationInfo::default().map_entries(&entries).data(shape.as_flattened());
        let mut required = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
        // SAFETY: all handles belong to `device`, and each create-info outlives its call.
        unsafe {
            let create = vk::ShaderModuleCreateInfo::default().code(&job.module);
            objects.shader = device.create_shader_module(&create, None)?;
            let create = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            objects.set_layout = device.create_descriptor_set_layout(&create, None)?;
            let set_layouts = [objects.set_layout];
            let create = vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts);
            objects.layout = device.create_pipeline_layout(&create, None)?;
            let mut stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(vk::ShaderStageFlags::COMPUTE)
                .module(objects.shader)
                .specialization_info(&constants)
                .name(&name);
            if let Some(width) = width {
                required.required_subgroup_size = width;
                stage = stage.push_next(&mut required);
            }
            let create =
                vk::ComputePipelineCreateInfo::default().stage(stage).layout(objects.layout);
            objects.pipeline = device
                .create_compute_pipelines(vk::PipelineCache::null(), &[create], None)
                .map_err(|(_, error)| error)?[0];
        }
        Ok(())
    }

    fn bind_buffers(&mut self) -> Result<vk::DescriptorSet, Fault> {
        let (device, objects) = (&self.device.raw, &mut self.objects);
        let kind = vk::DescriptorType::STORAGE_BUFFER;
        let sizes = [vk::DescriptorPoolSize { ty: kind, descriptor_count: 2 }];
        let set_layouts = [objects.set_layout];
        let buffers = objects.buffers.map(|buffer| {
            [vk::DescriptorBufferInfo { buffer: buffer.handle, offset: 0, range: vk::WHOLE_SIZE }]
        });
        // SAFETY: all handles belong to `device`, and each create-info outlives its call.
        unsafe {
            let create = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
            objects.descriptors = device.create_descriptor_pool(&create, None)?;
            let allocate = vk::DescriptorSetAllocateInfo::default()
                .descriptor_pool(objects.descriptors)
                .set_layouts(&set_layouts);
            let set = device.allocate_descriptor_sets(&allocate)?[0];
            for (binding, buffer) in (0..).zip(&buffers) {
                let write = vk::WriteDescriptorSet::default()
                    .dst_set(set)
                    .dst_binding(binding)
                    .descriptor_type(kind)
                    .buffer_info(buffer);
                device.update_descriptor_sets(&[write], &[]);
            }
            Ok(set)
        }
    }

    fn record(&mut self, set: vk::DescriptorSet, groups: u32) -> Result<(), Fault> {
        use vk::PipelineStageFlags as Stage;
        let (device, objects) = (&self.device.raw, &mut self.objects);
        let compute = vk::PipelineBindPoint::COMPUTE;
        let timed = self.queue.clock.is_some();
        // SAFETY: all handles belong to `device`, and the command buffer is new.
        unsafe {
            let create =
                vk::CommandPoolCreateInfo::default().queue_family_index(self.queue.queue_family);
            objects.pool = device.create_command_pool(&create, None)?;
            let allocate = vk::CommandBufferAllocateInfo::default()
                .command_pool(objects.pool)
                .command_buffer_count(1);
            let commands = device.allocate_command_buffers(&allocate)?[0];
            objects.commands = commands;
            device.begin_command_buffer(commands, &Default::default())?;
            device.cmd_bind_pipeline(commands, compute, objects.pipeline);
            device.cmd_bind_descriptor_sets(commands, compute, objects.layout, 0, &[set], &[]);
            if timed {
                let create = vk::QueryPoolCreateInfo::default()
                    .query_type(vk::QueryType::TIMESTAMP)
                    .query_count(2);
                objects.queries = device.create_query_pool(&create, None)?;
                device.cmd_reset_query_pool(commands, objects.queries, 0, 2);
                device.cmd_write_timestamp(commands, Stage::TOP_OF_PIPE, objects.queries, 0);
            }
            device.cmd_dispatch(commands, groups, 1, 1);
            if timed {
                device.cmd_write_timestamp(commands, Stage::BOTTOM_OF_PIPE, objects.queries, 1);
            }
            let to_host = [vk::MemoryBarrier::default()
                .src_access_mask(vk::AccessFlags::SHADER_WRITE)
                .dst_access_mask(vk::AccessFlags::HOST_READ)];
            let (from, to) = (Stage::COMPUTE_SHADER, Stage::HOST);
            device.cmd_pipeline_barrier(commands, from, to, Default::default(), &to_host, &[], &[]);
            Ok(device.end_command_buffer(commands)?)
        }
    }
}

impl Loaded for Dispatch<'_> {
    fn dispatch(&mut self) -> Result<Duration, Fault> {
        let device = &self.device.raw;
        let commands = [self.objects.commands];
        let submit = [vk::SubmitInfo::default().command_buffers(&commands)];
        let start = Instant::now();
        // SAFETY: the command buffer is recorded and idle, and only this thread uses the queue.
        unsafe {
            let queue = device.get_device_queue(self.queue.queue_family, 0);
            device.queue_submit(queue, &submit, vk::Fence::null())?;
            device.queue_wait_idle(queue)?;
        }
        let Some((period, valid)) = self.queue.clock else { return Ok(start.elapsed()) };
        let mut ticks = [0u64; 2];
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
        // SAFETY: the pool has two queries, and the finished submission wrote both.
        unsafe { device.get_query_pool_results(self.objects.queries, 0, &mut ticks, flags) }?;
        Ok(Duration::from_nanos(((ticks[1].wrapping_sub(ticks[0]) & valid) as f64 * period) as u64))
    }

    fn output(&mut self) -> Result<Vec<u32>, Fault> {
        let (device, memory) = (&self.device.raw, self.objects.buffers[1].memory);
        // SAFETY: the device is idle, and the mapping holds `output_words` initialised words.
        unsafe {
            let mapped = device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())?;
            let words =
                std::slice::from_raw_parts(mapped.cast::<u32>(), self.output_words).to_vec();
            device.unmap_memory(memory);
            Ok(words)
        }
    }
}

impl Drop for Dispatch<'_> {
    fn drop(&mut self) {
        let (device, objects) = (&self.device.raw, &self.objects);
        // SAFETY: `dispatch` waits for the queue, so nothing is in use.
        unsafe {
            device.destroy_command_pool(objects.pool, None);
            device.destroy_query_pool(objects.queries, None);
            device.destroy_descriptor_pool(objects.descriptors, None);
            device.destroy_pipeline(objects.pipeline, None);
            device.destroy_pipeline_layout(objects.layout, None);
            device.destroy_descriptor_set_layout(objects.set_layout, None);
            device.destroy_shader_module(objects.shader, None);
            for buffer in objects.buffers {
                device.destroy_buffer(buffer.handle, None);
                device.free_memory(buffer.memory, None);
            }
        }
    }
}
