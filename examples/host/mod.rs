//! Links WGSL for the first wgpu device, and runs it.

use spirv_group::{Format, Options, SubgroupOps};
use wgpu::{BufferUsages as Usage, util::DeviceExt};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub struct Gpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
}

/// One dispatch.
pub struct Pass {
    pub entry_point: &'static str,
    pub groups: u32,
    /// For each binding from 0, its place among the buffers.
    pub buffers: Vec<usize>,
    pub overrides: Vec<(&'static str, f64)>,
}

impl Pass {
    pub fn new(entry_point: &'static str, groups: u32, buffers: &[usize]) -> Self {
        Self { entry_point, groups, buffers: buffers.to_vec(), overrides: Vec::new() }
    }
}

impl Gpu {
    pub fn open() -> Result<Self> {
        let adapter =
            pollster::block_on(wgpu::Instance::default().request_adapter(&Default::default()))?;
        let required_features = adapter.features() & wgpu::Features::SUBGROUP;
        let wanted = wgpu::DeviceDescriptor { required_features, ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.request_device(&wanted))?;
        Ok(Self { device, queue })
    }

    fn link(&self, source: &str) -> Result<wgpu::ShaderModule> {
        let mut options = Options::default();
        (options.emit, options.deny_warnings) = (Format::Wgsl, true);
        // With no flags the output runs anywhere. With subgroups it is faster.
        if self.device.features().contains(wgpu::Features::SUBGROUP) {
            options.target.subgroup_ops = Some(SubgroupOps::all());
        }
        let linked = spirv_group::link_wgsl(source, "example.wgsl", &options)?;
        let source = wgpu::ShaderSource::Wgsl(linked.text.unwrap_or_default().into());
        Ok(self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }))
    }

    /// Runs the passes in order, and gives what the last buffer then holds.
    pub fn run(&self, source: &str, contents: &[&[u32]], passes: &[Pass]) -> Result<Vec<u32>> {
        let (device, module) = (&self.device, &self.link(source)?);
        let buffer = |words: &[u32], usage| {
            let contents = bytemuck::cast_slice(words);
            device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: None,
                contents,
                usage,
            })
        };
        let buffers: Vec<_> =
            contents.iter().map(|words| buffer(words, Usage::STORAGE | Usage::COPY_SRC)).collect();
        let mut encoder = device.create_command_encoder(&Default::default());
        for pass in passes {
            let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: None,
                layout: None,
                module,
                entry_point: Some(pass.entry_point),
                compilation_options: wgpu::PipelineCompilationOptions {
                    constants: &pass.overrides,
                    ..Default::default()
                },
                cache: None,
            });
            let entry = |(binding, at): (u32, &usize)| wgpu::BindGroupEntry {
                binding,
                resource: buffers[*at].as_entire_binding(),
            };
            let entries: &Vec<_> = &(0..).zip(&pass.buffers).map(entry).collect();
            let layout = &pipeline.get_bind_group_layout(0);
            let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout,
                entries,
            });
            let mut commands = encoder.begin_compute_pass(&Default::default());
            commands.set_pipeline(&pipeline);
            commands.set_bind_group(0, &group, &[]);
            commands.dispatch_workgroups(pass.groups, 1, 1);
        }
        let last = contents.len() - 1;
        let readback = buffer(contents[last], Usage::MAP_READ | Usage::COPY_DST);
        encoder.copy_buffer_to_buffer(&buffers[last], 0, &readback, 0, None);
        self.queue.submit([encoder.finish()]);
        readback.map_async(wgpu::MapMode::Read, .., |_| ());
        device.poll(wgpu::PollType::wait_indefinitely())?;
        Ok(bytemuck::cast_slice(&readback.get_mapped_range(..)?).to_vec())
    }
}
