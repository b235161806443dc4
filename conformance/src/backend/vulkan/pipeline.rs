//! A job's compute pipeline, with its buffers bound.

use super::{buffer::Buffer, commands::Commands, handles::Context};
use crate::backend::device::{Fault, Job};
use ash::vk;
use std::ffi::CString;

const STORAGE: vk::DescriptorType = vk::DescriptorType::STORAGE_BUFFER;

/// Handles start null, and Vulkan ignores a null handle, so `Drop` is right after any failure.
#[derive(Default)]
struct Objects {
    shader: vk::ShaderModule,
    set_layout: vk::DescriptorSetLayout,
    layout: vk::PipelineLayout,
    pipeline: vk::Pipeline,
    pool: vk::DescriptorPool,
    set: vk::DescriptorSet,
}

pub struct Pipeline<'a> {
    context: Context<'a>,
    objects: Objects,
}

impl<'a> Pipeline<'a> {
    /// The buffers become bindings 0 and up, and must outlive the pipeline's uses.
    pub fn new(context: &Context<'a>, job: &Job, buffers: &[&Buffer]) -> Result<Self, Fault> {
        let mut pipeline = Self { context: context.clone(), objects: Objects::default() };
        pipeline.make_layout(buffers.len() as u32)?;
        pipeline.compile(job)?;
        pipeline.bind(buffers)?;
        Ok(pipeline)
    }

    fn make_layout(&mut self, binding_count: u32) -> Result<(), Fault> {
        let device = self.context.device();
        let binding = |number| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(number)
                .descriptor_type(STORAGE)
                .descriptor_count(1)
                .stage_flags(vk::ShaderStageFlags::COMPUTE)
        };
        let bindings: Vec<_> = (0..binding_count).map(binding).collect();
        let create = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        // SAFETY: the create-info outlives the call.
        self.objects.set_layout = unsafe { device.create_descriptor_set_layout(&create, None) }?;

        let set_layouts = [self.objects.set_layout];
        let create = vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts);
        // SAFETY: as above, and the set's layout belongs to `device`.
        self.objects.layout = unsafe { device.create_pipeline_layout(&create, None) }?;
        Ok(())
    }

    fn compile(&mut self, job: &Job) -> Result<(), Fault> {
        let device = self.context.device();
        let create = vk::ShaderModuleCreateInfo::default().code(&job.module);
        // SAFETY: the create-info outlives the call.
        self.objects.shader = unsafe { device.create_shader_module(&create, None) }?;

        // Specialisation constants 0, 1 and 2 are the workgroup's shape.
        let entries = [0, 1, 2].map(|id| vk::SpecializationMapEntry {
            constant_id: id,
            offset: 4 * id,
            size: 4,
        });
        let constants = vk::SpecializationInfo::default()
            .map_entries(&entries)
            .data(bytemuck::cast_slice(&job.shape));
        let name =
            CString::new(job.entry_point.as_str()).map_err(|error| Fault(error.to_string()))?;
        let mut required = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
        let mut stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(self.objects.shader)
            .specialization_info(&constants)
            .name(&name);
        if let Some(width) = self.context.required_width {
            required.required_subgroup_size = width;
            stage = stage.push_next(&mut required);
        }
        let create =
            vk::ComputePipelineCreateInfo::default().stage(stage).layout(self.objects.layout);
        // SAFETY: all handles belong to `device`, and the create-info outlives the call.
        let compiled =
            unsafe { device.create_compute_pipelines(vk::PipelineCache::null(), &[create], None) };
        self.objects.pipeline = compiled.map_err(|(_, error)| error)?[0];
        Ok(())
    }

    fn bind(&mut self, buffers: &[&Buffer]) -> Result<(), Fault> {
        let device = self.context.device();
        let sizes =
            [vk::DescriptorPoolSize { ty: STORAGE, descriptor_count: buffers.len() as u32 }];
        let create = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
        // SAFETY: the create-info outlives the call.
        self.objects.pool = unsafe { device.create_descriptor_pool(&create, None) }?;

        let layouts = [self.objects.set_layout];
        let allocate = vk::DescriptorSetAllocateInfo::default()
            .descriptor_pool(self.objects.pool)
            .set_layouts(&layouts);
        // SAFETY: the pool and the layout belong to `device`.
        self.objects.set = unsafe { device.allocate_descriptor_sets(&allocate) }?[0];

        for (binding, buffer) in (0..).zip(buffers) {
            let whole =
                [vk::DescriptorBufferInfo { buffer: buffer.raw, offset: 0, range: vk::WHOLE_SIZE }];
            let write = vk::WriteDescriptorSet::default()
                .dst_set(self.objects.set)
                .dst_binding(binding)
                .descriptor_type(STORAGE)
                .buffer_info(&whole);
            // SAFETY: the set is new, and the buffer belongs to `device`.
            unsafe { device.update_descriptor_sets(&[write], &[]) };
        }
        Ok(())
    }

    /// Makes it the next dispatch's pipeline.
    pub fn select(&self, commands: &Commands) {
        let device = self.context.device();
        let Objects { pipeline, layout, set, .. } = self.objects;
        let compute = vk::PipelineBindPoint::COMPUTE;
        // SAFETY: all handles belong to `device`, and the command buffer is recording.
        unsafe {
            device.cmd_bind_pipeline(commands.raw, compute, pipeline);
            device.cmd_bind_descriptor_sets(commands.raw, compute, layout, 0, &[set], &[]);
        }
    }
}

impl Drop for Pipeline<'_> {
    fn drop(&mut self) {
        let device = self.context.device();
        // SAFETY: every submission is waited for, so nothing is in use.
        unsafe {
            device.destroy_descriptor_pool(self.objects.pool, None);
            device.destroy_pipeline(self.objects.pipeline, None);
            device.destroy_pipeline_layout(self.objects.layout, None);
            device.destroy_descriptor_set_layout(self.objects.set_layout, None);
            device.destroy_shader_module(self.objects.shader, None);
        }
    }
}
