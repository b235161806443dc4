//! `devices`.

use super::{
    arguments::{Devices, Selection},
    destination::{Destination, Result},
    selection::{PROBE_TIMEOUT, title},
};
use spirv_group_builtins::{Model, Scalar};
use spirv_group_conform::{
    backend::{Backend, DeviceInfo},
    interrupt,
    probe::{self, Probe},
    runner::{self, Chosen},
};

/// The back ends that are shown when none is named.
const USUAL_BACKENDS: [Backend; 3] = [Backend::Vulkan, Backend::Opencl, Backend::Simulator];
/// A device with more subgroup sizes than this is shown with only its least and its greatest.
const SIZES_SHOWN: usize = 9;

pub fn devices(Devices { selection, all_sizes }: &Devices) -> Result<()> {
    interrupt::listen()?;
    let json = Destination::open(selection.json.as_deref())?;
    let backends = selection.backend.map_or(USUAL_BACKENDS.to_vec(), |backend| vec![backend]);
    let mut described = Vec::new();
    for backend in backends {
        let devices = match selection.choose(backend, PROBE_TIMEOUT) {
            Err(why) if selection.backend.is_none() => {
                selection.say(&format!("{why}\n"));
                continue;
            }
            devices => devices?,
        };
        for device in devices {
            let probes = describe_and_probe(selection, &device, *all_sizes)?;
            described.push(serde_json::json!({ "device": device.info, "probes": probes }));
        }
    }
    let document = serde_json::json!({ "version": 1, "devices": described });
    Destination::write(json, || Ok(serde_json::to_string_pretty(&document)?))?;
    if described.is_empty() { Err("no device matches".into()) } else { Ok(()) }
}

/// Prints what a device says of itself, and then what it does at each width.
pub fn describe_and_probe(
    selection: &Selection,
    device: &Chosen,
    all_sizes: bool,
) -> Result<Vec<Probe>> {
    let info = &device.info;
    selection.say(&describe(info));
    let can_be_probed = info.backend != Backend::Simulator && info.has_operations("basic");
    let widths = device.offered_widths(selection.subgroup_size, all_sizes);
    let mut connection = device.connect();
    let mut probes = Vec::new();
    for width in widths.into_iter().filter(|_| can_be_probed) {
        match probe::probe(info, (width, device.language), &mut connection) {
            Ok(probe) => {
                selection.say(&describe_probe(info, &probe));
                probes.push(probe);
            }
            Err(fault) if interrupt::has_come() => return Err(fault.into()),
            Err(fault) => {
                selection.say(&format!("  size {}: the probe failed: {fault}", width.unwrap_or(0)));
            }
        }
    }
    selection.say("");
    Ok(probes)
}

fn describe(info: &DeviceInfo) -> String {
    let model = if info.backend == Backend::Opencl { Model::Kernel } else { Model::Shader };
    let types: Vec<String> = Scalar::ALL
        .into_iter()
        .filter(|scalar| runner::matrix::missing_type(info, model, *scalar).is_none())
        .map(|scalar| scalar.to_string())
        .collect();
    let sizes = match &info.subgroup_sizes[..] {
        all @ [least, .., greatest] if all.len() > SIZES_SHOWN => format!("{least} to {greatest}"),
        all => format!("{all:?}"),
    };
    format!(
        "{}\n  subgroup sizes: {sizes}\n  subgroup operations: {}\n  types: {}\n  \
         limits: SPIR-V 1.{}, {} invocations, extents {}, {} bytes of shared memory",
        title(info),
        info.subgroup_operations.join(", "),
        types.join(", "),
        info.spirv_minor,
        info.max_invocations,
        probe::show_shape(info.max_shape),
        info.shared_memory_bytes,
    )
}

/// A fault that shows at many shapes is given once. The JSON has them all.
fn describe_probe(info: &DeviceInfo, probe: &Probe) -> String {
    let size = match probe.requested_width {
        None => "the driver's size".to_owned(),
        Some(width) => format!("size {width}"),
    };
    let must_be_asked_for = probe.requested_width.is_some() && info.subgroup_sizes.len() > 1;
    let condition =
        if must_be_asked_for { ", if your pipeline or kernel asks for this size" } else { "" };
    let layout = match &probe.nonlinear_shapes[..] {
        [] => "linear layout".to_owned(),
        shapes => format!("layout not linear at {}", shapes.join(", ")),
    };
    let alike = probe.faults.chunk_by(|a, b| a.split(" at ").next() == b.split(" at ").next());
    let faults: String = alike.map(|faults| format!("    fault: {}\n", faults[0])).collect();
    let misreports = probe
        .faults
        .iter()
        .any(|fault| fault.starts_with("SubgroupSize") || fault.starts_with("NumSubgroups"));
    let verdict = if misreports { "" } else { "; SubgroupSize and NumSubgroups are true" };
    format!(
        "  at {size}: {} real lanes, {layout}{verdict}\n{faults}    safe link flags{condition}: {}",
        probe.lanes,
        probe.safe_flags.join(" ")
    )
}
