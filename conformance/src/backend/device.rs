//! The interface that every back end implements.

use serde::{Deserialize, Serialize};
use std::{
    collections::{BTreeMap, BTreeSet},
    fmt, fs, io,
    path::PathBuf,
    time::Duration,
};

/// A kind of driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Backend {
    /// Shader modules, on a Vulkan driver.
    Vulkan,
    /// Kernel modules, on an OpenCL driver.
    Opencl,
    /// Both kinds of module, on the built-in simulator.
    Simulator,
    /// WGSL, in wgpu or in the program that --worker names.
    Webgpu,
    /// MSL, in the program that --worker names.
    Metal,
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Vulkan => "vulkan",
            Self::Opencl => "opencl",
            Self::Simulator => "simulator",
            Self::Webgpu => "webgpu",
            Self::Metal => "metal",
        })
    }
}

/// What a driver says of a device. `probe` finds out how much of it is true.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DeviceInfo {
    pub backend: Backend,
    pub name: String,
    pub driver: String,
    pub is_cpu: bool,
    /// Its PCI or Khronos id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub vendor_id: Option<u32>,
    /// The newest SPIR-V 1.x that the device takes.
    pub spirv_minor: u8,
    pub subgroup_sizes: Vec<u32>,
    /// Under the names of `--subgroup-ops`.
    pub subgroup_operations: Vec<String>,
    /// Under the names of a link report's `device_features`.
    pub features: BTreeSet<String>,
    pub max_invocations: u32,
    /// The most subgroups in a workgroup whose pipeline asks for a width.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_pinned_subgroups: Option<u32>,
    /// The driver chooses among `subgroup_sizes`, and a pipeline cannot ask for one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub chooses_width: bool,
    pub max_shape: [u32; 3],
    pub shared_memory_bytes: u32,
}

impl DeviceInfo {
    pub fn tuning(&self) -> spirv_group::Tuning {
        let is_driver_on_cpu = self.is_cpu && self.backend != Backend::Simulator;
        if is_driver_on_cpu {
            spirv_group::Tuning::Cpu
        } else {
            spirv_group::Tuning::of_vendor(self.vendor_id.unwrap_or(0))
        }
    }
}

/// One dispatch of a module with two buffers of words: input, then output.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Job {
    pub module: Vec<u32>,
    /// The module in the language that the device takes, unless that is SPIR-V.
    pub text: Option<String>,
    pub uses_subgroups: bool,
    /// Values for WGSL's `override` constants.
    pub overrides: BTreeMap<String, f64>,
    pub entry_point: String,
    /// The device features that it needs.
    pub features: Vec<String>,
    /// Vulkan also gives these to specialisation constants 0 to 2.
    pub shape: [u32; 3],
    /// Workgroups, along X.
    pub groups: u32,
    /// The width to run at. Kernel modules also carry it as an execution mode.
    pub subgroup_size: Option<u32>,
    /// What the module was promised. Only the simulator, which chooses its layouts, reads it.
    pub promises: Promises,
    /// Seeds the simulator's layouts and schedule.
    pub seed: u64,
    pub input: Vec<u32>,
    /// The output buffer's contents before the run.
    pub output: Vec<u32>,
}

/// Runs of one plan, on the same buffers.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlanJob {
    pub program: spirv_group::Program,
    pub subgroup_size: Option<u32>,
    /// For each run, a file for some of the buffers, by name. It fills the buffer before the run. Unless
    /// the buffer is scratch, it then takes the buffer's contents.
    pub runs: Vec<BTreeMap<String, PathBuf>>,
}

impl PlanJob {
    /// Gives each run's seconds.
    pub(super) fn each_run(
        &self,
        write: impl Fn(&str, &[u32]) -> Result<(), Fault>,
        run: impl Fn() -> Result<Duration, Fault>,
        read: impl Fn(&str) -> Result<Vec<u32>, Fault>,
    ) -> Result<Vec<f64>, Fault> {
        let one = |files: &BTreeMap<String, PathBuf>| {
            files.iter().try_for_each(|(name, path)| {
                write(name, &bytemuck::pod_collect_to_vec(&fs::read(path)?))
            })?;
            let time = run()?;
            for own in self
                .program
                .plan
                .buffers
                .iter()
                .filter(|own| !own.scratch && files.contains_key(&own.name))
            {
                fs::write(&files[&own.name], bytemuck::cast_slice(&read(&own.name)?))?;
            }
            Ok(time.as_secs_f64())
        };
        self.runs.iter().map(one).collect()
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Fault(format!("cannot talk to the driver's process: {error}"))
    }
}

/// The link flags that restrict how a device may form subgroups.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Promises {
    pub true_width: bool,
    pub linear_layout: bool,
    /// A short subgroup's lanes must be numbered from 0, since a shuffle from a gap has no defined result.
    pub gapless_lanes: bool,
    /// The reported width may be less than the real one. The driver's own masks then have no meaning.
    #[serde(default)]
    pub may_understate: bool,
    /// The module's own code needs parted lanes to meet again. No body does.
    pub reconvergence: bool,
    /// The module's own shuffles may read lanes that are not running, and it stores what they give.
    pub stores_undefined: bool,
}

/// Why a back end could not run a job, in the driver's or the simulator's words.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{0}")]
pub struct Fault(pub String);

impl Fault {
    const LIMIT: &str = "the driver cannot launch this kernel with so many invocations";

    fn untimed() -> Self {
        Self("the benchmark runs on Vulkan and OpenCL".to_owned())
    }

    /// Not a failure: the device may do less for one kernel than it does at most.
    pub fn limit() -> Self {
        Self(Self::LIMIT.to_owned())
    }
}

/// A device that runs modules.
pub trait Device {
    fn info(&self) -> DeviceInfo;

    /// Compiles the job and fills its buffers.
    fn load<'a>(&'a self, job: &Job) -> Result<Box<dyn Loaded + 'a>, Fault>;

    /// Gives each run's seconds.
    fn run_plan(&self, _: &PlanJob) -> Result<Vec<f64>, Fault> {
        Err(Fault("plans run on Vulkan and WebGPU".to_owned()))
    }

    /// Runs the job once and returns its output buffer.
    fn run(&self, job: &Job) -> Result<Vec<u32>, Fault> {
        let mut loaded = self.load(job)?;
        loaded.dispatch()?;
        loaded.output()
    }
}

/// A compiled job.
pub trait Loaded {
    /// Runs to completion. The time is the device's where it has timestamps, else the host's.
    fn dispatch(&mut self) -> Result<Duration, Fault>;

    fn output(&mut self) -> Result<Vec<u32>, Fault>;

    /// Compiles another job of the same size for the same buffers, and resets the output as it says.
    /// Gives its module's number. The first job's is 0.
    fn add(&mut self, _: &Job) -> Result<usize, Fault> {
        Err(Fault::untimed())
    }

    /// Times that many dispatches of one module, each after the last.
    fn repeat(&mut self, _module: usize, _times: u32) -> Result<Duration, Fault> {
        Err(Fault::untimed())
    }
}
