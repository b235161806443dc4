//! Buffers in the device's own memory, so that a benchmark on a GPU does not time the bus.

use super::{commands::Commands, handles::Context};
use crate::backend::device::Fault;
use ash::vk::{self, BufferUsageFlags as Usage, MemoryPropertyFlags as Memory};

/// Handles start null, and Vulkan ignores a null handle, so `Drop` is right after any failure.
pub struct Buffer<'a> {
    context: Context<'a>,
    pub raw: vk::Buffer,
    memory: vk::DeviceMemory,
    words: usize,
}

impl<'a> Buffer<'a> {
    pub fn new(context: &Context<'a>, words: usize) -> Result<Self, Fault> {
        Self::in_memory(context, words, Memory::DEVICE_LOCAL)
    }

    fn in_memory(context: &Context<'a>, words: usize, wanted: Memory) -> Result<Self, Fault> {
        let device = context.device();
        let mut buffer = Self {
            context: context.clone(),
            raw: vk::Buffer::null(),
            memory: vk::DeviceMemory::null(),
            words,
        };
        let usage = Usage::STORAGE_BUFFER
            | Usage::UNIFORM_BUFFER
            | Usage::INDIRECT_BUFFER
            | Usage::TRANSFER_SRC
            | Usage::TRANSFER_DST;
        let create = vk::BufferCreateInfo::default().size(buffer.bytes()).usage(usage);
        // SAFETY: all handles belong to `device`, and the memory is of a type and size that the buffer takes.
        unsafe {
            buffer.raw = device.create_buffer(&create, None)?;
            let needs = device.get_buffer_memory_requirements(buffer.raw);
            let allocate = vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index(memory_type(context, &needs, wanted)?);
            buffer.memory = device.allocate_memory(&allocate, None)?;
            device.bind_buffer_memory(buffer.raw, buffer.memory, 0)?;
        }
        Ok(buffer)
    }

    /// Vulkan has no empty buffers, so one of no words has room for one.
    pub fn bytes(&self) -> u64 {
        4 * self.words.max(1) as u64
    }

    /// A buffer that the host can reach, and its mapping, which lasts as long as the buffer does.
    fn staging(&self, words: usize) -> Result<(Self, *mut u32), Fault> {
        let staging =
            Self::in_memory(&self.context, words, Memory::HOST_VISIBLE | Memory::HOST_COHERENT)?;
        let flags = vk::MemoryMapFlags::empty();
        // SAFETY: the memory is new, and visible to the host.
        let mapped =
            unsafe { self.context.device().map_memory(staging.memory, 0, vk::WHOLE_SIZE, flags) }?;
        Ok((staging, mapped.cast()))
    }

    /// Copies as much of `source` as fits after `offset`, and waits for the copy.
    fn copy_from(&self, source: &Self, offset: u64) -> Result<(), Fault> {
        let size = source.bytes().min(self.bytes().saturating_sub(offset));
        let region = vk::BufferCopy::default().dst_offset(offset).size(size);
        let commands = Commands::begin(&self.context)?;
        // SAFETY: the command buffer is recording, and the region lies inside both buffers.
        unsafe {
            self.context.device().cmd_copy_buffer(commands.raw, source.raw, self.raw, &[region])
        };
        commands.barrier();
        commands.run().map(drop)
    }

    /// Overwrites its first words.
    pub fn write(&self, words: &[u32]) -> Result<(), Fault> {
        self.write_at(0, words)
    }

    /// Overwrites the words from an offset in bytes.
    pub fn write_at(&self, offset: u64, words: &[u32]) -> Result<(), Fault> {
        let (staging, mapped) = self.staging(words.len())?;
        // SAFETY: the mapping is as long as `words`.
        unsafe { mapped.copy_from_nonoverlapping(words.as_ptr(), words.len()) };
        self.copy_from(&staging, offset)
    }

    pub fn read(&self) -> Result<Vec<u32>, Fault> {
        let (staging, mapped) = self.staging(self.words)?;
        staging.copy_from(self, 0)?;
        // SAFETY: the finished copy has filled the mapping.
        Ok(unsafe { std::slice::from_raw_parts(mapped, self.words) }.to_vec())
    }
}

/// The first type of memory that the buffer takes, and that has the wanted properties.
fn memory_type(
    context: &Context,
    needs: &vk::MemoryRequirements,
    wanted: Memory,
) -> Result<u32, Fault> {
    let queue = context.queue;
    // SAFETY: the physical device came from this instance.
    let memories =
        unsafe { queue.instance.raw.get_physical_device_memory_properties(queue.physical_device) };
    let suits = |(index, memory): &(u32, &vk::MemoryType)| {
        needs.memory_type_bits & (1 << index) != 0 && memory.property_flags.contains(wanted)
    };
    match (0..).zip(memories.memory_types_as_slice()).find(suits) {
        Some((index, _)) => Ok(index),
        None => Err(Fault(format!("the device has no {wanted:?} memory for buffers"))),
    }
}

impl Drop for Buffer<'_> {
    fn drop(&mut self) {
        // SAFETY: every submission is waited for, so nothing is in use.
        unsafe {
            self.context.device().destroy_buffer(self.raw, None);
            self.context.device().free_memory(self.memory, None);
        }
    }
}
