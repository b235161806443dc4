//! `bench`.

use super::{
    arguments,
    destination::{Destination, Result},
    selection::{number_twins, title},
};
use spirv_group_conform::{
    backend::{self, Backend},
    bench::{
        Bench, Measurement, Results,
        kernels::{Element, Kernel},
    },
    interrupt,
};
use wildmatch::WildMatch;

pub fn bench(arguments: &arguments::Bench) -> Result<()> {
    let selection = &arguments.selection;
    interrupt::listen()?;
    let (json, backend) = (
        Destination::open(selection.json.as_deref())?,
        selection.backend.unwrap_or(Backend::Vulkan),
    );
    if matches!(backend, Backend::Webgpu | Backend::Metal) {
        return Err("the benchmark runs on Vulkan and OpenCL".into());
    }
    if backend == Backend::Simulator {
        return Err(
            "the simulator's speed means nothing; its counts are in any driver's JSON".into()
        );
    }
    let filter = WildMatch::new_case_insensitive(&format!(
        "*{}*",
        arguments.filter.as_deref().unwrap_or_default()
    ));
    let mut kernels = Kernel::all();
    kernels.retain(|kernel| {
        let is_headline =
            kernel.invocations == 256 && [Element::U32, Element::F32].contains(&kernel.element);
        filter.matches(&format!("{}/", kernel.name())) && (is_headline || !arguments.quick)
    });
    let offered =
        backend::open(backend).map_err(|fault| format!("there is no {backend} device: {fault}"))?;
    let mut results = Vec::new();
    let mut infos: Vec<_> = offered.iter().map(|device| device.info()).collect();
    number_twins(&mut infos);
    for (device, info) in
        offered.iter().zip(infos.clone()).filter(|(_, info)| selection.wants(info))
    {
        if let Some(size) =
            selection.subgroup_size.filter(|size| !info.subgroup_sizes.contains(size))
        {
            return Err(format!("{} has no subgroup size {size}", info.name).into());
        }
        let bench = Bench::new(&**device, selection.subgroup_size, arguments.rounds.into())?;
        selection.say(&format!("{}\n{}", title(&info), Measurement::HEADING));
        let measured = kernels
            .iter()
            .take_while(|_| !interrupt::has_come())
            .map(|kernel| bench.measure(*kernel).inspect(|one| selection.say(&one.row())));
        let own =
            Results::new(info, bench.width(), measured.collect::<std::result::Result<_, _>>()?);
        for headline in &own.headlines {
            let name = format!("{:?}", headline.operation).to_lowercase();
            selection.say(&format!(
                "geometric mean at 256 invocations, {name}, {}: {:.2}",
                headline.flags, headline.ratio
            ));
        }
        results.push(own);
    }
    if interrupt::has_come() {
        return Err("interrupted".into());
    }
    if results.is_empty() {
        return Err(selection.no_device(backend, &infos).into());
    }
    Destination::write(json, || {
        Ok(serde_json::to_string_pretty(&serde_json::json!({ "version": 1, "devices": results }))?)
    })?;
    let mut ours = results
        .iter()
        .flat_map(|own| &own.measurements)
        .flat_map(|one| &one.contenders)
        .filter(|c| c.is_ours())
        .peekable();
    match ours.peek().copied() {
        None => Err("nothing ran: every kernel was filtered out or skipped".into()),
        Some(_) if ours.any(|contender| contender.error.is_some()) => {
            Err("a linked kernel failed its check".into())
        }
        Some(_) => Ok(()),
    }
}
