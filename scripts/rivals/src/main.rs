//! Times the crate `wgpu_sort` on random pairs, as `spirv-group-conform algorithms --bench` times ours.

use pollster::block_on;
use std::{error::Error, num::NonZeroU32, time::Instant};
use wgpu_sort::{GPUSorter, utils};

/// A time is the best of this many runs.
const ROUNDS: usize = 3;

fn main() -> Result<(), Box<dyn Error>> {
    let adapter = block_on(wgpu::Instance::default().request_adapter(&Default::default()))
        .ok_or("there is no device")?;
    let (device, queue) = block_on(adapter.request_device(
        &wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() },
        None,
    ))?;
    let width: u32 = std::env::args().nth(1).ok_or("give the device's subgroup size")?.parse()?;
    let sorter = GPUSorter::new(&device, width);
    for power in [16, 20, 24] {
        device.push_error_scope(wgpu::ErrorFilter::Validation);
        let buffers =
            sorter.create_sort_buffers(&device, NonZeroU32::MIN.saturating_add((1 << power) - 1));
        if let Some(error) = block_on(device.pop_error_scope()) {
            println!("wgpu_sort of 2^{power} cannot run: {error}");
            continue;
        }
        let mut keys: Vec<u32> = (0..buffers.len()).map(|_| fastrand::u32(..)).collect();
        // Gives the seconds from the submission to its end.
        let submit = |record: &dyn Fn(&mut wgpu::CommandEncoder)| {
            let mut encoder = device.create_command_encoder(&Default::default());
            record(&mut encoder);
            let commands = encoder.finish();
            let start = Instant::now();
            queue.submit([commands]);
            device.poll(wgpu::Maintain::Wait);
            start.elapsed().as_secs_f64()
        };
        let time_one_sort = |_| {
            submit(&|encoder| utils::upload_to_buffer(encoder, buffers.keys(), &device, &keys));
            submit(&|encoder| sorter.sort(encoder, &queue, &buffers, None))
        };
        let best = (0..ROUNDS).map(time_one_sort).fold(f64::INFINITY, f64::min);
        keys.sort_unstable();
        let is_right = block_on(utils::download_buffer::<u32>(
            buffers.keys(),
            &device,
            &queue,
            0..buffers.keys_valid_size(),
        )) == keys;
        let millions = f64::from(buffers.len()) / best / 1e6;
        println!(
            "wgpu_sort of 2^{power}: {:.2} ms, {millions:.1} million keys/s{}",
            1e3 * best,
            if is_right { "" } else { ", WRONG" }
        );
    }
    Ok(())
}
