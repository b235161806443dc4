//! Runs the matrix on a device.

pub mod matrix;
pub mod outcome;
pub mod variant;

use crate::{
    backend::{
        Backend, Device, DeviceInfo, Fault, Job,
        simulator::Simulator,
        worker::{Launcher, Worker},
    },
    case::{Trial, oracle},
    probe,
};
use indicatif::ProgressBar;
use matrix::{Batch, Width};
use outcome::{Case, Status};
use spirv_group::{Linked, Options};
use std::{
    fs, io,
    path::PathBuf,
    sync::atomic::{AtomicUsize, Ordering},
};
use wildmatch::WildMatch;

/// Failing modules are saved up to this many per device, so that a broken driver fills no disk.
const MAX_SAVED: usize = 20;

pub struct Settings {
    pub quick: bool,
    pub driver_oracle: bool,
    pub filter: Option<String>,
    pub only_width: Option<u32>,
    pub seed: u64,
    pub jobs: usize,
    pub failures: PathBuf,
}

/// A device, and how to reach it.
pub struct Chosen {
    pub launcher: Launcher,
    pub index: usize,
    pub info: DeviceInfo,
}

impl Chosen {
    /// Something that runs jobs there. Each thread needs its own.
    pub fn connect(&self) -> impl FnMut(&Job) -> Result<Vec<u32>, Fault> {
        let mut worker: Worker = self.launcher.worker();
        move |job| match self.info.backend {
            Backend::Simulator => Simulator.run(job),
            _ => worker.run(self.index, job),
        }
    }

    fn widths(&self, only: Option<u32>) -> Result<Vec<Width>, Fault> {
        let (info, mut run) = (&self.info, self.connect());
        let is_simulator = info.backend == Backend::Simulator;
        let mut offered = if is_simulator && only.is_some() { vec![only] } else { info.widths() };
        offered.retain(|width| only.is_none() || *width == only);
        let mut observe = |width, shape| match !is_simulator && info.has_operations("basic") {
            true => probe::observe(info, width, shape, &mut run).map(Some),
            false => Ok(None),
        };
        let widths = offered.into_iter().map(|requested| {
            let lanes = observe(requested, info.longest_row())?
                .map_or(requested.unwrap_or(1), |seen| seen.lanes.min(128));
            // A shape that defeats even the probe will fail its cases, which says more.
            let shapes = matrix::shapes(info, lanes)
                .into_iter()
                .map(|shape| (shape, observe(requested, shape).ok().flatten()));
            let has_barrier_fault = probe::has_barrier_fault(info, requested, &mut self.connect())?;
            Ok(Width { requested, lanes, has_barrier_fault, shapes: shapes.collect() })
        });
        widths.collect()
    }
}

struct Run<'a> {
    device: &'a Chosen,
    settings: &'a Settings,
    filter: WildMatch,
    saved: AtomicUsize,
}

pub fn run(
    device: &Chosen,
    settings: &Settings,
    progress: &ProgressBar,
) -> Result<Vec<Case>, Fault> {
    let widths = device.widths(settings.only_width)?;
    let batches = matrix::batches(&device.info, &widths, settings.quick, settings.driver_oracle);
    // A pattern may match anywhere in an id. An id ends with `/` here, so `w1/` is not `w16/`.
    let pattern = format!("*{}*", settings.filter.as_deref().unwrap_or_default());
    let run = Run {
        device,
        settings,
        filter: WildMatch::new_case_insensitive(&pattern),
        saved: 0.into(),
    };
    progress.set_length(batches.iter().map(|batch| batch.shapes.len() as u64).sum());

    let next = AtomicUsize::new(0);
    let work = || {
        let (mut connection, mut done) = (device.connect(), Vec::new());
        loop {
            let number = next.fetch_add(1, Ordering::Relaxed);
            let Some(batch) = batches.get(number) else { return done };
            for (shape, seen) in &batch.shapes {
                done.push((number, run.batch(batch, *shape, seen.as_ref(), &mut connection)));
                progress.inc(1);
            }
        }
    };
    let mut done: Vec<(usize, Vec<Case>)> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..settings.jobs.max(1)).map(|_| scope.spawn(work)).collect();
        let joined = threads
            .into_iter()
            .map(|thread| thread.join().map_err(|_| Fault("the runner itself failed".to_owned())));
        joined.collect::<Result<Vec<_>, _>>().map(|all| all.into_iter().flatten().collect())
    })?;
    done.sort_by_key(|(number, _)| *number);
    Ok(done.into_iter().flat_map(|(_, cases)| cases).collect())
}

/// Runs a linked trial, and gives each call's first wrong result.
pub fn execute(
    trial: &Trial,
    job: &Job,
    options: &Options,
    run: &mut impl FnMut(&Job) -> Result<Vec<u32>, Fault>,
) -> Result<Vec<Option<String>>, Fault> {
    let output = run(job)?;
    Ok(oracle::judge(
        trial,
        options.deterministic,
        options.target.subgroup_size,
        &job.input,
        &output,
    ))
}

impl Run<'_> {
    fn batch(
        &self,
        batch: &Batch,
        shape: [u32; 3],
        seen: Option<&probe::Observation>,
        run: &mut impl FnMut(&Job) -> Result<Vec<u32>, Fault>,
    ) -> Vec<Case> {
        let info = &self.device.info;
        let new = |call| Case::new(batch.case_id(call, shape), &info.name, call);
        let mut cases: Vec<Case> = batch.calls.iter().map(new).collect();
        let is_wanted = |case: &Case| self.filter.matches(&format!("{}/", case.id));
        if cases.iter().any(is_wanted) {
            let outcome = match batch.obstacle(info, seen) {
                Some(reason) => Err((Status::Skipped, reason)),
                None => self.attempt(batch, shape, &mut cases, run),
            };
            if let Err((status, reason)) = outcome {
                cases.iter_mut().for_each(|case| case.settle(status, &reason));
            }
        }
        cases.retain(is_wanted);
        for case in cases.iter_mut().filter(|case| case.status == Status::Failed) {
            case.repeat = Some(self.repeat(batch, &case.id));
        }
        cases
    }

    fn link(
        &self,
        batch: &Batch,
        trial: &Trial,
        options: &Options,
    ) -> Result<(Linked, Job), (Status, String)> {
        let failed =
            |error: spirv_group::Error| (Status::Failed, format!("the link failed: {error}"));
        let linked = trial.link(options).map_err(failed)?;
        let mut job = trial.job(&linked, options);
        if batch.variant.is_unlinked {
            job.module = trial.program.words(trial.shape).map_err(failed)?;
        }
        let relays = linked.report.sites.iter().any(|site| site.strategy == "relay");
        if relays && batch.width.has_barrier_fault && trial.program.diverges(&batch.calls[0]) {
            return Err((Status::Skipped, probe::BARRIER_FAULT.to_owned()));
        }
        let info = &self.device.info;
        let features =
            job.features.iter().filter(|feature| !info.features.contains(*feature)).cloned();
        let classes =
            linked.report.subgroup_operations.iter().filter(|class| !info.has_operations(class));
        match features.chain(classes.map(|class| format!("`{class}` subgroup operations"))).next() {
            Some(missing) => Err((Status::Skipped, format!("the device lacks {missing}"))),
            None => Ok((linked, job)),
        }
    }

    fn attempt(
        &self,
        batch: &Batch,
        shape: [u32; 3],
        cases: &mut [Case],
        run: &mut impl FnMut(&Job) -> Result<Vec<u32>, Fault>,
    ) -> Result<(), (Status, String)> {
        let info = &self.device.info;
        let trial = batch.trial(info, shape, self.settings.seed);
        let mut options = batch.variant.options(batch.width.lanes, info.longest_row()[0].max(128));
        options.target.shared_memory_bytes.get_or_insert(info.shared_memory_bytes);
        let (linked, job) = self.link(batch, &trial, &options)?;
        let verdicts = execute(&trial, &job, &options, run).unwrap_or_else(|together| {
            // A crash says nothing of which call caused it, so each runs alone.
            let alone = batch.calls.iter().map(|call| {
                let mut trial = trial.clone();
                trial.program.calls = vec![*call];
                match self.link(batch, &trial, &options) {
                    Ok((_, job)) => execute(&trial, &job, &options, run)
                        .map_or_else(|fault| Some(fault.0), |mut one| one.pop()?),
                    Err((_, reason)) => Some(reason),
                }
            });
            let alone: Vec<Option<String>> = alone.collect();
            match alone.iter().any(Option::is_some) {
                true => alone,
                false => vec![
                    Some(format!("only among the other calls of its module: {together}"));
                    alone.len()
                ],
            }
        });
        let saved = verdicts
            .iter()
            .any(Option::is_some)
            .then(|| self.save(&cases[0].id, &trial, &job))
            .flatten();
        for ((case, verdict), site) in cases.iter_mut().zip(verdicts).zip(&linked.report.sites) {
            case.strategy = Some(if batch.variant.is_unlinked {
                "driver".to_owned()
            } else {
                site.strategy.clone()
            });
            if let Some(wrong) = verdict {
                case.settle(Status::Failed, &wrong);
                case.saved.clone_from(&saved);
            }
        }
        Ok(())
    }

    fn repeat(&self, batch: &Batch, id: &str) -> String {
        let (info, seed) = (&self.device.info, self.settings.seed.to_string());
        let (backend, filter) = (info.backend.to_string(), format!("{id}/"));
        let mut words = vec![
            "spirv-group-conform",
            "run",
            "--backend",
            &backend,
            "--device",
            &info.name,
            "--seed",
            &seed,
            "--filter",
            &filter,
        ];
        let width = batch.width.requested.map(|width| width.to_string());
        words.extend(width.iter().flat_map(|width| ["--subgroup-size", width]));
        words.extend(batch.variant.is_unlinked.then_some("--driver-oracle"));
        shell_words::join(words)
    }

    /// Says where the files went, or why they could not be written.
    fn save(&self, id: &str, trial: &Trial, job: &Job) -> Option<String> {
        if self.saved.fetch_add(1, Ordering::Relaxed) >= MAX_SAVED {
            return None;
        }
        let name =
            format!("{}{}-{}", self.device.info.backend, self.device.index, id.replace('/', "_"));
        let folder = self.settings.failures.join(name);
        let bytes =
            |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>();
        let write = || -> io::Result<()> {
            fs::create_dir_all(&folder)?;
            fs::write(folder.join("unlinked.spvasm"), trial.program.assembly(trial.shape))?;
            fs::write(folder.join("linked.spv"), bytes(&job.module))?;
            fs::write(folder.join("input.bin"), bytes(&job.input))?;
            let launch = serde_json::json!({
                "entry_point": job.entry_point, "shape": job.shape, "groups": job.groups,
                "subgroup_size": job.subgroup_size, "features": job.features, "output_words": job.output.len(),
            });
            fs::write(folder.join("launch.json"), format!("{launch:#}\n"))
        };
        Some(write().map_or_else(
            |error| format!("not saved to {}: {error}", folder.display()),
            |()| folder.display().to_string(),
        ))
    }
}
