//! Executes linked SPIR-V under the subgroup layouts and schedules that no one driver shows.
//!
//! Each workgroup of a job gets the next layout, in which lanes that part may or may not meet again
//! before a barrier. Its subgroups run in a new random order
//! between each two barriers. Anything that would be undefined on a real device is a fault.

mod arithmetic;
mod compute;
mod counts;
mod decode;
mod exchange;
mod layout;
mod memory;
mod registers;
mod subgroup;
mod types;

pub use counts::Counts;

use super::device::{Backend, Device, DeviceInfo, Fault, Job, Loaded};
use decode::Program;
use memory::Memory;
use std::time::{Duration, Instant};
use subgroup::{Stop, Subgroup};

pub struct Simulator;

/// Runs a job, and gives its output buffer and its counts.
pub fn simulate(job: &Job) -> Result<(Vec<u32>, Counts), Fault> {
    let program = Program::decode(job).map_err(Fault)?;
    let mut memory = Memory::new(&program, job);
    let mut rng = fastrand::Rng::with_seed(job.seed);
    let first_layout = rng.usize(..64);
    for group in 0..job.groups {
        let layout =
            layout::choose(job, program.is_kernel, first_layout + group as usize, &mut rng);
        memory.start_workgroup();
        let subgroups =
            (0..layout.subgroups.len()).map(|id| Subgroup::new(&program, job, &layout, group, id));
        run_workgroup(subgroups.collect(), &mut memory, &mut rng).map_err(|fault| {
            let parting = if layout.reconverges { "" } else { ", without reconvergence" };
            Fault(format!("{fault} (workgroup {group}, {} layout{parting})", layout.name))
        })?;
    }
    Ok((memory.output, memory.counts))
}

fn run_workgroup(
    mut subgroups: Vec<Subgroup>,
    memory: &mut Memory,
    rng: &mut fastrand::Rng,
) -> Result<(), String> {
    let mut order: Vec<usize> = (0..subgroups.len()).collect();
    loop {
        rng.shuffle(&mut order);
        let mut agreed = None;
        for &id in &order {
            let stop = subgroups[id].run(memory)?;
            if *agreed.get_or_insert(stop) != stop {
                return Err(
                    "divergent barrier: the subgroups did not all reach the same one".to_owned()
                );
            }
        }
        match agreed {
            Some(Stop::Barrier { orders_memory, .. }) => memory.barrier(orders_memory),
            _ => return Ok(()),
        }
    }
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
