//! Runs one batch at one shape. Each failing case is shrunk to a small reproducer, and saved.

use super::{
    chosen::Chosen,
    matrix::Batch,
    outcome::{Case, Status},
    saved::Saved,
};
use crate::{
    backend::{Backend, Fault, Job},
    case::{MAX_LANES, Pattern, Trial, oracle::Judge},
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

/// At most this many failing cases are saved for each device, so that a broken driver cannot fill the disk.
const MAX_SAVED: usize = 20;
/// Shrinking tries at most this many of a trial's workgroups by themselves. That covers all the usual
/// patterns, and limits the time spent on a sweep.
const MAX_WORKGROUPS_TRIED: usize = 12;

/// The user's choices for a run.
#[derive(Default)]
pub struct Settings {
    /// Runs each batch at only one width and shape.
    pub quick: bool,
    /// Also runs an OpenCL driver's own collectives, as a check of the oracle.
    pub driver_oracle: bool,
    /// Runs only the cases whose ids match this wildcard pattern.
    pub filter: Option<String>,
    pub only_width: Option<u32>,
    /// The tuning for the variants that do not choose one.
    pub tuning: Option<spirv_group::Tuning>,
    pub seed: u64,
    /// The number of threads.
    pub jobs: usize,
    /// The folder in which failing cases are saved.
    pub failures: PathBuf,
    /// The flags that chose the language, compiler and worker. The command to repeat a case needs them.
    pub route: Vec<String>,
}

/// Runs a job on the device, and returns its output buffer.
type Runner<'a> = &'a mut dyn FnMut(&Job) -> Result<Vec<u32>, Fault>;

/// Why a batch produced no results. All of its cases then get this status.
struct NoResults {
    status: Status,
    reason: String,
}

impl NoResults {
    fn skipped(reason: String) -> Self {
        Self { status: Status::Skipped, reason }
    }

    fn link_failed(error: spirv_group::Error) -> Self {
        Self { status: Status::Failed, reason: format!("the link failed: {error}") }
    }
}

/// Runs a linked trial. For each call, it returns a description of the first wrong result, if any.
pub fn execute(
    trial: &Trial,
    job: &Job,
    options: &Options,
    run: Runner,
) -> Result<Vec<Option<String>>, Fault> {
    let output = run(job)?;
    Ok(Judge { trial, options, input: &job.input, output: &output }.verdicts())
}

/// The state that all the threads of a run on one device share.
pub struct Run<'a> {
    device: &'a Chosen,
    settings: &'a Settings,
    filter: WildMatch,
    /// How many cases have asked to be saved.
    save_requests: AtomicUsize,
}

impl<'a> Run<'a> {
    pub fn new(device: &'a Chosen, settings: &'a Settings) -> Self {
        // The user's pattern may match anywhere in an id.
        let pattern = format!("*{}*", settings.filter.as_deref().unwrap_or_default());
        Self {
            device,
            settings,
            filter: WildMatch::new_case_insensitive(&pattern),
            save_requests: AtomicUsize::new(0),
        }
    }

    /// Runs a batch at one shape, and returns those of its cases that match the filter.
    pub fn batch(
        &self,
        batch: &Batch,
        shape: [u32; 3],
        observation: Option<&Observation>,
        run: Runner,
    ) -> Vec<Case> {
        let info = &self.device.info;
        let new_cases = || -> Vec<Case> {
            let new_case = |call| Case::new(batch.case_id(call, shape), &info.name, call);
            batch.calls.iter().map(new_case).collect()
        };
        let mut cases = new_cases();
        if cases.iter().any(|case| self.is_wanted(case)) && !interrupt::has_come() {
            let outcome = match batch.obstacle(info, shape, observation) {
                Some(reason) => Err(NoResults::skipped(reason)),
                None => Attempt::new(self, batch, shape).settle_cases(&mut cases, run),
            };
            if interrupt::has_come() {
                // An interrupt makes the running job fail. That is no verdict, so it is discarded.
                cases = new_cases();
            } else if let Err(NoResults { status, reason }) = outcome {
                for case in &mut cases {
                    case.settle(status, &reason);
                }
            }
        }
        cases.retain(|case| self.is_wanted(case));
        for case in cases.iter_mut().filter(|case| case.status == Status::Failed) {
            case.repeat = Some(self.command_to_repeat(batch, &case.id));
        }
        cases
    }

    /// Whether a case matches the filter. A `/` is added to its id, so that the pattern `w1/` can select
    /// width 1 without selecting width 16.
    fn is_wanted(&self, case: &Case) -> bool {
        self.filter.matches(&format!("{}/", case.id))
    }

    fn command_to_repeat(&self, batch: &Batch, id: &str) -> String {
        let info = &self.device.info;
        let mut words = vec!["spirv-group-conform".to_owned(), "run".to_owned()];
        let mut add_option = |name: &str, value: String| words.extend([name.to_owned(), value]);
        add_option("--backend", info.backend.to_string());
        add_option("--device", info.name.clone());
        add_option("--seed", self.settings.seed.to_string());
        add_option("--filter", format!("{id}/"));
        if let Some(width) = batch.width.requested {
            add_option("--subgroup-size", width.to_string());
        }
        if batch.variant.is_unlinked && !batch.variant.polyfill {
            words.push("--driver-oracle".to_owned());
        }
        if let Some(tuning) = self.settings.tuning {
            words.extend(["--tune".to_owned(), tuning.name().to_owned()]);
        }
        words.extend_from_slice(&self.settings.route);
        shell_words::join(words)
    }
}

/// One batch at one shape, with the options that it is linked with.
struct Attempt<'a> {
    run: &'a Run<'a>,
    batch: &'a Batch<'a>,
    trial: Trial,
    options: Options,
}

impl<'a> Attempt<'a> {
    fn new(run: &'a Run<'a>, batch: &'a Batch<'a>, shape: [u32; 3]) -> Self {
        let info = &run.device.info;
        let trial = batch.trial(info, shape, run.settings.seed);
        let max_invocations = info.longest_row(None)[0].max(MAX_LANES);
        let variant_options = batch.variant.options(batch.width.lanes, max_invocations);
        let mut options = info.options(run.device.language, variant_options);
        if let Some(tuning) = batch.variant.tuning.or(run.settings.tuning) {
            options.target.tuning = tuning;
        }
        options.preserve_float_specials =
            info.backend == Backend::Vulkan && !trial.program.is_finite;
        Self { run, batch, trial, options }
    }

    /// Links and runs the batch, and records each call's outcome in its case.
    fn settle_cases(&self, cases: &mut [Case], runner: Runner) -> Result<(), NoResults> {
        let (linked, job) = self.link(&self.trial)?;
        let verdicts = match execute(&self.trial, &job, &self.options, runner) {
            Ok(verdicts) => verdicts,
            Err(fault) if fault == Fault::limit() || interrupt::has_come() => {
                return Err(NoResults::skipped(fault.0));
            }
            Err(fault) => self.attribute_fault(&fault, runner),
        };
        self.record_strategies(cases, &linked);
        for (call_number, (case, verdict)) in cases.iter_mut().zip(verdicts).enumerate() {
            let Some(wrong_result) = verdict else {
                case.status = Status::Passed;
                continue;
            };
            case.settle(Status::Failed, &wrong_result);
            if self.run.is_wanted(case)
                && self.run.save_requests.fetch_add(1, Ordering::Relaxed) < MAX_SAVED
            {
                let smallest = self.shrink(call_number, runner);
                case.saved = self.save(&case.id, &smallest, runner);
            }
        }
        Ok(())
    }

    /// Links a trial, and checks that the device has everything that the result needs.
    fn link(&self, trial: &Trial) -> Result<(Linked, Job), NoResults> {
        let linked = trial.link(&self.options).map_err(NoResults::link_failed)?;
        let mut job = trial.job(&linked, &self.options);
        if self.batch.variant.is_unlinked {
            job.module = trial.program.words(trial.shape).map_err(NoResults::link_failed)?;
            job.promises.may_understate = false;
        }
        let info = &self.run.device.info;
        if let Some(feature) = job.features.iter().find(|name| !info.features.contains(*name)) {
            return Err(NoResults::skipped(format!("the device lacks {feature}")));
        }
        let classes = &linked.report.subgroup_operations;
        if let Some(class) = classes.iter().find(|class| !info.has_operations(class)) {
            return Err(NoResults::skipped(format!(
                "the device lacks `{class}` subgroup operations"
            )));
        }
        Ok((linked, job))
    }

    /// Links and runs a trial, and returns the reason for its first failure, if it has one.
    fn first_failure(&self, trial: &Trial, runner: Runner) -> Option<String> {
        let job = match self.link(trial) {
            Ok((_, job)) => job,
            Err(NoResults { status, reason }) => {
                return (status == Status::Failed).then_some(reason);
            }
        };
        match execute(trial, &job, &self.options, runner) {
            Ok(verdicts) => verdicts.into_iter().flatten().next(),
            Err(fault) => Some(fault.0),
        }
    }

    /// A fault such as a crash does not say which call caused it, so this runs each call by itself. If
    /// they all pass, the fault is attributed to all of them.
    fn attribute_fault(&self, fault: &Fault, runner: Runner) -> Vec<Option<String>> {
        let call_count = self.batch.calls.len();
        let verdicts: Vec<Option<String>> = (0..call_count)
            .map(|call_number| self.first_failure(&only_call(&self.trial, call_number), runner))
            .collect();
        if verdicts.iter().any(Option::is_some) {
            return verdicts;
        }
        vec![Some(format!("only among the other calls of its module: {fault}")); call_count]
    }

    /// Copies each call's strategy from the link report. The test module's own subgroup instructions
    /// may be sites in the report too, so a call's site is found by its name and not by its position.
    fn record_strategies(&self, cases: &mut [Case], linked: &Linked) {
        let mut unclaimed: Vec<_> = linked.report.sites.iter().collect();
        for case in cases {
            let position = unclaimed.iter().position(|site| site.instruction == case.instruction);
            case.strategy = Some(match position {
                Some(position) if !self.batch.variant.is_unlinked => {
                    unclaimed.remove(position).strategy.clone()
                }
                _ => "driver".to_owned(),
            });
        }
    }

    /// Reduces a failing trial to one call, then to one workgroup, and then to few invocations. Each step
    /// is kept only if the trial still fails.
    fn shrink(&self, call_number: usize, runner: Runner) -> Trial {
        let mut first_that_fails = |candidates: Vec<Trial>| {
            candidates.into_iter().find(|candidate| self.first_failure(candidate, runner).is_some())
        };
        let mut smallest = self.trial.clone();
        smallest = first_that_fails(vec![only_call(&smallest, call_number)]).unwrap_or(smallest);
        smallest = first_that_fails(single_workgroups(&smallest)).unwrap_or(smallest);

        // A promise is known to be true only at the shape that was probed. And a subgroup failure in a
        // workgroup of several rows may depend on how that shape was divided into subgroups.
        let variant = &self.batch.variant;
        let has_promises = variant.promises_width || variant.promises_linear;
        let is_one_row = self.trial.shape[1..] == [1, 1];
        let is_workgroup_call = self.batch.calls[call_number].scope == Scope::Workgroup;
        if !has_promises && (is_one_row || is_workgroup_call) {
            let candidates = smaller_rows(&smallest, self.batch.width.lanes);
            smallest = first_that_fails(candidates).unwrap_or(smallest);
        }
        smallest
    }

    /// Saves a trial. Returns the name of its folder, or a sentence that says why it was not written.
    fn save(&self, id: &str, trial: &Trial, runner: Runner) -> Option<String> {
        let (_, job) = self.link(trial).ok()?;
        let output = runner(&job).ok();
        if interrupt::has_come() {
            return None;
        }
        // The expected results of a subgroup call depend on the lane numbers in a real output. Those of
        // a workgroup call do not, so they can be saved even if the driver gave no output.
        let output = output.or_else(|| (!trial.program.locates_lanes).then(|| job.output.clone()));
        let checks = match &output {
            Some(output) => {
                Judge { trial, options: &self.options, input: &job.input, output }.checks()
            }
            None => Vec::new(),
        };

        let device = self.run.device;
        let backend = device.info.backend;
        let folder_name = format!("{backend}{}-{}", device.index, id.replace('/', "_"));
        let folder = self.run.settings.failures.join(folder_name);
        let saved = Saved { backend, job, checks };
        Some(match saved.write(&folder, &trial.program.assembly(trial.shape)) {
            Ok(()) => folder.display().to_string(),
            Err(error) => format!("not saved to {}: {error}", folder.display()),
        })
    }
}

fn only_call(trial: &Trial, call_number: usize) -> Trial {
    let mut trial = trial.clone();
    trial.program.calls = vec![trial.program.calls[call_number]];
    trial
}

/// Copies of a trial that each keep the patterns of only one workgroup.
fn single_workgroups(trial: &Trial) -> Vec<Trial> {
    trial
        .patterns
        .chunks(trial.program.rounds as usize)
        .take(MAX_WORKGROUPS_TRIED)
        .map(|patterns| Trial { patterns: patterns.to_vec(), ..trial.clone() })
        .collect()
}

/// Copies of a trial with smaller, one-dimensional workgroups, at sizes around the subgroup width.
fn smaller_rows(trial: &Trial, lanes: u32) -> Vec<Trial> {
    let at_size = |size: u32| {
        let keep_in_range = |pattern: &Pattern| match *pattern {
            Pattern::Single(position) => Pattern::Single(position % size as usize),
            other => other,
        };
        let patterns = trial.patterns.iter().map(keep_in_range).collect();
        Trial { shape: [size, 1, 1], patterns, ..trial.clone() }
    };
    [1, 2, lanes, lanes + 1, 2 * lanes, 64]
        .into_iter()
        .filter(|size| (*size as usize) < trial.invocations())
        .map(at_size)
        .collect()
}
