//! Runs one batch at one shape, and shrinks and saves what fails.

use super::{
    chosen::Chosen,
    matrix::Batch,
    outcome::{Case, Status},
    saved::Saved,
};
use crate::{
    backend::{Backend, Fault, Job},
    case::{Pattern, Trial, oracle::Judge},
    interrupt,
    probe::Observation,
};
use spirv_group::{Linked, Options};
use spirv_group_builtins::Scope;
use std::{
    path::PathBuf,
    sync::atomic::{AtomicUsize, Ordering},
};
use wildmatch::WildMatch;

/// Failing modules are saved up to this many per device, so that a broken driver fills no disk.
const MAX_SAVED: usize = 20;

#[derive(Default)]
pub struct Settings {
    pub quick: bool,
    pub driver_oracle: bool,
    pub filter: Option<String>,
    pub only_width: Option<u32>,
    /// For the variants that have none of their own.
    pub tuning: Option<spirv_group::Tuning>,
    pub seed: u64,
    pub jobs: usize,
    pub failures: PathBuf,
    /// More flags for the command that runs a case again.
    pub route: Vec<String>,
}

type Runner<'a> = &'a mut dyn FnMut(&Job) -> Result<Vec<u32>, Fault>;
/// What becomes of a whole batch that has no results.
type Obstacle = (Status, String);

pub struct Run<'a> {
    device: &'a Chosen,
    settings: &'a Settings,
    filter: WildMatch,
    saved: AtomicUsize,
}

/// Runs a linked trial, and gives each call's first wrong result.
pub fn execute(
    trial: &Trial,
    job: &Job,
    options: &Options,
    run: Runner,
) -> Result<Vec<Option<String>>, Fault> {
    Ok(Judge { trial, options, input: &job.input, output: &run(job)? }.verdicts())
}

impl<'a> Run<'a> {
    pub fn new(device: &'a Chosen, settings: &'a Settings) -> Self {
        // A pattern may match anywhere in an id. An id ends with `/` here, so `w1/` is not `w16/`.
        let pattern = format!("*{}*", settings.filter.as_deref().unwrap_or_default());
        Self {
            device,
            settings,
            filter: WildMatch::new_case_insensitive(&pattern),
            saved: 0.into(),
        }
    }

    pub fn batch(
        &self,
        batch: &Batch,
        shape: [u32; 3],
        seen: Option<&Observation>,
        run: Runner,
    ) -> Vec<Case> {
        let info = &self.device.info;
        let new = || {
            batch
                .calls
                .iter()
                .map(|call| Case::new(batch.case_id(call, shape), &info.name, call))
                .collect()
        };
        let mut cases: Vec<Case> = new();
        let is_wanted = |case: &Case| self.filter.matches(&format!("{}/", case.id));
        if cases.iter().any(is_wanted) && !interrupt::has_come() {
            let outcome = match batch.obstacle(info, shape, seen) {
                Some(reason) => Err((Status::Skipped, reason)),
                None => self.attempt(batch, shape, &mut cases, run),
            };
            match outcome {
                // An interrupt fails whatever was running.
                _ if interrupt::has_come() => cases = new(),
                Err((status, reason)) => {
                    cases.iter_mut().for_each(|case| case.settle(status, &reason))
                }
                Ok(()) => {}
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
    ) -> Result<(Linked, Job), Obstacle> {
        let failed =
            |error: spirv_group::Error| (Status::Failed, format!("the link failed: {error}"));
        let linked = trial.link(options).map_err(failed)?;
        let mut job = trial.job(&linked, options);
        if batch.variant.is_unlinked {
            job.module = trial.program.words(trial.shape).map_err(failed)?;
            job.promises.may_understate = false;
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

    /// Why a trial fails, if it does.
    fn failure(
        &self,
        batch: &Batch,
        trial: &Trial,
        options: &Options,
        run: Runner,
    ) -> Option<String> {
        match self.link(batch, trial, options) {
            Ok((_, job)) => execute(trial, &job, options, run)
                .map_or_else(|fault| Some(fault.0), |all| all.into_iter().flatten().next()),
            Err((status, reason)) => (status == Status::Failed).then_some(reason),
        }
    }

    fn attempt(
        &self,
        batch: &Batch,
        shape: [u32; 3],
        cases: &mut [Case],
        run: Runner,
    ) -> Result<(), Obstacle> {
        let info = &self.device.info;
        let trial = batch.trial(info, shape, self.settings.seed);
        let mut options = info.options(
            self.device.language,
            batch.variant.options(batch.width.lanes, info.longest_row(None)[0].max(128)),
        );
        options.target.tuning =
            batch.variant.tuning.or(self.settings.tuning).unwrap_or(options.target.tuning);
        options.preserve_float_specials =
            info.backend == Backend::Vulkan && !trial.program.is_finite;
        let (linked, job) = self.link(batch, &trial, &options)?;
        let verdicts = match execute(&trial, &job, &options, run) {
            Ok(verdicts) => verdicts,
            Err(fault) if fault == Fault::limit() || interrupt::has_come() => {
                return Err((Status::Skipped, fault.0));
            }
            Err(together) => {
                // A crash says nothing of which call caused it, so each runs alone.
                let alone: Vec<_> = (0..cases.len())
                    .map(|call| self.failure(batch, &only_call(&trial, call), &options, run))
                    .collect();
                let shared = Some(format!("only among the other calls of its module: {together}"));
                if alone.iter().any(Option::is_some) { alone } else { vec![shared; cases.len()] }
            }
        };
        // The harness's own subgroup instructions may be sites too, so a call is found by its name.
        let mut sites: Vec<_> = linked.report.sites.iter().collect();
        for (number, (case, verdict)) in cases.iter_mut().zip(verdicts).enumerate() {
            let site = sites
                .iter()
                .position(|site| site.instruction == case.instruction)
                .map(|at| sites.remove(at));
            case.strategy = Some(
                site.filter(|_| !batch.variant.is_unlinked)
                    .map_or("driver", |site| &site.strategy)
                    .to_owned(),
            );
            let Some(wrong) = verdict else {
                case.status = Status::Passed;
                continue;
            };
            case.settle(Status::Failed, &wrong);
            if self.filter.matches(&format!("{}/", case.id))
                && self.saved.fetch_add(1, Ordering::Relaxed) < MAX_SAVED
            {
                let smallest = self.shrink(batch, &trial, number, &options, run);
                case.saved = self.save(&case.id, batch, &smallest, &options, run);
            }
        }
        Ok(())
    }

    /// Keeps each step toward one call, one workgroup and few invocations under which it still fails.
    fn shrink(
        &self,
        batch: &Batch,
        trial: &Trial,
        call: usize,
        options: &Options,
        run: Runner,
    ) -> Trial {
        let mut smallest = trial.clone();
        let mut try_each = |smallest: &mut Trial, candidates: Vec<Trial>| {
            let found =
                candidates.into_iter().find(|own| self.failure(batch, own, options, run).is_some());
            found.into_iter().for_each(|own| *smallest = own);
        };
        try_each(&mut smallest, vec![only_call(trial, call)]);
        let rounds = trial.program.rounds as usize;
        let groups = trial
            .patterns
            .chunks(rounds)
            .take(12)
            .map(|own| Trial { patterns: own.to_vec(), ..smallest.clone() })
            .collect();
        try_each(&mut smallest, groups);
        // A promise is known to be true only at the shape that was probed.
        if !batch.variant.promises_width && !batch.variant.promises_linear {
            let (lanes, is_row) = (batch.width.lanes, trial.shape[1..] == [1, 1]);
            let sizes = [1, 2, lanes, lanes + 1, 2 * lanes, 64]
                .into_iter()
                .filter(|size| (*size as usize) < trial.invocations());
            let fit = |size: u32, pattern: &Pattern| {
                if let Pattern::Single(at) = *pattern {
                    Pattern::Single(at % size as usize)
                } else {
                    *pattern
                }
            };
            let at_size = |size| Trial {
                shape: [size, 1, 1],
                patterns: smallest.patterns.iter().map(|own| fit(size, own)).collect(),
                ..smallest.clone()
            };
            let rows = sizes
                .filter(|_| is_row || batch.calls[call].scope == Scope::Workgroup)
                .map(at_size)
                .collect();
            try_each(&mut smallest, rows);
        }
        smallest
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
        words.extend(
            (batch.variant.is_unlinked && !batch.variant.polyfill).then_some("--driver-oracle"),
        );
        words.extend(self.settings.tuning.into_iter().flat_map(|own| ["--tune", own.name()]));
        words.extend(self.settings.route.iter().map(String::as_str));
        shell_words::join(words)
    }

    /// Says where the files went, or why they could not be written.
    fn save(
        &self,
        id: &str,
        batch: &Batch,
        trial: &Trial,
        options: &Options,
        run: Runner,
    ) -> Option<String> {
        let (backend, (_, job)) =
            (self.device.info.backend, self.link(batch, trial, options).ok()?);
        let output = run(&job).ok();
        if interrupt::has_come() {
            return None;
        }
        // Where the lanes were shows only in an output, and workgroup scope does not ask.
        let output = output.or_else(|| (!trial.program.locates_lanes).then(|| job.output.clone()));
        let checks = output
            .map(|output| Judge { trial, options, input: &job.input, output: &output }.checks())
            .unwrap_or_default();
        let folder = self.settings.failures.join(format!(
            "{backend}{}-{}",
            self.device.index,
            id.replace('/', "_")
        ));
        let written =
            Saved { backend, job, checks }.write(&folder, &trial.program.assembly(trial.shape));
        Some(written.map_or_else(
            |error| format!("not saved to {}: {error}", folder.display()),
            |()| folder.display().to_string(),
        ))
    }
}

fn only_call(trial: &Trial, call: usize) -> Trial {
    let mut trial = trial.clone();
    trial.program.calls = vec![trial.program.calls[call]];
    trial
}
