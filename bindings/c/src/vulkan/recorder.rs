//! Recorders, and recorders that are bound to buffers.

use super::device::SpirvGroupVulkanDevice;
use crate::{
    error::{SpirvGroupError, array, deliver, error_of_kind, guarded, misuse, required, text},
    plan::SpirvGroupPlan,
};
use ash::vk;
use spirv_group_algorithms::vulkan::{Annotations, Argument, Bound, Recorder};
use std::{
    ffi::{CStr, c_char},
    mem::MaybeUninit,
};

#[repr(C)]
pub struct SpirvGroupVulkanArgument {
    name: *const c_char,
    buffer: vk::Buffer,
    offset: vk::DeviceSize,
    size: vk::DeviceSize,
    usage: vk::BufferUsageFlags,
    is_count: bool,
    count: u32,
}

#[repr(C)]
pub struct SpirvGroupVulkanAnnotations {
    label: *const c_char,
    timestamp_pool: vk::QueryPool,
    first_timestamp: u32,
}

impl SpirvGroupVulkanArgument {
    unsafe fn read(&self) -> crate::error::Result<(&str, Argument)> {
        // SAFETY: the header's rule.
        let name = unsafe { text("name", self.name) }?;
        if self.is_count {
            return Ok((name, Argument::Count(self.count)));
        }
        if self.buffer == vk::Buffer::null() {
            return Err(misuse(&format!("`{name}` needs a `buffer`, or `is_count`")));
        }
        // A handle does not tell its size, so this could not be checked against the plan.
        if self.size == vk::WHOLE_SIZE {
            return Err(misuse(&format!("`{name}` needs its `size` in bytes, not VK_WHOLE_SIZE")));
        }
        let Self { buffer, offset, size, usage, .. } = *self;
        Ok((name, Argument::Range { buffer, offset, size, usage }))
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_group_vulkan_create(
    device: Option<&SpirvGroupVulkanDevice>,
    plan: Option<&SpirvGroupPlan>,
    recorder: Option<&mut MaybeUninit<Option<Box<Recorder>>>>,
) -> Option<Box<SpirvGroupError>> {
    deliver("recorder", recorder, || {
        let program = &required("plan", plan)?.program;
        // SAFETY: the header's rule.
        let made = unsafe { Recorder::new(required("device", device)?.context()?, program) };
        made.map_err(|cause| error_of_kind("target", &cause.to_string()))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_group_vulkan_resize(
    recorder: Option<&mut Recorder>,
    capacity: *const c_char,
    value: u32,
) -> Option<Box<SpirvGroupError>> {
    guarded(|| {
        // SAFETY: the header's rule.
        let capacity = unsafe { text("capacity", capacity) }?;
        let resized = required("recorder", recorder)?.resize(&[(capacity, value)]);
        resized.map_err(|cause| error_of_kind("target", &cause.to_string()))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn spirv_group_vulkan_scratch_bytes(recorder: Option<&Recorder>) -> vk::DeviceSize {
    recorder.map_or(0, Recorder::scratch_bytes)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_group_vulkan_buffer_bytes(
    recorder: Option<&Recorder>,
    name: *const c_char,
) -> vk::DeviceSize {
    // SAFETY: the header's rule.
    let Ok(name) = (unsafe { text("name", name) }) else { return 0 };
    let Some(plan) = recorder.map(Recorder::plan) else { return 0 };
    let callers = plan.buffers.iter().filter(|buffer| !buffer.scratch);
    let buffers = callers.map(|buffer| (&buffer.name, buffer.bytes));
    let resources = plan.resources.iter().map(|resource| (&resource.name, resource.bytes));
    buffers.chain(resources).find(|(listed, _)| *listed == name).map_or(0, |(_, bytes)| bytes)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_group_vulkan_bind(
    recorder: Option<&mut Recorder>,
    arguments: *const SpirvGroupVulkanArgument,
    argument_count: usize,
    bound: Option<&mut MaybeUninit<Option<Box<Bound>>>>,
) -> Option<Box<SpirvGroupError>> {
    // SAFETY: the header's rule.
    deliver("bound", bound, || unsafe {
        let mut named = Vec::new();
        for argument in array("arguments", arguments, argument_count)? {
            named.push(argument.read()?);
        }
        required("recorder", recorder)?.bind(&named).map_err(|cause| misuse(&cause.to_string()))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_group_vulkan_record(
    bound: Option<&Bound>,
    commands: vk::CommandBuffer,
    annotations: Option<&SpirvGroupVulkanAnnotations>,
) -> Option<Box<SpirvGroupError>> {
    guarded(|| {
        let annotations = annotations.map_or_else(Annotations::default, |given| Annotations {
            // SAFETY: the header's rule.
            label: (!given.label.is_null()).then(|| unsafe { CStr::from_ptr(given.label) }),
            timestamps: (given.timestamp_pool != vk::QueryPool::null())
                .then_some((given.timestamp_pool, given.first_timestamp)),
        });
        let commands =
            required("commands", (commands != vk::CommandBuffer::null()).then_some(commands))?;
        // SAFETY: the header asks for a command buffer that is recording.
        unsafe { required("bound", bound)?.record(commands, annotations) };
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn spirv_group_vulkan_bound_free(bound: Option<Box<Bound>>) {
    drop(bound);
}

#[unsafe(no_mangle)]
pub extern "C" fn spirv_group_vulkan_free(recorder: Option<Box<Recorder>>) {
    drop(recorder);
}
