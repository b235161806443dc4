//! `model`.

use super::{
    arguments::Model,
    destination::{Destination, Result, say},
    selection::containing,
};
use spirv_group::{Options, Tuning};
use spirv_group_conform::{
    algorithms::{self, Estimate, Job, Workload},
    report::Predictions,
};
use spirv_group_simulator::model::{Compiler, Compilers, GPUS, Gpu};
use std::path::Path;
use wildmatch::WildMatch;

/// The shared memory that `--tuned` lets a workgroup have, which every modelled GPU allows.
const TUNED_SHARED_BYTES: u32 = 32 << 10;
/// Where the checkout that this command was built from keeps the way to the vendors' compilers.
const VENDORS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/vendors/run");

fn options(arguments: &Model, gpu: &Gpu) -> Result<Options> {
    let mut options = Options::default();
    if arguments.tuned {
        options.target.tuning = match gpu.compiler {
            Compiler::Apple => Tuning::Apple,
            Compiler::Ampere | Compiler::Hopper => Tuning::Nvidia,
            Compiler::Rdna2 => Tuning::Amd,
        };
        options.target.shared_memory_bytes = Some(TUNED_SHARED_BYTES);
    }
    for setting in &arguments.link {
        let (name, value) = setting.split_once('=').unwrap_or((setting, "true"));
        options.set(name, value)?;
    }
    Ok(options)
}

fn job(arguments: &Model, workload: Workload, gpu: &Gpu) -> Result<Job> {
    let count = arguments.count.unwrap_or_else(|| algorithms::modelled_count(&workload, gpu));
    Ok(match &arguments.plan {
        Some(folder) => Job::with_program(workload, count, algorithms::read_program(folder)?)?,
        None => Job::new(workload, count, &options(arguments, gpu)?)?,
    })
}

fn chosen_workloads(arguments: &Model) -> Result<Vec<Workload>> {
    let all = algorithms::workloads();
    let mut chosen = Vec::new();
    for name in &arguments.workloads {
        let pattern = WildMatch::new_case_insensitive(name);
        if !all.iter().any(|workload| pattern.matches(workload.name)) {
            let names: Vec<&str> = all.iter().map(|workload| workload.name).collect();
            return Err(format!("no workload is `{name}`; there is: {}", names.join(", ")).into());
        }
        chosen.extend(all.iter().filter(|workload| pattern.matches(workload.name)));
    }
    if arguments.plan.is_some() && chosen.len() != 1 {
        return Err("with --plan, name the one workload whose inputs it takes".into());
    }
    Ok(if chosen.is_empty() { all } else { chosen })
}

fn chosen_gpus(arguments: &Model) -> Result<Vec<Gpu>> {
    let filter = containing(&arguments.gpu);
    let gpus = GPUS.into_iter().filter(|gpu| filter.matches(gpu.name));
    let gpus: Vec<Gpu> = gpus.map(|gpu| gpu.slice(arguments.cores.unwrap_or(u32::MAX))).collect();
    if gpus.is_empty() {
        let names = GPUS.map(|gpu| gpu.name).join(", ");
        return Err(format!("no GPU matches `{}`; there is: {names}", arguments.gpu).into());
    }
    Ok(gpus)
}

fn profile(estimate: &Estimate) -> String {
    let Estimate { workload, gpu, count, fraction, steps } = estimate;
    let mut text = format!("{workload} of {count} elements on the modelled {gpu}: {fraction:.2}\n");
    for alike in steps.chunk_by(|a, b| a.module == b.module && a.microseconds == b.microseconds) {
        text += &alike[0].to_string();
        if alike.len() > 1 {
            text += &format!("    This step runs {} times.\n", alike.len());
        }
    }
    text
}

fn predictions(estimates: &[Estimate]) -> Predictions {
    let mut predictions = Predictions::default();
    predictions.gpus.extend(GPUS.map(|gpu| (gpu.name.to_owned(), gpu.bytes_per_ns)));
    for Estimate { workload, gpu, fraction, .. } in estimates {
        let by_gpu = predictions.fractions.entry(workload.to_string()).or_default();
        by_gpu.insert(gpu.to_string(), (fraction * 1000.0).round() / 1000.0);
    }
    predictions
}

pub fn model(arguments: &Model) -> Result<()> {
    let json = Destination::open(arguments.json.as_deref())?;
    let stored = Destination::open(arguments.predictions.as_deref())?;
    let say = |text: &str| say(arguments.json.as_deref(), text);
    let workloads = chosen_workloads(arguments)?;
    let gpus = chosen_gpus(arguments)?;
    let script = arguments.vendors.as_deref().unwrap_or(Path::new(VENDORS));
    let mut compilers = Compilers::new(script.to_owned());
    let names: Vec<&str> = gpus.iter().map(|gpu| gpu.name).collect();
    say("A model, not a measurement: speed as a fraction of what the least traffic allows.\n");
    say(&format!("| Workload | {} |\n{}|", names.join(" | "), "|---".repeat(gpus.len() + 1)));
    let mut estimates = Vec::new();
    for workload in workloads {
        let mut row = format!("| {} |", workload.name);
        for gpu in &gpus {
            let job = job(arguments, workload, gpu)?;
            let estimate = algorithms::estimate(&job, *gpu, &mut compilers).map_err(|fault| {
                format!("{} on the modelled {}: {fault}", workload.name, gpu.name)
            })?;
            row += &format!(" {:.2} |", estimate.fraction);
            estimates.push(estimate);
        }
        say(&row);
    }
    if arguments.profile {
        say(
            "\nInstructions, passes and conflicts are for each 32 elements, and words for each one.",
        );
        estimates.iter().for_each(|estimate| say(&format!("\n{}", profile(estimate).trim_end())));
    }
    Destination::write(stored, || Ok(serde_json::to_string_pretty(&predictions(&estimates))?))?;
    let results = serde_json::json!({ "version": 1, "estimates": estimates });
    Destination::write(json, || Ok(serde_json::to_string_pretty(&results)?))
}
