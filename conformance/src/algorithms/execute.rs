//! Runs a plan on a driver or on the simulator.

use super::{case::Buffers, machine::Machine};
use crate::{
    backend::{Fault, PlanJob},
    case::POISON,
    runner::Chosen,
};
use spirv_group::Program;
use spirv_group_simulator::Schedule;
use std::{collections::BTreeMap, fs};

/// Runs a program on each set of the caller's buffers in turn, and leaves the results in them.
/// Gives each run's seconds. Scratch starts poisoned, and each later run finds what the last left.
pub fn execute(
    device: &Chosen,
    program: &Program,
    width: Option<u32>,
    runs: &mut [Buffers],
) -> Result<Vec<f64>, Fault> {
    let folder = tempfile::tempdir()?;
    let scratch = program.plan.buffers.iter().filter(|buffer| buffer.scratch);
    let poisoned: Buffers = scratch
        .filter(|buffer| buffer.initial.is_empty())
        .map(|buffer| (buffer.name.clone(), vec![POISON; buffer.bytes as usize / 4]))
        .collect();
    let mut files = Vec::new();
    for (number, buffers) in runs.iter().enumerate() {
        let mut paths = BTreeMap::new();
        for (name, words) in buffers.iter().chain(poisoned.iter().filter(|_| number == 0)) {
            let path = folder.path().join(format!("{number}-{name}"));
            fs::write(&path, bytemuck::cast_slice(words))?;
            paths.insert(name.clone(), path);
        }
        files.push(paths);
    }
    let job = PlanJob { program: device.compiled(program)?, subgroup_size: width, runs: files };
    let seconds = device.launcher.worker().run_plan(device.index, &job)?;
    for (buffers, paths) in runs.iter_mut().zip(&job.runs) {
        for (name, words) in buffers {
            *words = bytemuck::pod_collect_to_vec(&fs::read(&paths[name])?);
        }
    }
    Ok(seconds)
}

pub fn upload(machine: &mut Machine, given: &Buffers) -> Result<(), Fault> {
    given.iter().try_for_each(|(name, words)| machine.write(name, words))
}

/// The simulator's present contents of the buffers that `given` names.
pub fn download(machine: &Machine, given: &Buffers) -> Result<Buffers, Fault> {
    given.keys().map(|name| Ok((name.clone(), machine.read(name)?.to_vec()))).collect()
}

/// Runs a plan once on the simulator, and gives the caller's buffers as it leaves them.
pub fn simulate(
    machine: &mut Machine,
    given: &Buffers,
    schedule: Schedule,
    seed: u64,
) -> Result<Buffers, Fault> {
    upload(machine, given)?;
    machine.run(schedule, seed)?;
    download(machine, given)
}
