//! Links `compact.wgsl` at run time and runs it on wgpu: `cargo run --example compact`.

use spirv_group::{Format, Options, SubgroupOps};
use std::error::Error;
use wgpu::util::DeviceExt;

pub fn main() -> Result<(), Box<dyn Error>> {
    let (device, queue) = open()?;
    let mut options = Options::default();
    options.emit = Format::Wgsl;
    if !device.features().contains(wgpu::Features::SUBGROUP) {
        options.target.subgroup_ops = Some(SubgroupOps::empty());
    }
    let linked = spirv_group::link_wgsl(include_str!("compact.wgsl"), "compact.wgsl", &options)?;

    let values: Vec<i32> = (0..100).map(|i| i * 7 % 23 - 15).collect();
    let buffers = [bytemuck::cast_slice(&values), &[0; 100][..]];
    let packed = dispatch(&device, &queue, &linked.text.unwrap_or_default(), buffers, 1)?;
    println!("{packed:?}");
    Ok(())
}

/// The first device, with the optional features that collectives can use.
pub fn open() -> Result<(wgpu::Device, wgpu::Queue), Box<dyn Error>> {
    let adapter =
        pollster::block_on(wgpu::Instance::default().request_adapter(&Default::default()))?;
    let useful =
        wgpu::Features::SUBGROUP | wgpu::Features::SHADER_F16 | wgpu::Features::SHADER_INT64;
    let required_features = adapter.features() & useful;
    let wanted = wgpu::DeviceDescriptor {
        required_features,
        required_limits: adapter.limits(),
        ..Default::default()
    };
    Ok(pollster::block_on(adapter.request_device(&wanted))?)
}

/// Runs a shader on an input and an output buffer, and gives the output.
pub fn dispatch(
    device: &wgpu::Device,
    queue: &wgpu::Queue,
    wgsl: &str,
    buffers: [&[u32]; 2],
    groups: u32,
) -> Result<Vec<u32>, Box<dyn Error>> {
    use wgpu::BufferUsages as Usage;
    let source = wgpu::ShaderSource::Wgsl(wgsl.into());
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
        entry_point: Some("main"),
        compilation_options: Default::default(),
        cache: None,
    });
    let buffer = |words: &[u32], usage| {
        let contents = bytemuck::cast_slice(words);
        device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: None,
            contents,
            usage,
        })
    };
    let bound = buffers.map(|words| buffer(words, Usage::STORAGE | Usage::COPY_SRC));
    let readback = buffer(buffers[1], Usage::MAP_READ | Usage::COPY_DST);
    let entries = [0, 1].map(|binding| wgpu::BindGroupEntry {
        binding,
        resource: bound[binding as usize].as_entire_binding(),
    });
    let layout = &pipeline.get_bind_group_layout(0);
    let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout,
        entries: &entries,
    });

    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &group, &[]);
    pass.dispatch_workgroups(groups, 1, 1);
    drop(pass);
    encoder.copy_buffer_to_buffer(&bound[1], 0, &readback, 0, None);
    queue.submit([encoder.finish()]);
    readback.map_async(wgpu::MapMode::Read, .., |_| ());
    device.poll(wgpu::PollType::wait_indefinitely())?;
    Ok(bytemuck::cast_slice(&readback.get_mapped_range(..)?).to_vec())
}
