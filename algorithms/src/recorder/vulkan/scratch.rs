//! The scratch buffer that a recorder allocates when the caller lends none.

use super::context::{Context, failed};
use crate::error::Error;
use ash::vk::{self, BufferUsageFlags as Usage};
use std::sync::Arc;

/// What any scratch buffer must allow. Transfers write its initial words and move staged ranges.
pub const USAGE: Usage = Usage::from_raw(
    Usage::STORAGE_BUFFER.as_raw()
        | Usage::INDIRECT_BUFFER.as_raw()
        | Usage::TRANSFER_SRC.as_raw()
        | Usage::TRANSFER_DST.as_raw(),
);

/// Handles start null, and Vulkan ignores a null handle, so `Drop` is right after any failure.
pub struct Scratch {
    context: Arc<Context>,
    pub buffer: vk::Buffer,
    memory: vk::DeviceMemory,
}

impl Scratch {
    /// # Safety
    ///
    /// The context's handles must be valid.
    pub unsafe fn new(context: &Arc<Context>, bytes: u64) -> Result<Self, Error> {
        let device = &context.device;
        let mut scratch = Self {
            context: Arc::clone(context),
            buffer: vk::Buffer::null(),
            memory: vk::DeviceMemory::null(),
        };
        // SAFETY: all handles belong to the device, and the memory is of a type and a size that the
        // buffer takes.
        unsafe {
            let create = vk::BufferCreateInfo::default().size(bytes).usage(USAGE);
            scratch.buffer =
                device.create_buffer(&create, None).map_err(failed("vkCreateBuffer"))?;

            let needs = device.get_buffer_memory_requirements(scratch.buffer);
            let memories =
                context.instance.get_physical_device_memory_properties(context.physical_device);
            let allocate = vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index(device_local_type(&memories, &needs)?);
            scratch.memory =
                device.allocate_memory(&allocate, None).map_err(failed("vkAllocateMemory"))?;
            device
                .bind_buffer_memory(scratch.buffer, scratch.memory, 0)
                .map_err(failed("vkBindBufferMemory"))?;
        }
        Ok(scratch)
    }
}

fn device_local_type(
    memories: &vk::PhysicalDeviceMemoryProperties,
    needs: &vk::MemoryRequirements,
) -> Result<u32, Error> {
    let suits = |(index, memory): &(u32, &vk::MemoryType)| {
        needs.memory_type_bits & (1 << index) != 0
            && memory.property_flags.contains(vk::MemoryPropertyFlags::DEVICE_LOCAL)
    };
    let found = (0..).zip(memories.memory_types_as_slice()).find(suits);
    found
        .map(|(index, _)| index)
        .ok_or_else(|| Error("the device has no memory for scratch".to_owned()))
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // SAFETY: each `Bound` holds its scratch, and outlives the commands that it recorded.
        unsafe {
            self.context.device.destroy_buffer(self.buffer, None);
            self.context.device.free_memory(self.memory, None);
        }
    }
}
