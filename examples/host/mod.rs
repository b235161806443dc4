//! Links a WGSL shader for the first wgpu device, and runs it there.

use spirv_group::{Format, Options, SubgroupOps};
use wgpu::{BufferUsages, util::DeviceExt};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub struct Gpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
}

impl Gpu {
    /// Opens the default adapter, with subgroups if it has them.
    pub fn open() -> Result<Self> {
        let instance = wgpu::Instance::default();
        let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
        let descriptor = wgpu::DeviceDescriptor {
            required_features: adapter.features() & wgpu::Features::SUBGROUP,
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))?;
        Ok(Self { device, queue })
    }

    /// Adds the collectives that `source` calls, and compiles the result.
    pub fn link(&self, source: &str) -> Result<wgpu::ShaderModule> {
        let mut options = Options::default();
        options.emit = Format::Wgsl;
        options.deny_warnings = true;
        // With the default options the output runs on any device. Subgroups make it faster.
        if self.device.features().contains(wgpu::Features::SUBGROUP) {
            options.target.subgroup_ops = Some(SubgroupOps::all());
        }

        let linked = spirv_group::link_wgsl(source, "example.wgsl", &options)?;
        let linked_source = linked.text.ok_or("the linker returned no WGSL")?;
        Ok(self.device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: None,
            source: wgpu::ShaderSource::Wgsl(linked_source.into()),
        }))
    }

    /// Dispatches the shader's `main`, and returns its output. Binding 0 holds `input`, and
    /// binding 1 is an output of `output_words` words that start as zero.
    pub fn run(
        &self,
        shader: &wgpu::ShaderModule,
        workgroups: u32,
        input: &[u32],
        output_words: usize,
    ) -> Result<Vec<u32>> {
        let zeros = vec![0; output_words];
        let input = self.buffer(input, BufferUsages::STORAGE);
        let output = self.buffer(&zeros, BufferUsages::STORAGE | BufferUsages::COPY_SRC);
        let readback = self.buffer(&zeros, BufferUsages::MAP_READ | BufferUsages::COPY_DST);

        let pipeline = self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: shader,
            entry_point: Some("main"),
            compilation_options: Default::default(),
            cache: None,
        });
        let bind_group = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &[
                wgpu::BindGroupEntry { binding: 0, resource: input.as_entire_binding() },
                wgpu::BindGroupEntry { binding: 1, resource: output.as_entire_binding() },
            ],
        });

        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &bind_group, &[]);
        pass.dispatch_workgroups(workgroups, 1, 1);
        // The pass must end before the encoder can record the copy.
        drop(pass);
        encoder.copy_buffer_to_buffer(&output, 0, &readback, 0, None);
        self.queue.submit([encoder.finish()]);

        // If mapping fails, `get_mapped_range` returns the error.
        readback.map_async(wgpu::MapMode::Read, .., |_| ());
        self.device.poll(wgpu::PollType::wait_indefinitely())?;
        let bytes = readback.get_mapped_range(..)?;
        Ok(bytemuck::cast_slice(&bytes).to_vec())
    }

    fn buffer(&self, words: &[u32], usage: BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: None,
            contents: bytemuck::cast_slice(words),
            usage,
        })
    }
}
