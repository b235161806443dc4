//! The interface that every back end implements.

use serde::{Deserialize, Serialize};
pub use spirv_group_simulator::Promises;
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

/// What a driver reports about a device. The `probe` module tests how much of it is true.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DeviceInfo {
    pub backend: Backend,
    pub name: String,
    pub driver: String,
    pub is_cpu: bool,
    /// The vendor's PCI id, or its Khronos id if it has no PCI id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub vendor_id: Option<u32>,
    /// The minor version of the newest SPIR-V that the device accepts: 3 means SPIR-V 1.3.
    pub spirv_minor: u8,
    pub subgroup_sizes: Vec<u32>,
    /// The classes of subgroup operations that the device has, named as in `--subgroup-ops`.
    pub subgroup_operations: Vec<String>,
    /// The optional features that the device has, named as in a link report's `device_features`.
    pub features: BTreeSet<String>,
    pub max_invocations: u32,
    /// The most subgroups that a workgroup may have when its pipeline requires a subgroup size.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_pinned_subgroups: Option<u32>,
    /// The driver chooses among `subgroup_sizes`, and a pipeline cannot ask for one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub chooses_width: bool,
    /// The largest extent of a workgroup along X, Y and Z.
    pub max_shape: [u32; 3],
    pub shared_memory_bytes: u32,
}

impl DeviceInfo {
    /// The tuning that suits this device. The simulator runs on the CPU, but it models a GPU.
    pub fn tuning(&self) -> spirv_group::Tuning {
        let is_driver_on_cpu = self.is_cpu && self.backend != Backend::Simulator;
        if is_driver_on_cpu {
            spirv_group::Tuning::Cpu
        } else {
            spirv_group::Tuning::of_vendor(self.vendor_id.unwrap_or(0))
        }
    }
}

/// One dispatch of a module that has two buffers of 32-bit words: the input, and then the output.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Job {
    pub module: Vec<u32>,
    /// The module as source text, for a device that takes WGSL or MSL and not SPIR-V.
    pub text: Option<String>,
    pub uses_subgroups: bool,
    /// Values for WGSL's `override` constants.
    pub overrides: BTreeMap<String, f64>,
    pub entry_point: String,
    /// The device features that the module needs.
    pub features: Vec<String>,
    /// The workgroup's extents. Vulkan also passes them as specialisation constants 0 to 2.
    pub shape: [u32; 3],
    /// The number of workgroups, which are all dispatched along X.
    pub groups: u32,
    /// The subgroup size to run at. Kernel modules also carry it as an execution mode.
    pub subgroup_size: Option<u32>,
    /// What the module may assume about subgroups. Only the simulator reads this, because only the
    /// simulator chooses its own lane layouts.
    pub promises: Promises,
    /// Seeds the simulator's layouts and schedule.
    pub seed: u64,
    pub input: Vec<u32>,
    /// The output buffer's contents before the run.
    pub output: Vec<u32>,
}

/// Several runs of one whole-buffer plan, which all use the same buffers.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlanJob {
    pub program: spirv_group::Program,
    pub subgroup_size: Option<u32>,
    /// For each run, a map from the names of some buffers to files. Before the run, each file is
    /// copied into its buffer. After the run, each of these buffers that is not scratch is copied
    /// back to its file.
    pub runs: Vec<BTreeMap<String, PathBuf>>,
}

impl PlanJob {
    /// Performs every run with a back end's own functions, and returns how many seconds each took.
    pub(super) fn each_run(
        &self,
        write_buffer: impl Fn(&str, &[u32]) -> Result<(), Fault>,
        run_plan: impl Fn() -> Result<Duration, Fault>,
        read_buffer: impl Fn(&str) -> Result<Vec<u32>, Fault>,
    ) -> Result<Vec<f64>, Fault> {
        let mut seconds = Vec::new();
        for files in &self.runs {
            for (name, path) in files {
                let words: Vec<u32> = bytemuck::pod_collect_to_vec(&fs::read(path)?);
                write_buffer(name, &words)?;
            }
            seconds.push(run_plan()?.as_secs_f64());
            for buffer in self.program.plan.buffers.iter().filter(|buffer| !buffer.scratch) {
                if let Some(path) = files.get(&buffer.name) {
                    let words = read_buffer(&buffer.name)?;
                    fs::write(path, bytemuck::cast_slice(&words))?;
                }
            }
        }
        Ok(seconds)
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Fault(format!("cannot talk to the driver's process: {error}"))
    }
}

/// Why a back end could not run a job, in the driver's or the simulator's words.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{0}")]
pub struct Fault(pub String);

impl Fault {
    const LIMIT: &str = "the driver cannot launch this kernel with so many invocations";

    /// The fault of a back end that cannot run the benchmark.
    fn untimed() -> Self {
        Self("the benchmark runs on Vulkan and OpenCL".to_owned())
    }

    /// The fault for a workgroup that is too large for one particular kernel. It does not count as a
    /// failure, because a kernel's limit may be lower than the device's.
    pub fn limit() -> Self {
        Self(Self::LIMIT.to_owned())
    }
}

/// A device that runs modules.
pub trait Device {
    fn info(&self) -> DeviceInfo;

    /// Compiles the job and fills its buffers.
    fn load<'a>(&'a self, job: &Job) -> Result<Box<dyn Loaded + 'a>, Fault>;

    /// Runs a whole-buffer plan, and returns how many seconds each run took.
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
    /// Runs the job to completion, and returns how long it took. The device measures the time if it
    /// has timestamps, and otherwise the host does.
    fn dispatch(&mut self) -> Result<Duration, Fault>;

    /// Reads the output buffer back.
    fn output(&mut self) -> Result<Vec<u32>, Fault>;

    /// Compiles another job of the same size to use the same buffers, and refills the output buffer
    /// from that job. Returns the number by which `repeat` knows the new module. The module of the
    /// first job is number 0.
    fn add(&mut self, _: &Job) -> Result<usize, Fault> {
        Err(Fault::untimed())
    }

    /// Dispatches one module `times` times in sequence, and returns the total time.
    fn repeat(&mut self, _module: usize, _times: u32) -> Result<Duration, Fault> {
        Err(Fault::untimed())
    }
}
