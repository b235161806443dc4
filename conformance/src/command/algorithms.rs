//! `algorithms`.

use super::{
    arguments::Algorithms,
    destination::{Destination, Result},
    selection::title,
};
use spirv_group_conform::{
    algorithms::{self, Extent},
    backend::Backend,
    interrupt,
    runner::{Chosen, outcome},
};
use std::time::Duration;
use wildmatch::WildMatch;

const TIMEOUT: Duration = Duration::from_secs(900);

fn bench(arguments: &Algorithms, devices: &[Chosen]) -> Result<serde_json::Value> {
    let (selection, mut all) = (&arguments.selection, Vec::new());
    for device in devices {
        selection.say(&title(&device.info));
        let mut rates = Vec::new();
        for power in [16, 20, 24].into_iter().take(if arguments.quick { 2 } else { 3 }) {
            for own in algorithms::rates(device, selection.subgroup_size, 1 << power)? {
                let (name, millions) = (own.algorithm, own.keys_per_second / 1e6);
                selection.say(&format!(
                    "{name:?} of 2^{power}: {:.2} ms, {millions:.1} million keys/s, {:.1} copies",
                    own.milliseconds, own.copies
                ));
                rates.push(own);
            }
        }
        all.push(serde_json::json!({ "device": device.info, "rates": rates }));
    }
    Ok(serde_json::json!({ "version": 1, "devices": all }))
}

pub fn algorithms(arguments: &Algorithms) -> Result<()> {
    interrupt::listen()?;
    let selection = &arguments.selection;
    let (json, devices) = (
        Destination::open(selection.json.as_deref())?,
        selection.choose(selection.backend.unwrap_or(Backend::Vulkan), TIMEOUT)?,
    );
    if devices.iter().any(|own| !matches!(own.info.backend, Backend::Vulkan | Backend::Webgpu)) {
        return Err("plans run on Vulkan and WebGPU".into());
    }
    if arguments.bench {
        let results = bench(arguments, &devices)?;
        return Destination::write(json, || Ok(serde_json::to_string_pretty(&results)?));
    }
    let extent = if arguments.quick {
        Extent::Quick
    } else if arguments.small {
        Extent::Small
    } else {
        Extent::Full
    };
    let (filter, mut cases) =
        (WildMatch::new_case_insensitive(&format!("*{}*", arguments.filter)), Vec::new());
    for device in &devices {
        let own =
            algorithms::run(device, (extent, arguments.seed), selection.subgroup_size, |id| {
                filter.matches(id)
            });
        selection.say(&format!("{}\n{}", title(&device.info), outcome::tally(&own)));
        cases.extend(own);
    }
    let outcome = outcome::Outcome::new(
        arguments.seed,
        devices.into_iter().map(|own| own.info).collect(),
        cases,
        interrupt::has_come(),
    );
    Destination::write(json, || Ok(serde_json::to_string_pretty(&outcome)?))?;
    super::run::verdict(&outcome)
}
