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
    runner::{self, Settings, outcome, saved::Saved},
};
use std::{
    io::{self, Write},
    time::Duration,
};

/// A twentieth of a slow driver's matrix can take hours, and CI services stop a silent job.
const LONGEST_SILENCE: Duration = Duration::from_secs(60);

/// A bar on a terminal, and elsewhere a line for each twentieth or minute.
fn show(bar: &ProgressBar, done: usize, all: usize) {
    bar.set_length(all as u64);
    bar.set_position(done as u64);
    let ends_twentieth = done * 20 / all != (done - 1) * 20 / all;
    if bar.is_hidden() && (ends_twentieth || bar.elapsed() >= LONGEST_SILENCE) {
        bar.reset_elapsed();
        _ = writeln!(io::stderr(), "progress: {done}/{all} modules");
    }
}

pub fn run(arguments: &Run) -> Result<()> {
    interrupt::listen()?;
    let (selection, timeout) =
        (&arguments.selection, Duration::from_secs(arguments.timeout.into()));
    let (json, junit) = (
        Destination::open(selection.json.as_deref())?,
        Destination::open(arguments.junit.as_deref())?,
    );
    let chosen =
        selection.choose(selection.backend.unwrap_or(Backend::Vulkan), timeout).map_err(|why| {
            match selection.backend {
                None => format!(
                    "{why}\nhelp: to test the bodies with no device, pass --backend simulator"
                )
                .into(),
                Some(_) => why,
            }
        })?;
    let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(8));
    let settings = Settings {
        quick: arguments.quick,
        driver_oracle: arguments.driver_oracle,
        filter: arguments.filter.clone(),
        only_width: selection.subgroup_size,
        tuning: arguments.tune,
        seed: arguments.seed,
        jobs: arguments.jobs.map_or(cores, usize::from),
        failures: arguments.failures.clone(),
        route: selection.route(),
    };
    let (mut cases, mut broken) = (Vec::new(), Vec::new());
    for device in chosen.iter().take_while(|_| !interrupt::has_come()) {
        selection.say(&title(&device.info));
        let progress = ProgressBar::new(0).with_style(ProgressStyle::with_template(
            "{wide_bar} {pos}/{len} modules, {eta} left",
        )?);
        let own = runner::run(device, &settings, &|done, all| show(&progress, done, all));
        progress.finish_and_clear();
        match own {
            Ok(own) => {
                selection.say(&outcome::summary(&own));
                cases.extend(own);
            }
            Err(fault) => broken.push(format!("{} could not be tested: {fault}", device.info.name)),
        }
    }
    let outcome = outcome::Outcome::new(
        arguments.seed,
        chosen.into_iter().map(|device| device.info).collect(),
        cases,
        interrupt::has_come() || !broken.is_empty(),
    );
    Destination::write(json, || Ok(serde_json::to_string_pretty(&outcome)?))?;
    Destination::write(junit, || Ok(outcome.junit()?))?;
    if broken.is_empty() || interrupt::has_come() {
        verdict(&outcome)
    } else {
        Err(broken.join("\n").into())
    }
}

pub fn verdict(outcome: &outcome::Outcome) -> Result<()> {
    match outcome {
        _ if interrupt::has_come() => Err("interrupted: the results are partial".into()),
        outcome::Outcome { failed: 1.., .. } => {
            Err(format!("{} cases failed", outcome.failed).into())
        }
        outcome::Outcome { passed: 0, .. } => {
            Err("nothing ran: every case was filtered out or skipped".into())
        }
        _ => Ok(()),
    }
}

pub fn replay(Replay { folder, selection }: &Replay) -> Result<()> {
    let saved = Saved::read(folder)
        .map_err(|error| format!("cannot read the case in {}: {error}", folder.display()))?;
    let mut wrong = 0;
    for device in selection.choose(selection.backend.unwrap_or(saved.backend), PROBE_TIMEOUT)? {
        let faults = device.connect()(&saved.job)
            .map_or_else(|fault| vec![fault.0], |output| saved.faults(&output));
        let verdict = match (faults.is_empty(), saved.checks.is_empty()) {
            (false, _) => "FAILED",
            (true, false) => "passed",
            (true, true) => {
                "ran unchecked: the case has no expected values, so use its repeat command"
            }
        };
        selection.say(&format!("{}: {verdict}", title(&device.info)));
        faults.iter().take(10).for_each(|fault| selection.say(&format!("  {fault}")));
        wrong += faults.len();
    }
    if wrong == 0 { Ok(()) } else { Err(format!("the case still fails, in {wrong} places").into()) }
}

pub fn export(folder: &std::path::Path) -> Result<()> {
    std::fs::create_dir_all(folder)?;
    let modules = runner::for_browsers()?;
    for (number, module) in modules.iter().enumerate() {
        std::fs::write(folder.join(format!("{number}.json")), serde_json::to_vec(module)?)?;
    }
    Ok(std::fs::write(folder.join("count.json"), modules.len().to_string())?)
}
