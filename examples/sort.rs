//! Sorts a buffer of depths with their indices on wgpu, and checks it: `cargo run --example sort`.

use spirv_group::{Algorithm, Element, Format, Options, Request};
use spirv_group_algorithms::Recorder;
use wgpu::{BufferUsages as Usage, util::DeviceExt};

const COUNT: u32 = 100_003;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let adapter =
        pollster::block_on(wgpu::Instance::default().request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    let buffer = |contents: &[u8], usage| {
        device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: None,
            contents,
            usage,
        })
    };
    let depths: Vec<f32> = (0..COUNT).map(|i| (i * 7919 % 1000) as f32 - 500.0).collect();
    let mut order: Vec<u32> = (0..COUNT).collect();
    let [keys, values, count] =
        [bytemuck::cast_slice(&depths), bytemuck::cast_slice(&order), &COUNT.to_le_bytes()[..]]
            .map(|bytes| buffer(bytes, Usage::STORAGE | Usage::COPY_SRC));

    let mut request = Request::new(Algorithm::Sort, Element::F32, COUNT);
    request.values = Some(Element::U32);
    let mut options = Options::default();
    options.emit = Format::Wgsl;
    let recorder = Recorder::new(&device, &spirv_group::plan(&request, &options)?)?;
    let sort = recorder.bind(&[("keys", &keys), ("values", &values), ("count", &count)])?;
    let mut encoder = device.create_command_encoder(&Default::default());
    sort.encode(&mut encoder);

    let readback = buffer(bytemuck::cast_slice(&order), Usage::MAP_READ | Usage::COPY_DST);
    encoder.copy_buffer_to_buffer(&values, 0, &readback, 0, None);
    encoder.map_buffer_on_submit(&readback, wgpu::MapMode::Read, .., drop);
    queue.submit([encoder.finish()]);
    device.poll(wgpu::PollType::wait_indefinitely())?;
    order.sort_by(|a, b| depths[*a as usize].total_cmp(&depths[*b as usize]));
    if bytemuck::cast_slice::<u8, u32>(&readback.get_mapped_range(..)?) != order {
        return Err("the order is wrong".into());
    }
    println!("{COUNT} depths are in order");

    // `bind` names a buffer that is too small, or is not for storage.
    let too_small = buffer(&[0; 4], Usage::STORAGE);
    for wrong in [&too_small, &readback] {
        let outcome = recorder.bind(&[("keys", &keys), ("values", wrong), ("count", &count)]);
        println!("{}", outcome.err().ok_or("a wrong buffer was taken")?);
    }
    Ok(())
}
