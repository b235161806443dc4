//! Plans a whole-buffer algorithm, and links its kernels.
//!
//! 1. `source` checks the user's WGSL by itself, so that an error quotes only the user's lines.
//! 2. The crate `spirv-group-algorithms` drafts the buffers, steps and kernels.
//! 3. `languages::wgsl::compose` makes each kernel's modules into one shader, which is linked like any other.

mod source;

use crate::{
    error::{Error, Result},
    languages::wgsl::{
        compose::{Composed, compose, has_coherent},
        guarded,
    },
    link::link_wgsl,
    options::{Format, Options, Target},
};
use source::UserSource;
use spirv_group_algorithms::{
    Module, Program, Request, draft,
    for_linker::{Context, Device, Interface, Kernel, Vendor},
};
use spirv_group_builtins::Tuning;
use std::collections::BTreeMap;

/// What WebGPU allows by default, and nearly every Vulkan device.
const DEFAULT_INVOCATIONS: u32 = 256;
const DEFAULT_SHARED_BYTES: u32 = 16 << 10;
const DEFAULT_BUFFER_BYTES: u64 = 128 << 20;

/// Plans an algorithm on a whole buffer, such as a sort or a scan, and links its modules.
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
    if options.scratch_in.is_some() {
        let cause = "--scratch-in names an array in your own shader, and a plan has none";
        return Err(Error::target(cause).with_help("leave it out"));
    }
    guarded(|| {
        let source = UserSource::read(request)?;
        source.check_overrides(options)?;
        let device = device_of(request, &options.target);
        let context = Context { request, device, source: &source.facts };
        let draft = draft(&context).map_err(refusal)?;
        draft.signatures.iter().try_for_each(|signature| source.check(signature))?;

        let mut linker = Linker {
            options,
            device,
            source: &source,
            modules: BTreeMap::new(),
            linked: Vec::new(),
        };
        let kernels = draft.steps.iter().map(|step| &step.kernel);
        let interfaces = kernels.map(|kernel| linker.link(kernel)).collect::<Result<Vec<_>>>()?;
        let plan = draft.finish(&context, &interfaces).map_err(refusal)?;
        Ok(Program { plan, modules: linker.modules })
    })
}

fn refusal(cause: spirv_group_algorithms::Error) -> Error {
    Error::target(cause.to_string())
}

/// The request's own limits override a profile's.
fn device_of(request: &Request, target: &Target) -> Device {
    let listed = target.dispatch_limits();
    let invocation_limits =
        [target.max_workgroup_size, target.invocation_limit("compute"), listed.workgroup_x];
    let buffer_bytes = request.max_buffer_bytes.or(listed.buffer_bytes.map(u64::from));
    Device {
        vendor: match target.tuning {
            Tuning::Amd => Vendor::Amd,
            Tuning::Nvidia => Vendor::Nvidia,
            Tuning::Apple => Vendor::Apple,
            Tuning::Adreno => Vendor::Adreno,
            Tuning::Cpu => Vendor::Cpu,
            _ => Vendor::AnyGpu,
        },
        invocations: invocation_limits.into_iter().flatten().min().unwrap_or(DEFAULT_INVOCATIONS),
        shared_bytes: target.shared_memory_bytes.unwrap_or(DEFAULT_SHARED_BYTES),
        buffer_bytes: buffer_bytes.unwrap_or(DEFAULT_BUFFER_BYTES),
        storage_buffers: request.max_storage_buffers.or(listed.storage_buffers),
    }
}

/// Links each of a plan's kernels once, however many steps run it.
struct Linker<'a> {
    options: &'a Options,
    device: Device,
    source: &'a UserSource<'a>,
    modules: BTreeMap<String, Module>,
    linked: Vec<(Kernel, Interface)>,
}

impl Linker<'_> {
    fn link(&mut self, kernel: &Kernel) -> Result<Interface> {
        if let Some((_, interface)) = self.linked.iter().find(|(earlier, _)| earlier == kernel) {
            return Ok(interface.clone());
        }
        let format = self.options.emit;
        let mut composed = compose(kernel, self.source.origin, has_coherent(format))?;
        self.source.check_used(&composed.user_names, self.options)?;
        let mut resources = self.source.resources(&composed.user_names)?;
        if format != Format::Msl {
            composed.variables.iter_mut().for_each(|variable| variable.is_array = false);
            resources.iter_mut().for_each(|resource| resource.is_array = false);
        }

        let file = self.file_name(kernel.name);
        let origin = format!("the plan's kernel `{}`", kernel.name);
        let linked = link_wgsl(&composed.text, &origin, &self.options_for(kernel, &composed))?;
        let report = linked.report;
        let entry = report.entry_points.into_iter().next().unwrap_or_default();
        let renamed = report.renames.into_iter().next().map(|rename| rename.to);
        let interface = Interface {
            module: file.clone(),
            entry_point: renamed.unwrap_or_else(|| kernel.name.to_owned()),
            variables: composed.variables,
            resources,
            shared_bytes: entry.shared_bytes + entry.scratch_bytes,
            threadgroup_bytes: entry.threadgroup_bytes,
            device_features: report.device_features,
            subgroup_operations: report.subgroup_operations,
        };
        self.modules.insert(file, linked.text.map_or(Module::Words(linked.words), Module::Text));
        self.linked.push((kernel.clone(), interface.clone()));
        Ok(interface)
    }

    fn options_for(&self, kernel: &Kernel, composed: &Composed) -> Options {
        let overrides = self.options.overrides.iter();
        let used_overrides = overrides
            .filter_map(|(name, value)| Some((composed.user_names.get(name)?.clone(), *value)));
        let mut options = Options {
            scratch_in: kernel.scratch_in.map(str::to_owned),
            deterministic: kernel.is_ordered,
            leaves_rounding: !self.options.deterministic,
            skips_zeroing: true,
            trusts_local_indices: !composed.has_user_indices,
            overrides: used_overrides.collect(),
            ..self.options.clone()
        };
        options.target.shared_memory_bytes = Some(self.device.shared_bytes);
        options
    }

    /// Different kernels of one name, as a nested plan may bring, get numbers.
    fn file_name(&self, kernel: &str) -> String {
        let extension = match self.options.emit {
            Format::Msl => "metal".to_owned(),
            other => format!("{other:?}").to_lowercase(),
        };
        match self.linked.iter().filter(|(earlier, _)| earlier.name == kernel).count() {
            0 => format!("{kernel}.{extension}"),
            earlier => format!("{kernel}_{}.{extension}", earlier + 1),
        }
    }
}
