//! Finds out how a device really forms subgroups, and so which promises are true of it.
//!
//! Drivers misreport their subgroups in several ways. The probe runs small modules that have no
//! collectives, and compares what the built-ins say with where the invocations really are.

use crate::{
    backend::{Backend, DeviceInfo, Fault, Job},
    case::{Flavour, Header, Pattern, Program, Size, Trial},
};
use serde::Serialize;
use spirv_group::{Format, Options};
use std::collections::BTreeMap;

/// Shapes on which drivers have formed unusual subgroups. A probe also tries the device's longest row.
const PROBED_SHAPES: [[u32; 3]; 5] = [[100, 1, 1], [5, 3, 2], [32, 4, 1], [8, 8, 1], [2, 2, 16]];
/// The workgroup size that `subgroup_barrier.spvasm` declares.
const BARRIER_TEST_INVOCATIONS: u32 = 128;

/// How the device divided one workgroup into subgroups.
#[derive(Clone, Debug, Serialize)]
pub struct Observation {
    pub shape: [u32; 3],
    /// The value of the built-in `SubgroupSize`, or of `SubgroupMaxSize` in a Kernel.
    pub reported_width: u32,
    /// The value of the built-in `NumSubgroups`.
    pub reported_subgroups: u32,
    /// The real size of the largest subgroup.
    pub lanes: u32,
    /// The real number of subgroups.
    pub subgroups: u32,
    /// Several subgroups had the same `SubgroupId`.
    pub repeats_ids: bool,
    /// Each subgroup held consecutive invocations in order, and only the last was not full.
    pub is_linear: bool,
}

impl Observation {
    /// Whether `--subgroup-size` with this width would be a true promise for this workgroup.
    pub fn has_width(&self, width: u32) -> bool {
        let must_be_full = self.shape[0].is_multiple_of(width);
        let all_are_full = self.subgroups * width == self.invocations();
        self.lanes <= width && !self.repeats_ids && (all_are_full || !must_be_full)
    }

    /// Whether `--assume-linear-layout` would be a true promise for this workgroup, at this width.
    pub fn is_linear_at(&self, width: u32) -> bool {
        self.is_linear && self.lanes == width.min(self.invocations())
    }

    fn invocations(&self) -> u32 {
        self.shape.iter().product()
    }
}

pub fn show_shape([x, y, z]: [u32; 3]) -> String {
    format!("{x}x{y}x{z}")
}

impl DeviceInfo {
    /// The most invocations in a workgroup. A pipeline that asks for a width may have a lower limit,
    /// because it can hold only so many subgroups.
    fn most_invocations(&self, width: Option<u32>) -> u32 {
        match (width, self.max_pinned_subgroups) {
            (Some(width), Some(subgroups)) => {
                self.max_invocations.min(width.saturating_mul(subgroups))
            }
            _ => self.max_invocations,
        }
    }

    /// Whether a workgroup of this shape is within the device's limits, at a requested width.
    pub fn can_launch(&self, shape: [u32; 3], width: Option<u32>) -> bool {
        let extents_fit =
            shape.iter().zip(self.max_shape).all(|(extent, max)| (1..=max).contains(extent));
        extents_fit && shape.iter().product::<u32>() <= self.most_invocations(width)
    }

    /// The largest one-dimensional workgroup, at a requested width.
    pub fn longest_row(&self, width: Option<u32>) -> [u32; 3] {
        [self.most_invocations(width).min(self.max_shape[0]), 1, 1]
    }

    /// Adapts link options to this device and to an output language.
    pub fn options(&self, language: Format, mut options: Options) -> Options {
        options.emit = language;
        // wgpu has its own dialect of WGSL, which is the default. Any other WebGPU takes the standard.
        let takes_standard_wgsl =
            self.backend == Backend::Webgpu && !self.driver.starts_with("wgpu");
        options.target.env = if takes_standard_wgsl { "webgpu".parse().ok() } else { None };
        options.target.shared_memory_bytes.get_or_insert(self.shared_memory_bytes);
        let features_used_if_present = [
            "shaderRoundingModeRTEFloat16",
            "shaderRoundingModeRTEFloat32",
            "shaderRoundingModeRTEFloat64",
            "subgroupBroadcastDynamicId",
        ];
        for name in features_used_if_present {
            options.target.set_feature(name, self.features.contains(name));
        }
        options
    }

    /// Whether the device has a class of subgroup operations, named as in `--subgroup-ops`.
    pub fn has_operations(&self, class: &str) -> bool {
        self.subgroup_operations.iter().any(|supported| supported == class)
    }

    /// The widths to run at. `None` leaves the choice to the driver, as an ordinary pipeline does.
    pub fn widths(&self) -> Vec<Option<u32>> {
        if self.chooses_width {
            return vec![None];
        }
        let mut widths: Vec<Option<u32>> = self.subgroup_sizes.iter().copied().map(Some).collect();
        // Where asking for a width is optional, a pipeline that does not ask may behave differently.
        if widths.is_empty() || self.max_pinned_subgroups.is_some() {
            widths.push(None);
        }
        widths
    }
}

fn fault(error: spirv_group::Error) -> Fault {
    Fault(error.to_string())
}

/// Runs a module that has no collectives, in which each invocation only reports where it is.
pub fn observe(
    info: &DeviceInfo,
    (width, language): (Option<u32>, Format),
    shape: [u32; 3],
    run: &mut impl FnMut(&Job) -> Result<Vec<u32>, Fault>,
) -> Result<Observation, Fault> {
    let flavour = if info.backend == Backend::Opencl { Flavour::Kernel64 } else { Flavour::Shader };
    let program = Program {
        size: if language == Format::Spv { Size::Open } else { Size::Fixed },
        is_portable: language != Format::Spv,
        minor: info.spirv_minor.min(3),
        locates_lanes: true,
        ..Program::new(flavour, vec![], width)
    };
    let trial = Trial { program, shape, patterns: vec![Pattern::Random], seed: 0 };
    let options = info.options(language, Options::default());
    let linked = trial.link(&options).map_err(fault)?;
    let mut job = trial.job(&linked, &options);
    // Only the simulator reads these. They make it behave as an ordinary device.
    job.promises.linear_layout = true;
    job.promises.true_width = true;
    let output = run(&job)?;

    let headers = trial.program.headers(&output, trial.invocations());
    let first = headers.first().ok_or_else(|| Fault("the output is too short".to_owned()))?;
    let lanes = headers.iter().map(|header| header.lane.saturating_add(1)).max().unwrap_or(1);
    let subgroups_per_id = subgroups_per_id(&headers);
    let is_linear = (0..)
        .zip(&headers)
        .all(|(index, header)| header.subgroup_id == index / lanes && header.lane == index % lanes);
    Ok(Observation {
        shape,
        reported_width: first.reported_width,
        reported_subgroups: first.reported_subgroups,
        lanes,
        subgroups: subgroups_per_id.values().sum(),
        repeats_ids: subgroups_per_id.values().any(|count| *count > 1),
        is_linear,
    })
}

/// How many subgroups use each `SubgroupId`. When several share an id, the same lane number appears
/// under that id once for each of them.
fn subgroups_per_id(headers: &[Header]) -> BTreeMap<u32, u32> {
    let mut appearances = BTreeMap::<(u32, u32), u32>::new();
    let mut subgroups = BTreeMap::<u32, u32>::new();
    for header in headers {
        let count = appearances.entry((header.subgroup_id, header.lane)).or_default();
        *count += 1;
        let highest_count = subgroups.entry(header.subgroup_id).or_default();
        *highest_count = (*highest_count).max(*count);
    }
    subgroups
}

pub const BARRIER_FAULT: &str =
    "the driver drops invocations when only some subgroups reach a subgroup barrier";

/// Whether a Vulkan driver has `BARRIER_FAULT`. The test module is not linked, so the linker cannot be
/// the cause.
pub fn has_barrier_fault(
    info: &DeviceInfo,
    width: Option<u32>,
    run: &mut impl FnMut(&Job) -> Result<Vec<u32>, Fault>,
) -> Result<bool, Fault> {
    if info.backend != Backend::Vulkan {
        return Ok(false);
    }
    let assembly = include_bytes!("subgroup_barrier.spvasm");
    let job = Job {
        module: spirv_group::read(assembly, &Default::default()).map_err(fault)?,
        entry_point: "main".to_owned(),
        shape: [BARRIER_TEST_INVOCATIONS, 1, 1],
        groups: 1,
        subgroup_size: width,
        output: vec![0; BARRIER_TEST_INVOCATIONS as usize],
        ..Job::default()
    };
    // Every invocation that finishes overwrites its zero.
    Ok(run(&job)?.contains(&0))
}

/// On OpenCL, the size that a short last subgroup reports for itself, if that size is wrong.
fn misreported_last_size(
    info: &DeviceInfo,
    observation: &Observation,
    width: Option<u32>,
    run: &mut impl FnMut(&Job) -> Result<Vec<u32>, Fault>,
) -> Result<Option<u32>, Fault> {
    let invocations = observation.invocations();
    let is_linear_row = observation.is_linear && observation.shape[0] == invocations;
    let last_is_short = !invocations.is_multiple_of(observation.lanes);
    if info.backend != Backend::Opencl || !is_linear_row || !last_is_short {
        return Ok(None);
    }
    let assembly = include_bytes!("subgroup_size.spvasm");
    // Each invocation writes two words: its subgroup's size, and the width of a full subgroup.
    let job = Job {
        module: spirv_group::read(assembly, &Default::default()).map_err(fault)?,
        entry_point: "main".to_owned(),
        shape: observation.shape,
        groups: 1,
        subgroup_size: width,
        input: vec![0],
        output: vec![0; 2 * invocations as usize],
        ..Job::default()
    };
    // The driver may choose another width for this kernel, so the observation's width is not used.
    let [.., reported_size, full_width] = run(&job)?[..] else { return Ok(None) };
    let real_size = (invocations - 1) % full_width.max(1) + 1;
    Ok((reported_size != real_size).then_some(reported_size))
}

/// What a device does at one requested width.
#[derive(Clone, Debug, Serialize)]
pub struct Probe {
    pub requested_width: Option<u32>,
    /// The real size of the largest subgroup.
    pub lanes: u32,
    /// A sentence for each driver bug that was found.
    pub faults: Vec<String>,
    /// The shapes whose layout is not linear. That is not a bug, but it rules out a promise.
    pub nonlinear_shapes: Vec<String>,
    /// Link flags that are true of the device. If it has several widths, they hold only for a pipeline
    /// that asks for this one.
    pub safe_flags: Vec<String>,
    pub observations: Vec<Observation>,
}

/// Observes a device at several shapes, and works out its bugs and the flags that are safe on it.
pub fn probe(
    info: &DeviceInfo,
    (width, language): (Option<u32>, Format),
    run: &mut impl FnMut(&Job) -> Result<Vec<u32>, Fault>,
) -> Result<Probe, Fault> {
    let mut observations = Vec::new();
    for shape in [info.longest_row(width)].into_iter().chain(PROBED_SHAPES) {
        // wgpu gives lane numbers only to a one-dimensional workgroup.
        let has_lane_numbers = language != Format::Wgsl || shape[1] == 1;
        if !has_lane_numbers || !info.can_launch(shape, width) {
            continue;
        }
        match observe(info, (width, language), shape, run) {
            Ok(observation) => observations.push(observation),
            Err(fault) if fault == Fault::limit() => {}
            Err(fault) => return Err(fault),
        }
    }
    let lanes = observations.iter().map(|observation| observation.lanes).max().unwrap_or(1);

    let mut faults = misreported_builtins(&observations, lanes, language);
    for observation in &observations {
        if let Some(size) = misreported_last_size(info, observation, width, run)? {
            let shape = show_shape(observation.shape);
            faults.push(format!(
                "SubgroupSize is wrong at {shape}: the short last subgroup reports {size}"
            ));
        }
    }
    if has_barrier_fault(info, width, run)? {
        faults.push(BARRIER_FAULT.to_owned());
    }

    let nonlinear_shapes: Vec<String> = observations
        .iter()
        .filter(|observation| !observation.is_linear_at(lanes))
        .map(|observation| show_shape(observation.shape))
        .collect();
    let mut safe_flags = descriptive_flags(info);
    // A driver that misreports its width, or is free to choose one, may use a different width for the
    // next module.
    let width_is_pinned = width.is_some() && info.backend != Backend::Simulator;
    let width_is_true = observations
        .iter()
        .all(|observation| observation.reported_width == lanes && observation.has_width(lanes));
    if width_is_pinned && width_is_true {
        safe_flags.push(format!("--subgroup-size {lanes}"));
        if nonlinear_shapes.is_empty() {
            safe_flags.push("--assume-linear-layout".to_owned());
        }
    }
    Ok(Probe { requested_width: width, lanes, faults, nonlinear_shapes, safe_flags, observations })
}

/// A sentence for each way in which the subgroup built-ins disagreed with the real subgroups.
fn misreported_builtins(observations: &[Observation], lanes: u32, language: Format) -> Vec<String> {
    let mut faults = Vec::new();
    let reported_width = observations.first().map_or(lanes, |first| first.reported_width);
    if reported_width != lanes {
        let error = if reported_width > lanes { "overstated" } else { "understated" };
        faults.push(format!(
            "SubgroupSize is {error}: it reports {reported_width} lanes and runs {lanes}"
        ));
    }
    for Observation { shape, reported_subgroups, subgroups, .. } in observations {
        // Only a SPIR-V module reads `NumSubgroups`.
        if language == Format::Spv && reported_subgroups != subgroups {
            let shape = show_shape(*shape);
            faults.push(format!(
                "NumSubgroups is wrong at {shape}: it reports {reported_subgroups}, and there are {subgroups}"
            ));
        }
    }
    for observation in observations.iter().filter(|observation| observation.repeats_ids) {
        let shape = show_shape(observation.shape);
        faults.push(format!("several subgroups have one SubgroupId at {shape}"));
    }
    faults
}

/// The flags that follow from what the driver reports, and need no observation.
fn descriptive_flags(info: &DeviceInfo) -> Vec<String> {
    let mut flags = vec![format!("--subgroup-ops {}", info.subgroup_operations.join(","))];
    if info.backend == Backend::Vulkan && !info.features.contains("shaderSubgroupExtendedTypes") {
        flags.push("--no-extended-types".to_owned());
    }
    flags.push(format!("--max-workgroup-size {}", info.max_invocations));
    let native_scopes = native_scopes(info);
    if info.backend == Backend::Opencl && !native_scopes.is_empty() {
        flags.push(format!("--keep-native {}", native_scopes.join(",")));
    }
    flags
}

/// The scopes at which an OpenCL driver implements the collectives itself.
fn native_scopes(info: &DeviceInfo) -> Vec<&'static str> {
    let mut scopes = Vec::new();
    if info.features.contains("__opencl_c_work_group_collective_functions") {
        scopes.push("workgroup");
    }
    if info.features.contains("cl_khr_subgroups") {
        scopes.push("subgroup");
    }
    scopes
}
