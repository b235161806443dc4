//! Runs the whole-buffer algorithms on a device, against the host's own sorts and loops.

mod bench;
mod oracle;
mod suite;

pub use bench::{Rate, rates};
pub use oracle::{Buffers, Order, check, inputs};
pub use suite::{Extent, run};

use crate::{
    backend::{Fault, PlanJob},
    runner::Chosen,
};
use spirv_group::Program;
use std::fs;

/// Runs a program on each set of buffers in turn, and leaves the results in them. Gives each run's seconds.
pub fn execute(
    device: &Chosen,
    program: &Program,
    width: Option<u32>,
    runs: &mut [Buffers],
) -> Result<Vec<f64>, Fault> {
    let (folder, mut files) = (tempfile::tempdir()?, Vec::new());
    for (number, buffers) in runs.iter().enumerate() {
        let path = |name: &str| folder.path().join(format!("{number}-{name}"));
        buffers
            .iter()
            .try_for_each(|(name, words)| fs::write(path(name), bytemuck::cast_slice(words)))?;
        files.push(buffers.keys().map(|name| (name.clone(), path(name))).collect());
    }
    let job = PlanJob { program: device.compiled(program)?, subgroup_size: width, runs: files };
    let seconds = device.launcher.worker().run_plan(device.index, &job)?;
    for (buffers, files) in runs.iter_mut().zip(&job.runs) {
        for (name, words) in buffers {
            *words = bytemuck::pod_collect_to_vec(&fs::read(&files[name])?);
        }
    }
    Ok(seconds)
}
