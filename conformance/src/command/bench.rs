//! `bench`.

use super::{
    arguments::{self, Selection},
    destination::{Destination, Result},
    selection::{containing, number_twins, title},
};
use spirv_group_conform::{
    backend::{self, Backend, Device, DeviceInfo},
    bench::{Bench, Measurement, Results, kernels::Kernel},
    interrupt,
};

/// Times some kernels on one device and prints each one's row.
fn measure(
    selection: &Selection,
    device: &dyn Device,
    info: DeviceInfo,
    kernels: &[Kernel],
    rounds: usize,
) -> Result<Results> {
    if let Some(size) = selection.subgroup_size.filter(|size| !info.subgroup_sizes.contains(size)) {
        return Err(format!("{} has no subgroup size {size}", info.name).into());
    }
    let bench = Bench::new(device, selection.subgroup_size, rounds)?;
    selection.say(&format!("{}\n{}", title(&info), Measurement::HEADING));
    let mut measurements = Vec::new();
    for kernel in kernels.iter().take_while(|_| !interrupt::has_come()) {
        let measurement = bench.measure(*kernel)?;
        selection.say(&measurement.row());
        measurements.push(measurement);
    }
    let results = Results::new(info, bench.width(), measurements);
    for headline in &results.headlines {
        let operation = format!("{:?}", headline.operation).to_lowercase();
        selection.say(&format!(
            "geometric mean at 256 invocations, {operation}, {}: {:.2}",
            headline.flags, headline.ratio
        ));
    }
    Ok(results)
}

fn chosen_kernels(arguments: &arguments::Bench) -> Vec<Kernel> {
    let filter = containing(arguments.filter.as_deref().unwrap_or_default());
    let mut kernels = Kernel::all();
    // The last slash lets a filter such as `/1/` tell 1 call from 16.
    kernels.retain(|kernel| filter.matches(&format!("{}/", kernel.name())));
    kernels.retain(|kernel| kernel.is_headline() || !arguments.quick);
    kernels
}

pub fn bench(arguments: &arguments::Bench) -> Result<()> {
    interrupt::listen()?;
    let selection = &arguments.selection;
    let json = Destination::open(selection.json.as_deref())?;
    let backend = selection.backend.unwrap_or(Backend::Vulkan);
    match backend {
        Backend::Vulkan | Backend::Opencl => {}
        Backend::Webgpu | Backend::Metal => {
            return Err("the benchmark runs on Vulkan and OpenCL".into());
        }
        Backend::Simulator => {
            return Err(
                "the simulator's speed means nothing; its counts are in any driver's JSON".into()
            );
        }
    }
    let kernels = chosen_kernels(arguments);
    let devices =
        backend::open(backend).map_err(|fault| format!("there is no {backend} device: {fault}"))?;
    let mut infos: Vec<_> = devices.iter().map(|device| device.info()).collect();
    number_twins(&mut infos);
    let rounds = arguments.rounds.into();
    let mut results = Vec::new();
    for (device, info) in devices.iter().zip(&infos).filter(|(_, info)| selection.wants(info)) {
        let info = info.clone();
        results.push(measure(selection, &**device, info, &kernels, rounds)?);
    }
    if interrupt::has_come() {
        return Err("interrupted".into());
    }
    if results.is_empty() {
        return Err(selection.no_device(backend, &infos).into());
    }
    let document = serde_json::json!({ "version": 1, "devices": results });
    Destination::write(json, || Ok(serde_json::to_string_pretty(&document)?))?;
    let mut measurements = results.iter().flat_map(|device| &device.measurements);
    if measurements.all(|measurement| measurement.skipped.is_some()) {
        return Err("nothing ran: every kernel was filtered out or skipped".into());
    }
    if results.iter().any(Results::has_failure) {
        return Err("a linked kernel failed its check".into());
    }
    Ok(())
}
