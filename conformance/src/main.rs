//! The `spirv-group-conform` command.
#![forbid(unsafe_code)]

mod arguments;

use arguments::{Cli, Command, Selection};
use clap::{CommandFactory, Parser};
use indicatif::{ProgressBar, ProgressStyle};
use spirv_group_conform::{
    backend::{self, Backend, Device, DeviceInfo, simulator::Simulator, worker},
    bench::{
        Bench, Measurement, Results,
        kernels::{Element, Kernel},
    },
    probe::{self, Probe},
    runner::{self, Chosen, Settings, outcome},
};
use std::{
    io::{self, Write},
    path::Path,
    process::ExitCode,
    time::Duration,
};
use wildmatch::WildMatch;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const PROBE_TIMEOUT: Duration = Duration::from_secs(120);

fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Run(arguments) => run(&arguments),
        Command::Devices(selection) => devices(&selection),
        Command::Bench(arguments) => bench(&arguments),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "spirv-group-conform", &mut script);
            _ = io::stdout().write_all(&script);
            Ok(())
        }
        Command::Worker { backend, mailbox } => {
            worker::serve(backend, &mailbox).map_err(Into::into)
        }
    };
    outcome.map_or_else(
        |error| {
            _ = writeln!(io::stderr(), "error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

/// Replaces a file whole. An unwritable place is found before the run, and not after it.
struct Destination<'a>(&'a Path, Option<tempfile::NamedTempFile>);

impl<'a> Destination<'a> {
    fn open(path: Option<&'a Path>) -> Result<Option<Self>> {
        let Some(path) = path else { return Ok(None) };
        if path == Path::new("-") {
            return Ok(Some(Self(path, None)));
        }
        let folder = std::path::absolute(path)?.with_file_name("");
        let file = tempfile::Builder::new().make_in(folder, |name| std::fs::File::create_new(name));
        Ok(Some(Self(
            path,
            Some(file.map_err(|error| format!("cannot write {}: {error}", path.display()))?),
        )))
    }

    fn write(destination: Option<Self>, text: impl FnOnce() -> Result<String>) -> Result<()> {
        let Some(Self(path, file)) = destination else { return Ok(()) };
        let Some(mut file) = file else {
            _ = writeln!(io::stdout(), "{}", text()?);
            return Ok(());
        };
        let written =
            file.write_all((text()? + "\n").as_bytes()).and_then(|()| Ok(file.persist(path)?));
        Ok(written
            .map(drop)
            .map_err(|error| format!("cannot write {}: {error}", path.display()))?)
    }
}

impl Selection {
    /// Text for people makes way for JSON on standard output. A closed pipe stops nothing.
    fn say(&self, text: &str) {
        _ = match self.json.as_deref() == Some(Path::new("-")) {
            true => writeln!(io::stderr(), "{text}"),
            false => writeln!(io::stdout(), "{text}"),
        };
    }

    fn wants(&self, info: &DeviceInfo) -> bool {
        let described = format!("{} {}", info.name, info.driver).to_lowercase();
        self.device.as_ref().is_none_or(|name| described.contains(&name.to_lowercase()))
    }

    fn no_device(&self, backend: Backend, offered: &[DeviceInfo]) -> String {
        let names: Vec<&str> = offered.iter().map(|info| &*info.name).collect();
        match self.device.as_ref().filter(|_| !names.is_empty()) {
            Some(name) => {
                format!("no {backend} device matches `{name}`; there is: {}", names.join(", "))
            }
            None => format!("there is no {backend} device"),
        }
    }

    fn choose(&self, backend: Backend, timeout: Duration) -> Result<Vec<Chosen>> {
        let launcher = worker::Launcher {
            program: std::env::current_exe()?,
            backend,
            environment: vec![],
            timeout,
        };
        let offered = match backend {
            Backend::Simulator => vec![Simulator.info()],
            _ => launcher
                .worker()
                .devices()
                .map_err(|fault| format!("there is no {backend} device: {fault}"))?,
        };
        let chosen = offered.iter().cloned().enumerate().filter(|(_, info)| self.wants(info));
        let chosen: Vec<_> = chosen
            .map(|(index, info)| Chosen { launcher: launcher.clone(), index, info })
            .collect();
        if chosen.is_empty() { Err(self.no_device(backend, &offered).into()) } else { Ok(chosen) }
    }
}

fn title(info: &DeviceInfo) -> String {
    format!("{} ({}; {})", info.name, info.backend, info.driver)
}

fn run(arguments: &arguments::Run) -> Result<()> {
    let (selection, timeout) =
        (&arguments.selection, Duration::from_secs(arguments.timeout.into()));
    let (json, junit) = (
        Destination::open(selection.json.as_deref())?,
        Destination::open(arguments.junit.as_deref())?,
    );
    let chosen = match selection.choose(selection.backend.unwrap_or(Backend::Vulkan), timeout) {
        Err(why) if selection.backend.is_none() && selection.wants(&Simulator.info()) => {
            selection.say(&format!("running on the simulator, since {why}"));
            selection.choose(Backend::Simulator, timeout)?
        }
        chosen => chosen?,
    };
    let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(8));
    let settings = Settings {
        quick: arguments.quick,
        driver_oracle: arguments.driver_oracle,
        filter: arguments.filter.clone(),
        only_width: selection.subgroup_size,
        seed: arguments.seed,
        jobs: arguments.jobs.map_or(cores, usize::from),
        failures: arguments.failures.clone(),
    };
    let (mut cases, mut broken) = (Vec::new(), Vec::new());
    for device in &chosen {
        selection.say(&title(&device.info));
        let progress = ProgressBar::new(0).with_style(ProgressStyle::with_template(
            "{wide_bar} {pos}/{len} modules, {eta} left",
        )?);
        let own = runner::run(device, &settings, &progress);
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
    );
    Destination::write(json, || Ok(serde_json::to_string_pretty(&outcome)?))?;
    Destination::write(junit, || Ok(outcome.junit()?))?;
    match outcome {
        _ if !broken.is_empty() => Err(broken.join("\n").into()),
        outcome::Outcome { failed: 1.., .. } => {
            Err(format!("{} cases failed", outcome.failed).into())
        }
        outcome::Outcome { passed: 0, .. } => {
            Err("nothing ran: every case was filtered out or skipped".into())
        }
        _ => Ok(()),
    }
}

fn devices(selection: &Selection) -> Result<()> {
    let json = Destination::open(selection.json.as_deref())?;
    let mut described = Vec::new();
    for backend in selection
        .backend
        .map_or(vec![Backend::Vulkan, Backend::Opencl, Backend::Simulator], |one| vec![one])
    {
        let chosen = match selection.choose(backend, PROBE_TIMEOUT) {
            Err(why) if selection.backend.is_none() => {
                selection.say(&format!("{why}\n"));
                continue;
            }
            chosen => chosen?,
        };
        for device in chosen {
            let (info, mut connection) = (&device.info, device.connect());
            selection.say(&describe(info));
            let mut widths = info.widths();
            widths.retain(|width| selection.subgroup_size.is_none_or(|only| Some(only) == *width));
            let mut probes = Vec::new();
            for width in widths
                .into_iter()
                .filter(|_| backend != Backend::Simulator && info.has_operations("basic"))
            {
                match probe::probe(info, width, &mut connection) {
                    Ok(found) => {
                        selection.say(&describe_probe(&found));
                        probes.push(found);
                    }
                    Err(fault) => selection
                        .say(&format!("  size {}: the probe failed: {fault}", width.unwrap_or(0))),
                }
            }
            selection.say("");
            described.push(serde_json::json!({ "device": info, "probes": probes }));
        }
    }
    Destination::write(json, || {
        Ok(serde_json::to_string_pretty(
            &serde_json::json!({ "version": 1, "devices": described }),
        )?)
    })?;
    if described.is_empty() { Err("no device matches".into()) } else { Ok(()) }
}

fn describe(info: &DeviceInfo) -> String {
    use spirv_group_builtins::{Model, Scalar};
    let model = if info.backend == Backend::Opencl { Model::Kernel } else { Model::Shader };
    let types = Scalar::ALL
        .into_iter()
        .filter(|scalar| runner::matrix::missing_type(info, model, *scalar).is_none());
    format!(
        "{}\n  subgroup sizes: {:?}\n  subgroup operations: {}\n  types: {}\n  \
         limits: SPIR-V 1.{}, {} invocations, extents {}, {} bytes of shared memory",
        title(info),
        info.subgroup_sizes,
        info.subgroup_operations.join(", "),
        types.map(|scalar| scalar.to_string()).collect::<Vec<_>>().join(", "),
        info.spirv_minor,
        info.max_invocations,
        probe::show_shape(info.max_shape),
        info.shared_memory_bytes,
    )
}

fn describe_probe(found: &Probe) -> String {
    let size = found
        .requested_width
        .map_or("the driver's size".to_owned(), |width| format!("size {width}"));
    let layout = match &found.nonlinear_shapes[..] {
        [] => "linear layout".to_owned(),
        shapes => format!("layout not linear at {}", shapes.join(", ")),
    };
    let faults: String = found.faults.iter().map(|fault| format!("    fault: {fault}\n")).collect();
    let is_true = |seen: &probe::Observation| {
        (seen.reported_width, seen.reported_subgroups) == (found.lanes, seen.subgroups)
    };
    let verdict = if found.observations.iter().all(is_true) {
        "    SubgroupSize and NumSubgroups are true\n"
    } else {
        ""
    };
    format!(
        "  at {size}: {} real lanes, {layout}\n{verdict}{faults}    safe link flags: {}",
        found.lanes,
        found.safe_flags.join(" ")
    )
}

fn bench(arguments: &arguments::Bench) -> Result<()> {
    let selection = &arguments.selection;
    let (json, backend) = (
        Destination::open(selection.json.as_deref())?,
        selection.backend.unwrap_or(Backend::Vulkan),
    );
    if backend == Backend::Simulator {
        return Err(
            "the simulator's speed means nothing; its counts are in any driver's JSON".into()
        );
    }
    let filter = WildMatch::new_case_insensitive(&format!(
        "*{}*",
        arguments.filter.as_deref().unwrap_or_default()
    ));
    let mut kernels = Kernel::all();
    kernels.retain(|kernel| {
        let is_headline =
            kernel.invocations == 256 && [Element::U32, Element::F32].contains(&kernel.element);
        filter.matches(&format!("{}/", kernel.name())) && (is_headline || !arguments.quick)
    });
    let offered =
        backend::open(backend).map_err(|fault| format!("there is no {backend} device: {fault}"))?;
    let mut results = Vec::new();
    for device in offered.iter().filter(|device| selection.wants(&device.info())) {
        let info = device.info();
        if let Some(size) =
            selection.subgroup_size.filter(|size| !info.subgroup_sizes.contains(size))
        {
            return Err(format!("{} has no subgroup size {size}", info.name).into());
        }
        let bench = Bench::new(&**device, selection.subgroup_size, arguments.rounds.into())?;
        selection.say(&format!("{}\n{}", title(&info), Measurement::HEADING));
        let measured = kernels
            .iter()
            .map(|kernel| bench.measure(*kernel).inspect(|one| selection.say(&one.row())));
        let own =
            Results::new(info, bench.width(), measured.collect::<std::result::Result<_, _>>()?);
        for headline in &own.headlines {
            let name = format!("{:?}", headline.operation).to_lowercase();
            selection.say(&format!(
                "geometric mean at 256 invocations, {name}, {}: {:.2}",
                headline.flags, headline.ratio
            ));
        }
        results.push(own);
    }
    if results.is_empty() {
        return Err(selection
            .no_device(backend, &offered.iter().map(|device| device.info()).collect::<Vec<_>>())
            .into());
    }
    Destination::write(json, || {
        Ok(serde_json::to_string_pretty(&serde_json::json!({ "version": 1, "devices": results }))?)
    })?;
    let mut ours = results
        .iter()
        .flat_map(|own| &own.measurements)
        .flat_map(|one| &one.contenders)
        .filter(|c| c.is_ours())
        .peekable();
    match ours.peek().copied() {
        None => Err("nothing ran: every kernel was filtered out or skipped".into()),
        Some(_) if ours.any(|contender| contender.error.is_some()) => {
            Err("a linked kernel failed its check".into())
        }
        Some(_) => Ok(()),
    }
}
