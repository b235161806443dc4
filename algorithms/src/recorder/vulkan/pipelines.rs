//! One compute pipeline for each module of a plan, with its layouts.

use super::context::{Context, failed};
use crate::{
    error::Error,
    plan::{Module, Program, Step},
    recorder::slots::{Slot, SlotStep, Slots},
};
use ash::vk;
use std::{collections::BTreeMap, ffi::CString, sync::Arc};

/// The first word of binary SPIR-V, and the number of words in its header.
const MAGIC: u32 = 0x0723_0203;
const HEADER_WORDS: usize = 5;

/// Handles start null, and Vulkan ignores a null handle, so `Drop` is right after any failure.
pub struct Pipeline {
    context: Arc<Context>,
    pub set_layouts: Vec<vk::DescriptorSetLayout>,
    pub layout: vk::PipelineLayout,
    pub handle: vk::Pipeline,
}

pub fn descriptor_type(slot: &Slot) -> vk::DescriptorType {
    if slot.is_uniform() {
        vk::DescriptorType::UNIFORM_BUFFER
    } else {
        vk::DescriptorType::STORAGE_BUFFER
    }
}

/// Gives each step's pipeline. Steps with the same module and entry point share one.
///
/// # Safety
///
/// The context's handles must be valid, and the modules valid SPIR-V.
pub unsafe fn compile_all(
    context: &Arc<Context>,
    program: &Program,
    slots: &Slots,
) -> Result<Vec<Arc<Pipeline>>, Error> {
    let mut compiled = BTreeMap::<_, Arc<Pipeline>>::new();
    let mut pipelines = Vec::new();
    for (step, slot_step) in program.plan.steps.iter().zip(&slots.steps) {
        let key = (&step.module, &step.entry_point);
        if let Some(pipeline) = compiled.get(&key) {
            pipelines.push(Arc::clone(pipeline));
            continue;
        }
        let mut pipeline = Pipeline {
            context: Arc::clone(context),
            set_layouts: Vec::new(),
            layout: vk::PipelineLayout::null(),
            handle: vk::Pipeline::null(),
        };
        // SAFETY: the caller's promise.
        unsafe {
            pipeline.make_layout(slot_step, slots)?;
            pipeline.compile(step, words_of(program, step)?)?;
        }
        let pipeline = Arc::new(pipeline);
        compiled.insert(key, Arc::clone(&pipeline));
        pipelines.push(pipeline);
    }
    Ok(pipelines)
}

fn words_of<'a>(program: &'a Program, step: &Step) -> Result<&'a [u32], Error> {
    match program.modules.get(&step.module) {
        Some(Module::Words(words)) if words.len() > HEADER_WORDS && words[0] == MAGIC => Ok(words),
        _ => Err(Error(format!("`{}` is not binary SPIR-V", step.module))),
    }
}

impl Pipeline {
    unsafe fn make_layout(&mut self, step: &SlotStep, slots: &Slots) -> Result<(), Error> {
        let device = &self.context.device;
        for group in 0..step.group_count() {
            let bindings = step.bindings_in(group).map(|binding| {
                vk::DescriptorSetLayoutBinding::default()
                    .binding(binding.binding)
                    .descriptor_type(descriptor_type(&slots.all[binding.slot]))
                    .descriptor_count(1)
                    .stage_flags(vk::ShaderStageFlags::COMPUTE)
            });
            let bindings: Vec<_> = bindings.collect();
            let create = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            // SAFETY: the device is valid, and `create` outlives the call.
            let set_layout = unsafe { device.create_descriptor_set_layout(&create, None) };
            self.set_layouts.push(set_layout.map_err(failed("vkCreateDescriptorSetLayout"))?);
        }
        let create = vk::PipelineLayoutCreateInfo::default().set_layouts(&self.set_layouts);
        // SAFETY: as above.
        let layout = unsafe { device.create_pipeline_layout(&create, None) };
        self.layout = layout.map_err(failed("vkCreatePipelineLayout"))?;
        Ok(())
    }

    unsafe fn compile(&mut self, step: &Step, words: &[u32]) -> Result<(), Error> {
        let device = &self.context.device;
        let entry_point = CString::new(step.entry_point.as_str())
            .map_err(|_| Error(format!("the entry point of `{}` holds a zero", step.module)))?;
        let create = vk::ShaderModuleCreateInfo::default().code(words);
        // SAFETY: the device is valid, and so is the module.
        let module = unsafe { device.create_shader_module(&create, None) };
        let module = module.map_err(failed("vkCreateShaderModule"))?;

        let mut required = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
        let mut stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(module)
            .name(&entry_point);
        if let Some(width) = self.context.subgroup_size {
            required.required_subgroup_size = width;
            stage = stage.push_next(&mut required);
        }
        let create = [vk::ComputePipelineCreateInfo::default().stage(stage).layout(self.layout)];
        // SAFETY: all handles belong to the device, and a pipeline does not need its module.
        let compiled = unsafe {
            let compiled =
                device.create_compute_pipelines(self.context.pipeline_cache, &create, None);
            device.destroy_shader_module(module, None);
            compiled
        };
        let refuse =
            |(_, result)| Error(format!("the driver cannot compile `{}`: {result}", step.module));
        self.handle = compiled.map_err(refuse)?[0];
        Ok(())
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        let device = &self.context.device;
        // SAFETY: each `Bound` holds its pipelines, and outlives the commands that it recorded.
        unsafe {
            device.destroy_pipeline(self.handle, None);
            device.destroy_pipeline_layout(self.layout, None);
            for set_layout in &self.set_layouts {
                device.destroy_descriptor_set_layout(*set_layout, None);
            }
        }
    }
}
