//! Links `compact.wgsl` at run time and runs it on wgpu: `cargo run --example compact`.

mod host;

use host::{Gpu, Result};

/// The same as `BLOCK` in the shader, so that one workgroup covers the input.
const VALUE_COUNT: usize = 100;

fn main() -> Result<()> {
    // A mix of positive and negative values.
    let values: Vec<i32> = (0..VALUE_COUNT as i32).map(|i| i * 7 % 23 - 15).collect();

    let gpu = Gpu::open()?;
    let shader = gpu.link(include_str!("compact.wgsl"))?;
    let workgroups = 1;
    let packed = gpu.run(&shader, workgroups, bytemuck::cast_slice(&values), VALUE_COUNT)?;
    println!("{packed:?}");
    Ok(())
}
