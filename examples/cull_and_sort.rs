//! Keeps the visible depths, and sorts them: `cargo run --example cull_and_sort`.

use spirv_group::{Algorithm, Element, Format, Options, Request};
use spirv_group_algorithms::{Argument, Recorder};
use wgpu::{BufferUsages as Usage, util::DeviceExt};

const COUNT: u32 = 100_000;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let instance = wgpu::Instance::default();
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;

    // Create.
    let mut options = Options::default();
    options.emit = Format::Wgsl;
    let plan =
        |algorithm| spirv_group::plan(&Request::new(algorithm, Element::F32, COUNT), &options);
    let compact = Recorder::new(&device, &plan(Algorithm::Compact)?)?;
    let sort = Recorder::new(&device, &plan(Algorithm::Sort)?)?;

    let upload = |contents: &[u8]| {
        let usage = Usage::STORAGE | Usage::INDIRECT | Usage::COPY_SRC;
        device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: None,
            contents,
            usage,
        })
    };
    let allocate = |size, usage| {
        device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        })
    };
    let depths: Vec<f32> = (0..COUNT).map(|i| (i * 7919 % COUNT) as f32 - 50_000.0).collect();
    let flags: Vec<u32> = depths.iter().map(|depth| u32::from(*depth >= 0.0)).collect();
    let input = upload(bytemuck::cast_slice(&depths));
    let flags = upload(bytemuck::cast_slice(&flags));
    let draw = upload(bytemuck::cast_slice(&[6u32, 0, 0, 0]));
    let visible = allocate(input.size(), Usage::STORAGE | Usage::COPY_SRC);
    let scratch = allocate(compact.scratch_bytes().max(sort.scratch_bytes()), Usage::STORAGE);

    // Record. The compaction writes its count into the draw's arguments, and the sort reads it there.
    let instances = Argument::Range { buffer: &draw, offset: 4, size: Some(4) };
    let bound_compact = compact.bind_with(&[
        ("input", Argument::Buffer(&input)),
        ("flags", Argument::Buffer(&flags)),
        ("count", Argument::Count(COUNT)),
        ("output", Argument::Buffer(&visible)),
        ("kept", instances),
        ("scratch", Argument::Buffer(&scratch)),
    ])?;
    let bound_sort = sort.bind_with(&[
        ("keys", Argument::Buffer(&visible)),
        ("count", instances),
        ("scratch", Argument::Buffer(&scratch)),
    ])?;
    let mut encoder = device.create_command_encoder(&Default::default());
    bound_compact.encode(&mut encoder);
    bound_sort.encode(&mut encoder);

    // Synchronise. wgpu orders the passes and the copies, so only the host has to wait.
    let readback = allocate(4 + visible.size(), Usage::MAP_READ | Usage::COPY_DST);
    encoder.copy_buffer_to_buffer(&draw, 4, &readback, 0, 4);
    encoder.copy_buffer_to_buffer(&visible, 0, &readback, 4, visible.size());
    encoder.map_buffer_on_submit(&readback, wgpu::MapMode::Read, .., drop);
    queue.submit([encoder.finish()]);
    device.poll(wgpu::PollType::wait_indefinitely())?;

    // Read back.
    let bytes = readback.get_mapped_range(..)?;
    let kept: u32 = bytemuck::pod_read_unaligned(&bytes[..4]);
    let ordered: &[f32] = bytemuck::cast_slice(&bytes[4..]);
    let in_order = (0..kept).zip(ordered).filter(|(i, depth)| **depth == *i as f32).count();
    println!("{kept} depths are visible, and {in_order} are in order");
    Ok(())
}
