//! Builds a uniform grid: the particles in the order of their cells, and each cell's range of them.

use crate::gpu::{Gpu, Result};
use spirv_group::{Algorithm, Element, Request};
use spirv_group_algorithms::Argument::{Buffer, Count};

const PARTICLES: u32 = 50_000;
/// The cells along each edge of the unit cube.
const SIDE: u32 = 16;
const CELLS: u32 = SIDE * SIDE * SIDE;

pub fn run(gpu: &Gpu) -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(2);
    let cloud: Vec<[f32; 4]> = (0..PARTICLES).map(|_| [(); 4].map(|()| rng.f32())).collect();

    let positions = gpu.upload(&cloud);
    let cells = gpu.allocate(PARTICLES);
    let order = gpu.allocate(PARTICLES);
    // The last entry is not a cell's. After the scan it holds where the last cell ends.
    let starts = gpu.allocate(CELLS + 1);
    let mut encoder = gpu.device.create_command_encoder(&Default::default());

    let mut sort = Request::new(Algorithm::Sort, Element::U32, PARTICLES);
    sort.values = Some(Element::Index);
    sort.bits = Some(CELLS.ilog2());
    sort.source = Some(format!(
        "@group(1) @binding(0) var<storage> positions: array<vec4f>;
         fn load(i: u32) -> u32 {{
             let cell = vec3u(positions[i].xyz * {SIDE});
             return (cell.z * {SIDE} + cell.y) * {SIDE} + cell.x;
         }}"
    ));
    let arguments = [
        ("count", Count(PARTICLES)),
        ("positions", Buffer(&positions)),
        ("keys", Buffer(&cells)),
        ("values", Buffer(&order)),
    ];
    gpu.record(&mut encoder, &sort, &arguments)?;

    let mut histogram = Request::new(Algorithm::Histogram, Element::U32, PARTICLES);
    histogram.bins = Some(CELLS);
    histogram.lower = Some(0.0);
    histogram.upper = Some(CELLS.into());
    let arguments =
        [("count", Count(PARTICLES)), ("input", Buffer(&cells)), ("output", Buffer(&starts))];
    gpu.record(&mut encoder, &histogram, &arguments)?;

    let mut scan = Request::new(Algorithm::Scan, Element::U32, CELLS + 1);
    scan.exclusive = true;
    scan.in_place = true;
    gpu.record(&mut encoder, &scan, &[("count", Count(CELLS + 1)), ("input", Buffer(&starts))])?;
    gpu.queue.submit([encoder.finish()]);

    let mut expected = vec![Vec::new(); CELLS as usize];
    for (particle, position) in (0..).zip(&cloud) {
        let [x, y, z, _] = position.map(|coordinate| (coordinate * SIDE as f32) as u32);
        expected[((z * SIDE + y) * SIDE + x) as usize].push(particle);
    }
    let order = gpu.read(&order)?;
    let starts = gpu.read(&starts)?;
    for (cell, particles) in expected.iter().enumerate() {
        if order.get(starts[cell] as usize..starts[cell + 1] as usize) != Some(particles) {
            return Err(format!("cell {cell} has the wrong particles").into());
        }
    }
    println!("particles: each of {CELLS} cells has its own");
    Ok(())
}
