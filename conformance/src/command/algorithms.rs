//! `algorithms`.

use super::{
    arguments::Algorithms,
    destination::{Destination, Result},
    selection::{containing, title},
};
use spirv_group::Format;
use spirv_group_conform::{
    algorithms::{self, Extent, Rate, Timer},
    backend::Backend,
    interrupt,
    runner::{
        Chosen,
        outcome::{self, Outcome},
    },
};
use std::time::Duration;

/// One request covers every run of a case, and 2^24 elements take minutes on a CPU.
pub const TIMEOUT: Duration = Duration::from_secs(900);
/// `--quick` runs one case in this many.
pub const QUICK_ONE_IN: u64 = 4;
/// The sizes that `--bench` times, as powers of two. `--quick` leaves out the last.
const POWERS: [u32; 3] = [16, 20, 24];

pub fn describe(rate: &Rate) -> String {
    format!(
        "{} of 2^{}: {:.2} ms, {:.1} million keys/s, {:.1} copies",
        rate.workload,
        rate.count.ilog2(),
        rate.milliseconds,
        rate.keys_per_second / 1e6,
        rate.copies
    )
}

fn bench(arguments: &Algorithms, devices: &[Chosen]) -> Result<serde_json::Value> {
    let selection = &arguments.selection;
    let filter = containing(&arguments.filter);
    let mut workloads = algorithms::workloads();
    workloads.retain(|workload| filter.matches(workload.name));
    if workloads.is_empty() {
        return Err("nothing ran: every workload was filtered out".into());
    }
    let powers = &POWERS[..POWERS.len() - usize::from(arguments.quick)];
    let mut results = Vec::new();
    for device in devices {
        selection.say(&title(&device.info));
        let mut rates = Vec::new();
        for power in powers {
            let timer = Timer::new(device, selection.subgroup_size, 1 << power)?;
            for workload in &workloads {
                let rate = timer.rate(*workload)?;
                selection.say(&describe(&rate));
                rates.push(rate);
            }
        }
        results.push(serde_json::json!({ "device": device.info, "rates": rates }));
    }
    Ok(serde_json::json!({ "version": 1, "devices": results }))
}

pub fn algorithms(arguments: &Algorithms) -> Result<()> {
    interrupt::listen()?;
    let selection = &arguments.selection;
    let json = Destination::open(selection.json.as_deref())?;
    let backend = selection.backend.unwrap_or(Backend::Vulkan);
    match backend {
        Backend::Opencl => return Err("plans do not run on OpenCL".into()),
        Backend::Simulator if arguments.bench => {
            return Err("the simulator's speed means nothing; try the command `model`".into());
        }
        Backend::Simulator if selection.emit.is_some_and(|language| language != Format::Spv) => {
            return Err("the simulator runs plans only as SPIR-V".into());
        }
        _ => {}
    }
    let devices = selection.choose(backend, TIMEOUT)?;
    if arguments.bench {
        let results = bench(arguments, &devices)?;
        return Destination::write(json, || Ok(serde_json::to_string_pretty(&results)?));
    }
    let extent = Extent {
        one_in: if arguments.quick { QUICK_ONE_IN } else { 1 },
        seed: arguments.seed,
        has_large: !arguments.quick && !arguments.small,
    };
    let filter = containing(&arguments.filter);
    let mut all_cases = Vec::new();
    for device in &devices {
        let cases =
            algorithms::run(device, extent, selection.subgroup_size, |id| filter.matches(id));
        selection.say(&format!("{}\n{}", title(&device.info), outcome::tally(&cases)));
        all_cases.extend(cases);
    }
    let infos = devices.into_iter().map(|device| device.info).collect();
    let outcome = Outcome::new(arguments.seed, infos, all_cases, interrupt::has_come());
    Destination::write(json, || Ok(serde_json::to_string_pretty(&outcome)?))?;
    super::run::verdict(&outcome)
}
