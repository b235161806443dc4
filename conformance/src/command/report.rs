//! `report`.

use super::{
    algorithms::{QUICK_ONE_IN, describe},
    arguments::{Report as Arguments, Selection},
    destination::{Destination, Result},
    devices::describe_and_probe,
    run::{default_jobs, run_with_progress},
    selection::PROBE_TIMEOUT,
};
use spirv_group_conform::{
    algorithms::{self, Extent, Timer},
    backend::Backend,
    interrupt,
    report::{Findings, Predictions, Report, Tests, Timing, markdown},
    runner::{Chosen, Settings, outcome},
};
use std::{
    fs,
    path::Path,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

/// The run is cut short here, which leaves time to write the report within eight minutes.
const TIME_LIMIT: Duration = Duration::from_secs(450);
/// The collectives are timed last, and only if this much time is left, since that cannot be cut short.
const COLLECTIVES_NEED: Duration = Duration::from_secs(90);
/// The elements of each workload. A CPU would take too long over a GPU's number.
const GPU_COUNT: u32 = 1 << 24;
const CPU_COUNT: u32 = 1 << 20;

/// The first GPU that the selection allows, or else its first device.
fn choose(selection: &Selection) -> Result<Chosen> {
    let backend = selection.backend.unwrap_or(Backend::Vulkan);
    if matches!(backend, Backend::Opencl | Backend::Simulator) {
        return Err(
            format!("a report needs a device that runs plans, and {backend} has none").into()
        );
    }
    let devices = selection.choose(backend, PROBE_TIMEOUT)?;
    let device = devices.into_iter().min_by_key(|device| device.info.is_cpu);
    Ok(device.ok_or("there is no device")?)
}

/// One device's report, while it is being made.
struct Reporter<'a> {
    arguments: &'a Arguments,
    device: Chosen,
    findings: Findings,
    start: Instant,
}

impl Reporter<'_> {
    fn probe(&mut self) -> Result<()> {
        for probe in describe_and_probe(&self.arguments.selection, &self.device, false)? {
            self.findings.probes.push(serde_json::to_value(probe)?);
        }
        Ok(())
    }

    fn test_collectives(&mut self) -> Result<()> {
        let selection = &self.arguments.selection;
        let settings = Settings {
            quick: true,
            only_width: selection.subgroup_size,
            seed: self.arguments.seed,
            jobs: default_jobs(),
            failures: self.arguments.failures.clone(),
            route: selection.route(),
            ..Settings::default()
        };
        let cases = run_with_progress(&self.device, &settings)?;
        selection.say(&format!("Collectives: {}", outcome::tally(&cases)));
        self.findings.collectives = Tests::new(cases);
        Ok(())
    }

    /// Of several widths, this takes the last, which is the driver's own choice if it has one.
    fn test_algorithms(&mut self) -> Result<()> {
        let selection = &self.arguments.selection;
        let width = self.device.offered_widths(selection.subgroup_size, false).pop().flatten();
        let extent = Extent { one_in: QUICK_ONE_IN, seed: self.arguments.seed, has_large: false };
        let suffix = format!("/w{}", width.unwrap_or(0));
        let cases = algorithms::run(&self.device, extent, width, |id| id.ends_with(&suffix));
        selection.say(&format!("Algorithms: {}", outcome::tally(&cases)));
        self.findings.algorithms = Tests::new(cases);
        Ok(())
    }

    fn time_algorithms(&mut self) -> Result<()> {
        let selection = &self.arguments.selection;
        let is_cpu = self.device.info.is_cpu;
        let count = if is_cpu { CPU_COUNT } else { GPU_COUNT };
        let timer = Timer::new(&self.device, selection.subgroup_size, count)?;
        let predictions = Predictions::stored()?;
        for workload in algorithms::workloads().into_iter().take_while(|_| !interrupt::has_come()) {
            match timer.rate(workload) {
                Ok(rate) => {
                    selection.say(&describe(&rate));
                    let model = predictions.for_rate(&rate).filter(|_| !is_cpu);
                    self.findings.rates.push(Timing { rate, model, rivals: Vec::new() });
                }
                Err(fault) => self.findings.errors.push(format!("{}: {fault}", workload.name)),
            }
        }
        Ok(())
    }

    /// `bench` opens the driver in its own process, so it runs as a child, whose crash loses nothing.
    fn time_collectives(&mut self) -> Result<()> {
        let selection = &self.arguments.selection;
        if self.device.info.backend != Backend::Vulkan || !selection.route().is_empty() {
            return Ok(());
        }
        if self.start.elapsed() + COLLECTIVES_NEED > TIME_LIMIT {
            return Err("too little time was left".into());
        }
        let mut bench = Command::new(std::env::current_exe()?);
        bench.args(["bench", "--quick", "--json", "-", "--device", &self.device.info.name]);
        bench.args(selection.subgroup_size.map(|size| format!("--subgroup-size={size}")));
        let output = bench.stderr(Stdio::inherit()).output()?;
        let results = serde_json::from_slice::<serde_json::Value>(&output.stdout).ok();
        self.findings.collective_times = results.map(|results| results["devices"][0].clone());
        if !output.status.success() {
            return Err(format!("`bench --quick` failed ({})", output.status).into());
        }
        Ok(())
    }

    /// A stage that fails is noted, and the later ones still run.
    fn run(mut self) -> Report {
        type Stage<'a> = fn(&mut Reporter<'a>) -> Result<()>;
        let stages: [(&str, Stage); 5] = [
            ("probing", Self::probe),
            ("testing the collectives", Self::test_collectives),
            ("testing the algorithms", Self::test_algorithms),
            ("timing the algorithms", Self::time_algorithms),
            ("timing the collectives", Self::time_collectives),
        ];
        for (name, stage) in stages.into_iter().take_while(|_| !interrupt::has_come()) {
            if let Err(error) = stage(&mut self) {
                self.findings.errors.push(format!("{name}: {error}"));
            }
        }
        Report {
            version: 1,
            kind: "report".to_owned(),
            tool: format!("spirv-group-conform {}", env!("CARGO_PKG_VERSION")),
            seed: self.arguments.seed,
            seconds: self.start.elapsed().as_secs_f64(),
            partial: interrupt::has_come(),
            devices: vec![self.findings],
        }
    }
}

fn read(path: &Path) -> Result<Report> {
    let text = fs::read_to_string(path)
        .map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    // Some editors start a file with a byte order mark.
    Ok(serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| format!("{} is not a report: {error}", path.display()))?)
}

pub fn report(arguments: &Arguments) -> Result<()> {
    let page = Destination::open(Some(&arguments.markdown))?;
    if let Some(path) = &arguments.from {
        return Destination::write(page, || Ok(markdown(&read(path)?)));
    }
    let selection = &arguments.selection;
    let json_path = selection.json.as_deref().unwrap_or(Path::new("report.json"));
    let json = Destination::open(Some(json_path))?;
    interrupt::listen()?;
    interrupt::raise_after(TIME_LIMIT);
    let start = Instant::now();
    let device = choose(selection)?;
    let findings = Findings::new(device.info.clone());
    let report = Reporter { arguments, device, findings, start }.run();
    Destination::write(json, || Ok(serde_json::to_string_pretty(&report)?))?;
    Destination::write(page, || Ok(markdown(&report)))?;
    selection.say(&format!("Wrote {} and {}.", json_path.display(), arguments.markdown.display()));
    if report.partial {
        return Err("the report is partial: it was interrupted, or ran out of time".into());
    }
    if !report.devices.iter().all(Findings::is_clean) {
        return Err("something failed on this device; the report says what".into());
    }
    Ok(())
}
