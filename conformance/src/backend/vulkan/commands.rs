//! Records commands, submits them, and waits.

use super::handles::{Clock, Context};
use crate::backend::device::Fault;
use ash::vk::{self, AccessFlags as Access, PipelineStageFlags as Stage};
use std::time::{Duration, Instant};

/// A command buffer that is recording. Handles start null, and Vulkan ignores a null handle, so
/// `Drop` is right after any failure.
pub struct Commands<'a> {
    context: &'a Context<'a>,
    pub raw: vk::CommandBuffer,
    pool: vk::CommandPool,
    /// The times before and after the commands, where the queue has a clock.
    timestamps: vk::QueryPool,
}

impl<'a> Commands<'a> {
    pub fn begin(context: &'a Context) -> Result<Self, Fault> {
        let device = context.device();
        let mut commands = Self {
            context,
            raw: vk::CommandBuffer::null(),
            pool: vk::CommandPool::null(),
            timestamps: vk::QueryPool::null(),
        };
        // SAFETY: all handles belong to `device`, and the command buffer is new.
        unsafe {
            let create =
                vk::CommandPoolCreateInfo::default().queue_family_index(context.queue.family);
            commands.pool = device.create_command_pool(&create, None)?;
            let allocate = vk::CommandBufferAllocateInfo::default()
                .command_pool(commands.pool)
                .command_buffer_count(1);
            commands.raw = device.allocate_command_buffers(&allocate)?[0];
            device.begin_command_buffer(commands.raw, &Default::default())?;
            if context.queue.clock.is_some() {
                let create = vk::QueryPoolCreateInfo::default()
                    .query_type(vk::QueryType::TIMESTAMP)
                    .query_count(2);
                commands.timestamps = device.create_query_pool(&create, None)?;
                device.cmd_reset_query_pool(commands.raw, commands.timestamps, 0, 2);
                device.cmd_write_timestamp(
                    commands.raw,
                    Stage::TOP_OF_PIPE,
                    commands.timestamps,
                    0,
                );
            }
        }
        Ok(commands)
    }

    /// Makes what has been written visible to every later command, and to the host.
    pub fn barrier(&self) {
        let memory = [vk::MemoryBarrier::default()
            .src_access_mask(Access::MEMORY_WRITE)
            .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE)];
        let earlier = Stage::ALL_COMMANDS;
        let later = Stage::ALL_COMMANDS | Stage::HOST;
        let flags = vk::DependencyFlags::empty();
        let device = self.context.device();
        // SAFETY: the command buffer is recording.
        unsafe { device.cmd_pipeline_barrier(self.raw, earlier, later, flags, &memory, &[], &[]) }
    }

    /// Runs the commands. The time is the device's where it has a clock, and otherwise the host's.
    pub fn run(self) -> Result<Duration, Fault> {
        let device = self.context.device();
        let clock = self.context.queue.clock;
        let buffers = [self.raw];
        let submit = vk::SubmitInfo::default().command_buffers(&buffers);
        // SAFETY: the command buffer is recording, and only this thread uses the queue.
        let host_time = unsafe {
            if clock.is_some() {
                device.cmd_write_timestamp(self.raw, Stage::BOTTOM_OF_PIPE, self.timestamps, 1);
            }
            device.end_command_buffer(self.raw)?;
            let queue = device.get_device_queue(self.context.queue.family, 0);
            let start = Instant::now();
            device.queue_submit(queue, &[submit], vk::Fence::null())?;
            device.queue_wait_idle(queue)?;
            start.elapsed()
        };
        clock.map_or(Ok(host_time), |clock| self.device_time(clock))
    }

    fn device_time(&self, clock: Clock) -> Result<Duration, Fault> {
        let mut ticks = [0u64; 2];
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
        // SAFETY: the finished submission has written both queries.
        unsafe {
            self.context.device().get_query_pool_results(self.timestamps, 0, &mut ticks, flags)
        }?;
        let elapsed = ticks[1].wrapping_sub(ticks[0]) & clock.valid_bits;
        Ok(Duration::from_nanos((elapsed as f64 * clock.nanoseconds_per_tick) as u64))
    }
}

impl Drop for Commands<'_> {
    fn drop(&mut self) {
        // SAFETY: `run` waits for the queue, so nothing is in use.
        unsafe {
            self.context.device().destroy_command_pool(self.pool, None);
            self.context.device().destroy_query_pool(self.timestamps, None);
        }
    }
}
