//! Runs a workload in the simulator's model of a GPU.

use super::{
    case::Workload,
    execute::{download, upload},
    job::Job,
    machine::Machine,
};
use crate::backend::Fault;
use serde::Serialize;
use spirv_group::{Module, Plan, Program};
use spirv_group_simulator::model::{Compilers, Gpu, Model, Profile, WIDTH};
use std::{collections::BTreeMap, fs, path::Path};

/// The number of elements that the model's figures stand for.
const FULL_COUNT: u32 = 1 << 24;
/// The pause between two dispatches of which the second needs the first's results.
const DISPATCH_GAP_US: f64 = 1.0;

#[derive(Debug, Serialize)]
pub struct Estimate {
    pub workload: &'static str,
    pub gpu: &'static str,
    pub count: u32,
    /// The speed, as a fraction of what the least traffic allows at the GPU's full bandwidth.
    pub fraction: f64,
    pub steps: Vec<Profile>,
}

/// The elements to model: enough to fill the GPU a few times over, which costs far less than 2^24.
pub fn modelled_count(workload: &Workload, gpu: &Gpu) -> u32 {
    (workload.elements_per_core * gpu.cores).min(FULL_COUNT)
}

/// The results are held to the oracle, unless the model has left some rounds out.
pub fn estimate(job: &Job, gpu: Gpu, compilers: &mut Compilers) -> Result<Estimate, Fault> {
    let mut machine = Machine::new(&job.program, WIDTH)?;
    upload(&mut machine, &job.given)?;
    let rounds_are_alike = job.workload.rounds_are_alike;
    let mut model = Model { gpu, compilers, elements: job.count };
    let steps = machine.model(&mut model, rounds_are_alike)?;
    if !rounds_are_alike {
        job.case.check(&job.given, &download(&machine, &job.given)?)?;
    }
    // The gaps get the share of the time that they would have at the full count.
    let share = (f64::from(job.count) / f64::from(FULL_COUNT)).min(1.0);
    let gaps_us = steps.len().saturating_sub(1) as f64 * DISPATCH_GAP_US * share;
    let total_us = gaps_us + steps.iter().map(|step| step.microseconds).sum::<f64>();
    Ok(Estimate {
        workload: job.workload.name,
        gpu: gpu.name,
        count: job.count,
        fraction: job.least_bytes() / gpu.bytes_per_ns / 1e3 / total_us,
        steps,
    })
}

/// Reads a folder that `spirv-group plan` has written, with modules in SPIR-V.
pub fn read_program(folder: &Path) -> Result<Program, Fault> {
    let read = |name: &str| {
        let path = folder.join(name);
        fs::read(&path).map_err(|error| Fault(format!("cannot read {}: {error}", path.display())))
    };
    let plan: Plan = serde_json::from_slice(&read("plan.json")?)
        .map_err(|error| Fault(format!("plan.json is not a plan: {error}")))?;
    let mut modules = BTreeMap::new();
    for step in &plan.steps {
        let words = spirv_group::read(&read(&step.module)?, &Default::default())
            .map_err(|error| Fault(format!("{}: {error}", step.module)))?;
        modules.insert(step.module.clone(), Module::Words(words));
    }
    Ok(Program { plan, modules })
}
