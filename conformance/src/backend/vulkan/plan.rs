//! Runs a plan through the Vulkan recorder that the C library ships, so that the cases test it too.

use super::{buffer::Buffer, commands::Commands, handles::Context};
use crate::backend::device::{Fault, PlanJob};
use ash::vk;
use spirv_group_algorithms::{
    Error,
    vulkan::{self, Annotations, Argument, Recorder},
};
use std::collections::BTreeMap;

/// The name under which the recorder takes a caller's scratch.
const SCRATCH: &str = "scratch";

pub fn run(context: &Context, job: &PlanJob) -> Result<Vec<f64>, Fault> {
    let plan = &job.program.plan;
    let fault = |error: Error| Fault(error.to_string());
    let device = vulkan::Context {
        instance: context.queue.instance.raw.clone(),
        physical_device: context.queue.physical_device,
        device: context.device().clone(),
        // The logical device was made with at least these.
        enabled_features: Some(plan.device_features.clone()),
        api_version: None,
        pipeline_cache: vk::PipelineCache::null(),
        subgroup_size: context.required_width,
        debug_utils: None,
    };
    // SAFETY: `context` keeps the device alive, and the linker has validated the modules.
    let mut recorder = unsafe { Recorder::new(device, &job.program) }.map_err(fault)?;

    let callers = plan.buffers.iter().filter(|buffer| !buffer.scratch);
    let sizes = callers
        .map(|buffer| (buffer.name.as_str(), buffer.bytes))
        .chain(plan.resources.iter().map(|resource| (resource.name.as_str(), resource.bytes)))
        .chain([(SCRATCH, recorder.scratch_bytes())]);
    let mut buffers = BTreeMap::new();
    for (name, bytes) in sizes {
        buffers.insert(name, Buffer::new(context, bytes.div_ceil(4) as usize)?);
    }
    let arguments: Vec<_> = buffers.iter().map(|(name, buffer)| (*name, whole(buffer))).collect();
    // SAFETY: the buffers belong to the device, and outlive `bound`.
    let bound = unsafe { recorder.bind(&arguments) }.map_err(fault)?;

    let buffer_named = |name: &str| {
        buffers.get(name).ok_or_else(|| Fault(format!("the plan has no buffer `{name}`")))
    };
    let write = |name: &str, words: &[u32]| match recorder.scratch_offset(name) {
        Some(offset) => buffer_named(SCRATCH)?.write_at(offset, words),
        None => buffer_named(name)?.write(words),
    };
    let run_once = || {
        let commands = Commands::begin(context)?;
        // SAFETY: the command buffer is recording, and `run` waits for it.
        unsafe { bound.record(commands.raw, Annotations::default()) };
        commands.barrier();
        commands.run()
    };
    job.each_run(write, run_once, |name| buffer_named(name)?.read())
}

fn whole(buffer: &Buffer) -> Argument {
    let usage = vk::BufferUsageFlags::empty();
    Argument::Range { buffer: buffer.raw, offset: 0, size: buffer.bytes(), usage }
}
