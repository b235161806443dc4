//! A device that the user chose to test, and the means of running jobs on it.

use super::matrix::{self, Width};
use crate::{
    backend::{Backend, Device, DeviceInfo, Fault, Job, simulator::Simulator, worker::Launcher},
    case::MAX_LANES,
    probe::{self, Observation},
};
use spirv_group::{Format, Module, Program};
use std::{
    io::{Seek, Write},
    process::Command,
};

/// If a device has more widths than this, a quick run uses only `SAMPLED_WIDTHS`.
const MAX_WIDTHS: usize = 9;
/// A single lane, a width that is not a power of two, and the usual widths of a CPU and a GPU.
const SAMPLED_WIDTHS: [u32; 4] = [1, 3, 8, 32];
/// The real width is measured in a row of this many invocations, which is wider than any subgroup.
const MEASURING_ROW: u32 = 256;

#[derive(Clone)]
pub struct Chosen {
    pub launcher: Launcher,
    /// The device's position in its worker's list of devices.
    pub index: usize,
    pub info: DeviceInfo,
    /// The language that the linker writes for this device.
    pub language: Format,
    /// A program and its arguments, which compile that language to SPIR-V for the device.
    pub compiler: Option<Vec<String>>,
}

/// Runs a compiler that reads source text on standard input and writes SPIR-V on standard output.
fn compile(command: &[String], text: &str) -> Result<Vec<u32>, Fault> {
    let (program, arguments) =
        command.split_first().ok_or_else(|| Fault("the compiler's command is empty".to_owned()))?;
    let run = || {
        let mut source = tempfile::tempfile()?;
        source.write_all(text.as_bytes())?;
        source.rewind()?;
        Command::new(program).args(arguments).stdin(source).output()
    };
    let output = run().map_err(|error| Fault(format!("cannot run {program}: {error}")))?;
    if !output.status.success() {
        let message = String::from_utf8_lossy(&output.stderr);
        return Err(Fault(format!("{program} refused the text: {}", message.trim())));
    }
    let (words, _remainder) = output.stdout.as_chunks();
    Ok(words.iter().copied().map(u32::from_le_bytes).collect())
}

impl Chosen {
    /// Returns a function that runs jobs on the device. Each thread needs its own.
    pub fn connect(&self) -> impl FnMut(&Job) -> Result<Vec<u32>, Fault> {
        let mut worker = self.launcher.worker();
        move |job| {
            if self.info.backend == Backend::Simulator {
                return Simulator.run(job);
            }
            if let Some(command) = &self.compiler
                && let Some(text) = &job.text
            {
                let compiled = Job { module: compile(command, text)?, ..job.clone() };
                return worker.run(self.index, &compiled);
            }
            worker.run(self.index, job)
        }
    }

    /// A whole-buffer program in the form that the device takes. If the device needs a compiler, each
    /// module of source text is compiled.
    pub fn compiled(&self, program: &Program) -> Result<Program, Fault> {
        let mut program = program.clone();
        let Some(compiler) = &self.compiler else { return Ok(program) };
        for step in &program.plan.steps {
            if let Some(Module::Text(text)) = program.modules.get(&step.module) {
                let mut command = compiler.clone();
                command.extend(["-E".to_owned(), step.entry_point.clone()]);
                let words = compile(&command, text)?;
                program.modules.insert(step.module.clone(), Module::Words(words));
            }
        }
        Ok(program)
    }

    /// The widths to ask the driver for. `only` restricts them to one, and `all` forbids sampling.
    pub fn offered_widths(&self, only: Option<u32>, all: bool) -> Vec<Option<u32>> {
        let mut offered = self.info.widths();
        match only {
            // The simulator can run at any width, whether it lists that width or not.
            Some(_) if self.info.backend == Backend::Simulator => offered = vec![only],
            Some(_) => offered.retain(|width| *width == only),
            None if all || offered.len() <= MAX_WIDTHS => {}
            None => {
                offered.retain(|width| width.is_none_or(|width| SAMPLED_WIDTHS.contains(&width)))
            }
        }
        offered
    }

    /// Probes the device at each width to test, and chooses the shapes to run there.
    pub(super) fn widths(&self, only: Option<u32>, quick: bool) -> Result<Vec<Width>, Fault> {
        let info = &self.info;
        let mut run = self.connect();
        // The simulator keeps whatever promises it is given, and some devices have no subgroups.
        let can_observe = info.backend != Backend::Simulator && info.has_operations("basic");
        let mut observe = |width, shape| -> Result<Option<Observation>, Fault> {
            if !can_observe {
                return Ok(None);
            }
            probe::observe(info, (width, self.language), shape, &mut run).map(Some)
        };

        let mut widths = Vec::new();
        for requested in self.offered_widths(only, !quick) {
            let nominal_lanes = requested.unwrap_or(1);
            let row = [info.longest_row(requested)[0].min(MEASURING_ROW), 1, 1];
            let observation = match observe(requested, row) {
                // A kernel's limit may be lower than the device's, but it always allows one subgroup.
                Err(fault) if fault == Fault::limit() => observe(requested, [nominal_lanes, 1, 1])?,
                result => result?,
            };
            let lanes = observation.map_or(nominal_lanes, |seen| seen.lanes.min(MAX_LANES));
            // If the probe fails at a shape, the shape is kept. Its cases will fail with better messages.
            let shapes = matrix::shapes(info, requested, lanes)
                .into_iter()
                .map(|shape| (shape, observe(requested, shape).ok().flatten()))
                .collect();
            let is_unpinned = requested.is_none() && info.subgroup_sizes.len() > 1;
            widths.push(Width { requested, lanes, is_unpinned, shapes });
        }
        Ok(widths)
    }
}
