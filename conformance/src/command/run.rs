//! `run` and `replay`.

use super::{
    arguments::{Replay, Run},
    destination::{Destination, Result},
    selection::{PROBE_TIMEOUT, title},
};
use indicatif::{ProgressBar, ProgressStyle};
use spirv_group_conform::{
    backend::Backend,
    interrupt,
    runner::{
        self, Chosen, Settings,
        outcome::{self, Case, Outcome},
        saved::Saved,
    },
};
use std::{
    io::{self, Write},
    time::Duration,
};

/// Where there is no terminal, progress is a line for each of this many parts of the run.
const PROGRESS_LINES: usize = 20;
/// One such part can take hours on a slow driver, and CI services stop a job that is silent.
const LONGEST_SILENCE: Duration = Duration::from_secs(60);
/// The most modules that run at once, unless `--jobs` says otherwise.
const MAX_DEFAULT_JOBS: usize = 8;
/// A replay shows this many wrong words.
const FAULTS_SHOWN: usize = 10;

pub fn default_jobs() -> usize {
    std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_DEFAULT_JOBS))
}

fn show_progress(bar: &ProgressBar, done: usize, total: usize) {
    bar.set_length(total as u64);
    bar.set_position(done as u64);
    let ends_a_part = done * PROGRESS_LINES / total != (done - 1) * PROGRESS_LINES / total;
    if bar.is_hidden() && (ends_a_part || bar.elapsed() >= LONGEST_SILENCE) {
        bar.reset_elapsed();
        _ = writeln!(io::stderr(), "progress: {done}/{total} modules");
    }
}

/// Runs the matrix on one device.
pub fn run_with_progress(device: &Chosen, settings: &Settings) -> Result<Vec<Case>> {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} modules, {eta} left")?;
    let bar = ProgressBar::new(0).with_style(style);
    let cases = runner::run(device, settings, &|done, total| show_progress(&bar, done, total));
    bar.finish_and_clear();
    Ok(cases?)
}

fn choose(arguments: &Run) -> Result<Vec<Chosen>> {
    let selection = &arguments.selection;
    let timeout = Duration::from_secs(arguments.timeout.into());
    match selection.backend {
        Some(backend) => selection.choose(backend, timeout),
        None => selection.choose(Backend::Vulkan, timeout).map_err(|why| {
            format!("{why}\nhelp: to test the bodies with no device, pass --backend simulator")
                .into()
        }),
    }
}

pub fn run(arguments: &Run) -> Result<()> {
    interrupt::listen()?;
    let selection = &arguments.selection;
    let json = Destination::open(selection.json.as_deref())?;
    let junit = Destination::open(arguments.junit.as_deref())?;
    let devices = choose(arguments)?;
    let settings = Settings {
        quick: arguments.quick,
        driver_oracle: arguments.driver_oracle,
        filter: arguments.filter.clone(),
        only_width: selection.subgroup_size,
        tuning: arguments.tune,
        seed: arguments.seed,
        jobs: arguments.jobs.map_or_else(default_jobs, usize::from),
        failures: arguments.failures.clone(),
        route: selection.route(),
    };
    let mut all_cases = Vec::new();
    let mut untested = Vec::new();
    for device in devices.iter().take_while(|_| !interrupt::has_come()) {
        selection.say(&title(&device.info));
        match run_with_progress(device, &settings) {
            Ok(cases) => {
                selection.say(&outcome::summary(&cases));
                all_cases.extend(cases);
            }
            Err(why) => untested.push(format!("{} could not be tested: {why}", device.info.name)),
        }
    }
    let infos = devices.into_iter().map(|device| device.info).collect();
    let is_partial = interrupt::has_come() || !untested.is_empty();
    let outcome = Outcome::new(arguments.seed, infos, all_cases, is_partial);
    Destination::write(json, || Ok(serde_json::to_string_pretty(&outcome)?))?;
    Destination::write(junit, || Ok(outcome.junit()?))?;
    if !untested.is_empty() && !interrupt::has_come() {
        return Err(untested.join("\n").into());
    }
    verdict(&outcome)
}

/// A run succeeds only if it was whole, some case passed, and none failed.
pub fn verdict(outcome: &Outcome) -> Result<()> {
    if interrupt::has_come() {
        return Err("interrupted: the results are partial".into());
    }
    if outcome.failed > 0 {
        return Err(format!("{} cases failed", outcome.failed).into());
    }
    if outcome.passed == 0 {
        return Err("nothing ran: every case was filtered out or skipped".into());
    }
    Ok(())
}

pub fn replay(Replay { folder, selection }: &Replay) -> Result<()> {
    let saved = Saved::read(folder)
        .map_err(|error| format!("cannot read the case in {}: {error}", folder.display()))?;
    let mut wrong = 0;
    for device in selection.choose(selection.backend.unwrap_or(saved.backend), PROBE_TIMEOUT)? {
        let faults = match device.connect()(&saved.job) {
            Ok(output) => saved.faults(&output),
            Err(fault) => vec![fault.0],
        };
        let verdict = if !faults.is_empty() {
            "FAILED"
        } else if saved.checks.is_empty() {
            "ran unchecked: the case has no expected values, so use its repeat command"
        } else {
            "passed"
        };
        selection.say(&format!("{}: {verdict}", title(&device.info)));
        for fault in faults.iter().take(FAULTS_SHOWN) {
            selection.say(&format!("  {fault}"));
        }
        wrong += faults.len();
    }
    if wrong == 0 { Ok(()) } else { Err(format!("the case still fails, in {wrong} places").into()) }
}
