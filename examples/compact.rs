//! Links `compact.wgsl` at run time and runs it on wgpu: `cargo run --example compact`.

mod host;

use host::{Gpu, Pass, Result};

fn main() -> Result<()> {
    let values: Vec<i32> = (0..100).map(|i| i * 7 % 23 - 15).collect();
    let buffers = [bytemuck::cast_slice(&values), &[0; 100][..]];
    let passes = [Pass::new("main", 1, &[0, 1])];
    println!("{:?}", Gpu::open()?.run(include_str!("compact.wgsl"), &buffers, &passes)?);
    Ok(())
}
