//! The little of wgpu that the jobs share.

use bytemuck::Pod;
use spirv_group::{Format, Options, Request};
use spirv_group_algorithms::{Argument, Recorder};
use wgpu::{BufferUsages as Usage, util::DeviceExt};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
}

impl Gpu {
    pub fn open() -> Result<Self> {
        let instance = wgpu::Instance::default();
        let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
        let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
        Ok(Self { device, queue })
    }

    /// Plans a request and records it. An application would keep the recorder from frame to frame.
    pub fn record(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        request: &Request,
        arguments: &[(&str, Argument)],
    ) -> Result<()> {
        let mut options = Options::default();
        options.emit = Format::Wgsl;
        let recorder = Recorder::new(&self.device, &spirv_group::plan(request, &options)?)?;
        recorder.bind_with(arguments)?.encode(encoder);
        Ok(())
    }

    pub fn upload<T: Pod>(&self, elements: &[T]) -> wgpu::Buffer {
        let bound = Usage::STORAGE | Usage::UNIFORM | Usage::INDIRECT;
        self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: None,
            contents: bytemuck::cast_slice(elements),
            usage: bound | Usage::COPY_SRC | Usage::COPY_DST,
        })
    }

    /// A buffer of this many 32-bit elements.
    pub fn allocate(&self, count: u32) -> wgpu::Buffer {
        self.upload(&vec![0u32; count as usize])
    }

    /// Waits for all that has been submitted, and reads a buffer.
    pub fn read(&self, buffer: &wgpu::Buffer) -> Result<Vec<u32>> {
        let readback = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: buffer.size(),
            usage: Usage::MAP_READ | Usage::COPY_DST,
            mapped_at_creation: false,
        });
        let mut encoder = self.device.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(buffer, 0, &readback, 0, None);
        // If mapping fails, `get_mapped_range` returns the error.
        encoder.map_buffer_on_submit(&readback, wgpu::MapMode::Read, .., drop);
        self.queue.submit([encoder.finish()]);
        self.device.poll(wgpu::PollType::wait_indefinitely())?;
        let bytes = readback.get_mapped_range(..)?;
        Ok(bytemuck::cast_slice(&bytes).to_vec())
    }
}
