//! Links the modules of a whole-buffer algorithm.

use crate::{
    error::Error,
    link::link_wgsl,
    options::{Format, Options},
};
use spirv_group_algorithms::{Device, Draft, Module, Program, Request, draft};
use spirv_group_builtins::Tuning;
use std::collections::{BTreeMap, BTreeSet};

/// What every device has.
const SHARED_BYTES: u32 = 16 << 10;

/// Plans a sort, scan, reduction or compaction of a whole buffer, and links its modules.
///
/// ```
/// use spirv_group::{Algorithm, Element, Format, Options, Request};
///
/// let mut options = Options::default();
/// options.emit = Format::Wgsl;
/// let program = spirv_group::plan(&Request::new(Algorithm::Sort, Element::F32, 1_000_000), &options)?;
/// assert!(program.modules.contains_key(&program.plan.steps[0].module));
/// # Ok::<(), spirv_group::Error>(())
/// ```
///
/// # Errors
///
/// If the request contradicts itself or is past a limit, if its source is invalid, and as [`link`](crate::link).
pub fn plan(request: &Request, options: &Options) -> Result<Program, Error> {
    let target = &options.target;
    let device = Device {
        shared_bytes: target.shared_memory_bytes.unwrap_or(SHARED_BYTES),
        is_cpu: target.tuning == Tuning::Cpu,
    };
    let Draft { mut plan, sources, is_ordered, .. } =
        draft(request, device).map_err(|why| Error::target(why.to_string()))?;
    let (mut modules, mut features, mut classes) =
        (BTreeMap::new(), BTreeSet::new(), BTreeSet::new());
    for (name, source) in sources {
        let mut options = Options {
            scratch_in: source.scratch_in,
            deterministic: is_ordered,
            skips_zeroing: true,
            ..options.clone()
        };
        options.target.shared_memory_bytes = Some(device.shared_bytes);
        let origin = if request.source.is_some() { "the source" } else { &name };
        // WGSL that is only copied is not checked, and here no compiler of the user's will say where it is wrong.
        if request.source.is_some() && options.emit == Format::Wgsl {
            link_wgsl(
                &source.text,
                origin,
                &Options { emit: Format::Hlsl, target: Default::default(), ..options.clone() },
            )?;
        }
        let linked = link_wgsl(&source.text, origin, &options)?;
        let file = format!(
            "{name}.{}",
            if options.emit == Format::Msl {
                "metal".to_owned()
            } else {
                format!("{:?}", options.emit).to_lowercase()
            }
        );
        for step in plan.steps.iter_mut().filter(|step| step.module == name) {
            step.module.clone_from(&file);
            linked.report.renames.iter().for_each(|own| step.entry_point.clone_from(&own.to));
        }
        features.extend(linked.report.device_features);
        classes.extend(linked.report.subgroup_operations);
        modules.insert(file, linked.text.map_or(Module::Words(linked.words), Module::Text));
    }
    (plan.device_features, plan.subgroup_operations) =
        (Vec::from_iter(features), Vec::from_iter(classes));
    Ok(Program { plan, modules })
}
