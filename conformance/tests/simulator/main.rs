//! The bodies on the simulator, and proof that the simulator and the oracle can fail.

mod budgets;
mod counts;
mod grids;
mod ordering;
mod plans;
mod random_programs;
mod reference;
mod sabotage;

use spirv_group::{Format, Options};
use spirv_group_builtins::{Collective, Kind, Operation, Scalar, Scope};
use spirv_group_conform::{
    backend::{Backend, Device, Job, simulator::Simulator, worker::Launcher},
    case::{Flavour, Pattern, Program, Trial},
    runner::{self, Chosen},
};

fn workgroup(kind: Kind, operation: Operation, scalar: Scalar) -> Collective {
    Collective::new(kind, Scope::Workgroup, operation, scalar.into())
}

/// A Shader that makes these calls, with the usual inputs.
fn trial(calls: Vec<Collective>, shape: [u32; 3], width: u32) -> Trial {
    let patterns =
        Pattern::usual(shape.iter().product::<u32>() as usize, &mut fastrand::Rng::with_seed(1));
    Trial { program: Program::new(Flavour::Shader, calls, Some(width)), shape, patterns, seed: 1 }
}

/// Options that promise a width and a linear layout.
fn promised(width: u32) -> Options {
    let mut options = Options::default();
    options.target.subgroup_size = Some(width);
    options.target.assume_linear_layout = true;
    options
}

/// The simulator runs in this process, so its launcher is never used.
fn simulator(language: Format) -> Chosen {
    let launcher = Launcher::built_in("".as_ref(), Backend::Simulator, Default::default());
    Chosen { launcher, index: 0, info: Simulator.info(), language, compiler: None }
}

/// The first thing that the simulator or the oracle finds wrong.
fn complaint(trial: &Trial, job: &Job, options: &Options) -> Option<String> {
    let verdicts = runner::execute(trial, job, options, &mut |job| Simulator.run(job));
    verdicts.map_or_else(|fault| Some(fault.0), |all| all.into_iter().flatten().next())
}
