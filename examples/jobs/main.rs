//! Three whole jobs made of plans, with no compute kernel written by hand: `cargo run --example jobs`.
//!
//! Each gives its own formulas as a source, and checks its results on the host.

mod gpu;
mod particles;
mod sampling;
mod splats;

fn main() -> gpu::Result<()> {
    let gpu = gpu::Gpu::open()?;
    splats::run(&gpu)?;
    particles::run(&gpu)?;
    sampling::run(&gpu)
}
