//! A device, and how to reach it.

use super::matrix::{self, Width};
use crate::{
    backend::{Backend, Device, DeviceInfo, Fault, Job, simulator::Simulator, worker::Launcher},
    probe,
};
use spirv_group::{Format, Module, Program};
use std::{
    io::{Seek, Write},
    process::Command,
};

/// A device with more widths than this runs at a sample of them, unless asked.
const MAX_WIDTHS: usize = 9;

#[derive(Clone)]
pub struct Chosen {
    pub launcher: Launcher,
    pub index: usize,
    pub info: DeviceInfo,
    pub language: Format,
    /// A program and its arguments, which turn that language into SPIR-V.
    pub compiler: Option<Vec<String>>,
}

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
    match output.status.success() {
        true => Ok(output.stdout.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()),
        false => Err(Fault(format!(
            "{program} refused the text: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        ))),
    }
}

impl Chosen {
    /// Something that runs jobs there. Each thread needs its own.
    pub fn connect(&self) -> impl FnMut(&Job) -> Result<Vec<u32>, Fault> {
        let mut worker = self.launcher.worker();
        move |job| match (self.info.backend, self.compiler.as_ref().zip(job.text.as_ref())) {
            (Backend::Simulator, _) => Simulator.run(job),
            (_, Some((command, text))) => {
                worker.run(self.index, &Job { module: compile(command, text)?, ..job.clone() })
            }
            _ => worker.run(self.index, job),
        }
    }

    /// The program as the device takes it.
    pub fn compiled(&self, program: &Program) -> Result<Program, Fault> {
        let mut program = program.clone();
        for (step, command) in program.plan.steps.iter().zip(self.compiler.iter().cycle()) {
            if let Some(Module::Text(text)) = program.modules.get(&step.module) {
                let words = compile(
                    &[command, &["-E".to_owned(), step.entry_point.clone()][..]].concat(),
                    text,
                )?;
                program.modules.insert(step.module.clone(), Module::Words(words));
            }
        }
        Ok(program)
    }

    pub fn offered_widths(&self, only: Option<u32>, all: bool) -> Vec<Option<u32>> {
        let mut offered = self.info.widths();
        match only {
            Some(_) if self.info.backend == Backend::Simulator => offered = vec![only],
            Some(_) => offered.retain(|width| *width == only),
            None if all || offered.len() <= MAX_WIDTHS => {}
            None => offered.retain(|width| matches!(width, None | Some(1 | 3 | 8 | 32))),
        }
        offered
    }

    pub(super) fn widths(&self, only: Option<u32>, quick: bool) -> Result<Vec<Width>, Fault> {
        let (info, mut run) = (&self.info, self.connect());
        let mut observe = |width, shape| match info.backend != Backend::Simulator
            && info.has_operations("basic")
        {
            true => probe::observe(info, (width, self.language), shape, &mut run).map(Some),
            false => Ok(None),
        };
        let widths = self.offered_widths(only, !quick).into_iter().map(|requested| {
            let row = [info.longest_row(requested)[0].min(256), 1, 1];
            // A kernel may take fewer invocations than its device, but never fewer than a subgroup.
            let seen = match observe(requested, row) {
                Err(fault) if fault == Fault::limit() => {
                    observe(requested, [requested.unwrap_or(1), 1, 1])
                }
                seen => seen,
            };
            let lanes = seen?.map_or(requested.unwrap_or(1), |seen| seen.lanes.min(128));
            // A shape that defeats even the probe will fail its cases, which says more.
            let shapes = matrix::shapes(info, requested, lanes)
                .into_iter()
                .map(|shape| (shape, observe(requested, shape).ok().flatten()));
            let is_unpinned = requested.is_none() && info.subgroup_sizes.len() > 1;
            Ok(Width { requested, lanes, is_unpinned, shapes: shapes.collect() })
        });
        widths.collect()
    }
}
