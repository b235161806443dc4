//! Records commands, submits them, and waits.

use super::handles::Context;
use crate::backend::device::Fault;
use ash::vk;
use std::time::{Duration, Instant};

/// A command buffer that is recording. Handles start null, and Vulkan ignores a null handle, so
/// `Drop` is right after any failure.
pub struct Commands<'a> {
    pub context: &'a Context<'a>,
    pub raw: vk::CommandBuffer,
    pool: vk::CommandPool,
    queries: vk::QueryPool,
}

impl<'a> Commands<'a> {
    pub fn begin(context: &'a Context) -> Result<Self, Fault> {
        let device = context.device();
        let mut this = Self {
            context,
            raw: Default::default(),
            pool: Default::default(),
            queries: Default::default(),
        };
        // SAFETY: all handles belong to `device`, and the command buffer is new.
        unsafe {
            let create =
                vk::CommandPoolCreateInfo::default().queue_family_index(context.queue.queue_family);
            this.pool = device.create_command_pool(&create, None)?;
            let allocate = vk::CommandBufferAllocateInfo::default()
                .command_pool(this.pool)
                .command_buffer_count(1);
            this.raw = device.allocate_command_buffers(&allocate)?[0];
            device.begin_command_buffer(this.raw, &Default::default())?;
            if context.queue.clock.is_some() {
                let create = vk::QueryPoolCreateInfo::default()
                    .query_type(vk::QueryType::TIMESTAMP)
                    .query_count(2);
                this.queries = device.create_query_pool(&create, None)?;
                device.cmd_reset_query_pool(this.raw, this.queries, 0, 2);
                device.cmd_write_timestamp(
                    this.raw,
                    vk::PipelineStageFlags::TOP_OF_PIPE,
                    this.queries,
                    0,
                );
            }
        }
        Ok(this)
    }

    /// Makes what has been written visible to every later command, and to the host.
    pub fn barrier(&self) {
        use vk::{AccessFlags as Access, PipelineStageFlags as Stage};
        let all = [vk::MemoryBarrier::default()
            .src_access_mask(Access::MEMORY_WRITE)
            .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE)];
        let (from, to) = (Stage::ALL_COMMANDS, Stage::ALL_COMMANDS | Stage::HOST);
        // SAFETY: the command buffer is recording.
        unsafe {
            self.context.device().cmd_pipeline_barrier(
                self.raw,
                from,
                to,
                Default::default(),
                &all,
                &[],
                &[],
            )
        }
    }

    /// The time is the device's where it has timestamps, else the host's.
    pub fn run(self) -> Result<Duration, Fault> {
        let (device, queue, commands) = (self.context.device(), self.context.queue, [self.raw]);
        // SAFETY: the command buffer is recording, only this thread uses the queue, and a finished
        // submission has written both queries.
        unsafe {
            if queue.clock.is_some() {
                device.cmd_write_timestamp(
                    self.raw,
                    vk::PipelineStageFlags::BOTTOM_OF_PIPE,
                    self.queries,
                    1,
                );
            }
            device.end_command_buffer(self.raw)?;
            let (start, raw) = (Instant::now(), device.get_device_queue(queue.queue_family, 0));
            device.queue_submit(
                raw,
                &[vk::SubmitInfo::default().command_buffers(&commands)],
                vk::Fence::null(),
            )?;
            device.queue_wait_idle(raw)?;
            let Some((period, valid)) = queue.clock else { return Ok(start.elapsed()) };
            let (mut ticks, flags) =
                ([0u64; 2], vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT);
            device.get_query_pool_results(self.queries, 0, &mut ticks, flags)?;
            Ok(Duration::from_nanos(
                ((ticks[1].wrapping_sub(ticks[0]) & valid) as f64 * period) as u64,
            ))
        }
    }
}

impl Drop for Commands<'_> {
    fn drop(&mut self) {
        // SAFETY: `run` waits for the queue, so nothing is in use.
        unsafe {
            self.context.device().destroy_command_pool(self.pool, None);
            self.context.device().destroy_query_pool(self.queries, None);
        }
    }
}
