//! Executes linked SPIR-V under the subgroup layouts and schedules that no one driver shows.
//!
//! Each workgroup of a job gets the next layout, and its subgroups run in a new random order
//! between each two barriers. Anything that would be undefined on a real device is a fault.

mod arithmetic;
mod decode;
mod layout;
mod memory;
mod subgroup;
mod subgroup_ops;

use super::{Backend, Device, DeviceInfo, Fault, Job, Loaded};
use decode::Program;
use memory::Memory;
use serde::Serialize;
use std::time::{Duration, Instant};
use subgroup::{Stop, Subgroup};

pub struct Simulator;

/// What a job did. Barriers count once per workgroup, subgroup operations once per subgroup, and
/// memory accesses once per invocation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    pub barriers: u64,
    pub subgroup_barriers: u64,
    pub shuffles: u64,
    pub other_subgroup_operations: u64,
    pub shared_reads: u64,
    pub shared_writes: u64,
    pub shared_atomics: u64,
}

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
            Fault(format!("{fault} (workgroup {group}, {} layout)", layout.name))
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
        let classes = spirv_group::SubgroupOps::CLASSES.map(|(_, name, _)| name.to_owned());
        let features = "shaderInt8 shaderInt16 shaderInt64 shaderFloat16 shaderFloat64 \
            shaderSubgroupExtendedTypes vulkanMemoryModel maintenance4 cl_khr_fp16 cl_khr_fp64 \
            cl_khr_subgroups cl_khr_subgroup_non_uniform_vote cl_khr_subgroup_non_uniform_arithmetic \
            cl_khr_subgroup_ballot cl_khr_subgroup_shuffle cl_khr_subgroup_shuffle_relative";
        // One more than 32 subgroups of 32, so that there are more partials than lanes.
        let max_invocations = 32 * 32 + 1;
        DeviceInfo {
            backend: Backend::Simulator,
            name: "simulator".to_owned(),
            driver: format!("spirv-group-conform {}", env!("CARGO_PKG_VERSION")),
            is_cpu: true,
            spirv_minor: 6,
            subgroup_sizes: vec![1, 2, 3, 4, 8, 16, 32, 64, 128],
            subgroup_operations: classes.to_vec(),
            features: features.split(' ').map(str::to_owned).collect(),
            max_invocations,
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

impl std::ops::Sub for Counts {
    type Output = Self;

    fn sub(self, less: Self) -> Self {
        let between = |field: fn(&Self) -> u64| field(&self).saturating_sub(field(&less));
        Self {
            barriers: between(|counts| counts.barriers),
            subgroup_barriers: between(|counts| counts.subgroup_barriers),
            shuffles: between(|counts| counts.shuffles),
            other_subgroup_operations: between(|counts| counts.other_subgroup_operations),
            shared_reads: between(|counts| counts.shared_reads),
            shared_writes: between(|counts| counts.shared_writes),
            shared_atomics: between(|counts| counts.shared_atomics),
        }
    }
}
