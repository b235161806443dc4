//! The command line.

use clap::{Args, Parser, Subcommand};
use spirv_group_conform::backend::Backend;
use std::path::PathBuf;

/// Proves spirv-group's collectives on a device, and times them.
#[derive(Parser)]
#[command(
    name = "spirv-group-conform",
    version,
    after_help = "\
Examples:
  spirv-group-conform report
  spirv-group-conform devices
  spirv-group-conform run --quick
  spirv-group-conform run --backend opencl --filter 'workgroup/GroupFAdd/*/f16' --junit results.xml
  spirv-group-conform bench --filter /256/"
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Probe, test and time one device in under 8 minutes, and write report.json and report.md
    #[command(after_help = "Example:\n  spirv-group-conform report --device nvidia")]
    Report(Report),
    /// Run the conformance matrix
    #[command(
        after_help = "Example:\n  spirv-group-conform run --backend simulator --quick --json results.json"
    )]
    Run(Run),
    /// Show each device, probe its subgroups, and print the link flags that are safe there
    #[command(after_help = "Example:\n  spirv-group-conform devices --backend vulkan")]
    Devices(Devices),
    /// Time the linked bodies beside hand-written ones
    #[command(
        after_help = "Example:\n  spirv-group-conform bench --filter scan/f32 --json bench.json"
    )]
    Bench(Bench),
    /// Test or time the whole-buffer algorithms
    #[command(
        after_help = "Example:\n  spirv-group-conform algorithms --small --json results.json"
    )]
    Algorithms(Algorithms),
    /// Estimate the whole-buffer algorithms' speed on five GPUs, with a model and no GPU
    #[command(after_help = "Example:\n  spirv-group-conform model scan sort --gpu 3060 --profile")]
    Model(Model),
    /// Run a saved failure again, against the values stored with it
    #[command(
        after_help = "Example:\n  spirv-group-conform replay conform-failures/FOLDER --device NAME"
    )]
    Replay(Replay),
    /// Write the cases that the site's page "Test this GPU" runs
    Export { folder: PathBuf },
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
    #[command(hide = true)]
    Worker { backend: Backend, message_file: PathBuf },
}

#[derive(Args)]
pub struct Selection {
    /// [default: vulkan; `devices` shows all]
    #[arg(long)]
    pub backend: Option<Backend>,
    /// Only devices whose name or driver contains this, in any case
    #[arg(long, value_name = "NAME")]
    pub device: Option<String>,
    /// Only this subgroup size; the simulator takes any
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=128))]
    pub subgroup_size: Option<u32>,
    /// Also write the results as JSON; - is standard output
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
    /// Link to this language [default: what the back end takes]. The simulator runs the same bodies as SPIR-V
    #[arg(long, value_name = "LANGUAGE")]
    pub emit: Option<spirv_group::Format>,
    /// For Vulkan, a command that reads that language on standard input and writes SPIR-V
    #[arg(long, value_name = "COMMAND", requires = "emit")]
    pub compiler: Option<String>,
    /// A command that runs the jobs, in place of the built-in back end
    #[arg(long, value_name = "COMMAND", requires = "backend")]
    pub worker: Option<String>,
}

#[derive(Args)]
pub struct Report {
    #[command(flatten)]
    pub selection: Selection,
    /// Where the table goes; - is standard output
    #[arg(long, value_name = "FILE", default_value = "report.md")]
    pub markdown: PathBuf,
    /// Run nothing, and write the table of an earlier report's JSON
    #[arg(long, value_name = "FILE", conflicts_with = "json")]
    pub from: Option<PathBuf>,
    /// Picks the sample of cases, and their inputs
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub seed: u64,
    /// Where failing modules and their inputs go
    #[arg(long, value_name = "DIR", default_value = "conform-failures")]
    pub failures: PathBuf,
}

#[derive(Args)]
pub struct Devices {
    #[command(flatten)]
    pub selection: Selection,
    /// Probe every subgroup size, and not only a few
    #[arg(long)]
    pub all_sizes: bool,
}

#[derive(Args)]
pub struct Algorithms {
    #[command(flatten)]
    pub selection: Selection,
    /// Leave out the cases of 2^24 elements
    #[arg(long)]
    pub small: bool,
    /// As --small, for one request in four, which the seed picks
    #[arg(long)]
    pub quick: bool,
    /// Time the workloads instead, beside a copy
    #[arg(long)]
    pub bench: bool,
    /// Only requests whose id contains this, or workloads whose name does, in any case; * and ? are wildcards
    #[arg(long, value_name = "PATTERN", default_value = "")]
    pub filter: String,
    /// Picks the inputs, and the flags that each request gets
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
}

#[derive(Args)]
pub struct Model {
    /// The workloads to model; * and ? are wildcards [default: all]
    pub workloads: Vec<String>,
    /// Only GPUs whose name contains this, in any case
    #[arg(long, value_name = "NAME", default_value = "")]
    pub gpu: String,
    /// Also show where each dispatch spends its time
    #[arg(long)]
    pub profile: bool,
    /// Plan with each GPU's --tune, and 32 KiB of shared memory
    #[arg(long)]
    pub tuned: bool,
    /// Plan with a flag of `spirv-group link`, such as subgroup-size=32
    #[arg(long, value_name = "FLAG[=VALUE]")]
    pub link: Vec<String>,
    /// Model at most this many cores with their share of the bandwidth, which is quick but flatters a look-back
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub cores: Option<u32>,
    /// The number of elements [default: enough to fill each GPU a few times]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1 << 25))]
    pub count: Option<u32>,
    /// Model a folder that `spirv-group plan` wrote, on the one workload's inputs
    #[arg(long, value_name = "FOLDER", conflicts_with_all = ["tuned", "link"])]
    pub plan: Option<PathBuf>,
    /// The path of scripts/vendors/run [default: in the checkout that this was built from]
    #[arg(long, value_name = "FILE")]
    pub vendors: Option<PathBuf>,
    /// Also write the estimates and profiles as JSON; - is standard output
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
    /// Also write the figures in the form that `report` is built with
    #[arg(long, value_name = "FILE", hide = true)]
    pub predictions: Option<PathBuf>,
}

#[derive(Args)]
pub struct Replay {
    /// A folder that `run` saved
    pub folder: PathBuf,
    #[command(flatten)]
    pub selection: Selection,
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    pub selection: Selection,
    /// Run each batch of cases at one shape and width; with no filter, only a sample that the seed picks
    #[arg(long)]
    pub quick: bool,
    /// Link as `spirv-group link --tune` does
    #[arg(long, value_name = "VENDOR")]
    pub tune: Option<spirv_group::Tuning>,
    /// Only cases whose id contains this, in any case; * and ? are wildcards
    #[arg(long, value_name = "PATTERN")]
    pub filter: Option<String>,
    /// Seeds the inputs, and the simulator's layouts and schedules
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub seed: u64,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// On OpenCL, also run the driver's own collectives against the oracle
    #[arg(long)]
    pub driver_oracle: bool,
    /// Where failing modules and their inputs go
    #[arg(long, value_name = "DIR", default_value = "conform-failures")]
    pub failures: PathBuf,
    /// How long one module may take before the driver counts as hung
    #[arg(long, value_name = "SECONDS", default_value_t = 120)]
    pub timeout: u32,
    /// Modules to run at once [default: the number of cores, up to 8]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    pub jobs: Option<u16>,
}

#[derive(Args)]
pub struct Bench {
    #[command(flatten)]
    pub selection: Selection,
    /// Only kernels whose operation/type/invocations/calls contains this; * and ? are wildcards
    #[arg(long, value_name = "PATTERN")]
    pub filter: Option<String>,
    /// Only u32 and f32 at 256 invocations, which give the headline figures
    #[arg(long)]
    pub quick: bool,
    /// Timed runs of each contender
    #[arg(long, value_name = "N", default_value_t = 15, value_parser = clap::value_parser!(u16).range(1..))]
    pub rounds: u16,
}
