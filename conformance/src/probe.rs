//! Finds out how a device really forms subgroups, and so which promises are true of it.

use crate::{
    backend::{Backend, DeviceInfo, Fault, Job},
    case::{Flavour, Pattern, Program, Size, Trial},
};
use serde::Serialize;
use spirv_group::{Format, Options};
use std::collections::BTreeMap;

/// What one workgroup showed.
#[derive(Clone, Debug, Serialize)]
pub struct Observation {
    pub shape: [u32; 3],
    pub reported_width: u32,
    pub reported_subgroups: u32,
    /// The size of the largest subgroup.
    pub lanes: u32,
    pub subgroups: u32,
    pub repeats_ids: bool,
    /// Subgroups are consecutive runs in order, and only the last is short.
    pub is_linear: bool,
}

impl Observation {
    /// Whether `--subgroup-size` would be true of it.
    pub fn has_width(&self, width: u32) -> bool {
        let invocations: u32 = self.shape.iter().product();
        self.lanes <= width
            && !self.repeats_ids
            && (!self.shape[0].is_multiple_of(width) || self.subgroups * width == invocations)
    }

    /// Whether `--assume-linear-layout` would be true of it, with this width.
    pub fn is_linear_at(&self, width: u32) -> bool {
        self.is_linear && self.lanes == width.min(self.shape.iter().product())
    }
}

pub fn show_shape([x, y, z]: [u32; 3]) -> String {
    format!("{x}x{y}x{z}")
}

impl DeviceInfo {
    /// A pipeline that asks for a width may hold only so many subgroups.
    fn most_invocations(&self, width: Option<u32>) -> u32 {
        let pinned = width
            .zip(self.max_pinned_subgroups)
            .map(|(width, subgroups)| width.saturating_mul(subgroups));
        self.max_invocations.min(pinned.unwrap_or(u32::MAX))
    }

    pub fn can_launch(&self, shape: [u32; 3], width: Option<u32>) -> bool {
        let fits = shape.iter().zip(self.max_shape).all(|(extent, max)| (1..=max).contains(extent));
        fits && shape.iter().product::<u32>() <= self.most_invocations(width)
    }

    pub fn longest_row(&self, width: Option<u32>) -> [u32; 3] {
        [self.most_invocations(width).min(self.max_shape[0]), 1, 1]
    }

    /// Options for this device. Only wgpu wants a dialect of its own.
    pub fn options(&self, language: Format, mut options: Options) -> Options {
        options.emit = language;
        let is_browser = self.backend == Backend::Webgpu && !self.driver.starts_with("wgpu");
        options.target.env = "webgpu".parse().ok().filter(|_| is_browser);
        options.target.shared_memory_bytes.get_or_insert(self.shared_memory_bytes);
        let modes = [16, 32, 64].map(|bits| format!("shaderRoundingModeRTEFloat{bits}"));
        let optional = modes.iter().map(String::as_str).chain(["subgroupBroadcastDynamicId"]);
        optional.for_each(|name| options.target.set_feature(name, self.features.contains(name)));
        options
    }

    pub fn has_operations(&self, class: &str) -> bool {
        self.subgroup_operations.iter().any(|own| own == class)
    }

    /// The widths to run at. `None` leaves the choice to the driver, as an ordinary pipeline does.
    pub fn widths(&self) -> Vec<Option<u32>> {
        let listed = self.subgroup_sizes.iter().copied().map(Some).filter(|_| !self.chooses_width);
        let has_own = self.subgroup_sizes.is_empty()
            || self.max_pinned_subgroups.is_some()
            || self.chooses_width;
        listed.chain(has_own.then_some(None)).collect()
    }
}

/// Runs a module that has no collectives, and only says where each invocation is.
pub fn observe(
    info: &DeviceInfo,
    (width, language): (Option<u32>, Format),
    shape: [u32; 3],
    run: &mut impl FnMut(&Job) -> Result<Vec<u32>, Fault>,
) -> Result<Observation, Fault> {
    let flavour = if info.backend == Backend::Opencl { Flavour::Kernel64 } else { Flavour::Shader };
    let minor = info.spirv_minor.min(3);
    let program = Program {
        size: if language == Format::Spv { Size::Open } else { Size::Fixed },
        is_portable: language != Format::Spv,
        minor,
        locates_lanes: true,
        ..Program::new(flavour, vec![], width)
    };
    let trial = Trial { program, shape, patterns: vec![Pattern::Random], seed: 0 };
    let options = info.options(language, Options::default());
    let linked = trial.link(&options).map_err(|error| Fault(error.to_string()))?;
    let mut job = trial.job(&linked, &options);
    (job.promises.linear_layout, job.promises.true_width) = (true, true);
    let output = run(&job)?;

    let headers: Vec<&[u32]> = trial.program.headers(&output, trial.invocations()).collect();
    let first = headers.first().ok_or_else(|| Fault("the output is too short".to_owned()))?;
    // Subgroups that share an id show as one lane number that comes up more than once.
    let (mut uses, mut per_id) = (BTreeMap::<&[u32], u32>::new(), BTreeMap::<u32, u32>::new());
    headers.iter().for_each(|header| *uses.entry(&header[..2]).or_default() += 1);
    for (place, count) in uses {
        let most = per_id.entry(place[0]).or_default();
        *most = count.max(*most);
    }
    let lanes = headers.iter().map(|header| header[1].saturating_add(1)).max().unwrap_or(1);
    Ok(Observation {
        shape,
        reported_width: first[2],
        reported_subgroups: first[3],
        lanes,
        subgroups: per_id.values().sum(),
        repeats_ids: per_id.values().any(|count| *count > 1),
        is_linear: (0..)
            .zip(&headers)
            .all(|(index, header)| header[..2] == [index / lanes, index % lanes]),
    })
}

pub const BARRIER_FAULT: &str =
    "the driver drops invocations when only some subgroups reach a subgroup barrier";

/// Whether a Vulkan driver has `BARRIER_FAULT`, by a module that the linker never sees.
pub fn has_barrier_fault(
    info: &DeviceInfo,
    width: Option<u32>,
    run: &mut impl FnMut(&Job) -> Result<Vec<u32>, Fault>,
) -> Result<bool, Fault> {
    if info.backend != Backend::Vulkan {
        return Ok(false);
    }
    let module = spirv_group::read(include_bytes!("subgroup_barrier.spvasm"), &Default::default());
    let job = Job {
        module: module.map_err(|error| Fault(error.to_string()))?,
        entry_point: "main".to_owned(),
        shape: [128, 1, 1],
        groups: 1,
        subgroup_size: width,
        output: vec![0; 128],
        ..Job::default()
    };
    Ok(run(&job)?.contains(&0))
}

/// What the last subgroup of an OpenCL workgroup says of its own size, if that is not its size.
fn false_last_size(
    info: &DeviceInfo,
    seen: &Observation,
    width: Option<u32>,
    run: &mut impl FnMut(&Job) -> Result<Vec<u32>, Fault>,
) -> Result<Option<u32>, Fault> {
    let invocations = seen.shape.iter().product::<u32>();
    if info.backend != Backend::Opencl
        || !seen.is_linear
        || invocations.is_multiple_of(seen.lanes)
        || seen.shape[0] != invocations
    {
        return Ok(None);
    }
    let module = spirv_group::read(include_bytes!("subgroup_size.spvasm"), &Default::default());
    let job = Job {
        module: module.map_err(|error| Fault(error.to_string()))?,
        entry_point: "main".to_owned(),
        shape: seen.shape,
        groups: 1,
        subgroup_size: width,
        input: vec![0],
        output: vec![0; 2 * invocations as usize],
        ..Job::default()
    };
    // This kernel may get another width than the first did.
    let [.., size, width] = run(&job)?[..] else { return Ok(None) };
    Ok(Some(size).filter(|size| *size != (invocations - 1) % width.max(1) + 1))
}

/// What a device does at one width, over shapes that have shown faults.
#[derive(Clone, Debug, Serialize)]
pub struct Probe {
    pub requested_width: Option<u32>,
    pub lanes: u32,
    pub faults: Vec<String>,
    /// Shapes whose subgroups are not linear. That is allowed, and rules out a promise.
    pub nonlinear_shapes: Vec<String>,
    /// Where the device has several widths, these hold only if the pipeline asks for this one.
    pub safe_flags: Vec<String>,
    pub observations: Vec<Observation>,
}

pub fn probe(
    info: &DeviceInfo,
    (width, language): (Option<u32>, Format),
    run: &mut impl FnMut(&Job) -> Result<Vec<u32>, Fault>,
) -> Result<Probe, Fault> {
    let shapes =
        [info.longest_row(width), [100, 1, 1], [5, 3, 2], [32, 4, 1], [8, 8, 1], [2, 2, 16]];
    let shapes = shapes.into_iter().filter(|shape| {
        info.can_launch(*shape, width) && (language != Format::Wgsl || shape[1] == 1)
    });
    let seen = shapes.map(|shape| observe(info, (width, language), shape, run));
    let seen = seen
        .filter(|one| one.as_ref().err() != Some(&Fault::limit()))
        .collect::<Result<Vec<_>, _>>()?;
    let lanes = seen.iter().map(|one| one.lanes).max().unwrap_or(1);

    let mut faults = Vec::new();
    if let Some(one) = seen.first().filter(|one| one.reported_width != lanes) {
        faults.push(format!(
            "SubgroupSize is {}: it reports {} lanes and runs {lanes}",
            if one.reported_width > lanes { "overstated" } else { "understated" },
            one.reported_width
        ));
    }
    for one in
        seen.iter().filter(|one| language == Format::Spv && one.reported_subgroups != one.subgroups)
    {
        let (shape, reported, real) =
            (show_shape(one.shape), one.reported_subgroups, one.subgroups);
        faults.push(format!(
            "NumSubgroups is wrong at {shape}: it reports {reported}, and there are {real}"
        ));
    }
    for one in seen.iter().filter(|one| one.repeats_ids) {
        faults.push(format!("several subgroups have one SubgroupId at {}", show_shape(one.shape)));
    }
    for one in &seen {
        let size = false_last_size(info, one, width, run)?;
        faults.extend(size.map(|size| {
            format!(
                "SubgroupSize is wrong at {}: the short last subgroup reports {size}",
                show_shape(one.shape)
            )
        }));
    }
    faults.extend(has_barrier_fault(info, width, run)?.then(|| BARRIER_FAULT.to_owned()));
    let nonlinear = seen.iter().filter(|one| !one.is_linear_at(lanes));
    let nonlinear_shapes: Vec<String> = nonlinear.map(|one| show_shape(one.shape)).collect();

    let mut safe_flags = vec![format!("--subgroup-ops {}", info.subgroup_operations.join(","))];
    if info.backend == Backend::Vulkan && !info.features.contains("shaderSubgroupExtendedTypes") {
        safe_flags.push("--no-extended-types".to_owned());
    }
    safe_flags.push(format!("--max-workgroup-size {}", info.max_invocations));
    if info.backend == Backend::Opencl {
        safe_flags.extend(native_scopes(info).map(|scopes| format!("--keep-native {scopes}")));
    }
    // A driver that misreports its width, or is free to choose one, may change it from one module
    // to the next.
    let is_fixed = width.is_some() && info.backend != Backend::Simulator;
    let is_honest = is_fixed && seen.iter().all(|one| one.reported_width == lanes);
    if is_honest && seen.iter().all(|one| one.has_width(lanes)) {
        safe_flags.push(format!("--subgroup-size {lanes}"));
        safe_flags.extend(nonlinear_shapes.is_empty().then(|| "--assume-linear-layout".to_owned()));
    }
    Ok(Probe {
        requested_width: width,
        lanes,
        faults,
        nonlinear_shapes,
        safe_flags,
        observations: seen,
    })
}

/// The scopes at which an OpenCL driver has collectives of its own.
fn native_scopes(info: &DeviceInfo) -> Option<String> {
    let all = [
        ("__opencl_c_work_group_collective_functions", "workgroup"),
        ("cl_khr_subgroups", "subgroup"),
    ];
    let scopes: Vec<&str> = all
        .into_iter()
        .filter(|(feature, _)| info.features.contains(*feature))
        .map(|(_, scope)| scope)
        .collect();
    (!scopes.is_empty()).then(|| scopes.join(","))
}
