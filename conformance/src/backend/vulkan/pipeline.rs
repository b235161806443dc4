//! A compute pipeline, with its buffers bound.

use super::{buffer::Buffer, commands::Commands, handles::Context};
use crate::backend::device::Fault;
use ash::vk;
use std::ffi::CString;

const STORAGE: vk::DescriptorType = vk::DescriptorType::STORAGE_BUFFER;

pub struct Stage<'a> {
    pub module: &'a [u32],
    pub entry_point: &'a str,
    /// For specialisation constants 0 and up.
    pub constants: &'a [u32],
    pub width: Option<u32>,
}

/// A binding's number, its buffer, and its offset there.
pub type Binding<'a> = (u32, &'a Buffer<'a>, u64);

/// Handles start null, and Vulkan ignores a null handle, so `Drop` is right after any failure.
#[derive(Default)]
struct Objects {
    shader: vk::ShaderModule,
    set_layout: vk::DescriptorSetLayout,
    layout: vk::PipelineLayout,
    pipeline: vk::Pipeline,
    pool: vk::DescriptorPool,
    sets: Vec<vk::DescriptorSet>,
}

pub struct Pipeline<'a> {
    context: Context<'a>,
    objects: Objects,
}

impl<'a> Pipeline<'a> {
    /// Each of `sets` is one way to bind it. There is at least one, and their buffers must outlive its uses.
    pub fn new(context: &Context<'a>, stage: &Stage, sets: &[Vec<Binding>]) -> Result<Self, Fault> {
        let mut this = Self { context: context.clone(), objects: Objects::default() };
        this.compile(stage, &sets[0])?;
        this.bind(sets)?;
        Ok(this)
    }

    fn compile(&mut self, own: &Stage, bindings: &[Binding]) -> Result<(), Fault> {
        let (device, objects, compute) =
            (self.context.device(), &mut self.objects, vk::ShaderStageFlags::COMPUTE);
        let name = CString::new(own.entry_point).map_err(|error| Fault(error.to_string()))?;
        let binding = |(number, ..): &Binding| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(*number)
                .descriptor_type(STORAGE)
                .descriptor_count(1)
                .stage_flags(compute)
        };
        let bindings: Vec<_> = bindings.iter().map(binding).collect();
        let entry = |id| vk::SpecializationMapEntry { constant_id: id, offset: 4 * id, size: 4 };
        let entries: Vec<_> = (0..own.constants.len() as u32).map(entry).collect();
        let values: Vec<u8> = own.constants.iter().flat_map(|word| word.to_ne_bytes()).collect();
        let constants = vk::SpecializationInfo::default().map_entries(&entries).data(&values);
        let mut required = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
        // SAFETY: all handles belong to `device`, and each create-info outlives its call.
        unsafe {
            objects.shader = device.create_shader_module(
                &vk::ShaderModuleCreateInfo::default().code(own.module),
                None,
            )?;
            objects.set_layout = device.create_descriptor_set_layout(
                &vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings),
                None,
            )?;
            let set_layouts = [objects.set_layout];
            objects.layout = device.create_pipeline_layout(
                &vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts),
                None,
            )?;
            let mut stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(compute)
                .module(objects.shader)
                .specialization_info(&constants)
                .name(&name);
            if let Some(width) = own.width {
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

    fn bind(&mut self, sets: &[Vec<Binding>]) -> Result<(), Fault> {
        let (device, objects) = (self.context.device(), &mut self.objects);
        let sizes = [vk::DescriptorPoolSize {
            ty: STORAGE,
            descriptor_count: (sets.len() * sets[0].len()) as u32,
        }];
        let layouts = vec![objects.set_layout; sets.len()];
        // SAFETY: all handles belong to `device`, and each create-info outlives its call.
        unsafe {
            objects.pool = device.create_descriptor_pool(
                &vk::DescriptorPoolCreateInfo::default()
                    .max_sets(sets.len() as u32)
                    .pool_sizes(&sizes),
                None,
            )?;
            objects.sets = device.allocate_descriptor_sets(
                &vk::DescriptorSetAllocateInfo::default()
                    .descriptor_pool(objects.pool)
                    .set_layouts(&layouts),
            )?;
            for (set, bindings) in objects.sets.iter().zip(sets) {
                for &(binding, buffer, offset) in bindings {
                    let buffer = [vk::DescriptorBufferInfo {
                        buffer: buffer.raw,
                        offset,
                        range: vk::WHOLE_SIZE,
                    }];
                    let write = vk::WriteDescriptorSet::default()
                        .dst_set(*set)
                        .dst_binding(binding)
                        .descriptor_type(STORAGE)
                        .buffer_info(&buffer);
                    device.update_descriptor_sets(&[write], &[]);
                }
            }
        }
        Ok(())
    }

    /// Makes it the next dispatch's pipeline, with the set of this number.
    pub fn select(&self, commands: &Commands, set: usize) {
        let (device, objects, compute) =
            (self.context.device(), &self.objects, vk::PipelineBindPoint::COMPUTE);
        // SAFETY: all handles belong to `device`, and the command buffer is recording.
        unsafe {
            device.cmd_bind_pipeline(commands.raw, compute, objects.pipeline);
            device.cmd_bind_descriptor_sets(
                commands.raw,
                compute,
                objects.layout,
                0,
                &[objects.sets[set]],
                &[],
            );
        }
    }
}

impl Drop for Pipeline<'_> {
    fn drop(&mut self) {
        let (device, objects) = (self.context.device(), &self.objects);
        // SAFETY: every submission is waited for, so nothing is in use.
        unsafe {
            device.destroy_descriptor_pool(objects.pool, None);
            device.destroy_pipeline(objects.pipeline, None);
            device.destroy_pipeline_layout(objects.layout, None);
            device.destroy_descriptor_set_layout(objects.set_layout, None);
            device.destroy_shader_module(objects.shader, None);
        }
    }
}
