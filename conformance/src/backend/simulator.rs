//! The simulator, as a device.

pub use spirv_group_simulator::Counts;

use super::device::{Backend, Device, DeviceInfo, Fault, Job, Loaded};
use spirv_group_simulator::{
    Buffer, Buffers, Launch, MAX_WIDTH, Pipeline, Slot, View, decode, run_in_turn,
};
use std::time::{Duration, Instant};

/// The width of a job that asks for none.
const DEFAULT_WIDTH: u32 = 32;

pub struct Simulator;

/// Runs a job, and gives its output buffer and its counts.
pub fn simulate(job: &Job) -> Result<(Vec<u32>, Counts), Fault> {
    let width = job.subgroup_size.unwrap_or(DEFAULT_WIDTH).clamp(1, MAX_WIDTH as u32);
    let pipeline = Pipeline {
        module: &job.module,
        entry_point: &job.entry_point,
        specialisation: &job.shape,
        width: width as usize,
    };
    let program = decode(&pipeline).map_err(Fault)?;
    let mut buffers = Buffers::new(vec![
        Buffer { name: "the input buffer".to_owned(), words: job.input.clone() },
        Buffer { name: "the output buffer".to_owned(), words: job.output.clone() },
    ]);
    buffers.bind(Slot::new(0, 0), View { buffer: 0, first_word: 0, is_writable: false });
    buffers.bind(Slot::new(0, 1), View { buffer: 1, first_word: 0, is_writable: true });
    let launch = Launch { shape: job.shape, workgroups: [job.groups, 1, 1], width };
    let counts =
        run_in_turn(&program, launch, job.promises, &mut buffers, job.seed).map_err(Fault)?;
    Ok((buffers.all.remove(1).words, counts))
}

impl Device for Simulator {
    fn info(&self) -> DeviceInfo {
        let classes =
            spirv_group::SubgroupOps::classes().map(|(_, name, _)| name).chain(["rotate"]);
        let features = "shaderInt8 shaderInt16 shaderInt64 shaderFloat16 shaderFloat64 \
            shaderSubgroupExtendedTypes vulkanMemoryModel maintenance4 cl_khr_fp16 cl_khr_fp64 \
            cl_khr_subgroups cl_khr_subgroup_non_uniform_vote cl_khr_subgroup_non_uniform_arithmetic \
            cl_khr_subgroup_ballot cl_khr_subgroup_shuffle cl_khr_subgroup_shuffle_relative \
            cl_khr_subgroup_clustered_reduce cl_khr_subgroup_rotate shaderSubgroupRotate \
            subgroupBroadcastDynamicId shaderRoundingModeRTEFloat16 shaderRoundingModeRTEFloat32 \
            shaderRoundingModeRTEFloat64";
        // One more than 32 subgroups of 32, so that there are more partials than lanes.
        let max_invocations = 32 * 32 + 1;
        DeviceInfo {
            backend: Backend::Simulator,
            name: "simulator".to_owned(),
            driver: format!("spirv-group-conform {}", env!("CARGO_PKG_VERSION")),
            is_cpu: true,
            vendor_id: None,
            spirv_minor: 6,
            subgroup_sizes: vec![1, 2, 3, 4, 8, 16, 32, 64, 128],
            subgroup_operations: classes.map(str::to_owned).collect(),
            features: features.split(' ').map(str::to_owned).collect(),
            max_invocations,
            max_pinned_subgroups: None,
            chooses_width: false,
            max_shape: [max_invocations; 3],
            shared_memory_bytes: 32 << 10,
        }
    }

    fn load<'a>(&'a self, job: &Job) -> Result<Box<dyn Loaded + 'a>, Fault> {
        Ok(Box::new(job.clone()))
    }
}

impl Loaded for Job {
    fn dispatch(&mut self) -> Result<Duration, Fault> {
        let start = Instant::now();
        self.output = simulate(self)?.0;
        Ok(start.elapsed())
    }

    fn output(&mut self) -> Result<Vec<u32>, Fault> {
        Ok(std::mem::take(&mut self.output))
    }
}
