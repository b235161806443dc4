//! `devices`.

use super::{
    arguments::Devices,
    destination::{Destination, Result},
    selection::{PROBE_TIMEOUT, title},
};
use spirv_group_builtins::{Model, Scalar};
use spirv_group_conform::{
    backend::{Backend, DeviceInfo},
    interrupt,
    probe::{self, Probe},
    runner,
};

pub fn devices(Devices { selection, all_sizes }: &Devices) -> Result<()> {
    interrupt::listen()?;
    let (json, mut described) = (Destination::open(selection.json.as_deref())?, Vec::new());
    let usual = vec![Backend::Vulkan, Backend::Opencl, Backend::Simulator];
    for backend in selection.backend.map_or(usual, |one| vec![one]) {
        let chosen = match selection.choose(backend, PROBE_TIMEOUT) {
            Err(why) if selection.backend.is_none() => {
                selection.say(&format!("{why}\n"));
                continue;
            }
            chosen => chosen?,
        };
        for device in chosen {
            let (info, mut connection, mut probes) = (&device.info, device.connect(), Vec::new());
            selection.say(&describe(info));
            let widths = device.offered_widths(selection.subgroup_size, *all_sizes);
            for width in widths
                .into_iter()
                .filter(|_| backend != Backend::Simulator && info.has_operations("basic"))
            {
                match probe::probe(info, (width, device.language), &mut connection) {
                    Ok(found) => {
                        selection.say(&describe_probe(info, &found));
                        probes.push(found);
                    }
                    Err(fault) if interrupt::has_come() => return Err(fault.into()),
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
    let model = if info.backend == Backend::Opencl { Model::Kernel } else { Model::Shader };
    let types = Scalar::ALL
        .into_iter()
        .filter(|scalar| runner::matrix::missing_type(info, model, *scalar).is_none());
    format!(
        "{}\n  subgroup sizes: {}\n  subgroup operations: {}\n  types: {}\n  \
         limits: SPIR-V 1.{}, {} invocations, extents {}, {} bytes of shared memory",
        title(info),
        match info.subgroup_sizes[..] {
            [least, _, _, _, _, _, _, _, _, .., most] => format!("{least} to {most}"),
            _ => format!("{:?}", info.subgroup_sizes),
        },
        info.subgroup_operations.join(", "),
        types.map(|scalar| scalar.to_string()).collect::<Vec<_>>().join(", "),
        info.spirv_minor,
        info.max_invocations,
        probe::show_shape(info.max_shape),
        info.shared_memory_bytes,
    )
}

/// A fault that shows at many shapes is given once. The JSON has them all.
fn describe_probe(info: &DeviceInfo, found: &Probe) -> String {
    let (size, condition) = match found.requested_width {
        None => ("the driver's size".to_owned(), ""),
        Some(width) if info.subgroup_sizes.len() > 1 => {
            (format!("size {width}"), ", if your pipeline or kernel asks for this size")
        }
        Some(width) => (format!("size {width}"), ""),
    };
    let layout = match &found.nonlinear_shapes[..] {
        [] => "linear layout".to_owned(),
        shapes => format!("layout not linear at {}", shapes.join(", ")),
    };
    let alike = found.faults.chunk_by(|a, b| a.split(" at ").next() == b.split(" at ").next());
    let faults: String = alike.map(|faults| format!("    fault: {}\n", faults[0])).collect();

    let verdict = if !found
        .faults
        .iter()
        .any(|fault| fault.starts_with("SubgroupSize") || fault.starts_with("NumSubgroups"))
    {
        "; SubgroupSize and NumSubgroups are true"
    } else {
        ""
    };
    format!(
        "  at {size}: {} real lanes, {layout}{verdict}\n{faults}    safe link flags{condition}: {}",
        found.lanes,
        found.safe_flags.join(" ")
    )
}
