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
        Self::within(context, words, Memory::DEVICE_LOCAL)
    }

    fn within(context: &Context<'a>, words: usize, wanted: Memory) -> Result<Self, Fault> {
        let (device, queue) = (context.device(), context.queue);
        let mut this = Self {
            context: context.clone(),
            raw: Default::default(),
            memory: Default::default(),
            words,
        };
        let usage = Usage::STORAGE_BUFFER
            | Usage::INDIRECT_BUFFER
            | Usage::TRANSFER_SRC
            | Usage::TRANSFER_DST;
        // SAFETY: all handles belong to `device`, and the memory is of a type and size that the buffer takes.
        unsafe {
            this.raw = device.create_buffer(
                &vk::BufferCreateInfo::default().size(4 * words.max(1) as u64).usage(usage),
                None,
            )?;
            let (needs, offer) = (
                device.get_buffer_memory_requirements(this.raw),
                queue.instance.raw.get_physical_device_memory_properties(queue.handle),
            );
            let suits = |(index, kind): &(u32, &vk::MemoryType)| {
                needs.memory_type_bits >> index & 1 == 1 && kind.property_flags.contains(wanted)
            };
            let (index, _) = (0..)
                .zip(offer.memory_types_as_slice())
                .find(suits)
                .ok_or_else(|| Fault(format!("the device has no {wanted:?} memory for buffers")))?;
            this.memory = device.allocate_memory(
                &vk::MemoryAllocateInfo::default()
                    .allocation_size(needs.size)
                    .memory_type_index(index),
                None,
            )?;
            device.bind_buffer_memory(this.raw, this.memory, 0)?;
        }
        Ok(this)
    }

    /// A buffer that the host can reach, and its mapping, which lasts as long as it does.
    fn staging(&self, words: usize) -> Result<(Self, *mut u32), Fault> {
        let staging =
            Self::within(&self.context, words, Memory::HOST_VISIBLE | Memory::HOST_COHERENT)?;
        // SAFETY: the memory is new, and visible to the host.
        let mapped = unsafe {
            self.context.device().map_memory(staging.memory, 0, vk::WHOLE_SIZE, Default::default())
        }?;
        Ok((staging, mapped.cast()))
    }

    fn copy_from(&self, source: &Self) -> Result<(), Fault> {
        let (commands, size) =
            (Commands::begin(&self.context)?, 4 * self.words.min(source.words).max(1) as u64);
        // SAFETY: the command buffer is recording, and both buffers are at least so long.
        unsafe {
            self.context.device().cmd_copy_buffer(
                commands.raw,
                source.raw,
                self.raw,
                &[vk::BufferCopy::default().size(size)],
            )
        };
        commands.barrier();
        commands.run().map(drop)
    }

    /// Overwrites its first words.
    pub fn write(&self, words: &[u32]) -> Result<(), Fault> {
        let (staging, mapped) = self.staging(words.len())?;
        // SAFETY: the mapping is as long as `words`.
        unsafe { mapped.copy_from_nonoverlapping(words.as_ptr(), words.len()) };
        self.copy_from(&staging)
    }

    pub fn read(&self) -> Result<Vec<u32>, Fault> {
        let (staging, mapped) = self.staging(self.words)?;
        staging.copy_from(self)?;
        // SAFETY: the finished copy has filled the mapping.
        Ok(unsafe { std::slice::from_raw_parts(mapped, self.words) }.to_vec())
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
